"""What a proving walk leaves to be shown, node by node."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.checks import CheckContext
from shapelint.diagnostics import Diagnostic, Severity, Stage
from shapelint.refiner import NodeInstance, Reach
from shapelint.rules import Constraint, Strength
from shapelint.types import MAYBE, Condition, Truth, any_of, negation
from shapelint.types.conditions import conjuncts


class Obligation(NamedTuple):
    """The claim that ``condition`` holds whenever the node runs."""

    condition: Truth
    constraint: Constraint
    instance: NodeInstance

    @property
    def statement(self) -> Truth:
        """The condition with its guard, as far as that can be stated."""
        guard = [each for each in self.instance.guard if each is not MAYBE]
        return any_of(*map(negation, guard), False if self.condition is MAYBE else self.condition)


def obligations_of(context: CheckContext) -> Iterator[Obligation]:
    """All obligations of a walk. A node with an error has the obligation ``False``, so it must never run."""
    for instance in context.inference.instances:
        if instance.reach is Reach.NEVER:
            continue
        for diagnostic in instance.result.diagnostics:
            if _stops_the_run(diagnostic, instance, context):
                yield Obligation(False, Constraint(False, Strength.NECESSARY, "{}", (diagnostic.message,)), instance)
        for constraint in instance.result.constraints:
            yield from _parts(constraint, instance)
    for instance, constraint in context.target.constraints(context):
        yield from _parts(constraint, instance)


def _parts(constraint: Constraint, instance: NodeInstance) -> Iterator[Obligation]:
    condition = constraint.condition
    for part in conjuncts(condition) if isinstance(condition, Condition) else (condition,):
        yield Obligation(part, constraint, instance)


def _stops_the_run(diagnostic: Diagnostic, instance: NodeInstance, context: CheckContext) -> bool:
    """Whether a diagnostic is a run-time error on the target. Import errors come from the report's findings."""
    if diagnostic.severity is not Severity.ERROR or diagnostic.stage is not Stage.RUN:
        return False
    return diagnostic.restriction is None or not context.target.lifts(diagnostic.restriction, instance, context)
