"""The fields of each message, indexed by name and by number for the text, JSON and wire readers."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

from shapelint.proto import wire
from shapelint.proto.schema import descriptor_of

# By FieldDescriptorProto.Type. These are all the types that protos/ uses.
_TYPES = {
    1: ("double", wire.FIXED64), 2: ("float", wire.FIXED32), 3: ("int64", wire.VARINT), 4: ("uint64", wire.VARINT),
    5: ("int32", wire.VARINT), 6: ("fixed64", wire.FIXED64), 7: ("fixed32", wire.FIXED32), 8: ("bool", wire.VARINT),
    9: ("string", wire.DELIMITED), 11: ("message", wire.DELIMITED), 12: ("bytes", wire.DELIMITED),
    13: ("uint32", wire.VARINT), 14: ("enum", wire.VARINT),
}  # fmt: skip


class Field:
    def __init__(self, descriptor: Any) -> None:
        self._descriptor = descriptor
        self.name: str = descriptor.name
        self.number: int = descriptor.number
        self.type, self.wire_type = _TYPES[descriptor.type]
        self.tag = wire.tag(self.number, self.wire_type)
        self.is_text = self.type in ("string", "bytes")
        # Protobuf 7 has only is_repeated, and protobuf 4 only label.
        self.repeated: bool = descriptor.is_repeated if hasattr(descriptor, "is_repeated") else descriptor.label == 3
        oneof = descriptor.containing_oneof
        self.bit: int = 1 << (oneof.fields[0] if oneof else descriptor).index
        """The field's bit in a parser's mask of the fields that it has seen. The members of a oneof share a bit."""
        self.overwrites = not self.repeated and (self.type != "message" or oneof is not None)
        """Whether a second occurrence would overwrite the first."""

    @cached_property
    def message(self) -> MessageLayout:
        return layout_of(self._descriptor.message_type.full_name.removeprefix("shapelint."))

    @cached_property
    def choices(self) -> dict[str, int]:
        return {value.name: value.number for value in self._descriptor.enum_type.values}


class MessageLayout:
    def __init__(self, name: str) -> None:
        descriptor = descriptor_of(name)
        self.name = name
        self.is_map_entry = name.endswith("Entry") and "." in name
        self.by_name = {field.name.encode(): Field(field) for field in descriptor.fields}
        self.by_number = {field.number: field for field in self.by_name.values()}

    def __getitem__(self, name: str) -> Field:
        return self.by_name[name.encode()]


@cache
def layout_of(name: str) -> MessageLayout:
    """The layout of the message that ``protos/`` calls ``name``."""
    return MessageLayout(name)
