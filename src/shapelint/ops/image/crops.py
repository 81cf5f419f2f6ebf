"""Cutting parts out of images."""

from shapelint.ops.common.attrs import check_choice
from shapelint.ops.common.coverage import BOOLEANS, REALS
from shapelint.ops.common.inputs import fixed_vector
from shapelint.ops.common.positions import check_positions
from shapelint.ops.common.sizes import assume_elements, at_least, exactly
from shapelint.ops.image.resize import new_size, with_pixels
from shapelint.registry import Proof, Results, any_value, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import Dim, Shape, eq, le

_MAX_COORDINATE = 2**20
"""The kernels read outside the image if their arithmetic on a box overflows."""


def _box_count(c: InferenceContext, boxes: Input, box_ind: Input, batch: Dim) -> Dim:
    """The number of boxes to crop. Where there are none, the kernels do not count their coordinates."""
    count, coordinates = boxes.ranked(2)
    count = c.same(count, box_ind.ranked(1)[0], "the numbers of boxes and of their indices")
    if isinstance(coordinates, int) or eq(count, 0) is False:
        exactly(c, coordinates, 4, "the number of coordinates of a box")
    check_positions(c, box_ind, batch)
    return count


def _prove_boxes(c: InferenceContext, results: Results, source: Input, /, boxes: Input) -> None:
    coordinates = boxes.type.value
    if not coordinates or not all(isinstance(each, float) and abs(each) <= _MAX_COORDINATE for each in coordinates):
        c.cannot_prove("a box may have a coordinate that is huge or not finite")
    assume_elements(c, source.shape, "an input")
    assume_elements(c, results[0].shape, "the result")


_CROPPING = Proof(
    data="image grads boxes box_ind",
    covers={"T": REALS, "method": any_value, "extrapolation_value": any_value},
    check=_prove_boxes,
)


@defines("CropAndResize", proof=_CROPPING)
def crop_and_resize(c: InferenceContext, image: Input, boxes: Input, box_ind: Input, crop_size: Input) -> Shape:
    batch, _, _, channels = with_pixels(c, image)
    return Shape(_box_count(c, boxes, box_ind, batch), *new_size(c, crop_size), channels)


def _match_gradients(c: InferenceContext, grads: Input, boxes: Input, box_ind: Input, images: Shape) -> tuple[Dim, Dim]:
    """The numbers of boxes and of channels, which the gradients of the crops must agree with."""
    crops = with_pixels(c, grads)
    count = c.same(crops[0], _box_count(c, boxes, box_ind, images[0]), "the numbers of gradients and of boxes")
    return count, c.same(crops[3], images[3], "the channels of the gradients and of the image")


@defines("CropAndResizeGradBoxes", proof=_CROPPING)
def crop_and_resize_grad_boxes(c: InferenceContext, grads: Input, image: Input, boxes: Input, box_ind: Input) -> Shape:
    count, _ = _match_gradients(c, grads, boxes, box_ind, with_pixels(c, image))
    return Shape(count, 4)


@defines("CropAndResizeGradImage", proof=_CROPPING)
def crop_and_resize_grad_image(
    c: InferenceContext, grads: Input, boxes: Input, box_ind: Input, image_size: Input
) -> Shape:
    batch, height, width, channels = fixed_vector(c, image_size, 4)
    at_least(c, batch, 0, "the batch size")
    at_least(c, height, 1, "the image's height")
    at_least(c, width, 1, "the image's width")
    _, channels = _match_gradients(c, grads, boxes, box_ind, Shape(batch, height, width, channels))
    return Shape(batch, height, width, channels)


def _prove_glimpse(c: InferenceContext, results: Results, images: Input, /, offsets: Input) -> None:
    assume_elements(c, images.shape, "the images")


@defines(
    "ExtractGlimpse ExtractGlimpseV2",
    proof=Proof(
        data="input offsets",
        covers={"centered": BOOLEANS, "normalized": BOOLEANS, "uniform_noise": BOOLEANS, "noise": any_value},
        check=_prove_glimpse,
    ),
)
def extract_glimpse(
    c: InferenceContext, source: Input, /, size: Input, offsets: Input, noise: str, uniform_noise: bool
) -> Shape:
    check_choice(c, "noise", noise, ("", "uniform") if uniform_noise else ("", "uniform", "gaussian", "zero"))
    images, (count, coordinates) = source.ranked(4), offsets.ranked(2)
    exactly(c, coordinates, 2, "the number of coordinates of an offset")
    batch = c.same(images[0], count, "the numbers of images and of offsets")
    return Shape(batch, *new_size(c, size, least=0), images[3])


@defines("RandomCrop")
def random_crop(c: InferenceContext, image: Input, size: Input) -> Shape:
    whole = image.ranked(3)
    crop = Shape(*new_size(c, size, least=0))
    for new, old in zip(crop, whole):
        c.require(le(new, old), "a crop of {} does not fit in an image of {}", crop, whole[:2])
    return crop + whole[2:]
