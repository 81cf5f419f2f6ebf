"""The walk: one body after another, one node after another."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Mapping
from operator import attrgetter

from shapelint.refiner.calls import Calls
from shapelint.refiner.dataflow import DataflowLoops
from shapelint.refiner.effects import WalkEffects
from shapelint.refiner.feeds import Feed
from shapelint.refiner.pins import Pin
from shapelint.refiner.proving import simplified
from shapelint.refiner.resolved import ARGUMENTS, NOWHERE, DataflowLoop, ResolvedGraph, ResolvedNode, Schedule
from shapelint.refiner.results import NodeResult, Specialization
from shapelint.refiner.rule_call import apply_rule
from shapelint.refiner.state import Scope, Walk
from shapelint.refiner.symbols import Origin
from shapelint.registry import Role
from shapelint.types import TensorType

_NOTHING_KNOWN = NodeResult((), (TensorType(),))
_is_dead = attrgetter("dead")


class Engine:
    def __init__(self, walk: Walk, overrides: list[Feed | Pin]) -> None:
        self.walk = walk
        engine = weakref.proxy(self)  # a cycle would keep the whole program alive until the collector runs
        self.calls = Calls(walk, engine)
        self._loops = DataflowLoops(walk, engine)
        self.overrides: defaultdict[str | None, dict[str, list[Feed | Pin]]] = defaultdict(dict)
        """What the user says of the outputs of nodes, by function and by node."""
        for override in overrides:
            self.add_override(override)
        self._fed = frozenset((each.node, each.port) for each in overrides if isinstance(each, Feed))

    def add_override(self, override: Feed | Pin) -> None:
        function = override.function if isinstance(override, Pin) else None
        self.overrides[function].setdefault(override.node, []).append(override)

    def _pin_arguments(self, graph: ResolvedGraph, arguments: tuple[TensorType, ...]) -> NodeResult:
        """The result that stands for a function's arguments. One that contradicts its pin stays as it is."""
        result = NodeResult((), arguments)
        for pin in self.overrides[graph.function_name].get(ARGUMENTS, ()):
            result = NodeResult((), self.walk.memo.intern(pin.apply(result, self.walk.symbols).outputs))
        return result

    def infer_body(
        self, graph: ResolvedGraph, arguments: tuple[TensorType, ...] = (), call: Origin | None = None,
        settled: Mapping[str, NodeResult] | None = None,
    ) -> Specialization:  # fmt: skip
        """The nodes that are ``settled`` have those results, and are passed over."""
        walk, schedule = self.walk, graph.schedule
        results = {ARGUMENTS: self._pin_arguments(graph, arguments), NOWHERE[0]: _NOTHING_KNOWN}
        if settled:
            results |= settled
            schedule = [unit for unit in schedule if isinstance(unit, DataflowLoop) or unit.name not in settled]
        specialization = Specialization(graph, results, () if graph.function else self._fed)
        writes_before = walk.store.write_count
        walk.depth += 1 + graph.loop_depth
        try:
            with walk.store.muted(False):  # a dead caller may share the specialization with a live one later
                self.run(schedule, Scope(specialization, call))
        finally:
            walk.depth -= 1 + graph.loop_depth
        specialization.writes = walk.store.write_count > writes_before
        return specialization

    def run(self, schedule: Schedule, scope: Scope) -> None:
        """The hot loop. It does for a node without overrides or control inputs what `infer_node` does for any."""
        results, memoised = scope.specialization.results, self.walk.memo.results.get
        overrides = self.overrides[scope.specialization.graph.function_name]
        self.walk.budget.spent += len(schedule)
        for node in schedule:
            if isinstance(node, DataflowLoop):
                self._loops.run(node, scope)
                continue
            inputs = []
            for name, port in node.sources:  # a comprehension would cost a call for each node
                inputs.append(results[name].outputs[port])
            if node.controls or node.name in overrides:
                results[node.name] = self.infer_node(node, tuple(inputs), scope)
            else:
                results[node.name] = memoised((node.op, *map(id, inputs))) or self._compute(node, tuple(inputs), scope)

    def infer_node(self, node: ResolvedNode, inputs: tuple[TensorType, ...], scope: Scope) -> NodeResult:
        """The result of a node whose inputs have these types, with its overrides and its control inputs applied."""
        memo, results = self.walk.memo, scope.specialization.results
        overrides = self.overrides[scope.specialization.graph.function_name].get(node.name, ())
        shared = memo.results.get((node.op, *map(id, inputs)))
        if shared is None:
            labels = [each.label for each in overrides if isinstance(each, Feed) and each.port == 0]
            shared = self._compute(node, inputs, scope, *labels[:1])
        result = shared
        for override in overrides:
            result = override.apply(result, self.walk.symbols)
        ignores_dead_controls = node.op.role in (Role.MERGE, Role.TRIGGER)
        if node.controls and not ignores_dead_controls and any(results[name].dead for name in node.controls):
            result = result.killed()
        return result if result is shared else result._replace(outputs=memo.intern(result.outputs))

    def _compute(self, node: ResolvedNode, inputs: tuple[TensorType, ...], scope: Scope, label: str = "") -> NodeResult:
        """Apply the node's rule, and memoise the result if it depends on nothing but the op and the input types."""
        walk = self.walk
        memo, store = walk.memo, walk.store
        if not memo.has_interned(inputs):
            inputs = memo.intern(inputs)
            if known := memo.results.get((node.op, *map(id, inputs))):
                return known
        effects = WalkEffects(walk, self.calls, scope, node, label)
        writes_before = store.write_count
        is_dead = any(map(_is_dead, inputs)) and (node.op.role is not Role.MERGE or all(map(_is_dead, inputs)))
        if is_dead:
            with store.muted():
                found = apply_rule(node, tuple([each._replace(dead=False) for each in inputs]), effects).killed()
        else:
            found = apply_rule(node, inputs, effects)
        outputs = found.outputs
        if facts := walk.assumptions:
            outputs = tuple([simplified(output, facts) for output in outputs])
        outputs, writes = memo.intern(outputs), store.write_count > writes_before
        result = NodeResult(found.inputs, outputs, found.diagnostics, found.constraints, found.calls, is_dead, writes)
        if effects.is_shareable and node.op.outputs:
            memo.results[(node.op, *map(id, inputs))] = result
        return result
