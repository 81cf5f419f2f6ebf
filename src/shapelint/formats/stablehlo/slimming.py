"""A module without the elements of its large constants, so that a model's weights are never in memory."""

from __future__ import annotations

from itertools import groupby

from shapelint.formats.stablehlo.constants import MAX_KEPT_BYTES
from shapelint.formats.stablehlo.container import Container, EncodedEntry, Section

_TENSOR = 15
"""VHLO's code for a dense constant."""
_NOT_DECODED = (Section.RESOURCES, Section.RESOURCE_SIZES)


def without_large_constants(module: memoryview) -> bytes:
    """The same bytecode, in which each large constant has no bytes. Only this package's reader takes that."""
    container = Container(module)
    entries = [(entry, _slimmed(entry)) for entry in (*container.attributes, *container.types)]
    sizes = [_varint(len(container.attributes)), _varint(len(container.types))]
    for dialect, group in groupby(entries, lambda pair: pair[0].dialect):
        items = [_varint(len(content) << 1 | entry.is_binary) for entry, content in group]
        sizes += [_varint(container.dialects.index(dialect)), _varint(len(items)), *items]
    sections = {
        key: bytes(each) for key, each in container.sections.items() if key not in (*_NOT_DECODED, Section.ENTRIES)
    }
    sections[Section.ENTRY_SIZES] = b"".join(sizes)
    sections[Section.ENTRIES] = b"".join(content for _, content in entries)
    return b"".join([container.header, *(bytes([key]) + _varint(len(each)) + each for key, each in sections.items())])


def _slimmed(entry: EncodedEntry) -> bytes:
    cursor = entry.content.copy()
    if entry.dialect == "vhlo" and entry.is_binary and cursor.remaining > MAX_KEPT_BYTES and cursor.varint() == _TENSOR:
        type_index = cursor.varint()
        if cursor.varint() > MAX_KEPT_BYTES:
            return _varint(_TENSOR) + _varint(type_index) + _varint(0)
    return bytes(entry.content.copy().rest())


def _varint(number: int) -> bytes:
    """In the longest form, which holds any number."""
    return b"\0" + number.to_bytes(8, "little")
