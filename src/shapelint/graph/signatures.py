"""A model's signatures as flat lists of tensors, and the nodes and assets that loading it uses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from google.protobuf.message import DecodeError

from shapelint.graph import Model, decode_shape, split_tensor_name
from shapelint.proto import Message, message_class, wire
from shapelint.types import UNKNOWN_SHAPE, DType, Shape, dtypes

DEFAULT = "serving_default"
RESTORE_OP = "restore op"
INIT_OP = "init op"
_INIT_KEY = "__saved_model_init_op"
_OP_SIGNATURES = (_INIT_KEY, "__saved_model_train_op")
"""These name a node to run, and are not called by clients."""
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


class Entry(NamedTuple):
    """One tensor of a signature, as the signature describes it."""

    key: str
    part: str
    """Which tensor of a sparse or composite value this is, such as ``.indices`` or ``.1``; empty for a dense one."""
    tensor: str
    dtype: DType | None
    shape: Shape

    @property
    def label(self) -> str:
        return self.key + self.part

    @property
    def port(self) -> tuple[str, int]:
        return split_tensor_name(self.tensor)


class Asset(NamedTuple):
    filename: str
    tensor: str
    """What the loader feeds the file's path to."""


class SignatureDef(NamedTuple):
    inputs: list[Entry]
    outputs: list[Entry]


def read_signatures(model: Model, only: str | None = None) -> dict[str, SignatureDef]:
    """The signatures that clients can call, or ``only`` that one, with the default one first."""
    protos = model.meta.signature_def
    keys = [key for key in (protos if only is None else [only]) if key in protos and key not in _OP_SIGNATURES]
    return {
        key: SignatureDef(_entries(protos[key].inputs), _entries(protos[key].outputs))
        for key in sorted(keys, key=lambda key: (key != DEFAULT, key))
    }


def _entries(infos: Message) -> list[Entry]:
    return [entry for key in sorted(infos) for entry in _flatten(key, "", infos[key])]


def _flatten(key: str, part: str, info: Message) -> Iterator[Entry]:
    dtype = dtypes.BY_NUMBER.get(info.dtype)
    shape = decode_shape(info.tensor_shape) if info.HasField("tensor_shape") else UNKNOWN_SHAPE
    if info.HasField("composite_tensor"):
        for index, component in enumerate(info.composite_tensor.components):
            yield from _flatten(key, f"{part}.{index}", component)
    elif info.HasField("coo_sparse"):
        names, vector = info.coo_sparse, Shape.unknown(1)
        axes = vector if shape.rank is None else Shape(shape.rank)
        yield Entry(key, f"{part}.indices", names.indices_tensor_name, dtypes.INT64, vector + axes)
        yield Entry(key, f"{part}.values", names.values_tensor_name, dtype, vector)
        yield Entry(key, f"{part}.dense_shape", names.dense_shape_tensor_name, dtypes.INT64, axes)
    else:
        yield Entry(key, part, info.name, dtype, shape)


def init_ops(model: Model) -> list[str]:
    """The nodes that the model names as its init op. A loader takes the first kind that is there, and wants one."""
    meta = model.meta
    if _INIT_KEY in meta.signature_def:
        return [info.name for info in meta.signature_def[_INIT_KEY].outputs.values()][:1]
    key = next((key for key in _INIT_COLLECTIONS if key in meta.collection_def), None)
    return list(meta.collection_def[key].node_list.value) if key else []


def loading_nodes(model: Model) -> dict[str, str]:
    """The nodes that run when the model is loaded, by what each is for."""
    names = {RESTORE_OP: model.meta.saver_def.restore_op_name, INIT_OP: next(iter(init_ops(model)), "")}
    return {purpose: split_tensor_name(name)[0] for purpose, name in names.items() if name}


def default_initializers(model: Model) -> list[str]:
    """The nodes that ``tf.saved_model.load`` runs for want of an init op. No other loader runs them."""
    if init_ops(model):
        return []
    names: list[str] = []
    if tables := model.meta.collection_def.get("table_initializer"):
        names += tables.node_list.value
    if variables := model.meta.collection_def.get("local_variables"):
        names += [name for encoded in variables.bytes_list.value for name in names_of_variable(encoded)]
    return [split_tensor_name(name)[0] for name in names]


def names_of_variable(encoded: bytes) -> list[str]:
    """The first two fields of a ``VariableDef``, which name the variable's node and its initializer."""
    try:
        spans = [(start, stop) for number, _, _, start, stop in wire.fields(encoded, 0, len(encoded)) if number <= 2]
    except wire.WireError:
        return []
    return [encoded[start:stop].decode(errors="replace") for start, stop in spans if stop > start]


def read_assets(model: Model) -> list[Asset]:
    protos = list(model.meta.asset_file_def)
    if collection := model.meta.collection_def.get("saved_model_assets"):  # where TensorFlow 1 lists them
        for packed in collection.any_list.value:
            with suppress(DecodeError, UnicodeDecodeError):
                protos.append(message_class("AssetFileDef").FromString(packed.value))
    return [Asset(proto.filename, proto.tensor_info.name) for proto in protos]
