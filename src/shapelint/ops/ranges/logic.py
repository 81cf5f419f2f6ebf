"""Comparisons of ranges, logic on their results, and choices that a comparison steers."""

from collections.abc import Sequence

from shapelint.ops.common.ranges import has_elements, is_empty, some_of_them
from shapelint.ops.ranges.arithmetic import ends_meet
from shapelint.ops.ranges.narrowing import range_given
from shapelint.registry.companions import Ranges, range_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAYBE, UNKNOWN, Attained, Dim, End, SymbolKind, TensorType, Truth, ValueRange, range_of
from shapelint.types.conditions import all_of, any_of, eq, ge, gt, lt, negation
from shapelint.types.dims import maximum, minimum
from shapelint.types.ranges import Truths

Outputs = Sequence[TensorType]

_NEGATED = {"Less": "GreaterEqual", "LessEqual": "Greater", "Equal": "NotEqual"}
_NEGATED |= {negated: op for op, negated in _NEGATED.items()}
_MIRRORED = {"Less": "Greater", "LessEqual": "GreaterEqual", "Greater": "Less", "GreaterEqual": "LessEqual"}


def truths_of(tensor: TensorType) -> Truths:
    if tensor.value:
        known = [MAYBE if element is UNKNOWN else element for element in tensor.value]
        return Truths(all_of(*known), all_of(*map(negation, known)))
    if isinstance(tensor.range, Truths):
        return tensor.range
    only = range_of(tensor).only_value
    return Truths(eq(only, 1), eq(only, 0))


def _all_below(x: End, y: End, gap: int, meet: bool) -> Truth:
    """Whether all of one operand, whose top is ``x``, is at least ``gap`` below the other, whose bottom is ``y``."""
    truth = ge(y.value - x.value, gap)
    is_exact = meet and x.attained is y.attained is Attained.ALWAYS
    return truth if truth is True or is_exact else MAYBE


@range_fn("Less LessEqual Greater GreaterEqual")
def order(c: InferenceContext, outputs: Outputs) -> Ranges:
    small, large = map(range_of, c.arguments if c.op.name.startswith("Less") else c.arguments[::-1])
    gap, meet = 0 if c.op.name.endswith("Equal") else 1, ends_meet(c)
    return Truths(_all_below(small.high, large.low, gap, meet), _all_below(large.high, small.low, 1 - gap, meet))


@range_fn("Equal NotEqual")
def equality(c: InferenceContext, outputs: Outputs) -> Ranges:
    """A client's own integers can equal a given one or not, at any position, as padding does."""
    if not c.attr("incompatible_shape_error") or not c.attr("T").is_integer:
        return None
    x, y = map(range_of, c.arguments)
    if any(_is_raw_input(a) and isinstance(b.only_value, int) for a, b in ((x, y), (y, x))):
        return ValueRange.between(0, 1, Attained.SOMETIMES)
    are_apart = any_of(lt(x.high.value, y.low.value), lt(y.high.value, x.low.value)) is True
    alike = eq(x.only_value, y.only_value)
    all_equal, none_equal = (False, True) if are_apart else (alike, negation(alike))
    return Truths(all_equal, none_equal) if c.op.name == "Equal" else Truths(none_equal, all_equal)


def _is_raw_input(elements: ValueRange) -> bool:
    return elements.is_open or any(name.kind is SymbolKind.VALUE for name in elements.symbols)


@range_fn("LogicalNot")
def logical_not(c: InferenceContext, outputs: Outputs) -> Ranges:
    all_true, all_false = truths_of(c.tensor(0))
    return Truths(all_false, all_true)


@range_fn("LogicalAnd")
def logical_and(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, y = map(truths_of, c.arguments)
    return Truths(all_of(x.all_true, y.all_true), any_of(x.all_false, y.all_false) is True or MAYBE)


@range_fn("LogicalOr")
def logical_or(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, y = map(truths_of, c.arguments)
    return Truths(any_of(x.all_true, y.all_true) is True or MAYBE, all_of(x.all_false, y.all_false))


@range_fn("All Any")
def quantified(c: InferenceContext, outputs: Outputs) -> Ranges:
    x = c.tensor(0)
    all_true, all_false = truths_of(x)
    holds_throughout = any_of(is_empty(x.shape), all_true if c.op.name == "All" else all_false)
    fails_throughout = has_elements(x.shape) and (all_false if c.op.name == "All" else all_true) is True
    if outputs[0].shape.size == 1:
        found = Truths(holds_throughout, negation(holds_throughout))
    else:
        found = Truths(holds_throughout is True or MAYBE, fails_throughout or MAYBE)
    return found if c.op.name == "All" else Truths(found.all_false, found.all_true)


@range_fn("Select SelectV2")
def selected(c: InferenceContext, outputs: Outputs) -> Ranges:
    """An end survives only where the choice cannot be the very thing that masks it out."""
    condition, then, otherwise = c.arguments
    all_true, all_false = truths_of(condition)
    if all_true is True or all_false is True:
        return range_of(then if all_true is True else otherwise)
    if not c.attr("T").is_integer:
        return None
    sides = {1: range_of(then), 2: range_of(otherwise)}
    sources = c.effects.sources()
    if not sources or sources[0].op not in _NEGATED or len(compared := sources[0].operands) != 2:
        return sides[1].union(sides[2]).weakened()
    if not any(operand.type.dtype and operand.type.dtype.is_integer for operand in compared):
        # Strings or floats are compared, as when empty tokens get the id 0. The other ids stay as they are.
        fillers = [elements.weakened() for elements in sides.values() if elements.only_value is not UNKNOWN]
        ids = [some_of_them(c.tensor(port)) for port, elements in sides.items() if elements.only_value is UNKNOWN]
        if len(ids) == 1:
            return ValueRange(ids[0].low.weakened(Attained.UNKNOWN), ids[0].high).union(fillers[0])
    chosen = {port: elements.weakened() for port, elements in sides.items()}
    as_seen_from_each = (sources[0].op, _MIRRORED.get(sources[0].op, sources[0].op))
    for operand, other, op in zip(compared, compared[::-1], as_seen_from_each):
        for port in sides:
            if c.input(port).rank != condition.shape.rank or not (operand.type.dtype and operand.type.dtype.is_integer):
                continue
            there = _where(op if port == 1 else _NEGATED[op], range_of(operand.type), range_of(other.type))
            if sources[port] == operand:
                chosen[port] = there
            elif c.effects.is_proving and (narrowed := range_given(sources[port], operand, there)):
                chosen[port] = narrowed
    return chosen[1].union(chosen[2])


def _where(op: str, x: ValueRange, other: ValueRange) -> ValueRange:
    """The range of those elements of ``x`` for which ``x <op> other`` holds."""
    least: Dim = UNKNOWN
    most: Dim = UNKNOWN
    if op in ("Less", "LessEqual", "Equal"):
        most = other.high.value - (1 if op == "Less" else 0)
    if op in ("Greater", "GreaterEqual", "Equal"):
        least = other.low.value + (1 if op == "Greater" else 0)
    if op == "NotEqual" and other.only_value is not UNKNOWN:
        least = x.low.value + 1 if x.low.value == other.only_value else UNKNOWN
        most = x.high.value - 1 if x.high.value == other.only_value else UNKNOWN
    low = x.low.value if least is UNKNOWN else least if x.low.value is UNKNOWN else maximum(x.low.value, least)
    high = x.high.value if most is UNKNOWN else most if x.high.value is UNKNOWN else minimum(x.high.value, most)
    return ValueRange(_kept(op, x.low, low, other), _kept(op, x.high, high, other))


def _kept(op: str, end: End, narrowed: Dim, other: ValueRange) -> End:
    """An end is still attained if it passes the comparison itself."""
    value, bound = end.value, other.only_value
    passes = {
        "Less": lt(value, bound), "LessEqual": ge(bound, value), "Greater": gt(value, bound),
        "GreaterEqual": ge(value, bound), "Equal": eq(value, bound), "NotEqual": negation(eq(value, bound)),
    }  # fmt: skip
    return end if passes[op] is True else End(narrowed)
