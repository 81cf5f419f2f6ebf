"""Ops that cut a block out of a tensor, or a tensor into pieces."""

from itertools import accumulate

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import carried, picked, picked_along
from shapelint.ops.common.inputs import axis_from, entries, per_axis
from shapelint.ops.common.numbering import count_in
from shapelint.ops.common.positions import check_positions_on_cpu
from shapelint.ops.common.ranges import ConstantRange
from shapelint.ops.common.sizes import exactly, may_be_minus_one
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Dim, Shape, TensorType, any_of, divides, eq, ge, le, maximum, range_of, total


@shape_fn("Slice")
def slice_(c: InferenceContext) -> Output:
    shape = per_axis(c, c.input("input"), "begin", "size")
    begins, sizes = entries(c, "begin", len(shape)), entries(c, "size", len(shape))
    result = Shape.of([_slice_size(c, shape, axis, *pair) for axis, pair in enumerate(zip(begins, sizes))])
    starts, lengths = Shape.of(begins).static, result.static
    if starts is None or lengths is None:
        return result
    return picked(c.tensor("input"), (range(start, start + n) for start, n in zip(starts, lengths)), result)


def _slice_size(c: InferenceContext, shape: Shape, axis: int, begin: Dim, size: Dim) -> Dim:
    """A size of -1 takes all that is left, and a symbolic size may turn out to be -1."""
    c.require(ge(begin, 0), "the slice of axis {} begins at {}, which is negative", axis, begin)
    left, past_the_end = shape[axis] - begin, "the slice begins at {}, past the end of axis {} of {}"
    if size == -1 or (size == left and size is not UNKNOWN):
        c.require(begin == 0 or ge(left, 0), past_the_end, begin, axis, shape)
        return left
    c.require(ge(size, -1), "the slice of axis {} has the negative size {}", axis, size)
    message = "a slice of size {} from {} does not fit in axis {} of {}"
    c.require(le(size, shape[axis] if begin is UNKNOWN else left), message, size, begin, axis, shape)
    if not may_be_minus_one(c, size, shape):
        return size
    c.require(begin == 0 or ge(left, 0), past_the_end, begin, axis, shape)
    if left == 0 or shape[axis] == 0:
        return 0
    is_minus_one = maximum(-size, 0)
    return size + (left + 1) * is_minus_one


def _pieces(source: TensorType, axis: int, sizes: list[Dim]) -> list[Output]:
    shapes = [source.shape.replaced(axis, size) for size in sizes]
    if not source.value or (lengths := Shape.of(sizes).static) is None:
        return list(shapes)
    return [
        picked_along(source, axis, range(end - length, end), shape)
        for end, length, shape in zip(accumulate(lengths), lengths, shapes)
    ]


@shape_fn("Split")
def split(c: InferenceContext) -> Outputs:
    c.scalars("split_dim")
    source, count = c.tensor("value"), c.attr("num_split")
    shape = source.shape
    if (axis := axis_from(c, "split_dim", shape.rank)) is None:
        axes = [axis for axis, dim in enumerate(shape) if divides(count, dim) is not False]
        c.require(bool(axes), "no axis of {} splits into {} equal parts", shape, count, code=Code.SHAPE_MISMATCH)
        if len(axes) > 1:
            return Shape.of([UNKNOWN if i in axes and count > 1 and dim != 0 else dim for i, dim in enumerate(shape)])
        axis = axes[0]
    message = "axis {} of {} does not split into {} equal parts"
    c.require(divides(count, shape[axis]), message, axis, shape, count, code=Code.SHAPE_MISMATCH)
    return _pieces(source, axis, [shape[axis] // count] * count)


def _split_sizes(c: InferenceContext, count: int) -> tuple[Dim, ...]:
    """A split may have more pieces than a value has elements, so a large constant is read for it."""
    sizes = c.tensor("size_splits")
    if (
        sizes.value is None
        and isinstance(sizes.range, ConstantRange)
        and (elements := sizes.range.constant.elements(count))
    ):
        return elements
    return sizes.value or (range_of(sizes).only_value,) * count


@shape_fn("SplitV")
def split_v(c: InferenceContext) -> Outputs:
    if c.constant("split_dim") is not None:  # the importer wants a scalar of a constant; the kernel takes any rank
        c.scalars("split_dim")
    exactly(c, c.input("split_dim").size, 1, "the number of elements of input 'split_dim'")
    source, count = c.tensor("value"), c.attr("num_split")
    shape = source.shape
    c.same(c.input("size_splits", 1)[0], count, "the length of input 'size_splits' and attr 'num_split'")
    sizes = list(_split_sizes(c, count))
    for size in sizes:
        c.require(ge(size, -1), "input 'size_splits' holds the negative size {}", size)
    c.require(sizes.count(-1) < 2, "input 'size_splits' holds -1 more than once")
    if (axis := axis_from(c, "split_dim", shape.rank)) is None:
        return shape if count == 1 else Shape.unknown(shape.rank)

    doubtful = [i for i, size in enumerate(sizes) if may_be_minus_one(c, size, shape)]
    if -1 in sizes:
        doubtful = [sizes.index(-1)]
    elif eq(total(sizes), shape[axis]) is True:
        doubtful = []
    taken = total(size for i, size in enumerate(sizes) if i not in doubtful)
    message = "the sizes in input 'size_splits' add up to {}, but axis {} of {} has {}"
    fits = le(taken, shape[axis]) if doubtful else eq(taken, shape[axis])
    c.require(len(doubtful) > 1 or fits, message, taken, axis, shape, shape[axis], code=Code.SHAPE_MISMATCH)
    if len(doubtful) == 1:
        size, rest = sizes[doubtful[0]], shape[axis] - taken
        c.require(
            any_of(eq(size, -1), eq(size, rest)),
            message,
            taken + size,
            axis,
            shape,
            shape[axis],
            code=Code.SHAPE_MISMATCH,
        )
    for i in doubtful:
        sizes[i] = shape[axis] - taken if len(doubtful) == 1 else UNKNOWN
    return _pieces(source, axis, sizes)


@shape_fn("Unpack")
def unpack(c: InferenceContext) -> Outputs:
    source, count = c.tensor("value"), c.attr("num")
    axis = c.axis(c.attr("axis"), len(source.shape), "attr 'axis'")
    c.same(source.shape[axis], count, f"the size of axis {axis} and attr 'num'")
    shape = source.shape.without(axis)
    if not source.value:
        return carried(source, shape)
    return [picked_along(source, axis, (index,), shape) for index in range(count)]


@shape_fn("DynamicPartition")
def dynamic_partition(c: InferenceContext) -> Outputs:
    data, partitions, count = c.input("data"), c.input("partitions"), c.attr("num_partitions")
    if partitions.rank is not None:
        c.merge(data[: len(partitions)], partitions, "the leading sizes of the data and the shape of the partitions")
    check_positions_on_cpu(c, "partitions", [count])
    rest = data[len(partitions) :]
    if (chosen := c.constants("partitions")) is not None and all(0 <= index < count for index in chosen):
        rows: list[list[int]] = [[] for _ in range(count)]
        for row, index in enumerate(chosen):
            rows[index].append(row)
        table = TensorType(None, Shape(len(chosen)) + rest, c.tensor("data").value)
        return [picked_along(table, 0, taken, Shape(len(taken)) + rest) for taken in rows]
    sizes = [count_in(c, "partitions", f"elements equal to {index}", partitions.size) for index in range(count)]
    return [Shape(size) + rest for size in sizes]
