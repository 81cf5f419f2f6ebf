"""Checks of small operands and attrs that many families make alike."""

from collections.abc import Sequence
from typing import Any

from shapelint.diagnostics import Code
from shapelint.refiner import InferenceContext, Key
from shapelint.types import UNKNOWN, Dim, Shape, Value, eq, ge, lt


def attr_choice(c: InferenceContext, name: str, choices: Sequence[object], *, any_case: bool = False) -> Any:
    """An attr whose kernel, unlike its declaration, allows only ``choices``."""
    value = c.attr(name).lower() if any_case else c.attr(name)
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        c.fail("attr '{}' must be one of {}, but is {!r}", name, listed, c.attr(name), code=Code.INVALID_ATTR)
    return value


def attr_between(c: InferenceContext, name: str, low: float, high: float) -> None:
    if not low <= c.attr(name) <= high:
        c.fail("attr '{}' must be from {} to {}, but is {}", name, low, high, c.attr(name), code=Code.INVALID_ATTR)


def exactly(c: InferenceContext, size: Dim, wanted: Dim, what: str) -> None:
    """Check a size that the op fixes. ``what`` is a singular noun phrase."""
    c.require(eq(size, wanted), "{} must be {}, but is {}", what, wanted, size, code=Code.SHAPE_MISMATCH)


def at_least(c: InferenceContext, size: Dim, least: int, what: str) -> Dim:
    """``size``, which must be ``least`` or more. ``what`` is a singular noun phrase."""
    c.require(ge(size, least), "{} must be at least {}, but is {}", what, least, size)
    return size


def agreed_numbers(c: InferenceContext, shapes: Sequence[Shape], what: str) -> Shape:
    """Merge shapes that only the importer holds against each other. It compares the sizes that are numbers."""
    ranked = (shape for shape in shapes if shape.rank is not None)
    return c.merge_all([Shape.of([d if isinstance(d, int) else UNKNOWN for d in shape]) for shape in ranked], what)


def fixed_vector(c: InferenceContext, key: Key, length: int) -> Value:
    """The elements of an input that must be a vector of ``length``."""
    exactly(c, c.input(key, 1)[0], length, f"the length of input '{c.label(key)}'")
    return c.value(key) or (UNKNOWN,) * length


def check_positions(c: InferenceContext, key: Key, size: Dim) -> None:
    """Check that an input's elements, if they are constants, are positions along a dim of ``size``."""
    if positions := c.constants(key):
        for position in (min(positions), max(positions)):
            message = "input '{}' holds {}, which is out of range for size {}"
            c.require(position >= 0 and lt(position, size), message, c.label(key), position, size)
