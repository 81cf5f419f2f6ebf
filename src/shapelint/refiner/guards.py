"""Which nodes of a dataflow graph lie on a branch, and under which conditions they run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from shapelint.refiner.resolved import Port, ResolvedGraph, ResolvedNode
from shapelint.refiner.results import NodeResult, Specialization
from shapelint.registry import Role
from shapelint.rules.reach import Guard
from shapelint.types import MAYBE, Condition, Expr, Truth, eq, negation

Branches: TypeAlias = frozenset[Port]
"""Outputs of switches that must all be alive for a node to run. Port -1 stands for some that are not listed."""
_NONE: Branches = frozenset()
_MAX_BRANCHES = 64


def branches_of(graph: ResolvedGraph, decided: Mapping[str, NodeResult] | None = None) -> dict[str, Branches]:
    """For each node that lies on any, the branches. A loop's body is one, and what follows the loop is not.

    With ``decided``, those results tell which switches can go both ways. The others, and loops, are left out.
    """
    switches = _with_role(Role.SWITCH, graph)
    in_loops = {name for name in switches if _steers_a_loop(graph.nodes[name], graph)}
    if decided is not None:
        switches = {name for name in switches - in_loops if _goes_both_ways(decided.get(name))}
    if not switches:
        return {}
    merges, triggers = _with_role(Role.MERGE, graph), _with_role(Role.TRIGGER, graph)
    found: dict[str, Branches] = {}

    def arriving_by(port: Port) -> Branches:
        name, output = port
        leaves_loop = output == 0 and name in in_loops
        return found[name] | {port} if name in switches and not leaves_loop else found.get(name, _NONE)

    for node in graph.in_order():
        if node.name in merges:
            forward = [port for port in node.sources if port[0] in found]  # a back edge is not, yet
            alive = [port for port in forward if decided is None or not decided[port[0]].outputs[port[1]].dead]
            found[node.name] = _merged(node, list(map(arriving_by, alive)))
        elif node.name in triggers:
            found[node.name] = _NONE
        else:
            needed = _NONE
            for port in node.sources:
                if arriving := arriving_by(port) if port[0] in switches else found.get(port[0]):
                    needed = needed | arriving if needed else arriving
            for name in node.controls:
                needed |= found.get(name, _NONE)
            found[node.name] = needed if len(needed) <= _MAX_BRANCHES else frozenset([(node.name, -1)])
    return {name: branches for name, branches in found.items() if branches}


def _with_role(role: Role, graph: ResolvedGraph) -> set[str]:
    return {node.name for node in graph.control_flow_nodes if node.op.role is role}


def branches_at(port: Port, graph: ResolvedGraph, branches: Mapping[str, Branches]) -> Branches:
    """The branches that a tensor lies on, given those of the nodes."""
    producer = graph.nodes.get(port[0])
    is_branch = producer is not None and producer.op.role is Role.SWITCH and not _steers_a_loop(producer, graph)
    return branches.get(port[0], _NONE) | ({port} if is_branch else _NONE)


def guarded_nodes(specialization: Specialization) -> set[str]:
    """The nodes on a branch that may or may not be taken."""
    return set(branches_of(specialization.graph, specialization.results))


def guard_of(branches: Iterable[Port], results: Mapping[str, NodeResult]) -> Guard:
    """The condition for each of some branches, by the predicates that the switches were last inferred with."""
    conditions = (_condition(results[name], port) if port >= 0 else MAYBE for name, port in sorted(branches))
    return tuple(dict.fromkeys(each for each in conditions if isinstance(each, Condition)))


def _condition(switch: NodeResult, port: int) -> Truth:
    value = switch.inputs[-1].value if switch.inputs else None
    selector = value[0] if value else None
    if isinstance(selector, Condition | bool):
        return selector if port else negation(selector)
    is_default = port == len(switch.outputs) - 1
    return eq(selector, port) if isinstance(selector, Expr | int) and not is_default else MAYBE


def _merged(merge: ResolvedNode, arriving: list[Branches]) -> Branches:
    """A merge closes a branch only where its inputs come from different sides of a switch."""
    if not arriving or not all(arriving):
        return _NONE
    common = frozenset.intersection(*arriving)
    sides = {port for branches in arriving for _, port in branches - common}
    return common | {(merge.name, -1)} if len(sides) == 1 else common


def _goes_both_ways(switch: NodeResult | None) -> bool:
    return switch is not None and sum(not output.dead for output in switch.outputs) > 1


def _steers_a_loop(switch: ResolvedNode, graph: ResolvedGraph) -> bool:
    predicate = graph.nodes.get(switch.sources[-1][0]) if switch.sources else None
    return predicate is not None and predicate.op.role is Role.LOOP_CONDITION
