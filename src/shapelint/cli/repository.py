"""Reading a git repository. Only commands that write to no work tree and no index are used."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from shapelint.errors import UsageError

_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class TreeEntry(NamedTuple):
    """A file, a link or a submodule of a tree or of the index."""

    path: Path
    """Where it is in the work tree, whether or not it is there."""
    mode: str
    object: str
    repository: Repository
    is_skipped: bool = False
    """Whether a sparse checkout leaves it out."""

    @property
    def is_link(self) -> bool:
        return self.mode == _LINK_MODE

    @property
    def is_submodule(self) -> bool:
        return self.mode == _SUBMODULE_MODE


class Repository:
    def __init__(self, root: Path, environment: dict[str, str]) -> None:
        self.root = root
        self._environment = environment

    @classmethod
    def around(cls, folder: Path) -> Repository:
        """The repository that has a folder. A submodule counts as part of the project that the user is working in."""
        environment = {
            **os.environ,
            **{name: os.path.abspath(os.environ[name]) for name in _PLACES if name in os.environ},
        }
        if "GIT_WORK_TREE" not in environment:  # with the GIT_DIR of a hook, git would take the folder for the top
            environment.pop("GIT_DIR", None)
        repository = cls(cls(folder, environment)._path("--show-toplevel"), environment)
        if not Path.cwd().resolve().is_relative_to(repository.root):
            inner = cls(repository.root, _without_places(environment))
            if outer := inner.git("rev-parse", "--show-superproject-working-tree").removesuffix("\n"):
                project = cls.around(Path(outer))
                return project if Path.cwd().resolve().is_relative_to(project.root) else repository
        return repository

    def git(self, *arguments: str, output: IO[bytes] | int = subprocess.PIPE) -> str:
        folder = self.root if self.root.is_dir() else None
        try:
            process = subprocess.run(
                ["git", *arguments], cwd=folder, env=self._environment, stdout=output, stderr=subprocess.PIPE
            )
        except FileNotFoundError:
            raise UsageError("--against needs git, which is not installed") from None
        if process.returncode:
            said = os.fsdecode(process.stderr).strip().removeprefix("fatal: ")
            raise UsageError(f"git: {said or f'{arguments[0]} failed'}")
        return os.fsdecode(process.stdout or b"")

    def _path(self, question: str) -> Path:
        return Path(os.path.realpath(self.root / self.git("rev-parse", question).removesuffix("\n")))

    @cached_property
    def _store(self) -> Path:
        return self._path("--git-common-dir")

    def tree_of(self, revision: str) -> str | None:
        """``None`` for the ``HEAD`` of a repository that has no commit yet."""
        with suppress(UsageError):
            name = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", revision).strip()
            return self.git("rev-parse", "--verify", "--quiet", f"{name}^{{tree}}").strip()
        if revision != "HEAD":
            raise UsageError(f"the repository has no revision '{revision}'; a shallow clone may have to fetch it first")
        return None

    def entries(self, revision: str) -> Iterator[TreeEntry]:
        """A revision's entries, including those of submodules. A submodule whose commit is missing stays one entry."""
        tree = self.tree_of(revision)
        for fields, path in self._listing("ls-tree", "-r", "-z", "--full-tree", tree) if tree else ():
            yield from self._expanded(TreeEntry(path, fields[0], fields[2], self))

    def staged(self) -> Iterator[TreeEntry]:
        """The entries of the index. A submodule that is checked out has an index of its own."""
        for (tag, mode, name, _), path in self._listing("ls-files", "--stage", "-t", "-z"):
            entry = TreeEntry(path, mode, name, self, is_skipped=tag == "S")
            if not entry.is_submodule:
                yield entry
            elif (path / ".git").exists():
                yield from Repository(path, _without_places(self._environment)).staged()
            else:
                yield from (each._replace(is_skipped=True) for each in self._expanded(entry))

    def changed_since(self, revision: str) -> Iterator[TreeEntry]:
        """The entries of a revision that the index has changed, or no longer has."""
        tree = self.tree_of(revision)
        options = "--cached", "--raw", "--diff-filter=a", "--ignore-submodules=none", "-z"
        words = self.git("diff-index", *options, tree).split("\0") if tree else []
        for description, name in zip(words[::2], words[1::2]):
            mode, _, old_object, *_ = description.removeprefix(":").split()
            yield TreeEntry(self.root / name, mode, old_object, self)

    def lfs_object(self, digest: str) -> Path:
        """Where Git LFS keeps a file that it has fetched."""
        return self._store / "lfs" / "objects" / digest[:2] / digest[2:4] / digest

    def _listing(self, *command: str) -> Iterator[tuple[list[str], Path]]:
        for line in filter(None, self.git(*command).split("\0")):
            description, _, name = line.partition("\t")
            yield description.split(), Path(os.path.normpath(self.root / name))

    def _expanded(self, entry: TreeEntry) -> list[TreeEntry]:
        if entry.is_submodule:
            # Git keeps the history of a submodule that was removed, by default under its path.
            for store in (entry.path / ".git", self._store / "modules" / entry.path.relative_to(self.root)):
                places = {"GIT_DIR": os.fspath(store), "GIT_WORK_TREE": os.fspath(self.root)}
                with suppress(UsageError):
                    submodule = Repository(entry.path, _without_places(self._environment) | places)
                    return list(submodule.entries(entry.object))
        return [entry]


def _without_places(environment: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _PLACES}
