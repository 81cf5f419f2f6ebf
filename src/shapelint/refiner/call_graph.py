"""Which nodes name which functions. A body is ``None`` at top level, and else the name of its function."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from shapelint.refiner.program import Program
from shapelint.refiner.resolved import ResolvedGraph
from shapelint.registry import Trait
from shapelint.rules import BoundOp


class CallGraph:
    """It only grows, so after edits it has the calls that there were as well as those that there are."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._callers: defaultdict[str | None, set[str | None]] = defaultdict(set)
        self._callees: defaultdict[str | None, set[str | None]] = defaultdict(set)
        self.top_level_calls: defaultdict[str | None, set[str]] = defaultdict(set)
        """For each function, the top-level nodes that name it."""
        self.inspected: set[str] = set()
        """The functions of which some caller's rule may read more than the results, such as whether they fail."""
        if program.functions:
            for graph in (program.main, *program.function_graphs()):
                self.add_graph(graph)

    def add_graph(self, graph: ResolvedGraph) -> None:
        calling = set(filter(self.named_by, {node.op for node in graph.nodes.values()}))
        for node in graph.nodes.values():
            if node.op in calling:
                self.add(graph.function_name, node.name, node.op)

    def add(self, body: str | None, node: str, op: BoundOp) -> None:
        for function in self.named_by(op):
            self._callers[function].add(body)
            self._callees[body].add(function)
            if body is None:
                self.top_level_calls[function].add(node)
            if not (Trait.INLINED in op.traits or Trait.LOOP in op.traits):
                self.inspected.add(function)

    def named_by(self, op: BoundOp) -> list[str]:
        return [name for name in op.functions() if name in self._program.functions]

    def callers(self, function: str) -> set[str]:
        """The functions that call one, directly or not. It is among them if it is recursive."""
        return _reachable([function], self._callers.__getitem__)

    def callees(self, bodies: Iterable[str | None]) -> set[str]:
        """The functions that some bodies call, directly or not."""
        return _reachable(bodies, self._callees.__getitem__)


def _reachable(starts: Iterable[str | None], neighbours: Callable[[str | None], set[str | None]]) -> set[str]:
    found: set[str | None] = set()
    pending = list(starts)
    while pending:
        new = neighbours(pending.pop()) - found
        found |= new
        pending += new
    return {name for name in found if name is not None}
