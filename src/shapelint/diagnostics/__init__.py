"""Findings as data."""

from shapelint.diagnostics.codes import Code, Severity
from shapelint.diagnostics.diagnostic import Diagnostic, Restriction, Stage, import_error, note, run_error, warning
from shapelint.diagnostics.wording import format_list, join_words, pluralize

__all__ = [
    "Code", "Diagnostic", "Restriction", "Severity", "Stage", "format_list",
    "import_error", "join_words", "note", "pluralize", "run_error", "warning",
]  # fmt: skip
