"""Questions about files that the writers ask: where a path leads, and whether two files are the same."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

SCRATCH_PREFIX = ".shapelint-"
"""Begins the name of what is still being written, which belongs to no model."""

Status: TypeAlias = tuple[int, ...]
"""Differs once a file has been written to or replaced."""

_CHUNK = 1 << 20
_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def status(path: Path, *, follow: bool = True) -> Status:
    """It has the time of the last change, since a copying tool can set that of the last modification."""
    found = os.stat(path, follow_symlinks=follow)
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def is_present(path: Path) -> bool:
    """Whether there is a file, a folder or a link, even a broken one. A failure to find out is not taken for a no."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def walk(folder: Path) -> Iterator[Path]:
    """All that is under ``folder``, each folder before its content. No link in it is followed, and no error hidden."""
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(SCRATCH_PREFIX):
            yield path
            if path.is_dir() and not path.is_symlink():
                yield from walk(path)


def read_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def read_range(path: Path, offsets: range) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(offsets.start)
        for start in offsets[::_CHUNK]:
            yield file.read(min(_CHUNK, offsets.stop - start))


def digest(chunks: Iterable[bytes | memoryview]) -> bytes:
    import hashlib

    total = hashlib.sha256()
    for chunk in chunks:
        total.update(chunk)
    return total.digest()


def file_digest(path: Path) -> bytes | None:
    return digest(read_chunks(path)) if path.is_file() else None


def is_same(first: Path, second: Path) -> bool:
    """Whether two paths lead to one file or folder, however they are spelt or mounted."""
    return first.exists() and second.exists() and first.samefile(second)


def have_same_content(first: Path, second: Path) -> bool:
    if not (first.is_file() and second.is_file()) or first.stat().st_size != second.stat().st_size:
        return False
    return first.samefile(second) or file_digest(first) == file_digest(second)


def real(path: Path) -> Path:
    """Where ``path`` leads, whether or not anything is there."""
    try:
        return Path(os.path.realpath(path, strict=True))
    except OSError as error:
        if error.errno not in _LEADS_NOWHERE:  # a link that could not be read must not pass for a file
            raise
        return Path(os.path.realpath(path))


def place_of(path: Path) -> Path:
    """The absolute path of the folder entry that ``path`` names, which may be a link."""
    return real(path) if path.name in ("", "..") else real(path.parent) / path.name


def hops(path: Path) -> list[Path]:
    """The place of ``path``, and of each link on the way from it to a file."""
    places = [place_of(path)]
    while places[-1].is_symlink() and (following := place_of(places[-1].parent / places[-1].readlink())) not in places:
        places.append(following)
    return places


def is_at(place: Path, other: Path) -> bool:
    """Whether two places are one folder entry. Hard links to one file are not."""
    return place.name == other.name and is_same(place.parent, other.parent)


def is_within(place: Path, other: Path) -> bool:
    """Whether ``place`` is ``other``, or lies under it."""
    return is_at(place, other) or (other.is_dir() and any(is_same(parent, other) for parent in place.parents))
