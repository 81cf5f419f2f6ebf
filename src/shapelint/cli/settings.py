"""How one path is to be checked, and checking it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from shapelint.api.analyze import analyze
from shapelint.checks.libraries import known_libraries
from shapelint.cli.filters import Filter
from shapelint.cli.python_target import PythonTarget, UserCodeError
from shapelint.cli.shapes import Sizes
from shapelint.diagnostics import Diagnostic, Severity
from shapelint.errors import LoadError, ShapelintError, is_something_else
from shapelint.formats import Source
from shapelint.registry import Registry
from shapelint.registry.plugins import custom_registry, installed_plugins
from shapelint.render import FileResult
from shapelint.report import Report
from shapelint.report.report import context_of, plain_contracts

if TYPE_CHECKING:
    from shapelint.cli.predict_request import PredictRequest

Target: TypeAlias = str | PythonTarget
"""What a command is to look at: a path, or an object in the user's code."""

STDIN = "-"
FAILING = {"error": (Severity.ERROR,), "warning": (Severity.ERROR, Severity.WARNING)}
"""What makes the exit status 1, for each value of ``--fail-on``."""


class Flags(NamedTuple):
    """Each field has the name and the meaning of its flag."""

    input: tuple[tuple[str, Sizes], ...] = ()
    feed: tuple[tuple[str, Sizes], ...] = ()
    request: PredictRequest | None = None
    output: tuple[str, ...] = ()
    tf_version: str | None = None
    device: str | None = None
    runtime: str | None = None
    library: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    signature: str | None = None
    checkpoint: Path | None = None
    max_memory: int | None = None
    source_root: Path | None = None
    ops: tuple[str, ...] = ()
    plugin: tuple[str, ...] = ()
    plugin_folders: tuple[str, ...] = ()
    """Where plugins are looked for before the working directory. This field has no flag."""
    select: tuple[Filter, ...] = ()
    ignore: tuple[Filter, ...] = ()
    fail_on: str = "error"
    skip_unrecognized: bool = False
    format: str = "text"

    @property
    def registry(self) -> Registry:
        return _registry(self.ops, self.plugin, self.plugin_folders)

    def analyze(self, target: Target) -> Report:
        with opened(target) as source:
            return analyze(source, **self.options)

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `analyze`."""
        return {
            "inputs": dict(self.input),
            "feeds": dict(self.feed),
            "outputs": self.output,
            "tf_version": self.tf_version,
            "device": self.device,
            "runtime": self.runtime,
            "libraries": [name for name in self.library if name in known_libraries()],  # `configure` warned of the rest
            "tags": self.tags,
            "signature": self.signature,
            "checkpoint": self.checkpoint,
            "registry": self.registry,
            "max_memory": self.max_memory,
        }

    def result(self, target: Target, report: Report) -> FileResult:
        """What is to be shown of a report's diagnostics."""
        diagnostics = tuple(filter(self._reports, report.diagnostics))
        file = context_of(report).model.path
        name = os.fspath(file) if file and file != Path(str(target)) else _display(target)
        if not diagnostics:
            return FileResult(name, unchecked=report.unchecked)
        from shapelint.render.sources import with_excerpts

        return with_excerpts(name, diagnostics, self.source_root)._replace(unchecked=report.unchecked)

    def _reports(self, diagnostic: Diagnostic) -> bool:
        is_selected = not self.select or any(each.matches(diagnostic) for each in self.select)
        return is_selected and not any(each.matches(diagnostic) for each in self.ignore)

    def fails(self, result: FileResult) -> bool:
        return any(diagnostic.severity in FAILING[self.fail_on] for diagnostic in result.diagnostics)

    def check(self, target: Target) -> FileResult:
        """Whatever goes wrong with this file is part of its result, so that the others are still checked."""
        name = _display(target)
        try:
            report = self.analyze(target)
            result = self.result(target, report)
            if self.request:
                result = self.request.judged(result, report.contracts, self.signature)
                result = result._replace(diagnostics=tuple(filter(self._reports, result.diagnostics)))
            if self.format == "html":
                return result._replace(contracts=plain_contracts(report), cost=report.cost(self.signature).to_dict())
            return result
        except (Exception, SystemExit) as error:
            if self.skip_unrecognized and is_something_else(error) and isinstance(target, str):
                return FileResult(name, skipped=True)
            names_file = isinstance(error, LoadError) and str(error).startswith(os.fspath(Path(name)))
            failure = ("" if names_file else f"{name}: ") + describe_failure(error)
            return FileResult(name, failure=failure, traceback=users_traceback(error))


class Job(NamedTuple):
    """A model to check, as data that can pass between processes."""

    path: Target
    settings: Flags

    def run(self) -> FileResult:
        return self.settings.check(self.path)


def describe_failure(error: BaseException) -> str:
    if isinstance(error, ShapelintError | OSError):
        return str(error)
    if isinstance(error, SystemExit):
        return f"a plugin or your code called sys.exit({error.code!r}) before the check was done"
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"internal error, which is a bug in shapelint: {type(error).__name__}: {error}"


def users_traceback(error: BaseException) -> tuple[str, ...]:
    return error.traceback if isinstance(error, UserCodeError) else ()


@contextmanager
def opened(target: Target) -> Iterator[Source]:
    if isinstance(target, PythonTarget):
        installed_plugins()  # before the code's folder is on sys.path, where its entry points would count as installed
        with target.loaded() as model:
            yield model
    else:
        yield _read_stdin() if target == STDIN else target


def _read_stdin() -> bytes:
    if sys.stdin is None:
        raise LoadError("standard input is closed")
    return sys.stdin.buffer.read()


def _display(target: Target) -> str:
    return "<stdin>" if target == STDIN else str(target)


@cache
def _registry(op_files: tuple[str, ...], plugins: tuple[str, ...], folders: tuple[str, ...]) -> Registry:
    if not op_files and not plugins:
        return Registry()
    from shapelint.cli.plugin_path import make_importable

    make_importable(plugins, [*folders, os.getcwd()])
    return custom_registry(op_files, plugins)
