"""What a copy of a SavedModel's folder holds beside the graph."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from shapelint.errors import UsageError
from shapelint.formats.atomic import create_file, create_folder
from shapelint.formats.files import digest, file_digest, have_same_content, read_chunks, real, walk
from shapelint.formats.paths import is_stored_with


class FolderEntry(NamedTuple):
    kind: Literal["file", "folder", "link"]
    source: Path
    """What is copied, or what a link says."""
    content: Iterable[bytes | memoryview] | None = None
    """What a file is to hold in place of the source's bytes. It can be gone through more than once."""

    def create(self, path: Path) -> None:
        if self.kind == "file":
            create_file(path, read_chunks(self.source) if self.content is None else self.content, like=self.source)
        elif self.kind == "folder":
            create_folder(path, like=self.source)
        else:
            path.symlink_to(self.source, target_is_directory=not self.source.is_file())

    def is_at(self, path: Path) -> bool:
        """Whether a reader finds at ``path`` what it would find in the copy."""
        if self.content is not None:
            return digest(self.content) == file_digest(path)
        if self.kind == "file":
            return have_same_content(self.source, path)
        if self.kind == "folder":
            return path.is_dir()
        return real(path) == real(path.parent / self.source)


def entries_beside(graph: Path, left_out: Collection[str]) -> dict[Path, FolderEntry]:
    """By their paths within the folder, each folder before its content."""
    names = (path.relative_to(graph.parent) for path in walk(graph.parent))
    return {name: _entry(graph.parent / name, graph) for name in names if name.parts[0] not in left_out}


def _entry(path: Path, graph: Path) -> FolderEntry:
    """A link to one of the model's own files becomes a copy. One that leads out of the model is never read."""
    if path.is_symlink() and not (path.is_file() and is_stored_with(graph, path)):
        end = real(path)
        return FolderEntry("link", Path(os.path.relpath(end, path.parent)) if end.is_relative_to(graph.parent) else end)
    if path.is_dir():
        return FolderEntry("folder", path)
    if not path.is_file():
        raise UsageError(f"{path} is a pipe, a socket or a device, and cannot be copied")
    return FolderEntry("file", path)
