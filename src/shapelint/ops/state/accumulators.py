"""Accumulators, which average the gradients of several workers."""

from functools import partial

from shapelint.ops.common.handles import check_dtypes, handle_tensor, held_to
from shapelint.ops.common.resources import (
    NAMES,
    contents,
    given_its_handle,
    identity,
    prove_unshared,
    put,
    resource_in,
    with_named_sizes,
)
from shapelint.registry import Outputs, Proof, Unprovable, any_value, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, DType, Handle, Shape, TensorType, gt

_DENSE, _SPARSE = "accumulator", "sparse accumulator"
_NEW = Proof(covers={**NAMES, **dict.fromkeys(("dtype", "shape", "reduction_type"), any_value)}, check=prove_unshared)
_APPLY = Unprovable("the gradient may differ in shape from those that came before")
_TAKE = Unprovable("it waits for gradients that may never come")


@defines("ConditionalAccumulator ResourceConditionalAccumulator", proof=_NEW)
def accumulator(
    c: InferenceContext, dtype: DType, shape: Shape, resources: frozenset[str] = derived(identity)
) -> TensorType:
    return handle_tensor(c, Handle(_DENSE, (TensorType(dtype, shape),), resources=resources))


@defines("SparseConditionalAccumulator", proof=_NEW)
def sparse_accumulator(c: InferenceContext, dtype: DType, resources: frozenset[str] = derived(identity)) -> TensorType:
    """The handle holds the type of one gradient row. Attr ``shape`` is not used, since it may omit trailing dims."""
    return handle_tensor(c, Handle(_SPARSE, (TensorType(dtype),), resources=resources))


def _accumulator(c: InferenceContext, handle: Input, dtype: DType, *, kind: str) -> Handle:
    found = resource_in(c, handle, kind)
    check_dtypes(c, found.parts, [dtype], "the accumulator")
    return found


_dense, _sparse = partial(_accumulator, kind=_DENSE), partial(_accumulator, kind=_SPARSE)


@defines("AccumulatorApplyGradient ResourceAccumulatorApplyGradient", proof=_APPLY)
def apply_gradient(c: InferenceContext, local_step: Input, gradient: Input, sums: Handle = derived(_dense)) -> None:
    local_step.ranked(0)
    shape = gradient.shape
    if sums.parts:
        shape = held_to(c, sums.parts[0].shape, shape, "the shapes of the accumulator and of the gradient")
    put(c, sums, [TensorType(None, shape)])


@defines("SparseAccumulatorApplyGradient", proof=_APPLY)
def apply_sparse_gradient(
    c: InferenceContext,
    local_step: Input,
    gradient_indices: Input,
    gradient_values: Input,
    sums: Handle = derived(_sparse),
) -> None:
    local_step.ranked(0)
    values = gradient_values.ranked(min_rank=1)
    c.same(gradient_indices.ranked(1)[0], values[0], "the numbers of indices and of gradient rows")
    put(c, sums, [TensorType(None, values[1:])])


@defines("AccumulatorTakeGradient ResourceAccumulatorTakeGradient", proof=_TAKE)
def take_gradient(c: InferenceContext, num_required: Input, sums: Handle = derived(_dense)) -> Shape:
    count = num_required.scalar()
    c.require(gt(count, 0), "input 'num_required' must be positive, but is {}", count)
    return with_named_sizes(c, contents(c, sums, 1)[0]).shape


@defines("SparseAccumulatorTakeGradient", proof=_TAKE)
def take_sparse_gradient(c: InferenceContext, num_required: Input, sums: Handle = derived(_sparse)) -> Outputs:
    rows = Shape(c.fresh())
    values = rows + take_gradient(c, num_required, sums)
    return rows, values, Shape(UNKNOWN if values.rank is None else values.rank)


@defines(
    """
    AccumulatorNumAccumulated ResourceAccumulatorNumAccumulated
    AccumulatorSetGlobalStep ResourceAccumulatorSetGlobalStep
    """,
    proof=given_its_handle(),
)
def manage(c: InferenceContext, handle: Input, new_global_step: Input | None = None) -> Shape:
    resource_in(c, handle, _DENSE, _SPARSE)
    if new_global_step:
        new_global_step.ranked(0)
    return SCALAR
