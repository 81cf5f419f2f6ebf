"""The files beside a graph that its reader could not use."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import (
    Code,
    run_error,
    warning,
)


def check_side_files(context: CheckContext) -> Iterator[Finding]:
    """An absent file is only a warning, since repositories often leave weights out."""
    for kind, name, message in context.model.file_problems:
        if kind == "missing":
            yield Finding(warning(Code.MISSING_FILE, message, subject=name))
        elif kind == "misnamed":
            yield Finding(warning(Code.DAMAGED_FILE, message, subject=name, hint="give the file another name"))
        else:
            yield Finding(run_error(Code.DAMAGED_FILE, message, subject=name))
