"""Reading the models of a git revision. Only plumbing commands are used, which write to no work tree and no index."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from shapelint.errors import LoadError, UsageError
from shapelint.formats.paths import graph_file, inside, is_lfs_pointer, may_mark_model

_LINK_MODE = "120000"


class Repository:
    def __init__(self, near: Path) -> None:
        """The repository that has a folder. With the ``GIT_DIR`` of a hook, git would take that for the top."""
        self._environment = dict(os.environ)
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            if name in self._environment:
                self._environment[name] = os.path.abspath(self._environment[name])
        if "GIT_WORK_TREE" not in self._environment:
            self._environment.pop("GIT_DIR", None)
        self.root = near
        self.root = Path(os.path.realpath(self.git("rev-parse", "--show-toplevel").removesuffix("\n")))

    def git(self, *arguments: str, output: IO[bytes] | int = subprocess.PIPE) -> str:
        try:
            process = subprocess.run(
                ["git", *arguments], cwd=self.root, env=self._environment, stdout=output, stderr=subprocess.PIPE
            )
        except FileNotFoundError:
            raise UsageError("--against needs git, which is not installed") from None
        if process.returncode:
            said = os.fsdecode(process.stderr).strip().removeprefix("fatal: ")
            raise UsageError(f"git: {said or f'{arguments[0]} failed'}")
        return os.fsdecode(process.stdout or b"")

    def tree_of(self, revision: str) -> str | None:
        """``None`` for the ``HEAD`` of a repository that has no commit yet."""
        with suppress(UsageError):
            name = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", revision).strip()
            return self.git("rev-parse", "--verify", "--quiet", f"{name}^{{tree}}").strip()
        if revision != "HEAD":
            raise UsageError(f"the repository has no revision '{revision}'; a shallow clone may have to fetch it first")
        return None

    def deleted_since(self, revision: str) -> list[str]:
        """The files that the index no longer has and that may be of a model. A sparse checkout deletes none."""
        if (tree := self.tree_of(revision)) is None:
            return []
        names = self.git("diff-index", "--cached", "--diff-filter=D", "--name-only", "-z", tree).split("\0")
        return [name for name in names if may_mark_model(os.path.basename(name))]


class Revision:
    """A stand-in for the revision's work tree, in which the files of models are empty until they are asked for."""

    def __init__(self, repository: Repository, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self._repository = repository
        self._blobs: dict[Path, str] = {}
        links: dict[Path, str] = {}
        tree = repository.tree_of(name)
        listing = repository.git("ls-tree", "-r", "-z", "--full-tree", tree) if tree else ""
        for entry in filter(None, listing.split("\0")):
            description, _, file = entry.partition("\t")
            mode, kind, blob = description.split()
            if kind == "blob":
                (links if mode == _LINK_MODE else self._blobs)[Path(os.path.normpath(folder / file))] = blob
        for path in self._blobs:
            if may_mark_model(path.name):
                self._create(path)
        for path, blob in links.items():
            self._link(path, repository.git("cat-file", "blob", blob))

    def place_of(self, path: Path) -> Path:
        """Where a path of the work tree is here. Links inside the repository are the revision's to follow."""
        absolute = Path(os.path.abspath(path))
        for parent in reversed((absolute, *absolute.parents)):
            if Path(os.path.realpath(parent)) == self._repository.root:
                place = self.folder / absolute.relative_to(parent)
                break
        else:
            resolved = Path(os.path.realpath(path))
            if not resolved.is_relative_to(self._repository.root):
                raise UsageError(f"{path} is outside the repository at {self._repository.root}")
            place = self.folder / resolved.relative_to(self._repository.root)
        if (target := Path(os.path.realpath(place))) in self._blobs:
            self._create(target)
        return place

    def path_of(self, place: Path) -> Path:
        """The reverse of `place_of`."""
        return Path(os.path.relpath(self._repository.root / place.relative_to(self.folder)))

    def fetch(self, model: Path) -> None:
        """Fill the files that decide a model's contracts: its graph, and the shards of a TF.js model."""
        graph = graph_file(model)
        self._fill(graph)
        if is_lfs_pointer(graph):
            advice = "keep its contract in git instead, as `shapelint infer --format contract` prints it"
            raise LoadError(f"{graph}: git has only a Git LFS pointer to this file; {advice}")
        if graph.suffix == ".json":
            for shard in graph.parent.rglob("*"):
                if shard.suffix == ".bin" or "-shard" in shard.name:
                    self._fill(shard)

    def _create(self, path: Path) -> None:
        if path.is_relative_to(self.folder) and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    def _link(self, path: Path, target: str) -> None:
        """A link that leaves the repository is left out."""
        real = Path(os.path.realpath(path.parent))
        if real.is_relative_to(self.folder) and inside(self.folder, os.path.relpath(real / target, self.folder)):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(target)

    def _fill(self, path: Path) -> None:
        target = Path(os.path.realpath(path))
        if target not in self._blobs or not target.is_relative_to(self.folder):
            raise LoadError(f"{path}: it is a link to a file that git does not have")
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            self._repository.git("cat-file", "blob", self._blobs[target], output=file)


@contextmanager
def checked_out(repository: Repository, name: str) -> Iterator[Revision]:
    with TemporaryDirectory(prefix="shapelint-") as folder:
        yield Revision(repository, name, Path(os.path.realpath(folder)))
