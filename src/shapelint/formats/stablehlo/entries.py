"""Decoding the tables of attributes and types, whose entries refer to each other by index."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from attrs import Factory, define

from shapelint.formats.stablehlo.attributes import Attribute
from shapelint.formats.stablehlo.container import Container, EncodedEntry
from shapelint.formats.stablehlo.cursor import Cursor
from shapelint.formats.stablehlo.errors import UnsupportedModuleError
from shapelint.formats.stablehlo.types import Type, Unknown

T = TypeVar("T")

MAX_DEPTH = 32
MAX_EXPANSION = 1_000_000
"""Entries within one entry, counted as often as they occur. Comparing or printing it takes so many steps."""


Decoder: TypeAlias = Callable[[Cursor, "Entries"], T | None]
"""Reads what follows the code that begins an entry, and gives `None` for what it does not know."""


class Decoders(NamedTuple):
    """The decoders, by code."""

    attributes: Mapping[int, Decoder[Attribute]]
    types: Mapping[int, Decoder[Type]]


@define
class _Extent:
    depth: int = 1
    size: int = 1

    def include(self, inner: _Extent) -> None:
        self.depth = max(self.depth, inner.depth + 1)
        self.size += inner.size
        _check_depth(self.depth)
        if self.size > MAX_EXPANSION:
            raise UnsupportedModuleError(f"an attribute or a type has more than {MAX_EXPANSION:,} parts")


@define
class _Table(Generic[T]):
    what: str
    encoded: Sequence[EncodedEntry]
    decoders: Mapping[str, Mapping[int, Decoder[T]]]
    """By dialect and code."""
    decoded: dict[int, tuple[T | Unknown, _Extent]] = Factory(dict)
    unfinished: set[int] = Factory(set)


class Entries:
    """Each method reads an index from a cursor, and gives the entry, which is decoded the first time."""

    def __init__(self, container: Container, dialects: Mapping[str, Decoders]) -> None:
        self.string = container.string
        self._attributes = _Table("attribute", container.attributes, {n: d.attributes for n, d in dialects.items()})
        self._types = _Table("type", container.types, {n: d.types for n, d in dialects.items()})
        self._enclosing: list[_Extent] = []

    def attribute(self, cursor: Cursor) -> Attribute:
        return self._resolve(self._attributes, cursor, cursor.varint())

    def optional_attribute(self, cursor: Cursor) -> Attribute | None:
        index, is_present = cursor.flagged()
        return self._resolve(self._attributes, cursor, index) if is_present else None

    def text(self, cursor: Cursor) -> str:
        text = self.attribute(cursor)
        if not isinstance(text, str):
            raise cursor.damage("a name is not a string")
        return text

    def type(self, cursor: Cursor, index: int | None = None) -> Type:
        return self._resolve(self._types, cursor, cursor.varint() if index is None else index)

    def types(self, cursor: Cursor) -> tuple[Type, ...]:
        return cursor.items(lambda: self.type(cursor))

    def _resolve(self, table: _Table[T], reference: Cursor, index: int) -> T | Unknown:
        if index not in table.decoded:
            if index in table.unfinished:
                raise reference.damage(f"{table.what} {index} contains itself")
            table.unfinished.add(index)
            self._enclosing.append(_Extent())
            _check_depth(len(self._enclosing))
            value = self._decode(table, reference.entry(table.encoded, table.what, index))
            table.decoded[index] = value, self._enclosing.pop()
            table.unfinished.remove(index)
        value, extent = table.decoded[index]
        if self._enclosing:
            self._enclosing[-1].include(extent)
        return value

    def _decode(self, table: _Table[T], entry: EncodedEntry) -> T | Unknown:
        if entry.is_binary and entry.dialect in table.decoders:
            cursor = entry.content.copy()
            decoder = table.decoders[entry.dialect].get(cursor.varint())
            value = decoder(cursor, self) if decoder else None
            if value is not None:
                cursor.expect_end(f"the {table.what}")
                return value
        return Unknown(entry.dialect, entry.content.copy().rest())


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UnsupportedModuleError(f"attributes or types nest more than {MAX_DEPTH} deep")
