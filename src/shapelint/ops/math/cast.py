"""Conversions between dtypes."""

from shapelint.diagnostics import Code
from shapelint.ops.math import floats, rounding
from shapelint.ops.math.estimates import estimated_integers
from shapelint.ops.math.folding import operation, report_overflow
from shapelint.ops.math.precision import as_float, as_integer
from shapelint.ops.math.select import choose
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, DType, Element, dtypes, valued

_NOT_NUMBERS = (dtypes.STRING, dtypes.RESOURCE, dtypes.VARIANT)
_STRING_HINT = "tf.strings.to_number and tf.strings.as_string convert between strings and numbers"


@shape_fn("Cast", "_HostCast")
def cast(c: InferenceContext) -> Output:
    x, source, target = c.arguments[0], c.attr("SrcT"), c.attr("DstT")
    if source is target:
        return x
    if source in _NOT_NUMBERS or target in _NOT_NUMBERS:
        hint = _STRING_HINT if dtypes.STRING in (source, target) else ""
        c.error("{} cannot be cast to {}", source, target, code=Code.DTYPE_MISMATCH, hint=hint)
    makes_sizes = source.kind == "float" and target in (dtypes.INT32, dtypes.INT64)
    if makes_sizes and c.effects.is_proving and (elements := c.value(0)):
        return valued(x.shape, estimated_integers(c, [_convert(each, source, target) for each in elements]))
    if x.value is None or (c.attr("Truncate") and target.kind == "float"):
        return x.shape
    if source is dtypes.INT64 and target is dtypes.INT32:
        report_overflow(c, max((element for element in x.value if type(element) is int), default=0), target)
    return valued(x.shape, [_convert(element, source, target) for element in x.value])


def _convert(element: Element, source: DType, target: DType) -> Element:
    if source.kind == "bool":
        element = choose(element, 1, 0)
    elif not source.is_integer and source.kind != "float":
        return UNKNOWN
    if target.kind == "bool":
        differs = operation("NotEqual", source)
        return differs(element, 0) if differs else UNKNOWN
    if target.kind == "float":
        return as_float(element, target) if isinstance(element, float) else floats.stored(floats.exact(element), target)
    if not target.is_integer:
        return UNKNOWN
    if source.kind != "float":
        return as_integer(element, target)
    whole = rounding.truncated(element)
    return whole if as_integer(whole, target) == whole else UNKNOWN  # a float out of range does not wrap
