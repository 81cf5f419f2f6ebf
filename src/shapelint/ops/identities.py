"""Ops that pass their inputs on untouched, or do nothing at all."""

from shapelint.ops.common.coverage import PLAIN
from shapelint.registry import ALL, Outputs, Proof, Storage, Trait, any_value, define, defines
from shapelint.registry.proof import Coverage
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, TensorType, dtypes

_CANNOT_FAIL = Proof(data=ALL, any_shape=ALL, covers={"T": any_value, "message": any_value, "index": any_value})
_VIEW = (Trait.COPY, Storage.ALIAS)


def identity(c: InferenceContext) -> Outputs:
    if len(c.arguments) != c.output_count:
        c.fail("the node has {} inputs but {} outputs", len(c.arguments), c.output_count)
    return c.arguments


def _for_dtypes(coverage: Coverage) -> Proof:
    return Proof(data=ALL, any_shape=ALL, covers={"T": coverage})


define("Identity IdentityN RefIdentity StopGradient PreventGradient", identity, traits=_VIEW, proof=_CANNOT_FAIL)
define("GuaranteeConst", identity, traits=_VIEW, proof=_for_dtypes(lambda dtype: dtype is not dtypes.RESOURCE))
define("Snapshot _EagerConst", identity, traits=[Trait.COPY], proof=_CANNOT_FAIL)
define("DeepCopy", identity, traits=[Trait.COPY], proof=_for_dtypes(PLAIN))
define("CopyOp _ArrayToList _ListToArray", identity, traits=[Trait.COPY])


@defines("EnsureShape", traits=_VIEW, proof=Proof(data=ALL, covers={"T": any_value, "shape": any_value}))
def ensure_shape(c: InferenceContext, source: Input, /, shape: Shape) -> TensorType:
    return source.type._replace(shape=c.merge(source.shape, shape, "the input's shape and attr 'shape'"))


def no_outputs(c: InferenceContext) -> None:
    return None


define("NoOp", no_outputs, traits=[Trait.GROUP], proof=_CANNOT_FAIL)
define("_Retval", no_outputs, traits=[Trait.RESULT, Trait.STEP_BOUNDARY], proof=_CANNOT_FAIL)
define("_DeviceRetval", no_outputs, traits=[Trait.RESULT], proof=_CANNOT_FAIL)
