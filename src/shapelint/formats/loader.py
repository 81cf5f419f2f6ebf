"""Finding a source's bytes, and telling from their content what they are."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf.message import DecodeError

from shapelint.errors import LoadError, NotAGraphError
from shapelint.graph import Graph, Model
from shapelint.proto import message_class
from shapelint.proto.text import TextError, parse_text

Source: TypeAlias = Any
"""A path, bytes, or a GraphDef, MetaGraphDef or SavedModel message of any pool."""

_KINDS = (("GraphDef", "GraphView"), ("MetaGraphDef", "MetaGraphView"), ("SavedModel", "SavedModelView"))


def load(source: Source) -> list[Model]:
    """The models in ``source``: one, or one for each MetaGraph of a SavedModel."""
    path = None
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.is_dir():
            path = next(iter(sorted(path.glob("saved_model.pb*"))), path)
        try:
            source = path.read_bytes()
        except OSError as error:
            raise LoadError(f"{path}: {error.strerror}") from None
    data = source if isinstance(source, bytes) else source.SerializeToString()
    for name, view in _KINDS:
        try:
            binary = data if b"\x12" in data[:4096] else parse_text(data.decode(), name).SerializeToString()
            message = message_class(view).FromString(binary)
        except (DecodeError, TextError, UnicodeDecodeError):
            continue
        if name == "GraphDef":
            models = [Model(Graph.from_view(message), "graph_def", message_class("MetaGraphView")(), path)]
        elif name == "MetaGraphDef":
            models = [Model(Graph.from_view(message.graph_def), "meta_graph", message, path)]
        else:
            models = [Model(Graph.from_view(meta.graph_def), "saved_model", meta, path) for meta in message.meta_graphs]
        if models and (nodes := models[0].graph.nodes) and all(node.op.isprintable() and node.op for node in nodes):
            return models
    raise NotAGraphError("not a TensorFlow graph")
