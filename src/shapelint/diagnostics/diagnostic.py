"""A finding as the user gets it."""

from __future__ import annotations

from typing import Any

from attrs import frozen

from shapelint.diagnostics.codes import Code, Severity


@frozen
class Diagnostic:
    code: Code
    severity: Severity
    message: str
    node: str | None = None
    """The node's name inside ``function``; for a signature's fault, the signature's key."""
    function: str | None = None
    op: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code.value,
            "severity": self.severity.value,
            "message": self.message,
            "node": self.node,
            "function": self.function,
            "op": self.op,
        }
