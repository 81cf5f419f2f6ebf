"""The range of one side of a choice, at just the elements where that side is chosen.

``where(x < 0, x + n, x)`` wraps negative indices, and ``where(x < 8, x, 8 + int(log(x / 8) * k))`` makes the buckets
of relative positions. In both, a side is an increasing function of the compared tensor, whose range there is narrower.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from shapelint.ops.math.intervals import fitted
from shapelint.registry import Operator
from shapelint.rules import InferenceContext
from shapelint.rules.upstream import Upstream
from shapelint.types import UNKNOWN, Dim, ValueRange, bounds, maximum, minimum, range_of

_MAX_STEPS = 12
_Interval = tuple[float, float]

_ON_INTEGERS: dict[Operator | None, Callable[[Dim, Dim], Dim]] = {
    Operator.ADD: lambda x, k: x + k,
    Operator.MAXIMUM: maximum,
    Operator.MINIMUM: minimum,
}
_ON_FLOATS: dict[Operator | None, Callable[[float, float], float]] = {
    Operator.MULTIPLY: lambda x, k: x * k,
    Operator.DIVIDE: lambda x, k: x / k,
}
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
    if operator is Operator.CAST and (interval := _floats_given(operands[0], compared, elements, steps - 1)):
        low, high = (math.trunc(end + sign * _SLACK * max(abs(end), 1)) for end, sign in zip(interval, (-1, 1)))
        return fitted(c, ValueRange.between(low, high), dtype)
    if operator not in _ON_INTEGERS:
        return None
    for varying, fixed in (operands, operands[::-1]):
        number = range_of(fixed.type).only_value
        if number is not UNKNOWN and (inner := range_given(c, varying, compared, elements, steps - 1)):
            least, greatest = (_ON_INTEGERS[operator](end.value, number) for end in inner)
            return fitted(c, ValueRange.between(least, greatest), dtype)
    return None


def _floats_given(value: Upstream, compared: Upstream, elements: ValueRange, steps: int) -> _Interval | None:
    dtype, operator, operands = value.type.dtype, value.traits.operator, value.operands
    if not steps or not operands or dtype is None or dtype.kind != "float" or dtype.bits < 32:
        return None
    if operator is Operator.CAST and operands[0] == compared and compared.type.dtype:
        limit = 2.0**compared.type.dtype.bits
        return max(bounds(elements.low.value)[0], -limit), min(bounds(elements.high.value)[1], limit)
    inner = _floats_given(operands[0], compared, elements, steps - 1)
    if inner and operator is Operator.LOGARITHM and inner[0] > 0:
        return math.log(inner[0]), math.log(inner[1])
    if inner and operator in _ON_FLOATS and (factor := _positive_constant(operands[-1])):
        low, high = (_ON_FLOATS[operator](end, factor) for end in inner)
        return (low, high) if math.isfinite(low) and math.isfinite(high) else None
    return None


def _positive_constant(source: Upstream) -> float | None:
    """The walk gives a logarithm no value, since kernels round it differently. Here the slack covers that."""
    is_logarithm = Operator.LOGARITHM in source.traits
    match (source.operands[0] if is_logarithm else source).type.value:
        case (float(number),) if is_logarithm:
            return math.log(number) if number >= 2 else None  # near 1, a small error is a large share of the result
        case (float(number),):
            return number if number > 0 else None
    return None
