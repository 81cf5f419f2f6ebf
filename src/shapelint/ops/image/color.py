"""Changes to the colours of images."""

from shapelint.ops.common.inputs import scalars_from
from shapelint.ops.common.sizes import exactly
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape


def _three_channels(c: InferenceContext, images: Shape) -> Shape:
    exactly(c, images[-1], 3, "the number of channels")
    return images.replaced(-1, 3)


@shape_fn("RGBToHSV", "HSVToRGB")
def convert(c: InferenceContext) -> Shape:
    return _three_channels(c, c.input("images", min_rank=1))


@shape_fn("AdjustContrast", "AdjustContrastv2")
def adjust_contrast(c: InferenceContext) -> Shape:
    scalars_from(c, 1)
    return c.input("images", min_rank=3)


@shape_fn("AdjustHue", "AdjustSaturation")
def adjust_color(c: InferenceContext) -> Shape:
    c.scalars(1)
    return _three_channels(c, c.input("images", min_rank=3))
