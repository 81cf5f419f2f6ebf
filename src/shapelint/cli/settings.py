"""How one path is to be checked, and checking it."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from shapelint.api.analyze import analyze
from shapelint.cli.filters import Filter
from shapelint.cli.shapes import Sizes
from shapelint.diagnostics import Diagnostic, Severity
from shapelint.errors import LoadError, NotAGraphError, ShapelintError
from shapelint.registry import Registry
from shapelint.render import FileResult
from shapelint.report import Report
from shapelint.report.report import context_of

STDIN = "-"
FAILING = {"error": (Severity.ERROR,), "warning": (Severity.ERROR, Severity.WARNING)}
"""What makes the exit status 1, for each value of ``--fail-on``."""


class Settings(NamedTuple):
    """Each field has the name and the meaning of its flag."""

    input: tuple[tuple[str, Sizes], ...] = ()
    output: tuple[str, ...] = ()
    tf_version: str | None = None
    device: str | None = None
    runtime: str | None = None
    library: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    signature: str | None = None
    checkpoint: Path | None = None
    source_root: Path | None = None
    ops: tuple[str, ...] = ()
    plugin: tuple[str, ...] = ()
    select: tuple[Filter, ...] = ()
    ignore: tuple[Filter, ...] = ()
    fail_on: str = "error"
    skip_unrecognized: bool = False

    @property
    def registry(self) -> Registry:
        return _registry(self.ops, self.plugin)

    def analyze(self, path: str) -> Report:
        return analyze(
            _read_stdin() if path == STDIN else path,
            inputs=dict(self.input),
            outputs=self.output,
            tf_version=self.tf_version,
            device=self.device,
            runtime=self.runtime,
            libraries=self.library,
            tags=self.tags,
            signature=self.signature,
            checkpoint=self.checkpoint,
            registry=self.registry,
        )

    def result(self, path: str, report: Report) -> FileResult:
        """What is to be shown of a report's diagnostics."""
        diagnostics = tuple(filter(self._reports, report.diagnostics))
        file = context_of(report).model.path
        name = os.fspath(file) if file and file != Path(path) else _display(path)
        if not diagnostics:
            return FileResult(name)
        from shapelint.render.sources import find_excerpts

        return FileResult(name, diagnostics, find_excerpts(diagnostics, self.source_root))

    def _reports(self, diagnostic: Diagnostic) -> bool:
        is_selected = not self.select or any(each.matches(diagnostic) for each in self.select)
        return is_selected and not any(each.matches(diagnostic) for each in self.ignore)

    def fails(self, result: FileResult) -> bool:
        return any(diagnostic.severity in FAILING[self.fail_on] for diagnostic in result.diagnostics)

    def check(self, path: str) -> FileResult:
        """Whatever goes wrong with this file is part of its result, so that the others are still checked."""
        name = _display(path)
        try:
            return self.result(path, self.analyze(path))
        except Exception as error:
            if self.skip_unrecognized and isinstance(error, NotAGraphError):
                return FileResult(name, skipped=True)
            names_file = isinstance(error, LoadError) and path != STDIN
            return FileResult(name, failure=("" if names_file else f"{name}: ") + describe_failure(error))


class Job(NamedTuple):
    """A model to check, as data that can pass between processes."""

    path: str
    settings: Settings

    def run(self) -> FileResult:
        return self.settings.check(self.path)


def describe_failure(error: Exception) -> str:
    if isinstance(error, ShapelintError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"internal error, which is a bug in shapelint: {type(error).__name__}: {error}"


def _read_stdin() -> bytes:
    return sys.stdin.buffer.read() if sys.stdin else b""  # it is None if the shell has closed it


def _display(path: str) -> str:
    return "<stdin>" if path == STDIN else path


@cache
def _registry(op_files: tuple[str, ...], plugins: tuple[str, ...]) -> Registry:
    if not op_files and not plugins:
        return Registry()
    from shapelint.registry.plugins import custom_registry

    if plugins and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # last, so that nothing there can stand in for an installed module
    return custom_registry(op_files, plugins)
