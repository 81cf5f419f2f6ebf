"""Reading a checkpoint's index, which has each tensor's dtype and shape but none of its elements.

The index is a table of sorted keys in blocks. A footer locates one block whose values locate all the others.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import google_crc32c
from google.protobuf.message import DecodeError

from shapelint.errors import LoadError
from shapelint.formats import snappy
from shapelint.formats.paths import inside
from shapelint.formats.slices import SLICE_PREFIX, Extents, intersection, slice_key, volume
from shapelint.graph import decode_shape
from shapelint.proto import Message, message_class
from shapelint.proto.wire import read_varint
from shapelint.types import MAX_RANK, DType, Shape, dtypes

MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
FOOTER_SIZE = 48
_TRAILER_SIZE = 5
"""Each block is followed by how it is compressed, in a byte, and by its checksum."""
_PLAIN, _SNAPPY = 0, 1
_MAX_KEY_GROWTH = 64
"""Keys share prefixes, but TensorFlow spells out every 16th, so together they are not much longer than their block."""
_ENTRY_WEIGHT, _WEIGHT_PER_BYTE = 1024, 256
"""An entry weighs this and the length of its key. However well it is compressed, a real one takes over four bytes."""


class ShardRange(NamedTuple):
    """Where the elements of a tensor are."""

    shard: int
    offset: int
    size: int
    checksum: int


class Stored(NamedTuple):
    dtype: DType | None
    shape: Shape
    """Of the whole tensor, even if it is stored in slices."""
    slices: tuple[Extents, ...] = ()
    """The slices that are there, which never overlap. There are none if it is stored in one piece."""
    location: ShardRange | None = None
    """``None`` if it is stored in slices."""
    slice_locations: tuple[ShardRange | None, ...] = ()
    """``None`` for a slice that has no entry."""

    def has(self, wanted: Extents) -> bool:
        """Whether every element of a slice is stored."""
        found = sum(volume(intersection(wanted, stored)) for stored in self.slices)
        return not self.slices or found >= volume(wanted)


class Index(NamedTuple):
    tensors: dict[str, Stored]
    shard_count: int
    shard_sizes: dict[int, int]
    """The least size in bytes of each shard that holds anything."""
    is_big_endian: bool = False

    def shard_suffix(self, shard: int) -> str:
        return f".data-{shard:05}-of-{self.shard_count:05}"


def find_prefix(path: Path) -> Path:
    """The checkpoint that a user means by a prefix, one of its files, a SavedModel or a training folder."""
    if not path.is_dir():
        return path if index_path(path).exists() else Path(re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", str(path)))
    if (state := path / "checkpoint").is_file() and (latest := _latest(state)):
        return latest
    indexes = [*path.glob("*.index"), *path.glob("variables/variables.index")]
    return indexes[0].with_suffix("") if len(indexes) == 1 else path


def _latest(state: Path) -> Path | None:
    """The checkpoint that a training folder's state file names, which is looked for inside that folder alone."""
    from shapelint.proto.text import TextError, parse_text

    try:
        spelt = parse_text(state.read_bytes().decode(errors="surrogateescape"), "CheckpointState").model_checkpoint_path
    except TextError:
        return None
    # The folder may have moved since an absolute path was written, so the longest tail that is there counts.
    parts = [part for part in re.split(r"[/\\]", os.fsdecode(spelt)) if part]
    tails = (inside(state.parent, "/".join(parts[start:])) for start in range(len(parts)))
    prefixes = [prefix for prefix in tails if prefix]
    for prefix in prefixes:
        if os.path.exists(index_path(prefix)):
            return prefix
    return prefixes[-1] if prefixes else None


def index_path(prefix: Path) -> Path:
    return Path(f"{prefix}.index")


def read_index(data: bytes) -> Index:
    """Raises `LoadError` with the cause if ``data`` is not a sound index."""
    try:
        return _read_entries(_within_weight(read_table(data), _WEIGHT_PER_BYTE * len(data)))
    except (ValueError, DecodeError):
        raise LoadError("an entry cannot be decoded") from None


def _within_weight(table: Iterator[tuple[bytes, bytes]], allowance: int) -> Iterator[tuple[bytes, bytes]]:
    """Snappy and shared prefixes multiply, so that a small file could hold millions of entries."""
    for key, value in table:
        allowance -= _ENTRY_WEIGHT + len(key)
        if allowance < 0:
            raise LoadError("it unpacks to more entries than a file of its size can have")
        yield key, value


def _read_entries(table: Iterator[tuple[bytes, bytes]]) -> Index:
    key, value = next(table, (None, b""))
    if key != b"":
        raise LoadError("it has no header")
    header = message_class("BundleHeaderProto").FromString(value)
    index = Index({}, header.num_shards, {}, bool(header.endianness))
    decode = message_class("BundleEntryProto").FromString
    slices: dict[bytes, ShardRange | None] = {}
    for key, value in table:
        entry = decode(value)
        if len(entry.shape.dim) > MAX_RANK:
            raise LoadError(f"an entry has more than {MAX_RANK} dimensions")
        location = None if entry.slices else ShardRange(entry.shard_id, entry.offset, entry.size, entry.crc32c)
        if key.startswith(SLICE_PREFIX):  # which sorts before the key of its tensor
            slices[key] = location
        else:
            dtype, shape = dtypes.BY_NUMBER.get(entry.dtype), decode_shape(entry.shape)
            pieces = tuple(slices.get(slice_key(key, piece)) for piece in entry.slices)
            index.tensors[key.decode(errors="replace")] = Stored(dtype, shape, _slices(entry), location, pieces)
        if not entry.slices:
            if not 0 <= entry.shard_id < index.shard_count:
                raise LoadError(f"an entry is in shard {entry.shard_id}, but there are {index.shard_count}")
            index.shard_sizes[entry.shard_id] = max(index.shard_sizes.get(entry.shard_id, 0), entry.offset + entry.size)
    return index


def _slices(entry: Message) -> tuple[Extents, ...]:
    sizes = [dim.size for dim in entry.shape.dim]
    return tuple(
        tuple(
            (extent.start, extent.start + extent.length) if extent.HasField("length") else (0, size)
            for extent, size in zip(piece.extent, sizes)
        )
        for piece in entry.slices
    )


def read_table(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    if len(data) < FOOTER_SIZE or not data.endswith(MAGIC):
        raise LoadError("it is cut short, or is no checkpoint index")
    footer = data[-FOOTER_SIZE:]
    *_, offset, size = _varints(footer, 0, 4)[0]
    end = 0
    for _, location in _pairs(_block(data, offset, size)):
        offset, size = _varints(location, 0, 2)[0]
        if offset < end:
            raise LoadError(f"its blocks overlap at byte {offset}")
        end = offset + size
        yield from _pairs(_block(data, offset, size))


def _varints(data: bytes, at: int, count: int) -> tuple[list[int], int]:
    numbers = []
    for _ in range(count):
        number, at = read_varint(data, at)
        numbers.append(number)
    return numbers, at


def _block(data: bytes, offset: int, size: int) -> bytes:
    end = offset + size
    if end + _TRAILER_SIZE > len(data):
        raise LoadError(f"the block at byte {offset} runs past the end of the file")
    if checksum(data[offset : end + 1]) != data[end + 1 : end + _TRAILER_SIZE]:
        raise LoadError(f"the block at byte {offset} fails its checksum")
    if data[end] not in (_PLAIN, _SNAPPY):
        raise LoadError(f"the block at byte {offset} is compressed in an unknown way")
    return snappy.decompress(data[offset:end]) if data[end] == _SNAPPY else data[offset:end]


def _pairs(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """A block's keys and values. After them come some offsets for searching, and the number of those."""
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    at, key, allowance = 0, b"", _MAX_KEY_GROWTH * len(block)
    while at != end:
        (shared, unshared, size), start = _varints(block, at, 3)
        at = start + unshared + size
        allowance -= shared
        if at > end or shared > len(key) or allowance < 0:
            raise LoadError("an entry does not fit in its block")
        key = key[:shared] + block[start : start + unshared]
        yield key, block[at - size : at]


def checksum(data: bytes) -> bytes:
    """CRC-32C, rotated and offset as checkpoints and TFRecord files store it."""
    crc: int = google_crc32c.value(data)
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF).to_bytes(4, "little")
