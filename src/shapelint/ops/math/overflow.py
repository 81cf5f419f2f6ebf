"""What a formula for an element takes for granted: that the dtype holds it, with no wrapping and no rounding.

A proof records that as a `Ceiling` of the node, and the contract sees to it wherever something rests on the formula.
"""

from collections.abc import Iterable, Sequence

from shapelint.ops.math import floats, rounding
from shapelint.rules import Ceiling, InferenceContext
from shapelint.types import UNKNOWN, Dim, DType, Element, Expr, Ratio, ValueRange, bounds, le

_WRAPS = "its result may overflow {}"
_ROUNDS = "its result may be too large for {} to hold exactly"


def hold_range(c: InferenceContext, elements: ValueRange, dtype: DType, held: Sequence[ValueRange] = ()) -> None:
    """Record that ``elements`` must fit ``dtype``. An end within one of the ``held`` ranges is already known to fit."""
    if not c.effects.is_proving:
        return
    least, greatest = dtype.limits
    low, high = elements.low.value, elements.high.value
    if not any(le(high, each.high.value) is True for each in held):
        _keep_below(c, Ceiling(high, greatest), _WRAPS, dtype)
    if not any(le(each.low.value, low) is True for each in held):
        _keep_below(c, Ceiling(-low, -least), _WRAPS, dtype)


def hold_element(c: InferenceContext, element: Element, dtype: DType | None, held: Iterable[Element] = ()) -> None:
    """The same for one element of any dtype, and the operands that it is made of."""
    if not c.effects.is_proving or not isinstance(element, Expr | Ratio) or element is UNKNOWN or dtype is None:
        return
    if dtype.is_integer and isinstance(element, Expr):
        hold_range(c, _only(element), dtype, list(map(_only, held)))
    elif dtype.kind == "float":
        for formula, most in _exact_parts(element, dtype.base):
            _keep_below(c, Ceiling(formula, most), _ROUNDS, dtype)
            _keep_below(c, Ceiling(-formula, most), _ROUNDS, dtype)


def _only(element: Dim) -> ValueRange:
    return ValueRange.between(element, element)


def _exact_parts(element: Expr | Ratio, dtype: DType) -> list[tuple[Dim, int]]:
    """The formulas in a float, each with the greatest magnitude at which the float represents it exactly."""
    if isinstance(element, Ratio) and element.rounding is not None:
        return [(element.numerator, rounding.greatest_numerator(dtype))]
    fraction = floats.exact(element)
    parts = [(fraction.numerator, floats.GREATEST_EXACT[dtype])]
    if simple := floats.simple_multiple(fraction):
        parts.append((simple.size, simple.greatest_size))
    return parts


def _keep_below(c: InferenceContext, ceiling: Ceiling, message: str, dtype: DType) -> None:
    if ceiling.formula is not UNKNOWN and bounds(ceiling.formula)[1] > ceiling.most:
        c.keep_below(ceiling, message, dtype)
