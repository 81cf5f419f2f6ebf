"""A folder that stands in for a work tree which is not on the disk, or not all of it."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from shapelint.cli.repository import TreeEntry
from shapelint.errors import LoadError
from shapelint.formats.lfs import MAX_POINTER_BYTES, read_pointer
from shapelint.formats.paths import SAVED_MODEL_FILES, graph_file, inside, may_mark_model

_FOLDERS_THAT_ARE_READ = ("variables", "assets", "assets.extra", "debug")


class Snapshot:
    """A temporary copy of a work tree. Its models' files are empty until `fetch` fills them."""

    def __init__(self, root: Path, folder: Path, contents: Mapping[Path, TreeEntry | Path]) -> None:
        """``contents`` has, for each path under ``root``, what git has for it or the file to copy."""
        self.folder = folder
        self._root = root
        self._files: dict[Path, TreeEntry | Path] = {}
        self._links: list[Path] = []
        self.stray_links: list[Path] = []
        """The links that point outside the repository, which are left out."""
        links = {}
        for path, content in contents.items():
            if isinstance(content, TreeEntry) and content.is_link:
                links[self.place(path)] = content.repository.git("cat-file", "blob", content.object)
            else:
                self._files[self.place(path)] = content
        for place in self._files:
            if may_mark_model(place.name):
                self._create(place)
        for place, target in links.items():
            self._link(place, target)

    def place(self, path: Path) -> Path:
        return self.folder / path.relative_to(self._root)

    def path(self, place: Path) -> Path:
        return self._root / place.relative_to(self.folder)

    def reveal(self, place: Path) -> None:
        """Create the empty file at ``place``, even if it is not named like a model."""
        if (target := Path(os.path.realpath(place))) in self._files:
            self._create(target)

    def fetch(self, model: Path) -> list[Path]:
        """Fill all the files that loading a model reads, and give their places. The graph's is the first."""
        graph = graph_file(model)
        if not self._fill(graph) and graph.is_symlink():
            raise LoadError(f"{graph}: it is a link to a file that git does not have")
        return [graph, *filter(self._fill, self._side_files(graph))]

    def _side_files(self, graph: Path) -> Iterator[Path]:
        if graph.name in SAVED_MODEL_FILES:
            for name in _FOLDERS_THAT_ARE_READ:
                yield from self._starting_with(os.path.realpath(graph.parent / name) + os.sep)
        elif graph.suffix == ".meta":
            stem = os.path.join(os.path.realpath(graph.parent), graph.stem)
            yield from self._starting_with(f"{stem}.index", f"{stem}.data-")
        elif graph.suffix == ".json":
            yield from filter(None, (inside(graph.parent, name) for name in _shard_names(graph)))

    def _starting_with(self, *prefixes: str) -> list[Path]:
        return [place for place in (*self._files, *self._links) if os.fspath(place).startswith(prefixes)]

    def _create(self, place: Path) -> None:
        if place.is_relative_to(self.folder) and not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.touch()

    def _link(self, place: Path, target: str) -> None:
        real = Path(os.path.realpath(place.parent))
        if real.is_relative_to(self.folder) and inside(self.folder, os.path.relpath(real / target, self.folder)):
            with suppress(OSError):
                place.parent.mkdir(parents=True, exist_ok=True)
                place.symlink_to(target)
                self._links.append(place)
        else:
            self.stray_links.append(place)

    def _fill(self, place: Path) -> bool:
        """Write one file's content. A large checkpoint shard becomes a sparse file, since only its size is read."""
        target = Path(os.path.realpath(place))
        if (content := self._files.get(target)) is None or not target.is_relative_to(self.folder):
            return False
        self._create(target)
        is_data = place.suffix.startswith(".data-")
        if is_data and (size := _size_of(content)) > MAX_POINTER_BYTES:
            os.truncate(target, size)
        elif isinstance(content, Path):
            shutil.copyfile(content, target)
        else:
            with target.open("wb") as file:
                content.repository.git("cat-file", "blob", content.object, output=file)
            self._resolve_pointer(target, content, is_data)
        return True

    def _resolve_pointer(self, target: Path, entry: TreeEntry, is_data: bool) -> None:
        """Replace a Git LFS pointer with its file, if the LFS store or the work tree has it."""
        if (pointer := read_pointer(target)) is None:
            return
        if is_data:
            target.write_bytes(b"")
            os.truncate(target, pointer.size)
        elif source := next(
            filter(pointer.stands_for, [entry.repository.lfs_object(pointer.digest), entry.path]), None
        ):
            shutil.copyfile(source, target)


def _size_of(content: TreeEntry | Path) -> int:
    if isinstance(content, Path):
        return content.stat().st_size
    return int(content.repository.git("cat-file", "-s", content.object))


def _shard_names(graph: Path) -> Iterable[str]:
    """The shards that a TF.js manifest lists. A faulty manifest is reported later, when the model is loaded."""
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        groups = json.loads(graph.read_bytes())["weightsManifest"]
        return [name for group in groups for name in group["paths"] if isinstance(name, str)]
    return []
