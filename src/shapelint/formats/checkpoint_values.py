"""Reading the elements of a checkpoint's tensors, one tensor at a time.

No size in the index is believed before it has been held against the shape and the shard, so a damaged file cannot ask
for more memory than it is long. Every tensor's CRC is checked.
"""

from __future__ import annotations

import math
import os
from itertools import accumulate, pairwise
from pathlib import Path

import google_crc32c

from shapelint.errors import LoadError
from shapelint.formats.checkpoint import Location, Stored, masked, read_index
from shapelint.formats.loader import naming
from shapelint.formats.paths import is_lfs_pointer, is_stored_with
from shapelint.proto.wire import WireError, read_varint
from shapelint.types import dtypes

_CHECKSUM_SIZE = 4


def is_readable(stored: Stored) -> bool:
    """Whether it is in one piece, and holds numbers or strings."""
    is_plain = stored.dtype is not None and stored.dtype.kind != "handle" and not stored.dtype.is_ref
    return is_plain and stored.location is not None and stored.shape.static is not None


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
        self.tensors = self._index.tensors

    def read(self, key: str) -> bytes | list[bytes]:
        """The packed elements of a tensor, or else its strings."""
        stored = self.tensors[key]
        if not is_readable(stored):
            raise LoadError(f"'{key}' is stored in slices, or holds neither numbers nor strings")
        assert stored.location is not None and stored.dtype is not None and stored.shape.static is not None
        location, count = stored.location, math.prod(stored.shape.static)
        path = self._file(self._index.shard_suffix(location.shard))
        with naming(path):
            if stored.dtype is dtypes.STRING:
                return _strings(_bytes_at(path, location, key), count, location, key)
            if location.size != count * max(stored.dtype.bits // 8, 1):
                raise LoadError(f"'{key}' has {location.size} bytes, which do not make {stored.dtype}{stored.shape}")
            data = _bytes_at(path, location, key)
            _require_checksum(data, location, key)
            return data

    def _file(self, suffix: str) -> Path:
        path = Path(f"{self._prefix}{suffix}")
        if not os.path.isfile(path) or is_lfs_pointer(path):
            raise LoadError(f"{path} is missing, and with it the values of variables")
        if self._graph and not is_stored_with(self._graph, path):
            raise LoadError(f"{path} links out of the model; to read it all the same, name it as the checkpoint")
        return path


def _bytes_at(path: Path, location: Location, key: str) -> bytes:
    if min(location.offset, location.size) < 0 or location.offset + location.size > path.stat().st_size:
        raise LoadError(f"it is cut short: '{key}' lies outside it")
    with path.open("rb") as file:
        file.seek(location.offset)
        return file.read(location.size)


def _require_checksum(data: bytes, location: Location, key: str) -> None:
    if masked(google_crc32c.value(data)) != location.checksum:
        raise LoadError(f"'{key}' fails its checksum")


def _strings(data: bytes, count: int, location: Location, key: str) -> list[bytes]:
    """Strings are stored as all their lengths, a checksum of those, and all their bytes."""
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
