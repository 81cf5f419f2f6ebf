"""What a walk with a goal leaves to be shown, node by node."""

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
    """That ``condition`` holds whenever the node runs."""

    condition: Truth
    constraint: Constraint
    instance: NodeInstance

    @property
    def statement(self) -> Truth:
        """The condition with its guard, as far as that can be stated."""
        guard = [each for each in self.instance.guard if each is not MAYBE]
        return any_of(*map(negation, guard), False if self.condition is MAYBE else self.condition)


def obligations_of(context: CheckContext) -> Iterator[Obligation]:
    """An error is an obligation too: that the node does not run."""
    for instance in context.inference.instances:
        if instance.reach is Reach.NEVER:
            continue
        for diagnostic in instance.result.diagnostics:
            if _stops_the_run(diagnostic, instance, context):
                yield Obligation(False, Constraint(False, Strength.NECESSARY, "{}", (diagnostic.message,)), instance)
        for constraint in instance.result.constraints:
            condition = constraint.condition
            for part in conjuncts(condition) if isinstance(condition, Condition) else (condition,):
                yield Obligation(part, constraint, instance)


def _stops_the_run(diagnostic: Diagnostic, instance: NodeInstance, context: CheckContext) -> bool:
    """What stops the import is among the report's own findings."""
    if diagnostic.severity is not Severity.ERROR or diagnostic.stage is not Stage.RUN:
        return False
    return diagnostic.restriction is None or not context.target.lifts(diagnostic.restriction, instance, context)
