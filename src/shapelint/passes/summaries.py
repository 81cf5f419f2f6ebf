"""Analyses that go from callees to callers: what a body amounts to does not depend on who calls it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from shapelint.passes.execution import Activation, Execution
from shapelint.refiner import Call, NodeResult, ResolvedNode

Summary = TypeVar("Summary")


class SummaryAnalysis(ABC, Generic[Summary]):
    """Each body is summarized once, however many calls reach it."""

    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self._summaries: dict[Activation, Summary] = {}

    @abstractmethod
    def summarize(self, activation: Activation) -> Summary:
        """What one run of a body amounts to. `callees` gives the same for the bodies that its nodes run."""

    def solve(self) -> Summary:
        return self._summary(self.execution.main)

    def callees(
        self, node: ResolvedNode, result: NodeResult, activation: Activation
    ) -> list[tuple[Call, Summary | None]]:
        """The summary of each body that a node runs, or ``None`` where the walk did not follow the call.

        An iteration that the walk unrolled is left out if another call stands for it too, so that each counts once.
        """
        return [
            (call, self._summary(callee) if callee.is_followed else None)
            for call, callee in self.execution.calls(node, result, activation)
            if not (call.trips and call.trips.times == 0)
        ]

    def _summary(self, activation: Activation) -> Summary:
        if activation not in self._summaries:
            self._summaries[activation] = self.summarize(activation)
        return self._summaries[activation]
