"""Which nodes of a dataflow graph lie on a branch that may or may not be taken."""

from __future__ import annotations

from shapelint.refiner.outcome import Activation
from shapelint.refiner.plan import Port, Step
from shapelint.refiner.schedule import in_order
from shapelint.registry import Role

_Guards = frozenset[Port]
"""The outputs of undecided switches that must all be alive for a node to run."""
_UNGUARDED: _Guards = frozenset()
_MAX_GUARDS = 64


def guarded_nodes(activation: Activation) -> set[str]:
    plan, outcomes = activation.plan, activation.outcomes
    undecided = {
        step.name
        for step in plan.routers
        if step.op.role is Role.SWITCH
        and step.name in outcomes
        and sum(not output.dead for output in outcomes[step.name].outputs) > 1
        and not any(_is_loop_condition(plan.steps.get(source)) for source, _ in step.sources[-1:])
    }
    if not undecided:
        return set()
    guards: dict[str, _Guards] = {}
    for step in in_order(plan.schedule):
        arriving = [
            guards.get(name, _UNGUARDED) | {(name, port)} if name in undecided else guards.get(name, _UNGUARDED)
            for name, port in step.sources
            if step.op.role is not Role.MERGE or (name in guards and not outcomes[name].outputs[port].dead)
        ]
        if step.op.role is Role.MERGE:
            guards[step.name] = _merged(arriving)
        elif step.op.role is Role.TRIGGER:
            guards[step.name] = _UNGUARDED
        else:
            needed = _UNGUARDED.union(*arriving, *(guards.get(name, _UNGUARDED) for name in step.controls))
            guards[step.name] = needed if len(needed) <= _MAX_GUARDS else frozenset([(step.name, -1)])
    return {name for name, needed in guards.items() if needed}


def _merged(arriving: list[_Guards]) -> _Guards:
    """A merge closes a branch only where its inputs come from different sides of a switch."""
    if not arriving or not all(arriving):
        return _UNGUARDED
    common = frozenset.intersection(*arriving)
    sides = {port for needed in arriving for _, port in needed - common}
    return common if len(sides) > 1 else frozenset.union(*arriving)


def _is_loop_condition(step: Step | None) -> bool:
    return step is not None and step.op.role is Role.LOOP_CONDITION
