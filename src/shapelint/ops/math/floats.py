"""What element-wise ops make of floats.

Numbers go only through operations that IEEE 754 defines to the last bit. A formula is followed only if no
step would round it for sizes up to `LARGE_SIZE`. A contract states the sizes up to which none does.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from shapelint.ops.math.precision import as_float, magnitude
from shapelint.types import UNKNOWN, Dim, DType, Element, Expr, Ratio, ceil_div, dtypes, floor_div, ge, maximum

LARGE_SIZE = 1 << 16
_NUMBERS = frozenset([int, float, bool])
_MAX_SIMPLE_DENOMINATOR = 100
GREATEST_EXACT = {dtypes.FLOAT32: 1 << 24, dtypes.FLOAT64: 1 << 53}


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
        is_rounded_once = abs(numerator) <= GREATEST_EXACT[dtypes.FLOAT64]
        return as_float(numerator / denominator, dtype) if is_rounded_once else UNKNOWN
    if numerator is UNKNOWN or dtype not in GREATEST_EXACT:
        return UNKNOWN
    common = math.gcd(denominator, numerator.constant, *(coefficient for _, coefficient in numerator.terms))
    numerator, denominator = numerator // common, denominator // common
    assert isinstance(numerator, Expr)
    if max(magnitude(numerator, LARGE_SIZE), denominator) > GREATEST_EXACT[dtype]:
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


class SimpleMultiple(NamedTuple):
    """A size times a float32 constant is exact in float64, and then has a simpler floor than its digits suggest."""

    size: Dim
    meant: Fraction
    """The simple factor that the constant is the nearest float to."""
    is_short: bool
    """The constant is less than that."""
    greatest_size: int
    """Beyond it, the constant's error may carry the product past a whole number."""


def simple_multiple(x: Exact) -> SimpleMultiple | None:
    numerator, denominator = x
    if isinstance(numerator, int) or denominator <= _MAX_SIMPLE_DENOMINATOR or ge(numerator, 0) is not True:
        return None
    content = math.gcd(numerator.constant, *(coefficient for _, coefficient in numerator.terms))
    size, factor = numerator // content, Fraction(content, denominator)
    meant = factor.limit_denominator(_MAX_SIMPLE_DENOMINATOR)
    if factor == meant:
        return None
    greatest = math.ceil(1 / (abs(factor - meant) * meant.denominator)) - 1
    return SimpleMultiple(size, meant, factor < meant, greatest) if magnitude(size, LARGE_SIZE) <= greatest else None


def floor(x: Exact) -> Dim:
    if (simple := simple_multiple(x)) is None:
        return floor_div(*x)
    scaled = simple.meant.numerator * simple.size
    return floor_div(maximum(scaled - 1, 0) if simple.is_short else scaled, simple.meant.denominator)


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
        if _NUMBERS.issuperset(map(type, operands)):
            return self._of_numbers(dtype, [as_float(operand, dtype) for operand in operands])
        fractions = list(map(exact, operands))
        if any(fraction.numerator is UNKNOWN for fraction in fractions):
            return UNKNOWN
        return stored(self.on_formulas(*fractions), dtype)

    def apply(self, dtype: DType, *operands: Element) -> Element:
        found = self.exactly(dtype, *operands)
        if found is UNKNOWN and self.on_rounded and dtype in GREATEST_EXACT:
            return self.on_rounded(dtype, *operands)
        return found

    def _of_numbers(self, dtype: DType, numbers: list[Element]) -> Element:
        if UNKNOWN in numbers:
            return UNKNOWN
        try:
            return as_float(self.on_numbers(*numbers), dtype)
        except ZeroDivisionError:
            return UNKNOWN
