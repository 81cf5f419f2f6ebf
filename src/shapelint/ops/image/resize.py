"""Resampling batches of images: resizing and warping, with their gradients."""

import math

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import one_of
from shapelint.ops.common.coverage import BOOLEANS, REALS
from shapelint.ops.common.inputs import fixed_vector
from shapelint.ops.common.sizes import assume_elements, at_least, exactly
from shapelint.ops.math.estimates import is_positive
from shapelint.registry import Proof, Results, any_value, checked, define, defines, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import Dim, Shape, any_of, eq, lt

_KERNELS = ("lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic")
_NEAREST_SIDE_LIMIT = 2**24
"""The kernel finds a pixel's neighbour in single precision."""


def with_pixels(c: InferenceContext, images: Input) -> Shape:
    """The shape of a batch of images that must have pixels to sample from."""
    shape = images.ranked(4)
    at_least(c, shape[1], 1, f"the height of {images}")
    at_least(c, shape[2], 1, f"the width of {images}")
    return shape


def new_size(c: InferenceContext, size: Input, least: int = 1) -> tuple[Dim, Dim]:
    height, width = fixed_vector(c, size, 2)
    return at_least(c, height, least, "the new height"), at_least(c, width, least, "the new width")


def resized(c: InferenceContext, images: Input, size: Input) -> Shape:
    batch, _, _, channels = with_pixels(c, images)
    return Shape(batch, *new_size(c, size), at_least(c, channels, 1, "the number of channels"))


# Resizing

_RESIZING_ATTRS: dict[str, Coverage] = {"T": REALS, "align_corners": BOOLEANS, "half_pixel_centers": BOOLEANS}
_RESIZING = Proof(data="images grads original_image", covers=_RESIZING_ATTRS)


def _check_alignment(c: InferenceContext, align_corners: bool, half_pixel_centers: bool = False) -> None:
    if align_corners and half_pixel_centers:
        c.fail("attrs 'align_corners' and 'half_pixel_centers' cannot both be set", code=Code.INVALID_ATTR)


@defines("ResizeArea ResizeBicubic ResizeBilinear", proof=_RESIZING)
def resize(c: InferenceContext, alignment: None = derived(_check_alignment), result: Shape = derived(resized)) -> Shape:
    return result


def _prove_nearest(c: InferenceContext, results: Results, images: Input) -> None:
    """Limit the images' sides, unless the other sizes are so large that the limit on a tensor's size already does."""
    shape = images.ranked(4)
    for axis in (1, 2):
        others = math.prod(dim for dim in shape.without(axis) if isinstance(dim, int))
        if others * _NEAREST_SIDE_LIMIT < 2**31:
            is_short = lt(shape[axis], _NEAREST_SIDE_LIMIT)
            c.assume(is_short, "the images {} may be too large", shape, concern=Concern.OVERFLOW)


define("ResizeNearestNeighbor", resize, proof=Proof(data="images", covers=_RESIZING_ATTRS, check=_prove_nearest))


@defines("ResizeBicubicGrad ResizeBilinearGrad", proof=_RESIZING)
def resize_grad(
    c: InferenceContext, grads: Input, original_image: Input, alignment: None = derived(_check_alignment)
) -> Shape:
    """The kernels take only the height and width from the original image."""
    batch, _, _, channels = with_pixels(c, grads)
    return Shape(batch, *with_pixels(c, original_image)[1:3], channels)


@defines("ResizeNearestNeighborGrad", proof=_RESIZING)
def resize_nearest_grad(c: InferenceContext, grads: Input, size: Input) -> Shape:
    batch, _, _, channels = grads.ranked(4)
    return Shape(batch, *new_size(c, size), channels)


# Scaling by a factor, which is how a resize is antialiased


def _check_scaling(
    c: InferenceContext, scale: Input, translation: Input, kernel_type: str = checked(one_of(*_KERNELS, any_case=True))
) -> None:
    fixed_vector(c, translation, 2)
    for factor in fixed_vector(c, scale, 2):
        if isinstance(factor, float) and factor <= 0:
            c.fail("input 'scale' must be positive, but holds {}", factor)


def _prove_scaling(c: InferenceContext, results: Results, images: Input, /, scale: Input, translation: Input) -> None:
    """The scale of a resize is the new size over the old."""
    assume_elements(c, images.shape, "the images")
    assume_elements(c, results[0].shape, "the result")
    c.prove(is_positive(c.effects.sources()[scale.port]), "input 'scale' may not be positive")
    c.prove(translation.value() == (0, 0), "the kernel may not take this translation")


_SCALING = Proof(
    data="images grads original_image scale",
    covers={"T": REALS, "kernel_type": any_value, "antialias": BOOLEANS},
    check=_prove_scaling,
)


@defines("ScaleAndTranslate", proof=_SCALING)
def scale_and_translate(
    c: InferenceContext, scaling: None = derived(_check_scaling), result: Shape = derived(resized)
) -> Shape:
    return result


@defines("ScaleAndTranslateGrad", proof=_SCALING)
def scale_and_translate_grad(
    c: InferenceContext, grads: Input, original_image: Input, scaling: None = derived(_check_scaling)
) -> Shape:
    batch, _, _, channels = grads.ranked(4)
    return Shape(batch, *original_image.ranked(4)[1:3], channels)


# Warping


def _prove_warping(c: InferenceContext, results: Results, images: Input) -> None:
    assume_elements(c, images.shape, "the images")


@defines(
    "ImageProjectiveTransformV2 ImageProjectiveTransformV3",
    proof=Proof(
        data="images transforms fill_value",
        covers={
            "dtype": REALS,
            "interpolation": ("NEAREST", "BILINEAR"),
            "fill_mode": ("CONSTANT", "NEAREST", "REFLECT", "WRAP"),
        },
        check=_prove_warping,
    ),
)
def projective_transform(
    c: InferenceContext, images: Input, transforms: Input, output_shape: Input, fill_value: Input | None = None
) -> Shape:
    batch, _, _, channels = images.ranked(4)
    count, parameters = transforms.ranked(2)
    exactly(c, parameters, 8, "the number of parameters of a transform")
    message = "there must be one transform, or one for each of {} images, but there are {}"
    c.require(any_of(eq(count, 1), eq(count, batch)), message, batch, count, code=Code.SHAPE_MISMATCH)
    if fill_value:
        fill_value.ranked(0)
    return Shape(batch, *new_size(c, output_shape), channels)
