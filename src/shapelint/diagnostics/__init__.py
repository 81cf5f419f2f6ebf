"""Findings as data."""

from shapelint.diagnostics.codes import Code, Severity
from shapelint.diagnostics.diagnostic import (
    Diagnostic,
    Operand,
    Place,
    Restriction,
    Side,
    Stage,
    import_error,
    note,
    run_error,
    warning,
)
from shapelint.diagnostics.wording import format_list, join_words, pluralize

__all__ = [
    "Code", "Diagnostic", "Operand", "Place", "Restriction", "Severity", "Side", "Stage", "format_list",
    "import_error", "join_words", "note", "pluralize", "run_error", "warning",
]  # fmt: skip
