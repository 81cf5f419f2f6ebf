"""Bounds on a size that is computed in floating point and has no formula, as when a resize keeps the aspect ratio.

Only a proof asks for these. It goes back from the cast to an integer, through arithmetic on what is not negative.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from shapelint.ops.common.elements import spread
from shapelint.ops.common.numbering import value_number
from shapelint.ops.math.floats import exact
from shapelint.rules import InferenceContext
from shapelint.rules.effects import Source
from shapelint.types import UNKNOWN, Dim, Element, Expr, Ratio, Shape, ceil_div, ge, maximum, minimum, product

_MAX_STEPS = 10
_MAX_ELEMENTS = 8
_MARGIN = 4096
"""A result is taken to be off by up to one part in this many. The steps' own rounding stays far below that."""
_MAX_DENOMINATOR = 10_000
_CONSTANT_ERROR = 1e-6


class _Quotient(NamedTuple):
    """The factors are kept apart, so that those of a size cancel. Those below the line are positive."""

    above: tuple[Dim, ...]
    below: tuple[Dim, ...] = ()

    def times(self, other: _Quotient) -> _Quotient:
        above, below = [*self.above, *other.above], []
        for factor in (*self.below, *other.below):
            if factor in above:
                above.remove(factor)
            else:
                below.append(factor)
        return _Quotient(tuple(above), tuple(below))

    def combined(self, other: _Quotient, combine: Callable[[Dim, Dim], Dim]) -> _Quotient:
        """For a sum, a minimum or a maximum, which go by the numerators over one denominator."""
        numerator = combine(product((*self.above, *other.below)), product((*other.above, *self.below)))
        return _Quotient((numerator,), (*self.below, *other.below))


_Interval = tuple[_Quotient, _Quotient]
_ONE = _Quotient((1,))
_COMBINING: dict[str, Callable[[Dim, Dim], Dim]] = {
    "Add": lambda a, b: a + b,
    "AddV2": lambda a, b: a + b,
    "Maximum": maximum,
    "Minimum": minimum,
}
_TO_WHOLE: dict[str, Callable[[Dim, Dim], Dim]] = {
    "Ceil": ceil_div,
    "Floor": lambda n, d: n // d,
    "Rint": lambda n, d: (2 * n + d) // (2 * d),
    "Round": lambda n, d: (2 * n + d) // (2 * d),
}


def estimated_integers(c: InferenceContext, known: list[Element]) -> list[Element]:
    """The elements of a cast from floats, with a bounded symbol for each unknown one that has bounds."""
    if len(known) > _MAX_ELEMENTS or not (sources := c.effects.sources()):
        return known
    (floats,) = sources
    rounding, floats = (floats.op, floats.operands[0]) if floats.op in _TO_WHOLE else ("", floats)
    if known == [UNKNOWN] and rounding == "Floor" and (margin := _half_of_the_rest(c, floats)) is not UNKNOWN:
        return [margin]
    return [
        _estimate(c, floats, index, rounding or "Floor") if element is UNKNOWN else element
        for index, element in enumerate(known)
    ]


def _estimate(c: InferenceContext, floats: Source, index: int, rounding: str) -> Dim:
    """One element of ``floats``, made whole. All the nodes that round it alike get the same symbol."""
    if not (interval := _interval(floats, floats.type.shape, index, _MAX_STEPS)):
        return UNKNOWN
    least, most = (
        _TO_WHOLE[rounding](margin * product(end.above), _MARGIN * product(end.below))
        for end, margin in zip(interval, (_MARGIN - 1, _MARGIN + 1))
    )
    if UNKNOWN in (least, most):
        return UNKNOWN
    if least == most:
        return least
    return c.effects.common_size((rounding, value_number(floats), index), partial(c.effects.estimate, least, most))


def _half_of_the_rest(c: InferenceContext, floats: Source) -> Dim:
    """The floor of ``(total - x) / 2``, which is the padding that centres an image of size ``floor(x)``.

    Bounds alone would not show that the two fit in the total, so it is stated in terms of that size.
    """
    if floats.op != "RealDiv" or floats.operands[0].op != "Sub":
        return UNKNOWN
    (total, x), divisor = floats.operands[0].operands, floats.operands[1]
    whole, denominator = exact((total.type.value or (UNKNOWN,))[0])
    if divisor.type.value != (2,) or denominator != 1 or whole is UNKNOWN:
        return UNKNOWN
    if (size := _estimate(c, x, 0, "Floor")) is UNKNOWN:
        return UNKNOWN
    has_fraction = c.effects.estimate(0, 1)
    return (whole - size - has_fraction) // 2


def is_positive(floats: Source) -> bool:
    """Whether every element of a small tensor is, as the ratio of two sizes that are not 0."""
    shape = floats.type.shape
    if not isinstance(count := shape.size, int) or count > _MAX_ELEMENTS:
        return False
    intervals = [_interval(floats, shape, index, _MAX_STEPS) for index in range(count)]
    return all(each and all(ge(factor, 1) is True for factor in each[0].above) for each in intervals)


def _interval(value: Source, shape: Shape, index: int, steps: int) -> _Interval | None:
    """Of one element of ``value``, broadcast to ``shape``."""
    tensor, operands = value.type, value.operands
    if tensor.value and (point := _quotient(spread(tensor, shape)[index])):
        return point, point
    if not steps or tensor.dtype is None or tensor.dtype.kind != "float" or tensor.dtype.bits < 32:
        return None
    if value.op not in ("Cast", "Identity", "Sqrt", "Mul", "RealDiv", *_COMBINING):
        return None
    inner = [_interval(operand, shape, index, steps - 1) for operand in operands]
    if len(intervals := [each for each in inner if each]) < len(inner):
        return None
    (low, high), (other_low, other_high) = intervals[0], intervals[-1]
    if value.op in _COMBINING:
        return low.combined(other_low, _COMBINING[value.op]), high.combined(other_high, _COMBINING[value.op])
    if value.op == "Mul":
        return low.times(other_low), high.times(other_high)
    if value.op == "RealDiv":
        if any(ge(factor, 1) is not True for factor in (*other_low.above, *other_high.above)):
            return None
        return low.times(_Quotient(*other_high[::-1])), high.times(_Quotient(*other_low[::-1]))
    if value.op == "Sqrt":
        return low.combined(_ONE, minimum), high.combined(_ONE, maximum)
    return low, high


def _quotient(element: Element) -> _Quotient | None:
    if isinstance(element, float) and math.isfinite(element) and element >= 0:
        near = Fraction(element).limit_denominator(_MAX_DENOMINATOR)
        is_near = abs(near - Fraction(element)) <= _CONSTANT_ERROR * element
        return _Quotient((near.numerator,), (near.denominator,)) if is_near else None
    if isinstance(element, Ratio):
        is_near = element.rounding is None or element.numerator.constant >= 0  # a subtraction magnifies the error
        is_usable = is_near and _is_size(element.numerator)
        return _Quotient((element.numerator,), (element.denominator,)) if is_usable else None
    return _Quotient((element,)) if _is_size(element) else None


def _is_size(element: Element) -> bool:
    return type(element) in (int, Expr) and ge(element, 0) is True
