"""Leaving out the elements of large tensors, which no shape depends on."""

from __future__ import annotations

from functools import cache

from shapelint.errors import LoadError
from shapelint.graph.constant import ELIDED
from shapelint.proto import wire
from shapelint.proto.layout import Field, MessageLayout, layout_of
from shapelint.proto.wire import Buffer, WireError
from shapelint.types import MAX_VALUE_SIZE, dtypes

MAX_KEPT_BYTES = 10 * MAX_VALUE_SIZE
"""Room for the largest value that inference tracks, in the longest encoding of an integer."""
_MAX_KEPT_INDEX_BYTES = 8 << 20
"""Tensors that can be indices are kept up to a million elements, so that their range can be read."""
_MAX_KEPT_STRING_BYTES = 1 << 20
"""The longest single string that is kept."""
_MAX_KEPT_MODULE_BYTES = 1 << 20
ELIDED_MARK = wire.tag(3, wire.VARINT) + wire.varint(ELIDED)
"""At the end of a ``TensorProto``, this overrides its ``version_number``."""

_SMALL = 1024
"""What is no longer than this is copied without a look inside."""
_RELEASE_EVERY = 1 << 24
_MAX_DEPTH = 16
"""A constant in a function of a SavedModel lies at half this depth."""


@cache
def payload_fields() -> frozenset[Field]:
    """The fields that hold a tensor's elements, unless those are strings or messages."""
    fields = layout_of("TensorProto").by_name.values()
    names = ("tensor_content", "float8_val")
    return frozenset(f for f in fields if f.name in names or (f.repeated and f.wire_type != wire.DELIMITED))


def without_weights(data: Buffer, name: str) -> bytes:
    """The binary message of type ``name``, less its large payloads, which are not so much as read."""
    return _Slimmer(data).message(layout_of(name), 0, len(data), 0)


def _most_kept(dtype_number: int) -> int:
    dtype = dtypes.BY_NUMBER.get(dtype_number)
    if dtype is dtypes.STRING:
        return _MAX_KEPT_STRING_BYTES
    if dtype in (dtypes.INT32, dtypes.INT64):
        return _MAX_KEPT_INDEX_BYTES
    return MAX_KEPT_BYTES if dtype and (dtype.is_integer or dtype is dtypes.BOOL) else _SMALL


class _Slimmer:
    def __init__(self, data: Buffer) -> None:
        self._data = data
        self._released = 0

    def message(self, layout: MessageLayout, start: int, end: int, depth: int) -> bytes:
        data, parts, kept_from, mark = self._data, [], start, b""
        most_kept = _MAX_KEPT_STRING_BYTES
        for number, wire_type, head, content, stop in wire.fields(data, start, end):
            if stop > end:
                raise WireError(head)
            if wire_type == wire.VARINT and number == 1 and layout.name == "TensorProto":
                most_kept = _most_kept(data[content])
            elif stop - content > _SMALL and (field := layout.by_number.get(number)):
                if field.type == "message" and depth < _MAX_DEPTH:
                    is_opaque = not field.message.by_number
                    slim = b"" if is_opaque else self.message(field.message, content, stop, depth + 1)
                    parts += [data[kept_from:head], wire.delimited(field.tag, slim)]
                    kept_from = stop
                elif stop - content > _MAX_KEPT_MODULE_BYTES and layout.name == "AttrValue" and field.name == "s":
                    parts += [data[kept_from:head], wire.delimited(field.tag, self._module(content, stop))]
                    kept_from = stop
                elif stop - content > most_kept and (field in payload_fields() or field.name == "string_val"):
                    parts.append(data[kept_from:head])
                    kept_from, mark = stop, ELIDED_MARK
            if stop - self._released > _RELEASE_EVERY:
                self._release(stop)
        return b"".join([*parts, data[kept_from:end], mark])

    def _module(self, start: int, stop: int) -> bytes:
        """A long string attr, which is left whole unless it is a StableHLO module."""
        from shapelint.formats.stablehlo.slimming import without_large_constants

        try:
            return without_large_constants(memoryview(self._data)[start:stop])
        except LoadError:
            pass  # the error's traceback holds views of the file, which must be gone before that is closed
        return bytes(self._data[start:stop])

    def _release(self, reached: int) -> None:
        """Unmap the pages read so far. The system maps their neighbours too, which would add up to the whole file."""
        import mmap

        self._released = reached
        if isinstance(self._data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self._data.madvise(mmap.MADV_DONTNEED)
