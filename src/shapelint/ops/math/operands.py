"""Inputs that several families of ops read alike."""

from collections.abc import Sequence

from shapelint.refiner import InferenceContext, Key
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, all_of, ge, lt


def size_from(c: InferenceContext, key: Key, least: int = 0) -> Dim:
    """The size that a scalar input gives."""
    size: Dim = c.scalar(key)
    c.require(ge(size, least), "input '{}' must be at least {}, but is {}", c.label(key), least, size)
    return c.fresh() if size is UNKNOWN else size


def merge_unless_scalar(c: InferenceContext, shapes: Sequence[Shape], what: str) -> Shape:
    """The one shape of inputs of which any may be a scalar instead."""
    if shaped := [shape for shape in shapes if shape.rank]:
        return c.merge_all(shaped, what)
    return UNKNOWN_SHAPE if UNKNOWN_SHAPE in shapes else SCALAR


def require_below(c: InferenceContext, key: Key, limit: Dim) -> None:
    """Check that each known element of an input is an index into ``limit`` things."""
    for index in c.tensor(key).value or ():
        message = "input '{}' holds {}, which is out of range for a size of {}"
        c.require(all_of(ge(index, 0), lt(index, limit)), message, c.label(key), index, limit)
