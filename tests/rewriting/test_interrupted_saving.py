"""Whichever file operation fails, the target is the whole old model or the whole new one, and the source is whole."""

import builtins
import errno
import io
import itertools
import os
import sys
from contextlib import contextmanager
from functools import partial

import pytest

from shapelint import LoadError, ShapelintError
from shapelint.formats import atomic, spool
from shapelint.formats.annotate import Annotator
from shapelint.formats.content import LARGE
from shapelint.types import Shape
from tests.formats.samples import GRAPH, encoded, write
from tests.rewriting.folders import content, edited, export, link_weights, without

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they need links, and an exchange of folders")

CHANGES = ("open", "mkdir", "replace", "rename", "unlink", "rmdir", "symlink", "chmod", "chown", "utime", "fsync")
WRITING = [*((os, name) for name in CHANGES), (builtins, "open"), (atomic, "_exchange")]
READING = [(io, "open"), (os, "listdir"), (os, "readlink")]
SHAPES = {(None, "y"): [Shape(2, 3)]}


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


def saving(source, target):
    return source, target, partial(edited(source).save, target)


def annotating(source, target):
    return source, target, partial(Annotator(source).write, target, SHAPES)


def empty(folder):
    folder.mkdir()
    return folder


CASES = {
    "new file": lambda at: saving(write(at / "g.pb", encoded()), at / "h.pb"),
    "file over another": lambda at: saving(write(at / "g.pb", encoded()), write(at / "h.pb", "old")),
    "text in place": lambda at: saving(write(at / "g.txt", GRAPH), at / "g.txt"),
    "new folder": lambda at: saving(export(at / "work"), at / "prod"),
    "empty folder": lambda at: saving(export(at / "work"), empty(at / "prod")),
    "folder in place": lambda at: saving(export(at / "work"), at / "work"),
    "earlier copy": lambda at: saving(export(at / "work"), export(at / "prod")),
    "another model": lambda at: saving(export(at / "work"), export(at / "prod", "b", "Tanh")),
    "linked weights": lambda at: saving(link_weights(at / "work", export(at / "prod")), at / "prod"),
    "annotated file": lambda at: annotating(write(at / "g.pb", encoded()), write(at / "h.pb", "old")),
    "annotated folder": lambda at: annotating(export(at / "work"), empty(at / "prod")),
}


@contextmanager
def intercepted(operations, intercept):
    """Has ``intercept`` make each of the operations, but for those that it or they make themselves."""
    busy = []

    def call(operation, *arguments, **options):
        if busy:
            return operation(*arguments, **options)
        busy.append(True)
        try:
            return intercept(partial(operation, *arguments, **options))
        finally:
            busy.clear()

    with pytest.MonkeyPatch.context() as patch:
        for module, name in operations:
            patch.setattr(module, name, partial(call, getattr(module, name)))
        yield


def disk_error(operation):
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def interrupt_before(operation):
    raise KeyboardInterrupt


def interrupt_after(operation):
    try:
        operation()
    finally:
        raise KeyboardInterrupt


def fail_once(case, folder, new, operations, fault, step):
    """Says whether there were that many steps."""
    source, target, save = CASES[case](empty(folder))
    old, old_source, steps = content(target), content(source), itertools.count()
    # A fingerprint goes just before its graph does. The old model loads the same without it.
    whole = [old, new, without(old, "fingerprint.pb")] if isinstance(old, dict) else [old, new]

    def intercept(operation):
        if operations is WRITING:  # the process may be killed here
            assert content(target) in whole
            assert source == target or content(source) == old_source
        return fault(operation) if next(steps) == step else operation()

    outcomes = [new]
    with intercepted(operations, intercept):
        try:
            save()
        except ShapelintError:
            outcomes = [old]
        except KeyboardInterrupt:
            outcomes = [old, new]
    assert content(target) in outcomes
    assert source == target or content(source) == old_source
    assert not list(folder.rglob(".*"))
    if content(target) == old and fault is not disk_error:
        save()
        assert content(target) == new
    return next(steps) > step


def fail_each(tmp_path, case, operations, fault):
    _, target, save = CASES[case](empty(tmp_path / "undisturbed"))
    old = content(target)
    save()
    new = content(target)
    assert new != old
    step = 0
    while fail_once(case, tmp_path / str(step), new, operations, fault, step):
        step += 1
    assert step > 0 or operations is READING  # a new file needs nothing read


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    ("operations", "fault"),
    [(WRITING, disk_error), (WRITING, interrupt_before), (WRITING, interrupt_after), (READING, disk_error)],
    ids=["error", "interrupt before", "interrupt after", "error in reading"],
)
def test_each_operation_fails_in_turn(tmp_path, case, operations, fault):
    fail_each(tmp_path, case, operations, fault)


@pytest.mark.parametrize("case", ["text in place", "folder in place"])
def test_a_file_that_cannot_be_looked_up_is_not_taken_for_absent(tmp_path, case):
    fail_each(tmp_path, case, [(os, "stat"), (os, "lstat")], disk_error)


@pytest.mark.parametrize("case", ["text in place", "folder in place", "another model", "annotated folder"])
def test_a_disk_that_fills_up_in_the_middle_of_a_file(tmp_path, case):
    import resource

    _, target, save = CASES[case](tmp_path)
    old, limits = content(target), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60, limits[1]))
    try:
        with pytest.raises(ShapelintError, match="file too large"):
            save()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert content(target) == old
    assert not list(tmp_path.rglob(".*"))


def test_a_spool_that_finds_no_room_keeps_what_it_has(monkeypatch):
    class Full(io.RawIOBase):
        def write(self, data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    store = spool.Spool()
    model = store.append(io.BytesIO(b"the model"))
    monkeypatch.setattr(spool, "TemporaryFile", Full)
    with pytest.raises(LoadError, match="No space"):
        store.append(io.BytesIO(bytes(LARGE)))
    monkeypatch.undo()
    large = store.append(io.BytesIO(b"x" * LARGE))
    assert (store.read(model), store.read(large)) == (b"the model", b"x" * LARGE)
