"""From ``model.json`` to a model that TensorFlow's own rules apply to."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from shapelint.errors import LoadError
from shapelint.formats.binary import decode
from shapelint.formats.foreign import not_a_graph
from shapelint.formats.text import refuse_conflict
from shapelint.formats.tfjs.dialect import join_initializer, own_ops, relink_results, translate
from shapelint.formats.tfjs.shards import Weight, read_weights
from shapelint.graph import Graph, Model, split_tensor_name
from shapelint.graph.constant import ELIDED
from shapelint.proto import Message, message_class
from shapelint.proto.layout import layout_of
from shapelint.proto.loose_json import JsonError, encode_json
from shapelint.proto.wire import Buffer
from shapelint.types import DType, dtypes

# The converter narrows every constant to one of three types, and leaves the node's dtype as it was.
_ELEMENT_FIELDS: dict[tuple[str, DType | None], str] = {
    ("int32", dtypes.INT32): "int_val", ("int32", dtypes.INT64): "int64_val", ("int32", dtypes.UINT8): "int_val",
    ("float32", dtypes.FLOAT32): "float_val", ("float32", dtypes.FLOAT64): "double_val",
    ("bool", dtypes.BOOL): "bool_val",
}  # fmt: skip


def read_tfjs(data: Buffer, path: Path | None) -> Model:
    document = _parse(data)
    topology = document.get("modelTopology")
    if document.get("format") != "graph-model" and not (isinstance(topology, dict) and "node" in topology):
        raise not_a_graph(data, "JSON, but not a TF.js graph model")
    meta = message_class("MetaGraphView")()
    try:
        graph, initializer = _graph_def(topology), _graph_def(document.get("modelInitializer") or {})
        weights, problems = read_weights(document.get("weightsManifest"), path)
        _read_signature(document, meta)
    except JsonError as error:
        raise LoadError(f"the TF.js model is damaged: {error}") from None
    nodes = [
        *graph.node,
        *initializer.node,
        *(node for function in graph.library.function for node in function.node_def),
    ]
    for node in nodes:
        if node.op == "Const" and "value" in node.attr and node.attr["value"].HasField("tensor"):
            _fill(node.attr["value"].tensor, weights.get(node.name, []))
        translate(node)
    for function in graph.library.function:
        relink_results(function)
    join_initializer(graph, initializer)
    meta.meta_info_def.stripped_op_list.CopyFrom(own_ops())
    view = decode(graph.SerializeToString(deterministic=True), "GraphDef")
    return Model(Graph.from_view(view), "tfjs", meta, path, tuple(problems), frozenset(weights) if weights else None)


def _graph_def(value: Any) -> Message:
    return message_class("GraphDef").FromString(encode_json(value, layout_of("GraphDef")))


def _parse(data: Buffer) -> dict[str, Any]:
    try:
        document: dict[str, Any] = json.loads(data[:].decode(errors="replace"))
        return document
    except json.JSONDecodeError as error:
        is_cut = error.msg.startswith("Unterminated") or not re.search(r"[]}]", error.doc[error.pos :])
        cause = "the JSON is truncated" if is_cut else f"the JSON is damaged ({error.msg.lower()})"
        problem = f"line {error.lineno}, column {error.colno}: {cause}"
    except RecursionError:
        problem = "the JSON is nested deeper than Python's recursion limit"
    except ValueError:
        problem = "the JSON holds a number that is too long to read"
    is_layers_model = re.search(rb'"(?:layers-model|class_name|keras_version)"', data)
    if is_layers_model or not re.search(rb'"(?:graph-model|modelTopology|weightsManifest)"', data):
        raise not_a_graph(data, "text of some other kind")
    refuse_conflict(data)
    raise LoadError(problem)


def _fill(tensor: Message, candidates: list[Weight]) -> None:
    """Give a constant the elements that the shards hold. Functions may reuse a name, which leaves it in doubt."""
    if not candidates and any(field.number > 3 for field, _ in tensor.ListFields()):
        return
    tensor.version_number = ELIDED
    if len(set(candidates)) != 1:
        return
    shape, dtype, elements = candidates[0]
    tensor.ClearField("tensor_shape")
    for size in shape:
        tensor.tensor_shape.dim.add(size=size)
    if elements is not None and (field := _ELEMENT_FIELDS.get((dtype, dtypes.BY_NUMBER.get(tensor.dtype)))):
        tensor.ClearField("tensor_content")
        getattr(tensor, field)[:] = map(bool, elements) if dtype == "bool" else elements
        tensor.version_number = 0


def _read_signature(document: dict[str, Any], meta: Message) -> None:
    signature = document.get("signature")
    if signature is None and isinstance(metadata := document.get("userDefinedMetadata"), dict):
        signature = metadata.get("signature")
    if not signature:
        return
    target = meta.signature_def["serving_default"]
    target.ParseFromString(encode_json(signature, layout_of("SignatureDef")))
    for tensors in (target.inputs, target.outputs):
        for key, info in tensors.items():
            if info.WhichOneof("encoding") in ("name", None):
                info.name = "{}:{}".format(*split_tensor_name(info.name or key))
