"""Changes to the colours of images."""

from shapelint.ops.common.coverage import FLOATS
from shapelint.ops.common.sizes import exactly
from shapelint.registry import ALL, Proof, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape

_BY_SHAPES = Proof(data=ALL, covers={"T": FLOATS})


def _three_channels(c: InferenceContext, images: Shape) -> Shape:
    exactly(c, images[-1], 3, "the number of channels")
    return images.replaced(-1, 3)


@defines("RGBToHSV HSVToRGB", proof=_BY_SHAPES)
def convert(c: InferenceContext, images: Input) -> Shape:
    return _three_channels(c, images.ranked(min_rank=1))


@defines("AdjustContrastv2", proof=_BY_SHAPES)
def adjust(c: InferenceContext, images: Input, amount: Input, /) -> Shape:
    amount.ranked(0)
    return images.ranked(min_rank=3)


@defines("AdjustContrast")
def adjust_within(c: InferenceContext, min_value: Input, max_value: Input, images: Shape = derived(adjust)) -> Shape:
    c.scalars(min_value, max_value)
    return images


@defines("AdjustHue AdjustSaturation", proof=_BY_SHAPES)
def adjust_color(c: InferenceContext, images: Shape = derived(adjust)) -> Shape:
    return _three_channels(c, images)
