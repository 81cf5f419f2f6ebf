"""What is known of the sizes once some tensors have been computed: all that the nodes on the way to them require."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from shapelint.graph import CONTROL
from shapelint.refiner.pruning import is_inlined
from shapelint.refiner.resolved import ARGUMENTS, Port, ResolvedNode
from shapelint.refiner.results import NodeResult, Specialization
from shapelint.registry import Role, Trait
from shapelint.rules import Reach, Strength
from shapelint.types import Condition, is_data_dependent

_BARRIERS = (Role.MERGE, Role.EXIT, Role.TRIGGER)
"""Such a node runs although some of its ancestors do not, or did so in other iterations."""


class _Demands(NamedTuple):
    conditions: list[Condition]
    arguments: list[int]
    """The arguments of the body that were needed."""


def demands_before(body: Specialization, name: str, fed: Container[Port] = ()) -> list[Condition]:
    """The conditions that hold whenever a node is about to run. Its own are not among them."""
    return _demands(body, _needs(body.graph.nodes[name]), fed, {}).conditions


def demands_of_results(body: Specialization) -> list[Condition]:
    """The conditions that hold once a function has computed all its results."""
    return _demands(body, body.graph.returns, (), {}).conditions


def _needs(node: ResolvedNode) -> list[Port]:
    """What is sure to be ready before a node runs. A port of `CONTROL` stands for its node's having run."""
    if node.op.role in _BARRIERS or Trait.INLINED in node.op.traits:
        return []
    return [*node.sources, *((control, CONTROL) for control in node.controls)]


def _demands(
    body: Specialization, ports: Iterable[Port], fed: Container[Port], known: dict[tuple[Specialization, int], _Demands]
) -> _Demands:
    conditions: list[Condition] = []
    seen: dict[Port, None] = {}
    pending = list(ports)
    while pending:
        name, index = port = pending.pop()
        if port in seen or port in fed:
            continue
        seen[port] = None
        if (node := body.graph.nodes.get(name)) is None:
            continue
        result = body.results[name]
        callee = next((call.callee for call in result.calls if call.reach is Reach.ALWAYS), None)
        if callee and callee.results and is_inlined(node, callee.graph):
            if index == CONTROL:
                continue
            # An inlined call computes only what the wanted result needs, of its body and of its inputs.
            if (callee, index) not in known:
                known[callee, index] = _demands(callee, callee.graph.returns[index : index + 1], (), known)
            inner = known[callee, index]
            # Like calls share a specialization, so a size that depends on data in it may be another call's.
            conditions += [each for each in inner.conditions if not any(map(is_data_dependent, each.symbols))]
            pending += [node.sources[argument] for argument in inner.arguments]
        elif index != CONTROL:
            pending.append((name, CONTROL))
        else:
            conditions += _necessary(result)
            pending += _needs(node)
    return _Demands(list(dict.fromkeys(conditions)), [index for name, index in seen if name == ARGUMENTS])


def _necessary(result: NodeResult) -> Iterator[Condition]:
    """What every kernel of every runtime insists on."""
    for each in result.constraints:
        if each.strength is Strength.NECESSARY and each.restriction is None and isinstance(each.condition, Condition):
            yield each.condition
