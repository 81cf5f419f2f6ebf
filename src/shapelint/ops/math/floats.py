"""What element-wise ops make of floats.

Numbers go only through operations that IEEE 754 defines to the last bit. A formula is followed only if no
step would round it for sizes up to `LARGE_SIZE`.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from shapelint.ops.math.precision import as_float, magnitude
from shapelint.types import UNKNOWN, Dim, DType, Element, Expr, Ratio, ceil_div, dtypes, floor_div, ge, maximum

LARGE_SIZE = 1 << 16
_MAX_SIMPLE_DENOMINATOR = 100
_GREATEST_EXACT = {dtypes.FLOAT32: 1 << 24, dtypes.FLOAT64: 1 << 53}


class Exact(NamedTuple):
    """The value of a float as a fraction, whose denominator is a power of two."""

    numerator: Dim
    denominator: int = 1


def exact(element: Element) -> Exact:
    if isinstance(element, float):
        return Exact(*element.as_integer_ratio()) if math.isfinite(element) else Exact(UNKNOWN)
    if isinstance(element, Ratio):
        return Exact(element.numerator, element.denominator) if element.rounding is None else Exact(UNKNOWN)
    return Exact(element)


def aligned(x: Exact, y: Exact) -> tuple[Dim, Dim, int]:
    """Two numerators over one denominator."""
    common = max(x.denominator, y.denominator)
    return x.numerator * (common // x.denominator), y.numerator * (common // y.denominator), common


def stored(fraction: Exact, dtype: DType) -> Element:
    """``fraction`` as an element of ``dtype``. A formula that might be rounded is `UNKNOWN`."""
    numerator, denominator = fraction
    if isinstance(numerator, int):
        is_rounded_once = abs(numerator) <= _GREATEST_EXACT[dtypes.FLOAT64]
        return as_float(numerator / denominator, dtype) if is_rounded_once else UNKNOWN
    if numerator is UNKNOWN or dtype not in _GREATEST_EXACT:
        return UNKNOWN
    common = math.gcd(denominator, numerator.constant, *(coefficient for _, coefficient in numerator.terms))
    numerator, denominator = numerator // common, denominator // common
    assert isinstance(numerator, Expr)
    if max(magnitude(numerator, LARGE_SIZE), denominator) > _GREATEST_EXACT[dtype]:
        return UNKNOWN
    return numerator if denominator == 1 else Ratio(numerator, denominator)


def over_one_denominator(combine: Callable[[Dim, Dim], Dim]) -> Callable[[Exact, Exact], Exact]:
    def apply(x: Exact, y: Exact) -> Exact:
        a, b, denominator = aligned(x, y)
        return Exact(combine(a, b), denominator)

    return apply


def times(x: Exact, y: Exact) -> Exact:
    return Exact(x.numerator * y.numerator, x.denominator * y.denominator)


def divided(x: Exact, y: Exact) -> Exact:
    if not isinstance(y.numerator, int) or y.numerator.bit_count() != 1:
        return Exact(UNKNOWN)
    return times(x, Exact(y.denominator if y.numerator > 0 else -y.denominator, abs(y.numerator)))


def floor(x: Exact) -> Dim:
    """A size times a float32 constant is exact in float64, and then has a simpler formula than its digits suggest."""
    numerator, denominator = x
    if isinstance(numerator, int) or denominator <= _MAX_SIMPLE_DENOMINATOR or ge(numerator, 0) is not True:
        return floor_div(numerator, denominator)
    content = math.gcd(numerator.constant, *(coefficient for _, coefficient in numerator.terms))
    size, factor = numerator // content, Fraction(content, denominator)
    meant = factor.limit_denominator(_MAX_SIMPLE_DENOMINATOR)
    if abs(factor - meant) * magnitude(size, LARGE_SIZE) * meant.denominator >= 1:
        return floor_div(numerator, denominator)
    scaled = meant.numerator * size
    return floor_div(scaled if factor >= meant else maximum(scaled - 1, 0), meant.denominator)


def nearest_even(x: Exact) -> Exact:
    """Round half down, and add one for a tie that then lands on an odd number."""
    n, d = x
    if d % 2:  # then there is no tie
        return Exact((2 * n + d) // (2 * d))
    return Exact(ceil_div(n - d // 2, d) + (n + d // 2) // (2 * d) - (n + d // 2 - 1) // (2 * d))


class FloatOperation(NamedTuple):
    """One operation, for each form that a float can be known in."""

    on_numbers: Callable[..., float]
    on_formulas: Callable[..., Exact]
    on_rounded: Callable[..., Element] | None = None
    """From the dtype and the operands, where an operand or the result is a formula that is rounded."""

    def exactly(self, dtype: DType, *operands: Element) -> Element:
        """The result, unless it is a formula that is rounded."""
        if all(isinstance(operand, (int, float)) for operand in operands):
            return self._of_numbers(dtype, [as_float(operand, dtype) for operand in operands])
        fractions = list(map(exact, operands))
        if any(fraction.numerator is UNKNOWN for fraction in fractions):
            return UNKNOWN
        return stored(self.on_formulas(*fractions), dtype)

    def apply(self, dtype: DType, *operands: Element) -> Element:
        found = self.exactly(dtype, *operands)
        if found is UNKNOWN and self.on_rounded and dtype in _GREATEST_EXACT:
            return self.on_rounded(dtype, *operands)
        return found

    def _of_numbers(self, dtype: DType, numbers: list[Element]) -> Element:
        if UNKNOWN in numbers:
            return UNKNOWN
        try:
            return as_float(self.on_numbers(*numbers), dtype)
        except ZeroDivisionError:
            return UNKNOWN
