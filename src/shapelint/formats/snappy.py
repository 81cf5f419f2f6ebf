"""Decompressing Snappy, which some checkpoint indexes use. They are too small to be worth a compiled dependency."""

from __future__ import annotations

from shapelint.proto.wire import read_varint

_LITERAL, _NEAR_COPY = 0, 1
_MAX_INLINE_LENGTH = 60


def decompress(data: bytes) -> bytes:
    """Raises `ValueError` if ``data`` is damaged. The result is at most 22 times as long, whatever it claims."""
    size, at = read_varint(data, 0)
    output = bytearray()
    while at < len(data):
        kind, length, start = data[at] & 3, (data[at] >> 2) + 1, at + 1
        if kind == _LITERAL:
            if length > _MAX_INLINE_LENGTH:
                start += length - _MAX_INLINE_LENGTH
                length = int.from_bytes(data[at + 1 : start], "little") + 1
            at = start + length
            output += data[start:at]
            continue
        end = start + (1 << kind - 1)
        distance = int.from_bytes(data[start:end], "little")
        if kind == _NEAR_COPY:
            length, distance = (data[at] >> 2 & 7) + 4, data[at] >> 5 << 8 | distance
        if not 0 < distance <= len(output):
            raise ValueError("a copy begins before the data does")
        source = output[len(output) - distance : len(output) - distance + length]
        output += (source * (length // distance + 1))[:length]  # a copy may run on into what it writes
        at = end
    if (at, len(output)) != (len(data), size):
        raise ValueError("the data has the wrong length")
    return bytes(output)
