"""The report of a job, which has several graphs: the pipelines, and the steps for each kind of batch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from shapelint.checks import CheckContext, Finding
from shapelint.contracts import Contract
from shapelint.diagnostics import Diagnostic, Severity
from shapelint.report import Report


class FitReport(Report):
    """Its tensors are those of the training step, for a full batch."""

    def __init__(
        self, context: CheckContext, name: str, diagnostics: Sequence[Diagnostic], unchecked: Sequence[str]
    ) -> None:
        self._of_job = diagnostics
        self._gaps = tuple(unchecked)
        super().__init__(context, [], name)
        self._lints = []  # those of every step are among the job's diagnostics

    def _add(self, findings: Iterable[Finding]) -> None:
        super()._add(findings)
        self.ok = self.ok and all(each.severity is not Severity.ERROR for each in self._of_job)

    def _diagnose(self) -> Sequence[Diagnostic]:
        return sorted([*self._of_job, *super()._diagnose()], key=lambda each: list(Severity).index(each.severity))

    @cached_property
    def contracts(self) -> Mapping[str, Contract]:
        """A job has its own data, and no client to tell what to send."""
        return {}

    @cached_property
    def unchecked(self) -> tuple[str, ...]:
        return self._gaps
