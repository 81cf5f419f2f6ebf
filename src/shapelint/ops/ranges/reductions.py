"""Sums and extremes along axes."""

from collections.abc import Sequence

from shapelint.ops.common.ranges import has_elements
from shapelint.ops.ranges.arithmetic import fitted
from shapelint.registry.companions import Ranges, range_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Attained, End, Shape, TensorType, ValueRange, ge, range_of

Outputs = Sequence[TensorType]


def _reduced_part(c: InferenceContext) -> Shape:
    """The sizes of the axes that the node goes along."""
    axes = c.constants(1)
    return Shape(UNKNOWN) if axes is None else Shape.of([c.input(0)[axis] for axis in axes])


@range_fn("Max Min")
def extreme(c: InferenceContext, outputs: Outputs) -> Ranges:
    """Of no elements, the result is the far end of the dtype."""
    x, is_max = range_of(c.tensor(0)), c.op.name == "Max"
    near, far = (x.high, x.low) if is_max else (x.low, x.high)
    if not has_elements(_reduced_part(c)):
        near, far = End(near.value), End()
    elif near.attained is Attained.ALWAYS and outputs[0].shape.size == 1:
        far = near
    elif x.only_value is UNKNOWN:
        far = End(far.value)
    return ValueRange(far, near) if is_max else ValueRange(near, far)


@range_fn("Sum")
def total(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, count = range_of(c.tensor(0)), _reduced_part(c).size
    attained = Attained.UNKNOWN if x.only_value is UNKNOWN else Attained.ALWAYS
    return fitted(ValueRange.between(x.low.value * count, x.high.value * count, attained), c.attr("T"))


@range_fn("Cumsum")
def running_total(c: InferenceContext, outputs: Outputs) -> Ranges:
    """The last total is greatest where every element is, as when a mask is all ones."""
    x, count = range_of(c.tensor(0)), _reduced_part(c).size
    if ge(x.low.value, 0) is not True:
        return None
    is_exclusive = c.attr("exclusive")
    low = End(0, Attained.ALWAYS) if is_exclusive else x.low if x.only_value is not UNKNOWN else End(x.low.value)
    is_mask = x.high == End(1, Attained.SOMETIMES)
    attained = Attained.ALWAYS if x.only_value is not UNKNOWN else Attained.SOMETIMES if is_mask else Attained.UNKNOWN
    high = ValueRange.between(0, x.high.value * (count - 1 if is_exclusive else count), attained).high
    return fitted(ValueRange(low, high), c.attr("T"))
