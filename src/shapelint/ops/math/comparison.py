"""Comparisons."""

import operator
from functools import partial

from shapelint.ops.common.coverage import BOOLEANS, NUMBERS, PLAIN
from shapelint.ops.floats import choices
from shapelint.ops.math.elementwise import binary, define_binary, on_any_data, prove_broadcast, same_shapes
from shapelint.ops.math.folding import Computation
from shapelint.ops.math.intervals import MASK, ends_meet
from shapelint.registry import ALL, Operator, Output, Proof, Ranges, Results, Trait, any_value, define, named
from shapelint.registry.float_rule import FloatRule
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    MAYBE,
    SCALAR,
    UNKNOWN_SHAPE,
    Attained,
    DType,
    End,
    SymbolKind,
    Truth,
    ValueRange,
    dtypes,
    range_of,
    valued,
)
from shapelint.types.conditions import all_of, any_of, eq, ge, gt, le, lt, ne, negation
from shapelint.types.fed import Fed, ordinal
from shapelint.types.ranges import Truths

# Order


def _all_below(x: End, y: End, gap: int, meet: bool) -> Truth:
    """Whether all of one operand, whose top is ``x``, is at least ``gap`` below the other, whose bottom is ``y``."""
    truth = ge(y.value - x.value, gap)
    is_exact = meet and x.attained is y.attained is Attained.ALWAYS
    return truth if truth is True or is_exact else MAYBE


def _ordinals(floats: Input) -> ValueRange:
    """Fed floats or one constant as a range of ordinals: positions among all floats, which compare the same way."""
    if isinstance(floats.type.range, Fed):
        return floats.type.range.ordinals()
    number, *others = set(floats.type.value or [None])
    if others or not isinstance(number, float) or floats.dtype not in (dtypes.FLOAT32, dtypes.FLOAT64):
        return ValueRange()
    position = ordinal(number, floats.dtype)
    return ValueRange() if position is None else ValueRange.between(position, position, Attained.ALWAYS)


def _below(c: InferenceContext, results: Results, x: Input, y: Input, *, gap: int) -> Ranges:
    """The range of ``x + gap <= y``."""
    small, large, meet = range_of(x.type), range_of(y.type), ends_meet(x, y)
    if x.dtype and x.dtype.kind == "float" and any(isinstance(each.type.range, Fed) for each in (x, y)):
        small, large, meet = _ordinals(x), _ordinals(y), bool(x.type.value or y.type.value)
    return Truths(_all_below(small.high, large.low, gap, meet), _all_below(large.high, small.low, 1 - gap, meet))


def _above(c: InferenceContext, results: Results, x: Input, y: Input, *, gap: int) -> Ranges:
    return _below(c, results, y, x, gap=gap)


define_binary(
    "Less", Computation(compares=lt), traits=[Operator.LESS], ranges=partial(_below, gap=1), floats=choices.LESS
)
define_binary(
    "LessEqual",
    Computation(compares=le),
    traits=[Operator.LESS_OR_EQUAL],
    ranges=partial(_below, gap=0),
    floats=choices.LESS_OR_EQUAL,
)
define_binary(
    "Greater",
    Computation(compares=gt),
    traits=[Operator.GREATER],
    ranges=partial(_above, gap=1),
    floats=choices.GREATER,
)
define_binary(
    "GreaterEqual",
    Computation(compares=ge),
    traits=[Operator.GREATER_OR_EQUAL],
    ranges=partial(_above, gap=0),
    floats=choices.GREATER_OR_EQUAL,
)

# Equality


def equality(
    c: InferenceContext, x: Input, y: Input, incompatible_shape_error: bool, *, computes: Computation, if_unlike: bool
) -> Output:
    """Without ``incompatible_shape_error``, shapes that do not broadcast give the scalar ``if_unlike``."""
    if incompatible_shape_error:
        return binary(c, x, y, computes=computes)
    if x.shape is UNKNOWN_SHAPE or y.shape is UNKNOWN_SHAPE:
        return UNKNOWN_SHAPE
    compatible = all_of(*(any_of(eq(a, b), eq(a, 1), eq(b, 1)) for a, b in zip(x.shape[::-1], y.shape[::-1])))
    if compatible is False:
        return valued(SCALAR, [if_unlike])
    return binary(c, x, y, computes=computes) if compatible is True else UNKNOWN_SHAPE


def _equality_range(
    c: InferenceContext,
    results: Results,
    x: Input,
    y: Input,
    incompatible_shape_error: bool,
    dtype: DType = named("T"),
    *,
    if_unlike: bool,
) -> Ranges:
    """The range of an equality test. Fed integers may or may not equal a constant at each position, as with padding."""
    if not incompatible_shape_error or not dtype.is_integer:
        return None
    a, b = range_of(x.type), range_of(y.type)
    if any(_is_raw_input(ids) and isinstance(given.only_value, int) for ids, given in ((a, b), (b, a))):
        return MASK
    are_apart = any_of(lt(a.high.value, b.low.value), lt(b.high.value, a.low.value)) is True
    alike = eq(a.only_value, b.only_value)
    all_equal, none_equal = (False, True) if are_apart else (alike, negation(alike))
    return Truths(none_equal, all_equal) if if_unlike else Truths(all_equal, none_equal)


def _is_raw_input(elements: ValueRange) -> bool:
    return elements.is_open or any(name.kind is SymbolKind.VALUE for name in elements.symbols)


def _both_or_neither(x: Truth, y: Truth) -> Truth:
    return any_of(all_of(x, y), all_of(negation(x), negation(y)))


def _is_comparable(dtype: DType) -> bool:
    return dtype in PLAIN or dtype.kind == "quantized"


def _define_equality(op: str, computes: Computation, what: Operator, *, if_unlike: bool, floats: FloatRule) -> None:
    define(
        op,
        partial(equality, computes=computes, if_unlike=if_unlike),
        traits=[what, Trait.ELEMENTWISE, Trait.COMMUTATIVE],
        ranges=partial(_equality_range, if_unlike=if_unlike),
        proof=on_any_data({"T": _is_comparable, "incompatible_shape_error": BOOLEANS}, prove_broadcast),
        floats=floats,
    )


EQUALITY = Computation(compares=eq, on_booleans=_both_or_neither, on_strings=operator.eq)
_define_equality("Equal", EQUALITY, Operator.EQUAL, if_unlike=False, floats=choices.EQUAL)

INEQUALITY = Computation(compares=ne, on_booleans=lambda x, y: _both_or_neither(x, negation(y)), on_strings=operator.ne)
_define_equality("NotEqual", INEQUALITY, Operator.NOT_EQUAL, if_unlike=True, floats=choices.NOT_EQUAL)

define(
    "ApproximateEqual",
    same_shapes,
    traits=[Trait.ELEMENTWISE, Trait.COMMUTATIVE],
    proof=Proof(data=ALL, covers={"T": NUMBERS, "tolerance": any_value}),
)
