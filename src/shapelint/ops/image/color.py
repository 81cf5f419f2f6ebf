"""Changes to the colours of images."""

import math

from shapelint.ops.common.coverage import FLOATS
from shapelint.ops.common.sizes import exactly
from shapelint.registry import ALL, Operator, Proof, Results, Trait, define, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.rules.upstream import Upstream
from shapelint.types import Shape

_MAX_TURNS = 1000
_MAX_STEPS = 4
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


@defines("AdjustSaturation", proof=_BY_SHAPES)
def adjust_color(c: InferenceContext, images: Shape = derived(adjust)) -> Shape:
    return _three_channels(c, images)


def _magnitude(scalar: Upstream, steps: int = _MAX_STEPS) -> float:
    """A bound on the absolute value of a float that is a constant, or is drawn from between two."""
    if scalar.type.value and isinstance(number := scalar.type.value[0], int | float):
        return abs(number)
    if Trait.UNIFORM in scalar.traits:
        return 1
    operator = scalar.traits.get(Operator)
    if not steps or operator not in (Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY):
        return math.inf
    bounds = [_magnitude(operand, steps - 1) for operand in scalar.operands]
    return math.prod(bounds) if operator is Operator.MULTIPLY else sum(bounds)


def _prove_hue(c: InferenceContext, results: Results, delta: Input) -> None:
    """The kernel normalizes a hue by subtracting full turns in a loop, which never ends for a huge shift."""
    is_bounded = _magnitude(c.effects.sources()[delta.port]) <= _MAX_TURNS
    c.prove(is_bounded, "the shift of the hue may be so large that the kernel never ends")


define("AdjustHue", adjust_color, proof=Proof(data=ALL, covers={"T": FLOATS}, check=_prove_hue))
