"""Accumulators, which average the gradients of several workers."""

from shapelint.ops.common.handles import check_dtypes, handle_tensor, held_to
from shapelint.ops.common.inputs import scalars_from
from shapelint.ops.common.resources import contents, named, put, resource_in, shared_resource
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, Handle, Shape, TensorType, gt

_DENSE, _SPARSE = "accumulator", "sparse accumulator"


@shape_fn("ConditionalAccumulator", "ResourceConditionalAccumulator")
def accumulator(c: InferenceContext) -> TensorType:
    return handle_tensor(
        c, Handle(_DENSE, (TensorType(c.attr("dtype"), c.attr("shape")),), resources=shared_resource(c))
    )


@shape_fn("SparseConditionalAccumulator")
def sparse_accumulator(c: InferenceContext) -> TensorType:
    """The handle holds the type of one gradient row. Attr ``shape`` is not used, since it may omit trailing dims."""
    return handle_tensor(c, Handle(_SPARSE, (TensorType(c.attr("dtype")),), resources=shared_resource(c)))


def _accumulator(c: InferenceContext, kind: str) -> Handle:
    handle = resource_in(c, "handle", kind)
    check_dtypes(c, handle.parts, [c.attr("dtype")], "the accumulator")
    return handle


@shape_fn("AccumulatorApplyGradient", "ResourceAccumulatorApplyGradient")
def apply_gradient(c: InferenceContext) -> None:
    c.scalars("local_step")
    handle, shape = _accumulator(c, _DENSE), c.input("gradient")
    if handle.parts:
        shape = held_to(c, handle.parts[0].shape, shape, "the shapes of the accumulator and of the gradient")
    put(c, handle, [TensorType(None, shape)])


@shape_fn("SparseAccumulatorApplyGradient")
def apply_sparse_gradient(c: InferenceContext) -> None:
    c.scalars("local_step")
    values = c.input("gradient_values", min_rank=1)
    c.same(c.input("gradient_indices", 1)[0], values[0], "the numbers of indices and of gradient rows")
    put(c, _accumulator(c, _SPARSE), [TensorType(None, values[1:])])


def _take(c: InferenceContext, kind: str) -> Shape:
    count = c.scalar("num_required")
    c.require(gt(count, 0), "input 'num_required' must be positive, but is {}", count)
    return named(c, contents(c, _accumulator(c, kind), 1)[0]).shape


@shape_fn("AccumulatorTakeGradient", "ResourceAccumulatorTakeGradient")
def take_gradient(c: InferenceContext) -> Shape:
    return _take(c, _DENSE)


@shape_fn("SparseAccumulatorTakeGradient")
def take_sparse_gradient(c: InferenceContext) -> Outputs:
    rows = Shape(c.fresh())
    values = rows + _take(c, _SPARSE)
    return rows, values, Shape(UNKNOWN if values.rank is None else values.rank)


@shape_fn(
    "AccumulatorNumAccumulated", "ResourceAccumulatorNumAccumulated",
    "AccumulatorSetGlobalStep", "ResourceAccumulatorSetGlobalStep",
)  # fmt: skip
def manage(c: InferenceContext) -> Shape:
    resource_in(c, "handle", _DENSE, _SPARSE)
    scalars_from(c, 1)
    return SCALAR
