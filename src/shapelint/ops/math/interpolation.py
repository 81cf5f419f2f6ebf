"""Indices that are spread evenly between two integers, as ``tf.linspace`` picks the frames of a video."""

from __future__ import annotations

from shapelint.registry import Operator, Trait
from shapelint.rules import InferenceContext
from shapelint.rules.matching import Pattern, behind, capture, match, op
from shapelint.rules.upstream import Upstream
from shapelint.types import UNKNOWN, Dim, Expr, ValueRange, all_of, ge, le, maximum, minimum, range_of

_GREATEST_END = 1 << 21
"""Up to here, three roundings in float32 move a point by less than a half."""
_COPYING = (Trait.RESHAPE, Operator.BROADCAST)


def _from_integers(name: str) -> Pattern:
    return behind(_COPYING, op(Operator.CAST, capture(name)))


_START, _STOP = capture("start"), capture("stop")
_STEP = op(Operator.DIVIDE, op(Operator.SUBTRACT, _STOP, _START), _from_integers("steps"))
_INNER_POINTS = op(Operator.ADD, _START, op(Operator.MULTIPLY, _STEP, _from_integers("taken")))
_POINTS = behind(
    (Operator.SLICE, Operator.ROUND, *_COPYING),
    capture("joined", op(Operator.CONCATENATE, _START, _INNER_POINTS, _STOP)),
)


def interpolated_range(c: InferenceContext, floats: Upstream) -> ValueRange | None:
    """The range of ``floats`` once they are truncated, if they are ``start + (stop - start) / steps * taken``."""
    found = match(floats, _POINTS)
    if not found or len(found["joined"].operands) != 4:  # the three parts, and the axis
        return None
    steps, taken = (_integer_range(found[name]) for name in ("steps", "taken"))
    is_a_fraction = all_of(ge(steps.low.value, 1), ge(taken.low.value, 0), le(taken.high.value, steps.low.value))
    start, stop = _whole_number(found["start"]), _whole_number(found["stop"])
    # A point can overshoot only the stop, and truncation undoes that only if it is away from 0.
    moves_outwards = start == 0 or all_of(ge(start, 0), ge(stop, start))
    if is_a_fraction is not True or moves_outwards is not True:
        return None
    is_small = all_of(ge(stop, -_GREATEST_END), le(stop, _GREATEST_END))
    if not c.may_assume(is_small, "evenly spaced floats may be rounded past their end"):
        return None
    return ValueRange.between(minimum(start, stop), maximum(start, stop))


def _integer_range(tensor: Upstream) -> ValueRange:
    dtype = tensor.type.dtype
    return range_of(tensor.type) if dtype and dtype.is_integer else ValueRange()


def _whole_number(floats: Upstream) -> Dim:
    """The integer that all of ``floats`` stand for."""
    if found := match(floats, _from_integers("integers")):
        return _integer_range(found["integers"]).only_value
    match floats.type.value:
        case (float(number),) if number.is_integer():
            return int(number)
        case (Expr() as formula,):
            return formula
    return UNKNOWN
