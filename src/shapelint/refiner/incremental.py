"""Keeping a graph's types current while it is edited, at a cost in proportion to what changes.

Each node has a *level* above those of its producers, and changes are propagated in order of level, so no node is
inferred twice. What one pass in that order cannot get right (dataflow loops, cycles, writes to resources) is left to
inferring the whole graph again.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.graph import Node, split_tensor_name
from shapelint.refiner.feeds import Feed, Pin
from shapelint.refiner.inference import Inference
from shapelint.refiner.outcome import Outcome
from shapelint.refiner.plan import Step
from shapelint.refiner.schedule import in_order
from shapelint.registry import Role
from shapelint.types import TensorType

_LEVEL_GAP = 1 << 20
"""Room between levels, so that a new node seldom moves any other."""
_LOOP_ROLES = (Role.ENTER, Role.EXIT, Role.NEXT_ITERATION)
_STRUCTURAL = (Code.CYCLE, Code.FRAME_MISMATCH)


class IncrementalInference:
    def __init__(self, inference: Inference) -> None:
        self._graph = inference.graph
        self._registry = inference.library.registry
        self.feeds = list(inference.feeds)
        self.pins: defaultdict[str, list[Pin]] = defaultdict(list)
        self.nodes = {name: step.node for name, step in inference.plan.steps.items()}
        self._duplicates = list(inference.plan.duplicates)
        self._readers: defaultdict[str, set[str]] = defaultdict(set)
        for node in self.nodes.values():
            self._index(None, node)
        self._changed: set[str] = set()
        self._adopt(inference)

    def infer_afresh(self) -> Inference:
        graph = evolve(self._graph, nodes=[*self.nodes.values(), *self._duplicates])
        return Inference(graph, self._registry, self.feeds, [pin for pins in self.pins.values() for pin in pins])

    def _restart(self) -> None:
        before = self._outcomes
        self._adopt(self.infer_afresh())
        self._changed.update(n for n in self.nodes if n not in before or before[n].outputs != self._outcomes[n].outputs)

    def _adopt(self, inference: Inference) -> None:
        self._inference = inference
        self._plan, self._outcomes = self._inference.plan, self._inference.main.outcomes
        self._levels = {step.name: index * _LEVEL_GAP for index, step in enumerate(in_order(self._plan.schedule))}
        self._is_tangled = any(fault.code in _STRUCTURAL for step in self._plan.steps.values() for fault in step.faults)
        self._dirty: set[str] = set()
        self._must_restart = False
        self._inferred = 0

    def _settle(self) -> None:
        if self._must_restart:
            self._restart()

    def outcome(self, name: str) -> Outcome:
        self._settle()
        return self._outcomes[name]

    def readers(self, name: str) -> set[str]:
        return self._readers.get(name, set())

    def current_inputs(self, name: str) -> tuple[TensorType, ...]:
        """What the producers of a node give now, which may not be what it was last inferred from."""
        self._settle()
        return tuple(self._outcomes[source].outputs[port] for source, port in self._plan.steps[name].sources)

    # Edits

    def put(self, node: Node) -> None:
        """Add a node, or replace the one of its name, and infer it."""
        old = self.nodes.get(node.name)
        self.nodes[node.name] = node
        self._index(old, node)
        step = Step(node, self._inference.library.bind(node))
        if self._gives_up_on(node.name) or step.op.role in _LOOP_ROLES:
            self._must_restart = True
            return
        self._plan.steps[node.name] = step
        for override in (*(feed for feed in self.feeds if feed.node == node.name), *self.pins.get(node.name, ())):
            step.override(partial(override.apply, symbols=self._inference.symbols))
            self._must_restart |= isinstance(override, Feed)  # it may now contradict the graph, which voids records
        resized = self._reconnect(node.name, old, node)
        self._must_restart = self._must_restart or not self._place(step)
        for name in (*resized, node.name):
            self._infer(name)

    def remove(self, name: str) -> None:
        old = self.nodes.pop(name)
        self._index(old, None)
        self.pins.pop(name, None)
        self._changed.discard(name)
        kept = [feed for feed in self.feeds if feed.node != name]
        if self._gives_up_on(name) or len(kept) < len(self.feeds):
            self.feeds, self._must_restart = kept, True
            self._duplicates = [node for node in self._duplicates if node.name != name]
            return
        del self._plan.steps[name], self._outcomes[name], self._levels[name]
        self._dirty.discard(name)
        for resized in self._reconnect(name, old, None):
            self._infer(resized)

    def pin(self, pin: Pin) -> None:
        inputs = self.outcome(pin.node).inputs
        self.pins[pin.node].append(pin)
        self._plan.steps[pin.node].override(partial(pin.apply, symbols=self._inference.symbols))
        self._inference.symbols.reserve(pin.shape.symbols)
        self._infer(pin.node, None if pin.node in self._dirty or self._outcomes[pin.node].dead else inputs)

    def update(self, name: str, inputs: tuple[TensorType, ...]) -> None:
        """Infer a node from ``inputs`` instead of from its producers' outputs."""
        self._infer(name, inputs)

    def propagate(self) -> list[str]:
        """Bring every node up to date, and give those whose outputs changed since the last time."""
        self._settle()
        queue = sorted((self._levels[name], name) for name in self._dirty)
        self._inference.engine.budget.spent = 0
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
        step, outcome = self._plan.steps.get(name), self._outcomes.get(name)
        is_in_loop = name in self._plan.looped or (step is not None and step.op.role in _LOOP_ROLES)
        writes = outcome is not None and outcome.writes
        return self._must_restart or self._is_tangled or bool(self._duplicates) or is_in_loop or writes

    def _index(self, old: Node | None, new: Node | None) -> None:
        if old:
            for source in _mentioned(old):
                self._readers[source].discard(old.name)
        if new:
            for source in _mentioned(new):
                self._readers[source].add(new.name)

    def _reconnect(self, name: str, old: Node | None, new: Node | None) -> list[str]:
        """Link a node and its readers, and give its producers that are unknown ops: their outputs are those read."""
        sources = _mentioned(old) | _mentioned(new)
        steps = self._plan.steps
        elastic = [source for source in sources if source in steps and steps[source].op.outputs is None]
        for source in elastic:
            steps[source].width = 0
        for each in {name}.union(*(self.readers(source) for source in (name, *elastic))) & steps.keys():
            steps[each].faults = ()
            self._plan.link(steps[each])
            self._dirty.add(each)
            self._must_restart |= self._gives_up_on(each) or not self._plan.looped.isdisjoint(
                _mentioned(steps[each].node)
            )
        return sorted(set(elastic) - {name}, key=self._levels.__getitem__)

    def _place(self, step: Step) -> bool:
        """Give a step a level, raising its readers' where needed. False if it turns out to read itself."""
        levels = self._levels
        producers = [name for name in _mentioned(step.node) if name in self._plan.steps]
        if step.name in producers:
            return False
        levels[step.name] = max(levels.get(step.name, 0), 1 + max((levels[name] for name in producers), default=0))
        queue = [(levels[step.name], step.name)]
        while queue:
            name = heapq.heappop(queue)[1]
            for reader in self.readers(name):
                if levels[reader] <= levels[name]:
                    if reader == step.name or reader in self._plan.looped:
                        return False
                    heapq.heappush(queue, (levels[reader], reader))
                    levels[reader] = levels[name] + 1
        return True

    def _infer(self, name: str, inputs: tuple[TensorType, ...] | None = None) -> Iterable[str]:
        """Infer one node, and give the readers that this makes dirty."""
        if self._gives_up_on(name):
            self._must_restart = True
            return ()
        engine, step, before = self._inference.engine, self._plan.steps[name], self._outcomes.get(name)
        inputs = self.current_inputs(name) if inputs is None else inputs
        outcome = engine.controlled(
            step, step.memo.get(inputs) or engine.infer(step, inputs, self._plan), self._outcomes
        )
        self._outcomes[name] = outcome
        self._inferred += 1
        self._must_restart |= outcome.writes
        self._dirty.discard(name)
        if before is not None and (before.outputs, before.dead) == (outcome.outputs, outcome.dead):
            return ()
        self._changed.add(name)
        newly = self.readers(name) - self._dirty
        self._dirty |= newly
        return newly


def _mentioned(node: Node | None) -> set[str]:
    """The names of the nodes that ``node`` may read, whether or not they exist."""
    return {name for text in (node.inputs if node else ()) for name in (text, split_tensor_name(text)[0])}
