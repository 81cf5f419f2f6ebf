"""Interval arithmetic. An end stays attained where the op is monotonic and nothing else varies with the operand."""

from collections.abc import Callable
from itertools import zip_longest

from shapelint.ops.math.overflow import hold_range
from shapelint.ops.math.precision import as_integer
from shapelint.registry import Ranges, Results
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Attained, Dim, DType, End, ValueRange, ge, range_of
from shapelint.types.ranges import ANY_VALUE, Ascending

MASK = ValueRange.between(0, 1, Attained.SOMETIMES)


def fitted(c: InferenceContext, elements: ValueRange, dtype: DType | None, *held: ValueRange) -> ValueRange:
    """``elements``, unless some plainly wrap around in ``dtype``. Then they may be anything.

    ``held`` are ranges that the dtype is known to hold, such as the operands'.
    """
    if dtype is None or not dtype.is_integer:
        return ANY_VALUE
    if any(end.value is UNKNOWN or as_integer(end.value, dtype) != end.value for end in elements):
        return ANY_VALUE
    hold_range(c, elements, dtype, held)
    return elements


def whole(dtype: DType) -> ValueRange:
    return ValueRange.between(*dtype.limits)


def computed(c: InferenceContext, results: Results) -> ValueRange:
    """The range of integers of which nothing is known but that arithmetic made them.

    Outside a proof this is the dtype's range and not an open one. A lint reads an open range as data that attains every
    value, but ``2 * i`` is never 5.
    """
    dtype = results[0].dtype
    return whole(dtype) if dtype and dtype.is_integer and not c.effects.is_proving else ANY_VALUE


def end_at(value: Dim, attained: Attained) -> End:
    return End() if value is UNKNOWN else End(value, attained)


def mapped(x: ValueRange, function: Callable[[Dim], Dim]) -> ValueRange:
    """The range of a function that never decreases."""
    return ValueRange(*(end_at(function(end.value), end.attained) for end in x))


def negated(x: ValueRange) -> ValueRange:
    return ValueRange(-x.high, -x.low)


def is_natural(x: ValueRange) -> bool:
    return ge(x.low.value, 0) is True


def ends_meet(x: Input, y: Input) -> bool:
    """Whether each element of one operand meets each of the other's, because no axis varies in both."""
    if range_of(x.type).only_value is not UNKNOWN or range_of(y.type).only_value is not UNKNOWN:
        return True
    if x.shape.rank is None or y.shape.rank is None:
        return False
    return all(1 in pair for pair in zip_longest(x.shape[::-1], y.shape[::-1], fillvalue=1))


def in_order_of(x: Input, y: Input, found: ValueRange) -> Ranges:
    """``found``, marked as ascending if ``x`` is and ``y`` is a scalar that is not negative.

    The op must be monotonic in ``x``.
    """
    if UNKNOWN in (found.low.value, found.high.value) or not isinstance(x.type.range, Ascending):
        return found
    is_monotonic = y.shape.rank == 0 and ge(range_of(y.type).only_value, 0) is True
    return Ascending(found) if is_monotonic else found
