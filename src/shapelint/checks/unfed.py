"""Placeholders that a signature's outputs need, and that it does not feed."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from shapelint.checks.finding import Finding
from shapelint.diagnostics import Code, Diagnostic, format_list, run_error, warning
from shapelint.graph.signatures import SignatureDef
from shapelint.refiner import Port, ResolvedGraph, ResolvedNode
from shapelint.registry import Trait


def unfed_placeholders(graph: ResolvedGraph, signatures: Mapping[str, SignatureDef]) -> Iterator[Finding]:
    if not signatures:
        return
    demand = _NeededBy(graph, list(signatures.values()))
    unfed = defaultdict(list)
    for name, node in graph.nodes.items():
        if Trait.MUST_BE_FED in node.op.traits:
            for index in _members(demand.needing[name] & ~demand.feeding[name, 0]):
                unfed[index].append(node)
    for index, (key, signature) in enumerate(signatures.items()):
        if index in unfed:
            idle = [entry.tensor for entry in signature.inputs if not demand.uses(index, entry.port)]
            yield Finding(_describe(unfed[index], idle), key)


class _NeededBy:
    """Which signatures need each node: a backward dataflow analysis, so that a shared trunk is walked only once.

    A set of signatures is a bit vector, in which bit ``i`` stands for the one at index ``i``.
    """

    def __init__(self, graph: ResolvedGraph, signatures: Sequence[SignatureDef]) -> None:
        self.feeding: dict[Port, int] = defaultdict(int)
        self.needing: dict[str, int] = defaultdict(int)
        self._reading: dict[Port, int] = defaultdict(int)
        for index, signature in enumerate(signatures):
            for entry in signature.inputs:
                self.feeding[entry.port] |= 1 << index
            for entry in signature.outputs:
                self._read(entry.port, 1 << index)
        self._solve(graph)

    def uses(self, index: int, port: Port) -> bool:
        return bool((self._reading[port] | self.needing[port[0]]) >> index & 1)

    def _solve(self, graph: ResolvedGraph) -> None:
        """Readers come before what they read, so only the nodes of a loop are visited twice."""
        nodes = list(graph.in_order())[::-1]
        positions = {node.name: position for position, node in enumerate(nodes)}
        worklist = sorted(positions[name] for name in self.needing if name in positions)
        waiting = set(worklist)
        while worklist:
            position = heapq.heappop(worklist)
            waiting.remove(position)
            node = nodes[position]
            signatures = self.needing[node.name]
            changed = [port[0] for port in node.sources if self._read(port, signatures)]
            changed += [name for name in node.controls if self._need(name, signatures)]
            for name in changed:
                if name in positions and positions[name] not in waiting:
                    waiting.add(positions[name])
                    heapq.heappush(worklist, positions[name])

    def _read(self, port: Port, signatures: int) -> bool:
        """A signature that feeds a tensor has no need of the node that makes it."""
        if port in self.feeding:
            self._reading[port] |= signatures
            signatures &= ~self.feeding[port]
        return self._need(port[0], signatures)

    def _need(self, name: str, signatures: int) -> bool:
        """Add to the signatures that need a node, and say whether any was new."""
        before = self.needing[name]
        self.needing[name] = before | signatures
        return self.needing[name] != before


def _members(bits: int) -> Iterator[int]:
    while bits:
        index = bits.bit_length() - 1
        yield index
        bits ^= 1 << index


def _describe(unfed: Sequence[ResolvedNode], idle: Sequence[str]) -> Diagnostic:
    may_be_skipped = all(node.controls for node in unfed)  # as one that was made inside a branch is
    noun = "placeholder" if len(unfed) == 1 else "placeholders"
    names = format_list(sorted(node.name for node in unfed))
    return (warning if may_be_skipped else run_error)(
        Code.UNFED_INPUT,
        f"the outputs need the {noun} {names}, which the signature does not feed",
        hint=f"it feeds {format_list(idle)}, which no output needs" if idle else "",
    )
