"""Reading the elements of a checkpoint's tensors, one tensor at a time.

No size in the index is believed before it has been held against the shape and the shard, so a damaged file cannot ask
for more memory than it is long. Every tensor's CRC is checked.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path

from google.protobuf.message import DecodeError

from shapelint.errors import LoadError
from shapelint.formats.checkpoint import ShardRange, Stored, checksum, read_index
from shapelint.formats.loader import naming
from shapelint.formats.paths import is_lfs_pointer, is_stored_with
from shapelint.formats.slices import Extents, copy_overlap, intersection, part_name, sizes_of, tiles, volume, whole
from shapelint.proto import Message, message_class
from shapelint.proto.wire import WireError, read_varint
from shapelint.types import Shape, dtypes

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
_CHECKSUM_SIZE = 4


class CheckpointValues:
    """Its methods raise `LoadError` if the files are missing or damaged."""

    def __init__(self, prefix: Path, graph: Path | None = None) -> None:
        """``graph`` is the file of the model that the checkpoint came with. No link out of that model is followed."""
        self._prefix = prefix
        self._graph = graph
        path = self._file(".index")
        with naming(path):
            self._index = read_index(path.read_bytes())
            if self._index.is_big_endian:
                raise LoadError("it was written on a big-endian machine, and its values cannot be read")
            if _has_overlaps(self._index.tensors.values()):
                raise LoadError("two of its tensors are stored in the same bytes")
        self.tensors = self._index.tensors
        self._parts: dict[str, tuple[str, Extents]] = {}

    def add_part(self, key: str, extents: Extents | None) -> str:
        """Make a part of a tensor one of `tensors`, and give its name there. It need not be one that was saved."""
        name = part_name(key, extents)
        if extents and name not in self.tensors:
            self._parts[name] = key, extents
            self.tensors[name] = Stored(self.tensors[key].dtype, Shape.of(sizes_of(extents)))
        return name

    def keys_covered_by(self, names: Iterable[str]) -> set[str]:
        """The keys of the tensors that some tensors and parts make up in full."""
        found: dict[str, list[Extents]] = {}
        for key, extents in map(self._place, set(names)):
            found.setdefault(key, []).append(extents)
        return {key for key, parts in found.items() if tiles(parts, self._place(key)[1])}

    def is_readable(self, name: str) -> bool:
        """Whether it holds numbers, all of which are there, or strings that are in one piece."""
        (key, wanted), dtype = self._place(name), self.tensors[name].dtype
        stored = self.tensors[key]
        if dtype is None or dtype.kind == "handle" or dtype.is_ref or stored.shape.static is None:
            return False
        if name == key and stored.location:
            return True
        is_there = intersection(wanted, whole(stored.shape.static)) == wanted and stored.has(wanted)
        return dtype is not dtypes.STRING and is_there and None not in stored.slice_locations

    def size(self, name: str) -> int:
        """About how many bytes `read` gives."""
        location = self.tensors[name].location
        return location.size if location else volume(self._place(name)[1]) * self._width(name)

    def read(self, name: str) -> bytes | bytearray | list[bytes]:
        """The packed elements of a tensor, or else its strings."""
        if not self.is_readable(name):
            raise LoadError(f"'{name}' is not stored in full, or holds neither numbers nor strings")
        key, wanted = self._place(name)
        stored = self.tensors[key]
        if stored.location and name == key:
            return self._read(key, stored.location, wanted)
        pieces = (
            zip(stored.slices, stored.slice_locations) if stored.slices else [(self._place(key)[1], stored.location)]
        )
        needed = [(held, location) for held, location in pieces if location and volume(intersection(held, wanted))]
        for held, location in needed:
            self._path_of(key, location, held)  # before their sizes are believed
        elements = bytearray(self.size(name))
        for held, location in needed:
            data = self._read(key, location, held)
            assert isinstance(data, bytes)
            copy_overlap(data, held, elements, wanted, self._width(key))
        return elements

    def object_graph(self) -> Message:
        """The ``TrackableObjectGraph``, which says what object each tensor belongs to."""
        encoded = self.read(OBJECT_GRAPH_KEY) if OBJECT_GRAPH_KEY in self.tensors else None
        if not isinstance(encoded, list) or len(encoded) != 1:
            raise LoadError("the checkpoint does not say which object each of its values belongs to")
        try:
            return message_class("TrackableObjectGraph").FromString(encoded[0])
        except (DecodeError, UnicodeDecodeError):
            raise LoadError("the checkpoint's object graph cannot be decoded") from None

    def has_whole_shards(self) -> bool:
        """Whether every data file may be read, and is as long as the index says."""
        try:
            sizes = self._index.shard_sizes.items()
            return all(self._file(self._index.shard_suffix(shard)).stat().st_size >= size for shard, size in sizes)
        except LoadError:
            return False

    def _place(self, name: str) -> tuple[str, Extents]:
        return self._parts.get(name) or (name, whole(self.tensors[name].shape.static or ()))

    def _width(self, name: str) -> int:
        dtype = self.tensors[name].dtype
        assert dtype is not None
        return max(dtype.bits // 8, 1)

    def _read(self, key: str, location: ShardRange, held: Extents) -> bytes | list[bytes]:
        path = self._path_of(key, location, held)
        with naming(path), path.open("rb") as file:
            file.seek(location.offset)
            data = file.read(location.size)
            if self.tensors[key].dtype is dtypes.STRING:
                return _strings(data, volume(held), location, key)
            _require_checksum(data, location, key)
            return data

    def _path_of(self, key: str, location: ShardRange, held: Extents) -> Path:
        """The shard that has a tensor or a slice, once its location is known to fit both."""
        path, dtype = self._file(self._index.shard_suffix(location.shard)), self.tensors[key].dtype
        with naming(path):
            if dtype is not dtypes.STRING and location.size != volume(held) * self._width(key):
                raise LoadError(f"'{key}' has {location.size} bytes, which do not make {dtype}{sizes_of(held)}")
            if min(location.offset, location.size) < 0 or location.offset + location.size > path.stat().st_size:
                raise LoadError(f"it is cut short: '{key}' lies outside it")
        return path

    def _file(self, suffix: str) -> Path:
        path = Path(f"{self._prefix}{suffix}")
        if not os.path.isfile(path) or is_lfs_pointer(path):
            raise LoadError(f"{path} is missing, and with it the values of variables")
        if self._graph and not is_stored_with(self._graph, path):
            raise LoadError(f"{path} links out of the model; to read it all the same, name it as the checkpoint")
        return path


def _has_overlaps(tensors: Iterable[Stored]) -> bool:
    stored = (place for each in tensors for place in (each.location, *each.slice_locations))
    places = sorted(place for place in stored if place and place.size)
    return any(a.shard == b.shard and a.offset + a.size > b.offset for a, b in pairwise(places))


def _require_checksum(data: bytes, location: ShardRange, key: str) -> None:
    if int.from_bytes(checksum(data), "little") != location.checksum:
        raise LoadError(f"'{key}' fails its checksum")


def _strings(data: bytes, count: int, location: ShardRange, key: str) -> list[bytes]:
    """Strings are stored as all their lengths, a checksum of those, and all their bytes."""
    if count > len(data):
        raise LoadError(f"'{key}' has {len(data)} bytes, which do not make so many strings")
    lengths, at = [], 0
    try:
        for _ in range(count):
            length, at = read_varint(data, at)
            lengths.append(length)
    except WireError:
        raise LoadError(f"the lengths of the strings of '{key}' cannot be decoded") from None
    start = at + _CHECKSUM_SIZE
    if start + sum(lengths) != len(data) or len(data) >> 32:
        raise LoadError(f"the strings of '{key}' do not have the lengths that are stated, or pass 4 GB")
    # The CRC covers each length in four bytes, and not as it is stored.
    _require_checksum(b"".join([*(length.to_bytes(4, "little") for length in lengths), data[at:]]), location, key)
    return [data[first:last] for first, last in pairwise(accumulate(lengths, initial=start))]
