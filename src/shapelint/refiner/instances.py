"""Going from the results of a walk to the nodes that have something to report, and to how surely each runs."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from shapelint.refiner.guards import guarded_nodes
from shapelint.refiner.pruning import Live, is_inlined, live_part
from shapelint.refiner.resolved import Port, ResolvedGraph, ResolvedNode
from shapelint.refiner.results import Call, NodeResult, Specialization
from shapelint.rules import Reach


class NodeInstance(NamedTuple):
    """A node as it was inferred on one way of reaching it."""

    specialization: Specialization
    node: ResolvedNode
    result: NodeResult
    reach: Reach
    caller: NodeInstance | None

    @property
    def function_name(self) -> str | None:
        return self.specialization.graph.function_name

    @property
    def outermost(self) -> NodeInstance:
        """The first call on the way to this instance, or else the instance itself."""
        return self.caller.outermost if self.caller else self


class _Visit(NamedTuple):
    specialization: Specialization
    reach: Reach
    used_results: frozenset[int] | None
    """``None`` if the function computes them all."""


def notable_instances(roots: Iterable[Call], fetched: Iterable[Port]) -> list[NodeInstance]:
    """Every node that has diagnostics, constraints or calls, once for each degree of reach. Callers come first."""

    @cache
    def live(graph: ResolvedGraph, used_results: frozenset[int] | None) -> Live:
        return live_part(graph, used_results) if graph.function else _live_at_top_level(graph, fetched)

    instances = []
    visits = [_Visit(root.callee, root.reach, None) for root in roots]
    seen = set(visits)
    for root in visits:
        queue: deque[tuple[_Visit, NodeInstance | None]] = deque([(root, None)])
        while queue:
            visit, caller = queue.popleft()
            graph = visit.specialization.graph
            for node, result, reach in _notable_results(visit.specialization):
                if graph.function and node.name not in live(graph, visit.used_results).nodes:
                    reach = Reach.NEVER
                instance = NodeInstance(visit.specialization, node, result, max(reach, visit.reach), caller)
                instances.append(instance)
                for call in result.calls:
                    used = None
                    if node.output_count > 1 and is_inlined(node, call.callee.graph):
                        used = _used_outputs(node, live(graph, visit.used_results).tensors)
                    inner = _Visit(call.callee, max(call.reach, instance.reach), used)
                    if inner not in seen:
                        seen.add(inner)
                        queue.append((inner, instance))
    return instances


def _live_at_top_level(graph: ResolvedGraph, fetched: Iterable[Port]) -> Live:
    """Any top-level node may be run."""
    return Live(set(graph.nodes), {*fetched, *(port for node in graph.nodes.values() for port in node.sources)})


def _used_outputs(call: ResolvedNode, used: set[Port]) -> frozenset[int] | None:
    """A call of which no output is used is there to be fetched or for its effects, so nothing of it is left out."""
    outputs = frozenset(port for port in range(call.output_count) if (call.name, port) in used)
    return outputs if 0 < len(outputs) < call.output_count else None


def _notable_results(specialization: Specialization) -> Iterator[tuple[ResolvedNode, NodeResult, Reach]]:
    graph = specialization.graph
    found = [
        (name, result, Reach.LOOP if name in graph.looped else Reach.ALWAYS)
        for name, result in specialization.results.items()
        if result.diagnostics or result.constraints or result.calls
    ]
    if specialization.iteration_results:  # these say all that the covering results do, and how surely
        itemised = {name for name, _, _ in specialization.iteration_results}
        found = [entry for entry in found if entry[0] not in itemised] + specialization.iteration_results
    guarded = guarded_nodes(specialization) if found else ()
    for name, result, reach in found:
        if result.dead:
            reach = Reach.NEVER
        elif name in guarded:
            reach = max(reach, Reach.MAYBE)
        yield graph.nodes[name], result, reach
