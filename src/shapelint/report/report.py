"""The result of an analysis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from attrs import asdict

from shapelint.checks import Finding, Subject
from shapelint.checks.releases import oldest_release
from shapelint.checks.requirements import Requirement, accepted_sizes
from shapelint.diagnostics import Diagnostic, Severity, counted
from shapelint.diagnostics.spelling import Spelling
from shapelint.graph import split_tensor_name
from shapelint.report import interface
from shapelint.report.interface import Signature, plain_types
from shapelint.types import TensorType

SCHEMA = 1


class Report:
    """The types of a graph's tensors, and what is wrong with it. Each part is worked out when it is first read."""

    def __init__(self, subject: Subject, findings: Iterable[Finding]) -> None:
        self._subject = subject
        self._findings = list(findings)

    @property
    def ok(self) -> bool:
        """Whether there are no errors."""
        return all(finding.fault.severity is not Severity.ERROR for finding in self._findings)

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Errors, then warnings, then notes; each in the order of the file."""
        if not self._findings:
            return ()
        from shapelint.report.diagnose import diagnose

        return diagnose(self._subject, self._findings)

    def __getitem__(self, tensor: str) -> TensorType:
        """The type of a top-level tensor: ``node:1``, or ``node`` for its first output."""
        inference, needed = self._subject.inference, self._subject.needed
        steps = inference.plan.steps
        node, port = (tensor, 0) if tensor in steps else split_tensor_name(tensor)
        if node not in steps or port < 0:
            raise KeyError(f"the graph has no tensor '{tensor}'{Spelling(steps).suggestion(node)}")
        if needed is not None and node not in needed:
            raise KeyError(f"'{tensor}' was left out, since the requested outputs do not need it")
        outputs = inference.main.outcomes[node].outputs
        if port >= len(outputs):
            raise KeyError(f"the graph has no tensor '{tensor}': '{node}' has {counted(len(outputs), 'output')}")
        return outputs[port]

    __iter__ = None  # or Python would iterate by indexing

    @cached_property
    def tensors(self) -> Mapping[str, TensorType]:
        """Every output of every top-level node, as ``node:index``."""
        outcomes = self._subject.inference.main.outcomes
        return {
            f"{step.name}:{port}": tensor
            for step in interface.needed_steps(self._subject)
            for port, tensor in enumerate(outcomes[step.name].outputs)
        }

    @cached_property
    def functions(self) -> Mapping[str, Mapping[str, TensorType]]:
        """For each function, the types that its arguments and tensors have in every call."""
        from shapelint.report.bodies import function_tensors

        return function_tensors(self._subject)

    @cached_property
    def inputs(self) -> Mapping[str, TensorType]:
        """The tensors that are fed: by the signatures or else as placeholders, and by the ``inputs`` argument."""
        return interface.graph_inputs(self._subject)

    @cached_property
    def outputs(self) -> Mapping[str, TensorType]:
        """The tensors that were asked for; else those that the signatures give; else those that nothing uses."""
        return interface.graph_outputs(self._subject)

    @cached_property
    def signatures(self) -> Mapping[str, Signature]:
        return interface.signatures(self._subject)

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        """What must be true of the input sizes, simplified and without repeats."""
        return tuple(accepted_sizes(self._subject))

    @cached_property
    def oldest_release(self) -> str | None:
        """The oldest known TensorFlow release that loads the graph, such as ``"2.3"``; ``None`` if none does."""
        return oldest_release(self._subject)

    def to_dict(self) -> dict[str, Any]:
        """The whole report as plain data, in the form that ``docs/json.md`` describes."""
        return {
            "schema": SCHEMA,
            "inputs": plain_types(self.inputs),
            "outputs": plain_types(self.outputs),
            "signatures": {key: signature.to_dict() for key, signature in self.signatures.items()},
            "requirements": list(map(asdict, self.requirements)),
            "oldest_release": self.oldest_release,
            "diagnostics": [diagnostic.to_dict() for diagnostic in self.diagnostics],
            "tensors": plain_types(self.tensors),
            "functions": {name: plain_types(tensors) for name, tensors in self.functions.items()},
        }


def subject_of(report: Report) -> Subject:
    """What lies behind a report, for the commands that show more than the public interface does."""
    return report._subject
