"""The ranges that travel with a quantized tensor and say which real numbers it stands for."""

from shapelint.diagnostics import Code
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, Shape


def with_range(shape: Shape, limits: Shape = SCALAR) -> list[Shape]:
    """A result, and the least and greatest real numbers that it can stand for."""
    return [shape, limits, limits]


def along_axis(c: InferenceContext, shape: Shape, axis: int, *limits: Input) -> Shape:
    """Check inputs that hold a number for each slice of ``shape`` along ``axis``, or just one if that is -1.

    Gives their shape.
    """
    if axis == -1:
        c.scalars(*limits)
        return SCALAR
    c.require(axis >= 0, "the quantization axis must be -1 or more, but is {}", axis, code=Code.INVALID_ATTR)
    slices = shape[c.axis(axis, shape.rank, "the quantization axis")]
    for each in limits:
        slices = c.same(each.ranked(1)[0], slices, f"the length of '{each.name}' and the size of axis {axis}")
    return Shape(slices)


def sliced(shape: Shape, axis: int, limits: Shape) -> Shape:
    """``shape``, with the size of ``axis`` taken from ``limits``, the result of `along_axis`."""
    return shape if axis == -1 else shape.replaced(axis, limits[0])


def check_scalars_after(c: InferenceContext, last: Input) -> None:
    """Check the ends of the ranges, which are all the inputs that follow ``last``."""
    c.scalars(*c.operands[last.port + 1 :])
