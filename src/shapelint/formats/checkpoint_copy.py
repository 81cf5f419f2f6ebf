"""Writing a checkpoint again, without some of its tensors."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import Factory, define

from shapelint.formats.checkpoint import FOOTER_SIZE, MAGIC, checksum, index_path, read_index, read_table
from shapelint.formats.destination import Encoded
from shapelint.formats.files import read_range
from shapelint.formats.slices import slice_key
from shapelint.proto import message_class
from shapelint.proto.wire import varint

_HEADER_KEY = b""
_UNCOMPRESSED = b"\0"


def checkpoint_without(prefix: Path, dropped: Collection[str], strings: Mapping[str, bytes]) -> dict[str, Encoded]:
    """The new content of each file, by the end of its name. ``strings`` has new values for some scalar strings."""
    data = index_path(prefix).read_bytes()
    index, table = read_index(data), dict(read_table(data))
    header, decode = table.pop(_HEADER_KEY), message_class("BundleEntryProto").FromString
    entries = {key: decode(value) for key, value in table.items()}
    for key in map(str.encode, dropped):
        for each in entries.pop(key).slices:
            entries.pop(slice_key(key, each), None)

    replaced = {key.encode(): value for key, value in strings.items()}
    shards = {number: _Shard(Path(f"{prefix}{index.shard_suffix(number)}")) for number in index.shard_sizes}
    for key, entry in entries.items():
        if entry.slices:
            continue
        piece: bytes | range = range(entry.offset, entry.offset + entry.size)
        if key in replaced:
            piece, entry.crc32c = _scalar_string(replaced[key])
        entry.offset, entry.size = shards[entry.shard_id].append(piece), len(piece)
    pairs = [(_HEADER_KEY, header), *((key, entry.SerializeToString()) for key, entry in entries.items())]
    return {".index": [_table(pairs)]} | {index.shard_suffix(number): shard for number, shard in shards.items()}


@define
class _Shard:
    """A new data file. What it has of the old one is read only as it is written."""

    _old: Path
    _pieces: list[bytes | range] = Factory(list)
    _size: int = 0

    def append(self, piece: bytes | range) -> int:
        """Gives the offset of the piece."""
        self._pieces.append(piece)
        self._size += len(piece)
        return self._size - len(piece)

    def __iter__(self) -> Iterator[bytes]:
        for piece in self._pieces:
            yield from [piece] if isinstance(piece, bytes) else read_range(self._old, piece)


def _scalar_string(value: bytes) -> tuple[bytes, int]:
    """As it is stored, and its CRC. Both CRCs cover the length in four bytes, and not as it is stored."""
    length = _fixed(len(value))
    rest = checksum(length) + value
    return varint(len(value)) + rest, int.from_bytes(checksum(length + rest), "little")


def _table(pairs: Sequence[tuple[bytes, bytes]]) -> bytes:
    """One block with all the pairs, an empty block of metadata, a block that locates the first, and the footer."""
    body = bytearray()

    def add(block: bytes) -> bytes:
        location = varint(len(body)) + varint(len(block))
        body.extend(block + _UNCOMPRESSED + checksum(block + _UNCOMPRESSED))
        return location

    content = add(_block(pairs))
    footer = add(_block([])) + add(_block([(pairs[-1][0], content)]))
    return bytes(body) + footer.ljust(FOOTER_SIZE - len(MAGIC), b"\0") + MAGIC


def _block(pairs: Sequence[tuple[bytes, bytes]]) -> bytes:
    """No key shares a prefix with the one before, so a search may start at each."""
    block, starts = bytearray(), []
    for key, value in pairs:
        starts.append(len(block))
        block += varint(0) + varint(len(key)) + varint(len(value)) + key + value
    starts = starts or [0]
    return bytes(block) + b"".join(map(_fixed, [*starts, len(starts)]))


def _fixed(number: int) -> bytes:
    return number.to_bytes(4, "little")
