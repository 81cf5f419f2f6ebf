"""Writing an edited model: whether as a file or as a folder, and in which encoding."""

from __future__ import annotations

import gzip
from collections.abc import Collection
from pathlib import Path

from shapelint.errors import UsageError
from shapelint.formats.archive import Archive, Edits
from shapelint.formats.destination import Encoded, file_to_replace, loaded_graph, write_file, write_folder, writing
from shapelint.formats.files import digest, file_digest, is_at, is_same, real
from shapelint.formats.paths import SAVED_MODEL_FILES
from shapelint.formats.trimming import trimmed

_TEXT_SUFFIXES = (".pbtxt", ".pbtext", ".textproto", ".txtpb")


def save(archive: Archive, edits: Edits, output: Path, frozen: Collection[str] = ()) -> None:
    """Write the source of ``archive``, with the edits in their places.

    ``frozen`` has the keys of the source's checkpoint whose values the graph now holds.
    """
    origin = archive.origin
    with writing(output):
        target = real(output)
        if not _is_folder(archive, output):
            _save_file(archive, edits, file_to_replace(output), output.name)
        elif origin and origin.folder and is_same(target, origin.folder):
            if (loaded := loaded_graph(origin.folder)) and loaded != origin.graph:
                raise UsageError(f"{output} is loaded from its {loaded.name}, and {origin.graph.name} was edited")
            _save_file(archive, edits, origin.graph, origin.graph.name)
        else:
            _save_copy(archive, edits, target, frozen)


def _save_copy(archive: Archive, edits: Edits, target: Path, frozen: Collection[str]) -> None:
    changed: dict[Path, Encoded] = {}
    if frozen:
        edits, changed = trimmed(archive, edits, frozen)
    name = loaded.name if (loaded := loaded_graph(target)) else SAVED_MODEL_FILES[0]
    write_folder(_as_named(archive, edits, name), target, archive.origin, name, SAVED_MODEL_FILES, changed)


def _is_folder(archive: Archive, output: Path) -> bool:
    if archive.kind != "SavedModel" or _is_source(archive, file_to_replace(output)):
        return False
    return not names_a_file(output)


def names_a_file(output: Path) -> bool:
    """Whether a SavedModel that is saved there becomes one file, and no folder."""
    return not output.is_dir() and real(output).suffix in (".pb", ".gz", *_TEXT_SUFFIXES)


def _is_source(archive: Archive, target: Path) -> bool:
    return archive.origin is not None and is_at(target, file_to_replace(archive.origin.graph))


def _save_file(archive: Archive, edits: Edits, target: Path, name: str) -> None:
    """A file that holds the source stays in the source's encoding, whatever its name promises."""
    present = file_digest(target)
    holds_source = present is not None and present in archive.versions
    if holds_source or _is_source(archive, target):
        if present and not holds_source:
            raise UsageError(f"{target} has changed since it was read, and saving would undo that")
        encoded: Encoded = archive.as_stored(edits)
        archive.versions.add(digest(encoded))  # beforehand, since Ctrl-C may come just after the rename
    else:
        encoded = _as_named(archive, edits, name)
    write_file(encoded, target, archive.origin, holds_source=holds_source)


def _as_named(archive: Archive, edits: Edits, name: str) -> Encoded:
    """The message in the encoding that a file's name promises."""
    if name.endswith(".gz"):
        return [gzip.compress(b"".join(_as_named(archive, edits, name.removesuffix(".gz"))), mtime=0)]
    return [archive.as_text(edits)] if name.endswith(_TEXT_SUFFIXES) else archive.as_binary(edits)
