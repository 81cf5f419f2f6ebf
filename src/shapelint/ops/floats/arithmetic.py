"""Sums, products, quotients, powers, rounding and casts."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from math import inf, nan

from shapelint.ops.floats.pointwise import Pointwise, Row, pointwise
from shapelint.ops.floats.relations import below_greatest, is_less_its_greatest, is_overflowing_sum, is_pairwise
from shapelint.ops.floats.samples import LOW, MASKING, POSITION, is_free
from shapelint.registry.float_rule import FloatRule
from shapelint.rules.float_node import FloatNode
from shapelint.types.float_ranges import LAST_AXIS, Cause, FloatOrigin, FloatRange, Witness, chosen

_CLOSE = 0.02
_NOT_ZERO = "add an epsilon that {dtype} can hold to the divisor, such as {epsilon}, or use tf.math.divide_no_nan"
_POWER = "keep the base above 0, with tf.abs or tf.maximum and an epsilon that {dtype} can hold, such as {epsilon}"

# Sums and differences


def _cancels_by_chance(row: Row, result: float | None) -> bool:
    """Whether two varying tensors cancel only because they share a sample.

    Saturated values of 1 or -1 really cancel.
    """
    x, y = row
    if not (x and y and x.scenario and y.scenario and x.value and y.value) or result is None:
        return False
    return abs(result) < _CLOSE * abs(x.value) < inf and not abs(x.value) == abs(y.value) == 1


def _adds_a_mask(row: Row, result: float | None) -> bool:
    """Whether an operand is one of the graph's own masking values. The sum then counts as ordinary for any score."""
    return any(w and w.cause is Cause.ORDINARY and w.value and w.value <= MASKING for w in row)


_ADD = Pointwise(operator.add, turns=(), is_exact=True, is_chance=_cancels_by_chance, is_ordinary=_adds_a_mask)
_SUBTRACT = Pointwise(operator.sub, turns=(), is_exact=True, is_chance=_cancels_by_chance)
_SQUARE = Pointwise(lambda x: x * x, turns=(), is_exact=True)


def _is_frozen_weight(elements: FloatRange) -> bool:
    """Whether it is a constant of modest numbers that differ."""
    is_constant = all(len(w.scenario) == 1 and POSITION in dict(w.scenario) for w in elements.witnesses)
    return LOW < elements.least < elements.greatest < -LOW and bool(elements.witnesses) and is_constant


def _with_weights(function: Pointwise, node: FloatNode, x: FloatRange, y: FloatRange) -> FloatRange:
    """Apply ``function``, except that a layer's output keeps its range after a bias or a scale."""
    for data, weights in ((x, y), (y, x)):
        if (weights.is_parameter or _is_frozen_weight(weights)) and is_free(data):
            return data
    return function.over(node, x, y)


def _sum(node: FloatNode) -> FloatRange:
    return reduce(lambda x, y: _with_weights(_ADD, node, x, y), node.operands)


def _difference(node: FloatNode) -> FloatRange:
    x, y = node.operands
    found = _with_weights(_SUBTRACT, node, x, y)
    if x.is_parameter or y.is_parameter or y.least == y.greatest:
        return found
    if is_less_its_greatest(value := node.upstream()):
        return below_greatest(x, node).spoilt_by(each for each in found.witnesses if each.faults)
    if node.inputs[0].shape != node.inputs[1].shape and is_pairwise(value):
        diagonal = Witness(0.0, chosen(POSITION, "diagonal"), ~LAST_AXIS, origin=FloatOrigin(node.op))
        return found.reaching([diagonal, *found.witnesses])
    return found


ADD = FloatRule(_sum)
SUBTRACT = FloatRule(_difference)
SQUARE = _SQUARE.rule()
SQUARED_DIFFERENCE = FloatRule(lambda node: _SQUARE.over(node, _difference(node)))
NEGATE = pointwise(operator.neg, turns=(), is_exact=True)
ABSOLUTE = pointwise(abs, turns=(), is_exact=True)
SIGN = pointwise(lambda x: (x > 0) - (x < 0), turns=(), is_exact=True)

# Products


def _has_ordinary_zero(row: Row, result: float | None) -> bool:
    """Whether an overflow meets a 0 from the same scenario, as in the gradient of a ``where``. That is a real fault."""
    zeros = [each for each in row if each and each.value == 0 and each.cause is Cause.ORDINARY]
    overflows = [each for each in row if each and each.faults]
    return any(all(zero.scenario == each.scenario for each in overflows) for zero in zeros)


_MULTIPLY = Pointwise(operator.mul, turns=(), is_exact=True, is_ordinary=_has_ordinary_zero)


def _as_mask(elements: FloatRange) -> FloatRange:
    """``elements`` as a mask: the client's values are limited to 0 and 1, which then count as ordinary."""
    kept = (w for w in elements.witnesses if w.cause is not Cause.GIVEN or w.value in (0, 1))
    return elements.reaching(w._replace(cause=Cause.ORDINARY) if w.cause is Cause.GIVEN else w for w in kept)


def _product(node: FloatNode) -> FloatRange:
    x, y = node.operands
    if x == y and operator.eq(*node.upstream().operands):
        return _SQUARE.over(node, x)
    if min(x.greatest, y.greatest) <= MASKING:
        x, y = _as_mask(x), _as_mask(y)
    return _with_weights(_MULTIPLY, node, x, y)


MULTIPLY = FloatRule(_product)
MULTIPLY_NO_NAN = pointwise(lambda x, y: 0.0 if y == 0 else x * y, sees_nan=True)

# Quotients


def quotient(x: float, y: float) -> float:
    return x / y if y else x * math.copysign(inf, y)


def _divisor_overflows(row: Row, result: float | None) -> bool:
    """Whether the divisor has overflowed. Forms like ``exp(x) / (1 + exp(x))`` are meant to work for any ``x``."""
    return bool(row[1] and row[1].faults)


def _divides_ordinary_zero(row: Row, result: float | None) -> bool:
    return result == 0 and _has_ordinary_zero(row[:1], result)


def _whole(function: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: float(function(x)) if math.isfinite(x) else x


def _division(function: Callable[[float, float], float | None], **facts: object) -> FloatRule:
    return pointwise(function, cure=_NOT_ZERO, culprit=1, **facts)


_DIVIDE = Pointwise(quotient, turns=(), cure=_NOT_ZERO, culprit=1, is_ordinary=_divides_ordinary_zero)
_NORMALIZE = Pointwise(quotient, turns=(), cure=_NOT_ZERO, culprit=1, is_ordinary=_divisor_overflows)


def _divided(node: FloatNode) -> FloatRange:
    """A quotient keeps its sign, however a kernel rounds it."""
    x, y = node.operands
    if y.is_parameter and is_free(x):
        return x
    found = (_NORMALIZE if is_overflowing_sum(node, 1) else _DIVIDE).apply(node)
    return found._replace(least=max(found.least, 0.0)) if x.least >= 0 and y.least > 0 else found


DIVIDE = _DIVIDE.rule(_divided)._replace(divisor=1)
FLOOR_DIVIDE = _division(lambda x, y: _whole(math.floor)(quotient(x, y)))
TRUNCATE_DIVIDE = _division(lambda x, y: _whole(math.trunc)(quotient(x, y)))
MODULO = _division(lambda x, y: nan if y == 0 or math.isinf(x) else None)
DIVIDE_NO_NAN = pointwise(lambda x, y: 0.0 if y == 0 or x == 0 else x / y, sees_nan=True)
XDIVY = _division(lambda x, y: 0.0 if x == 0 else quotient(x, y), sees_nan=True)
RECIPROCAL = pointwise(lambda x: quotient(1.0, x), turns=(), cure=_NOT_ZERO)

# Powers


def _raised(x: float, y: float) -> float:
    if x < 0 and math.isfinite(x) and math.isfinite(y) and not y.is_integer():
        return nan
    try:
        size = inf if x == 0 and y < 0 else math.pow(abs(x), y)
    except OverflowError:
        size = inf
    return math.copysign(size, x) if y % 2 == 1 else size


_POW = Pointwise(_raised, sees_nan=True, cure=_POWER)
_FIXED_POW = Pointwise(_raised, turns=(), sees_nan=True, cure=_POWER)


def _power(node: FloatNode) -> FloatRange:
    base, exponent = node.operands
    found = (_FIXED_POW if exponent.least == exponent.greatest else _POW).apply(node)
    is_natural = base.least > 0 or (exponent.least == exponent.greatest and exponent.least % 2 != 1)
    return found._replace(least=max(found.least, 0.0)) if is_natural else found


POWER = _POW.rule(_power)

# Rounding and casts

FLOOR = pointwise(_whole(math.floor), turns=(), is_exact=True)
CEILING = pointwise(_whole(math.ceil), turns=(), is_exact=True)
ROUND = pointwise(_whole(round), turns=(), is_exact=True)

_CONVERT = Pointwise(float, turns=(), is_exact=True)
_TO_BOOLEAN = Pointwise(bool, within=(0.0, 1.0), sees_nan=True, levels=(0.0, 1.0))


def _cast(node: FloatNode) -> FloatRange:
    (x,), source = node.operands, node.inputs[0].dtype
    if node.attrs.get("Truncate") or source is None or node.dtype is None:
        return FloatRange()
    if source.kind == "bool":
        return x.reaching(each._replace(cause=Cause.ORDINARY) for each in x.witnesses)
    return (_TO_BOOLEAN if node.dtype.kind == "bool" else _CONVERT).apply(node)


CAST = FloatRule(_cast)
