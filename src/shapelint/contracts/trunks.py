"""Which top-level nodes run for each entry point. The trunk that several of them share is searched once."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from shapelint.graph import CONTROL
from shapelint.refiner import NodeSet, Port, ResolvedGraph


class _Upstream(NamedTuple):
    nodes: frozenset[str]
    ports: frozenset[Port]
    """The ports that the search reached."""
    fed: frozenset[Port]
    """The reached ports at which the search stopped, because they are fed."""
    frontier: frozenset[str]
    """The left-out nodes that the search reached."""


class Trunks:
    def __init__(self, graph: ResolvedGraph) -> None:
        self._nodes = graph.nodes
        self._seen: set[str] = set()
        self._behind: dict[frozenset[str], _Upstream] = {}

    def running_nodes(self, targets: Iterable[str], fed: Collection[Port]) -> NodeSet:
        """The nodes that a run computes. A node whose output is fed is not computed."""
        fed = frozenset(fed)
        head = self._search(targets, fed, self._seen)
        trunk = self._behind.get(head.frontier)
        if trunk is None or trunk.fed != fed & trunk.ports:
            trunk = self._behind[head.frontier] = self._search(head.frontier, fed, ())
        self._seen |= head.nodes
        return NodeSet(trunk.nodes, head.nodes)

    def _search(self, starts: Iterable[str], fed: frozenset[Port], left_out: Collection[str]) -> _Upstream:
        running: set[str] = set()
        frontier: set[str] = set()
        ports: set[Port] = set()
        pending = [(name, CONTROL) for name in starts]
        while pending:
            ports.add(port := pending.pop())
            if port in fed or port[0] in running or (node := self._nodes.get(port[0])) is None:
                continue
            if node.name in left_out:
                frontier.add(node.name)
            else:
                running.add(node.name)
                pending += node.sources
                pending += [(control, 0) for control in node.controls]
        return _Upstream(frozenset(running), frozenset(ports), fed & ports, frozenset(frontier))
