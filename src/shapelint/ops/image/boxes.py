"""Bounding boxes: proposing, sampling and drawing them."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import not_below, of_length, scalar
from shapelint.ops.common.coverage import BOOLEANS, FLOATS, INDICES
from shapelint.ops.common.inputs import fixed_vector
from shapelint.ops.common.sizes import assume_elements, at_least, check_channels, exactly
from shapelint.registry import ALL, INT64, Outputs, Proof, Results, any_value, checked, defines, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Dim, DType, Element, Shape, eq, ge, valued

_MAX_ASPECT_RATIO = 100


def box_array(c: InferenceContext, boxes: Input, rank: int) -> Shape:
    """The shape of an array of boxes, without their coordinates."""
    shape = boxes.ranked(rank)
    exactly(c, shape[-1], 4, "the number of coordinates of a box")
    return shape[:-1]


def check_not_negative(c: InferenceContext, name: str, given: Input | float) -> Element:
    number = scalar(c, name, given)
    if isinstance(number, float) and number < 0:
        c.fail("'{}' must not be negative, but is {}", name, number)
    return number


@defines("GenerateBoundingBoxProposals")
def propose(
    c: InferenceContext,
    scores: Input,
    bbox_deltas: Input,
    image_info: Input,
    anchors: Input,
    nms_threshold: Input,
    pre_nms_topn: Input,
    min_size: Input,
    post_nms_topn: int = checked(not_below(1)),
) -> Outputs:
    bbox_deltas.ranked(4)
    image_info.ranked(2)
    anchors.ranked(3)
    c.scalars(nms_threshold, pre_nms_topn, min_size)
    proposals = Shape(scores.ranked(4)[0], post_nms_topn)
    return Shape(*proposals, 4), proposals


# Sampling


def _prove_sampling(
    c: InferenceContext,
    results: Results,
    image_size: Input,
    bounding_boxes: Input,
    min_object_covered: Element = checked(scalar),
) -> None:
    assume_elements(c, Shape.of(fixed_vector(c, image_size, 3)[:2]), "the image")
    coordinates = () if bounding_boxes.shape.size == 0 else bounding_boxes.type.value
    if coordinates is None or not all(isinstance(each, float) and 0 <= each <= 1 for each in coordinates):
        c.cannot_prove("a box may have a coordinate that is not from 0 to 1")
    is_share = isinstance(min_object_covered, float) and min_object_covered >= 0
    c.prove(is_share, "'min_object_covered' may be negative")


_SAMPLING = Proof(
    data="bounding_boxes min_object_covered seed",
    covers={
        "T": INDICES,
        "Tseed": INDICES,
        "aspect_ratio_range": lambda ends: 1 / _MAX_ASPECT_RATIO <= ends[0] <= ends[1] <= _MAX_ASPECT_RATIO,
        "area_range": lambda ends: ends[0] <= ends[1],
        "max_attempts": range(1, 2**20),
        "use_image_if_no_bounding_boxes": BOOLEANS,
        "min_object_covered": any_value,
        "seed": INT64,
        "seed2": INT64,
    },
    check=_prove_sampling,
)


def _random_span(c: InferenceContext, side: Dim) -> tuple[Dim, Dim]:
    """The start and the length of a crop along one side. Only a proof may assume that the image is not empty."""
    if not c.effects.is_proving:
        return UNKNOWN, c.fresh()
    length = c.fresh(least=1, most=side)
    return c.fresh(most=side - length), length


@defines("SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox", proof=_SAMPLING)
def sample_box(
    c: InferenceContext,
    image_size: Input,
    bounding_boxes: Input,
    seed: Input | int,
    use_image_if_no_bounding_boxes: bool,
    dtype: DType = named("T"),
    aspect_ratio_range: tuple[float, float] = checked(of_length(2)),
    area_range: tuple[float, float] = checked(of_length(2)),
    max_attempts: int = checked(not_below(1)),
    min_object_covered: Element = checked(check_not_negative),
) -> Outputs:
    """The first two results are the operands of a Slice that keeps every channel."""
    if min(aspect_ratio_range) <= 0:
        c.fail("attr 'aspect_ratio_range' must be positive", code=Code.INVALID_ATTR)
    if not all(0 < area <= 1 for area in area_range):
        c.fail("attr 'area_range' must be above 0 and at most 1", code=Code.INVALID_ATTR)
    if isinstance(seed, Input):
        fixed_vector(c, seed, 2)
    sides = [at_least(c, side, 0, "a side of the image") for side in fixed_vector(c, image_size, 3)[:2]]
    boxes = bounding_boxes.ranked(3)
    if isinstance(boxes[2], int) or eq(boxes.size, 0) is False:
        box_array(c, bounding_boxes, 3)
    if not use_image_if_no_bounding_boxes:
        at_least(c, boxes[:2].size, 1, "the number of boxes")
    (top, height), (left, width) = [_random_span(c, side) for side in sides]
    all_channels = dtype.wrap(-1)
    return valued(Shape(3), (top, left, 0)), valued(Shape(3), (height, width, all_channels)), Shape(1, 1, 4)


# Drawing


def _prove_drawing(c: InferenceContext, results: Results, images: Input) -> None:
    assume_elements(c, images.shape, "the images")


@defines("DrawBoundingBoxes DrawBoundingBoxesV2", proof=Proof(data=ALL, covers={"T": FLOATS}, check=_prove_drawing))
def draw_boxes(c: InferenceContext, images: Input, boxes: Input, colors: Input | None = None) -> Shape:
    shape = images.ranked(4)
    check_channels(c, shape[3], (1, 3, 4))
    if colors:
        depth = colors.ranked(2)[1]
        c.require(ge(depth, shape[3]), "the colors have {} channels, but the images have {}", depth, shape[3])
    return shape.replaced(0, c.same(shape[0], box_array(c, boxes, 3)[0], "the batch sizes of the images and boxes"))
