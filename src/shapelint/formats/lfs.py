"""Git LFS pointers, which stand for a file by its digest and its size."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from shapelint.formats.paths import is_lfs_pointer

MAX_POINTER_BYTES = 1024


class Pointer(NamedTuple):
    digest: str
    size: int

    def stands_for(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size and sha256_of(path) == self.digest


def read_pointer(path: Path) -> Pointer | None:
    if not is_lfs_pointer(path) or path.stat().st_size > MAX_POINTER_BYTES:
        return None
    found = re.search(r"(?m)^oid sha256:([0-9a-f]{64})\nsize (\d{1,13})$", path.read_text("ascii", "replace"))
    return Pointer(found[1], int(found[2])) if found else None


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()
