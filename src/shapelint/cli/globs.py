"""The patterns with which a configuration file picks models."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from shapelint.errors import LoadError
from shapelint.formats.paths import graph_file


class Globs(NamedTuple):
    folder: Path
    """Where the patterns start."""
    patterns: tuple[str, ...] = ()

    def cover(self, model: Path) -> bool:
        """Whether a pattern matches the model's graph file, or a folder above it, as spelt or with links followed."""
        if not self.patterns:
            return False
        with suppress(LoadError, OSError):
            model = graph_file(model)
        return any(
            _starts_with(_steps(locate(self.folder), locate(model)), _steps(self.folder, self.folder / pattern))
            for pattern in self.patterns
            for locate in (os.path.abspath, os.path.realpath)
        )


def _steps(folder: str | Path, path: str | Path) -> tuple[str, ...]:
    try:
        return Path(os.path.relpath(path, folder)).parts
    except ValueError:  # it is on another drive
        return (os.pardir, *Path(path).parts)


def _starts_with(steps: Sequence[str], pattern: Sequence[str]) -> bool:
    if steps and steps[0] == os.pardir:  # no wildcard leads out of the folder
        return bool(pattern) and pattern[0] == os.pardir and _starts_with(steps[1:], pattern[1:])
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_starts_with(steps[start:], pattern[1:]) for start in range(len(steps) + 1))
    return bool(steps) and fnmatch(steps[0], pattern[0]) and _starts_with(steps[1:], pattern[1:])
