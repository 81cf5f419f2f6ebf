"""Writing a model to its path, in full or not at all."""

from __future__ import annotations

import filecmp
import gzip
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from shapelint.errors import UsageError
from shapelint.formats.paths import SAVED_MODEL_FILES, inside
from shapelint.proto import message_class

_TEXT_SUFFIXES = (".pbtxt", ".pbtext", ".textproto", ".txtpb")
_FINGERPRINT = "fingerprint.pb"


def save(chunks: Iterable[bytes], kind: str, output: Path, source: Path | None) -> None:
    """Write a binary message of type ``kind``, which was read from the file ``source`` if from any.

    It is built beside ``output`` and then renamed, so that no one sees half of it.
    """
    try:
        target = output.resolve()
        is_folder = kind == "SavedModel" and (target.is_dir() or target.suffix not in (".pb", ".gz", *_TEXT_SUFFIXES))
        if target.exists() and not (target.is_dir() if is_folder else target.is_file()):
            raise UsageError(f"{output} exists, and is not a {'folder' if is_folder else 'file'}")
        with tempfile.TemporaryDirectory(prefix=".shapelint-", dir=target.parent) as scratch:
            if is_folder:
                _save_folder(chunks, target, source, Path(scratch))
            else:
                _write(_as_named(chunks, kind, output.name), Path(scratch, "new"))
                os.replace(Path(scratch, "new"), target)
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror or error}") from None


def _as_named(chunks: Iterable[bytes], kind: str, name: str) -> Iterable[bytes]:
    """The message in the encoding that a file's name promises."""
    if name.endswith(".gz"):
        return [gzip.compress(b"".join(_as_named(chunks, kind, name.removesuffix(".gz"))), mtime=0)]
    if not name.endswith(_TEXT_SUFFIXES):
        return chunks
    from google.protobuf.text_format import MessageToString

    message = message_class(kind).FromString(b"".join(chunks))
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() != size:
        raise UsageError(f"{name} would lose fields that shapelint cannot spell as text; save it as a .pb file")
    return [MessageToString(message).encode()]


def _write(chunks: Iterable[bytes], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


def _save_folder(chunks: Iterable[bytes], target: Path, source: Path | None, scratch: Path) -> None:
    """A SavedModel's folder: the graph, and a copy of what lies beside ``source``."""
    new = scratch / "new"
    new.mkdir()
    graph = new / SAVED_MODEL_FILES[0]
    _write(chunks, graph)
    if source and source.name in SAVED_MODEL_FILES:
        folder = source.parent.resolve()
        if folder in target.parents:
            raise UsageError(f"{target} is inside the model's own folder")
        # A fingerprint is a hash of the graph, and would pass the edited one off as the original.
        is_same = source.exists() and filecmp.cmp(source, graph, shallow=False)
        if folder == target:
            os.replace(graph, target / graph.name)
            for outdated in SAVED_MODEL_FILES[1:] if is_same else (*SAVED_MODEL_FILES[1:], _FINGERPRINT):
                (target / outdated).unlink(missing_ok=True)
            return
        for entry in folder.iterdir():
            if entry.name not in SAVED_MODEL_FILES and (is_same or entry.name != _FINGERPRINT):
                _copy(entry, new / entry.name, folder)
    _swap_in(new, target, scratch / "old")


def _copy(entry: Path, copy: Path, folder: Path) -> None:
    """A link that leads to a folder or out of the model is not followed: the copy is a link to the same place."""
    if entry.is_symlink() and not (entry.is_file() and inside(folder, str(entry))):
        copy.symlink_to(entry.resolve())
    elif entry.is_dir():
        copy.mkdir()
        for each in entry.iterdir():
            _copy(each, copy / each.name, folder)
    else:
        shutil.copyfile(entry, copy)


def _swap_in(new: Path, target: Path, old: Path) -> None:
    """Replace ``target`` if it is an earlier copy, that is, if it has no file that would be lost."""
    if not target.exists():
        os.replace(new, target)
        return
    for path in target.rglob("*"):
        name = path.relative_to(target)
        if not os.path.lexists(new / name) and str(name) not in (_FINGERPRINT, *SAVED_MODEL_FILES):
            raise UsageError(f"{target} holds '{name}', which saving would remove; give a new folder")
    os.replace(target, old)
    try:
        os.replace(new, target)
    except BaseException:
        os.replace(old, target)
        raise
