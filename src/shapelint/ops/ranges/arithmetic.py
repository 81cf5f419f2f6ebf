"""Interval arithmetic. An end stays attained where the op is monotonic and nothing else varies with the operand."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from shapelint.ops.common.ranges import all_of_them
from shapelint.ops.math.precision import as_integer
from shapelint.registry.companions import RangeFunction, Ranges, range_fn
from shapelint.rules import InferenceContext
from shapelint.types import (
    UNKNOWN,
    Attained,
    Dim,
    DType,
    End,
    SymbolKind,
    TensorType,
    ValueRange,
    all_of,
    ge,
    le,
    lt,
    range_of,
)
from shapelint.types.dims import maximum, minimum
from shapelint.types.ranges import ANY_VALUE, Ascending, ColumnRanges

Outputs = Sequence[TensorType]

_MAX_INCREMENT = 256
"""A tensor with an open end is taken not to wrap around when at most this is added to it, as a counter is."""
_EXACT_IN_FLOAT32 = 1 << 24
MASK = ValueRange.between(0, 1, Attained.SOMETIMES)


def fitted(elements: ValueRange, dtype: DType | None) -> ValueRange:
    """``elements``, unless some may wrap around in ``dtype``. Then they may be anything."""
    fits = dtype and dtype.is_integer and all(
        end.value is not UNKNOWN and as_integer(end.value, dtype) == end.value for end in elements
    )  # fmt: skip
    return elements if fits else ANY_VALUE


def _end(value: Dim, attained: Attained) -> End:
    return End() if value is UNKNOWN else End(value, attained)


def _mapped(x: ValueRange, function: Callable[[Dim], Dim]) -> ValueRange:
    """The range of a function that never decreases."""
    return ValueRange(*(_end(function(end.value), end.attained) for end in x))


def _negated(x: ValueRange) -> ValueRange:
    return ValueRange(-x.high, -x.low)


def ends_meet(c: InferenceContext) -> bool:
    """Whether each element of one operand meets each of the other's, because no axis varies in both."""
    x, y = c.arguments
    if range_of(x).only_value is not UNKNOWN or range_of(y).only_value is not UNKNOWN:
        return True
    if x.shape.rank is None or y.shape.rank is None:
        return False
    return all(1 in pair for pair in zip_longest(x.shape[::-1], y.shape[::-1], fillvalue=1))


def _operands(c: InferenceContext) -> tuple[ValueRange, ValueRange]:
    """The two operands' ranges. Two ends that data attains may come from the same data, and cancel."""
    x, y = map(range_of, c.arguments)
    both_by_data = all(Attained.SOMETIMES in (each.low.attained, each.high.attained) for each in (x, y))
    return (x, y) if ends_meet(c) and not both_by_data else (x.weakened(), y.weakened())


def _keeps_order(function: RangeFunction) -> RangeFunction:
    """For an op that never decreases in its first operand, while the second is one number that is not negative."""

    def with_order(c: InferenceContext, outputs: Outputs) -> Ranges:
        found, (x, y) = function(c, outputs), c.arguments
        if not isinstance(found, ValueRange) or UNKNOWN in (found.low.value, found.high.value):
            return found
        is_monotonic = y.shape.rank == 0 and ge(range_of(y).only_value, 0) is True
        return Ascending(found) if is_monotonic and isinstance(x.range, Ascending) else found

    return with_order


@range_fn("Add AddV2 Sub")
@_keeps_order
def add(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, y = _operands(c)
    y = _negated(y) if c.op.name == "Sub" else y
    total = ValueRange(*(_end(a.value + b.value, min(a.attained, b.attained)) for a, b in zip(x, y)))
    dtype = c.attr("T")
    is_increment = any(isinstance(step := each.only_value, int) and abs(step) <= _MAX_INCREMENT for each in (x, y))
    if is_increment and dtype.kind == "int" and dtype.bits >= 32 and UNKNOWN in (total.low.value, total.high.value):
        return total
    return fitted(total, dtype)


@range_fn("Neg")
def negate(c: InferenceContext, outputs: Outputs) -> Ranges:
    return fitted(_negated(range_of(c.tensor(0))), c.attr("T"))


@range_fn("Abs")
def absolute(c: InferenceContext, outputs: Outputs) -> Ranges:
    x = range_of(c.tensor(0))
    if ge(x.low.value, 0) is True:
        return x
    return fitted(ValueRange(End(0), x.union(_negated(x)).high), c.attr("T"))


@range_fn("Mul")
@_keeps_order
def multiply(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, y = map(range_of, c.arguments)
    scaled, factor = (x, y.only_value) if y.only_value is not UNKNOWN else (y, x.only_value)
    if ge(factor, 0) is True:
        return fitted(_mapped(scaled, lambda value: value * factor), c.attr("T"))
    if le(factor, 0) is True:
        return fitted(_mapped(_negated(scaled), lambda value: value * -factor), c.attr("T"))
    if ge(x.low.value, 0) is True and ge(y.low.value, 0) is True:
        # A mask of real tokens may be all ones, and then it leaves the other operand's end as it is.
        attained = min(x.high.attained, y.high.attained) if MASK in (x, y) else Attained.UNKNOWN
        high = _end(x.high.value * y.high.value, attained)
        return fitted(ValueRange(End(x.low.value * y.low.value), high), c.attr("T"))
    corners = [ValueRange.between(a.value * b.value, a.value * b.value) for a in x for b in y]
    return fitted(corners[0].union(corners[1]).union(corners[2]).union(corners[3]), c.attr("T"))


@range_fn("FloorDiv Div TruncateDiv")
@_keeps_order
def divide(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, y = map(range_of, c.arguments)
    is_natural = ge(x.low.value, 0) is True
    if ge(y.low.value, 0) is not True or not (is_natural or c.op.name == "FloorDiv"):
        return None
    if y.only_value is not UNKNOWN:
        divisor = maximum(y.only_value, 1)  # a division by 0 succeeds only if there are no elements
        return _mapped(x, lambda value: value // divisor)
    return ValueRange(End(0), End(x.high.value)) if is_natural else None


@range_fn("FloorMod Mod TruncateMod")
def remainder(c: InferenceContext, outputs: Outputs) -> Ranges:
    """Data that nothing bounds, or that spans the modulus as a hash does, gives every remainder."""
    x, y = map(range_of, c.arguments)
    is_natural = ge(x.low.value, 0) is True
    if ge(y.low.value, 0) is not True or not (is_natural or c.op.name == "FloorMod"):
        return None
    if is_natural and lt(x.high.value, y.low.value) is True:
        return x
    modulus = y.only_value
    is_hash = x.high.attained is Attained.SOMETIMES and ge(x.high.value - x.low.value + 1, modulus) is True
    if modulus is not UNKNOWN and (x.is_open or is_hash):
        return ValueRange.between(0, modulus - 1, Attained.SOMETIMES)
    is_bounded = is_natural and x.high.value is not UNKNOWN and y.high.value is not UNKNOWN
    return ValueRange.between(0, minimum(x.high.value, y.high.value - 1) if is_bounded else y.high.value - 1)


def _at_least(x: ValueRange, y: ValueRange, meet: bool) -> ValueRange:
    """The range of the element-wise maximum. Data with no lower bound may reach the floor that it is given."""
    if x.low.value is UNKNOWN or y.low.value is UNKNOWN:
        floor = y if x.low.value is UNKNOWN else x
        is_reached = floor.only_value is not UNKNOWN and ANY_VALUE in (x, y)
        low = _end(floor.low.value, Attained.SOMETIMES if is_reached else Attained.UNKNOWN)
    else:
        low = End(maximum(x.low.value, y.low.value), min(x.low.attained, y.low.attained) if meet else Attained.UNKNOWN)
    return ValueRange(low, x.union(y).high)


def _at_most(x: ValueRange, y: ValueRange, meet: bool) -> ValueRange:
    if x.high.value is UNKNOWN or y.high.value is UNKNOWN:
        ceiling = y if x.high.value is UNKNOWN else x
        is_reached = ceiling.only_value is not UNKNOWN and ANY_VALUE in (x, y)
        high = _end(ceiling.high.value, Attained.SOMETIMES if is_reached else Attained.UNKNOWN)
    else:
        attained = min(x.high.attained, y.high.attained) if meet else Attained.UNKNOWN
        high = End(minimum(x.high.value, y.high.value), attained)
    return ValueRange(x.union(y).low, high)


@range_fn("Maximum Minimum")
def extreme(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, y = map(range_of, c.arguments)
    return (_at_least if c.op.name == "Maximum" else _at_most)(x, y, ends_meet(c))


@range_fn("Relu")
def rectified(c: InferenceContext, outputs: Outputs) -> Ranges:
    return _at_least(range_of(c.tensor(0)), ValueRange.between(0, 0, Attained.ALWAYS), meet=True)


@range_fn("ClipByValue")
def clipped(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, low, high = map(range_of, c.arguments)
    meet = UNKNOWN not in (low.only_value, high.only_value)
    return _at_least(_at_most(x, high, meet), low, meet)


@range_fn("BitwiseAnd")
def masked_bits(c: InferenceContext, outputs: Outputs) -> Ranges:
    natural = [each for each in map(range_of, c.arguments) if ge(each.low.value, 0) is True]
    highs = [each.high.value for each in natural if each.high.value is not UNKNOWN]
    return ValueRange.between(0, highs[0] if highs else UNKNOWN) if natural else None


@range_fn("Cast")
def cast(c: InferenceContext, outputs: Outputs) -> Ranges:
    x, source, target = c.tensor(0), c.attr("SrcT"), c.attr("DstT")
    if source.kind == "bool":
        return range_of(x)
    if source.kind == "float" and target.is_integer and c.effects.is_proving:
        return _through_floats(c, target)
    if not source.is_integer or not target.is_integer:
        return None
    if target.bits > source.bits and target.kind in (source.kind, "int"):
        return all_of_them(x, x.shape)
    if isinstance(x.range, ColumnRanges):
        return ColumnRanges(tuple(fitted(column, target) for column in x.range.columns))
    found = fitted(range_of(x), target)
    return Ascending(found) if isinstance(x.range, Ascending) and not found.is_open else found


def _through_floats(c: InferenceContext, target: DType) -> ValueRange | None:
    """Keras casts ids to the model's float dtype, and an embedding casts them back. Small ones survive that."""
    floats = c.effects.sources()[0]
    if floats.op != "Cast" or c.attr("SrcT").bits < 32 or not floats.attrs["SrcT"].is_integer:
        return None
    elements = range_of(floats.operands[0].type)
    if elements.low.value is UNKNOWN or elements.high.value is UNKNOWN:
        return None
    is_small = all_of(ge(elements.low.value, -_EXACT_IN_FLOAT32), le(elements.high.value, _EXACT_IN_FLOAT32))
    if is_small is not True and any(name.kind is not SymbolKind.VALUE for name in elements.symbols):
        return None
    c.prove(is_small, "an integer may be rounded as a float")
    return None if is_small is False else fitted(elements, target)
