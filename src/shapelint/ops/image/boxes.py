"""Bounding boxes: suppressing, proposing, sampling and drawing them."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_at_least
from shapelint.ops.common.inputs import fixed_vector, input_or_attr, scalar_at_least, scalars_from
from shapelint.ops.common.sizes import at_least, check_channels, exactly
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, Dim, Shape, any_of, eq, ge, minimum, valued


def _boxes(c: InferenceContext, key: str, rank: int) -> Shape:
    """The shape of an array of boxes, without their coordinates."""
    boxes = c.input(key, rank)
    exactly(c, boxes[-1], 4, "the number of coordinates of a box")
    return boxes[:-1]


def _check_overlap_threshold(c: InferenceContext) -> None:
    threshold = input_or_attr(c, "iou_threshold")
    if isinstance(threshold, float) and not 0 <= threshold <= 1:
        c.fail("the threshold of intersection over union must be from 0 to 1, but is {}", threshold)


def _check_not_negative(c: InferenceContext, name: str) -> None:
    if isinstance(number := input_or_attr(c, name), float) and number < 0:
        c.fail("'{}' must not be negative, but is {}", name, number)


def _selected(c: InferenceContext, boxes: Dim) -> tuple[Shape, Dim]:
    """The shape of the selection among ``boxes``, and how much of it is not padding."""
    boxes = c.same(boxes, c.input("scores", 1)[0], "the numbers of boxes and of scores")
    scalars_from(c, 2)
    limit = scalar_at_least(c, "max_output_size", 0)
    count = 0 if 0 in (boxes, limit) else c.fresh(most=boxes if limit is UNKNOWN else minimum(boxes, limit))
    return Shape(limit if c.attr("pad_to_max_output_size", False) else count), count


@shape_fn("NonMaxSuppression", "NonMaxSuppressionV2")
def suppress(c: InferenceContext) -> Shape:
    _check_overlap_threshold(c)
    return _selected(c, *_boxes(c, "boxes", 2))[0]


@shape_fn("NonMaxSuppressionV3", "NonMaxSuppressionV4")
def suppress_by_score(c: InferenceContext) -> Outputs:
    """XLA's kernels for these two take any threshold."""
    selection, count = _selected(c, *_boxes(c, "boxes", 2))
    return (selection, valued(SCALAR, [count]))[: c.output_count]


@shape_fn("NonMaxSuppressionV5")
def suppress_softly(c: InferenceContext) -> Outputs:
    _check_overlap_threshold(c)
    _check_not_negative(c, "soft_nms_sigma")
    selection, count = _selected(c, *_boxes(c, "boxes", 2))
    return selection, selection, valued(SCALAR, [count])


@shape_fn("NonMaxSuppressionWithOverlaps")
def suppress_with_overlaps(c: InferenceContext) -> Shape:
    rows, columns = c.input("overlaps", 2)
    return _selected(c, c.same(rows, columns, "the rows and columns of the overlaps"))[0]


@shape_fn("CombinedNonMaxSuppression")
def suppress_by_class(c: InferenceContext) -> Outputs:
    boxes, scores = _boxes(c, "boxes", 4), c.input("scores", 3)
    batch, _ = c.merge(boxes[:2], scores[:2], "the numbers of boxes and of scores")
    variants, classes = boxes[2], scores[2]
    message = "an anchor must have one box, or one for each of {} classes, but has {}"
    c.require(any_of(eq(variants, 1), eq(variants, classes)), message, classes, variants, code=Code.SHAPE_MISMATCH)
    c.scalars("score_threshold")
    _check_overlap_threshold(c)
    per_class = scalar_at_least(c, "max_output_size_per_class", 1)
    kept = scalar_at_least(c, "max_total_size", 1)
    if c.attr("pad_per_class"):
        kept = minimum(kept, per_class * classes)
    return Shape(batch, kept, 4), Shape(batch, kept), Shape(batch, kept), Shape(batch)


@shape_fn("GenerateBoundingBoxProposals")
def propose(c: InferenceContext) -> Outputs:
    for key, rank in (("bbox_deltas", 4), ("image_info", 2), ("anchors", 3)):
        c.input(key, rank)
    c.scalars("nms_threshold", "pre_nms_topn", "min_size")
    proposals = Shape(c.input("scores", 4)[0], attr_at_least(c, "post_nms_topn", 1))
    return Shape(*proposals, 4), proposals


@shape_fn("SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2", "StatelessSampleDistortedBoundingBox")
def sample_box(c: InferenceContext) -> Outputs:
    """The first two results are the operands of a Slice that keeps every channel."""
    if min(c.attr_list("aspect_ratio_range", 2)) <= 0:
        c.fail("attr 'aspect_ratio_range' must be positive", code=Code.INVALID_ATTR)
    if not all(0 < area <= 1 for area in c.attr_list("area_range", 2)):
        c.fail("attr 'area_range' must be above 0 and at most 1", code=Code.INVALID_ATTR)
    attr_at_least(c, "max_attempts", 1)
    _check_not_negative(c, "min_object_covered")
    if c.has_input("seed"):
        fixed_vector(c, "seed", 2)
    for side in fixed_vector(c, "image_size", 3)[:2]:
        at_least(c, side, 0, "a side of the image")
    boxes = c.input("bounding_boxes", 3)
    if isinstance(boxes[2], int) or eq(boxes.size, 0) is False:
        _boxes(c, "bounding_boxes", 3)
    if not c.attr("use_image_if_no_bounding_boxes"):
        at_least(c, boxes[:2].size, 1, "the number of boxes")
    size = c.fresh(), c.fresh(), c.attr("T").wrap(-1)  # to a Slice, -1 means all the channels
    return valued(Shape(3), (UNKNOWN, UNKNOWN, 0)), valued(Shape(3), size), Shape(1, 1, 4)


@shape_fn("DrawBoundingBoxes", "DrawBoundingBoxesV2")
def draw_boxes(c: InferenceContext) -> Shape:
    images = c.input("images", 4)
    check_channels(c, images[3], (1, 3, 4))
    if c.has_input("colors"):
        depth = c.input("colors", 2)[1]
        c.require(ge(depth, images[3]), "the colors have {} channels, but the images have {}", depth, images[3])
    return images.replaced(0, c.same(images[0], _boxes(c, "boxes", 3)[0], "the batch sizes of the images and boxes"))
