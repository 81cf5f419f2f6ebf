"""The greater or the lesser of two, and holding elements between limits."""

from shapelint.ops.common.coverage import NUMBERS
from shapelint.ops.floats import choices
from shapelint.ops.math import floats
from shapelint.ops.math.elementwise import ELEMENTWISE, define_binary
from shapelint.ops.math.floats import FloatOperation
from shapelint.ops.math.folding import Computation, constant_fold, never
from shapelint.ops.math.intervals import end_at, ends_meet, whole
from shapelint.registry import ALL, Operator, Output, Proof, Ranges, Results, Trait, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Attained, Dim, End, ValueRange, le, maximum, minimum, range_of
from shapelint.types.ranges import ANY_VALUE


def range_to_limit(x: Input) -> ValueRange:
    """The range of an operand to be clamped. One that only its dtype bounds counts as open, so it may reach a limit."""
    elements = range_of(x.type)
    return ANY_VALUE if x.dtype and x.dtype.kind == "int" and elements == whole(x.dtype) else elements


def _limit(given: ValueRange, end: End, other: ValueRange) -> End:
    """An ``end`` of ``given``, when the other operand's is open. Unbounded data sometimes attains a constant limit."""
    is_reached = given.only_value is not UNKNOWN and other == ANY_VALUE
    return end_at(end.value, Attained.SOMETIMES if is_reached else Attained.UNKNOWN)


def greater_of(x: ValueRange, y: ValueRange, meet: bool) -> ValueRange:
    if x.low.value is UNKNOWN:
        low = _limit(y, y.low, x)
    elif y.low.value is UNKNOWN:
        low = _limit(x, x.low, y)
    else:
        attained = min(x.low.attained, y.low.attained) if meet else Attained.UNKNOWN
        low = End(maximum(x.low.value, y.low.value), attained)
    return ValueRange(low, x.union(y).high)


def lesser_of(x: ValueRange, y: ValueRange, meet: bool) -> ValueRange:
    if x.high.value is UNKNOWN:
        high = _limit(y, y.high, x)
    elif y.high.value is UNKNOWN:
        high = _limit(x, x.high, y)
    else:
        attained = min(x.high.attained, y.high.attained) if meet else Attained.UNKNOWN
        high = End(minimum(x.high.value, y.high.value), attained)
    return ValueRange(x.union(y).low, high)


def _maximum_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    return greater_of(range_to_limit(x), range_to_limit(y), ends_meet(x, y))


def _minimum_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    return lesser_of(range_to_limit(x), range_to_limit(y), ends_meet(x, y))


MAXIMUM = Computation(
    on_integers=maximum, may_wrap=never, on_floats=FloatOperation(max, floats.over_one_denominator(maximum))
)
define_binary(
    "Maximum", MAXIMUM, traits=[Operator.MAXIMUM, Trait.COMMUTATIVE], ranges=_maximum_range, floats=choices.MAXIMUM
)

MINIMUM = Computation(
    on_integers=minimum, may_wrap=never, on_floats=FloatOperation(min, floats.over_one_denominator(minimum))
)
define_binary(
    "Minimum", MINIMUM, traits=[Operator.MINIMUM, Trait.COMMUTATIVE], ranges=_minimum_range, floats=choices.MINIMUM
)

# Clipping


def _clipped(x: Dim, low: Dim, high: Dim) -> Dim:
    return maximum(minimum(x, high), low) if le(low, high) is True else UNKNOWN


def _clipped_range(
    c: InferenceContext, results: Results, t: Input, clip_value_min: Input, clip_value_max: Input
) -> Ranges:
    low, high = range_of(clip_value_min.type), range_of(clip_value_max.type)
    meet = UNKNOWN not in (low.only_value, high.only_value)
    return greater_of(lesser_of(range_to_limit(t), high, meet), low, meet)


_CLIPPING = Computation(on_integers=_clipped, may_wrap=never)


@defines(
    "ClipByValue",
    traits=ELEMENTWISE,
    ranges=_clipped_range,
    proof=Proof(data=ALL, covers={"T": NUMBERS}),
    floats=choices.CLIP,
)
def clip_by_value(c: InferenceContext, t: Input, clip_value_min: Input, clip_value_max: Input) -> Output:
    shape = t.shape
    for bound in (clip_value_min, clip_value_max):
        if bound.shape.rank:
            shape = c.merge(shape, bound.shape, f"the shapes of inputs 't' and '{bound.name}'")
    return shape if t.type.value is None else constant_fold(c, _CLIPPING, shape, *c.arguments)
