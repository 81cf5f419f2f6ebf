"""The slices in which a checkpoint stores a partitioned tensor: their keys, and how they fit together."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import TypeAlias

from shapelint.proto import Message

Extents: TypeAlias = tuple[tuple[int, int], ...]
"""Where a slice of a tensor starts and stops on each axis."""

SLICE_PREFIX = b"\0"
"""Begins the key of each slice. The whole tensor has an entry too, which lists its slices."""
_WHOLE_AXIS = -1


def whole(sizes: Sequence[int]) -> Extents:
    return tuple((0, size) for size in sizes)


def sizes_of(extents: Extents) -> list[int]:
    return [max(stop - start, 0) for start, stop in extents]


def intersection(a: Extents, b: Extents) -> Extents:
    return tuple((max(x[0], y[0]), min(x[1], y[1])) for x, y in zip(a, b))


def volume(extents: Extents) -> int:
    return math.prod(sizes_of(extents))


def tiles(parts: Sequence[Extents], extents: Extents) -> bool:
    """Whether some parts of a slice make up all of it, without overlapping."""
    are_apart = not any(volume(intersection(a, b)) for a, b in combinations(parts, 2))
    return are_apart and sum(map(volume, parts)) == volume(extents)


def part_name(key: str, extents: Extents | None) -> str:
    """What a part of a tensor is called, such as ``table[0:17, 0:8]``."""
    return f"{key}[{', '.join(f'{start}:{stop}' for start, stop in extents)}]" if extents else key


def copy_overlap(source: bytes, held: Extents, target: bytearray, wanted: Extents, width: int) -> None:
    """Copy the elements, of ``width`` bytes each, that two packed slices of one tensor have in common."""
    common = intersection(held, wanted)
    if not volume(common):
        return
    # Elements lie side by side in both slices from the last axis on which those differ.
    axis = max((at for at, pair in enumerate(zip(held, wanted)) if pair[0] != pair[1]), default=0)
    length = volume(common[axis:]) * width
    for read, written in zip(_run_offsets(common, axis, held), _run_offsets(common, axis, wanted)):
        target[written * width : written * width + length] = memoryview(source)[read * width :][:length]


def _run_offsets(runs: Extents, axis: int, within: Extents) -> Iterator[int]:
    """Where each run begins among the elements of ``within``. A run spans the axes from ``axis`` on."""
    starts = [range(start, stop if at < axis else start + 1) for at, (start, stop) in enumerate(runs)]
    strides = [volume(within[at + 1 :]) for at in range(len(within))]
    for corner in product(*starts):
        yield sum((index - start) * stride for index, (start, _), stride in zip(corner, within, strides))


def slice_key(key: bytes, piece: Message) -> bytes:
    """The key of a ``TensorSliceProto``, in an encoding whose bytes sort as its fields do."""
    escaped = b"".join({0x00: b"\x00\xff", 0xFF: b"\xff\x00"}.get(byte, bytes([byte])) for byte in key)
    numbers = [
        number
        for extent in piece.extent
        for number in (extent.start, extent.length if extent.HasField("length") else _WHOLE_AXIS)
    ]
    return SLICE_PREFIX + escaped + b"\x00\x01" + _unsigned(len(piece.extent)) + b"".join(map(_signed, numbers))


def _unsigned(number: int) -> bytes:
    """The count of its bytes, and then those."""
    size = (number.bit_length() + 7) // 8
    return bytes([size]) + number.to_bytes(size, "big")


def _signed(number: int) -> bytes:
    """Its two's complement, with as many leading bits flipped as it has bytes."""
    size = max(number, ~number).bit_length() // 7 + 1
    flipped = ((1 << size) - 1) << 7 * size
    return (number % (1 << 8 * size) ^ flipped).to_bytes(size, "big")
