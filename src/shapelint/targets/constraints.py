"""Putting a target's own constraints on the nodes of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from shapelint.checks import CheckContext
from shapelint.passes import Execution
from shapelint.refiner import NodeInstance, Reach
from shapelint.rules import Constraint


def running_nodes(context: CheckContext) -> Iterator[NodeInstance]:
    """Each node that may run, with no guard. So what is asked of it is asked of every request."""
    execution = Execution(context.inference, context.needed)
    for activation in execution.activations():
        for node, result in execution.nodes(activation):
            yield NodeInstance(activation.specialization, node, result, Reach.ALWAYS, None)


def constrained(
    context: CheckContext, rule: Callable[[NodeInstance], Iterable[Constraint]]
) -> Iterator[tuple[NodeInstance, Constraint]]:
    return ((instance, constraint) for instance in running_nodes(context) for constraint in rule(instance))
