"""Letting a proof start from the one before it, so that a trunk which many signatures share is walked once."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from shapelint.refiner.memo import Memo
from shapelint.refiner.node_sets import NodeSet
from shapelint.refiner.resolved import ResolvedGraph, ResolvedNode
from shapelint.refiner.results import NodeResult

_MAX_CHANGES = 256


class Lineage(NamedTuple):
    """How the nodes that run in a proof came by their results."""

    running: NodeSet
    revised: frozenset[str]
    """Those that it inferred. They include all that call a function."""
    inherited: frozenset[str]
    """The others. For as long as proofs have the same object here, those nodes have the very same results."""


class Precedent(NamedTuple):
    """What the last proof under some assumptions found at the top level."""

    memo: Memo
    results: ChainMap[str, NodeResult]
    """Its own changes, over a table that proofs share. That has the order of the schedule, as findings then do too."""
    walked: NodeSet
    lineage: Lineage | None
    """``None`` if it had no precedent itself."""
    particular: Collection[str]
    """The walked nodes whose results rest on more than their ops and their inputs' types."""

    def results_with(self, replaced: Mapping[str, NodeResult]) -> ChainMap[str, NodeResult]:
        """A copy for the next proof. The shared table is copied only once the changes to it have piled up."""
        own, shared = self.results.maps
        changes = {name: result for name, result in {**own, **replaced}.items() if result is not shared[name]}
        return ChainMap(changes, shared) if len(changes) <= _MAX_CHANGES else ChainMap({}, {**shared, **changes})

    def lineage_of(self, running: NodeSet, inferred: set[str]) -> Lineage:
        """That of the next proof. Where it inherits what this one did, that takes no look at the trunk."""
        revised = frozenset(running & inferred)
        if last := self.lineage:
            loses_none = last.inherited.isdisjoint(revised | last.running.without(running))
            gains_none = revised.issuperset(running.without(last.running).union(running & last.revised))
            if loses_none and gains_none:
                return Lineage(running, revised, last.inherited)
        return Lineage(running, revised, frozenset(running) - revised)


class Dependencies:
    """The order and the readers of a graph's nodes."""

    def __init__(self, graph: ResolvedGraph) -> None:
        self._nodes = list(graph.in_order())
        self._positions = {node.name: position for position, node in enumerate(self._nodes)}

    @cached_property
    def _readers(self) -> dict[str, set[str]]:
        readers: dict[str, set[str]] = {name: set() for name in self._positions}
        for node in self._nodes:
            for name, _ in node.sources:
                readers.get(name, set()).add(node.name)
        return readers

    def in_order(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=self._positions.__getitem__)

    def affected(self, stale: set[str], among: NodeSet, results: Mapping[str, NodeResult]) -> Iterator[ResolvedNode]:
        """The ``stale`` nodes in order, for the caller to infer into ``results``. The graph must have no loops.

        If that changes a node's outputs, those of its readers that are ``among`` the walked ones become stale too.
        """
        pending = [self._positions[name] for name in stale]
        heapify(pending)
        while pending:
            node = self._nodes[heappop(pending)]
            before = results[node.name]
            yield node
            if not _has_the_same_outputs(results[node.name], before):
                for reader in (among & self._readers[node.name]) - stale:
                    stale.add(reader)
                    heappush(pending, self._positions[reader])


def _has_the_same_outputs(a: NodeResult, b: NodeResult) -> bool:
    """Types are interned, and equality would take -0.0 for 0.0."""
    return list(map(id, a.outputs)) == list(map(id, b.outputs))
