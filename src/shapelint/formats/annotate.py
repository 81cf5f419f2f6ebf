"""Writing a copy of a model with ``_output_shapes`` filled in.

The file is edited rather than decoded and written anew, so whatever shapelint does not model stays as it was.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from shapelint.errors import UsageError
from shapelint.formats.content import unwrap
from shapelint.formats.loader import detect, load, naming
from shapelint.formats.paths import is_stored_with
from shapelint.formats.text import GraphParser, read_text
from shapelint.graph import Model, Node
from shapelint.proto import message_class, wire
from shapelint.proto.layout import Field, Layout, layout_of
from shapelint.proto.text import Parser
from shapelint.proto.wire import Buffer
from shapelint.types import Shape

Shapes: TypeAlias = Mapping[tuple[str | None, str], Sequence[Shape]]
"""The shape of each output of a node, by its function (``None`` at the top level) and its name."""
_NewAttrs: TypeAlias = dict[str, str]
"""The text of some ``AttrValue`` messages, by attr name."""
_Pieces: TypeAlias = list[bytes | memoryview]

_ON_THE_WAY_TO_NODES = ("MetaGraphDef", "GraphDef", "FunctionDefLibrary", "FunctionDef", "NodeDef")


def annotate(source: Path, output: Path, shapes: Shapes, *, meta_graph: int = 0) -> None:
    """Write to ``output``, in full or not at all, what ``source`` holds with ``shapes`` recorded in one MetaGraph."""
    path, pieces = _edit(source, shapes, meta_graph)
    folder = path.parent if source.is_dir() else None
    try:
        _check_output(output, path, folder)
        _write(pieces, output.resolve(), path, folder)
    except OSError as error:
        raise UsageError(f"cannot write {output}: {(error.strerror or str(error)).lower()}") from None


def annotated_bytes(source: Path, shapes: Shapes, *, meta_graph: int = 0) -> bytes:
    """What `annotate` would write for a single file."""
    if source.is_dir():
        raise UsageError(f"{source} is a folder, so its copy must be one too; to print its graph alone, name that file")
    return b"".join(_edit(source, shapes, meta_graph)[1])


def _edit(source: Path, shapes: Shapes, meta_graph: int) -> tuple[Path, _Pieces]:
    """The file that holds the graph, and its new content."""
    models = load(source)
    path = models[0].path
    if not path or models[0].format == "tfjs" or not path.is_file():
        raise UsageError(f"{source}: only a GraphDef, MetaGraphDef or SavedModel in a file can be annotated")
    with naming(path):
        content = unwrap(path.read_bytes())
        data = content.data[:]
        kind = detect(data)[1]
        top_level, in_functions = _plan(models, shapes, models[meta_graph])
        if kind:
            pieces = _edit_binary(data, layout_of(kind), 0, len(data), {"node": top_level, "node_def": in_functions})
        else:
            pieces = _edit_text(data, top_level, in_functions)
    if content.gzipped or content.mark or content.encoding != "utf-8":
        pieces = [content.rewrap(b"".join(pieces))]
    return path, pieces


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
    # A shape that the user put in place of a placeholder's own would contradict it, and TensorFlow refuse the copy.
    declared = node.attrs.get("shape") if node.op in ("Placeholder", "PlaceholderV2") else None
    if declared and declared.type == "shape" and declared.value.merge(shapes[0]) is None:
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


def _edit_binary(data: bytes, layout: Layout, start: int, end: int, plans: dict[str, Iterator[_NewAttrs]]) -> _Pieces:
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

    def block(self, layout: Layout, at: int, closer: bytes, depth: int) -> tuple[bytes, int]:
        content, end = super().block(layout, at, closer, depth)
        if layout is _attr_field().message:
            self._current.append((_name_of(content), at, end - 1))
        return content, end


def _edit_text(data: bytes, top_level: Iterator[_NewAttrs], in_functions: Iterator[_NewAttrs]) -> _Pieces:
    finder = _AttrFinder(data)
    read_text(finder)
    edits: list[tuple[int, int, bytes]] = []
    for (start, end), attrs in (*zip(finder.node_spans, top_level), *zip(finder.function_node_spans, in_functions)):
        old = [span for span in finder.attr_spans[start] if span[0] in attrs]
        edits += [(first, last, b" %b " % _entry(name, attrs[name])) for name, first, last in old]
        line_break = re.compile(rb"\r?\n[ \t]*\Z").search(data, max(start, end - 200), end)
        template = b"  attr { %b }" + line_break[0] if line_break else b" attr { %b } "
        present = {name for name, _, _ in old}
        edits += [(end, end, template % _entry(name, value)) for name, value in attrs.items() if name not in present]
    view, pieces, kept_from = memoryview(data), _Pieces(), 0
    for start, end, text in sorted(edits):
        pieces += [view[kept_from:start], text]
        kept_from = end
    return [*pieces, view[kept_from:]]


def _check_output(output: Path, path: Path, folder: Path | None) -> None:
    with suppress(FileNotFoundError):
        output.stat()  # fails on a loop of links, which pathlib takes for a file that does not exist
    within_input = folder and any(place.exists() and place.samefile(folder) for place in output.resolve().parents)
    if within_input or (output.exists() and output.samefile(folder or path)):
        raise UsageError(f"{output} is {'inside' if within_input else 'the same as'} the input, which is never changed")
    if folder and output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UsageError(f"{output} already exists; the copy of a SavedModel needs a new or empty folder")
    if not folder and output.exists() and not output.is_file():
        raise UsageError(f"{output} is not a file")


def _write(pieces: _Pieces, output: Path, graph: Path, folder: Path | None) -> None:
    """Build the copy beside ``output`` and rename it, so that no one sees half of it."""
    with tempfile.TemporaryDirectory(prefix=".shapelint-", dir=output.parent) as scratch:
        copy = Path(scratch, "copy")
        copy.mkdir()
        with (copy / graph.name).open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if folder:
            for entry in folder.iterdir():
                if entry.name != graph.name:
                    _copy(entry, copy / entry.name, graph)
            if output.exists():
                output.rmdir()  # Windows does not rename onto an empty folder
        os.replace(copy if folder else copy / graph.name, output)


def _copy(source: Path, target: Path, graph: Path) -> None:
    """A link to one of the model's own files becomes a copy of it. Any other link keeps leading where it led."""
    if source.is_symlink() and not (source.is_file() and is_stored_with(graph, source)):
        target.symlink_to(os.path.realpath(source), target_is_directory=source.is_dir())
    elif source.is_dir():
        target.mkdir()
        for entry in source.iterdir():
            _copy(entry, target / entry.name, graph)
    else:
        shutil.copy2(source, target)
