"""Ops that TensorFlow does not have, reported once for each op rather than for each node."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import group_duplicates, nodes_at_load
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    warning,
)
from shapelint.registry import releases
from shapelint.registry.providers import provider
from shapelint.rules import BoundOp


def check_custom_ops(context: CheckContext) -> Iterator[Finding]:
    """An op that only the model declares was loaded where it was saved, so it may well be where it is going."""
    diagnostics: dict[BoundOp, list[Diagnostic]] = {}
    for op in context.inference.program.bound_ops:
        if op.op_def is None:
            diagnostics[op] = [diagnostic.with_hint(_hint(op.name)) for diagnostic in op.diagnostics]
        elif op.name in context.borrowed_ops and context.model.format != "tfjs" and not releases.history(op.name):
            message = f"op '{op.name}' is not TensorFlow's own, so the model loads only after the library that has it"
            diagnostics[op] = [warning(Code.UNKNOWN_OP, message, subject=op.name, hint=_hint(op.name))]
    return group_duplicates(nodes_at_load(context, diagnostics))


def _hint(op: str) -> str:
    source = provider(op)
    return f"it comes with {source}" if source else ""
