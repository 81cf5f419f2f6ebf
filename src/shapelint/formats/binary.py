"""Graphs in the binary format: telling which message the bytes are, and where they are damaged.

The encoding names no types, and nearly any protobuf message parses as a GraphDef of some sort. So a file counts as a
graph only if something shaped like a node stands where a node should.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from google.protobuf.message import DecodeError

from shapelint.errors import LoadError
from shapelint.formats.content import LARGE
from shapelint.formats.foreign import container, not_a_graph
from shapelint.formats.weights import without_weights
from shapelint.proto import Message, message_class, wire
from shapelint.proto.layout import MessageLayout, layout_of
from shapelint.proto.wire import MAX_DEPTH, Buffer, WireError

VIEWS = {"GraphDef": "GraphView", "MetaGraphDef": "MetaGraphView", "SavedModel": "SavedModelView"}

# The field numbers that lead from each kind of file to its GraphDef, and to its MetaInfoDef.
_GRAPH_PATHS = {"GraphDef": (), "SavedModel": (2, 2), "MetaGraphDef": (2,)}
_INFO_PATHS = {"SavedModel": (2, 1), "MetaGraphDef": (1,)}
_SAMPLE = 32
"""How many of a message's fields, and of a graph's nodes, are looked at."""
_MAX_WALKED = 100_000

_OP = re.compile(rb"_*[A-Z][\w>]*")
_TEXT = re.compile(rb"[^\0-\x1f]*")
_TYPE_ATTR = rb"\*(?:\x07\r?\n\x01T|\x0b\r?\n\x05dtype)\x12\x02\x30"
"""How the attrs that nearly every node has are encoded, with room for Git's conversion of line endings."""


def binary_kind(data: Buffer) -> str | None:
    """The name of the message that ``data`` is, or was before it was cut short."""
    for kind, path in _GRAPH_PATHS.items():
        if _holds_nodes(data, path):
            return kind
    for kind, path in _INFO_PATHS.items():
        if any(_is_meta_info(data, *span) for span in _follow(data, path)):
            return kind
    # A graph without nodes has only its versions, after an empty library at most.
    return (
        "GraphDef"
        if re.fullmatch(rb'(?s)(?:\x12\0)?"(?:\x02\x08.|\x03\x08..|\x04\x08.\x10.|\x05\x08..\x10.)', data[:16])
        else None
    )


def _sample(data: Buffer, start: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """The number, wire type and span of a message's first fields, as far as they can be read."""
    with suppress(WireError):
        for number, wire_type, _, content, stop in islice(wire.fields(data, start, min(end, len(data))), _SAMPLE):
            yield number, wire_type, content, stop


def _follow(data: Buffer, path: tuple[int, ...], start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """The spans of the first fields that the numbers in ``path`` lead to."""
    spans = [(start, len(data) if end is None else end)]
    for wanted in path:
        fields = (field for span in spans for field in _sample(data, *span))
        spans = list(islice((field[2:] for field in fields if field[:2] == (wanted, wire.DELIMITED)), _SAMPLE))
    return spans


def _holds_nodes(data: Buffer, graph: tuple[int, ...]) -> bool:
    ops = []
    for path in ((*graph, 1), (*graph, 2, 1, 3)):
        for start, end in _follow(data, path):
            op = _op_of(data, start, end)
            if op is not None and any(_is_attr(data, *span) for span in _follow(data, (5,), start, end)):
                return True
            if op != b"" or end <= len(data):
                ops.append(op)
            elif not ops and data[start : start + 1] == b"\n":  # cut short within the first node's name
                return True
    if ops and all(op and _OP.fullmatch(op) for op in ops):
        return True
    versions = (data[start : start + 1] for start, _ in _follow(data, (*graph, 4)))
    return any(ops) and b"\x08" in versions


def _op_of(data: Buffer, start: int, end: int) -> bytes | None:
    """A node's op, or ``None`` if this is no node: it has a field that is not as a NodeDef's."""
    op = b""
    for number, wire_type, content, stop in _sample(data, start, end):
        if number <= 7 and (wire_type != wire.DELIMITED or stop > end):
            return None
        if number <= 4 and not _TEXT.fullmatch(data, content, stop):
            return None
        if number == 2:
            op = data[content:stop]
    return op


def _is_attr(data: Buffer, start: int, end: int) -> bool:
    match list(_sample(data, start, end)):
        case [(1, wire.DELIMITED, first, last), (2, wire.DELIMITED, content, stop)] if stop == end:
            known = layout_of("AttrValue").by_number
            values = [
                (known.get(number), wire_type, last) for number, wire_type, _, last in _sample(data, content, stop)
            ]
            fits = [field and field.wire_type == wire_type and last == stop for field, wire_type, last in values]
            return fits == [True] and data[first:last].isascii() and data[first:last].decode().isidentifier()
    return False


def _is_meta_info(data: Buffer, start: int, end: int) -> bool:
    """Whether it lists ops, or names a release of TensorFlow."""
    for first, last in _follow(data, (2, 1, 1), start, end)[:1]:
        return bool(_OP.fullmatch(data, first, last)) and data[last : last + 1] in b'\x12\x1a"\x88'
    has_tags = bool(_follow(data, (4,), start, end))
    return has_tags and any(re.match(rb"[12]\.\d+\.\d", data[at:stop]) for at, stop in _follow(data, (5,), start, end))


def decode(data: Buffer, kind: str) -> Message:
    """The view of a binary message that is known to be a ``kind``."""
    with damage_reported(data, kind):
        return message_class(VIEWS[kind]).FromString(without_weights(data, kind) if len(data) >= LARGE else data[:])


@contextmanager
def damage_reported(data: Buffer, kind: str) -> Iterator[None]:
    """Say where ``data`` is damaged, if a part of it cannot be decoded."""
    try:
        yield
    except (DecodeError, WireError, UnicodeDecodeError):
        raise _damaged(data, kind) from None


def _damaged(data: Buffer, kind: str) -> LoadError:
    if re.search(rb"\r\n", data) and not re.search(rb"(?<!\r)\n", data):
        return LoadError("the graph is damaged: its line endings were converted as if it were text; mark it as binary")
    problem = _find_damage(data, layout_of(kind), 0, len(data), 0)
    return LoadError(f"the {kind} is {problem or 'damaged: protobuf cannot decode it'}")


def _find_damage(data: Buffer, layout: MessageLayout, start: int, end: int, depth: int) -> str | None:
    if depth > MAX_DEPTH:
        return f"nested more than {MAX_DEPTH} deep at byte {start}, which is the limit"
    try:
        for number, wire_type, head, content, stop in wire.fields(data, start, end):
            field = layout.by_number.get(number)
            if stop > end:
                if not depth and field and field.wire_type == wire_type:
                    return f"truncated: it ends at byte {end}, but the '{field.name}' at byte {head} runs to {stop}"
                return f"damaged at byte {head}: a field runs past the end of its {layout.name}"
            if not field or wire_type != wire.DELIMITED:
                continue
            if field.type == "string" and (text := data[content:stop]).decode(errors="ignore").encode() != text:
                return f"damaged at byte {content}: the '{field.name}' of a {layout.name} is not UTF-8 text"
            is_suspect = field.type == "message" and not _decodes(data, field.message, content, stop)
            if is_suspect and (problem := _find_damage(data, field.message, content, stop, depth + 1)):
                return problem
    except WireError as error:
        if not depth and all(byte > 0x7F for byte in data[error.offset : error.offset + 10]):
            return f"truncated: it ends at byte {end}, in the middle of a field"
        return f"damaged at byte {error.offset}: no field of a {layout.name} can begin there"
    return None


def _decodes(data: Buffer, layout: MessageLayout, start: int, end: int) -> bool:
    """Whether protobuf vouches for a part, which is quicker than our own walk. Large parts are not copied for it."""
    if end - start < LARGE:
        with suppress(DecodeError, UnicodeDecodeError):
            message_class(layout.name).FromString(data[start:end])
            return True
    return False


def import_error(data: Buffer, must_be_graph: bool) -> LoadError:
    """What to say of bytes in which `binary_kind` found no graph."""
    is_message = _is_message(data, 0, len(data))
    if not container(data):
        attr = re.compile(_TYPE_ATTR).search(data, 0, 16 * LARGE)
        is_saved_model = must_be_graph or data[:3] == b"\x08\x01\x12"
        if (attr and not _is_nested_field(data, attr.start())) or (is_saved_model and not is_message):
            return _damaged(data, "SavedModel" if is_saved_model else "GraphDef")
    return not_a_graph(data, "some other protobuf message" if is_message else "binary data of some other kind")


def _is_message(data: Buffer, start: int, end: int) -> bool:
    try:
        return all(stop <= end for *_, stop in islice(wire.fields(data, start, end), _MAX_WALKED))
    except WireError:
        return False


def _is_nested_field(data: Buffer, at: int) -> bool:
    """Whether intact messages lead to the attr at ``at``, as in another message that has a graph in it."""
    start, end = 0, len(data)
    for depth in range(MAX_DEPTH):
        if not _is_message(data, start, end):
            break
        spans = islice(wire.fields(data, start, end), _MAX_WALKED)
        _, _, head, start, end = next((span for span in spans if span[-1] > at), (0, 0, -1, 0, 0))
        if start > at:
            return head == at and depth > 1
    return False
