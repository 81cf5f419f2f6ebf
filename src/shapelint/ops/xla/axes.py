"""The lists of axes that XLA's ops take."""

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.rules import InferenceContext
from shapelint.types import Shape


def check_axes(c: InferenceContext, axes: Sequence[int], shape: Shape, what: str) -> None:
    """Axes must be distinct, and never count from the end. ``what`` is a plural noun phrase."""
    fits = all(axis >= 0 and (shape.rank is None or axis < shape.rank) for axis in axes)
    message = "{} must be distinct axes of {}, but are {}"
    c.require(fits and len(set(axes)) == len(axes), message, what, shape, list(axes), code=Code.INVALID_ATTR)
