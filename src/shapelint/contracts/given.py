"""The tensors of a request, from the arrays and nested lists that a caller gives.

NumPy is never imported. An array is read through its own methods, so no Python loop goes over its numbers.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

from shapelint.types import MAX_RANK, DType
from shapelint.types.limits import Key, integer_limits

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "bool": (bool,),
    "int": (int,),
    "uint": (int,),
    "quantized": (int,),
    "float": (float, int),
    "complex": (complex, float, int),
    "string": (str, bytes),
}
"""For each kind of dtype, what a list may hold."""
_STRUCT_CODES = {"float16": "e", "float32": "f"}
_ARRAYS_OF_STRINGS = "SUTO"
MAX_LISTED_ELEMENTS = 2**28
"""Rows may all be one list, so a small object can stand for more elements than memory holds."""


class Misfit(Exception):
    """A value does not fit. The message is the rest of a sentence that starts with the input."""


class Given(NamedTuple):
    """A dense tensor whose elements suit its dtype."""

    dtype: DType | None
    shape: tuple[int, ...]
    elements: Any
    """In row-major order: a flat list, or a flat array."""

    def column(self, index: int, count: int) -> Given:
        elements = self.elements[index::count]
        return Given(self.dtype, (len(elements),), elements)

    def extremes(self) -> tuple[float, float]:
        """The least and the greatest element as the dtype stores them, or NaN. There must be an element."""
        elements = self.elements
        if not isinstance(elements, list):
            return elements.min().item(), elements.max().item()
        if self.dtype and self.dtype.kind == "float" and any(map(math.isnan, elements)):
            return math.nan, math.nan
        return _stored(min(elements), self.dtype), _stored(max(elements), self.dtype)

    def keys(self) -> set[Key]:
        distinct = set(self.elements if isinstance(self.elements, list) else self.elements.tolist())
        return {each.encode() if isinstance(each, str) else each for each in distinct}


def read_given(value: object, dtype: DType | None) -> Given:
    """Read one input's value, or raise `Misfit`. An array must have exactly ``dtype``, and a list must fit it."""
    if not hasattr(value, "__array__"):
        return _read_lists(value, dtype)
    array = _as_array(value)
    holds_strings = array.dtype.kind in _ARRAYS_OF_STRINGS
    if holds_strings and dtype and dtype.kind == "string":
        return Given(dtype, array.shape, _checked(array.ravel().tolist(), dtype))
    if dtype and array.dtype.name != dtype.name:
        found = "string" if holds_strings and array.dtype.kind != "O" else array.dtype.name
        raise Misfit(f"is {found}, and must be {dtype}")
    return Given(dtype, array.shape, array.reshape(-1))


def _as_array(value: Any) -> Any:
    try:
        return value.__array__()
    except Exception as error:  # each library has its own exception, as for a traced tensor
        raise Misfit(f"is a {type(value).__name__} whose elements cannot be read") from error


def _read_lists(value: object, dtype: DType | None) -> Given:
    """Flatten nested lists one level at a time, so that each step is a single pass in C."""
    shape: list[int] = []
    level: list[Any] = [value]
    sizes = _first_sizes(value)
    if max(accumulate(sizes, operator.mul), default=1) > MAX_LISTED_ELEMENTS:
        raise Misfit(f"cannot be checked, since it has more than {MAX_LISTED_ELEMENTS:,} elements in lists")
    for _ in sizes:
        level = _without_arrays(level)
        are_lists = all(issubclass(kind, list | tuple) for kind in set(map(type, level)))
        if not are_lists:
            raise Misfit(f"is ragged: axis {len(shape) - 1} has both lists and single values")
        lengths = sorted(set(map(len, level)))
        if len(lengths) > 1:
            raise Misfit(f"is ragged: axis {len(shape)} has both size {lengths[0]} and size {lengths[-1]}")
        shape.append(lengths[0])
        level = list(chain.from_iterable(level))
    level = _without_arrays(level)
    if any(issubclass(kind, list | tuple) for kind in set(map(type, level))):
        raise Misfit(f"is ragged: axis {len(shape) - 1} has both lists and single values")
    return Given(dtype, tuple(shape), _checked(level, dtype) if dtype else level)


def _first_sizes(value: Any) -> list[int]:
    """The shape of nested lists, going by their first element."""
    sizes: list[int] = []
    while len(sizes) <= MAX_RANK:
        if hasattr(value, "__array__"):
            return [*sizes, *_as_array(value).shape]
        if not isinstance(value, list | tuple):
            return sizes
        if not value:
            return [*sizes, 0]
        sizes.append(len(value))
        value = value[0]
    raise Misfit(f"has more than {MAX_RANK} dimensions")


def _without_arrays(items: list[Any]) -> list[Any]:
    if not any(hasattr(kind, "__array__") for kind in set(map(type, items))):
        return items
    return [_as_array(each).tolist() if hasattr(each, "__array__") else each for each in items]


def _checked(elements: list[Any], dtype: DType) -> list[Any]:
    allowed, kinds = _PYTHON_TYPES.get(dtype.kind, ()), set(map(type, elements))
    wrong = {kind for kind in kinds if not issubclass(kind, allowed) or (kind is bool and dtype.kind != "bool")}
    if wrong:
        first = next(each for each in elements if type(each) in wrong)
        raise Misfit(f"holds {_spell(first)}, and must be {dtype}")
    if elements and dtype.is_integer:
        _require_within(elements, integer_limits(dtype), dtype)
    elif int in kinds and dtype.kind == "float":
        _require_within([each for each in elements if type(each) is int], (-(2**63), 2**63 - 1), dtype)
    elif str in kinds:
        _require_text(each for each in elements if isinstance(each, str))
    return elements


def _require_within(numbers: Sequence[int], limits: tuple[int, int], dtype: DType) -> None:
    for number in (min(numbers), max(numbers)):
        if not limits[0] <= number <= limits[1]:
            raise Misfit(f"holds {_spell(number)}, which is too large an integer for {dtype}")


def _require_text(strings: Iterable[str]) -> None:
    try:
        "".join(strings).encode()
    except UnicodeEncodeError:
        raise Misfit("holds a string that is not valid Unicode") from None


def _spell(element: object) -> str:
    if isinstance(element, int) and element.bit_length() > 128:
        return f"a number of {element.bit_length()} bits"
    if element is None or isinstance(element, int | float | complex):
        return repr(element)
    return "a string" if isinstance(element, str | bytes) else f"a {type(element).__name__}"


def _stored(number: float, dtype: DType | None) -> float:
    """``number`` rounded to a float dtype."""
    if dtype is None or (code := _STRUCT_CODES.get(dtype.name)) is None:
        return number
    try:
        rounded: float = struct.unpack(f"<{code}", struct.pack(f"<{code}", number))[0]
    except OverflowError:
        return math.copysign(math.inf, number)
    return rounded
