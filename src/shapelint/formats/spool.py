"""Encoded messages that are read and put together piece by piece, so that large ones are never in memory."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, TypeAlias

from attrs import frozen

from shapelint.errors import LoadError
from shapelint.formats.content import LARGE
from shapelint.proto import wire
from shapelint.proto.layout import Field

Span: TypeAlias = range
"""The offsets of some bytes in a `Spool`."""
Pieces: TypeAlias = Sequence[bytes | Span]
"""An encoded message. Each piece of one that is to be taken apart holds whole fields."""

_CHUNK = 1 << 20
_LONGEST_HEAD = 20
"""A tag and a length, or a tag and a number."""


class Spool:
    """Bytes that only grow. They move from memory to an unnamed temporary file once there are many."""

    def __init__(self) -> None:
        self._file: IO[bytes] = BytesIO()

    def append(self, stream: IO[bytes]) -> Span:
        start = self._file.seek(0, 2)
        try:
            while chunk := stream.read(_CHUNK):
                if isinstance(self._file, BytesIO) and self._file.tell() + len(chunk) > LARGE:
                    self._move_to_disk(self._file.getvalue())
                self._file.write(chunk)
            self._file.flush()
        except OSError as error:
            raise LoadError(f"cannot keep the weights in a temporary file: {error}") from None
        return range(start, self._file.tell())

    def _move_to_disk(self, held: bytes) -> None:
        """A ``SpooledTemporaryFile`` lets go of its memory first, and so loses the model if the disk is full."""
        file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        file.write(held)
        file.flush()
        self._file = file

    def read(self, span: Span) -> bytes:
        self._file.seek(span.start)
        return self._file.read(len(span))

    def chunks(self, pieces: Pieces) -> Iterable[bytes]:
        """They can be gone through more than once."""
        return _Chunks(self, pieces)

    def contents(self, message: Iterable[Span], field: Field) -> list[Span]:
        """Each occurrence of a field. Those of a singular one together make up its value."""
        return [content for key, _, content in self._fields(message) if key == (field.number, wire.DELIMITED)]

    def replaced(self, message: Iterable[Span], changes: Mapping[Field, Iterable[Pieces]]) -> Pieces:
        """``message`` with new occurrences of some fields, which stand in order of number among the others."""
        replaced = {(field.number, wire.DELIMITED) for field in changes}
        pending = sorted(changes, key=lambda field: field.number)
        pieces: list[bytes | Span] = []
        for key, whole, _ in self._fields(message):
            while pending and pending[0].number <= key[0]:
                field = pending.pop(0)
                pieces += _occurrences(field, changes[field])
            if key not in replaced:
                pieces.append(whole)
        for field in pending:
            pieces += _occurrences(field, changes[field])
        return pieces

    def _fields(self, message: Iterable[Span]) -> Iterator[tuple[tuple[int, int], Span, Span]]:
        """Each field's number and wire type, the whole of it, and its content."""
        for rest in message:
            while rest:
                try:
                    number, wire_type, _, content, stop = next(wire.fields(self.read(rest[:_LONGEST_HEAD]), 0, 1))
                except wire.WireError:
                    raise LoadError(f"the graph has a field at byte {rest.start} that cannot be copied") from None
                yield (number, wire_type), rest[:stop], rest[content:stop]
                rest = rest[stop:]


@frozen
class _Chunks:
    spool: Spool
    pieces: Pieces

    def __iter__(self) -> Iterator[bytes]:
        for piece in self.pieces:
            if isinstance(piece, bytes):
                yield piece
            else:
                yield from (self.spool.read(piece[at : at + _CHUNK]) for at in range(0, len(piece), _CHUNK))


def _occurrences(field: Field, values: Iterable[Pieces]) -> Iterator[bytes | Span]:
    for value in values:
        yield field.tag + wire.varint(sum(map(len, value)))
        yield from value
