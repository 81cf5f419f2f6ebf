"""Going from the results of a walk to the nodes that have something to report, and to how surely each runs."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from shapelint.refiner.frames import Frame
from shapelint.refiner.guards import branches_of, guard_of, guarded_nodes
from shapelint.refiner.pruning import Live, is_inlined, live_part
from shapelint.refiner.resolved import Port, ResolvedGraph, ResolvedNode
from shapelint.refiner.results import Call, IterationResult, NodeResult, Specialization
from shapelint.rules import Guard, Reach
from shapelint.rules.reach import guard_with
from shapelint.types import MAYBE

_MAX_GUARDS = 32
"""A body that is reached under more distinct guards than this is taken to run under any."""


class NodeInstance(NamedTuple):
    """A node as it was inferred on one way of reaching it."""

    specialization: Specialization
    node: ResolvedNode
    result: NodeResult
    reach: Reach
    caller: NodeInstance | None
    guard: Guard = ()
    """What holds whenever it runs, by the branches and loops on the way."""

    @property
    def function_name(self) -> str | None:
        return self.specialization.graph.function_name

    @property
    def outermost(self) -> NodeInstance:
        """The first call on the way to this instance, or else the instance itself."""
        return self.caller.outermost if self.caller else self


def frame_of(instance: NodeInstance) -> Frame:
    """The node's body, as its chain of calls enters it."""
    if instance.caller is None:
        return Frame(instance.specialization)
    return frame_of(instance.caller).enter(instance.caller.node, instance.specialization)


class _Arrival(NamedTuple):
    specialization: Specialization
    reach: Reach
    guard: Guard
    used_results: frozenset[int] | None
    """``None`` if the function computes them all."""


def notable_instances(
    roots: Iterable[Call], fetched: Iterable[Port], running: Sequence[str] | None = None
) -> list[NodeInstance]:
    """Every node that has diagnostics, constraints or calls, once for each reach and guard. Callers come first.

    With ``running``, which is in order, the other top-level nodes are left out, with all that only they call.
    """

    @cache
    def live(graph: ResolvedGraph, used_results: frozenset[int] | None) -> Live:
        return live_part(graph, used_results) if graph.function else _live_at_top_level(graph, fetched)

    instances = []
    visits = [_Arrival(root.callee, root.reach, (), None) for root in roots]
    seen = set(visits)
    visit_counts: Counter[Specialization] = Counter()
    for root in visits:
        queue: deque[tuple[_Arrival, NodeInstance | None]] = deque([(root, None)])
        while queue:
            visit, caller = queue.popleft()
            graph = visit.specialization.graph
            among = None if graph.function else running
            for name, result, reach, guard in _notable_results(visit.specialization, among):
                node = graph.nodes[name]
                if graph.function and node.name not in live(graph, visit.used_results).nodes:
                    reach = Reach.NEVER
                reach, guard = max(reach, visit.reach), guard_with(visit.guard, *guard)
                instance = NodeInstance(visit.specialization, node, result, reach, caller, guard)
                instances.append(instance)
                for call in result.calls:
                    used = None
                    if node.output_count > 1 and is_inlined(node, call.callee.graph):
                        used = used_outputs(node, live(graph, visit.used_results).tensors)
                    is_exact = visit_counts[call.callee] < _MAX_GUARDS
                    inner_guard = guard_with(guard, *call.guard) if is_exact else (MAYBE,)
                    inner = _Arrival(call.callee, max(call.reach, reach), inner_guard, used)
                    if inner not in seen:
                        seen.add(inner)
                        visit_counts[call.callee] += 1
                        queue.append((inner, instance))
    return instances


def _live_at_top_level(graph: ResolvedGraph, fetched: Iterable[Port]) -> Live:
    """Any top-level node may be run."""
    return Live(set(graph.nodes), {*fetched, *(port for node in graph.nodes.values() for port in node.sources)})


def used_outputs(call: ResolvedNode, used: set[Port]) -> frozenset[int] | None:
    """A call of which no output is used is there to be fetched or for its effects, so nothing of it is left out."""
    outputs = frozenset(port for port in range(call.output_count) if (call.name, port) in used)
    return outputs if 0 < len(outputs) < call.output_count else None


def _notable_results(specialization: Specialization, among: Sequence[str] | None) -> Iterator[IterationResult]:
    graph, results = specialization.graph, specialization.results
    chosen = results if among is None else {name: results[name] for name in among}
    iterations = [each for each in specialization.iteration_results if each.node in chosen]
    itemised = {each.node for each in iterations}  # these say all that the covering results do
    names = [name for name, result in chosen.items() if result.diagnostics or result.constraints or result.calls]
    if not names and not itemised:
        return
    branches, guarded = branches_of(graph), guarded_nodes(specialization)
    covering = [
        IterationResult(
            name,
            results[name],
            Reach.LOOP if name in graph.looped else Reach.ALWAYS,
            guard_of(branches.get(name, ()), results),
        )
        for name in names
        if name not in itemised
    ]
    for found in (*covering, *iterations):
        if found.result.dead:
            yield found._replace(reach=Reach.NEVER)
        else:
            yield found._replace(reach=max(found.reach, Reach.MAYBE)) if found.node in guarded else found
