"""Carrying edits over to a graph's text, which keeps its comments, its layout and the fields that are not known.

The old and the new message are compared in the binary format, and only the fields that differ are spelt anew.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from shapelint.errors import UsageError
from shapelint.formats.outline import Item, Outline, TextBlock, comments, line_end_of
from shapelint.formats.text import GraphParser
from shapelint.proto import message_class, wire
from shapelint.proto.layout import Field, MessageLayout, layout_of
from shapelint.proto.text import TextError

_INDENT = b"  "
_REST_OF_LINE = re.compile(rb"[ \t]*(?:#[^\r\n]*)?(?=\r?\n|\Z)")
_LINE_END = re.compile(rb"[ \t]*(?:\r?\n|\Z)")


class WholeText(GraphParser):
    """Keeps the weights, and lists the fields whose numbers it does not know."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.bulky = frozenset()
        self.unknown: list[str] = []

    def _admit_unknown(self, layout: MessageLayout, name: bytes, at: int) -> None:
        self.unknown.append(name.decode())


def spell(encoded: bytes, kind: str, *, one_line: bool = False) -> bytes:
    """The text of a binary message."""
    from google.protobuf.text_format import MessageToString

    message = message_class(kind).FromString(encoded)
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() != size:
        raise UsageError("the text would lose fields that shapelint cannot spell; save the model as a .pb file")
    return MessageToString(message, as_one_line=one_line).encode()


def edited_text(text: bytes, kind: str, new: bytes) -> bytes:
    """``text``, changed so as to spell the binary message ``new`` beside the unknown fields that it has."""
    before = WholeText(text)
    old = before.parse(kind)
    wanted = _canonical(new, kind)
    if _canonical(old, kind) == wanted:
        return text
    edited = _Editor(text).edited(layout_of(kind), old, new)
    after = WholeText(edited)
    try:
        is_faithful = _canonical(after.parse(kind), kind) == wanted and after.unknown == before.unknown
    except TextError:
        is_faithful = False
    if not is_faithful:
        raise UsageError("the edits cannot be written into the text without losing some of it or of them")
    return edited


class _Editor:
    def __init__(self, text: bytes) -> None:
        self._text = text
        self._outline = Outline(text)
        self._lines = self._outline.data  # as long as the text, and with a line feed at the end of every line
        self._line_end = line_end_of(text)
        self._edits: list[tuple[int, int, bytes]] = []

    def edited(self, layout: MessageLayout, old: bytes, new: bytes) -> bytes:
        self._edit_message(self._outline.root(layout), layout, old, new)
        pieces, kept_from = [], 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self._text[kept_from:start], text.replace(b"\n", self._line_end)]
            kept_from = max(kept_from, end)
        return b"".join([*pieces, self._text[kept_from:]])

    def _edit_message(self, block: TextBlock, layout: MessageLayout, old: bytes, new: bytes) -> None:
        old_fields, new_fields = _occurrences(old), _occurrences(new)
        for number in sorted({*old_fields, *new_fields}):
            olds, news = old_fields[number], new_fields[number]
            if olds == news:
                continue
            field = layout.by_number.get(number)
            items = [item for item in block.items if field and item.name == field.name]
            if field and items and len(items) == len(olds) and not any(item.is_list for item in items):
                self._edit_field(layout, field, items, olds, news)
            elif items:  # its values are not an item each
                self._replace(items[0], layout, b"".join(news))
                for item in items[1:]:
                    self._remove(item)
            else:
                self._append(block, layout, b"".join(news))

    def _edit_field(
        self, layout: MessageLayout, field: Field, items: list[Item], olds: list[bytes], news: list[bytes]
    ) -> None:
        kept: set[int] = set()
        previous = None
        for index, new in _aligned(field, olds, news):
            if index is None:
                if previous:
                    self._insert_after(previous, layout, new)
                else:
                    self._insert_before(items[0], layout, new)
                continue
            kept.add(index)
            previous, old = items[index], olds[index]
            if old == new:
                continue
            if block := self._outline.block_of(previous, field):
                self._edit_message(block, field.message, _content(old), _content(new))
            elif _canonical(old, layout.name) != _canonical(new, layout.name):
                self._replace(previous, layout, new)
        for index, item in enumerate(items):
            if index not in kept:
                self._remove(item)

    # Each of these takes whole fields of ``layout``, in the binary format

    def _replace(self, item: Item, layout: MessageLayout, fields: bytes) -> None:
        if not fields:
            self._remove(item)
            return
        indent = self._indent(item.start)
        is_one_line = self._lines.find(b"\n", item.start, item.end) < 0
        text = _spelt(fields, layout, None if is_one_line else indent)
        self._edits.append((item.start, item.end, self._comments(item, indent) + text))

    def _insert_before(self, item: Item, layout: MessageLayout, fields: bytes) -> None:
        indent = self._indent(item.start)
        if indent is None:
            self._insert(item.start, _spelt(fields, layout, None) + b" ")
        else:
            self._insert(item.start - len(indent), indent + _spelt(fields, layout, indent) + b"\n")

    def _insert_after(self, item: Item, layout: MessageLayout, fields: bytes) -> None:
        """A comment at the end of the item's line stays on it."""
        indent = self._indent(item.start)
        if indent is not None and (rest := _REST_OF_LINE.match(self._lines, item.end)):
            self._insert(rest.end(), b"\n" + indent + _spelt(fields, layout, indent))
        else:
            self._insert(item.end, b" " + _spelt(fields, layout, None))

    def _append(self, block: TextBlock, layout: MessageLayout, fields: bytes) -> None:
        indent = self._indent(block.end)
        if block.end == len(self._text):
            self._insert(block.end, b"\n" * (indent is None) + _spelt(fields, layout, b"") + b"\n")
        elif indent is None:
            self._insert(block.end, b" %b " % _spelt(fields, layout, None))
        else:
            self._insert(block.end - len(indent), indent + _INDENT + _spelt(fields, layout, indent + _INDENT) + b"\n")

    def _insert(self, at: int, text: bytes) -> None:
        self._edits.append((at, at, text))

    def _remove(self, item: Item) -> None:
        """Its lines go too, unless they have something else. Its comments stay."""
        indent = self._indent(item.start)
        kept = self._comments(item, indent)
        if indent is not None and (line_end := _LINE_END.match(self._lines, item.end)):
            self._edits.append((item.start - len(indent), line_end.end(), (indent + kept).removesuffix(indent)))
        else:
            self._edits.append((item.start, item.end, kept))

    def _comments(self, item: Item, indent: bytes | None) -> bytes:
        return b"".join(comment + b"\n" + (indent or b"") for comment in comments(self._outline, item.start, item.end))

    def _indent(self, at: int) -> bytes | None:
        """What is before ``at`` in its line, if that is blank."""
        start = at
        while start and self._lines[start - 1] in b" \t":
            start -= 1
        return self._lines[start:at] if not start or self._lines[start - 1] == ord("\n") else None


def _spelt(fields: bytes, layout: MessageLayout, indent: bytes | None) -> bytes:
    """On one line if there is no ``indent``."""
    text = spell(fields, layout.name, one_line=indent is None).rstrip()
    return text.replace(b"\n", b"\n" + (indent or b""))


def _aligned(field: Field, olds: Sequence[bytes], news: Sequence[bytes]) -> Iterator[tuple[int | None, bytes]]:
    """Each new value, with the index of the old one whose place it takes. Those indices rise."""
    indices: defaultdict[object, deque[int]] = defaultdict(deque)
    for index, old in enumerate(olds):
        indices[_identity(field, old)].append(index)
    pairs = [(same.popleft() if (same := indices[_identity(field, new)]) else None, new) for new in news]
    if field.type == "message" and field.message.is_map_entry:  # whose order means nothing
        pairs.sort(key=lambda pair: len(olds) if pair[0] is None else pair[0])
    reached = -1
    for found, new in pairs:
        if found is not None and found > reached:
            reached = found
            yield found, new
        else:
            yield None, new


def _identity(field: Field, value: bytes) -> object:
    """The name of a node or of a function, or the key of a map's entry. Other values go by their position."""
    if field.type != "message":
        return None
    if field.message.name == "FunctionDef":
        value = b"".join(_occurrences(_content(value))[field.message["signature"].number])
    elif field.message.name != "NodeDef" and not field.message.is_map_entry:
        return None
    return tuple(_occurrences(_content(value))[1])  # each of the three is the first field


def _occurrences(message: bytes) -> defaultdict[int, list[bytes]]:
    """The whole encoding of each field, by its number."""
    found = defaultdict(list)
    for number, _, head, _, stop in wire.fields(message, 0, len(message)):
        found[number].append(message[head:stop])
    return found


def _content(fields: bytes) -> bytes:
    return b"".join(fields[content:stop] for _, _, _, content, stop in wire.fields(fields, 0, len(fields)))


def _canonical(encoded: bytes, kind: str) -> bytes:
    return bytes(message_class(kind).FromString(encoded).SerializeToString(deterministic=True))
