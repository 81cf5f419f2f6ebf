"""What a walk with a goal leaves to be shown, node by node."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.checks import CheckContext
from shapelint.diagnostics import Diagnostic, Severity, Stage, join_words
from shapelint.refiner import Inference, NodeInstance, Reach
from shapelint.rules import Constraint, Strength
from shapelint.types import MAYBE, Condition, SymbolKind, Truth, any_of, is_data_dependent, negation
from shapelint.types.conditions import conjuncts

_MAX_SHOWN = 120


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

    def reason(self, inference: Inference) -> str:
        """Why it is unproved, in words."""
        said = self.constraint.message.format(*self.constraint.args)
        if self.constraint.strength in (Strength.GOAL, Strength.SUFFICIENT):
            return said
        if self.condition is False:
            return f"it fails if it runs: {said}" if self.instance.reach is not Reach.ALWAYS else f"it fails: {said}"
        assert isinstance(self.condition, Condition)
        if self.condition is MAYBE or len(str(self.condition)) > _MAX_SHOWN:
            return f"it cannot be ruled out that {said}" if said else "it checks a size that is not known"
        names = sorted(self.condition.symbols)
        if from_data := list(filter(is_data_dependent, names)):
            origins = [f"{name} comes from the data at '{inference.origin_of(name)}'" for name in from_data]
            return f"it needs {self.condition}, and {join_words(origins)}"
        is_about_values = any(name.kind is SymbolKind.VALUE for name in names)
        because = "which no range of the inputs states" if is_about_values else "which the other conditions rule out"
        return f"it needs {self.condition}, {because}"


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
