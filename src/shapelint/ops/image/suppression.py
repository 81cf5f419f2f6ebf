"""Non-maximum suppression: choosing the best among boxes that overlap."""

from functools import partial

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import scalar
from shapelint.ops.common.coverage import BOOLEANS, FLOATS
from shapelint.ops.common.inputs import scalar_at_least
from shapelint.ops.common.ranges import has_elements
from shapelint.ops.common.sizes import assume_elements
from shapelint.ops.image.boxes import box_array, check_not_negative
from shapelint.registry import Outputs, Proof, Ranges, Results, any_value, checked, define, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Dim, Element, Shape, ValueRange, any_of, eq, minimum, valued


def _check_overlap_threshold(c: InferenceContext, threshold: Element) -> None:
    if isinstance(threshold, float) and not 0 <= threshold <= 1:
        c.fail("the threshold of intersection over union must be from 0 to 1, but is {}", threshold)


def _prove_thresholds(
    c: InferenceContext,
    results: Results,
    iou_threshold: Element = checked(scalar),
    soft_nms_sigma: Element = checked(scalar, default=0.0),
) -> None:
    """Any boxes and scores will do."""
    is_fraction = isinstance(iou_threshold, float) and 0 <= iou_threshold <= 1
    c.prove(is_fraction, "the threshold of overlap may not be from 0 to 1")
    c.prove(isinstance(soft_nms_sigma, float) and soft_nms_sigma >= 0, "input 'soft_nms_sigma' may be negative")


# Of one class

_OF_ONE_CLASS = Proof(
    data="boxes scores iou_threshold score_threshold",
    covers={"T": FLOATS, "T_threshold": FLOATS, "iou_threshold": any_value, "pad_to_max_output_size": BOOLEANS},
    check=_prove_thresholds,
)


def _select(c: InferenceContext, boxes: Dim, scores: Input, max_output_size: Input) -> tuple[Dim, Dim]:
    """How many of ``boxes`` are selected, and how many may be."""
    boxes = c.same(boxes, scores.ranked(1)[0], "the numbers of boxes and of scores")
    limit = scalar_at_least(c, max_output_size, 0)
    if 0 in (boxes, limit):
        return 0, limit
    return c.fresh(most=boxes if limit is UNKNOWN else minimum(boxes, limit)), limit


def _selection(
    c: InferenceContext,
    boxes: Input,
    scores: Input,
    max_output_size: Input,
    score_threshold: Element = checked(scalar, default=None),
    pad_to_max_output_size: bool = False,
) -> tuple[Shape, Dim]:
    """The shape of the selection, and how much of it is not padding."""
    count, limit = _select(c, box_array(c, boxes, 2)[0], scores, max_output_size)
    return Shape(limit if pad_to_max_output_size else count), count


def _selected_range(
    c: InferenceContext, results: Results, boxes: Input, /, pad_to_max_output_size: bool = False
) -> Ranges:
    """The range of the selected indices. Padding is 0, which is a valid index only if there is a box."""
    is_padded_past_the_end = pad_to_max_output_size and not has_elements(boxes.shape[:1])
    last = UNKNOWN if is_padded_past_the_end else boxes.shape[0] - 1
    return [ValueRange.between(0, last), *[None] * (len(results) - 1)]


def suppress(
    c: InferenceContext,
    iou_threshold: Element = checked(scalar),
    selection: tuple[Shape, Dim] = derived(_selection),
    *,
    takes_any_threshold: bool = False,
) -> Outputs:
    if not takes_any_threshold:
        _check_overlap_threshold(c, iou_threshold)
    indices, count = selection
    return (indices, valued(SCALAR, [count]))[: c.output_count]


define("NonMaxSuppression NonMaxSuppressionV2", suppress, ranges=_selected_range, proof=_OF_ONE_CLASS)
define(
    "NonMaxSuppressionV3 NonMaxSuppressionV4",
    partial(suppress, takes_any_threshold=True),  # XLA's kernels do
    ranges=_selected_range,
    proof=_OF_ONE_CLASS,
)


@defines("NonMaxSuppressionV5", ranges=_selected_range, proof=_OF_ONE_CLASS)
def suppress_softly(
    c: InferenceContext,
    iou_threshold: Element = checked(scalar),
    soft_nms_sigma: Element = checked(check_not_negative),
    selection: tuple[Shape, Dim] = derived(_selection),
) -> Outputs:
    _check_overlap_threshold(c, iou_threshold)
    indices, count = selection
    return indices, indices, valued(SCALAR, [count])


@defines(
    "NonMaxSuppressionWithOverlaps",
    ranges=_selected_range,
    proof=Proof(data="overlaps scores overlap_threshold score_threshold"),
)
def suppress_with_overlaps(
    c: InferenceContext,
    overlaps: Input,
    scores: Input,
    max_output_size: Input,
    overlap_threshold: Input,
    score_threshold: Input,
) -> Shape:
    rows, columns = overlaps.ranked(2)
    boxes = c.same(rows, columns, "the rows and columns of the overlaps")
    c.scalars(overlap_threshold, score_threshold)
    return Shape(_select(c, boxes, scores, max_output_size)[0])


# Of each class, for a batch


def _prove_by_class(
    c: InferenceContext, results: Results, scores: Input, iou_threshold: Element = checked(scalar)
) -> None:
    _prove_thresholds(c, results, iou_threshold, 0.0)
    assume_elements(c, scores.shape, "the scores")


def _detection_range(c: InferenceContext, results: Results) -> Ranges:
    return [None, None, None, ValueRange.between(0, results[1].shape[1])]


@defines(
    "CombinedNonMaxSuppression",
    ranges=_detection_range,
    proof=Proof(
        data="boxes scores iou_threshold score_threshold",
        covers={"pad_per_class": BOOLEANS, "clip_boxes": BOOLEANS},
        check=_prove_by_class,
    ),
)
def suppress_by_class(
    c: InferenceContext,
    boxes: Input,
    scores: Input,
    max_output_size_per_class: Input,
    max_total_size: Input,
    iou_threshold: Input,
    score_threshold: Input,
    pad_per_class: bool,
) -> Outputs:
    anchors, scored = box_array(c, boxes, 4), scores.ranked(3)
    batch, _ = c.merge(anchors[:2], scored[:2], "the numbers of boxes and of scores")
    variants, classes = anchors[2], scored[2]
    message = "an anchor must have one box, or one for each of {} classes, but has {}"
    c.require(any_of(eq(variants, 1), eq(variants, classes)), message, classes, variants, code=Code.SHAPE_MISMATCH)
    score_threshold.ranked(0)
    _check_overlap_threshold(c, iou_threshold.scalar())
    per_class = scalar_at_least(c, max_output_size_per_class, 1)
    kept = scalar_at_least(c, max_total_size, 1)
    if pad_per_class:
        kept = minimum(kept, per_class * classes)
    return Shape(batch, kept, 4), Shape(batch, kept), Shape(batch, kept), Shape(batch)
