"""The two sides of a model under git: as a revision has it, and as the work tree would be committed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import mkdtemp

from shapelint.cli.repository import Repository, TreeEntry
from shapelint.cli.snapshot import Snapshot
from shapelint.errors import LoadError, UsageError
from shapelint.formats.paths import is_lfs_pointer, is_model, may_mark_model

_KEEP_A_CONTRACT = "keep its contract in git instead, as `shapelint infer --format contract` prints it"


class Listing:
    """What a revision and the index have, and where the work tree shows neither."""

    def __init__(self, repository: Repository, name: str) -> None:
        self.name = name
        self.root = repository.root
        self.old = {each.path: each for each in repository.entries(name)}
        self.staged = {each.path: each for each in repository.staged()}
        self.unread_submodules = [path for path, each in self.old.items() if each.is_submodule]
        """The submodules whose commit in the revision is not available."""
        self.sparse = {
            path: each for path, each in self.staged.items() if each.is_skipped and not os.path.lexists(path)
        }
        """Files that are part of the new version, although they are not on the disk."""
        opaque = [path for path, each in self.staged.items() if each.is_submodule]
        self.removed = {
            path for path in self.old.keys() - self.staged.keys() if not any(map(path.is_relative_to, opaque))
        }
        """Files that are not part of the new version, although they may be on the disk."""

    def is_changed(self, path: Path) -> bool:
        """Whether the index has something else than the revision."""
        old, staged = self.old.get(path), self.staged.get(path)
        return (old and old.object) != (staged and staged.object)

    def changed_files(self, changed: Iterable[TreeEntry]) -> list[Path]:
        """The ``changed`` files that may be parts of models, including changed files inside submodules."""
        files: list[Path] = []
        for entry in changed:
            within = [path for path in self.old if path.is_relative_to(entry.path)] if entry.is_submodule else []
            files += filter(may_be_part, [entry.path, *filter(self.is_changed, within)])
        return files

    def is_unknown(self, path: Path) -> bool:
        """Whether ``path`` is in a submodule whose staged commit is not available."""
        return any((entry := self.staged.get(folder)) and entry.is_submodule for folder in (path, *path.parents))


def may_be_part(path: Path) -> bool:
    """Whether a file is named like a part of a model."""
    is_in_folder = not {"variables", "assets"}.isdisjoint(path.parts)
    return is_in_folder or may_mark_model(path.name) or path.suffix.startswith((".index", ".data-"))


class Revision:
    def __init__(self, listing: Listing, scratch: Path) -> None:
        self.name = listing.name
        self.listing = listing
        self._scratch = Path(os.path.realpath(scratch))
        self._snapshots: dict[Path, str] = {}
        """For each stand-in folder, what messages call it."""
        files = {path: each for path, each in listing.old.items() if not each.is_submodule}
        self._old = self._snapshot(dict(files), f"{self.name}:")
        self.folder = self._old.folder

    def _snapshot(self, contents: dict[Path, TreeEntry | Path], label: str) -> Snapshot:
        folder = Path(mkdtemp(dir=self._scratch))
        self._snapshots[folder] = label
        return Snapshot(self.listing.root, folder, contents)

    def in_repository(self, path: Path) -> Path:
        """``path`` as an absolute path under the root. Links inside the repository are left for each side to follow."""
        root, absolute = self.listing.root, Path(os.path.abspath(path))
        for parent in reversed((absolute, *absolute.parents)):
            if Path(os.path.realpath(parent)) == root:
                return root / absolute.relative_to(parent)
        if not (resolved := Path(os.path.realpath(path))).is_relative_to(root):
            raise UsageError(f"{path} is outside the repository at {root}")
        return resolved

    def place_of(self, path: Path) -> Path:
        """Where a path of the work tree is in the revision's stand-in."""
        self._old.reveal(place := self._old.place(self.in_repository(path)))
        return place

    def path_of(self, place: Path) -> Path:
        """The reverse of `place_of`."""
        return Path(os.path.relpath(self._old.path(place)))

    def spell(self, message: str) -> str:
        """``message`` without the names of stand-in folders."""
        for folder, label in self._snapshots.items():
            message = message.replace(os.fspath(folder) + os.sep, label)
        return message

    def sides(self, model: Path) -> tuple[Path | None, Path | None]:
        """Where the old and the new version can be read. ``None`` if one has no such model."""
        path, place = self.in_repository(model), self.place_of(model)
        if any(map(path.is_relative_to, self.listing.unread_submodules)) or self.listing.is_unknown(path):
            raise LoadError(f"{model}: {unread_submodule(self.name)}")
        if any(map(place.is_relative_to, self._old.stray_links)):
            raise LoadError(f"{model}: in {self.name} it is behind a link to a place outside the repository")
        if not is_model(place):
            return None, model if is_model(model) else None
        graph, *others = self._old.fetch(place)
        new = self._as_it_would_be_committed(model, [self._old.path(each) for each in (graph, *others)])
        shards = others if graph.suffix == ".json" else []
        for file in (graph, *(each for each in shards if new and not is_lfs_pointer(self._old.path(each)))):
            if is_lfs_pointer(file):
                raise LoadError(f"{file}: git has only a Git LFS pointer to this file; {_KEEP_A_CONTRACT}")
        return place, new

    def _as_it_would_be_committed(self, model: Path, old_files: list[Path]) -> Path | None:
        """The model in the work tree, with what a sparse checkout leaves out and less what the index has lost."""
        path, listing = self.in_repository(model), self.listing
        is_folder = model.is_dir() or self.place_of(model).is_dir()
        folder, known = path if is_folder else path.parent, {path, *old_files}
        sparse = {each: entry for each, entry in listing.sparse.items() if each.is_relative_to(folder) or each in known}
        lost = {each for each in known & listing.removed if each.exists()}
        if not lost and not (sparse if is_folder else known & sparse.keys()):
            return model if is_model(model) else None
        on_disk = {*filter(Path.is_file, known), *_files_in(folder, recursive=is_folder)} - listing.removed
        snapshot = self._snapshot({**{each: each for each in on_disk}, **sparse}, "")
        snapshot.reveal(place := snapshot.place(path))
        if not is_model(place):
            return None
        snapshot.fetch(place)
        return place


def _files_in(folder: Path, recursive: bool) -> Iterator[Path]:
    return filter(Path.is_file, folder.glob("**/*" if recursive else "*"))


def unread_submodule(revision: str) -> str:
    return f"the submodule lacks the commit that {revision} or the index names; update it, or fetch its history"
