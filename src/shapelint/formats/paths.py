"""Which files make up a model, going by their names and folders."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from shapelint.errors import LoadError, NotAGraphError
from shapelint.formats.foreign import LFS_POINTER

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_SAVED_MODEL_FOLDERS = ("variables", "assets", "assets.extra", "debug")
_SAVED_MODEL_PARTS = (*SAVED_MODEL_FILES, *_SAVED_MODEL_FOLDERS, "fingerprint.pb", "keras_metadata.pb")
_TFJS_FILE = "model.json"
_GRAPH_SUFFIXES = (".pb", ".pbtxt", ".pbtext", ".meta", ".graphdef", ".textproto", ".txtpb")
_NEVER_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def graph_file(path: Path) -> Path:
    """The file that holds the graph of the model at ``path``."""
    if not path.is_dir():
        return path
    if found := _own_graph_file(path) or _newest_version(path):
        if _is_special(found):
            raise LoadError(f"its {found.name} is a pipe or a device, and not a file")
        return found
    if (path / "saved_model.cpb").exists():
        raise LoadError("this SavedModel is split into chunks (saved_model.cpb), which shapelint cannot read")
    if (path / "variables" / "variables.index").exists():
        raise LoadError("this SavedModel has lost its saved_model.pb")
    raise NotAGraphError("not a TensorFlow graph: the folder has no saved_model.pb, model.json or numbered versions")


def _is_special(path: Path) -> bool:
    """Whether reading ``path`` may wait for ever, so that it is read only if the user names it."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _own_graph_file(folder: Path, names: tuple[str, ...] = (*SAVED_MODEL_FILES, _TFJS_FILE)) -> Path | None:
    return next((folder / name for name in names if os.path.lexists(folder / name)), None)


def _versions(folder: Path) -> list[Path]:
    """The models in a serving folder, oldest first."""
    numbered = sorted((int(name), name) for name in os.listdir(folder) if name.isdecimal())
    return [folder / name for _, name in numbered if _own_graph_file(folder / name)]


def _newest_version(folder: Path) -> Path | None:
    versions = _versions(folder)
    return _own_graph_file(versions[-1]) if versions else None


def inside(folder: Path, name: str) -> Path | None:
    """The path that a model calls ``name``, unless that is spelt so as to leave ``folder``. It may be a link."""
    root = Path(os.path.realpath(folder))
    path = Path(os.path.normpath(root / name))
    return path if path.is_relative_to(root) and "\0" not in name else None


def is_stored_with(graph: Path, path: Path) -> bool:
    """Whether ``path`` leads into the folder of a model's graph file, or into the store that that file links to.

    A download cache keeps all of a model's files in one store. A link to anywhere else could be to a private file.
    """
    target = Path(os.path.realpath(path))
    stores = (os.path.realpath(graph.parent), os.path.dirname(os.path.realpath(graph)))
    return any(target.is_relative_to(store) for store in stores)


def is_lfs_pointer(path: Path) -> bool:
    """Whether a file only stands for content that Git LFS has not fetched."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(LFS_POINTER)) == LFS_POINTER
    return False


def is_model(path: Path) -> bool:
    """Whether ``path`` is a file, or a folder that stands for one model."""
    return bool(_own_graph_file(path) or _versions(path)) if path.is_dir() else path.is_file()


def may_mark_model(name: str) -> bool:
    """Whether a file of this name can affect which models a folder is found to have."""
    return name.endswith((".json", ".bin")) or "-shard" in name or _is_named_like_graph(name, set())


def is_unfetched(path: Path) -> bool:
    """Whether the model at ``path`` has a Git LFS pointer in the place of its graph."""
    return is_lfs_pointer(_own_graph_file(path) or path)


def owner_of(path: Path) -> Path:
    """The model that ``path`` is part of: a SavedModel's folder, a TF.js model's JSON file, or else ``path`` itself."""
    for part in (path, *path.parents):
        if part.name in _SAVED_MODEL_PARTS and _own_graph_file(part.parent, SAVED_MODEL_FILES):
            is_twin = part.name in SAVED_MODEL_FILES and _own_graph_file(part.parent, SAVED_MODEL_FILES) != part
            return path if is_twin else part.parent
    stem, _, suffix = path.name.rpartition(".")
    owners: tuple[str, ...] = ()
    if suffix == "bin":
        owners = (f"{stem}.json", _TFJS_FILE)
    elif path.name.startswith("group") and "-shard" in path.name:
        owners = (_TFJS_FILE,)
    elif suffix == "index" or suffix.startswith("data-"):
        owners = (f"{stem}.meta",)
    return _own_graph_file(path.parent, owners) or path


def find_graphs(folder: Path, *endings: str) -> list[Path]:
    """The models under ``folder``, and the files named like graphs or with ``endings``. Hidden folders are left out."""
    found: list[Path] = []
    unreadable: list[OSError] = []  # listed too, so that loading them says why
    for parent, folders, files in os.walk(folder, onerror=unreadable.append):
        here = Path(parent)
        siblings = set(files)
        ignored = {*_NEVER_SEARCHED, *(version.name for version in _versions(here)[:-1])}
        if not siblings.isdisjoint(SAVED_MODEL_FILES):
            found.append(here)
            ignored.update(_SAVED_MODEL_PARTS)
        folders[:] = [name for name in folders if name not in ignored and not name.startswith(".")]
        names = [name for name in siblings - ignored if name.endswith(endings) or _is_named_like_graph(name, siblings)]
        found += [here / name for name in names if not _is_special(here / name)]
    return sorted(found + [Path(error.filename) for error in unreadable])


def _is_named_like_graph(name: str, siblings: set[str]) -> bool:
    if name.endswith(".json"):
        return name == _TFJS_FILE or f"{name.removesuffix('.json')}.bin" in siblings
    return name.lower().removesuffix(".gz").endswith(_GRAPH_SUFFIXES)
