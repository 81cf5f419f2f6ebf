"""The protobuf binary encoding, for the passes that must not decode a whole message."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from mmap import mmap

Buffer: TypeAlias = "bytes | mmap"

MAX_DEPTH = 100
"""How deep messages may nest, as in protobuf's own binary readers."""

VARINT, FIXED64, DELIMITED, START_GROUP, END_GROUP, FIXED32 = range(6)
_WIDTHS = {FIXED64: 8, FIXED32: 4}


class WireError(ValueError):
    """Bytes that are not a field."""

    def __init__(self, offset: int) -> None:
        super().__init__(f"no field can begin at byte {offset}")
        self.offset = offset


def varint(number: int) -> bytes:
    if 0 <= number < 0x80:
        return number.to_bytes(1, "little")
    number &= 0xFFFF_FFFF_FFFF_FFFF
    digits = bytearray()
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def tag(number: int, wire_type: int) -> bytes:
    return varint(number << 3 | wire_type)


def delimited(field_tag: bytes, content: bytes) -> bytes:
    size = len(content)
    if size < 0x80:  # the usual case: the length takes one byte
        return b"%b%c%b" % (field_tag, size, content)
    return field_tag + varint(size) + content


def read_varint(data: Buffer, start: int) -> tuple[int, int]:
    """The number at ``start``, and where it ends."""
    number = 0
    for index, byte in enumerate(data[start : start + 10]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, start + index + 1
    raise WireError(start)


def fields(data: Buffer, start: int, end: int, depth: int = 0) -> Iterator[tuple[int, int, int, int, int]]:
    """Each field's number and wire type, and the offsets of its tag, its content and its end.

    If the message is truncated, the end offset of its last field is greater than ``end``.
    """
    while start < end:
        key, content = data[start], start + 1
        if key > 0x7F:
            key, content = read_varint(data, start)
        number, wire_type = key >> 3, key & 7
        if wire_type == DELIMITED:
            size, content = read_varint(data, content)
            stop = content + size
        elif wire_type == VARINT:
            stop = read_varint(data, content)[1]
        elif wire_type in _WIDTHS:
            stop = content + _WIDTHS[wire_type]
        elif wire_type == START_GROUP and depth < MAX_DEPTH:
            stop = _end_of_group(data, number, content, end, depth + 1)
        elif wire_type == END_GROUP and depth:
            stop = content
        else:
            raise WireError(start)
        if not number:
            raise WireError(start)
        yield number, wire_type, start, content, stop
        start = stop


def _end_of_group(data: Buffer, number: int, start: int, end: int, depth: int) -> int:
    """A group has no length. It runs to a closing tag of its own number."""
    for inner, wire_type, head, _, stop in fields(data, start, end, depth):
        if wire_type == END_GROUP:
            if inner != number:
                raise WireError(head)
            return stop
    raise WireError(start - 1)
