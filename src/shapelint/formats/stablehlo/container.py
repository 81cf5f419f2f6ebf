"""The header and the tables of a file of MLIR bytecode, which are the same for every dialect."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from shapelint.formats.stablehlo.cursor import Cursor
from shapelint.formats.stablehlo.errors import UnsupportedModuleError

MAGIC = b"ML\xefR"
MAX_NAME = 1024
"""Bytes in the name of the producer, a dialect, an op or a function."""


class Since(IntEnum):
    """The version of the bytecode that brought each change."""

    DIALECT_VERSIONS = 1
    REGION_SECTIONS = 2
    USE_LIST_ORDERS = 3
    OPTIONAL_ARGUMENT_LOCATIONS = 4
    OP_NAME_COUNT = 4
    PROPERTIES = 5


NEWEST_VERSION = 6


class Section(IntEnum):
    STRINGS = 0
    DIALECTS = 1
    ENTRIES = 2
    ENTRY_SIZES = 3
    IR = 4
    RESOURCES = 5
    RESOURCE_SIZES = 6
    DIALECT_VERSION = 7
    PROPERTIES = 8


_REQUIRED = (Section.STRINGS, Section.DIALECTS, Section.ENTRIES, Section.ENTRY_SIZES, Section.IR)


class OpName(NamedTuple):
    name: str
    is_registered: bool
    """Whether the writer knew the op, and so wrote its properties in the op's own layout."""


class EncodedEntry(NamedTuple):
    """An attribute or a type that is still encoded."""

    dialect: str
    is_binary: bool
    """If not, it is spelled in MLIR's assembly syntax."""
    content: Cursor


class Container:
    def __init__(self, data: memoryview) -> None:
        cursor = Cursor.over(data)
        self.version = _read_version(cursor)
        self.producer = _read_producer(cursor)
        self.header = data[: len(data) - cursor.remaining]
        sections = _read_sections(cursor)
        self.sections = {key: content.copy().rest() for key, content in sections.items()}
        self.ir = sections[Section.IR]
        self._strings = _read_strings(sections[Section.STRINGS])
        self._texts: dict[int, str] = {}
        self.dialects = self._read_dialects(sections[Section.DIALECTS])
        self.op_names = self._read_op_names(sections[Section.DIALECTS])
        self.attributes, self.types = self._read_entries(sections[Section.ENTRY_SIZES], sections[Section.ENTRIES])
        self.properties = _read_properties(sections[Section.PROPERTIES]) if Section.PROPERTIES in sections else ()

    def string(self, cursor: Cursor) -> str:
        index = cursor.varint()
        if index not in self._texts:
            self._texts[index] = _text(cursor.entry(self._strings, "string", index))
        return self._texts[index]

    def _name(self, cursor: Cursor, flagged_since: Since) -> tuple[str, bool]:
        index, flag = cursor.flagged() if self.version >= flagged_since else (cursor.varint(), False)
        name = cursor.entry(self._strings, "string", index)
        if len(name) > MAX_NAME:
            raise UnsupportedModuleError(f"the name of a dialect or an op is longer than {MAX_NAME:,} bytes")
        return _text(name), flag

    def _read_dialects(self, cursor: Cursor) -> tuple[str, ...]:
        def dialect() -> str:
            name, has_version = self._name(cursor, Since.DIALECT_VERSIONS)
            if has_version:
                cursor.section()  # only dialects that are not decoded here have one
            return name

        return cursor.items(dialect)

    def _groups(self, cursor: Cursor) -> Iterator[str]:
        """The dialect of each group in the rest of a section. The caller reads the group's items."""
        while cursor.remaining:
            cursor.admit(1)
            yield cursor.entry(self.dialects, "dialect")

    def _read_op_names(self, cursor: Cursor) -> list[OpName]:
        if self.version >= Since.OP_NAME_COUNT:
            cursor.varint()  # a hint for allocation
        return [
            OpName(f"{dialect}.{name}", is_registered)
            for dialect in self._groups(cursor)
            for name, is_registered in cursor.items(lambda: self._name(cursor, Since.PROPERTIES))
        ]

    def _read_entries(self, sizes: Cursor, content: Cursor) -> tuple[list[EncodedEntry], list[EncodedEntry]]:
        attribute_count = sizes.varint()
        type_count = sizes.varint()
        entries = [
            EncodedEntry(dialect, is_binary, content.part(size))
            for dialect in self._groups(sizes)
            for size, is_binary in sizes.items(sizes.flagged)
        ]
        if len(entries) != attribute_count + type_count:
            raise sizes.damage(f"there are {len(entries)} attributes and types, not {attribute_count + type_count}")
        return entries[:attribute_count], entries[attribute_count:]


def _text(data: memoryview) -> str:
    return str(data, "utf-8", "backslashreplace")


def _read_version(cursor: Cursor) -> int:
    if cursor.view(min(len(MAGIC), cursor.remaining)) != MAGIC:
        raise UnsupportedModuleError("it is not MLIR bytecode")
    version = cursor.varint()
    if version > NEWEST_VERSION:
        raise UnsupportedModuleError(f"its bytecode has version {version}, and the newest known is {NEWEST_VERSION}")
    return version


def _read_producer(cursor: Cursor) -> str:
    terminator = re.search(b"\0", cursor.copy().rest()[: MAX_NAME + 1])
    if not terminator:
        raise cursor.damage("the producer's name does not end")
    return _text(cursor.view(terminator.end())[:-1])


def _read_sections(cursor: Cursor) -> dict[int, Cursor]:
    sections: dict[int, Cursor] = {}
    while cursor.remaining:
        section_id, content = cursor.section()
        if section_id > max(Section) or section_id in sections:
            raise content.damage(f"section {section_id} is unknown or repeated")
        sections[section_id] = content
    for required in _REQUIRED:
        if required not in sections:
            raise cursor.damage(f"section {required.value} is missing")
    return sections


def _read_strings(cursor: Cursor) -> list[memoryview]:
    """The sizes come first, in reverse order, and count a null byte at the end of each string."""
    sizes = cursor.items(cursor.varint)
    strings = [cursor.view(size)[:-1] for size in reversed(sizes)]
    cursor.expect_end("the strings")
    return strings


def _read_properties(cursor: Cursor) -> tuple[Cursor, ...]:
    properties = cursor.items(lambda: cursor.part(cursor.varint()))
    cursor.expect_end("the properties")
    return properties
