"""The borders of a computation that is replicated over cores, or partitioned among them."""

from collections.abc import Callable
from functools import reduce

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.sizes import agreed_numbers, equal_part
from shapelint.registry import (
    defines,
    named,
)
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import Shape, TensorType, product


@defines("TPUReplicatedInput")
def any_input(c: InferenceContext, inputs: Inputs) -> TensorType:
    """A type that covers the inputs of all replicas. Their static sizes must agree; dynamic ones are padded."""
    common = agreed_numbers(c, [each.shape for each in inputs], "the replicas' shapes")
    relaxed = reduce(TensorType.relax, c.arguments)
    return relaxed._replace(shape=c.merge(common, relaxed.shape, "the replicas' shapes"))


@defines("TPUReplicatedOutput")
def replicated_output(c: InferenceContext, each: Input, /) -> Shape:
    return each.shape


def _cuts(
    c: InferenceContext, shape: Shape, count: int, partition: int | tuple[int, ...], is_packed: bool
) -> dict[int, int]:
    """The number of parts on each axis of ``shape``, for ``count`` cores. A replicated tensor has no cuts.

    ``partition`` is the one axis that is cut, or in the newer ops the number of parts on each.
    """
    if isinstance(partition, int):
        fits = partition >= -1 and (shape.rank is None or partition < shape.rank)
        message = "attr 'partition_dim' is {}, which is not an axis of {}"
        c.require(fits, message, partition, shape, code=Code.INVALID_ATTR)
        return {} if partition == -1 else {partition: count}
    if partition:
        c.ranked(shape, "the partitioned tensor", min_rank=len(partition))
        message = "attr 'partition_dims' is {}, which does not describe {} parts"
        fits = min(partition) > 0 and (is_packed or product(partition) == count)
        c.require(fits, message, list(partition), count, code=Code.INVALID_ATTR)
    return dict(enumerate(partition))


def _resized(tensor: TensorType, resize: Callable[[Shape], Shape]) -> TensorType:
    """Apply ``resize`` to a tensor's shape or, for a variable's handle, to the variable's shape."""
    handle = tensor.handle
    if handle and handle.kind == "variable":
        held = handle.parts[0]
        return tensor._replace(handle=evolve(handle, parts=(TensorType(held.dtype, resize(held.shape)),)))
    if tensor.dtype and tensor.dtype.kind == "handle":
        return TensorType(None, tensor.shape)
    return TensorType(None, resize(tensor.shape))


@defines("TPUPartitionedInput TPUPartitionedInputV2")
def partitioned_input(
    c: InferenceContext,
    inputs: Inputs,
    partition: int | tuple[int, ...] = named("partition_dim", "partition_dims"),
    is_packed: bool = False,
) -> TensorType:
    count = len(inputs)
    if is_packed and count != 1:
        c.fail("a packed input must be one tensor, but there are {}", count)

    def whole(shape: Shape) -> Shape:
        for axis, parts in _cuts(c, shape, count, partition, is_packed).items():
            shape = shape.replaced(axis, shape[axis] * parts)
        return shape

    return _resized(any_input(c, inputs), whole)


@defines("TPUPartitionedOutput TPUPartitionedOutputV2")
def partitioned_output(
    c: InferenceContext, whole: Input, /, partition: int | tuple[int, ...] = named("partition_dim", "partition_dims")
) -> TensorType:
    def part(shape: Shape) -> Shape:
        for axis, parts in _cuts(c, shape, c.output_count, partition, is_packed=False).items():
            shape = equal_part(c, shape, axis, parts)
        return shape

    return _resized(whole.type, part)
