"""Where the fields of a graph's text are, from the outermost message down to those of a node."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shapelint.formats.text import GraphParser
from shapelint.proto.layout import Field, MessageLayout
from shapelint.proto.text import BLANK

AROUND_NODES = ("MetaGraphDef", "GraphDef", "FunctionDefLibrary", "FunctionDef")

_HEAD = re.compile(rb"(\w+|\[[\w./ -]+\])%b(:?)%b" % (BLANK, BLANK))
_QUOTE_OR_COMMENT = re.compile(rb"""["']|#[^\n]*""")


class Item(NamedTuple):
    """A field's name with its value, or with its list of values."""

    name: str
    start: int
    value_start: int
    end: int
    is_list: bool
    block: TextBlock | None


class TextBlock(NamedTuple):
    items: list[Item]
    end: int
    """The offset of the closing bracket, or the end of the text."""


class Outline(GraphParser):
    """It takes only text that is known to parse."""

    def root(self, layout: MessageLayout) -> TextBlock:
        return self._block(layout, 0)

    def block_of(self, item: Item, field: Field) -> TextBlock | None:
        """The fields of a node, or of a message that has nodes. Few nodes are asked for, so those are read now."""
        is_node = field.type == "message" and field.message.name == "NodeDef"
        return self._block(field.message, item.value_start + 1) if is_node else item.block

    def _block(self, layout: MessageLayout, at: int) -> TextBlock:
        items = []
        while head := _HEAD.match(self.data, at := self._peek(at)[1]):
            field, value_start = layout.by_name.get(head[1]), head.end()
            is_list = self.data[value_start : value_start + 1] == b"["
            block = None
            if field and field.type == "message" and field.message.name in AROUND_NODES and not is_list:
                block = self._block(field.message, value_start + 1)
                end = block.end + 1
            else:
                end = self._values(None, value_start, bool(head[2]), 0, [])
            mark, following = self._peek(end)
            end = following + 1 if mark in (b",", b";") else end
            items.append(Item(head[1].decode(), at, value_start, end, is_list, block))
            at = end
        return TextBlock(items, at)


def comments(parser: GraphParser, start: int, end: int) -> Iterator[bytes]:
    """The comments in a span of the parser's text, which starts outside of any string."""
    while found := _QUOTE_OR_COMMENT.search(parser.data, start, end):
        if found[0].startswith(b"#"):
            yield found[0].removesuffix(b"\r")
            start = found.end()
        else:
            start = parser.string_pieces(found.start())[0][1]


def line_end_of(text: bytes) -> bytes:
    found = re.search(rb"\r?\n", text) or re.search(rb"\r", text)
    return found[0] if found else b"\n"
