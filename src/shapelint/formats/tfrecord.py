"""TFRecord files: each record is its length, a checksum of that, its data, and a checksum of those."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import BinaryIO

from shapelint.errors import LoadError
from shapelint.formats.checkpoint import checksum

_LENGTH_SIZE = 8
_CHECKSUM_SIZE = 4


def read_records(file: BinaryIO, max_bytes: int) -> Iterator[bytes | None]:
    """The data of each record, or ``None`` for one that would bring the total above ``max_bytes``, and is skipped.

    Raises `LoadError` at the first that is damaged. Like TensorFlow, it takes a header that is cut short for the end.
    """
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    while len(header := file.read(_LENGTH_SIZE + _CHECKSUM_SIZE)) == _LENGTH_SIZE + _CHECKSUM_SIZE:
        if checksum(header[:_LENGTH_SIZE]) != header[_LENGTH_SIZE:]:
            raise LoadError("its length does not match its checksum")
        length = int.from_bytes(header[:_LENGTH_SIZE], "little")
        if file.tell() + length + _CHECKSUM_SIZE > size:
            raise LoadError("it is cut short")
        if length > max_bytes:
            file.seek(length + _CHECKSUM_SIZE, os.SEEK_CUR)
            yield None
            continue
        max_bytes -= length
        data = file.read(length)
        if checksum(data) != file.read(_CHECKSUM_SIZE):
            raise LoadError("its data does not match its checksum")
        yield data
