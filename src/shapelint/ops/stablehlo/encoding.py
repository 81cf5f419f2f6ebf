"""A module's types, constants and attributes, as a graph has them."""

from __future__ import annotations

from typing import Any

from attrs import frozen

from shapelint.formats.stablehlo import UnsupportedModuleError
from shapelint.formats.stablehlo.constants import MAX_KEPT_BYTES, Dense
from shapelint.formats.stablehlo.types import INDEX, TOKEN, ScalarType, ShapedType, TupleType, Type
from shapelint.graph.constant import ELIDED
from shapelint.proto import Message, message_class
from shapelint.types import MAX_VALUE_SIZE, SCALAR, UNKNOWN, UNKNOWN_SHAPE, DType, Shape, TensorType, dtypes

_FIELDS = {"int": "i", "bool": "b", "string": "s", "type": "type"}


def tensors_of(type: Type) -> list[TensorType]:
    """A tuple is its members, one after another."""
    if isinstance(type, TupleType):
        return [tensor for member in type.members for tensor in tensors_of(member)]
    if type == TOKEN:
        return [TensorType(dtypes.BOOL, SCALAR)]
    if not isinstance(type, ShapedType) or not isinstance(type.element, ScalarType):
        raise UnsupportedModuleError("it has values that are quantized, or that are no tensors")
    sizes = UNKNOWN_SHAPE if type.shape is None else Shape.of(UNKNOWN if size is None else size for size in type.shape)
    return [TensorType(dtype_of(type.element), sizes)]


def dtype_of(element: ScalarType) -> DType:
    if (dtype := dtypes.INT64 if element == INDEX else dtypes.named(element.name)) is None:
        raise UnsupportedModuleError(f"it has elements of type {element.name}")
    return dtype


def encoded_attr(name: str, type: str, value: Any) -> bytes:
    """An entry of a node's attrs. ``type`` is as a declaration spells it."""
    node = message_class("NodeDef")()
    _fill(node.attr[name], type, value)
    (entry,) = message_class("NodeView").FromString(node.SerializeToString()).attr
    return bytes(entry)


def _fill(attr: Message, type: str, value: Any) -> None:
    if type.startswith("list"):
        attr.list.SetInParent()
        kind = type[5:-1]
        for item in value:
            if kind in _FIELDS:
                getattr(attr.list, _FIELDS[kind]).append(_plain(item))
            else:
                _fill_message(getattr(attr.list, kind).add(), item)
    elif type in _FIELDS:
        setattr(attr, _FIELDS[type], _plain(value))
    else:
        _fill_message(getattr(attr, type), value)


def _plain(value: Any) -> Any:
    if isinstance(value, DType):
        return value.number
    return value.encode(errors="replace") if isinstance(value, str) else value


def _fill_message(message: Message, value: str | Shape | StoredTensor) -> None:
    message.SetInParent()
    if isinstance(value, str):
        message.name = value
    elif not isinstance(value, Shape):
        _fill_tensor(message, value)
    elif value.rank is None:
        message.unknown_rank = True
    else:
        for size in value:
            message.dim.add(size=size if isinstance(size, int) else -1)


@frozen
class StoredTensor:
    dtype: DType
    shape: Shape
    content: bytes | None = None
    """The packed elements, unless there are too many to matter."""

    @classmethod
    def of(cls, dense: Dense) -> StoredTensor:
        dtype, shape = dtype_of(dense.element), Shape.of(dense.shape)
        if dtype is dtypes.BOOL:
            flags = dense.elements(MAX_VALUE_SIZE)
            return cls(dtype, shape, None if flags is None else bytes(map(bool, flags)))
        if not 0 < dense.size * (dtype.bits // 8) <= MAX_KEPT_BYTES:
            return cls(dtype, shape)
        return cls(dtype, shape, bytes(dense.data) * (1 if dense.splat is None else dense.size))


def _fill_tensor(tensor: Message, constant: StoredTensor) -> None:
    tensor.dtype = constant.dtype.number
    _fill_message(tensor.tensor_shape, constant.shape)
    if constant.content is None:
        tensor.version_number = ELIDED
    else:
        tensor.tensor_content = constant.content
