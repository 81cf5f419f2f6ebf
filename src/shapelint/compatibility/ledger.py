"""Which parts of an inventory are compared. A field that no function is marked for is reported as not compared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from shapelint.compatibility.changes import NotCompared

_F = TypeVar("_F", bound=Callable[..., Any])

_COMPARED: defaultdict[type, set[str]] = defaultdict(set)


def compares(record: type, *fields: str) -> Callable[[_F], _F]:
    """Marks the function that compares these fields of a record, or else reports them as not compared."""
    _COMPARED[record].update(fields)
    return lambda function: function


def unaccounted(part: object, place: tuple[str, ...] = ()) -> Iterator[NotCompared]:
    """The keys that were not read, and the fields that were read and that nothing compares."""
    if isinstance(part, Mapping):
        for name, each in part.items():
            yield from unaccounted(each, (*place, name))
    elif isinstance(part, list):
        for each in part:
            yield from unaccounted(each, place)
    elif isinstance(part, tuple) and hasattr(part, "_fields"):
        for field, value in zip(part._fields, part):
            if field == "unknown":
                yield from (_unknown(key, place) for key in value)
            elif field in _COMPARED[type(part)]:
                yield from unaccounted(value, (*place, field))
            else:
                yield _unknown(field, place)


def _unknown(key: str, place: tuple[str, ...]) -> NotCompared:
    return NotCompared(f"'{'.'.join((*place, key))}'", "this version of shapelint has no comparison for that")


def unrecorded(part: str, before: object, after: object) -> NotCompared:
    """The outcome for a part that one side or both did not record."""
    if before is None and after is None:
        return NotCompared(part, "neither side records that")
    return NotCompared(part, f"the {'old' if before is None else 'new'} side does not record that")
