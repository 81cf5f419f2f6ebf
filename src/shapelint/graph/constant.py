"""Constant tensors, whose elements are decoded only on request."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache

from shapelint.proto import Message, message_class
from shapelint.proto.wire import read_varint
from shapelint.types import MAX_INT, MAX_VALUE_SIZE, UNKNOWN, UNKNOWN_SHAPE, DType, Element, Shape, Value, dtypes

ELIDED = -1
"""The ``version_number`` that a reader gives to a tensor whose elements it skipped or could not find."""


def _half(bits: int) -> float:
    return float(struct.unpack("<e", struct.pack("<H", bits & 0xFFFF))[0])


def _bfloat(bits: int) -> float:
    return float(struct.unpack("<f", struct.pack("<I", (bits & 0xFFFF) << 16))[0])


# The field that lists a type's elements, their struct code when packed, and how to read a stored number.
_ENCODINGS: dict[DType | None, tuple[str, str, Callable[[int], Element] | None]] = {
    dtypes.INT32: ("int_val", "i", None),
    dtypes.INT64: ("int64_val", "q", None),
    dtypes.INT16: ("int_val", "h", dtypes.INT16.wrap),
    dtypes.INT8: ("int_val", "b", dtypes.INT8.wrap),
    dtypes.UINT8: ("int_val", "B", dtypes.UINT8.wrap),
    dtypes.UINT16: ("int_val", "H", dtypes.UINT16.wrap),
    dtypes.UINT32: ("uint32_val", "I", None),
    dtypes.UINT64: ("uint64_val", "Q", None),
    dtypes.BOOL: ("bool_val", "?", None),
    dtypes.FLOAT32: ("float_val", "f", None),
    dtypes.FLOAT64: ("double_val", "d", None),
    dtypes.FLOAT16: ("half_val", "H", _half),
    dtypes.BFLOAT16: ("half_val", "H", _bfloat),
    dtypes.STRING: ("string_val", "", None),
}
_ZEROS: dict[str, Element] = {"": b"", "?": False, "f": 0.0, "d": 0.0}


def decode_shape(proto: Message) -> Shape:
    return _decode_shape(proto.SerializeToString())


@lru_cache(maxsize=1024)
def _decode_shape(encoded: bytes) -> Shape:
    """A graph has few distinct shapes, and to encode one is quicker than to go through its dims."""
    proto = message_class("TensorShapeProto").FromString(encoded)
    if proto.unknown_rank:
        return UNKNOWN_SHAPE
    return Shape.of([size if (size := dim.size) >= 0 else UNKNOWN for dim in proto.dim])


class Constant:
    """The value of a ``tensor`` attr."""

    __slots__ = ("dtype", "proto", "shape")

    def __init__(self, proto: Message) -> None:
        self.proto = proto
        self.dtype = dtypes.BY_NUMBER.get(proto.dtype)
        self.shape = decode_shape(proto.tensor_shape)

    def elements(self, limit: int = MAX_VALUE_SIZE) -> Value | None:
        """The elements, unless there are more than ``limit`` or they cannot be read."""
        count, encoding = self.shape.size, _ENCODINGS.get(self.dtype)
        if not isinstance(count, int) or count > limit or not encoding or self.proto.version_number == ELIDED:
            return None
        field, code, convert = encoding
        if packed := self.proto.tensor_content:
            if not code or len(packed) != count * struct.calcsize(f"<{code}"):
                return None
            elements = struct.unpack(f"<{count}{code}", packed)
        else:
            listed = getattr(self.proto, field)[:count] or [_ZEROS.get(code, 0)]
            elements = tuple(listed if len(listed) == count else (listed + listed[-1:] * count)[:count])
        return tuple(map(convert, elements)) if convert else elements

    def stored_elements(self) -> Sequence[Element] | None:
        """The elements of a constant of any size, less the copies of the last one that a file leaves out."""
        encoding = _ENCODINGS.get(self.dtype)
        if encoding and not self.proto.tensor_content and self.proto.version_number != ELIDED:
            field, code, _ = encoding
            return getattr(self.proto, field) or [_ZEROS.get(code, 0)]
        return self.elements(MAX_INT)

    def byte_counts(self) -> tuple[int, int] | None:
        """How many bytes of packed content there are and how many the shape needs, where both can be told."""
        count, packed = self.shape.size, self.proto.tensor_content
        is_stripped = not packed or packed.startswith(b"<stripped")  # as for display in TensorBoard
        if is_stripped or not isinstance(count, int) or self.dtype is None or self.proto.version_number == ELIDED:
            return None
        if self.dtype is dtypes.STRING:
            return len(packed), _size_of_strings(packed, count)
        # A type of less than 8 bits still takes a byte for each element.
        return (len(packed), count * max(self.dtype.bits // 8, 1)) if self.dtype.bits else None

    def __repr__(self) -> str:
        return f"{self.dtype}{self.shape}"


def _size_of_strings(packed: bytes, count: int) -> int:
    """Packed strings are all their lengths, as varints, and then all their bytes. A missing length takes a byte."""
    at = total = 0
    for read in range(count):
        try:
            length, at = read_varint(packed, at)
        except ValueError:
            return len(packed) + total + count - read
        total += length
    return at + total
