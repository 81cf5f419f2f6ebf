"""Keeping a graph's types current while it is edited, at a cost in proportion to what changes.

Each node has a *level* above those of its producers, and changes are propagated in order of level, so no node is
inferred twice. What one pass in that order cannot get right (dataflow loops, cycles, writes to resources) is left to
inferring the whole graph again.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.graph import Node, split_tensor_name
from shapelint.refiner.feeds import Feed, Pin
from shapelint.refiner.inference import Inference, Settings, infer, infer_with_engine
from shapelint.refiner.program import Program
from shapelint.refiner.resolved import ResolvedNode
from shapelint.refiner.results import NodeResult
from shapelint.refiner.state import Scope
from shapelint.refiner.symbols import SymbolTable
from shapelint.registry import Role
from shapelint.types import TensorType

_LEVEL_GAP = 1 << 20
"""Room between levels, so that a new node seldom moves any other."""
_LOOP_ROLES = (Role.ENTER, Role.EXIT, Role.NEXT_ITERATION)
_STRUCTURAL = (Code.CYCLE, Code.FRAME_MISMATCH)


class IncrementalInference:
    def __init__(self, program: Program, settings: Settings) -> None:
        """``program`` is edited in place from here on."""
        self._source = program.source
        self._registry = program.registry
        self._symbols = SymbolTable()
        """One table serves every restart, so a data-dependent size in a pin goes on meaning the same."""
        self._fetches = settings.fetches
        self.feeds = list(settings.feeds)
        self.pins: defaultdict[str, list[Pin]] = defaultdict(list)
        self.nodes = {name: resolved.definition for name, resolved in program.main.nodes.items()}
        self._duplicates = list(program.main.duplicates)
        self._readers: defaultdict[str, set[str]] = defaultdict(set)
        for node in self.nodes.values():
            self._index(None, node)
        self._changed: set[str] = set()
        self._start(program)

    def infer_afresh(self) -> Inference:
        """A full analysis of the graph as it stands, which later edits leave alone."""
        return infer(self._current_program(), self._current_settings(), self._symbols.copy())

    def _current_program(self) -> Program:
        return Program(evolve(self._source, nodes=[*self.nodes.values(), *self._duplicates]), self._registry)

    def _current_settings(self) -> Settings:
        return Settings(tuple(self.feeds), tuple(pin for pins in self.pins.values() for pin in pins), self._fetches)

    def _restart(self) -> None:
        before = self._results
        self._start(self._current_program())
        self._changed.update(n for n in self.nodes if n not in before or before[n].outputs != self._results[n].outputs)

    def _start(self, program: Program) -> None:
        inference, self._engine = infer_with_engine(program, self._current_settings(), self._symbols)
        self._program, self._specialization = program, inference.main
        self._main, self._results = inference.graph, inference.main.results
        self._levels = {resolved.name: index * _LEVEL_GAP for index, resolved in enumerate(self._main.in_order())}
        self._is_tangled = any(
            each.code in _STRUCTURAL for resolved in self._main.nodes.values() for each in resolved.diagnostics
        )
        self._dirty: set[str] = set()
        self._must_restart = False
        self._inferred = 0

    def _settle(self) -> None:
        if self._must_restart:
            self._restart()

    def result(self, name: str) -> NodeResult:
        self._settle()
        return self._results[name]

    def readers(self, name: str) -> set[str]:
        return self._readers.get(name, set())

    def current_inputs(self, name: str) -> tuple[TensorType, ...]:
        """What the producers of a node give now, which may not be what it was last inferred from."""
        self._settle()
        return tuple(self._results[source].outputs[port] for source, port in self._main.nodes[name].sources)

    # Edits

    def put(self, node: Node) -> None:
        """Add a node, or replace the one of its name, and infer it."""
        old = self.nodes.get(node.name)
        self.nodes[node.name] = node
        self._index(old, node)
        resolved = ResolvedNode(node, self._program.bind(node))
        if self._gives_up_on(node.name) or resolved.op.role in _LOOP_ROLES:
            self._must_restart = True
            return
        self._main.nodes[node.name] = resolved
        is_fed = any(isinstance(override, Feed) for override in self._engine.overrides.get(node.name, ()))
        self._must_restart |= is_fed  # the feed may now contradict the graph, which makes its records obsolete
        resized = self._reconnect(node.name, old, node)
        self._must_restart = self._must_restart or not self._place(resolved)
        for name in (*resized, node.name):
            self._infer(name)

    def remove(self, name: str) -> None:
        old = self.nodes.pop(name)
        self._index(old, None)
        self.pins.pop(name, None)
        self._engine.overrides.pop(name, None)
        self._changed.discard(name)
        kept = [feed for feed in self.feeds if feed.node != name]
        if self._gives_up_on(name) or len(kept) < len(self.feeds):
            self.feeds, self._must_restart = kept, True
            self._duplicates = [node for node in self._duplicates if node.name != name]
            return
        del self._main.nodes[name], self._results[name], self._levels[name]
        self._dirty.discard(name)
        for resized in self._reconnect(name, old, None):
            self._infer(resized)

    def pin(self, pin: Pin) -> None:
        inputs = self.result(pin.node).inputs
        self.pins[pin.node].append(pin)
        self._engine.overrides[pin.node].append(pin)
        self._symbols.reserve(pin.shape.symbols)
        self._infer(pin.node, None if pin.node in self._dirty or self._results[pin.node].dead else inputs)

    def update(self, name: str, inputs: tuple[TensorType, ...]) -> None:
        """Infer a node from ``inputs`` instead of from its producers' outputs."""
        self._infer(name, inputs)

    def propagate(self) -> list[str]:
        """Bring every node up to date, and give those whose outputs changed since the last time."""
        self._settle()
        queue = sorted((self._levels[name], name) for name in self._dirty)
        self._engine.walk.budget.spent = 0
        while queue and not self._must_restart:
            name = heapq.heappop(queue)[1]
            for reader in self._infer(name):
                heapq.heappush(queue, (self._levels[reader], reader))
        # The memos only grow. Starting again once they dwarf the graph bounds them, at a constant cost per edit.
        if self._must_restart or self._inferred > 100_000 + 10 * len(self.nodes):
            self._restart()
        changed, self._changed = self._changed, set()
        return sorted(changed, key=self._levels.__getitem__)

    # Bookkeeping

    def _gives_up_on(self, name: str) -> bool:
        """Whether a change to this node can have effects that do not follow its edges in order."""
        resolved, result = self._main.nodes.get(name), self._results.get(name)
        is_in_loop = name in self._main.looped or (resolved is not None and resolved.op.role in _LOOP_ROLES)
        writes = result is not None and result.writes
        return self._must_restart or self._is_tangled or bool(self._duplicates) or is_in_loop or writes

    def _index(self, old: Node | None, new: Node | None) -> None:
        if old:
            for source in _mentioned(old):
                self._readers[source].discard(old.name)
        if new:
            for source in _mentioned(new):
                self._readers[source].add(new.name)

    def _reconnect(self, name: str, old: Node | None, new: Node | None) -> list[str]:
        """Link a node and its readers again, and give the producers that must be inferred again.

        Those are the unknown ops, which have as many outputs as their readers use.
        """
        sources = _mentioned(old) | _mentioned(new)
        nodes = self._main.nodes
        unknown = [source for source in sources if source in nodes and nodes[source].op.outputs is None]
        for source in unknown:
            nodes[source].outputs_used = 0
        for each in {name}.union(*(self.readers(source) for source in (name, *unknown))) & nodes.keys():
            nodes[each].diagnostics = ()
            self._main.link(nodes[each])
            self._dirty.add(each)
            self._must_restart |= self._gives_up_on(each) or not self._main.looped.isdisjoint(
                _mentioned(nodes[each].definition)
            )
        return sorted(set(unknown) - {name}, key=self._levels.__getitem__)

    def _place(self, resolved: ResolvedNode) -> bool:
        """Give a node a level, raising its readers' where needed. False if it turns out to read itself."""
        levels = self._levels
        producers = [name for name in _mentioned(resolved.definition) if name in self._main.nodes]
        if resolved.name in producers:
            return False
        levels[resolved.name] = max(
            levels.get(resolved.name, 0), 1 + max((levels[name] for name in producers), default=0)
        )
        queue = [(levels[resolved.name], resolved.name)]
        while queue:
            name = heapq.heappop(queue)[1]
            for reader in self.readers(name):
                if levels[reader] <= levels[name]:
                    if reader == resolved.name or reader in self._main.looped:
                        return False
                    heapq.heappush(queue, (levels[reader], reader))
                    levels[reader] = levels[name] + 1
        return True

    def _infer(self, name: str, inputs: tuple[TensorType, ...] | None = None) -> Iterable[str]:
        """Infer one node, and give the readers that this makes dirty."""
        if self._gives_up_on(name):
            self._must_restart = True
            return ()
        resolved, before = self._main.nodes[name], self._results.get(name)
        inputs = self.current_inputs(name) if inputs is None else inputs
        result = self._engine.infer_node(resolved, inputs, Scope(self._specialization))
        self._results[name] = result
        self._inferred += 1
        self._must_restart |= result.writes
        self._dirty.discard(name)
        if before is not None and (before.outputs, before.dead) == (result.outputs, result.dead):
            return ()
        self._changed.add(name)
        newly = self.readers(name) - self._dirty
        self._dirty |= newly
        return newly


def _mentioned(node: Node | None) -> set[str]:
    """The names of the nodes that ``node`` may read, whether or not they exist."""
    return {name for text in (node.inputs if node else ()) for name in (text, split_tensor_name(text)[0])}
