"""The ops that change a variable in place: optimizers' steps, scatters, and assignments to a slice."""

from collections.abc import Sequence

from shapelint.ops.common.handles import variable
from shapelint.ops.common.ranges import is_empty
from shapelint.ops.common.sizes import equal_shapes
from shapelint.ops.proofs.tables import assume_elements, prove_by_shapes
from shapelint.registry.companions import proof_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, TensorType, all_of, any_of, dtypes, ge, lt, range_of

Outputs = Sequence[TensorType]

_ON_ROWS_TOO = ("Adadelta", "Adagrad", "AdagradV2", "CenteredRMSProp", "Momentum", "RMSProp")
_OPTIMIZERS = (*_ON_ROWS_TOO, "AdaMax", "Adam", "GradientDescent")
"""Those whose kernels take any value of a hyperparameter."""
_UPDATES = ("Add", "Max", "Min", "Mul", "Sub", "Update")
_PREFIXES = ("", "Resource")
_MAX_SLICED_RANK = 7


def _prove_known_variables(c: InferenceContext) -> None:
    """A variable whose sizes are open may have any, so nothing can be shown to fit it."""
    c.prove_known_shapes()
    for port, tensor in enumerate(c.arguments):
        if tensor.dtype is dtypes.RESOURCE and ((held := variable(c, port)).rank is None or UNKNOWN in held):
            c.cannot_prove("the shape of the variable in input '{}' is not known", c.label(port))


@proof_fn(*(f"{prefix}Apply{name}" for prefix in _PREFIXES for name in _OPTIMIZERS), "ResourceApplyKerasMomentum")
def step(c: InferenceContext, outputs: Outputs) -> None:
    _prove_known_variables(c)


@proof_fn(*(f"{prefix}SparseApply{name}" for prefix in _PREFIXES for name in _ON_ROWS_TOO))
@proof_fn("ResourceSparseApplyKerasMomentum")
def step_on_rows(c: InferenceContext, outputs: Outputs) -> None:
    _prove_known_variables(c)
    indices, table = c.tensor("indices"), variable(c, "var")
    assume_elements(c, table, "the variable")
    least, greatest = (end.value for end in range_of(indices))
    are_rows = all_of(ge(least, 0), lt(greatest, table[0]))
    c.prove(any_of(is_empty(indices.shape), are_rows), "an index may lie outside the variable")


@proof_fn(*(f"{prefix}Scatter{update}" for prefix in _PREFIXES for update in _UPDATES))
def scatter(c: InferenceContext, outputs: Outputs) -> None:
    _prove_known_variables(c)
    table, updates = variable(c, 0), c.input("updates")
    assume_elements(c, table, "the variable")
    fits = updates == () or equal_shapes(updates, c.input("indices") + table[1:])
    c.assume(fits, "there may not be a row of updates for each index")


@proof_fn("StridedSliceAssign ResourceStridedSliceAssign TensorStridedSliceUpdate")
def assign_to_slice(c: InferenceContext, outputs: Outputs) -> None:
    _prove_known_variables(c)
    prove_by_shapes(c, (), "begin end #strides")
    whole = c.input("input") if c.has_input("input") else variable(c, "ref")
    is_low = max(whole.rank or 0, c.input("value").rank or 0) <= _MAX_SLICED_RANK
    c.prove(is_low, "the kernel may not take a rank above {}", _MAX_SLICED_RANK)
