"""Picking elements by their order."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import not_below, scalar
from shapelint.ops.common.coverage import BOOLEANS, FLOATS, INDICES, REALS
from shapelint.ops.common.inputs import scalar_at_least
from shapelint.ops.common.ranges import some_of_them
from shapelint.ops.common.sizes import assume_elements, fresh_if_unknown
from shapelint.registry import ALL, Proof, Ranges, Results, any_value, checked, defines
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, Attained, Dim, DType, End, Shape, ValueRange, dtypes, ge, gt, le

_COUNTS = INDICES | {dtypes.INT16}


def _top(c: InferenceContext, shape: Shape, k: Dim, axis: int = -1) -> Shape:
    c.require(ge(k, 0), "k must not be negative, but is {}", k)
    c.require(ge(shape[axis], k), "cannot take the top {} of {} elements", k, shape[axis])
    return shape.replaced(axis, k)


def _top_ranges(c: InferenceContext, results: Results, rows: Input, /) -> Ranges:
    """Taking all of a row sorts it, so every position is there."""
    count, values = rows.shape[-1], some_of_them(rows.type).weakened()
    if count is not UNKNOWN and results[1].shape[-1] == count:
        return [values, ValueRange.between(0, count - 1, Attained.ALWAYS)]
    last = ValueRange.between(0, count - 1, Attained.SOMETIMES).high
    return [values, ValueRange(End(0, Attained.SOMETIMES), last)]


def _prove_top(c: InferenceContext, results: Results, rows: Input, /, index_type: DType = dtypes.INT32) -> None:
    if index_type is dtypes.INT16:
        c.assume(le(rows.shape[-1], 2**15 - 1), "a position may not fit attr 'index_type'")


@defines(
    "TopK TopKV2",
    ranges=_top_ranges,
    proof=Proof(
        data="input",
        covers={"T": REALS, "Tk": _COUNTS, "index_type": _COUNTS, "k": any_value, "sorted": BOOLEANS},
        check=_prove_top,
    ),
)
def top_k(c: InferenceContext, rows: Input, /, k: Dim = checked(scalar)) -> Shape:
    return _top(c, rows.ranked(min_rank=1), fresh_if_unknown(c, k))


@defines("InTopK InTopKV2", proof=Proof(data=ALL, covers={"T": INDICES, "k": range(-(2**31), 2**31)}))
def in_top_k(c: InferenceContext, predictions: Input, targets: Input, k: Dim = checked(scalar)) -> Shape:
    what = "the batch sizes of the predictions and the targets"
    return Shape(c.same(predictions.ranked(2)[0], targets.ranked(1)[0], what))


def _nth_range(c: InferenceContext, results: Results, rows: Input, /) -> Ranges:
    return some_of_them(rows.type).weakened()


@defines("NthElement", ranges=_nth_range, proof=Proof(data="input", covers={"T": REALS, "reverse": BOOLEANS}))
def nth_element(c: InferenceContext, rows: Input, /, n: Input) -> Shape:
    shape, position = rows.ranked(min_rank=1), scalar_at_least(c, n, 0)
    c.require(gt(shape[-1], position), "there is no element {} among {}", position, shape[-1])
    return shape[:-1]


def _segment_range(c: InferenceContext, results: Results, rows: Input, /) -> Ranges:
    return [None, ValueRange.between(0, rows.shape[-1] - 1) if rows.shape.rank else None]


def _prove_regression(c: InferenceContext, results: Results, rows: Input, /) -> None:
    c.prove(rows.shape.rank != 0, "the kernel takes no scalar", concern=Concern.SIZES)
    assume_elements(c, rows.shape, "the input")


@defines(
    "IsotonicRegression",
    ranges=_segment_range,
    proof=Proof(data=ALL, covers={"T": REALS, "output_dtype": FLOATS}, check=_prove_regression),
)
def isotonic_regression(c: InferenceContext, rows: Input, /) -> Shape:
    return rows.shape


@defines("TopKUnique TopKWithUnique")
def top_k_unique(c: InferenceContext, rows: Input, /, k: int = checked(not_below(0))) -> Shape:
    return rows.ranked(2).replaced(1, k)


def _candidate_range(
    c: InferenceContext, results: Results, rows: Input, /, reduction_dimension: int, aggregate_to_topk: bool
) -> Ranges:
    return [None, ValueRange.between(0, rows.shape[reduction_dimension] - 1) if aggregate_to_topk else None]


@defines(
    "ApproxTopK",
    ranges=_candidate_range,
    proof=Proof(data=ALL, covers={"T": FLOATS, "k": any_value, "recall_target": any_value}),
)
def approximate_top_k(
    c: InferenceContext, rows: Input, /, k: int, reduction_dimension: int, recall_target: float, aggregate_to_topk: bool
) -> Shape:
    shape = rows.ranked(min_rank=1)
    message = "attr 'recall_target' must be in (0, 1], but is {:g}"
    c.require(0 < recall_target <= 1, message, recall_target, code=Code.INVALID_ATTR)
    axis = c.axis(reduction_dimension, shape.rank, "attr 'reduction_dimension'")
    top = _top(c, shape, k, axis)
    # Unless it must aggregate them, a device keeps as many candidates as suits it.
    return top if aggregate_to_topk else top.replaced(axis, c.fresh())
