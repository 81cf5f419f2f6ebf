"""Which files make up a model, going by their names and folders."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from shapelint.errors import LoadError, NotAGraphError
from shapelint.formats.foreign import LFS_POINTER

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
CHUNKED_FILE = "saved_model.cpb"
SAVED_MODEL_GRAPHS = (*SAVED_MODEL_FILES, CHUNKED_FILE)
"""In the order in which a loader looks for them."""
TFJS_FILE = "model.json"
WARM_UP_FILE = "assets.extra/tf_serving_warmup_requests"
_SAVED_MODEL_FOLDERS = ("variables", "assets", "assets.extra", "debug")
_SAVED_MODEL_PARTS = (*SAVED_MODEL_GRAPHS, *_SAVED_MODEL_FOLDERS, "fingerprint.pb", "keras_metadata.pb")
_GRAPH_SUFFIXES = (".pb", ".pbtxt", ".pbtext", ".meta", ".graphdef", ".textproto", ".txtpb")
_NEVER_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def graph_file(path: Path) -> Path:
    """The file that holds the graph of the model at ``path``, or that should and is absent."""
    if not path.is_dir():
        return path
    folder = path if _is_one_model(path) else _newest_version(path)
    if folder is None:
        os.listdir(os.path.join(path, os.curdir))  # raises if the folder only seems empty, for want of permission
        raise NotAGraphError(
            "not a TensorFlow graph: the folder has no saved_model.pb, model.json or numbered versions"
        )
    names = SAVED_MODEL_GRAPHS if _stands_for_saved_model(folder) else (TFJS_FILE,)
    found = _own_graph_file(folder, names) or folder / names[0]
    if _is_special(found):
        raise LoadError(f"its {found.name} is a pipe or a device, and not a file")
    return found


def _is_special(path: Path) -> bool:
    """Whether reading ``path`` may wait for ever, so that it is read only if the user names it."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _own_graph_file(folder: Path, names: tuple[str, ...] = (*SAVED_MODEL_GRAPHS, TFJS_FILE)) -> Path | None:
    """A broken link counts. A folder of such a name does not: it is a model of its own."""
    paths = (folder / name for name in names)
    return next((path for path in paths if os.path.lexists(path) and not os.path.isdir(path)), None)


def names_in(folder: Path) -> list[str]:
    """A folder that cannot be listed has none."""
    try:
        return os.listdir(folder)
    except OSError:
        return []


def has_variables(folder: Path) -> bool:
    """Whether ``folder`` has the checkpoint of a SavedModel, or a part of it."""
    return any(name.startswith(("variables.index", "variables.data-")) for name in names_in(folder / "variables"))


def _has_saved_model(folder: Path) -> bool:
    return bool(_own_graph_file(folder, SAVED_MODEL_GRAPHS)) or has_variables(folder)


def _stands_for_saved_model(folder: Path) -> bool:
    return _has_saved_model(folder) or is_served_version(folder)


def _has_model(folder: Path) -> bool:
    return bool(_own_graph_file(folder)) or has_variables(folder)


def _is_one_model(folder: Path) -> bool:
    return _has_model(folder) or is_served_version(folder)


def is_served_version(folder: Path) -> bool:
    """Whether TF Serving would take ``folder``: it has the highest number, whatever is in it, among SavedModels."""
    if not folder.name.isdecimal():
        return False
    numbered = _numbered(folder.parent)
    return numbered[-1:] == [folder] and any(map(_has_saved_model, numbered))


def _numbered(folder: Path) -> list[Path]:
    """The folders that are named by numbers, and the broken links that are, from the lowest up."""
    names = sorted(filter(str.isdecimal, names_in(folder)), key=lambda name: (int(name), name))
    return [folder / name for name in names if not os.path.isfile(folder / name)]


def _versions(folder: Path) -> list[Path]:
    """The models in a serving folder, oldest first."""
    numbered = _numbered(folder)
    return [*filter(_has_model, numbered[:-1]), *filter(_is_one_model, numbered[-1:])]


def _newest_version(folder: Path) -> Path | None:
    versions = _versions(folder)
    return versions[-1] if versions else None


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
    return _is_one_model(path) or bool(_versions(path)) if path.is_dir() else path.is_file()


def may_mark_model(name: str) -> bool:
    """Whether a file of this name can affect which models a folder is found to have."""
    return name.endswith((".json", ".bin")) or "-shard" in name or is_named_like_graph(name, ())


def is_unfetched(path: Path) -> bool:
    """Whether the model at ``path`` has a Git LFS pointer in the place of its graph."""
    return is_lfs_pointer(_own_graph_file(path) or path)


def owner_of(path: Path) -> Path:
    """The model that ``path`` is part of: a SavedModel's folder, a TF.js model's JSON file, or else ``path`` itself."""
    for part in (path, *path.parents):
        if part.name in _SAVED_MODEL_PARTS and _stands_for_saved_model(part.parent):
            is_twin = part.name in SAVED_MODEL_GRAPHS and _own_graph_file(part.parent, SAVED_MODEL_GRAPHS) != part
            return path if is_twin else part.parent
    stem, _, suffix = path.name.rpartition(".")
    owners: tuple[str, ...] = ()
    if suffix == "bin":
        owners = (f"{stem}.json", TFJS_FILE)
    elif path.name.startswith("group") and "-shard" in path.name:
        owners = (TFJS_FILE,)
    elif suffix == "index" or suffix.startswith("data-"):
        owners = (f"{stem}.meta",)
    return _own_graph_file(path.parent, owners) or path


def find_graphs(folder: Path, *endings: str) -> list[Path]:
    """The models under ``folder``, and the files named like graphs or with ``endings``. Hidden folders are left out."""
    found = {folder} if is_served_version(folder) else set()
    links: list[Path] = []
    unreadable: list[OSError] = []  # listed too, so that loading them says why
    for parent, folders, files in os.walk(folder, onerror=unreadable.append):
        here = Path(parent)
        siblings = set(files)
        versions = _versions(here)
        found.update(filter(is_served_version, versions[-1:]))
        ignored = {*_NEVER_SEARCHED, *(version.name for version in versions[:-1])}
        if not siblings.isdisjoint(SAVED_MODEL_GRAPHS) or has_variables(here):
            found.add(here)
            ignored.update(_SAVED_MODEL_FOLDERS, siblings.intersection(_SAVED_MODEL_PARTS))
        folders[:] = [name for name in folders if name not in ignored and not name.startswith(".")]
        names = [name for name in siblings - ignored if name.endswith(endings) or is_named_like_graph(name, siblings)]
        found.update(here / name for name in names if not _is_special(here / name))
        links += filter(os.path.islink, (here / name for name in folders))
    found.update(Path(error.filename) for error in unreadable)
    return sorted([*found, *_linked_models(links, found)])


def _linked_models(links: list[Path], found: set[Path]) -> Iterator[Path]:
    """A search does not follow links to folders, which may lead anywhere. It takes those that are further models."""
    known = set(map(os.path.realpath, found))
    for link in sorted(links):
        folder = link if _has_model(link) else _newest_version(link)
        if folder is None:
            continue
        model = folder if _stands_for_saved_model(folder) else folder / TFJS_FILE
        if (target := os.path.realpath(model)) not in known:
            known.add(target)
            yield model


def is_named_like_graph(name: str, siblings: Collection[str]) -> bool:
    if name.endswith(".json"):
        return name == TFJS_FILE or f"{name.removesuffix('.json')}.bin" in siblings
    return name == CHUNKED_FILE or name.lower().removesuffix(".gz").endswith(_GRAPH_SUFFIXES)


def present(folder: Path, name: str) -> Path | None:
    """The file called ``name`` in ``folder``, unless it is absent or only a pointer to its content."""
    path = inside(folder, name)
    return path if path and os.path.isfile(path) and not is_lfs_pointer(path) else None
