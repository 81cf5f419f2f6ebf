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


def apply(op: str, dtype: DType, *operands: Element) -> Element:
    """Like `floats.apply`, which comes first, but it also follows a formula that is rounded."""
    if (found := floats.apply(op, dtype, *operands)) is not UNKNOWN or dtype not in _PRECISION:
        return found
    x, *others = operands
    if others and isinstance(x, float) and op in ("Mul", "Add", "AddV2"):
        x, others = others[0], [x]
    if not others:
        return floats.stored(floats.Exact(_made_whole(op, x)), dtype)
    (number,) = others
    if not isinstance(number, float) or as_float(number, dtype) in (0, UNKNOWN):
        return UNKNOWN
    if op in ("Mul", "RealDiv", "Div"):
        return _scaled(x, number, op != "Mul", dtype)
    return _shifted(x, -number if op == "Sub" else number, dtype) if op in ("Add", "AddV2", "Sub") else UNKNOWN


def truncated(element: Element) -> Dim:
    """A float, rounded towards zero."""
    if not isinstance(element, Ratio) or element.rounding is None:
        exact = floats.exact(element)
        return floats.floor(exact) if ge(exact.numerator, 0) is True else truncated_quotient(*exact)
    if element.rounding is Rounding.NEITHER:
        return truncated_quotient(element.numerator, element.denominator)
    return _made_whole("Floor", element) if ge(element.numerator, 0) is True else UNKNOWN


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
    is_small = magnitude(numerator, floats.LARGE_SIZE) < 1 << (_PRECISION[dtype] - _GUARD_BITS)
    if is_small and isinstance(numerator, Expr) and numerator is not UNKNOWN:
        return Ratio(numerator, denominator, rounding)
    return UNKNOWN


def _made_whole(op: str, x: Element) -> Dim:
    if not isinstance(x, Ratio) or x.rounding is None:
        return UNKNOWN
    if op == "Floor" and Rounding.BELOW not in x.rounding:
        return x.numerator // x.denominator
    if op == "Ceil" and Rounding.ABOVE not in x.rounding:
        return ceil_div(x.numerator, x.denominator)
    if op in ("Round", "Rint") and (x.rounding is Rounding.NEITHER or x.denominator % 2):
        return floats.nearest_even(floats.Exact(x.numerator, x.denominator)).numerator
    return UNKNOWN
