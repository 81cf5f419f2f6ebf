"""Attr values as plain Python.

==========  =====================  ==========  ==========
``string``  ``str``                ``type``    `DType`
``int``     ``int``                ``shape``   `Shape`
``float``   ``float``              ``tensor``  `Constant`
``bool``    ``bool``               ``func``    `FunctionRef`
==========  =====================  ==========  ==========

A ``list(...)`` is a tuple of those. Bytes that are not UTF-8 survive in a ``str`` as surrogate escapes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from shapelint.errors import LoadError
from shapelint.graph.constant import Constant, decode_shape
from shapelint.proto import Message, message_class
from shapelint.types import dtypes

EMPTY_LIST = "list"
"""The type of a list without elements, which fits every ``list(...)``."""
PLACEHOLDER = "placeholder"
"""The type of a value that names an attr of the enclosing function."""

_MAX_CACHED_BYTES = 512


class Attr(NamedTuple):
    name: str
    type: str
    """As an op declaration spells it, `EMPTY_LIST`, `PLACEHOLDER`, or a description of what is no valid value."""
    value: Any

    def bound(self, bindings: Mapping[str, Attr]) -> Attr:
        """This attr with placeholders replaced by the attrs that they name."""
        if self.type == PLACEHOLDER and self.value in bindings:
            return bindings[self.value]._replace(name=self.name)
        if self.type == "func":
            return self._replace(value=self.value.bound(bindings))
        if self.type == "list(func)":
            return self._replace(value=tuple(function.bound(bindings) for function in self.value))
        return self


class FunctionRef(NamedTuple):
    """A function's name, with values for its attrs."""

    name: str
    attrs: tuple[Attr, ...] = ()

    def bound(self, bindings: Mapping[str, Attr]) -> FunctionRef:
        return FunctionRef(self.name, tuple(attr.bound(bindings) for attr in self.attrs))


def _decode_function(proto: Message) -> FunctionRef:
    return FunctionRef(proto.name, tuple(decode_value(name, proto.attr[name]) for name in sorted(proto.attr)))


_FIELDS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "s": ("string", lambda raw: raw.decode(errors="surrogateescape")),
    "i": ("int", int),
    "f": ("float", float),
    "b": ("bool", bool),
    "type": ("type", dtypes.BY_NUMBER.get),
    "shape": ("shape", decode_shape),
    "tensor": ("tensor", Constant),
    "func": ("func", _decode_function),
    "placeholder": (PLACEHOLDER, str),
}


def decode_value(name: str, proto: Message) -> Attr:
    """The attr that an ``AttrValue`` message holds."""
    field = proto.WhichOneof("value")
    if field is None:
        return Attr(name, "nothing", None)
    if field == "shape":
        shape = decode_shape(proto.shape)
        if shape.static is None and (least := min([dim.size for dim in proto.shape.dim], default=0)) < -1:
            return Attr(name, f"a shape with the size {least}", None)
        return Attr(name, "shape", shape)
    if field != "list":
        type_name, decode = _FIELDS[field]
        return Attr(name, type_name, decode(getattr(proto, field)))
    filled = [(*_FIELDS[descriptor.name], items) for descriptor, items in proto.list.ListFields()]
    if not filled:
        return Attr(name, EMPTY_LIST, ())
    type_name = ", ".join(type_name for type_name, _, _ in filled)
    return Attr(name, f"list({type_name})", tuple([decode(item) for _, decode, items in filled for item in items]))


def _decode_entry(encoded: bytes) -> Attr:
    try:
        entry = message_class("AttrEntry").FromString(encoded)
    except (DecodeError, UnicodeDecodeError):
        raise LoadError(f"the graph is damaged: an attr cannot be decoded (it begins {encoded[:24]!r})") from None
    return decode_value(entry.key, entry.value)


_decode_small_entry = lru_cache(maxsize=4096)(_decode_entry)


def decode_attr(entry: bytes) -> Attr:
    """The attr in one encoded entry of a node's map."""
    return _decode_entry(entry) if len(entry) > _MAX_CACHED_BYTES else _decode_small_entry(entry)


def decode_attrs(entries: Iterable[bytes]) -> dict[str, Attr]:
    """The attrs in a node's encoded map entries, by name."""
    return {attr.name: attr for attr in map(decode_attr, entries)}
