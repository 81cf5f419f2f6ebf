"""The range of a choice between two tensors that a comparison steers."""

from shapelint.ops.common.ranges import some_of_them
from shapelint.ops.math.logic import truths_of
from shapelint.ops.math.narrowing import range_given
from shapelint.registry import Operator, Ranges, Results
from shapelint.rules import InferenceContext, Input
from shapelint.rules.matching import MIRRORED
from shapelint.types import (
    UNKNOWN,
    Attained,
    Dim,
    End,
    ValueRange,
    eq,
    ge,
    gt,
    lt,
    maximum,
    minimum,
    negation,
    range_of,
)

_NEGATED = {
    Operator.LESS: Operator.GREATER_OR_EQUAL,
    Operator.LESS_OR_EQUAL: Operator.GREATER,
    Operator.EQUAL: Operator.NOT_EQUAL,
}
_NEGATED |= {negated: op for op, negated in _NEGATED.items()}


def selected_range(c: InferenceContext, results: Results, condition: Input, t: Input, e: Input) -> Ranges:
    """The range of a select. An end stays attained only if the condition cannot be what filters it out."""
    all_true, all_false = truths_of(condition.type)
    if all_true is True or all_false is True:
        return range_of(t.type if all_true is True else e.type)
    if not (t.dtype and t.dtype.is_integer):
        return None
    sides = {side: range_of(side.type) for side in (t, e)}
    sources = c.effects.sources()
    comparison = sources[0].traits.operator if sources else None
    if comparison is None or comparison not in _NEGATED:
        return sides[t].union(sides[e]).weakened()
    compared = sources[0].operands
    if not any(operand.type.dtype and operand.type.dtype.is_integer for operand in compared):
        # Strings or floats are compared, as when empty tokens get the id 0. The other ids stay as they are.
        fillers = [elements.weakened() for elements in sides.values() if elements.only_value is not UNKNOWN]
        ids = [some_of_them(side.type) for side, elements in sides.items() if elements.only_value is UNKNOWN]
        if len(ids) == 1:
            return ValueRange(ids[0].low.weakened(Attained.UNKNOWN), ids[0].high).union(fillers[0])
    chosen = {side: elements.weakened() for side, elements in sides.items()}
    as_seen_from_each = (comparison, MIRRORED.get(comparison, comparison))
    for operand, other, op in zip(compared, compared[::-1], as_seen_from_each):
        for side in sides:
            if side.shape.rank != condition.shape.rank or not (operand.type.dtype and operand.type.dtype.is_integer):
                continue
            there = _where(op if side is t else _NEGATED[op], range_of(operand.type), range_of(other.type))
            if sources[side.port] == operand:
                chosen[side] = there
            elif c.effects.is_proving and (narrowed := range_given(c, sources[side.port], operand, there)):
                chosen[side] = narrowed
    return chosen[t].union(chosen[e])


def _where(op: Operator, x: ValueRange, other: ValueRange) -> ValueRange:
    """The range of those elements of ``x`` for which ``x <op> other`` holds."""
    least: Dim = UNKNOWN
    most: Dim = UNKNOWN
    if op in (Operator.LESS, Operator.LESS_OR_EQUAL, Operator.EQUAL):
        most = other.high.value - (1 if op is Operator.LESS else 0)
    if op in (Operator.GREATER, Operator.GREATER_OR_EQUAL, Operator.EQUAL):
        least = other.low.value + (1 if op is Operator.GREATER else 0)
    if op is Operator.NOT_EQUAL and other.only_value is not UNKNOWN:
        least = x.low.value + 1 if x.low.value == other.only_value else UNKNOWN
        most = x.high.value - 1 if x.high.value == other.only_value else UNKNOWN
    low = x.low.value if least is UNKNOWN else least if x.low.value is UNKNOWN else maximum(x.low.value, least)
    high = x.high.value if most is UNKNOWN else most if x.high.value is UNKNOWN else minimum(x.high.value, most)
    return ValueRange(_kept(op, x.low, low, other), _kept(op, x.high, high, other))


def _kept(op: Operator, end: End, narrowed: Dim, other: ValueRange) -> End:
    """An end is still attained if it passes the comparison itself."""
    value, bound = end.value, other.only_value
    passes = {
        Operator.LESS: lt(value, bound),
        Operator.LESS_OR_EQUAL: ge(bound, value),
        Operator.GREATER: gt(value, bound),
        Operator.GREATER_OR_EQUAL: ge(value, bound),
        Operator.EQUAL: eq(value, bound),
        Operator.NOT_EQUAL: negation(eq(value, bound)),
    }
    return end if passes[op] is True else End(narrowed)
