"""What one run of a signature executes: the nodes of each body, less those that TensorFlow prunes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from shapelint.refiner import (
    Call,
    Inference,
    NodeResult,
    Port,
    Reach,
    ResolvedGraph,
    ResolvedNode,
    Specialization,
    is_inlined,
    live_part,
    used_outputs,
)
from shapelint.registry.costs import STORAGE, Storage
from shapelint.types import Symbol

NOT_FOLLOWED = "the call is recursive or nested too deeply, so it is not followed"


class Body(NamedTuple):
    specialization: Specialization
    used_results: frozenset[int] | None = None
    """``None`` if the function computes them all."""


class Place(NamedTuple):
    """A node, whichever call reaches it."""

    node: str
    op: str
    function: str | None

    @staticmethod
    def of(node: ResolvedNode, graph: ResolvedGraph) -> Place:
        return Place(node.name, node.op.name, graph.function_name)


class Run:
    def __init__(
        self, inference: Inference, running: Collection[str], fed: Iterable[Port], fetched: Iterable[Port],
        sizes: Iterable[str],
    ) -> None:  # fmt: skip
        """``running`` has the top-level nodes that compute the ``fetched`` tensors from the ``fed`` ones."""
        self.inference = inference
        self.main = Body(inference.main)
        self.fed = dict.fromkeys(fed)
        self.fetched = tuple(fetched)
        self.sizes = frozenset(sizes)
        """The names that the client chooses numbers for."""
        self._running = running
        self._live_part = cache(live_part)

    def runs(self, node: ResolvedNode, body: Body) -> bool:
        graph = body.specialization.graph
        return node.name in (self._live_part(graph, body.used_results).nodes if graph.function else self._running)

    def nodes(self, body: Body) -> Iterator[tuple[ResolvedNode, NodeResult]]:
        """The nodes that may run, in the order of the file as far as their edges allow."""
        results = body.specialization.results
        for node in body.specialization.graph.in_order():
            if self.runs(node, body) and not results[node.name].dead:
                yield node, results[node.name]

    def calls(self, node: ResolvedNode, result: NodeResult, body: Body) -> list[tuple[Call, Body]]:
        """The bodies that a node may run."""
        graph, found = body.specialization.graph, []
        for call in result.calls:
            if call.reach is Reach.NEVER or (call.trips and call.trips.times == 0):
                continue
            used = None
            if node.output_count > 1 and is_inlined(node, call.callee.graph):
                read = self._live_part(graph, body.used_results).tensors if graph.function else self._top_level_reads
                used = used_outputs(node, read)
            found.append((call, Body(call.callee, used)))
        return found

    @cached_property
    def _top_level_reads(self) -> set[Port]:
        return {*self.fetched, *(port for node, _ in self.nodes(self.main) for port in node.sources)}

    def is_counter(self, name: Symbol) -> bool:
        extent = self.inference.extents.get(name)
        return extent is not None and extent.is_counter


def storage_of(node: ResolvedNode) -> Storage | None:
    return node.op.traits.get(Storage) or STORAGE.get(node.op.name)
