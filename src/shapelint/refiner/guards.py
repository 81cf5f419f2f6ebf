"""Which nodes of a dataflow graph lie on a branch that may or may not be taken."""

from __future__ import annotations

from shapelint.refiner.resolved import Port, ResolvedNode
from shapelint.refiner.results import Specialization
from shapelint.registry import Role

_Guards = frozenset[Port]
"""The outputs of undecided switches that must all be alive for a node to run."""
_UNGUARDED: _Guards = frozenset()
_MAX_GUARDS = 64


def guarded_nodes(specialization: Specialization) -> set[str]:
    graph, results = specialization.graph, specialization.results
    undecided = {
        node.name
        for node in graph.control_flow_nodes
        if node.op.role is Role.SWITCH
        and node.name in results
        and sum(not output.dead for output in results[node.name].outputs) > 1
        and not any(_is_loop_condition(graph.nodes.get(source)) for source, _ in node.sources[-1:])
    }
    if not undecided:
        return set()
    guards: dict[str, _Guards] = {}
    for node in graph.in_order():
        arriving = [
            guards.get(name, _UNGUARDED) | {(name, port)} if name in undecided else guards.get(name, _UNGUARDED)
            for name, port in node.sources
            if node.op.role is not Role.MERGE or (name in guards and not results[name].outputs[port].dead)
        ]
        if node.op.role is Role.MERGE:
            guards[node.name] = _merged(arriving)
        elif node.op.role is Role.TRIGGER:
            guards[node.name] = _UNGUARDED
        else:
            needed = _UNGUARDED.union(*arriving, *(guards.get(name, _UNGUARDED) for name in node.controls))
            guards[node.name] = needed if len(needed) <= _MAX_GUARDS else frozenset([(node.name, -1)])
    return {name for name, needed in guards.items() if needed}


def _merged(arriving: list[_Guards]) -> _Guards:
    """A merge closes a branch only where its inputs come from different sides of a switch."""
    if not arriving or not all(arriving):
        return _UNGUARDED
    common = frozenset.intersection(*arriving)
    sides = {port for needed in arriving for _, port in needed - common}
    return common if len(sides) > 1 else frozenset.union(*arriving)


def _is_loop_condition(node: ResolvedNode | None) -> bool:
    return node is not None and node.op.role is Role.LOOP_CONDITION
