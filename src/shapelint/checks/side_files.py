"""The files beside a graph that its reader could not use."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import Finding, Subject
from shapelint.diagnostics import Code, Fault, Severity


def check_side_files(subject: Subject) -> Iterator[Finding]:
    """An absent file is only a warning, since repositories often leave weights out."""
    for kind, name, message in subject.model.file_problems:
        if kind == "missing":
            yield Finding(Fault(Code.MISSING_FILE, message, Severity.WARNING, subject=name))
        else:
            yield Finding(Fault(Code.DAMAGED_FILE, message, subject=name))
