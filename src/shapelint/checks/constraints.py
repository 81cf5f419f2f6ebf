"""What the nodes of a graph ask of its input sizes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from shapelint.checks.finding import CheckContext
from shapelint.refiner import NodeInstance, Reach
from shapelint.types import Condition, Symbol, is_data_dependent
from shapelint.types.conditions import conjuncts

if TYPE_CHECKING:
    from shapelint.types.conjunction import Conjunction


class NodeConstraint(NamedTuple):
    condition: Condition
    instance: NodeInstance
    is_soft: bool

    @property
    def is_certain(self) -> bool:
        """Every run makes it."""
        return self.instance.reach is Reach.ALWAYS and not self.is_soft


def input_constraints(context: CheckContext) -> list[NodeConstraint]:
    """What each node that may run asks of the input sizes, in the order of the walk."""
    constraints = all_constraints(context)
    of_data = set(filter(is_data_dependent, sizes_in(each.condition for each in constraints)))
    return [each for each in constraints if of_data.isdisjoint(each.condition.symbols)]


def sizes_in(conditions: Iterable[Condition]) -> set[Symbol]:
    """Hundreds of conditions may each have hundreds of sizes, so it pays to ask about a size only once."""
    return set[Symbol]().union(*[condition.symbols for condition in conditions])


def all_constraints(context: CheckContext) -> list[NodeConstraint]:
    """The same, with what they ask of data-dependent sizes too."""
    return [
        NodeConstraint(condition, instance, constraint.is_soft)
        for instance in context.inference.instances
        if instance.result.constraints and instance.reach is not Reach.NEVER and context.needs(instance)
        for constraint in instance.result.constraints
        if isinstance(constraint.condition, Condition)
        if constraint.restriction is None or not context.target.lifts(constraint.restriction, instance, context)
        for condition in conjuncts(constraint.condition)
    ]


def distinct(constraints: Iterable[NodeConstraint]) -> list[NodeConstraint]:
    """The first constraint that has each condition."""
    first: dict[Condition, NodeConstraint] = {}
    for constraint in constraints:
        first.setdefault(constraint.condition, constraint)
    return list(first.values())


def conjunction(constraints: Sequence[NodeConstraint]) -> Conjunction:
    from shapelint.types.conjunction import Conjunction

    return Conjunction([constraint.condition for constraint in constraints])
