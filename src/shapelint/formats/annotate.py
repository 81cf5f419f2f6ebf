"""Writing a copy of a model with ``_output_shapes`` filled in.

The file is edited rather than decoded and written anew, so whatever shapelint does not model stays as it was.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from shapelint.errors import UsageError
from shapelint.formats.content import unwrap
from shapelint.formats.destination import file_to_replace, write_file, write_folder, writing
from shapelint.formats.files import is_same, is_within, real
from shapelint.formats.loader import detect, load, naming
from shapelint.formats.origin import Provenance
from shapelint.formats.outline import AROUND_NODES, comments, line_end_of
from shapelint.formats.paths import SAVED_MODEL_FILES
from shapelint.formats.text import GraphParser, read_text
from shapelint.graph import Model, Node
from shapelint.graph.signatures import read_signatures
from shapelint.proto import message_class, wire
from shapelint.proto.layout import Field, MessageLayout, layout_of
from shapelint.proto.text import Parser
from shapelint.proto.wire import Buffer
from shapelint.types import Shape
from shapelint.types.shape import numbers_only

Shapes: TypeAlias = Mapping[tuple[str | None, str], Sequence[Shape]]
"""The shape of each output of a node, by its function (``None`` at the top level) and its name."""
_NewAttrs: TypeAlias = dict[str, str]
"""The text of some ``AttrValue`` messages, by attr name."""
_Pieces: TypeAlias = list[bytes | memoryview]

_ON_THE_WAY_TO_NODES = (*AROUND_NODES, "NodeDef")


class Annotator:
    def __init__(self, source: Path) -> None:
        """Make it before the shapes are inferred, so that it can tell whether they are those of what it copies."""
        self._source = source
        self._origin = Provenance(source)
        if source.exists() and not self._origin.graph.is_file():  # a pipe could not be read a second time
            raise self._unsupported()

    def write(self, output: Path, shapes: Shapes, *, meta_graph: int = 0) -> None:
        """Write a copy to ``output``, in full or not at all, with ``shapes`` recorded in one MetaGraph."""
        pieces = self._edit(shapes, meta_graph)
        with writing(output):
            if self._source.is_dir():
                self._check_folder(output)
                write_folder(pieces, real(output), self._origin, self._origin.graph.name, left_out=())
            else:
                self._check_file(output)
                write_file(pieces, file_to_replace(output), self._origin)

    def content(self, shapes: Shapes, *, meta_graph: int = 0) -> bytes:
        """What `write` would write for a single file."""
        if self._source.is_dir():
            advice = "to print its graph alone, name that file"
            raise UsageError(f"{self._source} is a folder, so its copy must be one too; {advice}")
        return b"".join(self._edit(shapes, meta_graph))

    def _edit(self, shapes: Shapes, meta_graph: int) -> _Pieces:
        """The new content of the file that holds the graph."""
        models, path = load(self._source), self._origin.graph
        if models[0].format == "tfjs":
            raise self._unsupported()
        _require_signatures_to_hold(models[meta_graph], shapes)
        with naming(path):
            content = unwrap(path.read_bytes())
        self._origin.require_steady_reading()
        with naming(path):
            data = content.data[:]
            kind = detect(data)[1]
            top_level, in_functions = _plan(models, shapes, models[meta_graph])
            if kind:
                plans = {"node": top_level, "node_def": in_functions}
                pieces = _edit_binary(data, layout_of(kind), 0, len(data), plans)
            else:
                pieces = _edit_text(data, top_level, in_functions)
        if content.gzipped or content.mark or content.encoding != "utf-8":
            return [content.rewrap(b"".join(pieces))]
        return pieces

    def _check_folder(self, output: Path) -> None:
        folder = self._origin.graph.parent
        if is_same(output, folder):
            raise UsageError(f"{output} is the same as the input, which is never changed")
        if is_within(real(output), folder):
            raise UsageError(f"{output} is inside the input, which is never changed")
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise UsageError(f"{output} already exists; the copy of a SavedModel needs a new or empty folder")

    def _check_file(self, output: Path) -> None:
        if is_same(output, self._origin.graph):
            raise UsageError(f"{output} is the same as the input, which is never changed")
        target, folder = file_to_replace(output), self._origin.folder
        if folder and target.name in SAVED_MODEL_FILES and is_same(target.parent, folder):
            raise UsageError(f"{output} is part of the input, which is never changed")

    def _unsupported(self) -> UsageError:
        return UsageError(f"{self._source}: only a GraphDef, MetaGraphDef or SavedModel in a file can be annotated")


def _require_signatures_to_hold(model: Model, shapes: Shapes) -> None:
    """Only nodes are patched. If one came to contradict its signature, no request would suit both loaders."""
    declared = {node.name: _declared_shape(node) for node in model.graph.nodes}
    for key, signature in read_signatures(model).items():
        for entry in signature.inputs:
            name = entry.port[0]
            old, new = declared.get(name), shapes.get((None, name))
            if old is None or not new or old.merge(entry.shape) is None:
                continue
            if numbers_only(new[0]).merge(entry.shape) is None:
                raise UsageError(
                    f"signature '{key}' declares {entry.shape} for '{entry.label}', so a copy cannot record {new[0]}; "
                    "change the size with `shapelint simplify --input`, and annotate the result"
                )


def _declared_shape(node: Node) -> Shape | None:
    declared = node.attrs.get("shape") if node.op in ("Placeholder", "PlaceholderV2") else None
    return declared.value if declared and declared.type == "shape" else None


def _plan(models: list[Model], shapes: Shapes, chosen: Model) -> tuple[Iterator[_NewAttrs], Iterator[_NewAttrs]]:
    """What to give each top-level node, and each node of a function, in the file's order."""

    def attrs(model: Model, function: str | None, node: Node) -> _NewAttrs:
        return _new_attrs(node, shapes.get((function, node.name), ()) if model is chosen else ())

    return (
        (attrs(model, None, node) for model in models for node in model.graph.nodes),
        (attrs(model, f.name, node) for model in models for f in model.graph.functions for node in f.nodes),
    )


def _new_attrs(node: Node, shapes: Sequence[Shape]) -> _NewAttrs:
    if not shapes:
        return {}
    attrs = {"_output_shapes": f"list {{ {' '.join(map(_spell, shapes))} }}"}
    # A session holds a feed against both attrs, so a shape that the user gave a placeholder goes into both.
    declared = _declared_shape(node)
    if declared is not None and declared.merge(numbers_only(shapes[0])) != declared:
        attrs["shape"] = _spell(shapes[0])
    return attrs


def _spell(shape: Shape) -> str:
    if shape.rank is None:
        return "shape { unknown_rank: true }"
    return "shape { " + "".join(f"dim {{ size: {dim if isinstance(dim, int) else -1} }} " for dim in shape) + "}"


def _entry(name: str, value: str) -> bytes:
    return f'key: "{name}" value {{ {value} }}'.encode()


def _attr_field() -> Field:
    return layout_of("NodeDef")["attr"]


def _name_of(entry: bytes) -> str:
    return str(message_class("AttrEntry").FromString(entry).key)


def _edit_binary(
    data: bytes, layout: MessageLayout, start: int, end: int, plans: dict[str, Iterator[_NewAttrs]]
) -> _Pieces:
    view, pieces = memoryview(data), _Pieces()
    for number, wire_type, head, content, stop in wire.fields(data, start, end):
        field = layout.by_number.get(number) if wire_type == wire.DELIMITED else None
        if not field or field.type != "message" or field.message.name not in _ON_THE_WAY_TO_NODES:
            pieces.append(view[head:stop])
            continue
        if field.name in plans:
            inner = _edit_binary_node(data, content, stop, next(plans[field.name]))
        else:
            inner = _edit_binary(data, field.message, content, stop, plans)
        pieces += [field.tag + wire.varint(sum(map(len, inner))), *inner]
    return pieces


def _edit_binary_node(data: bytes, start: int, end: int, attrs: _NewAttrs) -> _Pieces:
    view, pieces, field = memoryview(data), _Pieces(), _attr_field()
    for number, wire_type, head, content, stop in wire.fields(data, start, end):
        if (number, wire_type) == (field.number, wire.DELIMITED) and _name_of(data[content:stop]) in attrs:
            pieces.append(view[start:head])
            start = stop
    added = [wire.delimited(field.tag, Parser(_entry(*attr)).parse("AttrEntry")) for attr in attrs.items()]
    return [*pieces, view[start:end], *added]


class _AttrFinder(GraphParser):
    """Notes where the attrs of each node are."""

    def __init__(self, data: Buffer) -> None:
        super().__init__(data)
        self.attr_spans: dict[int, list[tuple[str, int, int]]] = {}
        """For the start of each node, its attrs' names and the spans between their brackets."""
        self._current: list[tuple[str, int, int]] = []

    def read_node(self, at: int, closer: bytes, depth: int) -> tuple[bytes, int]:
        self._current = self.attr_spans[at] = []
        return self.fields(layout_of("NodeDef"), at, closer, depth, [])

    def block(self, layout: MessageLayout, at: int, closer: bytes, depth: int) -> tuple[bytes, int]:
        content, end = super().block(layout, at, closer, depth)
        if layout is _attr_field().message:
            self._current.append((_name_of(content), at, end - 1))
        return content, end


def _edit_text(data: bytes, top_level: Iterator[_NewAttrs], in_functions: Iterator[_NewAttrs]) -> _Pieces:
    finder = _AttrFinder(data)
    read_text(finder)
    line_end = line_end_of(data)
    edits: list[tuple[int, int, bytes]] = []
    for (start, end), attrs in (*zip(finder.node_spans, top_level), *zip(finder.function_node_spans, in_functions)):
        old = [span for span in finder.attr_spans[start] if span[0] in attrs]
        for name, first, last in old:
            kept = b"".join(b" " + comment + line_end for comment in comments(finder, first, last))
            edits.append((first, last, b"%b %b " % (kept, _entry(name, attrs[name]))))
        line_break = re.compile(rb"\r?\n[ \t]*\Z").search(data, max(start, end - 200), end)
        template = b"  attr { %b }" + line_break[0] if line_break else b" attr { %b } "
        present = {name for name, _, _ in old}
        edits += [(end, end, template % _entry(name, value)) for name, value in attrs.items() if name not in present]
    view, pieces, kept_from = memoryview(data), _Pieces(), 0
    for start, end, text in sorted(edits):
        pieces += [view[kept_from:start], text]
        kept_from = end
    return [*pieces, view[kept_from:]]
