"""Where tensors come from: constants, placeholders and arguments."""

from shapelint.diagnostics import Code
from shapelint.graph import Constant
from shapelint.ops.common.attrs import fully_known
from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.importer_checks import unless_requested
from shapelint.ops.common.ranges import ConstantRange
from shapelint.ops.floats import moves
from shapelint.registry import (
    ALL,
    Output,
    Proof,
    Ranges,
    Results,
    Storage,
    Trait,
    Unprovable,
    any_value,
    checked,
    define,
    defines,
    named,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, DType, Handle, Shape, TensorType, dtypes
from shapelint.types.tensor import MAX_FLOATS

_LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS = 21


_UNFED = Unprovable("nothing feeds it")
"""The proof of a placeholder. One that is fed does not run, so one that runs is unfed."""


def _stored_range(c: InferenceContext, results: Results, value: Constant, dtype: DType) -> Ranges:
    """Narrower integers are quantized weights rather than indices."""
    return ConstantRange(value) if dtype in INDICES else None


@defines(
    "Const HostConst",
    traits=[Trait.CONSTANT, Storage.CONSTANT],
    ranges=_stored_range,
    proof=Proof(covers={"value": any_value, "dtype": any_value}),
    floats=moves.CONSTANT,
)
def const(c: InferenceContext, dtype: DType, tensor: Constant = named("value")) -> TensorType:
    fully_known(c, "value", tensor.shape)
    if tensor.dtype is not dtype:
        c.fail("attr 'value' holds {}, but attr 'dtype' says {}", tensor.dtype, dtype, code=Code.DTYPE_MISMATCH)
    value = tensor.elements(MAX_FLOATS) if dtype.kind == "float" else tensor.elements()
    if value is None and (counts := tensor.byte_counts()) and counts[0] != counts[1]:
        c.error("attr 'value' holds {} bytes, but {} needs {}", counts[0], tensor, counts[1], code=Code.INVALID_ATTR)
    return TensorType(dtype, tensor.shape, value)


@defines("ImmutableConst", traits=[Storage.CONSTANT], proof=Unprovable("the file that it maps may not hold the tensor"))
def mapped_const(c: InferenceContext, shape: Shape = checked(fully_known)) -> Shape:
    return shape


def _fed(c: InferenceContext, declared: Shape) -> Shape:
    """The shape of a tensor from outside: each size that it leaves open gets a name."""
    if declared.rank is None:
        return declared
    return Shape.of([c.effects.input_size(axis) if dim is UNKNOWN else dim for axis, dim in enumerate(declared)])


@defines("Placeholder", traits=[Trait.INPUT, Trait.MUST_BE_FED], proof=_UNFED)
def placeholder(c: InferenceContext, shape: Shape) -> Shape:
    if c.effects.is_in_function:
        hint = "pass the tensor to the function as an argument"
        c.error("a placeholder inside a function cannot be fed", code=Code.UNFED_INPUT, hint=hint)
    is_ambiguous = shape == SCALAR and c.effects.producer <= _LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS
    return _fed(c, UNKNOWN_SHAPE if is_ambiguous else shape)


@defines("PlaceholderV2", traits=[Trait.INPUT, Trait.MUST_BE_FED], proof=_UNFED)
def placeholder_v2(c: InferenceContext, shape: Shape) -> Shape:
    return _fed(c, shape)


@defines(
    "PlaceholderWithDefault",
    traits=[Trait.INPUT],
    proof=Proof(data=ALL, any_shape=ALL, covers={"dtype": any_value, "shape": any_value}),
)
def placeholder_with_default(c: InferenceContext, default: Input, /, shape: Shape) -> Output:
    """The default must fit the declaration, but says nothing of what may be fed instead.

    A contract names all that is fed, so in a proof the default stands.
    """
    if default.shape.merge(shape) is None:
        with unless_requested(c):
            c.merge(default.shape, shape, "the default's shape and attr 'shape'")
        return default.shape.relax(shape)
    return default.type if c.effects.is_proving else _fed(c, shape)


def argument(c: InferenceContext, dtype: DType = named("T")) -> Output:
    """A parameter of a function that was dumped as a graph. What the node records is its only declaration."""
    held_dtypes, held_shapes = c.op.extra("_handle_dtypes", "list(type)"), c.op.extra("_handle_shapes", "list(shape)")
    if held_dtypes and held_shapes and dtype is dtypes.RESOURCE:
        return Handle("variable", (TensorType(held_dtypes[0], held_shapes[0]),))
    shapes = c.op.recorded_shapes
    return _fed(c, shapes[0] if shapes else UNKNOWN_SHAPE)


define("_Arg", argument, traits=[Trait.INPUT, Trait.STEP_BOUNDARY], proof=_UNFED)
define("_DeviceArg", argument, traits=[Trait.INPUT], proof=_UNFED)
