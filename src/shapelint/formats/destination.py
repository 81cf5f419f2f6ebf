"""Putting a graph's new bytes at a path: what may be replaced there, and what must come along or go."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from shapelint.errors import UsageError
from shapelint.formats.atomic import create_file, create_folder, replacing_file, replacing_folder
from shapelint.formats.files import digest, file_digest, hops, is_at, is_present, is_same, is_within, real, walk
from shapelint.formats.folder_copy import FolderEntry, entries_beside
from shapelint.formats.origin import WEIGHTS, Provenance, files_of
from shapelint.formats.paths import SAVED_MODEL_FILES, owner_of

Encoded: TypeAlias = Iterable[bytes | memoryview]
"""The content of a graph's file, which can be gone through more than once."""

_FINGERPRINT = "fingerprint.pb"
"""It has a hash of the graph, and would pass an edited one off as the original."""


@contextmanager
def writing(output: Path) -> Iterator[None]:
    """Put ``output`` in the message of whatever the system refuses."""
    if "\0" in str(output):
        raise UsageError(f"cannot write {str(output)!r}: no file can have this name")
    try:
        with suppress(FileNotFoundError):
            output.stat()  # fails on a loop of links, which pathlib takes for a file that does not exist
        yield
    except OSError as error:
        raise UsageError(f"cannot write {output}: {(error.strerror or str(error)).lower()}") from None


def file_to_replace(output: Path) -> Path:
    """A link is followed, except from a SavedModel's folder: there it leads to a store that other models share."""
    return next((place for place in hops(output) if place.name in SAVED_MODEL_FILES), real(output))


def loaded_graph(folder: Path) -> Path | None:
    """The file that TensorFlow takes a SavedModel's graph from."""
    return next((folder / name for name in SAVED_MODEL_FILES if is_present(folder / name)), None)


def write_file(encoded: Encoded, target: Path, origin: Provenance | None, *, holds_source: bool = False) -> None:
    """Write a graph alone. ``holds_source`` says that it was made from the very bytes that ``target`` has."""
    if target.exists() and not target.is_file():
        raise UsageError(f"{target} exists, and is not a file")
    folder = target.parent
    if target.name != SAVED_MODEL_FILES[0] and target != (loaded_graph(folder) or folder / SAVED_MODEL_FILES[1]):
        _refuse_part_of_model(target, origin)
        with replacing_file(target) as new:
            create_file(new, encoded, like=_file_to_take_after(target, origin))
        return
    is_own_folder = origin is not None and is_same(folder, origin.graph.parent)
    has_weights = any(files_of(folder, WEIGHTS))
    if has_weights and not is_own_folder:
        belongs = origin.has_weights_of(folder) if origin and origin.folder else holds_source
        if not belongs:
            raise UsageError(f"{folder} has another model's variables or assets, which this graph would be mixed with")
    _replace_graph(encoded, target, origin, is_with_weights=has_weights or is_own_folder)


def write_folder(
    encoded: Encoded, target: Path, origin: Provenance | None, name: str, left_out: Collection[str],
    changed: Mapping[Path, Encoded] | None = None,
) -> None:  # fmt: skip
    """Write a graph as ``name`` in another folder than its own, with all that was beside it but for ``left_out``.

    ``changed`` has new content for some of those files.
    """
    if target.exists() and not target.is_dir():
        raise UsageError(f"{target} exists, and is not a folder")
    entries: dict[Path, FolderEntry] = {}
    if origin and origin.folder:
        origin.require_same_files()
        if any(is_within(target, place) for place in (origin.folder, *origin.places())):
            raise UsageError(f"{target} is inside the model's own folder")
        is_unchanged = digest(encoded) == file_digest(origin.graph)
        entries = entries_beside(origin.graph, {name, *left_out, *(() if is_unchanged else [_FINGERPRINT])})
        entries |= {path: FolderEntry("file", origin.folder / path, new) for path, new in (changed or {}).items()}
    if target.exists() and any(target.iterdir()):
        if _differs_only_in_graph(target, entries):
            _replace_graph(encoded, target / name, origin, is_with_weights=True)
            return
        _refuse_loss(target, entries, name, origin)
    if is_within(Path.cwd() / name, target):
        raise UsageError(f"{target} holds the working directory, which saving would remove; give a new folder")
    with replacing_folder(target) as new:
        create_folder(new, like=target if target.exists() or not origin else origin.folder)
        for path, entry in entries.items():
            entry.create(new / path)
        create_file(new / name, encoded, like=_file_to_take_after(target / name, origin))
        if origin:
            origin.require_same_files()


def _replace_graph(encoded: Encoded, target: Path, origin: Provenance | None, *, is_with_weights: bool) -> None:
    """One rename turns the old SavedModel into the new. A fingerprint goes just before, since no loader needs one."""
    fingerprint = target.with_name(_FINGERPRINT)
    is_outdated = is_present(fingerprint) and digest(encoded) != file_digest(loaded_graph(target.parent) or target)
    if origin and origin.folder and not is_same(origin.folder, target.parent):
        linked = [*origin.places(), *hops(origin.folder / _FINGERPRINT)]
        for path in (target, fingerprint) if is_outdated else (target,):
            if any(is_at(place, path) for place in linked):
                raise UsageError(f"{origin.folder} has a link to {path}, so saving would change the source")
    if origin and is_with_weights:
        origin.require_same_files()
    with replacing_file(target, fingerprint if is_outdated else None) as new:
        create_file(new, encoded, like=_file_to_take_after(target, origin))
        if origin and is_with_weights:
            origin.require_same_files()


def _file_to_take_after(target: Path, origin: Provenance | None) -> Path | None:
    return target if target.exists() or not origin else origin.graph


def _refuse_part_of_model(target: Path, origin: Provenance | None) -> None:
    """A graph never takes the place of a model's other files, such as its checkpoint."""
    is_source = origin is not None and not origin.folder and is_at(target, real(origin.graph))
    is_own = origin is not None and not is_source and any(is_within(target, place) for place in origin.places())
    if is_own or (target.exists() and not is_source and owner_of(target) != target):
        raise UsageError(f"{target} is part of a model, and is not its graph; give another name")


def _extra_paths(target: Path, entries: Mapping[Path, FolderEntry]) -> list[Path]:
    """What a folder holds that the new one would not. Its fingerprint goes with its graph."""
    names = (path.relative_to(target) for path in walk(target))
    return [name for name in names if name not in entries and name != Path(_FINGERPRINT)]


def _differs_only_in_graph(target: Path, entries: Mapping[Path, FolderEntry]) -> bool:
    """As an earlier copy does, and a folder that the source's variables are links into."""
    shared = {name for name, entry in entries.items() if entry.kind == "link"}
    extra = (name for name in _extra_paths(target, entries) if shared.isdisjoint(name.parents))
    if any(str(name) not in SAVED_MODEL_FILES for name in extra):
        return False
    return all(entry.is_at(target / name) for name, entry in entries.items() if name != Path(_FINGERPRINT))


def _refuse_loss(target: Path, entries: Mapping[Path, FolderEntry], graph_name: str, origin: Provenance | None) -> None:
    """Only a model is replaced, and only if each of its files has a successor and the source needs none of them."""
    if origin and origin.folder:
        links = (place for path in walk(origin.folder) if path.is_symlink() for place in hops(path))
        if needed := next((place for place in (*origin.places(), *links) if is_within(place, target)), None):
            raise UsageError(f"{target} holds {needed}, which the source needs and which saving would remove")
    lost = [name for name in _extra_paths(target, entries) if name != Path(graph_name)]
    if not loaded_graph(target):
        lost += [name for name, entry in entries.items() if (target / name).exists() and not entry.is_at(target / name)]
    if lost:
        raise UsageError(f"{target} holds '{lost[0]}', which saving would remove; give a new folder")
    if mounted := next(filter(os.path.ismount, [target, *walk(target)]), None):
        raise UsageError(f"{mounted} is a mount point, and cannot be replaced; give a new folder")
