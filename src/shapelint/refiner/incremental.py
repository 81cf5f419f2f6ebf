"""A program that is edited, with its types kept current.

The drafts say what the program is. A `Session` follows the edits for as long as it can; when it cannot, it is dropped,
and the next question starts another.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

from attrs import evolve

from shapelint.graph import Function, FunctionRef, Graph, Node
from shapelint.graph.draft import Draft
from shapelint.graph.exports import Export
from shapelint.refiner.binder import Binder
from shapelint.refiner.inference import Inference, Settings, infer
from shapelint.refiner.live import LiveGraph, NotIncremental, Types
from shapelint.refiner.pins import Pin
from shapelint.refiner.program import Program
from shapelint.refiner.resolved import ARGUMENTS, ResolvedGraph
from shapelint.refiner.results import Specialization
from shapelint.refiner.runs import those_that_may_run
from shapelint.refiner.schedule import schedule
from shapelint.refiner.session import Given, Session
from shapelint.refiner.symbols import SymbolTable
from shapelint.rules import BoundOp

Selection = Callable[[], list[Specialization]]
"""Finds some specializations of one body. A new session has others, so it is asked each time."""
_T = TypeVar("_T")


class _Drafts(dict[str | None, Draft]):
    """Most functions are never opened, so each gets its draft on first use."""

    def __init__(self, nodes: Iterable[Node], functions: dict[str, Function]) -> None:
        super().__init__({None: Draft(nodes)})
        self._functions = functions

    def __missing__(self, name: str) -> Draft:
        self[name] = Draft(self._functions[name].nodes, self._functions[name])
        return self[name]


class IncrementalInference:
    """A *body* is ``None`` for the top level, and else the name of a function."""

    def __init__(self, program: Program, settings: Settings, exports: tuple[Export, ...]) -> None:
        self._registry = program.registry
        self._open(program.source)
        self.symbols = SymbolTable()
        """One table serves every session, so a data-dependent size in a pin goes on meaning the same."""
        self.feeds = list(settings.feeds)
        self.version = 0
        """Goes up with each edit."""
        self._pins: dict[tuple[str | None, str], list[Pin]] = {}
        for pin in settings.pins:
            self._pins.setdefault((pin.function, pin.node), []).append(pin)
        self._fetches, self._exports = settings.fetches, exports
        self._changed: set[str] = set()
        self._session = Session(program, self._settings(exports), self.symbols, self.drafts)
        self._is_dropped = False

    def _open(self, graph: Graph) -> None:
        self._source = graph
        self._library = list(graph.functions)
        self.functions = {function.name: function for function in graph.functions}
        """Each function as it was given, without the edits of its draft."""
        self.drafts = _Drafts(graph.nodes, self.functions)

    # The program as it stands

    def graph(self) -> Graph:
        return evolve(self._source, nodes=self.drafts[None].all_nodes(), functions=list(map(self._now, self._library)))

    def _now(self, function: Function) -> Function:
        """A library may repeat a function. Once that is edited, the copies must stay alike."""
        edited = self.drafts[function.name].as_function() if function.name in self.drafts else function
        return edited if edited.original else function

    def _settings(self, exports: tuple[Export, ...] | None) -> Settings:
        pins = tuple(pin for pins in self._pins.values() for pin in pins)
        return Settings(feeds=tuple(self.feeds), pins=pins, fetches=self._fetches, exports=exports)

    def bind(self, node: Node) -> BoundOp:
        """A node's op and attrs, which take no inference."""
        return self._binder.bind(node)

    @cached_property
    def _binder(self) -> Binder:
        return Program(evolve(self._source, nodes=[], functions=self._library), self._registry).binder

    def resolved(self, function: str) -> ResolvedGraph:
        """The body of a function as it stands, which takes no inference."""
        current = self.drafts[function].as_function()
        signature = self._binder.new_bound_op(function, {})
        graph = ResolvedGraph(current.nodes, self.bind, current, signature.inputs or signature.loose_inputs())
        if signature.outputs:
            graph.link_returns(signature.outputs)
        schedule(graph)
        return graph

    def infer_afresh(self) -> Inference:
        """A full analysis of the graph as it stands, which later edits leave alone."""
        return infer(Program(self.graph(), self._registry), self._settings(None), self.symbols.copy())

    # Types

    @property
    def session(self) -> Session:
        if self._is_dropped:
            old = self._session
            program = Program(self.graph(), self._registry)
            self._session = Session(program, self._settings(self._exports), self.symbols, self.drafts)
            self._is_dropped = False
            before, after = old.main.results, self._session.main.results
            self._changed |= old.top_level.changed
            self._changed.update(
                n for n in program.main.nodes if n not in before or before[n].outputs != after[n].outputs
            )
        return self._session

    def runs(self, function: str) -> list[Specialization]:
        """The specializations of a function that may run."""
        if function not in self.session.runs:
            self._is_dropped = True
        return self.session.runs[function]

    def callees(self, callers: Selection, node: str, function: str) -> list[Specialization]:
        """The specializations of a function that one node runs, in some specializations of its own body."""
        calls = [call for caller in callers() if caller.results for call in caller.results[node].calls]
        return those_that_may_run([(c.callee, c.reach) for c in calls if c.callee.graph.function_name == function])

    def trial(self, function: FunctionRef, given: Given) -> Specialization:
        return self._ask(lambda session: session.trial(function, given))

    def current_inputs(self, node: str, runs: Selection) -> dict[Specialization, Types]:
        """What the producers of a node give now, which may not be what it was last inferred from."""
        return self._ask(lambda _: {run: self.session.live(run.graph).current_inputs(node, run) for run in runs()})

    def _ask(self, question: Callable[[Session], _T]) -> _T:
        """Put a question that may bring to light an edit which the session cannot follow."""
        try:
            return question(self.session)
        except NotIncremental:
            self._is_dropped = True
            return question(self.session)

    def catch_up(self) -> None:
        self._ask(Session.propagate)
        self._is_dropped = self._session.is_bloated

    def propagate(self) -> list[str]:
        """Bring every node up to date, and give the top-level ones whose outputs changed since the last time."""
        self.catch_up()
        top_level = self.session.top_level
        changed = [name for name in self._changed | top_level.changed if name in top_level.levels]
        self._changed, top_level.changed = set(), set()
        return sorted(changed, key=lambda name: (top_level.levels[name], name))

    # Edits

    def put(self, body: str | None, node: Node) -> None:
        """Add a node, or replace the one of its name, and infer it."""
        old = self.drafts[body].nodes.get(node.name)
        self._is_dropped |= old is None and ":" in node.name  # it takes over the inputs that named a port
        self.drafts[body].put(node)

        def follow(live: LiveGraph) -> None:
            if self._session.is_fed(body, node.name):  # the feed may now contradict the graph, and outdate its records
                raise NotIncremental
            self._session.note_calls(live, node.name)
            live.put(node, old.inputs if old else ())

        self._follow(body, follow)

    def remove(self, body: str | None, name: str) -> None:
        old = self.drafts[body].nodes[name]
        self.drafts[body].remove(name)
        self._pins.pop((body, name), None)
        self._is_dropped |= ":" in name
        if body is None and (self._is_dropped or self._session.is_fed(body, name)):
            self.feeds = [feed for feed in self.feeds if feed.node != name]
            self._is_dropped = True
        self._session.remove_pins(body, name)
        self._follow(body, lambda live: live.remove(name, old.inputs))

    def rewire(self, body: str | None, name: str, changes: dict[int, str]) -> None:
        old = self.drafts[body].nodes[name].inputs
        self.drafts[body].rewire(name, changes)
        self._follow(body, lambda live: live.rewire(name, [old[at] for at in changes], list(changes.values())))

    def set_return(self, function: str, output: str, tensor: str) -> None:
        self.drafts[function].set_return(output, tensor)
        self._follow(function, lambda _: None)

    def pin(self, pin: Pin) -> None:
        self._pins.setdefault((pin.function, pin.node), []).append(pin)
        self.symbols.reserve(pin.type.symbols)
        self._session.add_pin(pin)
        self._is_dropped |= pin.node == ARGUMENTS
        self._follow(pin.function, lambda live: live.apply_pins(pin.node))

    def update(self, body: str | None, name: str, inputs: dict[Specialization, Types]) -> None:
        """Infer a node from ``inputs`` instead of from its producers' outputs."""
        self._follow(body, lambda live: live.update(name, inputs))

    def add_function(self, function: Function) -> None:
        self._library.append(function)
        self.functions[function.name] = function
        self._change_library()

    def remove_function(self, name: str) -> None:
        self._library = [function for function in self._library if function.name != name]
        del self.functions[name]
        self.drafts.pop(name, None)
        self._pins = {key: pins for key, pins in self._pins.items() if key[0] != name}
        self._change_library()

    def replace_graph(self, graph: Graph, settings: Settings, exports: tuple[Export, ...]) -> None:
        """Go on from what a pass has made of the whole program. The pins of the nodes that are left stay."""
        self._open(graph)
        self._pins = {place: pins for place, pins in self._pins.items() if self._has(*place)}
        self.feeds = list(settings.feeds)
        self._fetches, self._exports = settings.fetches, exports
        self._change_library()

    def _has(self, body: str | None, name: str) -> bool:
        return (body is None or body in self.functions) and (name == ARGUMENTS or name in self.drafts[body].nodes)

    def stop_following(self) -> None:
        """Many edits are to come, so infer nothing until the next question."""
        self._is_dropped = True

    def _change_library(self) -> None:
        vars(self).pop("_binder", None)
        self.version += 1
        self._is_dropped = True

    def _follow(self, body: str | None, edit: Callable[[LiveGraph], None]) -> None:
        self.version += 1
        if self._is_dropped:
            return
        self._is_dropped = True  # whatever interrupts the session leaves it half way
        try:
            for live in self._session.to_edit(body):
                edit(live)
        except NotIncremental:
            return
        self._is_dropped = self._session.is_bloated
