"""A file's bytes, freed of compression and of any encoding but UTF-8."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from shapelint.errors import LoadError
from shapelint.proto.encoding import text_encoding
from shapelint.proto.wire import Buffer

LARGE = 1 << 22
"""From this size on a file is mapped rather than read, and its weights are passed over."""
MAX_STREAM_BYTES = 1 << 29
"""The most that is taken from a pipe or from gzip, whose size is not known beforehand."""
MAX_GZIP_RATIO = 200
ALWAYS_UNPACKED = 1 << 24

_SAMPLE_BYTES = 1 << 20


class TooLargeError(LoadError):
    """A stream that is longer than its limit."""


class Content(NamedTuple):
    data: Buffer
    gzipped: bool = False
    mark: bytes = b""
    """The byte order mark."""
    encoding: str = "utf-8"

    def rewrap(self, data: bytes) -> bytes:
        """Other data, stored as this was."""
        if self.encoding != "utf-8":
            data = data.decode().encode(self.encoding)
        data = self.mark + data
        if self.gzipped:
            import gzip

            return gzip.compress(data, 6, mtime=0)
        return data


@contextmanager
def opened(path: Path) -> Iterator[Buffer]:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size < LARGE:
            yield file.read() if size else b"".join(_chunks(file, MAX_STREAM_BYTES, "the stream holds"))
            return
        import mmap

        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            yield mapped


def _chunks(stream: io.BufferedIOBase, limit: int, what: str) -> Iterator[bytes]:
    taken = 0
    while chunk := stream.read(1 << 18):
        if (taken := taken + len(chunk)) > limit:
            advice = "if it is a graph, give a plain file"
            raise TooLargeError(f"{what} more than {limit >> 20} MB, the limit for it; {advice}")
        yield chunk


def unwrap(data: Buffer) -> Content:
    if data[:2] == b"\x1f\x8b":
        return _as_utf8(_gunzip(data))._replace(gzipped=True)
    return _as_utf8(data)


def _as_utf8(data: Buffer) -> Content:
    encoding = text_encoding(data)
    if encoding == "utf-8":
        return Content(data)
    mark = data[: len("".encode(encoding))]
    unmarked = data[len(mark) :]
    if encoding == "utf-8-sig":
        return Content(unmarked, mark=mark)
    import json

    with_byte_order = json.detect_encoding(unmarked[:4])  # the codec that reads a mark writes in this machine's order
    return Content(data[:].decode(encoding, "replace").encode(), mark=mark, encoding=with_byte_order)


def gzip_sample(data: Buffer) -> Buffer:
    """The start of what gzip data unpacks to."""
    import gzip

    with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
        return _as_utf8(stream.read(_SAMPLE_BYTES)).data


def _gunzip(data: Buffer) -> bytes:
    import gzip
    import zlib

    limit = min(max(MAX_GZIP_RATIO * len(data), ALWAYS_UNPACKED), MAX_STREAM_BYTES)
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            size = sum(map(len, _chunks(stream, limit, "the gzip data unpacks to")))  # a bomb is never held
            stream.seek(0)
            return stream.read(size)
    except EOFError:
        raise LoadError(f"the gzip data is truncated: it ends at byte {len(data)}") from None
    except (OSError, zlib.error) as error:
        raise LoadError(f"the gzip data is damaged: {error}") from None
