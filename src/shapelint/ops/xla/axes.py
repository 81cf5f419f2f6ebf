"""The lists of axes that XLA's ops take."""

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    Shape,
    eq,
)


def check_axes(c: InferenceContext, axes: Sequence[int], shape: Shape, what: str) -> None:
    """Axes must be distinct, and never count from the end. ``what`` is a plural noun phrase."""
    fits = all(axis >= 0 and (shape.rank is None or axis < shape.rank) for axis in axes)
    message = "{} must be distinct axes of {}, but are {}"
    c.require(fits and len(set(axes)) == len(axes), message, what, shape, list(axes), code=Code.INVALID_ATTR)


def with_element_per_axis(c: InferenceContext, shape: Shape, elements: Input) -> Shape:
    """``shape``, checked to have an axis for each element of an input. The input need not be a vector."""
    count = elements.shape.size
    if shape.rank is None:
        return Shape.unknown(count if isinstance(count, int) else None)
    message = "input '{}' has {} elements, but must have one for each dim of the shape {}"
    c.require(eq(count, shape.rank), message, elements.name, count, shape, code=Code.RANK_MISMATCH)
    return shape
