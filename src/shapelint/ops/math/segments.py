"""Reductions over segments: the rows of a tensor that share an id."""

from itertools import pairwise

from shapelint.diagnostics import Restriction
from shapelint.ops.common.coverage import BOOLEANS, INDICES, NUMBERS
from shapelint.ops.common.inputs import size_from
from shapelint.ops.common.positions import check_positions, check_positions_on_cpu
from shapelint.ops.common.ranges import has_elements, is_ascending, is_empty
from shapelint.ops.floats import moves
from shapelint.registry import Operator, Outputs, Proof, Ranges, Results, any_value, define, defines, derived
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    UNKNOWN,
    UNKNOWN_SHAPE,
    Attained,
    Dim,
    Shape,
    SymbolKind,
    ValueRange,
    all_of,
    any_of,
    dtypes,
    ge,
    le,
    lt,
    maximum,
    minimum,
    negation,
    range_of,
)

_GREATEST_INT16 = dtypes.INT16.limits[1]
_GREATEST_INT32 = dtypes.INT32.limits[1]

# Sorted ids


def _check_sorted(c: InferenceContext, segment_ids: Input, count: Dim) -> None:
    """As with indices out of range, only the CPU kernels look."""
    for earlier, later in pairwise(segment_ids.type.value or ()):
        if ge(later, earlier) is False:
            message, hint = "the segment ids must be sorted, but {} follows {}", "the node fails on a CPU"
            c.error_under(Restriction.SORTED_SEGMENTS, message, later, earlier, hint=hint)
            return
    check_positions_on_cpu(c, segment_ids, [count])


def _count_from_ids(c: InferenceContext, segment_ids: Input) -> Dim:
    """The ids are sorted, so the last one tells how many segments there are."""
    ids = segment_ids.value()
    if ids == ():
        return 0
    if ids is None or ids[-1] is UNKNOWN:
        last = range_of(segment_ids.type).high
        if last.attained is Attained.ALWAYS and has_elements(segment_ids.shape) and ge(last.value, 0) is True:
            return last.value + 1
        has_ids = c.may_assume(negation(is_empty(segment_ids.shape)), "there may be no segment ids")
        return c.fresh(1 if has_ids else 0, maximum(last.value + 1, 0))
    c.require(ge(ids[-1], 0), "the last segment id must not be negative, but is {}", ids[-1])
    count: Dim = ids[-1] + 1
    _check_sorted(c, segment_ids, count)
    return count


def _prove_sorted(c: InferenceContext, results: Results, segment_ids: Input) -> None:
    ids = segment_ids.type
    c.prove(any_of(is_empty(ids.shape), ge(range_of(ids).low.value, 0)), "a segment id may be negative")
    if any(name.kind is SymbolKind.VALUE for name in range_of(ids).symbols):
        c.prove(lt(range_of(ids).high.value, _GREATEST_INT32), "a segment id may be too large to count up to")
    c.prove(is_ascending(ids), "the segment ids may not be sorted")


@defines(
    "SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum",
    proof=Proof(data="data segment_ids", covers={"T": NUMBERS, "Tindices": INDICES}, check=_prove_sorted),
)
def sorted_segments(c: InferenceContext, data: Input, segment_ids: Input) -> Shape:
    shape = data.ranked(min_rank=1)
    c.same(shape[0], segment_ids.ranked(1)[0], "the numbers of rows and of segment ids")
    return Shape(_count_from_ids(c, segment_ids)) + shape[1:]


# Ids in any order


def _prove_countable(c: InferenceContext, results: Results, segment_ids: Input) -> None:
    """The kernel counts the segments in the ids' own dtype."""
    if segment_ids.dtype is dtypes.INT16:
        fits = all_of(le(results[0].shape[0], _GREATEST_INT16), le(segment_ids.shape.size, _GREATEST_INT16))
        c.assume(fits, "there may be more segments or ids than int16 can count")


_COUNTED = Proof(
    data="data segment_ids",
    covers={"T": NUMBERS, "Tindices": INDICES | {dtypes.INT16}, "Tnumsegments": INDICES},
    check=_prove_countable,
)


@defines("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd", proof=_COUNTED)
def counted_segments(c: InferenceContext, data: Input, /, segment_ids: Input, num_segments: Input) -> Shape:
    ids, count = segment_ids.shape, size_from(c, num_segments)
    if ids is UNKNOWN_SHAPE:
        return UNKNOWN_SHAPE
    shape = data.ranked(min_rank=len(ids))
    c.merge(shape[: len(ids)], ids, "the leading sizes of the data and the shape of the segment ids")
    check_positions_on_cpu(c, segment_ids, [count], used_for=shape, may_be_negative=True)  # those drop their rows
    return Shape(count) + shape[len(ids) :]


def _count_range(c: InferenceContext, results: Results, data: Input) -> Ranges:
    """The sums of zeros and ones, as when the rows of a ragged mask are counted."""
    least, greatest = range_of(data.type)
    counts = data.dtype in INDICES and (least.value, greatest.value) == (0, 1)
    return ValueRange.between(0, data.shape.size) if counts else None


define(
    "UnsortedSegmentSum",
    counted_segments,
    traits=[Operator.SEGMENT_SUM],
    ranges=_count_range,
    proof=_COUNTED,
    floats=moves.CARRIED,
)
define("SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2", counted_segments)


@defines(
    "UnsortedSegmentJoin",
    proof=Proof(
        data="inputs segment_ids", covers={"Tindices": INDICES, "Tnumsegments": INDICES, "separator": any_value}
    ),
)
def join_segments(c: InferenceContext, inputs: Input, segment_ids: Input, num_segments: Input) -> Shape:
    segment_ids.ranked(min_rank=1)
    check_positions(c, segment_ids, num_segments.scalar())
    return counted_segments(c, inputs, segment_ids, num_segments)


# Rows that indices select

_SELECTING = {"T": NUMBERS, "Tidx": INDICES, "Tsegmentids": INDICES}


def _selected_row(c: InferenceContext, rows: Input, /, indices: Input, segment_ids: Input) -> Shape:
    """The shape of one row of a sparse segment op's first input."""
    c.same(indices.ranked(1)[0], segment_ids.ranked(1)[0], "the numbers of indices and segment ids")
    return rows.ranked(min_rank=1)[1:]


@defines(
    """
    SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum
    SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments
    """,
    proof=Proof(
        data="data indices segment_ids",
        covers={**_SELECTING, "Tnumsegments": INDICES, "sparse_gradient": BOOLEANS},
        check=_prove_sorted,
    ),
)
def sparse_segments(
    c: InferenceContext,
    data: Input,
    indices: Input,
    segment_ids: Input,
    num_segments: Input | None = None,
    row: Shape = derived(_selected_row),
) -> Shape:
    check_positions_on_cpu(c, indices, [data.shape[0]])
    if num_segments is None:
        return Shape(_count_from_ids(c, segment_ids)) + row
    count = size_from(c, num_segments)
    _check_sorted(c, segment_ids, count)
    return Shape(count) + row


_GRADIENT = Proof(data="grad indices segment_ids", covers=_SELECTING)


@defines("SparseSegmentMeanGrad SparseSegmentSqrtNGrad SparseSegmentSumGrad", proof=_GRADIENT)
def dense_grad(
    c: InferenceContext,
    grad: Input,
    indices: Input,
    segment_ids: Input,
    row_count: Input,
    /,
    row: Shape = derived(_selected_row),
) -> Shape:
    rows = size_from(c, row_count)
    if c.may_assume(ge(rows, 1), "the gradient may have no rows"):  # the kernel looks at nothing if there are none
        check_positions_on_cpu(c, indices, [rows])
        check_positions_on_cpu(c, segment_ids, [grad.shape[0]])
    elif rows != 0:
        c.cannot_prove("the number of rows is not known, so the indices may lie outside them", concern=Concern.SIZES)
    return Shape(rows) + row


def _distinct_indices_range(c: InferenceContext, results: Results, indices: Input) -> Ranges:
    return [None, range_of(indices.type).weakened()]


@defines(
    "SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2",
    ranges=_distinct_indices_range,
    proof=_GRADIENT,
)
def sparse_grad(c: InferenceContext, indices: Input, dense: Shape = derived(dense_grad)) -> Outputs:
    """There is a row for each distinct index, unless the dense gradient has none."""
    listed = indices.constants()
    count = c.fresh(most=indices.shape.size) if listed is None else len(set(listed)) * minimum(dense[0], 1)
    return Shape(count) + dense[1:], Shape(count)
