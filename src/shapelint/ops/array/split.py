"""Ops that cut a block out of a tensor, or a tensor into pieces."""

from itertools import accumulate

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.elements import carried, picked, picked_along
from shapelint.ops.common.inputs import axis_from, entries, per_axis
from shapelint.ops.common.kernel_limits import MOVABLE, rank_at_most
from shapelint.ops.common.ranges import (
    ConstantRange,
    fed_part,
    some_of_them,
)
from shapelint.ops.common.sizes import (
    assume_no_hidden_minus_one,
    exactly,
    may_be_minus_one,
)
from shapelint.ops.floats import moves
from shapelint.registry import (
    Operator,
    Output,
    Outputs,
    Proof,
    Ranges,
    Results,
    Trait,
    any_value,
    defines,
    derived,
    named,
)
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    UNKNOWN,
    Dim,
    Shape,
    TensorType,
    any_of,
    divides,
    eq,
    ge,
    le,
    maximum,
    range_of,
    total,
)
from shapelint.types.fed import Fed
from shapelint.types.ranges import ColumnRanges

_MAX_SLICED_RANK = 8


def _range_of_slice(c: InferenceContext, results: Results, source: Input, begin: Input, /) -> Ranges:
    if not isinstance(fed := source.type.range, Fed):
        return some_of_them(source.type)
    shape, starts = results[0].shape, begin.type.value
    return fed_part(fed, source.shape, shape[:-1], starts[-1], shape[-1]) if starts and shape.rank else fed.some()


@defines(
    "Slice",
    traits=[Operator.SLICE, Trait.SELECTION],
    ranges=_range_of_slice,
    proof=Proof(data="input", covers={"T": MOVABLE, "Index": INDICES}, check=rank_at_most(_MAX_SLICED_RANK)),
    floats=moves.PART,
)
def slice_(c: InferenceContext, source: Input, /, begin: Input, size: Input) -> Output:
    shape = per_axis(c, source.shape, begin, size)
    begins, sizes = entries(c, begin, len(shape)), entries(c, size, len(shape))
    result = Shape.of([_slice_size(c, shape, axis, *pair) for axis, pair in enumerate(zip(begins, sizes))])
    starts, lengths = Shape.of(begins).static, result.static
    if starts is None or lengths is None:
        return result
    return picked(source.type, (range(start, start + n) for start, n in zip(starts, lengths)), result)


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


def _fed_pieces(fed: Fed, whole: Shape, pieces: list[Shape]) -> Ranges:
    """The ranges of the pieces of a fed tensor. If their widths add up to its width, each has its own columns."""
    widths = [piece[-1] if piece.rank else UNKNOWN for piece in pieces]
    starts: list[Dim] = [0, *accumulate(widths)]
    if not whole.rank or starts[-1] != whole[-1]:
        return fed.some()
    return [fed_part(fed, whole, piece[:-1], start, width) for piece, start, width in zip(pieces, starts, widths)]


def _range_of_pieces(c: InferenceContext, results: Results, value: Input) -> Ranges:
    if isinstance(fed := value.type.range, Fed):
        return _fed_pieces(fed, value.shape, [piece.shape for piece in results])
    return some_of_them(value.type)


@defines(
    "Split",
    traits=[Trait.SELECTION],
    ranges=_range_of_pieces,
    proof=Proof(data="value", covers={"T": MOVABLE}),
    floats=moves.PIECES_OF_SECOND,
)
def split(c: InferenceContext, split_dim: Input, value: Input, count: int = named("num_split")) -> Outputs:
    split_dim.ranked(0)
    shape = value.shape
    if (axis := axis_from(c, split_dim, shape.rank)) is None:
        axes = [axis for axis, dim in enumerate(shape) if divides(count, dim) is not False]
        c.require(bool(axes), "no axis of {} splits into {} equal parts", shape, count, code=Code.SHAPE_MISMATCH)
        if len(axes) > 1:
            return Shape.of([UNKNOWN if i in axes and count > 1 and dim != 0 else dim for i, dim in enumerate(shape)])
        axis = axes[0]
    message = "axis {} of {} does not split into {} equal parts"
    c.require(divides(count, shape[axis]), message, axis, shape, count, code=Code.SHAPE_MISMATCH)
    return _pieces(value.type, axis, [shape[axis] // count] * count)


def _split_sizes(c: InferenceContext, size_splits: Input, count: int = named("num_split")) -> tuple[Dim, ...]:
    c.same(size_splits.ranked(1)[0], count, "the length of input 'size_splits' and attr 'num_split'")
    sizes = _elements(size_splits.type, count)
    for size in sizes:
        c.require(ge(size, -1), "input 'size_splits' holds the negative size {}", size)
    c.require(sizes.count(-1) < 2, "input 'size_splits' holds -1 more than once")
    return sizes


def _elements(vector: TensorType, count: int) -> tuple[Dim, ...]:
    """The ``count`` elements of a vector. One that is too long to have a tracked value is read from its constant."""
    stored = vector.range.constant.elements(count) if isinstance(vector.range, ConstantRange) else None
    return vector.value or stored or (range_of(vector).only_value,) * count


def _prove_split_sizes(c: InferenceContext, results: Results, value: Input, size_splits: Input) -> None:
    assume_no_hidden_minus_one(c, size_splits, value.shape)
    c.prove(size_splits.value() != (-1,), "the kernel takes no -1 as the size of the only piece", concern=Concern.SIZES)


@defines(
    "SplitV",
    traits=[Trait.SELECTION],
    ranges=_range_of_pieces,
    proof=Proof(data="value", covers={"T": MOVABLE, "Tlen": INDICES}, check=_prove_split_sizes),
    floats=moves.PIECES,
)
def split_v(
    c: InferenceContext, value: Input, split_dim: Input, sizes: tuple[Dim, ...] = derived(_split_sizes)
) -> Outputs:
    if split_dim.constant() is not None:  # the importer wants a scalar of a constant; the kernel takes any rank
        split_dim.ranked(0)
    exactly(c, split_dim.shape.size, 1, "the number of elements of input 'split_dim'")
    shape = value.shape
    if (axis := axis_from(c, split_dim, shape.rank)) is None:
        return shape if len(sizes) == 1 else Shape.unknown(shape.rank)
    return _pieces(value.type, axis, _solved(c, sizes, shape, axis))


def _solved(c: InferenceContext, sizes: tuple[Dim, ...], shape: Shape, axis: int) -> list[Dim]:
    """The pieces' sizes, checked to add up to the size of ``axis``. One that is or may be -1 gets the remainder."""
    whole = shape[axis]
    doubtful = [i for i, size in enumerate(sizes) if may_be_minus_one(c, size, shape)]
    if -1 in sizes:
        doubtful = [sizes.index(-1)]
    elif eq(total(sizes), whole) is True:
        doubtful = []
    if len(doubtful) > 1:
        return [UNKNOWN if i in doubtful else size for i, size in enumerate(sizes)]

    taken = total(size for i, size in enumerate(sizes) if i not in doubtful)
    message = "the sizes in input 'size_splits' add up to {}, but axis {} of {} has {}"
    fits = le(taken, whole) if doubtful else eq(taken, whole)
    c.require(fits, message, taken, axis, shape, whole, code=Code.SHAPE_MISMATCH)
    for i in doubtful:
        takes_the_rest = any_of(eq(sizes[i], -1), eq(sizes[i], whole - taken))
        c.require(takes_the_rest, message, taken + sizes[i], axis, shape, whole, code=Code.SHAPE_MISMATCH)
    return [whole - taken if i in doubtful else size for i, size in enumerate(sizes)]


def _range_of_slices(c: InferenceContext, results: Results, value: Input, axis: int) -> Ranges:
    if isinstance(fed := value.type.range, Fed):
        if axis not in (-1, len(value.shape) - 1):
            return fed.some()
        return [evolve(fed.in_columns(i, i + 1, has_all_rows=True), columns=None) for i in range(len(results))]
    if isinstance(value.type.range, ColumnRanges) and axis in (-1, len(value.shape) - 1):
        return [*value.type.range.columns]
    return some_of_them(value.type)


@defines(
    "Unpack",
    traits=[Trait.SELECTION],
    ranges=_range_of_slices,
    proof=Proof(data="value", covers={"T": MOVABLE, "axis": any_value}),
    floats=moves.PIECES,
)
def unpack(c: InferenceContext, value: Input, axis: int, num: int) -> Outputs:
    source = value.type
    axis = c.axis(axis, len(source.shape), "attr 'axis'")
    c.same(source.shape[axis], num, f"the size of axis {axis} and attr 'num'")
    shape = source.shape.without(axis)
    if not source.value:
        return carried(source, shape)
    return [picked_along(source, axis, (index,), shape) for index in range(num)]
