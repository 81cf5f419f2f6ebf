"""A size that is scaled in floating point and made whole again, as in ``ceil(n / 3)`` or ``int(0.7 * n + 0.5)``.

The scaled float is rounded, but by far less than it takes to pass a whole number. The one doubt is where the true
ratio *is* a whole number, or a half. There the factor's own error decides: a product whose factor is off by at most a
quarter of an ulp rounds back to the ratio, and any other can miss it only on the side of that error.
"""

from fractions import Fraction

from shapelint.ops.math import floats
from shapelint.ops.math.integers import truncated_quotient
from shapelint.ops.math.precision import as_float, magnitude
from shapelint.types import UNKNOWN, Dim, DType, Element, Expr, Ratio, ceil_div, dtypes, ge
from shapelint.types.tensor import Rounding

_PRECISION = {dtypes.FLOAT32: 24, dtypes.FLOAT64: 53}
_MAX_DENOMINATOR = 1000
_GUARD_BITS = 3
"""A numerator must leave this many of the float's bits unused, for the errors of the factor and of a few steps."""


def greatest_numerator(dtype: DType) -> int:
    return (1 << (_PRECISION[dtype] - _GUARD_BITS)) - 1


def product(dtype: DType, x: Element, y: Element) -> Element:
    x, y = _number_last(x, y)
    return _scaled(x, y, False, dtype) if _is_usable(y, dtype) else UNKNOWN


def quotient(dtype: DType, x: Element, y: Element) -> Element:
    return _scaled(x, y, True, dtype) if _is_usable(y, dtype) else UNKNOWN


def total(dtype: DType, x: Element, y: Element) -> Element:
    x, y = _number_last(x, y)
    return _shifted(x, y, dtype) if _is_usable(y, dtype) else UNKNOWN


def difference(dtype: DType, x: Element, y: Element) -> Element:
    return _shifted(x, -y, dtype) if _is_usable(y, dtype) else UNKNOWN


def floor(dtype: DType, x: Element) -> Element:
    return floats.stored(floats.Exact(_floor(x)), dtype)


def ceiling(dtype: DType, x: Element) -> Element:
    if not isinstance(x, Ratio) or x.rounding is None or Rounding.ABOVE in x.rounding:
        return UNKNOWN
    return floats.stored(floats.Exact(ceil_div(x.numerator, x.denominator)), dtype)


def nearest(dtype: DType, x: Element) -> Element:
    """Round to the nearest integer. An inexact ratio needs an odd denominator, so that it is never exactly a half."""
    if not isinstance(x, Ratio) or x.rounding is None or not (x.rounding is Rounding.NEITHER or x.denominator % 2):
        return UNKNOWN
    return floats.stored(floats.nearest_even(floats.Exact(x.numerator, x.denominator)), dtype)


def truncated(element: Element) -> Dim:
    """A float, rounded towards zero."""
    if not isinstance(element, Ratio) or element.rounding is None:
        exact = floats.exact(element)
        return floats.floor(exact) if ge(exact.numerator, 0) is True else truncated_quotient(*exact)
    if element.rounding is Rounding.NEITHER:
        return truncated_quotient(element.numerator, element.denominator)
    return _floor(element) if ge(element.numerator, 0) is True else UNKNOWN


def _scaled(x: Element, number: float, divides: bool, dtype: DType) -> Element:
    """A division is exact at the whole numbers, but Grappler may multiply by the reciprocal instead."""
    numerator, denominator = floats.exact(x)
    factor = as_float(1 / number, dtype) if divides else number
    if not isinstance(numerator, Expr) or numerator is UNKNOWN or factor is UNKNOWN or ge(numerator, 0) is not True:
        return UNKNOWN
    meant = Fraction(factor).limit_denominator(_MAX_DENOMINATOR)
    if meant <= 0:
        return UNKNOWN
    factors = [Fraction(factor), *([1 / Fraction(number)] if divides else [])]
    errors = [(each / meant - 1) * 2 ** _PRECISION[dtype] for each in factors]
    if max(map(abs, errors)) > 2:
        return UNKNOWN
    rounding = Rounding.NEITHER
    rounding |= Rounding.BELOW if min(errors) < Fraction(-1, 2) else Rounding.NEITHER
    rounding |= Rounding.ABOVE if max(errors) > Fraction(1, 2) else Rounding.NEITHER
    return _checked(numerator * meant.numerator, denominator * meant.denominator, rounding, dtype)


def _shifted(x: Element, number: float, dtype: DType) -> Element:
    """Adding a whole number or a half keeps the places where the ratio is one, and is exact there."""
    if not isinstance(x, Ratio) or x.rounding is None or not (2 * number).is_integer():
        return UNKNOWN
    shift = Fraction(number)
    numerator = x.numerator * shift.denominator + shift.numerator * x.denominator
    return _checked(numerator, x.denominator * shift.denominator, x.rounding, dtype)


def _checked(numerator: Dim, denominator: int, rounding: Rounding, dtype: DType) -> Element:
    is_small = magnitude(numerator, floats.LARGE_SIZE) <= greatest_numerator(dtype)
    if is_small and isinstance(numerator, Expr) and numerator is not UNKNOWN:
        return Ratio(numerator, denominator, rounding)
    return UNKNOWN


def _floor(x: Element) -> Dim:
    if not isinstance(x, Ratio) or x.rounding is None or Rounding.BELOW in x.rounding:
        return UNKNOWN
    return x.numerator // x.denominator


def _number_last(x: Element, y: Element) -> tuple[Element, Element]:
    return (y, x) if isinstance(x, float) else (x, y)


def _is_usable(number: Element, dtype: DType) -> bool:
    return isinstance(number, float) and as_float(number, dtype) not in (0, UNKNOWN)
