"""One inference of a whole program, and the edits that can be folded into it without inferring it all again.

A function is edited in place, in each of its specializations. If its results keep their types, that is all. Otherwise
its specializations and those of its callers are forgotten, and the top-level nodes that call them are inferred again.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from attrs import evolve

from shapelint.graph import FunctionRef
from shapelint.graph.draft import Draft
from shapelint.refiner.call_graph import CallGraph
from shapelint.refiner.calls import Made
from shapelint.refiner.engine import Engine
from shapelint.refiner.entries import given_arguments
from shapelint.refiner.feeds import Feed
from shapelint.refiner.inference import Settings, infer_with_engine
from shapelint.refiner.live import LiveGraph, LiveSpecialization, NotIncremental
from shapelint.refiner.pins import Pin
from shapelint.refiner.program import Program
from shapelint.refiner.resolved import ResolvedGraph
from shapelint.refiner.results import Specialization
from shapelint.refiner.runs import runs_by_function
from shapelint.refiner.state import Walk
from shapelint.refiner.store import Store
from shapelint.refiner.symbols import Origin, SymbolTable
from shapelint.rules import BoundOp
from shapelint.types import TensorType

Given = tuple[tuple[str, TensorType], ...]
"""The types of some of a function's arguments, by name."""

_MIN_WORK = 100_000
_WORK_PER_NODE = 10


class Session:
    def __init__(
        self, program: Program, settings: Settings, symbols: SymbolTable, drafts: Mapping[str | None, Draft]
    ) -> None:
        """``program`` is edited in place from here on, to follow ``drafts``."""
        inference, engine = infer_with_engine(program, settings, symbols)
        self.program = program
        self.main = inference.main
        self.runs: dict[str, list[Specialization]] = {name: [] for name in program.functions}
        """The specializations of each function that may run, until an edit to some caller outdates them."""
        if program.functions:
            self.runs |= runs_by_function(inference.uncalled, inference.instances)
        self.calls = CallGraph(program)
        self._drafts = drafts
        self._engine = engine
        self._main_run = LiveSpecialization(engine, Made(self.main, None, 0))
        # What a user asks of a function for arguments of their own must leave no trace in the graph's resources.
        unknowing = Store()
        unknowing.give_up()
        self._trial_engine = Engine(Walk(program, symbols, unknowing, trusts_records=False), list(settings.pins))
        self._trials: dict[tuple[FunctionRef, Given], Specialization] = {}
        self._live: dict[ResolvedGraph, LiveGraph] = {}
        self._edited: set[str | None] = set()
        """The bodies with edits that are still to be propagated."""
        self._unscheduled: set[str] = set()
        self._work = 0
        """How many nodes and inputs have been inferred since the start."""
        self._is_higher_order = any(
            "func" in attr.type for function in program.functions.values() for attr in function.signature.attr
        )

    @property
    def top_level(self) -> LiveGraph:
        return self.live(self.main.graph)

    @property
    def is_bloated(self) -> bool:
        """The memos only grow. Starting again once they dwarf the graph bounds them, at a constant cost per edit."""
        return self._work > _MIN_WORK + _WORK_PER_NODE * (self.program.node_count + len(self.main.graph.nodes))

    def live(self, graph: ResolvedGraph) -> LiveGraph:
        if graph not in self._live:
            draft = self._drafts[graph.function_name]
            self._live[graph] = LiveGraph(graph, draft, partial(self._runs_of, graph), self._prepare)
        return self._live[graph]

    def _runs_of(self, graph: ResolvedGraph) -> list[LiveSpecialization]:
        if graph is self.main.graph:
            return [self._main_run]
        return [
            LiveSpecialization(engine, made)
            for engine in (self._engine, self._trial_engine)
            for made in engine.calls.made(graph)
        ]

    # Edits

    def to_edit(self, body: str | None) -> list[LiveGraph]:
        """What must be told of an edit: the top level, or a function for each set of values of its attrs."""
        self._edited.add(body)
        if body is None:
            return [self.top_level]
        self._unscheduled.add(body)
        graphs = [self.live(graph) for graph, _ in self.program.instances_of(body)]
        if self._is_higher_order or body in self.calls.callers(body) or not any(live.runs() for live in graphs):
            raise NotIncremental
        return graphs

    def note_calls(self, live: LiveGraph, name: str) -> None:
        """Take note of the functions that a node names, before it is put in."""
        body = live.graph.function_name
        self.calls.add(body, name, live.graph.bind(self._drafts[body].nodes[name]))
        if body is not None and body in self.calls.callers(body):
            raise NotIncremental

    def add_pin(self, pin: Pin) -> None:
        self._engine.add_override(pin)
        self._trial_engine.add_override(pin)

    def remove_pins(self, body: str | None, name: str) -> None:
        self._engine.overrides[body].pop(name, None)
        self._trial_engine.overrides[body].pop(name, None)

    def is_fed(self, body: str | None, name: str) -> bool:
        return any(isinstance(each, Feed) for each in self._engine.overrides[body].get(name, ()))

    # Inference

    def trial(self, function: FunctionRef, given: Given) -> Specialization:
        """A function inferred for arguments that no node need give it. Later edits keep the result current."""
        if (function, given) not in self._trials:
            self._reschedule({function.name, *self.calls.callees([function.name])})
            graph, signature = self.program.instantiate(function)
            engine, origin = self._trial_engine, Origin(None, f"@{function.name} trial", 0)
            arguments = engine.walk.memo.intern(given_arguments(graph, dict(given)))
            engine.walk.symbols.reserve(name for _, tensor in given for name in tensor.symbols)
            engine.walk.budget.spent = 0
            self._trials[function, given] = engine.calls.specialize(graph, signature, arguments, origin)
        return self._trials[function, given]

    def propagate(self) -> None:
        functions = {body: self.calls.callers(body) for body in self._edited if body is not None}
        for function in sorted(functions, key=lambda name: (-len(functions[name]), name)):  # callees first
            is_inspected = not self.calls.inspected.isdisjoint({function, *functions[function]})
            if self._propagate_within(function) or is_inspected:
                self._forget({function, *functions[function]})
        self.top_level.propagate()
        if self.runs:
            for outdated in self.calls.callees(self._edited):
                self.runs.pop(outdated, None)
        self._edited.clear()

    def _propagate_within(self, function: str) -> bool:
        """Bring a function's specializations up to date, and say whether that changes what some of them return."""
        has_changed = False
        for graph, signature in self.program.instances_of(function):
            live = self.live(graph)
            live.propagate()
            self._link_returns(graph, signature)
            for _, (specialization, _, _) in live.runs():
                pairs = zip(map(specialization.tensor, graph.returns), specialization.outputs)
                has_changed |= any(now._replace(dtype=before.dtype) != before for now, before in pairs)
        return has_changed

    def _forget(self, functions: set[str]) -> None:
        for function in functions:
            for graph, _ in self.program.instances_of(function):
                if any(run.made.specialization.writes for run in self._runs_of(graph)):
                    raise NotIncremental
                self._engine.calls.forget(graph)
                self._trial_engine.calls.forget(graph)
            for name in self.calls.top_level_calls[function]:
                self.top_level.mark_dirty(name)
                self._edited.add(None)
            self.runs.pop(function, None)
            self._edited.add(function)
        self._trials = {key: made for key, made in self._trials.items() if key[0].name not in functions}

    def _prepare(self, op: BoundOp) -> None:
        self._work += 1 + (len(op.inputs.dtypes) if op.inputs else 0)
        if self._unscheduled and (named := self.calls.named_by(op)):
            self._reschedule({*named, *self.calls.callees(named)})

    def _reschedule(self, functions: set[str]) -> None:
        """Make those of ``functions`` that were edited fit to be specialized anew."""
        for function in self._unscheduled & functions:
            self.program.replace(self._drafts[function].as_function())
            for graph, signature in self.program.instances_of(function):
                self.live(graph).reschedule()
                self._link_returns(graph, signature)
        self._unscheduled -= functions

    def _link_returns(self, graph: ResolvedGraph, signature: BoundOp) -> None:
        assert graph.function is not None
        graph.function = evolve(graph.function, returns=dict(self._drafts[graph.function.name].returns))
        if signature.outputs:
            graph.link_returns(signature.outputs)
