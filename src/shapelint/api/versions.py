"""Comparing two versions of a model, each of which may be given as a model, a report or a kept contract."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from shapelint.api.analyze import analyze
from shapelint.compatibility import Diff, Version, compare, is_kept, read_kept, read_version
from shapelint.errors import UsageError
from shapelint.formats import Source
from shapelint.report import Report
from shapelint.report.kept import kept_document

_Source = TypeVar("_Source")


def diff(old: Source, new: Source, **options: Any) -> Diff:
    """What changes for the clients of ``old`` if ``new`` takes its place.

    Args:
        old: Whatever `analyze` takes, a `Report`, or a kept contract: its path, or its parsed JSON.
        new: Likewise.
        options: Arguments of `analyze`, for each side that is a model.

    Raises:
        LoadError: A side cannot be read.
        UsageError: An option does not fit a model.
    """
    signature = options.pop("signature", None)
    return diff_with(partial(analyze, **options), old, new, signature)


def diff_with(
    analyze: Callable[[_Source], Report], old: _Source | None, new: _Source | None, signature: str | None
) -> Diff:
    """``None`` stands for a model that is not there. A ``signature`` need only be in one side."""
    before = None if old is None else _version_of(old, analyze, None)
    after = None if new is None else _version_of(new, analyze, before)
    if signature is not None:
        if not any(version and signature in version.contracts for version in (before, after)):
            raise UsageError(f"neither version has a signature '{signature}'")
        before, after = (version and version.only(signature) for version in (before, after))
    return compare(before, after)


def _version_of(source: _Source, analyze: Callable[[_Source], Report], earlier: Version | None) -> Version:
    if isinstance(source, Mapping):
        return read_version(dict(source))
    if isinstance(source, str | os.PathLike) and is_kept(Path(source)):
        return read_kept(Path(source))
    report = source if isinstance(source, Report) else analyze(source)
    fetched = earlier.contracts["graph"].outputs if earlier and "graph" in earlier.contracts else ()
    return read_version(kept_document(report, also_fetched=fetched))
