"""The range of one side of a choice, at just the elements where that side is chosen.

``where(x < 0, x + n, x)`` wraps negative indices, and ``where(x < 8, x, 8 + int(log(x / 8) * k))`` makes the buckets
of relative positions. In both, a side is an increasing function of the compared tensor, whose range there is narrower.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from shapelint.ops.floats import arithmetic, functions
from shapelint.ops.math.intervals import fitted
from shapelint.registry import Operator
from shapelint.registry.float_rule import FloatRule
from shapelint.rules import InferenceContext
from shapelint.rules.float_node import FloatNode
from shapelint.rules.upstream import Upstream
from shapelint.types import UNKNOWN, Dim, ValueRange, bounds, maximum, minimum, range_of
from shapelint.types.float_formats import FORMATS
from shapelint.types.float_ranges import FloatRange

_MAX_STEPS = 12

_ON_INTEGERS: dict[Operator | None, Callable[[Dim, Dim], Dim]] = {
    Operator.ADD: lambda x, k: x + k,
    Operator.MAXIMUM: maximum,
    Operator.MINIMUM: minimum,
}
_ON_FLOATS: dict[Operator | None, FloatRule] = {
    Operator.LOGARITHM: functions.LOG,
    Operator.MULTIPLY: arithmetic.MULTIPLY,
    Operator.DIVIDE: arithmetic.DIVIDE,
}
"""Each gives a number for finite operands, if the last is positive where the op has a domain."""
_SLACK = 1e-4
"""More than the error of a few steps in float32, relative to the result or to 1."""


def range_given(
    c: InferenceContext, side: Upstream, compared: Upstream, elements: ValueRange, steps: int = _MAX_STEPS
) -> ValueRange | None:
    """The range of ``side`` where ``compared`` lies in ``elements``, if it is such a function of that tensor alone."""
    if side == compared:
        return elements.weakened()
    dtype, operator, operands = side.type.dtype, side.traits.operator, side.operands
    if not steps or not operands or dtype is None or not dtype.is_integer:
        return None
    if operator is Operator.CAST and (floats := _floats_given(operands[0], compared, elements, steps - 1)):
        ends = (floats.least, -1), (floats.greatest, 1)
        low, high = (math.trunc(end + sign * _SLACK * max(abs(end), 1)) for end, sign in ends)
        return fitted(c, ValueRange.between(low, high), dtype)
    if operator not in _ON_INTEGERS:
        return None
    for varying, fixed in (operands, operands[::-1]):
        number = range_of(fixed.type).only_value
        if number is not UNKNOWN and (inner := range_given(c, varying, compared, elements, steps - 1)):
            least, greatest = (_ON_INTEGERS[operator](end.value, number) for end in inner)
            return fitted(c, ValueRange.between(least, greatest), dtype)
    return None


def _floats_given(value: Upstream, compared: Upstream, elements: ValueRange, steps: int) -> FloatRange | None:
    """Finite bounds of a float that is computed from ``compared`` and constants, if it cannot be a NaN."""
    dtype, operands = value.type.dtype, value.operands
    if not steps or dtype is None or dtype.kind != "float" or dtype.bits < 32:
        return None
    match value.type.value:
        case (float(number),):
            return FloatRange(number, number) if math.isfinite(number) else None
    if Operator.CAST in value.traits and operands[0] == compared and compared.type.dtype:
        limit = 2.0**compared.type.dtype.bits
        least, greatest = max(bounds(elements.low.value)[0], -limit), min(bounds(elements.high.value)[1], limit)
        return FloatRange(FORMATS[dtype].rounded(float(least)), FORMATS[dtype].rounded(float(greatest)))
    rule = _ON_FLOATS.get(value.traits.operator)
    inner = [found for each in operands if rule and (found := _floats_given(each, compared, elements, steps - 1))]
    if rule is None or len(inner) < len(operands) or (rule.may_fault and inner[-1].least <= 0):
        return None
    node = FloatNode("", value.attrs, inner, [each.type for each in operands], value.type, lambda: value)
    result: FloatRange = rule.apply(node)
    return result if math.isfinite(result.least) and math.isfinite(result.greatest) else None
