"""Validating the protobuf messages and the types that a user passes in."""

from __future__ import annotations

from typing import Any, TypeAlias

from attrs import evolve
from google.protobuf.message import DecodeError

from shapelint.errors import UsageError
from shapelint.proto import Message, message_class
from shapelint.proto.text import TextError, parse_text
from shapelint.types import MAX_INT, MAX_VALUE_SIZE, UNKNOWN_SHAPE, DType, Handle, Shape, TensorType, dtypes

MessageOrText: TypeAlias = Any
"""A protobuf message of any pool, or its text."""

_WITH_ONE_PART = ("variable", "list", "tensor array")
_HANDLE_CARRIERS = (dtypes.RESOURCE, dtypes.VARIANT)


def is_message(given: object, kind: str) -> bool:
    return getattr(getattr(given, "DESCRIPTOR", None), "name", None) == kind


def to_message(given: MessageOrText, kind: str) -> Message:
    """A copy of ``given`` in shapelint's own pool."""
    if not isinstance(given, str) and not is_message(given, kind):
        raise UsageError(f"expected a {kind} message or its text, not a {type(given).__name__}")
    try:
        if isinstance(given, str):
            return parse_text(given, kind)
        return message_class(kind).FromString(given.SerializeToString())
    except (TextError, DecodeError) as error:
        raise UsageError(f"cannot read the {kind}: {error}") from None


def to_type(given: TensorType) -> TensorType:
    """``given`` in canonical form. The user may give a dtype by name, and a shape or a value as a list."""
    if not isinstance(given, TensorType):
        raise UsageError(f"expected a TensorType, not {given!r}")
    dtype, shape = _to_dtype(given.dtype), _to_shape(given.shape)
    if given.handle is not None and dtype and not (dtype in _HANDLE_CARRIERS or dtype.is_ref):
        raise UsageError(f"a tensor of {dtype} holds no handle")
    value = None if given.value is None else _to_value(given.value, dtype)
    if value is not None and shape.rank is None:
        raise UsageError("a type that has a value needs its shape too")
    if value is not None and (shape.size != len(value) or len(value) > MAX_VALUE_SIZE):
        raise UsageError(f"a value has as many elements as its shape {shape}, and at most {MAX_VALUE_SIZE}")
    handle = None if given.handle is None else _to_handle(given.handle)
    return given._replace(dtype=dtype, shape=shape, value=value, handle=handle)


def _to_dtype(given: Any) -> DType | None:
    """TensorFlow's and NumPy's dtypes have the same names."""
    return given if given is None or isinstance(given, DType) else DType.named(str(getattr(given, "name", given)))


def _to_shape(given: Any) -> Shape:
    if given is None or given is UNKNOWN_SHAPE:
        return UNKNOWN_SHAPE
    if not isinstance(given, list | tuple):
        raise UsageError(f"a shape is a list of numbers, names and None, not {given!r}")
    shape = Shape.of(None if dim == -1 else dim for dim in given)
    if any(isinstance(dim, int) and not 0 <= dim <= MAX_INT for dim in shape):
        raise UsageError(f"no tensor has the shape {shape}")
    return shape


def _to_value(given: Any, dtype: DType | None) -> tuple[Any, ...]:
    if not isinstance(given, list | tuple) or any(isinstance(element, list | tuple) for element in given):
        raise UsageError(f"a value is a flat tuple of elements, not {given!r}")
    if dtype and dtype.is_integer:
        return tuple(Shape.of(given))
    if dtype and dtype.kind == "float":
        return tuple(float(element) if isinstance(element, int) else element for element in given)
    return tuple(element.encode() if isinstance(element, str) else element for element in given)


def _to_handle(given: Handle) -> Handle:
    if (
        not isinstance(given, Handle)
        or not isinstance(given.parts, list | tuple)
        or isinstance(given.parts, TensorType)
    ):
        raise UsageError(f"expected a Handle with a tuple of parts, as in Handle('variable', (type,)), not {given!r}")
    if given.kind in _WITH_ONE_PART and len(given.parts) != 1:
        raise UsageError(f"the handle of a {given.kind} has one part, which is the type of what it holds")
    return evolve(given, parts=tuple(map(to_type, given.parts)))
