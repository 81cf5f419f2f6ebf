"""Checking the elements of an input or a feature against its range and vocabulary, and choosing valid ones."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from shapelint.contracts.given import Given
from shapelint.contracts.inputs import Values
from shapelint.diagnostics import pluralize
from shapelint.errors import UsageError
from shapelint.types import UNKNOWN, DType
from shapelint.types.limits import OPEN_RANGE, Key, Limit, Range, limit_at, spell_key

Sizes = Mapping[str, int]
_DIGITS = 9
"""Enough to tell any two float32s apart."""


def misfits(values: Values, given: Given, sizes: Sizes) -> Iterator[str]:
    """The violations, each as the rest of a sentence that starts with the input or the feature."""
    if not len(given.elements):
        return
    if values.range:
        yield from _outside(values.range, given, sizes, "")
    for index, ends in enumerate(columns := values.ranges or ()):
        if ends != OPEN_RANGE:
            yield from _outside(ends, given.column(index, len(columns)), sizes, f" in column {index}")
    if values.vocabulary is not None and (strange := given.keys() - values.vocabulary):
        size = pluralize(len(values.vocabulary), "key")
        yield f"holds {spell_key(min(strange))[:80]}, which is not in its vocabulary of {size}"


def _outside(ends: Range, given: Given, sizes: Sizes, place: str) -> Iterator[str]:
    least, greatest = given.extremes()
    for end, element, sign, word in ((ends[0], least, -1, "least"), (ends[1], greatest, 1, "greatest")):
        if end is UNKNOWN:
            continue
        limit = limit_at(end, sizes)
        if not isinstance(limit, int | float):
            yield f"cannot be checked, since its {word} value is {end}, which the request does not settle"
        elif not sign * element <= sign * limit:  # negated, so that NaN fails too
            stated = _spell(limit) if limit == end else f"{end}, which is {limit}"
            yield f"holds {_spell(element)}{place}, but its {word} value may be {stated}"
            return


def _spell(number: float) -> str:
    return f"{number:.{_DIGITS}g}" if isinstance(number, float) else str(number)


def fitting_elements(values: Values, dtype: DType | None, count: int, sizes: Sizes) -> list[object]:
    """``count`` elements in row-major order, each as near to zero as it may be."""
    row = [_element(values, ends, dtype, sizes) for ends in values.ranges or [values.range or OPEN_RANGE]]
    return row * (count // len(row))


def _element(values: Values, ends: Range, dtype: DType | None, sizes: Sizes) -> object:
    low, high = _number(ends[0], sizes, -math.inf), _number(ends[1], sizes, math.inf)
    if values.vocabulary:
        fitting = [key for key in values.vocabulary if isinstance(key, bytes) or low <= key <= high]
        return _as_text(min(fitting or values.vocabulary))
    number = min(max(0, low), high)
    match dtype.kind if dtype else "float":
        case "string":
            return ""
        case "bool":
            return False
        case "float" | "complex":
            return float(number)
        case "handle":
            raise UsageError(f"no example was found: a list cannot hold a {dtype}")
    return number


def _number(end: Limit, sizes: Sizes, if_open: float) -> float:
    limit = limit_at(end, sizes)
    return limit if isinstance(limit, int | float) else if_open


def _as_text(key: Key) -> object:
    """``key`` as text if possible, since JSON cannot hold bytes."""
    try:
        return key.decode() if isinstance(key, bytes) else key
    except UnicodeDecodeError:
        return key
