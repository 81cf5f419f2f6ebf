"""What the refiner learns: of one node, and of one run through a body."""

from __future__ import annotations

import enum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shapelint.diagnostics import Fault, Severity
from shapelint.types import Condition, TensorType

if TYPE_CHECKING:
    from shapelint.refiner.plan import Plan


class Reach(enum.IntEnum):
    """How sure it is that something runs, given that its surroundings do. Nesting takes the maximum."""

    ALWAYS = 0
    LOOP = 1
    """In a loop body, which is taken to run: its faults are errors, but what it requires is conditional."""
    MAYBE = 2
    """On a branch that may be skipped: its faults are warnings."""
    NEVER = 3
    """Dead: only what TensorFlow would refuse to load counts."""


class Outcome(NamedTuple):
    """The result of inferring a node. It does not name the node, so like nodes share one."""

    inputs: tuple[TensorType, ...]
    outputs: tuple[TensorType, ...]
    faults: tuple[Fault, ...] = ()
    requirements: tuple[Condition, ...] = ()
    """What must hold for the node to succeed."""
    calls: tuple[tuple[Activation, Reach], ...] = ()
    dead: bool = False
    writes: bool = False
    """The node, or a function that it runs, puts something in a resource."""

    def killed(self) -> Outcome:
        """This outcome for a node that never runs. Its outputs keep their types."""
        return self._replace(outputs=tuple([output._replace(dead=True) for output in self.outputs]), dead=True)


class Activation:
    """One body, inferred for one tuple of arguments."""

    def __init__(self, plan: Plan, outcomes: dict[str, Outcome]) -> None:
        self.plan = plan
        self.outcomes = outcomes
        """By node. Inside a dataflow loop, these cover every iteration."""
        self.earlier: list[tuple[str, Outcome, Reach]] = []
        """What was found at nodes in particular iterations of dataflow loops."""
        self.results: tuple[TensorType, ...] = ()
        self.made_up: tuple[str, ...] = ()
        """The data-dependent sizes in ``results``, which each call has anew."""
        self.writes = False

    @cached_property
    def certain_failure(self) -> Fault | None:
        """A run-time error that every run of the body meets, on any device, if one is plain to see."""
        for outcome in () if self.plan.routers else self.outcomes.values():
            nested = [callee.certain_failure for callee, reach in outcome.calls if reach is Reach.ALWAYS]
            for fault in filter(None, (*outcome.faults, *nested)):
                if fault.severity is Severity.ERROR and not fault.at_load and fault.accepted_by is None:
                    return fault
        return None
