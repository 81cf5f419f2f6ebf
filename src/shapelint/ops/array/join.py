"""Ops that make one tensor of several."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.array.moved import union_of
from shapelint.ops.common.attrs import fully_known
from shapelint.ops.common.coverage import INDICES, NUMBERS
from shapelint.ops.common.elements import joined
from shapelint.ops.common.inputs import axis_from, check_fixed_shape, entries
from shapelint.ops.common.kernel_limits import MOVABLE
from shapelint.ops.common.ranges import (
    columns_of,
    is_ascending,
)
from shapelint.ops.floats import moves
from shapelint.registry import (
    Operator,
    Output,
    Outputs,
    Proof,
    Ranges,
    Results,
    any_value,
    checked,
    define,
    defines,
    named,
)
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import (
    MAX_RANK,
    SCALAR,
    UNKNOWN_SHAPE,
    DType,
    Shape,
    TensorType,
    ValueRange,
    dtypes,
    eq,
    gt,
    le,
    range_of,
    total,
    valued,
)
from shapelint.types.ranges import Ascending, ColumnRanges

_MAX_COLUMNS = 8


def _width(shape: Shape) -> int | None:
    """The last size of a tensor of several axes, if that is small enough for it to hold coordinates."""
    width = shape[-1] if (shape.rank or 0) > 1 else None
    return width if isinstance(width, int) and 0 < width <= _MAX_COLUMNS else None


# Along a new axis


def _stacked_range(c: InferenceContext, results: Results, values: Inputs, axis: int) -> Ranges:
    """The union of the parts' ranges. They have one shape, so none is empty unless the result is."""
    ranges, shape = [range_of(part.type) for part in values], results[0].shape
    if _width(shape) and axis in (-1, len(shape) - 1):
        return ColumnRanges(tuple(ranges))
    return union_of([(elements, SCALAR) for elements in ranges])


@defines(
    "Pack",
    ranges=_stacked_range,
    proof=Proof(data="values", covers={"T": MOVABLE, "axis": any_value}),
    floats=moves.JOINED,
)
def pack(c: InferenceContext, values: Inputs, axis: int, dtype: DType = named("T")) -> Output:
    sources = [part.type for part in values]
    shape = c.merge_all([source.shape for source in sources], "the shapes of the stacked tensors")
    axis = c.axis(axis, len(shape) + 1, "attr 'axis'")
    shape = shape.inserted(axis, len(sources))
    if dtype is dtypes.VARIANT:  # one handle describes every element
        return reduce(TensorType.relax, sources)._replace(shape=shape)
    return joined(sources, axis, shape)


# End to end


def _concatenated(c: InferenceContext, shapes: list[Shape], axis_input: Input) -> tuple[Shape, int | None]:
    """The shape of tensors laid end to end, and the axis along which they lie, if that is known."""
    axis_input.ranked(0)
    ranked = [shape for shape in shapes if shape.rank is not None]
    if not ranked:
        return UNKNOWN_SHAPE, None
    first = ranked[0]
    for shape in ranked:
        if len(shape) != len(first):
            c.fail("the concatenated tensors differ in rank: {} against {}", first, shape, code=Code.RANK_MISMATCH)
    if (axis := axis_from(c, axis_input, len(first))) is None:  # only along the axis can the sizes differ
        differing = (i for i, dim in enumerate(first) if any(eq(dim, shape[i]) is False for shape in ranked))
        if (axis := next(differing, None)) is None:
            return Shape.unknown(len(first)), None
    dims = list(first)
    for shape in ranked[1:]:
        for i, dim in enumerate(shape):
            if i != axis and dim != dims[i]:
                dims[i] = c.same(dims[i], dim, f"only dim {axis} may vary, but the sizes of dim {i}")
    dims[axis] = total(shape[axis] for shape in shapes)
    return Shape.of(dims), axis


def _concatenated_range(
    c: InferenceContext, results: Results, values: Inputs, axis: Input = named("axis", "concat_dim")
) -> Ranges:
    parts, shape = [part.type for part in values], results[0].shape
    if columns := _concatenated_columns(parts, axis.constant(), shape):
        return ColumnRanges(columns)
    elements = union_of([(range_of(part), part.shape) for part in parts])
    return Ascending(elements) if shape.rank == 1 and _follow_each_other(parts) else elements


def _concatenated_columns(parts: Sequence[TensorType], axis: int | None, shape: Shape) -> tuple[ValueRange, ...]:
    """The range of each of the result's columns, if it is known which columns of the parts make them up."""
    if axis is None or (width := _width(shape)) is None:
        return ()
    if axis not in (-1, len(shape) - 1):
        columns = zip(*(columns_of(part, width) for part in parts))
        return tuple(union_of([(each, part.shape) for each, part in zip(column, parts)]) for column in columns)
    widths = Shape.of([part.shape[-1] for part in parts]).static  # they may vary, although their sum does not
    return tuple(column for part, count in zip(parts, widths or ()) for column in columns_of(part, count))


def _follow_each_other(vectors: Sequence[TensorType]) -> bool:
    """Whether their concatenation is ascending, as when row splits are made from a 0 and running totals."""
    if not all(map(is_ascending, vectors)):
        return False
    ends = [end.value for vector in vectors for end in range_of(vector)]
    return all(le(earlier, later) is True for earlier, later in pairwise(ends))


def concat(c: InferenceContext, values: Inputs, axis: Input = named("axis", "concat_dim")) -> Output:
    shape, along = _concatenated(c, [part.ranked(min_rank=1) for part in values], axis)
    return shape if along is None else joined([part.type for part in values], along, shape)


_CONCAT = Proof(data="values", covers={"T": MOVABLE, "Tidx": INDICES})
define("Concat", concat, ranges=_concatenated_range, proof=_CONCAT)
define(
    "ConcatV2", concat, traits=[Operator.CONCATENATE], ranges=_concatenated_range, proof=_CONCAT, floats=moves.JOINED
)


@defines("ConcatOffset", proof=Proof(covers={"shape_type": INDICES}))
def concat_offset(c: InferenceContext, concat_dim: Input, vectors: Inputs = named("shape")) -> Outputs:
    vector = c.merge_all([each.ranked(1) for each in vectors], "the lengths of the shapes")
    concat_dim.ranked(0)
    if not isinstance(rank := vector[0], int) or rank > MAX_RANK:
        return vector
    shapes = [Shape.of(entries(c, each, rank)) for each in vectors]
    if (axis := _concatenated(c, shapes, concat_dim)[1]) is None:
        return vector
    offsets, origin = [], Shape.of((0,) * rank)
    for shape in shapes:
        offsets.append(valued(vector, origin))
        origin = origin.replaced(axis, origin[axis] + shape[axis])
    return offsets


# Row by row


def _prove_a_row_each(c: InferenceContext, results: Results, values: Inputs, shape: Shape) -> None:
    c.prove(shape[0] == len(values), "attr 'shape' does not have a row for each input", concern=Concern.ATTR)


@defines(
    "ParallelConcat", proof=Proof(data="values", covers={"T": NUMBERS, "shape": any_value}, check=_prove_a_row_each)
)
def parallel_concat(c: InferenceContext, values: Inputs, shape: Shape = checked(fully_known)) -> Shape:
    c.ranked(shape, "attr 'shape'", min_rank=1)
    for row in values:
        check_fixed_shape(c, row)
        c.merge(row.shape, shape.replaced(0, 1), "the shapes of an input and of one row of attr 'shape'")
    return shape


@defines("_ParallelConcatStart")
def parallel_concat_start(c: InferenceContext, shape: Shape = checked(fully_known)) -> Shape:
    return shape


@defines("_ParallelConcatUpdate")
def parallel_concat_update(c: InferenceContext, value: Input, update: Input, loc: int) -> Shape:
    shape = value.ranked(min_rank=1)
    c.merge(update.shape, shape.replaced(0, 1), "the shapes of the update and of one row")
    c.require(gt(shape[0], loc), "attr 'loc' is {}, which is past the last row of {}", loc, shape)
    return shape
