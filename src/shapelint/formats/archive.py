"""All of a model that the analysis leaves out, kept so that the model can be written again after edits.

A `Node` or a `Function` is a view: it lacks large weights, and every field that no rule reads. The archive has the
encoding of each, and splices the edited ones into the source's own bytes.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from google.protobuf.message import DecodeError

from shapelint.errors import LoadError, UsageError
from shapelint.formats.content import Content, opened, unwrap
from shapelint.formats.files import digest
from shapelint.formats.live import GivenTypes
from shapelint.formats.loader import Source, detect, message_of, naming
from shapelint.formats.origin import Provenance
from shapelint.formats.sources import read_source
from shapelint.formats.spool import Pieces, Span, Spool
from shapelint.formats.text_edits import WholeText, edited_text, spell
from shapelint.formats.weights import without_weights
from shapelint.graph import Function, Graph, Model, Node
from shapelint.graph.node import read_nodes
from shapelint.proto import Message, message_class, wire
from shapelint.proto.layout import Field, layout_of
from shapelint.proto.wire import Buffer

_KINDS = {"graph_def": "GraphDef", "meta_graph": "MetaGraphDef", "saved_model": "SavedModel"}
_META_GRAPHS = layout_of("SavedModel")["meta_graphs"]
_GRAPH = layout_of("MetaGraphDef")["graph_def"]
_NODES, _LIBRARY = layout_of("GraphDef")["node"], layout_of("GraphDef")["library"]
_FUNCTIONS = layout_of("FunctionDefLibrary")["function"]
_BODY, _RETURNS = layout_of("FunctionDef")["node_def"], layout_of("FunctionDef")["ret"]
_INPUTS = layout_of("NodeDef")["input"]

MAX_MESSAGE_BYTES = 2**31 - 1
"""No protobuf parser takes more."""


class Edits(NamedTuple):
    """What is to take the place of one of the source's models."""

    source: Model
    graph: Graph
    metadata: Message | None = None
    """A ``MetaGraphDef`` without its graph, if that may have changed."""


class Archive:
    def __init__(self, source: Source, given: GivenTypes) -> None:
        """Read ``source`` and take a copy of it, so that what becomes of it later does not matter."""
        self._spool = Spool()
        self._spans: WeakKeyDictionary[Node | Function, Span] = WeakKeyDictionary()
        self._unknown_in_text: list[str] = []
        if isinstance(source, str | os.PathLike) and Path(source).is_fifo():  # it can be read only once
            source = Path(source).read_bytes()
        self.origin = Provenance(Path(source)) if isinstance(source, str | os.PathLike) else None
        loaded = read_source(source, given)
        self.name, self.models, whole = loaded.name, loaded.models, loaded.whole()
        self.kind = _KINDS.get(self.models[0].format)
        """The name of the source's message; ``None`` for a TF.js model, which is none."""
        if isinstance(whole, Path):
            with naming(whole), opened(whole) as data, whole.open("rb") as file:
                self._source, self._is_binary = self._spool.append(file), _is_plain_binary(data)
        elif isinstance(whole, bytes | bytearray | memoryview):
            self._source, self._is_binary = self._spool.append(BytesIO(whole)), _is_plain_binary(bytes(whole))
        else:
            message = message_of(whole)
            self.kind = message.DESCRIPTOR.name
            self._source, self._is_binary = self._spool.append(BytesIO(message.SerializeToString())), True
        if self.origin:
            self.origin.require_steady_reading()
            for model in self.models:
                model.path = self.origin.graph  # so that checks find the same files after a chdir

    @cached_property
    def versions(self) -> set[bytes]:
        """The digests of the source and of what was saved in its place, which a save may replace without loss."""
        return {digest(self._spool.chunks([self._source]))}

    # Taking in

    def add_node(self, encoded: bytes) -> Node:
        (node,) = read_nodes([without_weights(encoded, "NodeDef")])
        self._spans[node] = self._spool.append(BytesIO(encoded))
        return node

    def add_function(self, encoded: bytes) -> Function:
        function = Function.from_view(message_class("FunctionView").FromString(without_weights(encoded, "FunctionDef")))
        self._index_function(function, self._spool.append(BytesIO(encoded)))
        return function

    # Giving out

    def node(self, node: Node) -> bytes:
        """The whole ``NodeDef``."""
        return b"".join(self._spool.chunks(self._node(node)))

    def function(self, function: Function) -> bytes:
        """The whole ``FunctionDef``."""
        return b"".join(self._spool.chunks(self._function(function)))

    def header(self, function: Function) -> Message:
        """The ``FunctionDef`` without its nodes."""
        pieces = self._spool.replaced([self._function_span(function)], {_BODY: [], _RETURNS: []})
        header = self._decoded(pieces, "FunctionDef")
        header.ret.update(function.returns)
        return header

    def metadata(self, model: Model) -> Message:
        """The ``MetaGraphDef`` without its graph. It is blank for a source that has none."""
        if self.kind not in ("MetaGraphDef", "SavedModel"):
            return message_class("MetaGraphDef")()
        meta_graph = self._meta_graphs[self.models.index(model)]
        return self._decoded(self._spool.replaced([meta_graph], {_GRAPH: []}), "MetaGraphDef")

    def gradients(self, model: Model) -> Message:
        """The ``FunctionDefLibrary`` without its functions."""
        library = self._spool.contents(self._graphs[self.models.index(model)], _LIBRARY) if self.kind else []
        return self._decoded(self._spool.replaced(library, {_FUNCTIONS: []}), "FunctionDefLibrary")

    def size(self, edits: Edits) -> int:
        """The number of bytes in the binary format."""
        return sum(map(len, self._message(edits)))

    def as_binary(self, edits: Edits) -> Iterable[bytes]:
        """The source's message, with the edits in their places."""
        message = self._message(edits)
        if (size := sum(map(len, message))) > MAX_MESSAGE_BYTES:
            raise UsageError(f"the graph would have {size} bytes, and TensorFlow reads none of 2 GB or more")
        if self._unknown_in_text:
            raise UsageError(
                f"the text has '{self._unknown_in_text[0]}', which shapelint cannot encode and would lose; "
                "save the model as text, or give it in the binary format"
            )
        return self._spool.chunks(message)

    def as_text(self, edits: Edits) -> bytes:
        """The same in the text format. If the source is text, all of it that was not edited stays as it is."""
        message = b"".join(self._spool.chunks(self._message(edits)))
        assert self.kind is not None
        if not self._is_binary and detect(source := self._content().data[:])[0] == "text":
            return edited_text(source, self.kind, message)
        return spell(message, self.kind)

    def as_stored(self, edits: Edits) -> Iterable[bytes]:
        """The same in the format, the character encoding and the compression of the source."""
        if self._is_binary:
            return self.as_binary(edits)
        content = self._content()
        is_text = detect(content.data)[0] == "text"
        data = self.as_text(edits) if is_text else b"".join(self.as_binary(edits))
        return self._spool.chunks([self._source]) if data == content.data else [content.rewrap(data)]

    def _message(self, edits: Edits) -> Pieces:
        if self.kind is None:
            raise UsageError("a TF.js model cannot be written: only a GraphDef, a MetaGraphDef or a SavedModel can")
        index = self.models.index(edits.source)
        message = self._graph(self._graphs[index], edits.graph)
        if self.kind != "GraphDef":
            message = self._spool.replaced([self._meta_graphs[index]], {_GRAPH: [message], **self._changed(edits)})
        if self.kind == "SavedModel":
            meta_graphs = [message if at == index else [span] for at, span in enumerate(self._meta_graphs)]
            message = self._spool.replaced([self._root], {_META_GRAPHS: meta_graphs})
        return message

    def _changed(self, edits: Edits) -> dict[Field, list[Pieces]]:
        """The fields of the metadata that differ from the source's. The others keep their very bytes."""
        if edits.metadata is None:
            return {}
        old, new = map(_encoded_fields, (self.metadata(edits.source), edits.metadata))
        return {field: new[field] for field in new if new[field] != old[field]}

    def _decoded(self, pieces: Pieces, kind: str) -> Message:
        try:
            return message_class(kind).FromString(b"".join(self._spool.chunks(pieces)))
        except (DecodeError, UnicodeDecodeError):
            raise LoadError(f"the model is damaged: a {kind} cannot be decoded") from None

    def _graph(self, source: list[Span], graph: Graph) -> Pieces:
        library = self._spool.contents(source, _LIBRARY)
        edited = self._spool.replaced(library, {_FUNCTIONS: map(self._function, graph.functions)})
        libraries = [edited] if library or edited else []
        return self._spool.replaced(source, {_NODES: map(self._node, graph.nodes), _LIBRARY: libraries})

    def _function(self, function: Function) -> Pieces:
        original, span = function.original or function, self._function_span(function)
        if original is function:
            return [span]
        changes = {_BODY: list(map(self._node, function.nodes))}
        if function.returns != original.returns:
            changes[_RETURNS] = _map_entries(function.returns)
        return self._spool.replaced([span], changes)

    def _function_span(self, function: Function) -> Span:
        if (span := self._span_of(function.original or function)) is None:
            raise UsageError("a function of a TF.js model cannot be written")
        return span

    def _node(self, node: Node) -> Pieces:
        span = self._span_of(node.original or node)
        if span is None:  # of a TF.js model, whose weights are in no node
            view = message_class("NodeView")(
                name=node.name, op=node.op, input=node.inputs, device=node.device, attr=node.encoded_attrs,
                experimental_debug_info=node.encoded_origins,
            )  # fmt: skip
            return [view.SerializeToString()]
        if node.original is None:
            return [span]
        return self._spool.replaced([span], {_INPUTS: [[name.encode()] for name in node.inputs]})

    # The source is taken apart only when something of it is first asked for

    def _span_of(self, part: Node | Function) -> Span | None:
        if part not in self._spans and self.kind:
            for model, graph in zip(self.models, self._graphs):
                self._spans.update(zip(model.graph.nodes, self._spool.contents(graph, _NODES)))
                functions = self._spool.contents(self._spool.contents(graph, _LIBRARY), _FUNCTIONS)
                for function, span in zip(model.graph.functions, functions):
                    self._index_function(function, span)
        return self._spans.get(part)

    def _index_function(self, function: Function, span: Span) -> None:
        self._spans[function] = span
        self._spans.update(zip(function.nodes, self._spool.contents([span], _BODY)))

    @cached_property
    def _graphs(self) -> list[list[Span]]:
        if self.kind == "GraphDef":
            return [[self._root]]
        return [self._spool.contents([meta_graph], _GRAPH) for meta_graph in self._meta_graphs]

    @cached_property
    def _meta_graphs(self) -> list[Span]:
        return self._spool.contents([self._root], _META_GRAPHS) if self.kind == "SavedModel" else [self._root]

    @cached_property
    def _root(self) -> Span:
        """The source in the binary format."""
        assert self.kind is not None
        if self._is_binary:
            return self._source
        data = self._content().data[:]
        if detect(data)[0] == "text":
            parser = WholeText(data)
            data, self._unknown_in_text = parser.parse(self.kind), parser.unknown
        return self._spool.append(BytesIO(data))

    def _content(self) -> Content:
        return unwrap(self._spool.read(self._source))


def _is_plain_binary(data: Buffer) -> bool:
    return unwrap(data).data is data and detect(data)[0] == "binary"


def _map_entries(items: Mapping[str, str]) -> list[Pieces]:
    entry = message_class("FunctionDef.RetEntry")
    return [[entry(key=key, value=value).SerializeToString()] for key, value in items.items()]


def _encoded_fields(metadata: Message) -> dict[Field, list[Pieces]]:
    encoded = metadata.SerializeToString(deterministic=True)
    fields = list(wire.fields(encoded, 0, len(encoded)))
    return {
        field: [[encoded[start:stop]] for number, _, _, start, stop in fields if number == field.number]
        for field in layout_of("MetaGraphDef").by_number.values()
    }
