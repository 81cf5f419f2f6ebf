"""The borders of a computation that is replicated over cores, or partitioned among them."""

from collections.abc import Callable
from functools import reduce

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.sizes import agreed_numbers, equal_part
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, TensorType, product


def _any_input(c: InferenceContext) -> TensorType:
    """A type that covers the inputs of all replicas. Their static sizes must agree; dynamic ones are padded."""
    common = agreed_numbers(c, c.inputs("inputs"), "the replicas' shapes")
    relaxed = reduce(TensorType.relax, c.arguments)
    return relaxed._replace(shape=c.merge(common, relaxed.shape, "the replicas' shapes"))


@shape_fn("TPUReplicatedInput")
def replicated_input(c: InferenceContext) -> TensorType:
    return _any_input(c)


@shape_fn("TPUReplicatedOutput")
def replicated_output(c: InferenceContext) -> Shape:
    return c.input("input")


def _cuts(c: InferenceContext, shape: Shape, count: int) -> dict[int, int]:
    """The number of parts on each axis of ``shape``, for ``count`` cores. A replicated tensor has no cuts."""
    if (axis := c.attr("partition_dim", None)) is not None:
        fits = axis >= -1 and (shape.rank is None or axis < shape.rank)
        c.require(fits, "attr 'partition_dim' is {}, which is not an axis of {}", axis, shape, code=Code.INVALID_ATTR)
        return {} if axis == -1 else {axis: count}
    parts = c.attr("partition_dims")
    if parts:
        c.ranked(shape, "the partitioned tensor", min_rank=len(parts))
        message = "attr 'partition_dims' is {}, which does not describe {} parts"
        fits = min(parts) > 0 and (c.attr("is_packed", False) or product(parts) == count)
        c.require(fits, message, list(parts), count, code=Code.INVALID_ATTR)
    return dict(enumerate(parts))


def _resized(tensor: TensorType, resize: Callable[[Shape], Shape]) -> TensorType:
    """Apply ``resize`` to a tensor's shape or, for a variable's handle, to the variable's shape."""
    handle = tensor.handle
    if handle and handle.kind == "variable":
        held = handle.parts[0]
        return tensor._replace(handle=evolve(handle, parts=(TensorType(held.dtype, resize(held.shape)),)))
    if tensor.dtype and tensor.dtype.kind == "handle":
        return TensorType(None, tensor.shape)
    return TensorType(None, resize(tensor.shape))


@shape_fn("TPUPartitionedInput", "TPUPartitionedInputV2")
def partitioned_input(c: InferenceContext) -> TensorType:
    count = len(c.arguments)
    if c.attr("is_packed", False) and count != 1:
        c.fail("a packed input must be one tensor, but there are {}", count)

    def whole(shape: Shape) -> Shape:
        for axis, parts in _cuts(c, shape, count).items():
            shape = shape.replaced(axis, shape[axis] * parts)
        return shape

    return _resized(_any_input(c), whole)


@shape_fn("TPUPartitionedOutput", "TPUPartitionedOutputV2")
def partitioned_output(c: InferenceContext) -> TensorType:
    def part(shape: Shape) -> Shape:
        for axis, parts in _cuts(c, shape, c.output_count).items():
            shape = equal_part(c, shape, axis, parts)
        return shape

    return _resized(c.tensor("inputs"), part)
