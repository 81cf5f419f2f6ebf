"""Replacing a file or a folder in one step, so that a reader, a crash or Ctrl-C never meets half of it.

The new one is built under a hidden name beside the old, which puts it on the same file system, and is on the disk
before it takes the old one's name.
"""

from __future__ import annotations

import errno
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shapelint.errors import UsageError
from shapelint.formats.files import SCRATCH_PREFIX, Status, is_present, status, walk

_AT_FDCWD = -100
_EXCHANGE = 2
"""Linux's RENAME_EXCHANGE, and macOS's RENAME_SWAP."""
_UNSUPPORTED = (errno.ENOSYS, errno.EINVAL, errno.ENOTSUP)


@contextmanager
def replacing_file(target: Path, outdated: Path | None = None) -> Iterator[Path]:
    """Gives the path at which to create the new file. ``outdated`` is never seen beside it, and stays if it fails."""
    before = _state(target)
    with _scratch(target) as new, _scratch(target) as set_aside:
        yield new
        _inherit_permissions(new, target)
        _require_state(target, before)
        try:
            if outdated:
                os.replace(outdated, set_aside)
            os.replace(new, target)
        except BaseException:
            # Ctrl-C may come just after a rename, so the files say how far it got.
            if outdated and is_present(set_aside) and is_present(new):
                os.replace(set_aside, outdated)
            raise
        _sync_folder(target.parent)


@contextmanager
def replacing_folder(target: Path) -> Iterator[Path]:
    """Gives the path at which to create the new folder."""
    before = _state(target)
    with _scratch(target) as new:
        yield new
        for path in reversed([new, *walk(new)]):  # a folder may become read-only, so its content goes first
            if not path.is_symlink():
                _inherit_permissions(path, target / path.relative_to(new))
                if path.is_dir():
                    _sync_folder(path)
        _require_state(target, before)
        if len(before) > 1:
            _exchange(new, target)
        else:
            if before and sys.platform == "win32":
                target.rmdir()  # Windows does not rename onto an empty folder
            os.replace(new, target)
        _sync_folder(target.parent)


def create_file(path: Path, chunks: Iterable[bytes | memoryview], like: Path | None) -> None:
    """Others get no more access to it than they have to ``like``."""
    mode = _mode(like, 0o666) | stat.S_IRUSR | stat.S_IWUSR
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


def create_folder(path: Path, like: Path | None) -> None:
    """Others get no more access to it than they have to ``like``."""
    path.mkdir(_mode(like, 0o777) | stat.S_IRWXU)


def _mode(like: Path | None, default: int) -> int:
    return like.stat().st_mode & 0o777 if like and like.exists() else default


def _inherit_permissions(new: Path, old: Path) -> None:
    """The group, the mode and the access lists of what is replaced; and its owner, which only root can give."""
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    has, wanted = new.stat(), old.stat()
    if sys.platform != "win32":
        owner = wanted.st_uid if os.geteuid() == 0 else has.st_uid
        if (owner, wanted.st_gid) != (has.st_uid, has.st_gid):
            os.chown(new, owner, wanted.st_gid)
    shutil.copystat(old, new)
    os.utime(new, ns=(has.st_atime_ns, has.st_mtime_ns))  # or a build tool would take it for unchanged


def _state(target: Path) -> dict[Path, Status]:
    if not target.exists():
        return {}
    return {path: status(path, follow=False) for path in (target, *(walk(target) if target.is_dir() else ()))}


def _require_state(target: Path, before: dict[Path, Status]) -> None:
    if _state(target) != before:
        raise UsageError(f"{target} was changed by something else while it was being saved, and is left as that has it")


def _exchange(new: Path, target: Path) -> None:
    """Swap two folders. Two renames would leave a moment with no model, so there is no fallback."""
    import ctypes

    libc = None if sys.platform == "win32" else ctypes.CDLL(None, use_errno=True)
    first, second = os.fsencode(new), os.fsencode(target)
    if renameat2 := getattr(libc, "renameat2", None):
        code = renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) and ctypes.get_errno()
    elif renamex_np := getattr(libc, "renamex_np", None):
        code = renamex_np(first, second, _EXCHANGE) and ctypes.get_errno()
    else:
        code = errno.ENOSYS
    if code in _UNSUPPORTED:
        raise UsageError(f"{target} holds another model, which this system cannot swap in one step; give a new folder")
    if code:
        raise OSError(code, os.strerror(code))


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # not every system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _scratch(beside: Path) -> Iterator[Path]:
    """An unused name. Whatever has it in the end is removed."""
    path = beside.with_name(SCRATCH_PREFIX + os.urandom(8).hex())
    try:
        yield path
    finally:
        try:
            _remove(path)
        except (OSError, KeyboardInterrupt) as error:
            with suppress(OSError):  # litter is no reason to call a finished save a failure
                _remove(path)
            if isinstance(error, KeyboardInterrupt):
                raise


def _remove(path: Path) -> None:
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        return
    if not stat.S_ISDIR(mode):
        path.unlink()
        return
    if mode & stat.S_IRWXU != stat.S_IRWXU:
        path.chmod(stat.S_IRWXU)
    for each in list(path.iterdir()):
        _remove(each)
    path.rmdir()
