"""Inferring a whole program: settings go in, and a read-only result comes out."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Container, Iterable, Mapping, Set
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve, frozen

from shapelint.diagnostics import Code
from shapelint.graph import Node
from shapelint.graph.exports import Export
from shapelint.refiner.detached import DetachedEffects
from shapelint.refiner.engine import Engine
from shapelint.refiner.entries import specialize_exported, specialize_uncalled
from shapelint.refiner.feeds import Feed
from shapelint.refiner.instances import NodeInstance, notable_instances
from shapelint.refiner.memo import Memo
from shapelint.refiner.node_sets import NodeSet
from shapelint.refiner.pins import Pin
from shapelint.refiner.precedents import Dependencies, Lineage, Precedent
from shapelint.refiner.program import Program
from shapelint.refiner.resolved import Port, ResolvedGraph, ResolvedNode
from shapelint.refiner.results import Call, NodeResult, Specialization
from shapelint.refiner.rule_call import infer_outputs
from shapelint.refiner.state import Scope, Walk
from shapelint.refiner.store import Store
from shapelint.refiner.symbols import Extent, SymbolTable
from shapelint.registry import Trait
from shapelint.rules import BoundOp, InferenceContext, Reach
from shapelint.types import Shape, Symbol, TensorType, Truth

if TYPE_CHECKING:
    from shapelint.types.facts import Facts


class Goal(NamedTuple):
    """That some nodes succeed. A walk that has one records all that it cannot decide."""

    nodes: NodeSet
    """The top-level nodes that run."""
    assumed: tuple[Truth, ...]
    assumptions: Facts
    """The same, ready to be asked."""
    general: Inference
    """A walk without a goal, whose results stand for the nodes that have no part in the run."""


class Settings(NamedTuple):
    """What the user says about a run."""

    feeds: tuple[Feed, ...] = ()
    pins: tuple[Pin, ...] = ()
    fetches: tuple[Port, ...] = ()
    """Tensors that count as used although no node reads them."""
    goal: Goal | None = None
    exports: tuple[Export, ...] | None = None
    """The functions that clients may call, if their types are to cover those calls too."""
    trusts_records: bool = True
    """Whether the shapes that are recorded in the graph may stand in where a rule tells nothing."""


@frozen(eq=False)
class Inference:
    """The types of one program's tensors, in its functions too."""

    program: Program
    settings: Settings
    main: Specialization
    uncalled: tuple[Call, ...]
    """Functions that are exported or never called, inferred for the arguments that they were traced with."""
    callees: tuple[Specialization, ...]
    """Every specialization that a call made, including those of a loop's trial iterations."""
    trusts_records: bool
    """False if a feed contradicts a declaration, which makes the shapes that were recorded in the graph obsolete."""
    extents: Mapping[Symbol, Extent]
    """What each data-dependent size lies between."""
    limits_reached: tuple[str, ...]
    """Each limit that cut the walk short, in words."""
    distinct_types: Collection[TensorType]
    """Each type that some tensor has, and perhaps more. A check that goes by these need not visit every node."""
    _symbols: SymbolTable
    lineage: Lineage | None = None
    """Set for a proof that started from another."""
    focus: Set[str] | None = None
    """In a proof, the top-level nodes that `instances` is about: all that run, unless it is `focused_on` fewer."""

    @property
    def graph(self) -> ResolvedGraph:
        """The top-level graph."""
        return self.main.graph

    @property
    def feeds(self) -> tuple[Feed, ...]:
        return self.settings.feeds

    @cached_property
    def fed(self) -> frozenset[Port]:
        return frozenset((feed.node, feed.port) for feed in self.feeds)

    def fetches_with(self, ports: Iterable[Port]) -> tuple[Port, ...]:
        """``ports`` and the fetches. The proofs of a model's signatures add none, and so share one tuple."""
        further = [port for port in ports if port not in self._fetched]
        return (*further, *self.settings.fetches) if further else self.settings.fetches

    @cached_property
    def _fetched(self) -> frozenset[Port]:
        return frozenset(self.settings.fetches)

    @cached_property
    def given_sizes(self) -> frozenset[Symbol]:
        """The sizes that the user has named, in a feed or in a pin."""
        shapes = [*(feed.shape for feed in self.feeds), *(pin.type.shape for pin in self.settings.pins)]
        return frozenset[Symbol]().union(*[shape.symbols for shape in shapes])

    @cached_property
    def promised_shapes(self) -> Mapping[Port, Shape]:
        """What the signatures say of the inputs that the user gave no rank."""
        return {(feed.node, feed.port): feed.promised for feed in self.feeds if feed.shape.rank is None}

    @cached_property
    def always_walked(self) -> frozenset[str]:
        """The nodes that every proof infers anew: those in loops, and those that help to fill a resource."""
        writers = [name for name in self.graph.nodes if self.main.results[name].writes]
        return frozenset(self.needed_by(writers, ()) | self.graph.looped)

    @cached_property
    def _precedents(self) -> dict[object, Precedent]:
        """For each mode of the walk and each set of assumptions, the last proof that rested on this inference."""
        return {}

    @cached_property
    def _dependencies(self) -> Dependencies:
        return Dependencies(self.graph)

    @cached_property
    def instances(self) -> list[NodeInstance]:
        """Every node that has diagnostics, constraints or calls, once for each reach and guard. Callers come first."""
        running = None if self.focus is None else self.in_order(self.focus)
        return notable_instances([Call(self.main, Reach.ALWAYS), *self.uncalled], self.settings.fetches, running)

    @property
    def callers(self) -> list[NodeInstance]:
        """The `instances` that have calls. It takes no look at the nodes that a proof has inherited."""
        inference = self.focused_on(self.lineage.revised) if self.lineage else self
        return [each for each in inference.instances if each.result.calls]

    def focused_on(self, nodes: Set[str]) -> Inference:
        """The same proof, as if only these of the nodes that run had anything to report."""
        return self if nodes is self.focus else evolve(self, focus=nodes)

    def in_order(self, nodes: Iterable[str]) -> list[str]:
        """Some top-level nodes in the order of the walk."""
        goal = self.settings.goal
        return (goal.general if goal else self)._dependencies.in_order(nodes)

    def graphs(self) -> list[ResolvedGraph]:
        """The top-level graph, then each function's for each set of its attrs."""
        return [self.graph, *self.program.function_graphs()]

    def has_tensor(self, port: Port) -> bool:
        """Whether the top-level graph has it. A faulty signature may name one that is not there."""
        return port[0] in self.graph.nodes and 0 <= port[1] < len(self.main.results[port[0]].outputs)

    def unused_tensors(self, among: Collection[str] | None = None) -> list[Port]:
        """What the graph, or the part of it that is ``among`` these nodes, computes and then leaves to the client."""
        nodes = [node for name, node in self.graph.nodes.items() if among is None or name in among]
        used = {name for node in nodes for name, _ in node.sources}.union(*(node.controls for node in nodes))
        ports: list[Port] = []
        for node in nodes:
            if Trait.RESULT in node.op.traits:
                ports += node.sources
            elif node.name not in used and node.sources:
                ports += [(node.name, port) for port in range(len(self.main.results[node.name].outputs))]
        return list(filter(self.has_tensor, ports))

    def needed_by(self, nodes: Iterable[str], fed: Collection[Port] | None = None) -> set[str]:
        """The top-level nodes that a run must compute or be fed to fetch ``nodes``, given ``fed`` or the feeds."""
        fed = self.fed if fed is None else fed
        needed: set[str] = set()
        boundary: set[str] = set()
        pending = list(nodes)
        while pending:
            if (name := pending.pop()) not in needed and (node := self.graph.nodes.get(name)):
                needed.add(name)
                boundary.update(port[0] for port in node.sources if port in fed)
                pending += [port[0] for port in node.sources if port not in fed]
                pending += node.controls
        return needed | boundary

    @property
    def sizes(self) -> Container[str]:
        """The names that sizes go by."""
        return self._symbols

    def with_settings(self, settings: Settings) -> Inference:
        """The same program inferred for another run. A size that both have goes by the same name in both."""
        return infer(self.program, settings, self.copy_of_symbols())

    def copy_of_symbols(self) -> SymbolTable:
        return self._symbols.copy()

    def origin_of(self, size: Symbol) -> str | None:
        """The node that makes a data-dependent size."""
        origin = self._symbols.origin_of(size)
        return origin.node if origin else None

    def context_of(self, node: ResolvedNode, inputs: tuple[TensorType, ...]) -> InferenceContext:
        """What a function that looks at one node is given, as a cost function is."""
        return InferenceContext(node.op, inputs, DetachedEffects(node, self.program.producer))

    def try_node(self, node: ResolvedNode, inputs: tuple[TensorType, ...]) -> NodeResult:
        """What a node's rule makes of other inputs, without a look into functions or resources."""
        effects = DetachedEffects(node, self.program.producer)
        c = InferenceContext(node.op, inputs, effects)
        outputs = infer_outputs(node, c, effects)
        return NodeResult(inputs, outputs, c.diagnostics, c.constraints, effects.calls)


def infer(program: Program, settings: Settings, symbols: SymbolTable | None = None) -> Inference:
    return infer_with_engine(program, settings, symbols or SymbolTable())[0]


def infer_with_engine(program: Program, settings: Settings, symbols: SymbolTable) -> tuple[Inference, Engine]:
    """Walk the program until what the walk assumed, of records and of resources, is borne out. Mostly once will do."""
    overrides: list[Feed | Pin] = [*settings.feeds, *settings.pins]
    symbols.reserve(name for feed in settings.feeds for name in feed.shape.symbols)
    symbols.reserve(name for pin in settings.pins for name in pin.type.symbols)
    goal = settings.goal
    has_request = any(feed.is_request for feed in settings.feeds)
    has_signatures = any(feed.label for feed in settings.feeds)
    store, trusts_records = Store(), goal.general.trusts_records if goal else settings.trusts_records
    lineage, focus = None, goal.nodes if goal else None
    while True:
        if goal:
            main, engine, lineage = _prove(goal, overrides, symbols, store, trusts_records)
        else:
            walk = Walk(program, symbols, store, trusts_records, has_request=has_request, has_signatures=has_signatures)
            engine = Engine(walk, overrides)
            main = engine.infer_body(program.main)
        exported = () if settings.exports is None else specialize_exported(engine, main, settings.exports)
        uncalled = () if goal else (*exported, *specialize_uncalled(engine))
        if trusts_records and _overrides_a_declaration(main, settings.feeds):
            store, trusts_records = Store(), False
        elif not store.is_consistent:
            store.restart()
        else:
            callees = tuple(engine.calls.specializations())
            limits = (*engine.walk.limits_reached, *store.limits_reached)
            learnt = engine.walk.extents, limits, engine.walk.memo.types
            found = Inference(
                program, settings, main, uncalled, callees, trusts_records, *learnt, symbols, lineage, focus
            )
            return found, engine


def _prove(
    goal: Goal, overrides: list[Feed | Pin], symbols: SymbolTable, store: Store, trusts_records: bool
) -> tuple[Specialization, Engine, Lineage | None]:
    """The top level of a proof, with the general walk's results for the nodes that have no part in the run.

    Of the nodes that the last proof under the same assumptions walked too, it infers only those that may differ now.
    """
    general, graph = goal.general, goal.general.graph
    mode = goal.assumed, type(goal.assumptions), trusts_records, store.tracks_variables
    last = general._precedents.get(mode)
    memo = last.memo if last else Memo()
    engine = Engine(
        Walk(general.program, symbols, store, trusts_records, goal.assumptions, goal.nodes, memo), overrides
    )
    walked = goal.nodes.including(general.always_walked, [each.node for each in overrides if isinstance(each, Feed)])
    if last is None or graph.looped:
        settled = {name: result for name, result in general.main.results.items() if name not in walked}
        main = engine.infer_body(graph, settled=settled)
        results = ChainMap({}, {node.name: main.results[node.name] for node in graph.in_order()} | dict(main.results))
        lineage = None
    else:
        results = last.results_with({name: general.main.results[name] for name in last.walked.without(walked)})
        stale = {*walked.without(last.walked), *(walked & {*last.particular, *engine.overrides[None]})}
        main = engine.revise_top_level(results, general._dependencies.affected(stale, walked, results))
        lineage = last.lineage_of(goal.nodes, stale)
    general._precedents[mode] = Precedent(memo, results, walked, lineage, engine.particular)
    return main, engine, lineage


def infer_lone_node(
    program: Program, op: BoundOp, inputs: tuple[TensorType, ...], store: Store | None = None
) -> NodeResult:
    """The result of a top-level node that is in no graph, as a test of a shape function needs it."""
    graph = ResolvedGraph([Node("node", op.name)], lambda _: op)
    engine = Engine(Walk(program, SymbolTable(), store or Store(), trusts_records=True), [])
    return engine.infer_node(graph.nodes["node"], inputs, Scope(Specialization(graph, {})))


def _overrides_a_declaration(main: Specialization, feeds: Iterable[Feed]) -> bool:
    diagnostics = (diagnostic for feed in feeds for diagnostic in main.results[feed.node].diagnostics)
    return any(diagnostic.code is Code.INPUT_OVERRIDE for diagnostic in diagnostics)
