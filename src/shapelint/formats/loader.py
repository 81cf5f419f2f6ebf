"""From any kind of source to its models, going by content and never by extension."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias

from google.protobuf.message import DecodeError

from shapelint.errors import AbsentGraphError, LoadError, NotAGraphError, UsageError
from shapelint.formats import binary
from shapelint.formats.absence import is_meant_as_graph, missing_file_error
from shapelint.formats.content import Content, TooLargeError, gzip_sample, opened, unwrap
from shapelint.formats.foreign import container
from shapelint.formats.paths import CHUNKED_FILE, SAVED_MODEL_FILES, graph_file, is_lfs_pointer
from shapelint.graph import Graph, Model
from shapelint.graph.model import FileProblem, Format
from shapelint.proto import Message, message_class
from shapelint.proto.wire import Buffer

Source: TypeAlias = Any
"""A path, bytes, a GraphDef, MetaGraphDef or SavedModel message of any pool, or an object of a running program."""

_DEBUG_INFO = "debug/saved_model_debug_info.pb"
_TFJS_START = rb'(?m)^\{\s*"(?:format|modelTopology|weightsManifest)"'
_CONTROL_CHARACTERS = bytes([*range(9), *range(14, 32)])


def load(source: Source) -> list[Model]:
    """The models in ``source``: one, or one for each MetaGraph of a SavedModel."""
    if isinstance(source, str | os.PathLike):
        with naming(Path(source)):
            path = graph_file(Path(source))
        with naming(path):
            return _load_file(path)
    if isinstance(source, bytes | bytearray | memoryview):
        return _read(_unwrap(bytes(source)).data, None)
    message = message_of(source)
    kind = message.DESCRIPTOR.name
    if kind not in binary.VIEWS:
        raise NotAGraphError(f"not a TensorFlow graph: it is a {message.DESCRIPTOR.full_name} message")
    return _models(kind, binary.decode(message.SerializeToString(), kind), None)


def _load_file(path: Path) -> list[Model]:
    try:
        path.stat()
    except FileNotFoundError:
        raise missing_file_error(path) from None
    if path.name == CHUNKED_FILE:
        raise LoadError("this SavedModel is split into chunks, which shapelint cannot read")
    with opened(path) as data:
        content = Content(data)  # what is judged, if it cannot be unpacked
        try:
            content = _unwrap(data)
            models = _read(content.data, path)
        except NotAGraphError as error:
            if is_meant_as_graph(path, content.data):
                raise AbsentGraphError(str(error)) from None
            raise
        if problem := _misnaming(path.name, content, models[0].format):
            models[0].file_problems += (problem,)
        return models


def _unwrap(data: Buffer) -> Content:
    """Gzip data that unpacks to too much is refused. Its start still shows if it is no graph in the first place."""
    try:
        return unwrap(data)
    except TooLargeError as too_large:
        try:
            if re.search(rb"(?m)^[ \t]*[^\s#]", sample := gzip_sample(data)):  # more than blanks and comments
                _read(sample, None)
        except NotAGraphError as foreign:
            raise foreign from None
        except LoadError:
            pass  # the sample is a graph that breaks off
        raise too_large from None


def _misnaming(name: str, content: Content, format: Format) -> FileProblem | None:
    """TensorFlow's loaders go by the name of a SavedModel's file, and not by its content."""
    if name not in SAVED_MODEL_FILES:
        return None
    if format != "saved_model":  # which is of use all the same, to whoever does not load it as one
        held = {"graph_def": "a GraphDef", "meta_graph": "a MetaGraphDef", "tfjs": "a TF.js model"}[format]
        return FileProblem("misnamed", name, f"{name} holds {held}, so its folder does not load as a SavedModel")
    encoding = detect(content.data)[0]
    if content.gzipped:
        held = "gzip data"
    elif encoding != ("text" if name.endswith("txt") else "binary"):
        held = f"the {encoding} format"
    else:
        return None
    return FileProblem("damaged", name, f"{name} holds {held}, which TensorFlow does not read under that name")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put ``path`` before the message of whatever goes wrong."""
    try:
        if "\0" in str(path):
            raise LoadError("no file can have this name")
        yield
    except LoadError as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise LoadError(f"{path}: {(error.strerror or str(error)).lower()}") from None


def message_of(source: Any) -> Message:
    if hasattr(source, "DESCRIPTOR") and hasattr(source, "SerializeToString"):
        return source
    if hasattr(source, "as_graph_def"):
        return source.as_graph_def()
    raise UsageError(f"a source is a path, bytes, a graph message or a tf.Graph, not a {type(source).__name__}")


def detect(data: Buffer) -> tuple[Literal["binary", "text", "json"], str | None]:
    """How ``data`` is encoded and, for a binary graph, which message it is."""
    head = data[:4096]
    if control_characters := len(head) - len(head.translate(None, _CONTROL_CHARACTERS)):
        if kind := binary.binary_kind(data):
            return "binary", kind
        # Text stays text in spite of a stray control character, or the zeros that a failed copy leaves.
        if container(head) or (control_characters > len(head) // 100 and not re.match(rb"[\t-\r -~]{16}", head)):
            return "binary", None
    return "json" if re.match(rb"\s*\{", data) or re.search(_TFJS_START, head) else "text", None


def _read(data: Buffer, path: Path | None) -> list[Model]:
    encoding, kind = detect(data)
    if kind:
        with binary.damage_reported(data, kind):
            return _models(kind, binary.decode(data, kind), path)
    if encoding == "binary":
        raise binary.import_error(data, must_be_graph=path is not None and path.name == SAVED_MODEL_FILES[0])
    if encoding == "json":
        from shapelint.formats.tfjs import read_tfjs

        return [read_tfjs(data, path)]
    from shapelint.formats.text import GraphParser, read_text

    parser = GraphParser(data)
    models = _models(*read_text(parser), path)
    top_level = (node for model in models for node in model.graph.nodes)
    in_functions = (node for model in models for function in model.graph.functions for node in function.nodes)
    for nodes, spans in ((top_level, parser.node_spans), (in_functions, parser.function_node_spans)):
        for node, position in zip(nodes, parser.positions(spans)):
            node.position = position
    return models


def _models(kind: str, view: Message, path: Path | None) -> list[Model]:
    if kind == "GraphDef":
        return [Model(Graph.from_view(view), "graph_def", message_class("MetaGraphView")(), path)]
    if kind == "MetaGraphDef":
        return [Model(Graph.from_view(view.graph_def), "meta_graph", view, path)]
    if not view.meta_graphs:
        raise LoadError("the SavedModel holds no MetaGraph")
    models = [Model(Graph.from_view(meta.graph_def), "saved_model", meta, path) for meta in view.meta_graphs]
    for model in models:
        model.sibling_tags = [other.tags for other in models if other is not model]
    if path:
        _attach_debug_info(models, path.parent)
    return models


def _attach_debug_info(models: list[Model], folder: Path) -> None:
    """The side file replaces what a graph embeds: each numbers its source files in its own way."""
    found = _read_debug_info(folder / _DEBUG_INFO)
    for model in models:
        if isinstance(found, FileProblem):
            model.file_problems += (found,)
        elif found:
            model.graph.encoded_debug_info = found


def _read_debug_info(path: Path) -> bytes | FileProblem:
    if not os.path.isfile(path):
        return b""
    if is_lfs_pointer(path):
        message = f"{_DEBUG_INFO} is a Git LFS pointer, which stops the model from loading; fetch it, or delete it"
        return FileProblem("missing", _DEBUG_INFO, message)
    try:
        encoded = path.read_bytes()
        message_class("GraphDebugInfo").FromString(encoded)
    except OSError as error:
        return FileProblem("missing", _DEBUG_INFO, f"{_DEBUG_INFO} cannot be read: {str(error.strerror).lower()}")
    except (DecodeError, UnicodeDecodeError):
        return FileProblem("damaged", _DEBUG_INFO, f"{_DEBUG_INFO} is damaged: it is not a GraphDebugInfo message")
    return encoded
