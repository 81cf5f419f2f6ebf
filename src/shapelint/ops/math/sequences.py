"""Evenly spaced sequences."""

from shapelint.ops.common.coverage import FLOATS, INDICES
from shapelint.ops.common.importer_checks import legacy_scalar
from shapelint.ops.common.inputs import size_from
from shapelint.ops.math import floats
from shapelint.ops.math.arithmetic import FLOAT_SUBTRACTION
from shapelint.ops.math.division import FLOAT_DIVISION
from shapelint.ops.math.integers import absolute
from shapelint.ops.math.overflow import hold_element
from shapelint.registry import Operator, Output, Proof, Ranges, Results, defines, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    MAX_VALUE_SIZE,
    UNKNOWN,
    Attained,
    Dim,
    DType,
    Element,
    Shape,
    ValueRange,
    ceil_div,
    ge,
    le,
    ne,
    valued,
)
from shapelint.types.ranges import Ascending


def _sequence_range(c: InferenceContext, results: Results, start: Input, limit: Input, delta: Input) -> Ranges:
    first, end, step = start.element(), limit.element(), delta.element()
    last = first + (results[0].shape[0] - 1) * step
    if end is not UNKNOWN and step in (1, -1):
        last = end - step  # the same wherever there are elements, and shorter
    if ge(step, 0) is True:
        return Ascending(ValueRange.between(first, last, Attained.ALWAYS))
    return ValueRange.between(last, first, Attained.ALWAYS) if le(step, 0) is True else None


@defines("Range", traits=[Operator.RANGE], ranges=_sequence_range, proof=Proof(covers={"Tidx": INDICES | FLOATS}))
def range_(c: InferenceContext, start: Input, limit: Input, delta: Input, dtype: DType = named("Tidx")) -> Output:
    given = legacy_scalar(c, start), legacy_scalar(c, limit), legacy_scalar(c, delta)
    first, last, denominator = floats.aligned(floats.exact(given[0]), floats.exact(given[1]))
    span, step, _ = floats.aligned(floats.Exact(last - first, denominator), floats.exact(given[2]))
    c.require(ne(step, 0), "input 'delta' must not be 0")
    if le(step, 0) is True:
        span, step = -span, -step
    if ge(step, 0) is True:
        c.require(ge(span, 0), "the range from {} to {} runs against its step of {}", *given)
    else:
        span, step = absolute(span), absolute(step)
    count = ceil_div(span, step) if dtype.is_integer else _rounded_count(c, dtype, *given)
    if count is UNKNOWN:
        return Shape(c.fresh())
    if dtype.is_integer and isinstance(count, int) and count <= MAX_VALUE_SIZE:
        return valued(Shape(count), [given[0] + i * given[2] for i in range(count)])
    return Shape(count)


def _rounded_count(c: InferenceContext, dtype: DType, start: Element, limit: Element, delta: Element) -> Dim:
    """The length of a range of floats, which is worked out in their own precision."""
    span = FLOAT_SUBTRACTION.exactly(dtype, limit, start)
    steps = FLOAT_DIVISION.exactly(dtype, span, delta)
    hold_element(c, span, dtype)
    hold_element(c, steps, dtype)
    numerator, denominator = floats.exact(steps)
    return ceil_div(numerator, denominator)


@defines("LinSpace", proof=Proof(data="start stop", covers={"T": FLOATS, "Tidx": INDICES}))
def lin_space(c: InferenceContext, start: Input, stop: Input, num: Input) -> Shape:
    start.ranked(0)
    stop.ranked(0)
    return Shape(size_from(c, num, least=1))
