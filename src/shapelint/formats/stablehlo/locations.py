"""Where in the user's program an op comes from. Ops share parts of their stacks, which are joined on demand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from attrs import field, frozen

from shapelint.formats.stablehlo.container import Container
from shapelint.formats.stablehlo.cursor import Cursor
from shapelint.formats.stablehlo.entries import Entries

MAX_PARTS = 1000
"""How many parts of a location are looked at. Through sharing, a few bytes may stand for any number."""

# The codes of the builtin dialect's locations.
_CALL_SITE, _POSITION, _FUSED, _FUSED_WITH_METADATA, _NAMED, _RANGE = 10, 11, 12, 13, 14, 22


class FilePosition(NamedTuple):
    file: str
    line: int = 0
    column: int = 0


class StackFrame(NamedTuple):
    function: str | None
    file: str
    line: int
    column: int


@frozen(eq=False)
class Location:
    """A position, a name for its one part, or a sequence of parts. An unknown location has none of these."""

    name: str | None = None
    position: FilePosition | None = None
    parts: tuple[Location, ...] = field(default=(), repr=False)

    def names(self) -> tuple[str, ...]:
        """The labels that are not those of frames, outermost first, such as ``jit(f)/dense/dot_general``."""
        return tuple(part.name for part, _ in self._walk() if part.name is not None and not part.parts[0].position)

    def frames(self) -> tuple[StackFrame, ...]:
        """The stack, innermost call first."""
        return tuple(StackFrame(whole.name, *part.position) for part, whole in self._walk() if part.position)

    def _walk(self) -> Iterator[tuple[Location, Location]]:
        """Each part in preorder, with what it is a part of."""
        pending = [(self, NOWHERE)]
        room = MAX_PARTS
        while pending:
            part, whole = pending.pop()
            yield part, whole
            taken = part.parts[:room]
            room -= len(taken)
            pending += [(inner, part) for inner in reversed(taken)]


NOWHERE = Location()


class _Encoded(NamedTuple):
    name: str | None = None
    position: FilePosition | None = None
    parts: tuple[int, ...] = ()


class Locations:
    """The locations in a module's table of attributes. A stack nests as deep as it is long, so nothing recurses."""

    def __init__(self, container: Container, entries: Entries) -> None:
        self._container = container
        self._entries = entries
        self._decoded: dict[int, Location] = {}

    def read(self, cursor: Cursor) -> Location:
        root = cursor.varint()
        pending = [root]
        unfinished: dict[int, _Encoded] = {}
        while pending:
            index = pending[-1]
            if index in self._decoded:
                pending.pop()
            elif index in unfinished:
                name, position, parts = unfinished.pop(index)
                self._decoded[index] = Location(name, position, tuple(self._decoded[part] for part in parts))
            else:
                unfinished[index] = encoded = self._parse(cursor, index)
                if any(part in unfinished for part in encoded.parts):
                    raise cursor.damage(f"location {index} contains itself")
                pending += encoded.parts
        return self._decoded[root]

    def _parse(self, reference: Cursor, index: int) -> _Encoded:
        entry = reference.entry(self._container.attributes, "location", index)
        if entry.dialect != "builtin" or not entry.is_binary:
            return _Encoded()
        cursor = entry.content.copy()
        code = cursor.varint()
        if code == _CALL_SITE:
            return _Encoded(parts=cursor.repeat(2, cursor.varint))  # the callee, then the caller
        if code in (_FUSED, _FUSED_WITH_METADATA):
            return _Encoded(parts=cursor.items(cursor.varint))
        if code == _NAMED:
            return _Encoded(name=self._entries.text(cursor), parts=(cursor.varint(),))
        if code == _POSITION:
            return _Encoded(position=FilePosition(self._entries.text(cursor), cursor.varint(), cursor.varint()))
        if code == _RANGE:
            file = self._entries.text(cursor)
            start = cursor.items(cursor.varint)[:2]
            return _Encoded(position=FilePosition(file, *start))
        return _Encoded()
