"""Comparisons, logic, extremes and choices: what guards are made of."""

import operator
from collections.abc import Callable, Iterator

from shapelint.ops.floats.pointwise import Pointwise, pointwise, rows
from shapelint.ops.floats.samples import MASKING, POSITION
from shapelint.registry.float_rule import FloatRule
from shapelint.rules.float_node import FloatNode
from shapelint.types.float_ranges import ALL_AXES, Cause, FloatOrigin, FloatRange, Witness

_TRUTHS = (0.0, 1.0)
_EMPTY_MASK = "a mask may select nothing: use tf.math.divide_no_nan, or tf.maximum(count, 1)"


def _comparison(function: Callable[[float, float], bool]) -> FloatRule:
    """The rule of a comparison.

    Both outcomes are ordinary for an integer input, since any id may be padding. For a float input, the client is
    responsible for the outcome.
    """
    compare = Pointwise(function, within=_TRUTHS, sees_nan=True)

    def apply(node: FloatNode) -> FloatRange:
        found, dtype = compare.apply(node), node.inputs[0].dtype
        if any(POSITION in dict(w.scenario) for w in found.witnesses):  # as `range(n) < 0`, it may hold in every place
            anywhere = [x.reaching(w for w in x.witnesses if POSITION not in dict(w.scenario)) for x in node.operands]
            found = found.reaching([*compare.over(node, *anywhere).witnesses, *found.witnesses])
        given = Cause.GIVEN if dtype and dtype.kind == "float" else Cause.ORDINARY
        mask = FloatOrigin(node.op, _EMPTY_MASK)
        return found.reaching(
            w._replace(cause=given, origin=mask) if w.cause is Cause.GIVEN else w._replace(cause=Cause.ORDINARY)
            for w in found.witnesses
        )

    return FloatRule(apply)


LESS = _comparison(operator.lt)
LESS_OR_EQUAL = _comparison(operator.le)
GREATER = _comparison(operator.gt)
GREATER_OR_EQUAL = _comparison(operator.ge)
EQUAL = _comparison(operator.eq)
NOT_EQUAL = _comparison(operator.ne)
NOT = pointwise(operator.not_, within=_TRUTHS)
AND = pointwise(lambda x, y: bool(x and y), within=_TRUTHS)
OR = pointwise(lambda x, y: bool(x or y), within=_TRUTHS)

MAXIMUM = pointwise(max, turns=(), is_exact=True)
MINIMUM = pointwise(min, turns=(), is_exact=True)
CLIP = pointwise(lambda x, low, high: max(min(x, high), low), turns=(), is_exact=True)


def _selected(node: FloatNode) -> FloatRange:
    condition, then, otherwise = node.operands
    hull = FloatRange(min(then.least, otherwise.least), max(then.greatest, otherwise.greatest))
    is_by_rows = node.inputs[0].shape.rank == 1 != node.result.shape.rank
    return hull.reaching([*_side(condition, 1, then, is_by_rows), *_side(condition, 0, otherwise, is_by_rows)])


def _side(condition: FloatRange, truth: int, side: FloatRange, is_by_rows: bool) -> Iterator[Witness]:
    """The witnesses of one side of a select, in the scenarios where the condition is known to choose that side."""
    for (flag, value), scenario in rows([condition, side]):
        if flag and value and flag.value == truth:
            axes = ALL_AXES if is_by_rows and flag.varies_along else flag.varies_along | value.varies_along
            is_own = not value.is_finite or value.candidates[0] <= MASKING or value.cause is not Cause.ORDINARY
            cause = value.cause if is_own else flag.cause
            yield Witness(value.value, scenario, axes, cause, value.origin or flag.origin, value.faults)


def _true_positions(node: FloatNode) -> FloatRange:
    none_true = (each for each in node.operands[0].witnesses if each.value == 0 and not each.varies_along)
    return FloatRange(empty_in=frozenset(each.scenario for each in none_true if each.scenario))


SELECT = FloatRule(_selected)
TRUE_POSITIONS = FloatRule(_true_positions)
