"""Keeping the types of one body current while it is edited, at a cost in proportion to what changes.

An edit infers its own node at once, and only takes note of the rest. Changes are then propagated in order of level, so
no node is inferred twice. What one pass in that order cannot get right raises `NotIncremental`.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.graph import Node, split_tensor_name
from shapelint.graph.draft import Draft
from shapelint.refiner.calls import Made
from shapelint.refiner.engine import Engine
from shapelint.refiner.levels import Levels
from shapelint.refiner.resolved import ResolvedGraph, ResolvedNode
from shapelint.refiner.results import Specialization
from shapelint.refiner.schedule import schedule
from shapelint.refiner.state import Scope
from shapelint.registry import Role
from shapelint.rules import BoundOp
from shapelint.rules.binding import MAX_ARITY
from shapelint.types import TensorType

_LOOP_ROLES = (Role.ENTER, Role.EXIT, Role.NEXT_ITERATION)
_STRUCTURAL = (Code.CYCLE, Code.FRAME_MISMATCH)

Types = tuple[TensorType, ...]


class NotIncremental(Exception):
    """An edit has effects that do not follow the edges in order, as in a cycle or through a resource."""


class LiveSpecialization(NamedTuple):
    """One specialization of the body, and the engine that made it."""

    engine: Engine
    made: Made


class LiveGraph:
    """A resolved graph and all its specializations, which follow a draft. It is told of each edit afterwards."""

    def __init__(
        self,
        graph: ResolvedGraph,
        draft: Draft,
        runs: Callable[[], Sequence[LiveSpecialization]],
        prepare: Callable[[BoundOp], None],
    ) -> None:
        """``prepare`` is called before a node is inferred, to make ready the functions that it may call."""
        self.graph = graph
        self.runs = runs
        self.levels = Levels(draft, (node.name for node in graph.in_order()), graph.looped)
        self.changed: set[str] = set()
        """The nodes whose outputs have changed."""
        self._draft = draft
        self._prepare = prepare
        self._is_tangled = bool(graph.duplicates) or any(map(self._tangles, graph.nodes.values()))
        self._unlinked: set[str] = set()
        """The nodes whose inputs must be resolved again."""
        self._is_edited = False
        self._dirty: set[str] = set()
        self._unannounced: set[str] = set()
        """The nodes that have changed, and whose readers are not yet dirty."""

    # Edits

    def put(self, node: Node, old_inputs: Iterable[str]) -> None:
        name, old = node.name, self.graph.nodes.get(node.name)
        resolved = ResolvedNode(node, self.graph.bind(node))
        self._require_orderly(name)
        self.graph.nodes[name] = resolved
        self._require_orderly(name)
        if self._tangles(resolved) or not self.levels.place(name):
            raise NotIncremental
        if old is None or self._layout(old) != self._layout(resolved):
            self._unlink_readers(name)
        self._unlinked.add(name)
        self._count_outputs(resolved)
        self._recount_producers([*old_inputs, *node.inputs])
        self.infer(name)

    def remove(self, name: str, old_inputs: Iterable[str]) -> None:
        self._require_orderly(name)
        del self.graph.nodes[name], self.levels[name]
        for run in self.runs():
            del run.made.specialization.results[name]
        for names in (self.changed, self._unlinked, self._dirty, self._unannounced):
            names.discard(name)
        self._unlink_readers(name)
        self._recount_producers(old_inputs)

    def rewire(self, name: str, old_inputs: Iterable[str], new_inputs: Sequence[str]) -> None:
        """Note that some inputs of a node are others. It may have thousands, so it is not inferred yet."""
        self._require_orderly(name)
        self.graph.nodes[name].definition = self._draft.nodes[name]
        for producer in filter(self.levels.__contains__, map(self._draft.producer, new_inputs)):
            if not self.levels.link(producer, name):
                raise NotIncremental
        self._unlinked.add(name)
        self._dirty.add(name)
        self._recount_producers([*old_inputs, *new_inputs])

    def mark_dirty(self, name: str) -> None:
        if name in self.graph.nodes:
            self._dirty.add(name)

    # Inference

    def current_inputs(self, name: str, specialization: Specialization) -> Types:
        """What the producers of a node give now, which may not be what it was last inferred from."""
        return specialization.inputs_of(self._linked(name))

    def update(self, name: str, inputs: dict[Specialization, Types]) -> None:
        """Infer a node from ``inputs`` instead of its producers' outputs, until those change again."""
        self._announce()
        self.infer(name, inputs)

    def apply_pins(self, name: str) -> None:
        """Infer a node again, from the inputs that it had if they still stand."""
        results = {run.made.specialization: run.made.specialization.results[name] for run in self.runs()}
        kept = {each: result.inputs for each, result in results.items() if not (name in self._dirty or result.dead)}
        self.infer(name, kept)

    def infer(self, name: str, inputs: dict[Specialization, Types] | None = None) -> None:
        self._require_orderly(name)
        node = self._linked(name)
        self._prepare(node.op)
        for engine, (specialization, call, loop_depth) in self.runs():
            types = (inputs and inputs.get(specialization)) or specialization.inputs_of(node)
            engine.walk.budget.spent, engine.walk.budget.loop_depth = 0, loop_depth
            try:
                result = engine.infer_node(node, types, Scope(specialization, call))
            finally:
                engine.walk.budget.loop_depth = 0
            if result.writes:
                raise NotIncremental
            before, specialization.results[name] = specialization.results.get(name), result
            has_changed = before is None or (before.outputs, before.dead) != (result.outputs, result.dead)
            if has_changed:
                self.changed.add(name)
            if has_changed and self._draft.is_mentioned(name):
                self._unannounced.add(name)
        self._dirty.discard(name)
        self._is_edited = True

    def propagate(self) -> None:
        self._announce()
        if self._is_edited or self._dirty:  # a rule that looked upstream may have seen any node
            self._dirty.update(name for name in self._lookers() if name in self.graph.nodes)
        queue = sorted((self.levels[name], name) for name in self._dirty)
        while queue:
            self.infer(heapq.heappop(queue)[1])
            for reader in self._announce():
                heapq.heappush(queue, (self.levels[reader], reader))
        self._is_edited = False

    def reschedule(self) -> None:
        """Make the graph fit to be inferred from its start."""
        for name in list(self._unlinked):
            self._linked(name)
        self.graph.find_control_flow()
        schedule(self.graph)

    # Bookkeeping

    def _announce(self) -> set[str]:
        """Make the readers of what has changed dirty, and give those that were not."""
        newly = {reader for name in self._unannounced for reader in self._draft.readers(name)} - self._dirty
        self._dirty |= newly
        self._unannounced.clear()
        return newly

    def _lookers(self) -> set[str]:
        return {name for run in self.runs() for name in run.engine.walk.lookers.get(self.graph, ())}

    def _tangles(self, node: ResolvedNode) -> bool:
        """In a function, the outputs of an unknown op are numbered in the order of their first uses."""
        is_unnumbered = self.graph.function is not None and node.op.outputs is None
        return is_unnumbered or any(each.code in _STRUCTURAL for each in node.diagnostics)

    def _require_orderly(self, name: str) -> None:
        node = self.graph.nodes.get(name)
        if self._is_tangled or name in self.graph.looped or (node and node.op.role in _LOOP_ROLES):
            raise NotIncremental
        for run in self.runs():
            if run.engine.walk.has_looked_across_calls:
                raise NotIncremental
            if (result := run.made.specialization.results.get(name)) and result.writes:
                raise NotIncremental

    def _layout(self, node: ResolvedNode) -> object:
        """All that decides how the inputs that name a node are resolved."""
        outputs = node.op.outputs
        return outputs and (outputs.spans if self.graph.function else len(outputs.dtypes))

    def _unlink_readers(self, name: str) -> None:
        for reader in set(self._draft.readers(name)):
            self._require_orderly(reader)
            self._unlinked.add(reader)
            self._dirty.add(reader)

    def _linked(self, name: str) -> ResolvedNode:
        node = self.graph.nodes[name]
        if name in self._unlinked:
            if self.graph.looped and not self.graph.looped.isdisjoint(self._draft.producers(name)):
                raise NotIncremental
            node.diagnostics = ()
            self.graph.link(node)
            self._unlinked.remove(name)
        return node

    def _count_outputs(self, node: ResolvedNode) -> bool:
        """Give an unknown op as many outputs as its readers use, and say whether that is news."""
        if node.op.outputs is not None:
            return False
        ports = [0 if text == node.name else split_tensor_name(text)[1] for text in self._draft.uses(node.name)]
        before, node.outputs_used = node.outputs_used, 1 + max((p for p in ports if p < MAX_ARITY), default=-1)
        return node.outputs_used != before

    def _recount_producers(self, inputs: Iterable[str]) -> None:
        producers = filter(None, map(self.graph.nodes.get, set(map(self._draft.producer, inputs))))
        for node in sorted(filter(self._count_outputs, producers), key=lambda node: self.levels[node.name]):
            self.infer(node.name)
