"""Reading plain JSON data. It may come from any file, so nothing about it is taken on trust."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from shapelint.errors import LoadError, UsageError

_T = TypeVar("_T")

_JSON_NAMES = {dict: "an object", list: "a list", str: "a string", int: "an integer", bool: "true or false"}
_COMMENT_MARKS = ("_", "$", "//", "#")


class Members:
    """A JSON object whose members are taken one by one, so that the unread ones can be reported."""

    def __init__(self, plain: Any) -> None:
        self._left: dict[str, Any] = dict(typed(plain, dict))

    def take(self, key: str, read: Callable[[Any], _T], *default: _T) -> _T:
        """With a default, the member may be absent or null."""
        if default and self._left.get(key) is None:
            self.skip(key)
            return default[0]
        if key not in self._left:
            raise LoadError(f"'{key}' is missing")
        with within(key):
            return read(self._left.pop(key))

    def skip(self, *keys: str) -> None:
        """Pass over members that say nothing which a client or a loader relies on."""
        for key in keys:
            self._left.pop(key, None)

    def unknown(self) -> tuple[str, ...]:
        """The keys that are left, but for comments."""
        return tuple(key for key in map(str, self._left) if not key.startswith(_COMMENT_MARKS))


def typed(value: Any, kind: type[_T]) -> _T:
    if type(value) is not kind:
        raise LoadError(f"expected {_JSON_NAMES[kind]}")
    return value


def text(value: Any) -> str:
    return typed(value, str)


def text_or_null(value: Any) -> str | None:
    return None if value is None else text(value)


def flag(value: Any) -> bool:
    return typed(value, bool)


def list_of(read: Callable[[Any], _T]) -> Callable[[Any], list[_T]]:
    return lambda items: list(map(read, typed(items, list)))


def table_of(read: Callable[[str, Any], _T]) -> Callable[[Any], dict[str, _T]]:
    """A reader of an object keyed by names. A name may start like a comment, so a comment's value must be a string."""

    def read_table(table: Any) -> dict[str, _T]:
        found = {}
        for key, value in typed(table, dict).items():
            if not (text(key).startswith(_COMMENT_MARKS) and isinstance(value, str)):
                with within(key):
                    found[key] = read(key, value)
        return found

    return read_table


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put ``place`` before the message of whatever goes wrong."""
    try:
        yield
    except (LoadError, UsageError) as error:
        raise LoadError(f"{place}: {error}") from None
