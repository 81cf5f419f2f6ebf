"""Sums, differences, products and powers."""

import operator
from functools import reduce

from shapelint.ops.common.coverage import PLAIN
from shapelint.ops.common.order import step_range
from shapelint.ops.common.ranges import is_empty
from shapelint.ops.floats import arithmetic
from shapelint.ops.math import floats, rounding
from shapelint.ops.math.blends import blended_range
from shapelint.ops.math.elementwise import binary, define_binary, define_unary, on_any_data, prove_broadcast
from shapelint.ops.math.floats import Exact, FloatOperation
from shapelint.ops.math.folding import Computation, never
from shapelint.ops.math.integers import absolute
from shapelint.ops.math.intervals import (
    MASK,
    computed,
    end_at,
    ends_meet,
    fitted,
    in_order_of,
    is_natural,
    mapped,
    negated,
)
from shapelint.registry import FailsOnIntegers, Operator, Output, Ranges, Results, Trait, named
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
    ge,
    le,
    maximum,
    minimum,
    product,
    range_of,
)

_MAX_SYMBOLIC_POWER = 4
_MODULUS = 1 << 64
"""Every integer type wraps at a divisor of this."""

# Sums and differences


def _terms(x: Input, y: Input) -> tuple[ValueRange, ValueRange]:
    """The two operands' ranges. They are only bounds if both come from data, since the same data may cancel out."""
    a, b = range_of(x.type), range_of(y.type)
    both_by_data = all(Attained.SOMETIMES in (each.low.attained, each.high.attained) for each in (a, b))
    return (a, b) if ends_meet(x, y) and not both_by_data else (a.weakened(), b.weakened())


def _added(c: InferenceContext, results: Results, x: ValueRange, y: ValueRange, dtype: DType) -> ValueRange:
    """The range of a sum. For a subtraction ``y`` is a negated operand, which may not fit the dtype."""
    total = ValueRange(*(end_at(a.value + b.value, min(a.attained, b.attained)) for a, b in zip(x, y)))
    for data, shift in ((x, y), (y, x)):
        if data.is_open and shift.only_value is not UNKNOWN:
            return data
        if _moves_inwards(data, shift) and not fitted(c, _closed(total), dtype).is_open:
            return total
    found = fitted(c, total, dtype, x)
    return computed(c, results) if found.is_open else found


def _moves_inwards(data: ValueRange, shift: ValueRange) -> bool:
    """Whether ``shift`` moves ``data`` away from its open end. That end may be the dtype's limit, and must not wrap."""
    if data.high.value is UNKNOWN:
        return le(shift.high.value, 0) is True
    return data.low.value is UNKNOWN and is_natural(shift)


def _closed(elements: ValueRange) -> ValueRange:
    """A range of just the end that is not open."""
    end = elements.high if elements.low.value is UNKNOWN else elements.low
    return ValueRange(end, end)


def _sum_range(c: InferenceContext, results: Results, x: Input, y: Input, dtype: DType = named("T")) -> Ranges:
    if chosen := blended_range(c, x, y):
        return chosen
    a, b = _terms(x, y)
    return in_order_of(x, y, _added(c, results, a, b, dtype))


def _difference_range(c: InferenceContext, results: Results, x: Input, y: Input, dtype: DType = named("T")) -> Ranges:
    if c.effects.is_proving and (steps := step_range(*c.effects.sources())):
        return steps
    a, b = _terms(x, y)
    return in_order_of(x, y, _added(c, results, a, negated(b), dtype))


ADDITION = Computation(
    on_integers=operator.add,
    on_floats=FloatOperation(operator.add, floats.over_one_denominator(operator.add), rounding.total),
    combines_sizes=True,
)
define_binary(
    "Add AddV2",
    ADDITION,
    traits=[Operator.ADD, Trait.COMMUTATIVE],
    ranges=_sum_range,
    proof=on_any_data({"T": PLAIN}, prove_broadcast),  # strings are joined
    floats=arithmetic.ADD,
)

FLOAT_SUBTRACTION = FloatOperation(operator.sub, floats.over_one_denominator(operator.sub), rounding.difference)
define_binary(
    "Sub",
    Computation(on_integers=operator.sub, on_floats=FLOAT_SUBTRACTION),
    traits=[Operator.SUBTRACT],
    ranges=_difference_range,
    floats=arithmetic.SUBTRACT,
)

# Signs


def _negated_range(c: InferenceContext, results: Results, x: Input, dtype: DType = named("T")) -> Ranges:
    return fitted(c, negated(range_of(x.type)), dtype)


def _absolute_range(c: InferenceContext, results: Results, x: Input, dtype: DType = named("T")) -> Ranges:
    elements = range_of(x.type)
    if is_natural(elements):
        return elements
    return fitted(c, ValueRange(End(0), elements.union(negated(elements)).high), dtype)


define_unary(
    "Neg",
    Computation(
        on_integers=operator.neg,
        on_floats=FloatOperation(operator.neg, lambda x: Exact(-x.numerator, x.denominator)),
    ),
    traits=[Operator.NEGATE],
    ranges=_negated_range,
    floats=arithmetic.NEGATE,
)
define_unary(
    "Abs",
    Computation(
        on_integers=absolute,
        on_floats=FloatOperation(abs, lambda x: Exact(absolute(x.numerator), x.denominator)),
    ),
    ranges=_absolute_range,
    floats=arithmetic.ABSOLUTE,
)
define_unary(
    "Sign", Computation(on_integers=lambda x: minimum(maximum(x, -1), 1), may_wrap=never), floats=arithmetic.SIGN
)

# Products


def _multiplied(x: ValueRange, y: ValueRange) -> ValueRange:
    scaled, factor = (x, y.only_value) if y.only_value is not UNKNOWN else (y, x.only_value)
    if ge(factor, 0) is True:
        return mapped(scaled, lambda value: value * factor)
    if le(factor, 0) is True:
        return mapped(negated(scaled), lambda value: value * -factor)
    if is_natural(x) and is_natural(y):
        # A mask of real tokens may be all ones, and then it leaves the other operand's end as it is.
        attained = min(x.high.attained, y.high.attained) if MASK in (x, y) else Attained.UNKNOWN
        return ValueRange(End(x.low.value * y.low.value), end_at(x.high.value * y.high.value, attained))
    corners = [a.value * b.value for a in x for b in y]
    return reduce(ValueRange.union, [ValueRange.between(corner, corner) for corner in corners])


def _product_range(c: InferenceContext, results: Results, x: Input, y: Input, dtype: DType = named("T")) -> Ranges:
    factors = range_of(x.type), range_of(y.type)
    found = fitted(c, _multiplied(*factors), dtype, *factors)
    if found.is_open:
        return computed(c, results)
    if found.low == End(0, Attained.SOMETIMES) and not c.effects.is_proving:
        found = found._replace(low=End(0))  # a multiple of a hash has gaps, and must not pass for a hash
    return in_order_of(x, y, found)


MULTIPLICATION = Computation(
    on_integers=operator.mul,
    on_floats=FloatOperation(operator.mul, floats.times, rounding.product),
    combines_sizes=True,
)
define_binary(
    "Mul",
    MULTIPLICATION,
    traits=[Operator.MULTIPLY, Trait.COMMUTATIVE],
    ranges=_product_range,
    floats=arithmetic.MULTIPLY,
)
define_binary("MulNoNan", floats=arithmetic.MULTIPLY_NO_NAN)

# Powers

define_unary(
    "Square",
    Computation(on_integers=lambda x: x * x, on_floats=FloatOperation(lambda x: x * x, lambda x: floats.times(x, x))),
    traits=[Operator.SQUARE],
    floats=arithmetic.SQUARE,
)
define_binary(
    "SquaredDifference",
    Computation(on_integers=lambda x, y: (x - y) * (x - y)),
    traits=[Trait.COMMUTATIVE],
    floats=arithmetic.SQUARED_DIFFERENCE,
)


def _raised(x: Dim, y: Dim) -> Dim:
    if not isinstance(y, int) or y < 0:
        return UNKNOWN
    if isinstance(x, int):
        return pow(x, y, _MODULUS)
    return product([x] * y) if y <= _MAX_SYMBOLIC_POWER else UNKNOWN


def power(c: InferenceContext, x: Input, y: Input, dtype: DType = named("T"), *, computes: Computation) -> Output:
    for exponent in (y.type.value or ()) if dtype.is_integer else ():
        is_valid = any_of(ge(exponent, 0), eq(x.shape.size, 0))
        c.require(is_valid, "an integer is raised to the negative power {}", exponent)
    return binary(c, x, y, computes=computes)


def _prove_power(c: InferenceContext, results: Results, y: Input, dtype: DType = named("T")) -> None:
    """Prove that an integer exponent is not negative. The shape rule has already checked known exponents."""
    prove_broadcast(c, results)
    if dtype.is_integer and (y.type.value is None or UNKNOWN in y.type.value):
        c.prove(any_of(ge(range_of(y.type).low.value, 0), is_empty(y.shape)), "the exponent may be negative")


define_binary(
    "Pow",
    Computation(on_integers=_raised),
    shape=power,
    traits=[FailsOnIntegers("y")],
    proof=on_any_data(check=_prove_power),
    floats=arithmetic.POWER,
)
