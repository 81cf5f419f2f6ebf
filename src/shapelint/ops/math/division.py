"""Quotients and remainders."""

import operator
from collections.abc import Iterable

from shapelint.ops.common.coverage import COMPLEX, FLOATS
from shapelint.ops.common.ranges import is_empty
from shapelint.ops.floats import arithmetic
from shapelint.ops.math import floats, rounding
from shapelint.ops.math.elementwise import binary, define_binary, define_unary, on_any_data, prove_broadcast
from shapelint.ops.math.floats import FloatOperation
from shapelint.ops.math.folding import Computation, never
from shapelint.ops.math.integers import truncated_quotient
from shapelint.ops.math.intervals import in_order_of, is_natural, mapped
from shapelint.registry import FailsOnIntegers, Operator, Output, Ranges, Results, named
from shapelint.registry.float_rule import FloatRule
from shapelint.registry.parameters import Rule
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    UNKNOWN,
    Attained,
    Dim,
    DType,
    End,
    ValueRange,
    any_of,
    eq,
    floor_div,
    ge,
    le,
    lt,
    maximum,
    minimum,
    ne,
    range_of,
)


def division(c: InferenceContext, x: Input, y: Input, dtype: DType = named("T"), *, computes: Computation) -> Output:
    for divisor in (y.type.value or ()) if dtype.is_integer else ():
        if (is_valid := ne(divisor, 0)) is not True:
            c.require(any_of(is_valid, eq(x.shape.size, 0)), "an integer is divided by zero")
    return binary(c, x, y, computes=computes)


def _prove_division(c: InferenceContext, results: Results, y: Input, dtype: DType = named("T")) -> None:
    """Prove that the division succeeds. The shape rule has already checked known divisors."""
    prove_broadcast(c, results)
    if dtype.is_integer and (y.type.value is None or UNKNOWN in y.type.value):
        low, high = range_of(y.type)
        is_valid = le(high.value, -1) is True or ge(low.value, 1)
        c.prove(any_of(is_valid, is_empty(y.shape)), "an integer may be divided by zero")


def _define_division(
    ops: str, computes: Computation, *, ranges: Rule, floats: FloatRule, traits: Iterable[object] = ()
) -> None:
    proof = on_any_data(check=_prove_division)
    traits = [*traits, FailsOnIntegers("y")]
    define_binary(ops, computes, shape=division, traits=traits, ranges=ranges, proof=proof, floats=floats)


_NOT_ON_INTEGERS = {"T": FLOATS | COMPLEX}

# Quotients


def _may_negate(x: Dim, y: Dim) -> bool:
    """The least integer has no negation, so its quotient by -1 wraps around."""
    return eq(y, -1) is not False


def _floor_quotient_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    dividends, divisors = range_of(x.type), range_of(y.type)
    if not is_natural(divisors):
        return None
    if divisors.only_value is not UNKNOWN:
        divisor = maximum(divisors.only_value, 1)  # a division by 0 succeeds only if there are no elements
        return in_order_of(x, y, mapped(dividends, lambda value: value // divisor))
    return ValueRange(End(0), End(dividends.high.value)) if is_natural(dividends) else None


def _truncated_quotient_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    return _floor_quotient_range(c, results, x, y) if is_natural(range_of(x.type)) else None


FLOAT_DIVISION = FloatOperation(operator.truediv, floats.divided, rounding.quotient)
define_binary(
    "RealDiv",
    Computation(on_floats=FLOAT_DIVISION),
    traits=[Operator.DIVIDE],
    proof=on_any_data(_NOT_ON_INTEGERS, prove_broadcast),
    floats=arithmetic.DIVIDE,
)
_define_division(
    "Div",
    Computation(on_integers=truncated_quotient, may_wrap=_may_negate, on_floats=FLOAT_DIVISION),
    traits=[Operator.DIVIDE],
    ranges=_truncated_quotient_range,
    floats=arithmetic.DIVIDE,
)
_define_division(
    "TruncateDiv",
    Computation(on_integers=truncated_quotient, may_wrap=_may_negate),
    traits=[Operator.TRUNCATE_DIVIDE],
    ranges=_truncated_quotient_range,
    floats=arithmetic.TRUNCATE_DIVIDE,
)
_define_division(
    "FloorDiv",
    Computation(on_integers=floor_div, may_wrap=_may_negate),
    traits=[Operator.FLOOR_DIVIDE],
    ranges=_floor_quotient_range,
    floats=arithmetic.FLOOR_DIVIDE,
)
define_binary("DivNoNan", floats=arithmetic.DIVIDE_NO_NAN)
define_binary("Xdivy", floats=arithmetic.XDIVY)
define_unary("Inv Reciprocal", proof=on_any_data(_NOT_ON_INTEGERS), floats=arithmetic.RECIPROCAL)

# Remainders


def _floor_remainder_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    """The range of a remainder. Unbounded data, or a hash that spans the modulus, attains every remainder."""
    dividends, divisors = range_of(x.type), range_of(y.type)
    (low, high), modulus = dividends, divisors.only_value
    if not is_natural(divisors):
        return None
    if is_natural(dividends) and lt(high.value, divisors.low.value) is True:
        return dividends
    is_hash = low.attained is high.attained is Attained.SOMETIMES and ge(high.value - low.value + 1, modulus) is True
    if modulus is not UNKNOWN and (dividends.is_open or is_hash):
        return ValueRange.between(0, modulus - 1, Attained.SOMETIMES)
    greatest = divisors.high.value - 1
    is_bounded = is_natural(dividends) and high.value is not UNKNOWN
    return ValueRange.between(0, minimum(high.value, greatest) if is_bounded else greatest)


def _truncated_remainder_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    return _floor_remainder_range(c, results, x, y) if is_natural(range_of(x.type)) else None


_define_division(
    "FloorMod",
    Computation(on_integers=lambda x, y: x - y * floor_div(x, y), may_wrap=never),
    traits=[Operator.FLOOR_MODULO],
    ranges=_floor_remainder_range,
    floats=arithmetic.MODULO,
)
_define_division(
    "Mod TruncateMod",
    Computation(on_integers=lambda x, y: x - y * truncated_quotient(x, y), may_wrap=never),
    ranges=_truncated_remainder_range,
    floats=arithmetic.MODULO,
)
