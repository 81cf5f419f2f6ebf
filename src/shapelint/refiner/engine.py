"""The walk: one body after another, one node after another."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping, MutableMapping
from typing import TYPE_CHECKING

from mypy_extensions import mypyc_attr

from shapelint.refiner.calls import Specializer
from shapelint.refiner.effects import WalkEffects
from shapelint.refiner.feeds import Feed
from shapelint.refiner.memo import MemoKey, key_of
from shapelint.refiner.pins import Pin
from shapelint.refiner.proving import simplified
from shapelint.refiner.resolved import ARGUMENTS, NOWHERE, DataflowLoop, ResolvedGraph, ResolvedNode, Schedule
from shapelint.refiner.results import NodeResult, Specialization, with_liveness
from shapelint.refiner.rule_call import infer_outputs
from shapelint.refiner.state import Scope, Site, Walk
from shapelint.refiner.symbols import Origin
from shapelint.registry import Role
from shapelint.rules import BoundOp, InferenceContext
from shapelint.types import TensorType

if TYPE_CHECKING:
    from shapelint.refiner.dataflow import DataflowLoops

_NOTHING_KNOWN = NodeResult((), (TensorType(),))


@mypyc_attr(weakrefs=True)
class Engine:
    def __init__(self, walk: Walk, overrides: list[Feed | Pin]) -> None:
        self.walk = walk
        self._proxy = weakref.proxy(self)  # a cycle would keep the whole program alive until the collector runs
        self.calls = Specializer(walk, self._proxy)
        self.overrides: defaultdict[str | None, dict[str, list[Feed | Pin]]] = defaultdict(dict)
        """What the user says of the outputs of nodes, by function and by node."""
        for override in overrides:
            self.add_override(override)
        self.particular: set[str] = set()
        """The top-level nodes whose results rest on more than their ops and their inputs' types."""
        self._fed = frozenset((each.node, each.port) for each in overrides if isinstance(each, Feed))
        self._loops: DataflowLoops | None = None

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
        site: Site | None = None, settled: Mapping[str, NodeResult] | None = None,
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
                self.run(schedule, Scope(specialization, call, site))
        finally:
            walk.depth -= 1 + graph.loop_depth
        specialization.writes = walk.store.write_count > writes_before
        return specialization

    def revise_top_level(
        self, results: MutableMapping[str, NodeResult], nodes: Iterable[ResolvedNode]
    ) -> Specialization:
        """The top level with these results, once those of ``nodes`` have been replaced in them."""
        walk = self.walk
        scope = Scope(Specialization(walk.program.main, results, self._fed))
        walk.depth += 1
        for node in nodes:
            self.run([node], scope)
        walk.depth -= 1
        scope.specialization.writes = walk.store.write_count > 0
        return scope.specialization

    def run(self, schedule: Schedule, scope: Scope) -> None:
        """The hot loop. It does for a node without overrides or control inputs what `infer_node` does for any."""
        specialization = scope.specialization
        results, memoised = specialization.results, self.walk.memo.results.get
        overrides = self.overrides[specialization.graph.function_name]
        self.walk.budget.spent += len(schedule)
        for node in schedule:
            if not isinstance(node, ResolvedNode):
                self._run_loop(node, scope)
            elif node.controls or node.name in overrides:
                results[node.name] = self.infer_node(node, specialization.inputs_of(node), scope)
            else:
                parts: list[object] = [node.op]
                for name, port in node.sources:  # this is `key_of`, without a call for each node
                    parts.append(id(results[name].outputs[port]))
                key = tuple(parts)
                results[node.name] = memoised(key) or self._compute(node, specialization.inputs_of(node), key, scope)

    def _run_loop(self, loop: DataflowLoop, scope: Scope) -> None:
        from shapelint.refiner.dataflow import DataflowLoops  # most graphs have none, and start sooner without it

        self._loops = self._loops or DataflowLoops(self.walk, self._proxy)
        self._loops.run(loop, scope)

    def infer_node(self, node: ResolvedNode, inputs: tuple[TensorType, ...], scope: Scope) -> NodeResult:
        """The result of a node whose inputs have these types, with its overrides and its control inputs applied."""
        memo, specialization = self.walk.memo, scope.specialization
        overrides = self.overrides[specialization.graph.function_name].get(node.name, ())
        self._note_particular(node, scope)
        inputs = memo.intern(inputs)
        key = key_of(node.op, inputs)
        shared = memo.results.get(key) or self._compute(node, inputs, key, scope, _label_among(overrides))
        result = shared
        for override in overrides:
            result = override.apply(result, self.walk.symbols)
        if _has_dead_control(node, specialization.results):
            result = result.killed()
        return result if result is shared else result._replace(outputs=memo.intern(result.outputs))

    def _compute(
        self, node: ResolvedNode, inputs: tuple[TensorType, ...], key: MemoKey, scope: Scope, label: str = ""
    ) -> NodeResult:
        """Apply the node's rule, and memoise the result if it depends on nothing but the op and the input types."""
        walk, op = self.walk, node.op
        memo, store = walk.memo, walk.store
        effects = WalkEffects(walk, self.calls, scope, node, label)
        writes_before = store.write_count
        if is_dead := _is_dead(op, inputs):
            key = key_of(op, memo.intern(inputs))  # the result will not hold these types, so the memo must
            inputs = with_liveness(inputs, dead=False)
        c = InferenceContext(op, inputs, effects)
        if is_dead:
            with store.muted():
                outputs = with_liveness(infer_outputs(node, c, effects), dead=True)
        else:
            outputs = infer_outputs(node, c, effects)
        if facts := walk.assumptions:
            outputs = tuple([simplified(output, facts) for output in outputs])
        outputs, writes = memo.intern(outputs), store.write_count > writes_before
        result = NodeResult(inputs, outputs, c.diagnostics, c.constraints, effects.calls, is_dead, writes)
        if effects.is_shareable and op.outputs:
            memo.results[key] = result
        else:
            self._note_particular(node, scope)
        return result

    def _note_particular(self, node: ResolvedNode, scope: Scope) -> None:
        if scope.specialization.graph.function is None:
            self.particular.add(node.name)


def _label_among(overrides: Iterable[Feed | Pin]) -> str:
    """What the user calls the node's first output, after which its sizes are named."""
    for override in overrides:
        if isinstance(override, Feed) and override.port == 0:
            return override.label
    return ""


def _is_dead(op: BoundOp, inputs: tuple[TensorType, ...]) -> bool:
    """One dead input keeps a node from running, but a merge needs only one that is alive."""
    for tensor in inputs:
        if tensor.dead:
            return op.role is not Role.MERGE or all(each.dead for each in inputs)
    return False


def _has_dead_control(node: ResolvedNode, results: Mapping[str, NodeResult]) -> bool:
    """A merge and a trigger run all the same."""
    for name in node.controls:
        if results[name].dead:
            return node.op.role not in (Role.MERGE, Role.TRIGGER)
    return False
