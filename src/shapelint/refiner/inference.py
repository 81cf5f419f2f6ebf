"""Inferring a whole graph, and going through what was found."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.graph import Function, FunctionRef, Graph, decode_attrs
from shapelint.refiner.engine import Engine
from shapelint.refiner.feeds import Feed, Pin
from shapelint.refiner.guards import guarded_nodes
from shapelint.refiner.library import Library
from shapelint.refiner.outcome import Activation, Outcome, Reach
from shapelint.refiner.plan import Plan, Port, Step
from shapelint.refiner.symbols import Symbols
from shapelint.registry import Registry
from shapelint.types import UNKNOWN_SHAPE, TensorType


class Site(NamedTuple):
    """A node as it was inferred on one way of reaching it."""

    activation: Activation
    step: Step
    outcome: Outcome
    reach: Reach
    caller: Site | None


class Inference:
    """The types of one graph's tensors, in its functions too."""

    def __init__(self, graph: Graph, registry: Registry, feeds: Sequence[Feed] = (), pins: Sequence[Pin] = ()) -> None:
        self.graph = graph
        self.feeds = feeds
        self.fed = {(feed.node, feed.port) for feed in feeds}
        self.library = Library(graph, registry)
        self.plan = self.library.plan(graph.nodes)
        overrides: list[Feed | Pin] = [*feeds, *pins]
        named = [name for override in overrides for name in override.shape.symbols]
        self.symbols = Symbols(named, {feed.tensor: feed.label for feed in feeds})
        for override in overrides:
            self.plan.steps[override.node].override(partial(override.apply, symbols=self.symbols))
        node_count = len(graph.nodes) + sum(len(function.nodes) for function in graph.functions)
        self.engine = Engine(self.library, self.symbols, node_count)
        self._walk()
        if self._overrides_declarations():
            self.engine.trust_records = False
            for op in self.library.bound.values():
                op.memo.clear()
            self._walk()
        while not self.engine.store.is_consistent:
            self.engine.store.restart()
            self._walk()

    def _walk(self) -> None:
        self.engine.begin_walk()
        self.main = self.engine.activate(self.plan)
        self.uncalled: list[tuple[Activation, Reach]] = list(self._activate_uncalled())
        """Functions that the top level never calls, inferred for the arguments that they were traced with."""

    def _overrides_declarations(self) -> bool:
        """Whether a feed has made the recorded shapes obsolete."""
        faults = (fault for feed in self.feeds for fault in self.main.outcomes[feed.node].faults)
        return any(fault.code is Code.INPUT_OVERRIDE for fault in faults)

    def _activate_uncalled(self) -> Iterator[tuple[Activation, Reach]]:
        functions, activations = self.library.functions, self.engine.calls.activations
        seen = {plan.function_name for plan in activations}
        waiting = {name: self.library.instantiate(FunctionRef(name)) for name in functions if name not in seen}
        if not waiting:
            return
        mentioned = {name for op in self.library.bound.values() for name in op.functions()}
        for name in sorted(waiting, key=mentioned.__contains__):  # callers first, so that callees get their types
            plan, signature = waiting[name]
            if name in mentioned and any(other.function_name == name for other in activations):
                continue
            reach = Reach.NEVER if name in mentioned else Reach.MAYBE
            activations.setdefault(plan, {})
            yield self.engine.calls.activate(plan, signature, _traced_arguments(functions[name], plan)), reach

    @cached_property
    def sites(self) -> list[Site]:
        """Every node that has faults, requirements or calls, once for each degree of reach; callers come first."""
        roots = [(self.main, Reach.ALWAYS), *self.uncalled]
        seen, sites = set(roots), []
        for root, root_reach in roots:
            queue: deque[tuple[Activation, Reach, Site | None]] = deque([(root, root_reach, None)])
            while queue:
                for site in _sites_in(*queue.popleft()):
                    sites.append(site)
                    for callee, reach in site.outcome.calls:
                        if (key := (callee, max(reach, site.reach))) not in seen:
                            seen.add(key)
                            queue.append((*key, site))
        return sites

    def plans(self) -> list[Plan]:
        """The top-level plan, then each function's for each set of its attrs."""
        return [self.plan, *self.library.function_plans()]

    def needed_by(self, nodes: Iterable[str], fed: Collection[Port] | None = None) -> set[str]:
        """The top-level nodes that a run must compute or be fed to fetch ``nodes``, given ``fed`` or the feeds."""
        fed = self.fed if fed is None else fed
        needed: set[str] = set()
        boundary: set[str] = set()
        pending = list(nodes)
        while pending:
            if (name := pending.pop()) not in needed and (step := self.plan.steps.get(name)):
                needed.add(name)
                boundary.update(port[0] for port in step.sources if port in fed)
                pending += [port[0] for port in step.sources if port not in fed]
                pending += step.controls
        return needed | boundary


def _sites_in(activation: Activation, reach: Reach, caller: Site | None) -> Iterator[Site]:
    plan = activation.plan
    found = [
        (name, outcome, Reach.LOOP if name in plan.looped else Reach.ALWAYS)
        for name, outcome in activation.outcomes.items()
        if outcome.faults or outcome.requirements or outcome.calls
    ]
    if activation.earlier:  # the iterations of a loop say all that its covering outcomes do, and how surely
        itemised = {name for name, _, _ in activation.earlier}
        found = [entry for entry in found if entry[0] not in itemised] + activation.earlier
    guarded = guarded_nodes(activation) if found else ()
    for name, outcome, local in found:
        local = Reach.NEVER if outcome.dead else max(local, Reach.MAYBE) if name in guarded else local
        yield Site(activation, plan.steps[name], outcome, max(reach, local), caller)


def _traced_arguments(function: Function, plan: Plan) -> tuple[TensorType, ...]:
    assert plan.arguments is not None
    dtypes = plan.arguments.dtypes
    shapes = [UNKNOWN_SHAPE] * len(dtypes)
    recorded = decode_attrs(function.encoded_attrs).get("_input_shapes")
    if recorded and recorded.type == "list(shape)" and len(recorded.value) == len(dtypes):
        shapes = recorded.value
    return tuple(map(TensorType, dtypes, shapes))
