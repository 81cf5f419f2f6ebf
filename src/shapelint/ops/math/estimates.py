"""Bounds on a size that is computed in floating point and has no formula, as when a resize keeps the aspect ratio.

Only a proof asks for these. It goes back from the cast to an integer, through arithmetic on what is not negative.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from shapelint.ops.common.elements import spread
from shapelint.ops.common.numbering import value_number
from shapelint.ops.math.floats import exact
from shapelint.registry import Operator
from shapelint.rules import InferenceContext
from shapelint.rules.matching import equal_to, match, op
from shapelint.rules.upstream import Upstream
from shapelint.types import (
    UNKNOWN,
    Dim,
    Element,
    Expr,
    Ratio,
    Shape,
    SymbolKind,
    ceil_div,
    ge,
    maximum,
    minimum,
    product,
)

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
_COMBINING: dict[Operator | None, Callable[[Dim, Dim], Dim]] = {
    Operator.ADD: lambda a, b: a + b,
    Operator.MAXIMUM: maximum,
    Operator.MINIMUM: minimum,
}
_FOLLOWED = (Operator.CAST, Operator.SQUARE_ROOT, Operator.MULTIPLY, Operator.DIVIDE, *_COMBINING)
_TO_WHOLE: dict[Operator | None, Callable[[Dim, Dim], Dim]] = {
    Operator.CEILING: ceil_div,
    Operator.FLOOR: lambda n, d: n // d,
    Operator.ROUND: lambda n, d: (2 * n + d) // (2 * d),
}


def estimated_integers(c: InferenceContext, known: list[Element]) -> list[Element]:
    """The elements of a cast from floats, with a bounded symbol for each unknown one that has bounds."""
    if len(known) > _MAX_ELEMENTS or not (sources := c.effects.sources()):
        return known
    (floats,) = sources
    rounding = None
    if floats.traits.operator in _TO_WHOLE:
        rounding, floats = floats.traits.operator, floats.operands[0]
    if known == [UNKNOWN] and rounding is Operator.FLOOR and (margin := _half_of_the_rest(c, floats)) is not UNKNOWN:
        return [margin]
    return [
        _estimate(c, floats, index, rounding or Operator.FLOOR) if element is UNKNOWN else element
        for index, element in enumerate(known)
    ]


def _estimate(c: InferenceContext, floats: Upstream, index: int, rounding: Operator) -> Dim:
    """One element of ``floats``, made whole. All the nodes that round it alike get the same symbol."""
    if not (interval := _interval(floats, floats.type.shape, index, _MAX_STEPS)):
        return UNKNOWN
    least, most = (
        _TO_WHOLE[rounding](margin * product(end.above), _MARGIN * product(end.below))
        for end, margin in zip(interval, (_MARGIN - 1, _MARGIN + 1))
    )
    if UNKNOWN in (least, most):
        return UNKNOWN
    least = maximum(least, _least_root(floats))
    if least == most:
        return least
    steps = _computation(floats, _MAX_STEPS)
    make = partial(c.effects.estimate, least, most, steps and (rounding, steps, index))
    return c.effects.common_size((rounding, value_number(floats), index), make)


def _least_root(floats: Upstream) -> Dim:
    """A lower bound on the square root of a size: it never rounds below 1.

    Vectorized kernels might, so this applies only to scalars.
    """
    if floats.traits.operator is not Operator.SQUARE_ROOT or floats.type.shape != ():
        return 0
    (size,) = floats.operands[0].type.value or (UNKNOWN,)
    return minimum(size, 1) if _is_size(size) else 0


def _computation(value: Upstream, steps: int) -> Hashable:
    """How ``value`` follows from numbers that no loop changes; ``None`` if it does not."""
    tensor, operator = value.type, value.traits.operator
    if tensor.value and all(exact(element).numerator is not UNKNOWN for element in tensor.value):
        varies = any(name.kind is SymbolKind.ITERATION for name in tensor.symbols)
        return None if varies else (tensor.dtype, tensor.shape, tensor.value)
    if not steps or operator not in _FOLLOWED:
        return None
    operands = [_computation(operand, steps - 1) for operand in value.operands]
    return (operator, tensor.dtype, *operands) if all(operands) else None


def _half_of_the_rest(c: InferenceContext, floats: Upstream) -> Dim:
    """The floor of ``(total - x) / 2``, which is the padding that centres an image of size ``floor(x)``.

    Bounds alone would not show that the two fit in the total, so it is stated in terms of that size.
    """
    if not match(floats, op(Operator.DIVIDE, op(Operator.SUBTRACT), equal_to(2))):
        return UNKNOWN
    total, x = floats.operands[0].operands
    whole, denominator = exact((total.type.value or (UNKNOWN,))[0])
    if denominator != 1 or whole is UNKNOWN:
        return UNKNOWN
    if (size := _estimate(c, x, 0, Operator.FLOOR)) is UNKNOWN:
        return UNKNOWN
    has_fraction = c.effects.estimate(0, 1)
    return (whole - size - has_fraction) // 2


def is_positive(floats: Upstream) -> bool:
    """Whether every element of a small tensor is provably positive, as a ratio of two nonzero sizes is."""
    shape = floats.type.shape
    if not isinstance(count := shape.size, int) or count > _MAX_ELEMENTS:
        return False
    intervals = [_interval(floats, shape, index, _MAX_STEPS) for index in range(count)]
    return all(each and all(ge(factor, 1) is True for factor in each[0].above) for each in intervals)


def _interval(value: Upstream, shape: Shape, index: int, steps: int) -> _Interval | None:
    """Of one element of ``value``, broadcast to ``shape``."""
    tensor, operator, operands = value.type, value.traits.operator, value.operands
    if tensor.value and (point := _quotient(spread(tensor, shape)[index])):
        return point, point
    if not steps or tensor.dtype is None or tensor.dtype.kind != "float" or tensor.dtype.bits < 32:
        return None
    if operator not in _FOLLOWED:
        return None
    inner = [_interval(operand, shape, index, steps - 1) for operand in operands]
    if len(intervals := [each for each in inner if each]) < len(inner):
        return None
    (low, high), (other_low, other_high) = intervals[0], intervals[-1]
    if operator in _COMBINING:
        return low.combined(other_low, _COMBINING[operator]), high.combined(other_high, _COMBINING[operator])
    if operator is Operator.MULTIPLY:
        return low.times(other_low), high.times(other_high)
    if operator is Operator.DIVIDE:
        if any(ge(factor, 1) is not True for factor in (*other_low.above, *other_high.above)):
            return None
        return low.times(_Quotient(*other_high[::-1])), high.times(_Quotient(*other_low[::-1]))
    if operator is Operator.SQUARE_ROOT:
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
