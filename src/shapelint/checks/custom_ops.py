"""Ops that TensorFlow does not have, reported once for each op rather than for each node."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.locating import folded, refusals_at_load
from shapelint.diagnostics import Code, Fault, Severity
from shapelint.refiner.binding import BoundOp
from shapelint.registry import releases
from shapelint.registry.providers import provider


def check_custom_ops(subject: Subject) -> Iterator[Finding]:
    """An op that only the model declares was loaded where it was saved, so it may well be where it is going."""
    faults: dict[BoundOp, list[Fault]] = {}
    for op in subject.inference.library.bound.values():
        if op.op_def is None:
            faults[op] = [fault._replace(hint=_hint(op.name)) for fault in op.faults]
        elif op.name in subject.borrowed_ops and subject.model.format != "tfjs" and not releases.history(op.name):
            message = f"op '{op.name}' is not TensorFlow's own, so the model loads only after the library that has it"
            faults[op] = [Fault(Code.UNKNOWN_OP, message, Severity.WARNING, subject=op.name, hint=_hint(op.name))]
    return folded(refusals_at_load(subject, faults))


def _hint(op: str) -> str:
    source = provider(op)
    return f"it comes with {source}" if source else ""
