"""An op's signature."""

from __future__ import annotations

from typing import Any, NamedTuple

from shapelint.graph.attrs import EMPTY_LIST, Attr, decode_value
from shapelint.proto import Message
from shapelint.types import DType, dtypes

REQUIRED: Any = object()
"""The default of an attr that has none."""


class ArgDef(NamedTuple):
    """An input or output: one tensor, ``number_attr`` tensors of one type, or one per type in ``type_list_attr``."""

    name: str
    dtype: DType | None = None
    type_attr: str = ""
    number_attr: str = ""
    type_list_attr: str = ""
    is_ref: bool = False

    @classmethod
    def from_proto(cls, proto: Message) -> ArgDef:
        dtype = dtypes.BY_NUMBER.get(proto.type)
        return cls(proto.name, dtype, proto.type_attr, proto.number_attr, proto.type_list_attr, proto.is_ref)


class AttrDef(NamedTuple):
    name: str
    type: str
    default: Any = REQUIRED
    minimum: int | None = None
    """The least value of an int, or the least length of a list."""
    allowed: tuple[Any, ...] = ()
    """The types or strings to choose from; empty if any will do."""

    @classmethod
    def from_proto(cls, proto: Message) -> AttrDef:
        default = decode_value(proto.name, proto.default_value).value
        allowed = ()
        if proto.allowed_values.HasField("list"):
            allowed = decode_value(proto.name, proto.allowed_values).value
        return cls(
            proto.name,
            proto.type,
            REQUIRED if default is None else default,
            proto.minimum if proto.has_minimum else None,
            tuple(allowed),
        )

    def problem_with(self, attr: Attr) -> str | None:
        """Why ``attr`` is not a value for this attr, as the end of a sentence about it."""
        is_list = self.type.startswith("list")
        if attr.type != self.type and not (is_list and attr.type in (EMPTY_LIST, "nothing")):
            return f"must be of type {self.type}, but holds {attr.type}"
        items = (attr.value or ()) if is_list else (attr.value,)
        if self.minimum is not None:
            if is_list and len(items) < self.minimum:
                return f"must have at least {self.minimum} elements, but has {len(items)}"
            if self.type == "int" and attr.value < self.minimum:
                return f"must be at least {self.minimum}, but is {attr.value}"
        for item in items:
            if item is None:
                return "holds no valid dtype"
            if isinstance(item, DType) and item.is_ref:
                return f"must not be a reference type, but is {item}"
            if self.allowed and item not in self.allowed:
                return f"is {item!r}, but must be one of {', '.join(map(repr, self.allowed))}"
        return None


class OpDef(NamedTuple):
    name: str
    inputs: tuple[ArgDef, ...] = ()
    outputs: tuple[ArgDef, ...] = ()
    attrs: tuple[AttrDef, ...] = ()
    is_stateful: bool = False
    removed_in: int | None = None
    """The first GraphDef producer version that may not use the op."""
    doc: str = ""

    @classmethod
    def from_proto(cls, proto: Message) -> OpDef:
        return cls(
            proto.name,
            tuple(map(ArgDef.from_proto, proto.input_arg)),
            tuple(map(ArgDef.from_proto, proto.output_arg)),
            tuple(map(AttrDef.from_proto, proto.attr)),
            proto.is_stateful,
            proto.deprecation.version if proto.HasField("deprecation") else None,
        )
