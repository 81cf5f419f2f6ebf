"""Evenly spaced sequences."""

from shapelint.ops.common.inputs import size_from
from shapelint.ops.math import floats
from shapelint.ops.math.integers import absolute
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAX_VALUE_SIZE, UNKNOWN, Dim, DType, Element, Shape, ceil_div, ge, le, ne, valued


@shape_fn("Range")
def range_(c: InferenceContext) -> Output:
    dtype: DType = c.attr("Tidx")
    given = c.scalar("start"), c.scalar("limit"), c.scalar("delta")
    start, limit, delta = map(floats.exact, given)
    first, last, denominator = floats.aligned(start, limit)
    span, step, _ = floats.aligned(floats.Exact(last - first, denominator), delta)
    c.require(ne(step, 0), "input 'delta' must not be 0")
    if le(step, 0) is True:
        span, step = -span, -step
    if ge(step, 0) is True:
        c.require(ge(span, 0), "the range from {} to {} runs against its step of {}", *given)
    else:
        span, step = absolute(span), absolute(step)
    count = ceil_div(span, step) if dtype.is_integer else _rounded_count(dtype, *given)
    if count is UNKNOWN:
        return Shape(c.fresh())
    if dtype.is_integer and isinstance(count, int) and count <= MAX_VALUE_SIZE:
        return valued(Shape(count), [given[0] + i * given[2] for i in range(count)])
    return Shape(count)


def _rounded_count(dtype: DType, start: Element, limit: Element, delta: Element) -> Dim:
    """The length of a range of floats, which is worked out in their own precision."""
    steps = floats.apply("RealDiv", dtype, floats.apply("Sub", dtype, limit, start), delta)
    numerator, denominator = floats.exact(steps)
    return ceil_div(numerator, denominator)


@shape_fn("LinSpace")
def lin_space(c: InferenceContext) -> Shape:
    c.scalars("start", "stop")
    return Shape(size_from(c, "num", least=1))
