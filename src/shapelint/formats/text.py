"""Graphs in the text format: shortcuts for what TensorFlow writes, the nodes' positions, and no weights."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from shapelint.errors import LoadError
from shapelint.formats.binary import decode
from shapelint.formats.foreign import not_a_graph
from shapelint.formats.weights import ELIDED_MARK, MAX_KEPT_BYTES, payload_fields
from shapelint.graph import Position
from shapelint.proto import Message
from shapelint.proto.layout import Field, MessageLayout, layout_of
from shapelint.proto.text import BLANK, PLAIN, ForeignFieldError, Parser, TextError
from shapelint.proto.wire import Buffer, delimited
from shapelint.types import MAX_VALUE_SIZE

_MAX_MEMOISED = 4096
"""The length of the longest attr that is looked for among the earlier ones."""


def _balanced(depth: int) -> bytes:
    """A pattern for text whose braces pair up. It heeds no strings or comments, so a match is only a guess."""
    return rb"[^{}]*(?:\{%b\}[^{}]*)*" % _balanced(depth - 1) if depth else rb"[^{}]*"


_NODE_HEAD = re.compile(rb"""\s*name: %b\s*op: %b((?:\s*input: %b)*)(?:\s*device: %b)?(?=\s*[\w}])""" % ((PLAIN,) * 4))
_ATTR = re.compile(rb"\s*attr \{(%b\})" % _balanced(5))
_NODE_NAME = re.compile(rb"node(?:_def)?\s*:?\s*.\Z")

_ROOTS = {
    b"node": "GraphDef", b"library": "GraphDef", b"versions": "GraphDef", b"debug_info": "GraphDef",
    b"meta_info_def": "MetaGraphDef", b"graph_def": "MetaGraphDef", b"saver_def": "MetaGraphDef",
    b"collection_def": "MetaGraphDef", b"signature_def": "MetaGraphDef", b"meta_graphs": "SavedModel",
    b"saved_model_schema_version": "SavedModel",
}  # fmt: skip
_ROOT = rb"(%b)(?:(?<=_version)|%b(?::%b)?[{<\[])" % (b"|".join(_ROOTS), BLANK, BLANK)
_NODE_WITH_OP = rb"""\bnode(?:_def)?[\s:\[]{0,9}[{<][^{}]{0,999}?\b(?:op\s*:\s*["']|attr[\s:]{0,9}\{\s*key\b)"""
_CONFLICT = rb"(?m)^(?:<{7}|={7}|>{7})(?!\S)"


def read_text(parser: GraphParser) -> tuple[str, Message]:
    """The name of the message that the parser's text spells, and its view."""
    data = parser.data
    first = re.match(BLANK + _ROOT, data)
    root = first or re.search(rb"(?m)^" + _ROOT, data)
    if not root and not re.search(_NODE_WITH_OP, data):
        raise not_a_graph(data, "text of some other kind")
    kind = _ROOTS[root[1]] if root else "GraphDef"
    try:
        view = decode(parser.parse(kind), kind)
    except TextError as error:
        evidence = re.search(_NODE_WITH_OP, data)
        if evidence or kind != "GraphDef":
            refuse_conflict(data)
        # Other formats have a field called 'node' too, and source code may quote a graph.
        if (root and evidence) or (first and not isinstance(error, ForeignFieldError)):
            raise LoadError(str(error)) from None
        raise not_a_graph(data, "text of some other kind") from None
    has_nodes = parser.node_spans or parser.function_node_spans
    if (parser.passed_over or not root) and not (has_nodes and re.search(_NODE_WITH_OP, data)):
        raise not_a_graph(data, "some other protobuf message")
    return kind, view


def refuse_conflict(data: Buffer) -> None:
    if marker := re.search(_CONFLICT, data):
        line = data[: marker.start()].count(b"\n") + 1
        raise LoadError(f"line {line}: a merge conflict is unresolved ({marker[0].decode()})")


class GraphParser(Parser):
    def __init__(self, data: Buffer) -> None:
        has_bare_returns = data.find(b"\n") < 0 <= data.find(b"\r")  # or the first comment would swallow the file
        super().__init__(bytes(data).replace(b"\r", b"\n") if has_bare_returns else data)
        self.bulky = payload_fields()
        self._node, self._tensor, self._function = map(layout_of, ("NodeDef", "TensorProto", "FunctionDef"))
        self._name, self._op, self._input, self._device, self._attr = map(self._node.by_number.__getitem__, range(1, 6))
        self._attrs: dict[bytes, bytes] = {}
        self._elided = False
        self.node_spans: list[tuple[int, int]] = []
        """Where the text between each top-level node's brackets starts and ends."""
        self.function_node_spans: list[tuple[int, int]] = []
        self._spans = self.node_spans

    def block(self, layout: MessageLayout, at: int, closer: bytes, depth: int) -> tuple[bytes, int]:
        if layout is self._node:
            self.strict = True
            content, end = self.read_node(at, closer, depth)
            self.strict = False
            self._spans.append((at, end - 1))
            return content, end
        if layout is self._function:
            self._spans = self.function_node_spans
            read = self.fields(layout, at, closer, depth, [])
            self._spans = self.node_spans
            return read
        if layout.name == "CollectionDef.Packed":
            return self._read_any(layout, at, closer, depth)
        content, end = self.fields(layout, at, closer, depth, [])
        if self._elided and layout is self._tensor:
            content, self._elided = content + ELIDED_MARK, False
        return content, end

    def _read_any(self, layout: MessageLayout, at: int, closer: bytes, depth: int) -> tuple[bytes, int]:
        """Text spells out the message that an ``Any`` holds. Of those, only assets matter."""
        parts = []
        if asset := re.compile(rb"\s*\[([\w.]+/tensorflow\.AssetFileDef)\][\s:]*\{").match(self.data, at):
            content, at = self.fields(layout_of("AssetFileDef"), asset.end(), b"}", depth + 1, [])
            parts = [delimited(layout["type_url"].tag, asset[1]), delimited(layout["value"].tag, content)]
        return self.fields(layout, at, closer, depth, parts)

    def read_node(self, at: int, closer: bytes, depth: int) -> tuple[bytes, int]:
        """Take what has TensorFlow's own spelling in large bites, and leave the rest to the general parser."""
        data, attrs = self.data, self._attrs
        if not (head := _NODE_HEAD.match(data, at)):
            return self.fields(self._node, at, closer, depth, [])
        name, op, inputs, _, device = head.groups()
        parts = [delimited(self._name.tag, name), delimited(self._op.tag, op)]
        seen = self._name.bit | self._op.bit
        if inputs:
            parts += [delimited(self._input.tag, source) for source in inputs.split(b'"')[1::2]]
        if device:
            parts.append(delimited(self._device.tag, device))
            seen |= self._device.bit
        at = head.end()
        while guess := _ATTR.match(data, at, at + _MAX_MEMOISED):
            text, at = guess[1], guess.end()
            if not (encoded := attrs.get(text)):
                content, end = self.fields(self._attr.message, guess.start(1), b"}", depth + 1, [])
                encoded = delimited(self._attr.tag, content)
                if end == at:  # only a guess that proved right is remembered
                    attrs[text] = encoded
                at = end
            parts.append(encoded)
        return self.fields(self._node, at, closer, depth, parts, seen)

    def skip_bulk(self, field: Field, at: int) -> int | None:
        if field.repeated:
            end, count = at, 0
            while run := _run_of(field).match(self.data, end):
                end, count = run.end(), count + run[0].count(b":")
            is_large = count > MAX_VALUE_SIZE
        else:
            opening = f'{field.name}: "'.encode()
            if self.data[at : at + len(opening)] != opening:
                return None
            pieces = self.string_pieces(at + len(opening) - 1)
            end = pieces[-1][1]
            is_large = sum(last - first - 2 for first, last in pieces) > 4 * MAX_KEPT_BYTES  # \ooo is one byte
        self._elided |= is_large
        return end if is_large else None

    def positions(self, spans: list[tuple[int, int]]) -> Iterator[Position]:
        """Where the nodes that have ``spans`` begin."""
        data, line, line_start, reached = self.data, 1, 0, 0
        for inside, _ in spans:
            if data[inside - 6 : inside] == b"node {":
                start = inside - 6
            else:
                name = _NODE_NAME.search(data, max(inside - 40, reached), inside)
                start = name.start() if name else inside - 1
            between = data[reached:start]
            if breaks := between.count(b"\n"):
                line, line_start = line + breaks, reached + between.rfind(b"\n") + 1
            reached = start
            yield Position(line, start - line_start + 1)


@cache
def _run_of(field: Field) -> re.Pattern[bytes]:
    """Bounded, since the regex engine keeps a record of every repetition."""
    return re.compile(rb"(?:\s*%b: -?[\w.][\w.+-]*){1,4096}" % field.name.encode())
