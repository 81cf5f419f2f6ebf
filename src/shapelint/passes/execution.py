"""What a run executes: the nodes of each body, less those that are dead or that TensorFlow prunes."""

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
    ResolvedNode,
    Specialization,
    is_inlined,
    live_part,
    used_outputs,
)


class Activation(NamedTuple):
    """A body as one caller uses it."""

    specialization: Specialization
    used_results: frozenset[int] | None = None
    """The results that the caller uses; ``None`` if the function computes them all."""

    @property
    def is_followed(self) -> bool:
        """False for a call that is recursive or nested too deeply, of whose body the walk knows nothing."""
        return bool(self.specialization.results)


class Execution:
    def __init__(
        self,
        inference: Inference,
        running: Collection[str] | None = None,
        fed: Iterable[Port] | None = None,
        fetched: Iterable[Port] | None = None,
    ) -> None:
        """``running`` has the top-level nodes that compute the ``fetched`` tensors from the ``fed`` ones.

        By default all nodes run, with the feeds and the fetches of the walk.
        """
        self.inference = inference
        self.main = Activation(inference.main)
        self.fed = dict.fromkeys(inference.fed if fed is None else fed)
        self.fetched = tuple(inference.settings.fetches if fetched is None else fetched)
        self._running = inference.graph.nodes if running is None else running
        self._live_part = cache(live_part)

    def keeps(self, node: ResolvedNode, activation: Activation) -> bool:
        """Whether the node is left after pruning."""
        graph = activation.specialization.graph
        return node.name in (self._live_part(graph, activation.used_results).nodes if graph.function else self._running)

    def candidates(self, activation: Activation) -> Iterable[ResolvedNode]:
        """Some nodes in order, among which are all that it `keeps`. A proof's may be few of the top level's."""
        graph = activation.specialization.graph
        if graph.function or self._running is not self.inference.focus:
            return graph.in_order()
        return map(graph.nodes.__getitem__, self.inference.in_order(self._running))

    def nodes(self, activation: Activation) -> Iterator[tuple[ResolvedNode, NodeResult]]:
        """The nodes that may run, in the order of the file as far as their edges allow."""
        results = activation.specialization.results
        for node in self.candidates(activation):
            if self.keeps(node, activation) and not results[node.name].dead:
                yield node, results[node.name]

    def calls(self, node: ResolvedNode, result: NodeResult, activation: Activation) -> list[tuple[Call, Activation]]:
        """The bodies that a node may run. A loop has one for each of the iterations that the walk told apart."""
        return [(call, self.callee(node, call, activation)) for call in result.calls if call.reach is not Reach.NEVER]

    def callee(self, node: ResolvedNode, call: Call, activation: Activation) -> Activation:
        if node.output_count <= 1 or not is_inlined(node, call.callee.graph):
            return Activation(call.callee)
        graph = activation.specialization.graph
        read = self._live_part(graph, activation.used_results).tensors if graph.function else self._top_level_reads
        return Activation(call.callee, used_outputs(node, read))

    def activations(self) -> Iterator[Activation]:
        """The top level, then each body that it may reach, once."""
        pending, seen = [self.main], {self.main}
        while pending:
            activation = pending.pop()
            yield activation
            for node, result in self.nodes(activation):
                for _, callee in self.calls(node, result, activation):
                    if callee.is_followed and callee not in seen:
                        seen.add(callee)
                        pending.append(callee)

    @cached_property
    def _top_level_reads(self) -> set[Port]:
        return {*self.fetched, *(port for node, _ in self.nodes(self.main) for port in node.sources)}
