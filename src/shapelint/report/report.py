"""The result of an analysis."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from shapelint.checks import Finding, Subject
from shapelint.checks.inferred import is_needed
from shapelint.diagnostics import Diagnostic, Severity
from shapelint.graph import Node, split_tensor_name
from shapelint.refiner import Reach
from shapelint.types import UNKNOWN, Dim, TensorType, is_made_up

SCHEMA = 1


class Report:
    def __init__(self, subject: Subject, findings: Iterable[Finding]) -> None:
        self._subject = subject
        distinct: dict[object, Diagnostic] = {}
        for fault, node, function, _ in sorted(findings, key=lambda found: found.fault.severity is not Severity.ERROR):
            name, op = (node.name, node.op) if isinstance(node, Node) else (node, None)
            diagnostic = Diagnostic(fault.code, fault.severity, fault.message, name, function, op)
            distinct.setdefault((function, name, fault.code, fault.subject), diagnostic)
        self.diagnostics = tuple(distinct.values())

    @property
    def ok(self) -> bool:
        """Whether there are no errors."""
        return all(diagnostic.severity is not Severity.ERROR for diagnostic in self.diagnostics)

    def __getitem__(self, tensor: str) -> TensorType:
        node, port = split_tensor_name(tensor)
        return self._subject.inference.main.outcomes[node].outputs[port]

    def to_dict(self) -> dict[str, Any]:
        inference = self._subject.inference
        return {
            "schema": SCHEMA,
            "tensors": {
                f"{name}:{port}": _tensor(tensor)
                for name in inference.plan.steps
                for port, tensor in enumerate(inference.main.outcomes[name].outputs)
            },
            "requirements": [
                {
                    "condition": str(condition),
                    "node": site.step.name,
                    "function": site.activation.plan.function_name,
                    "conditional": site.reach is not Reach.ALWAYS,
                }
                for site in inference.sites()
                if site.reach is not Reach.NEVER and is_needed(site, self._subject)
                for condition in site.outcome.requirements
                if not any(map(is_made_up, condition.symbols))
            ],
            "diagnostics": [diagnostic.to_dict() for diagnostic in self.diagnostics],
        }


def _dim(dim: Dim) -> int | str | None:
    return dim if isinstance(dim, int) else None if dim is UNKNOWN else str(dim)


def _tensor(tensor: TensorType) -> dict[str, Any]:
    shape = None if tensor.shape.rank is None else list(map(_dim, tensor.shape))
    entry: dict[str, Any] = {"dtype": tensor.dtype and tensor.dtype.name, "shape": shape}
    if tensor.handle and tensor.handle.parts and tensor.dtype and tensor.dtype.kind == "handle":
        entry["handle"] = list(map(_tensor, tensor.handle.parts))
    if tensor.dead:
        entry["dead"] = True
    return entry
