"""Sums and extremes along axes."""

from collections.abc import Sequence

from shapelint.ops.common.totals import sum_of
from shapelint.ops.common.ranges import has_elements
from shapelint.ops.ranges.arithmetic import MASK, fitted
from shapelint.registry.companions import Ranges, range_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Attained, Dim, End, Shape, TensorType, ValueRange, ge, lt, range_of
from shapelint.types.ranges import Ascending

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
    """A contract makes room for a mask of all ones. A lint does not count on one."""
    x, count = range_of(c.tensor(0)), _reduced_part(c).size
    attained = Attained.UNKNOWN if x.only_value is UNKNOWN else Attained.ALWAYS
    if c.effects.is_proving and x == MASK:
        attained = Attained.SOMETIMES
    return fitted(ValueRange.between(x.low.value * count, x.high.value * count, attained), c.attr("T"))


@range_fn("Cumsum")
def running_total(c: InferenceContext, outputs: Outputs) -> Ranges:
    """The last total is greatest where every element is, as when a mask is all ones."""
    x, count = range_of(c.tensor(0)), _reduced_part(c).size
    if ge(x.low.value, 0) is not True:
        return None
    is_exclusive = c.attr("exclusive")
    makes_row_splits = c.effects.is_proving and c.input(0).rank == 1 and not (is_exclusive or c.attr("reverse"))
    if makes_row_splits and (counted := _counted(c)) is not UNKNOWN:
        return Ascending(ValueRange(End(0), End(counted, Attained.ALWAYS)))
    low = End(0, Attained.ALWAYS) if is_exclusive else x.low if x.only_value is not UNKNOWN else End(x.low.value)
    is_mask = x.high == End(1, Attained.SOMETIMES)
    attained = Attained.ALWAYS if x.only_value is not UNKNOWN else Attained.SOMETIMES if is_mask else Attained.UNKNOWN
    high = ValueRange.between(0, x.high.value * (count - 1 if is_exclusive else count), attained).high
    totals = fitted(ValueRange(low, high), c.attr("T"))
    if makes_row_splits and attained is Attained.UNKNOWN and not totals.is_open:
        return Ascending(ValueRange(low, End(sum_of(c, c.effects.sources()[0]), Attained.ALWAYS)))
    return totals


def _counted(c: InferenceContext) -> Dim:
    """The sum of the input, if that is how many of some row ids there are in each row."""
    counts = c.effects.sources()[0]
    if counts.op not in ("Bincount", "DenseBincount") or counts.attrs.get("binary_output"):
        return UNKNOWN
    ids, _, weights = (operand.type for operand in counts.operands)
    has_a_bin_for_each = lt(range_of(ids).high.value, c.input(0)[0])
    return ids.shape.size if has_a_bin_for_each is True and weights.shape.size == 0 else UNKNOWN
