"""What is known of the sizes once some tensors have been computed: all that the nodes on the way to them require."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import TypeAlias

from shapelint.graph import CONTROL
from shapelint.refiner.pruning import is_inlined
from shapelint.refiner.resolved import ARGUMENTS, Port, ResolvedNode
from shapelint.refiner.results import NodeResult, Specialization
from shapelint.registry import Role, Trait
from shapelint.rules import Reach, Strength
from shapelint.types import Condition, is_data_dependent

_BARRIERS = (Role.MERGE, Role.EXIT, Role.TRIGGER)
"""Such a node runs although some of its ancestors do not, or did so in other iterations."""


Met: TypeAlias = Mapping[Condition | int, None]
"""An ordered set of conditions, and of the positions of the body's arguments that were needed."""
_NOTHING: Met = {}


class Demands:
    """The demands in one body. Each tensor's are worked out once, and most share the set of one of their inputs."""

    def __init__(self, body: Specialization, fed: Container[Port], callee: Callable[[Specialization], Demands]) -> None:
        self._body = body
        self._fed = fed
        self._callee = callee
        self._known: dict[Port, Met] = {}

    def before(self, name: str) -> Met:
        """What holds whenever a node is about to run. Its own conditions are not among them."""
        return _union(map(self._of, _needs(self._body.graph.nodes[name])))

    def of_results(self) -> Met:
        """What holds once a function has computed all its results."""
        return _union(map(self._of, self._body.graph.returns))

    def _of(self, wanted: Port) -> Met:
        known = self._known
        steps: dict[Port, tuple[Met, list[Port]]] = {}
        pending = [wanted]
        while pending:
            port = pending[-1]
            if port not in known and port not in steps:
                steps[port] = self._step(port)
                pending += [each for each in steps[port][1] if each not in known and each not in steps]
                continue
            pending.pop()
            if port not in known:
                own, needs = steps[port]
                known[port] = _union([*(known.get(each, _NOTHING) for each in needs), own])  # a cycle adds nothing
        return known[wanted]

    def _step(self, port: Port) -> tuple[Met, list[Port]]:
        """What computing a tensor demands by itself, and which others it takes."""
        name, index = port
        if name == ARGUMENTS:
            return {index: None}, []
        if port in self._fed or (node := self._body.graph.nodes.get(name)) is None:
            return _NOTHING, []
        result = self._body.results[name]
        callee = next((call.callee for call in result.calls if call.reach is Reach.ALWAYS), None)
        if not (callee and callee.results and is_inlined(node, callee.graph)):
            return (
                (dict.fromkeys(_necessary(result)), _needs(node)) if index == CONTROL else (_NOTHING, [(name, CONTROL)])
            )
        if index == CONTROL:
            return _NOTHING, []
        # An inlined call computes only what the wanted result needs, of its body and of its inputs.
        inner = _union(map(self._callee(callee)._of, callee.graph.returns[index : index + 1]))
        # Like calls share a specialization, so a size that depends on data in it may be another call's.
        conditions = (each for each in conditions_in(inner) if not any(map(is_data_dependent, each.symbols)))
        return dict.fromkeys(conditions), [node.sources[each] for each in inner if isinstance(each, int)]


def conditions_in(met: Met) -> list[Condition]:
    return [each for each in met if isinstance(each, Condition)]


def _union(sets: Iterable[Met]) -> Met:
    union = _NOTHING
    for each in sets:
        if each is not union and not each.keys() <= union.keys():
            union = each if union.keys() <= each.keys() else {**union, **each}
    return union


def tensors_before(body: Specialization, name: str) -> set[Port]:
    """The tensors that have been computed whenever a node is about to run, in its own frame."""
    nodes = body.graph.nodes
    found: set[Port] = set()
    pending = _needs(nodes[name])
    while pending:
        if (port := pending.pop()) not in found and (node := nodes.get(port[0])):
            found.add(port)
            pending += _needs(node) if port not in body.fed and Role.ENTER not in node.traits else []
    return {port for port in found if port[1] != CONTROL}


def _needs(node: ResolvedNode) -> list[Port]:
    """What is sure to be ready before a node runs. A port of `CONTROL` stands for its node's having run."""
    if node.op.role in _BARRIERS or Trait.INLINED in node.op.traits:
        return []
    return [*node.sources, *((control, CONTROL) for control in node.controls)]


def _necessary(result: NodeResult) -> Iterator[Condition]:
    """What every kernel of every runtime insists on."""
    for each in result.constraints:
        if each.strength is Strength.NECESSARY and each.restriction is None and isinstance(each.condition, Condition):
            yield each.condition
