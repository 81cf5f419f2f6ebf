"""Conversions between dtypes."""

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS, INDICES, NUMBERS
from shapelint.ops.common.ranges import all_of_them
from shapelint.ops.floats import arithmetic
from shapelint.ops.math import floats, rounding
from shapelint.ops.math.comparison import INEQUALITY
from shapelint.ops.math.elementwise import on_any_data
from shapelint.ops.math.estimates import estimated_integers
from shapelint.ops.math.folding import report_overflow
from shapelint.ops.math.interpolation import interpolated_range
from shapelint.ops.math.intervals import computed, fitted, whole
from shapelint.ops.math.overflow import hold_element
from shapelint.ops.math.precision import as_float, as_integer
from shapelint.ops.math.select import choose
from shapelint.registry import Operator, Output, Ranges, Results, Trait, any_value, defines, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.rules.upstream import Upstream
from shapelint.types import (
    UNKNOWN,
    DType,
    Element,
    Shape,
    SymbolKind,
    TensorType,
    ValueRange,
    all_of,
    dtypes,
    ge,
    le,
    range_of,
    valued,
)
from shapelint.types.fed import Fed
from shapelint.types.ranges import Ascending, ColumnRanges

_NOT_NUMBERS = (dtypes.STRING, dtypes.RESOURCE, dtypes.VARIANT)
_STRING_HINT = "tf.strings.to_number and tf.strings.as_string convert between strings and numbers"
_EXACT_IN_FLOAT32 = 1 << 24
_CONVERSIONS = (Operator.CAST, Trait.RESHAPE)
_MAX_CONVERSIONS = 16


def _cast_range(
    c: InferenceContext, results: Results, x: Input, source: DType = named("SrcT"), target: DType = named("DstT")
) -> Ranges:
    if source.kind == "bool":
        return range_of(x.type)
    if source.kind == "float" and isinstance(x.type.range, Fed):
        return x.type.range.cast(target)
    if source.kind == "float" and target.is_integer:
        may_spread = c.effects.is_proving and source.bits >= 32 and target in INDICES
        spread = interpolated_range(c, c.effects.sources()[0]) if may_spread else None
        return spread or _through_floats(c, source, target)
    if not source.is_integer or not target.is_integer:
        return None
    if _widens(source, target):
        return all_of_them(x.type, x.shape)
    if isinstance(x.type.range, ColumnRanges):
        return ColumnRanges(tuple(fitted(c, column, target) for column in x.type.range.columns))
    elements = range_of(x.type)
    if (found := fitted(c, elements, target)).is_open:
        return computed(c, results) if elements == whole(source) else None
    return Ascending(found) if isinstance(x.type.range, Ascending) else found


def _through_floats(c: InferenceContext, source: DType, target: DType) -> ValueRange | None:
    """Keras casts ids and labels to a float dtype, and an embedding or a loss casts them back. Small ones survive."""
    if source.bits < 32 or not (operands := c.effects.sources()):
        return None
    elements = range_of(_before_conversions(operands[0]).type)
    if elements.low.value is UNKNOWN or elements.high.value is UNKNOWN:
        return None
    is_small = all_of(ge(elements.low.value, -_EXACT_IN_FLOAT32), le(elements.high.value, _EXACT_IN_FLOAT32))
    may_be_asked = c.effects.is_proving and all(name.kind is SymbolKind.VALUE for name in elements.symbols)
    if is_small is not True and not may_be_asked:
        return None
    c.prove(is_small, "an integer may be rounded as a float", concern=Concern.OVERFLOW)
    return None if is_small is False else fitted(c, elements, target)


def _before_conversions(value: Upstream) -> Upstream:
    """The start of a chain of reshapes, and of casts to floats that hold every small integer."""
    for _ in range(_MAX_CONVERSIONS):
        dtype = value.type.dtype
        if value.traits.isdisjoint(_CONVERSIONS) or not (dtype and dtype.kind == "float" and dtype.bits >= 32):
            break
        value = value.operands[0]
    return value


def _is_usual(dtype: DType) -> bool:
    """A quantized type is cast as the integer type that stores it."""
    return dtype in NUMBERS or dtype.kind in ("bool", "quantized")


def _prove_conversion(
    c: InferenceContext, results: Results, source: DType = named("SrcT"), target: DType = named("DstT")
) -> None:
    """The narrowest floats and integers are cast only to and from their own kind."""
    is_to_own_kind = any(
        _is_usual(usual) and (usual.kind == narrow.kind == "float" or (usual.is_integer and narrow.is_integer))
        for usual, narrow in ((source, target), (target, source))
    )
    has_kernel = source is target or (_is_usual(source) and _is_usual(target)) or is_to_own_kind
    c.prove(has_kernel, "the kernel may not cast {} to {}", source, target, concern=Concern.ATTR)


@defines(
    "Cast _HostCast",
    traits=[Operator.CAST, Trait.ELEMENTWISE],
    ranges=_cast_range,
    proof=on_any_data({"SrcT": any_value, "DstT": any_value, "Truncate": BOOLEANS}, _prove_conversion),
    floats=arithmetic.CAST,
)
def cast(
    c: InferenceContext,
    x: Input,
    source: DType = named("SrcT"),
    target: DType = named("DstT"),
    truncates: bool = named("Truncate"),
) -> Output:
    if source is target:
        return x.type
    if source in _NOT_NUMBERS or target in _NOT_NUMBERS:
        hint = _STRING_HINT if dtypes.STRING in (source, target) else ""
        c.error("{} cannot be cast to {}", source, target, code=Code.DTYPE_MISMATCH, hint=hint)
    makes_sizes = source.kind == "float" and target in INDICES
    if makes_sizes and c.effects.is_proving and (elements := x.value()):
        converted = estimated_integers(c, [_convert(each, source, target) for each in elements])
        return _held(c, x.shape, converted, target)
    if (value := x.type.value) is None or (truncates and target.kind == "float"):
        return x.shape
    if source is dtypes.INT64 and target is dtypes.INT32:
        report_overflow(c, max((element for element in value if type(element) is int), default=0), target)
    converted = [_convert(element, source, target) for element in value]
    return valued(x.shape, converted) if _widens(source, target) else _held(c, x.shape, converted, target)


def _widens(source: DType, target: DType) -> bool:
    return source.is_integer and target.bits > source.bits and target.kind in (source.kind, "int")


def _held(c: InferenceContext, shape: Shape, elements: list[Element], dtype: DType) -> TensorType:
    for element in elements:
        hold_element(c, element, dtype)
    return valued(shape, elements)


def _convert(element: Element, source: DType, target: DType) -> Element:
    if source.kind == "bool":
        element = choose(element, 1, 0)
    elif not source.is_integer and source.kind != "float":
        return UNKNOWN
    if target.kind == "bool":
        differs = INEQUALITY.on(source)
        return differs(element, 0) if differs else UNKNOWN
    if target.kind == "float":
        return as_float(element, target) if isinstance(element, float) else floats.stored(floats.exact(element), target)
    if not target.is_integer:
        return UNKNOWN
    if source.kind != "float":
        return as_integer(element, target)
    number = rounding.truncated(element)
    return number if as_integer(number, target) == number else UNKNOWN  # a float out of range does not wrap
