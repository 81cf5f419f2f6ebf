"""Reductions over segments: the rows of a tensor that share an id."""

from itertools import pairwise

from shapelint.diagnostics import Restriction
from shapelint.ops.common.inputs import size_from
from shapelint.ops.common.positions import check_positions, check_positions_on_cpu
from shapelint.ops.common.ranges import has_elements
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Attained, Dim, Shape, ge, minimum, range_of


def _check_sorted(c: InferenceContext, count: Dim) -> None:
    """As with indices out of range, only the CPU kernels look."""
    for earlier, later in pairwise(c.tensor("segment_ids").value or ()):
        if ge(later, earlier) is False:
            message, hint = "the segment ids must be sorted, but {} follows {}", "the node fails on a CPU"
            c.error_under(Restriction.SORTED_SEGMENTS, message, later, earlier, hint=hint)
            return
    check_positions_on_cpu(c, "segment_ids", [count])


def _count_from_ids(c: InferenceContext) -> Dim:
    """The ids are sorted, so the last one tells how many segments there are."""
    ids = c.value("segment_ids")
    if ids == ():
        return 0
    if ids is None or ids[-1] is UNKNOWN:
        last = range_of(c.tensor("segment_ids")).high
        is_known = last.attained is Attained.ALWAYS and has_elements(c.input("segment_ids"))
        return last.value + 1 if is_known and ge(last.value, 0) is True else c.fresh()
    c.require(ge(ids[-1], 0), "the last segment id must not be negative, but is {}", ids[-1])
    count: Dim = ids[-1] + 1
    _check_sorted(c, count)
    return count


@shape_fn("SegmentMax", "SegmentMean", "SegmentMin", "SegmentProd", "SegmentSum")
def sorted_segments(c: InferenceContext) -> Shape:
    data = c.input("data", min_rank=1)
    c.same(data[0], c.input("segment_ids", 1)[0], "the numbers of rows and of segment ids")
    return Shape(_count_from_ids(c)) + data[1:]


@shape_fn(
    "SegmentMaxV2", "SegmentMinV2", "SegmentProdV2", "SegmentSumV2", "UnsortedSegmentMax", "UnsortedSegmentMin",
    "UnsortedSegmentProd", "UnsortedSegmentSum",
)  # fmt: skip
def counted_segments(c: InferenceContext) -> Shape:
    ids, count = c.input("segment_ids"), size_from(c, "num_segments")
    if ids is UNKNOWN_SHAPE:
        return UNKNOWN_SHAPE
    data = c.input(0, min_rank=len(ids))
    c.merge(data[: len(ids)], ids, "the leading sizes of the data and the shape of the segment ids")
    check_positions_on_cpu(c, "segment_ids", [count], used_for=data, may_be_negative=True)  # those drop their rows
    return Shape(count) + data[len(ids) :]


@shape_fn("UnsortedSegmentJoin")
def join_segments(c: InferenceContext) -> Shape:
    c.input("segment_ids", min_rank=1)
    check_positions(c, "segment_ids", c.scalar("num_segments"))
    return counted_segments(c)


def _selected_row(c: InferenceContext) -> Shape:
    """The shape of one row of a sparse segment op's first input."""
    c.same(c.input("indices", 1)[0], c.input("segment_ids", 1)[0], "the numbers of indices and segment ids")
    return c.input(0, min_rank=1)[1:]


@shape_fn(
    "SparseSegmentMean", "SparseSegmentMeanWithNumSegments", "SparseSegmentSqrtN", "SparseSegmentSqrtNWithNumSegments",
    "SparseSegmentSum", "SparseSegmentSumWithNumSegments",
)  # fmt: skip
def sparse_segments(c: InferenceContext) -> Shape:
    row = _selected_row(c)
    check_positions_on_cpu(c, "indices", [c.input("data")[0]])
    if not c.has_input("num_segments"):
        return Shape(_count_from_ids(c)) + row
    count = size_from(c, "num_segments")
    _check_sorted(c, count)
    return Shape(count) + row


@shape_fn("SparseSegmentMeanGrad", "SparseSegmentSqrtNGrad", "SparseSegmentSumGrad")
def dense_grad(c: InferenceContext) -> Shape:
    row, rows = _selected_row(c), size_from(c, 3)
    if ge(rows, 1) is True:  # the kernel looks at nothing if there are none
        check_positions_on_cpu(c, "indices", [rows])
        check_positions_on_cpu(c, "segment_ids", [c.input("grad")[0]])
    return Shape(rows) + row


@shape_fn("SparseSegmentMeanGradV2", "SparseSegmentSqrtNGradV2", "SparseSegmentSumGradV2")
def sparse_grad(c: InferenceContext) -> Outputs:
    """There is a row for each distinct index, unless the dense gradient has none."""
    dense, indices = dense_grad(c), c.constants("indices")
    distinct = Shape(c.fresh() if indices is None else len(set(indices)) * minimum(dense[0], 1))
    return distinct + dense[1:], distinct
