"""Counting multiply-adds: the sum over nodes and calls, the costlier branch, and a loop's body for each trip."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from attrs import frozen

from shapelint.cost.formula import ZERO, Formula, Sizes
from shapelint.cost.workload import NOT_FOLLOWED, NodeKey, Workload, storage_of
from shapelint.diagnostics import Severity
from shapelint.errors import DeclarationError, Undetermined
from shapelint.passes import Activation, SummaryAnalysis
from shapelint.refiner import (
    Call,
    DataflowLoop,
    NodeResult,
    Port,
    Reach,
    ResolvedGraph,
    ResolvedNode,
    Specialization,
    branches_of,
)
from shapelint.registry import Storage
from shapelint.rules import RuleFailure
from shapelint.rules.arguments import apply_to_results
from shapelint.rules.reach import Trips
from shapelint.types import UNKNOWN, Expr, Shape

_Path: TypeAlias = tuple[tuple[Port, int], ...]
"""The dataflow branches that a node lies on, outermost first: each a predicate and the side that it must select."""

_LONGEST_MAXIMUM = 10_000
"""Branches within branches could double the text of a maximum at each level."""


@frozen(eq=False)
class Tally:
    """The multiply-adds of some nodes."""

    total: Formula = ZERO
    """The sum over all nodes except the ``hidden`` ones."""
    shares: Mapping[NodeKey, Formula] = {}
    hidden: Mapping[NodeKey, str] = {}
    """Why each node could not be counted."""

    @staticmethod
    def sum(tallies: Iterable[Tally]) -> Tally:
        totals = []
        shares: defaultdict[NodeKey, list[Formula]] = defaultdict(list)
        hidden: dict[NodeKey, str] = {}
        for tally, count in Counter(tallies).items():  # many calls may share one body's
            times = Formula.product(count)
            totals.append(tally.total * times)
            for place, share in tally.shares.items():
                shares[place].append(share * times)
            hidden.update(tally.hidden)
        return Tally(Formula.sum(totals), {place: Formula.sum(each) for place, each in shares.items()}, hidden)


_NOTHING = Tally()


def count_multiply_adds(run: Workload, example: Sizes) -> Tally:
    """Count a run. For a conditional, the nodes' shares come from the branch that costs more at ``example``."""
    return _Counting(run, example).solve()


class _Counting(SummaryAnalysis[Tally]):
    def __init__(self, run: Workload, example: Sizes) -> None:
        super().__init__(run)
        self._run = run
        self._example = defaultdict(lambda: 1, example)  # a loop's counter has no example

    def summarize(self, activation: Activation) -> Tally:
        specialization = activation.specialization
        graph = specialization.graph
        units = graph.schedule if graph.looped else self._run.candidates(activation)
        return self._of_frame(activation, _paths(specialization), units, specialization)

    def _of_frame(
        self,
        body: Activation,
        paths: Mapping[str, _Path],
        units: Iterable[ResolvedNode | DataflowLoop],
        frame: Specialization,
    ) -> Tally:
        """A whole body, or one iteration of a dataflow loop in it. ``frame`` has the results."""
        graph = body.specialization.graph
        found: list[tuple[_Path, NodeKey, Tally]] = []
        for unit in units:
            node = unit.own_nodes[0] if isinstance(unit, DataflowLoop) else unit
            place = NodeKey.of(node, graph)
            if isinstance(unit, DataflowLoop):
                tally = self._of_dataflow_loop(body, paths, unit, frame.iterations[unit], place)
            elif self._run.keeps(node, body):
                tally = self._of_node(node, frame.results[node.name], body, place)
            else:
                continue
            if tally.total or tally.hidden:
                found.append((paths.get(node.name, ()), place, tally))
        return self._along_branches(found)

    def _of_dataflow_loop(
        self,
        body: Activation,
        paths: Mapping[str, _Path],
        loop: DataflowLoop,
        iterations: Iterable[Call],
        place: NodeKey,
    ) -> Tally:
        return Tally.sum(
            self._repeated(self._of_frame(body, paths, loop.schedule, each.callee), each.trips, place)
            for each in iterations
            if each.trips and each.trips.times != 0
        )

    def _along_branches(self, found: list[tuple[_Path, NodeKey, Tally]]) -> Tally:
        """The sum of the unconditional nodes and, for each predicate, the nodes on its costlier side."""
        tallies = [tally for path, _, tally in found if not path]
        sides: defaultdict[Port, dict[int, list[tuple[_Path, NodeKey, Tally]]]] = defaultdict(dict)
        places: dict[Port, NodeKey] = {}
        for path, place, tally in found:
            if path:
                predicate, side = path[0]
                sides[predicate].setdefault(side, []).append((path[1:], place, tally))
                places[predicate] = place
        for predicate, by_side in sides.items():
            tallies.append(self._dearer(list(map(self._along_branches, by_side.values())), places[predicate]))
        return Tally.sum(tallies)

    def _of_node(self, node: ResolvedNode, result: NodeResult, body: Activation, place: NodeKey) -> Tally:
        if result.dead:
            return _NOTHING
        try:
            own = self._own_count(node, result)
        except Undetermined as reason:
            return Tally(hidden={place: str(reason)})
        tallies = [Tally(own, {place: own})] if own else []
        branches = []
        for call, summary in self.callees(node, result, body):
            tally = summary or Tally(hidden={place: NOT_FOLLOWED})
            if call.trips or call.reach is Reach.LOOP:
                tallies.append(self._repeated(tally, call.trips or Trips(UNKNOWN), place))
            elif call.reach is Reach.MAYBE:
                branches.append(tally)
            else:
                tallies.append(tally)
        if branches:
            tallies.append(self._dearer(branches, place))
        if len(tallies) <= 1:
            return tallies[0] if tallies else _NOTHING
        return Tally.sum(tallies)

    def _own_count(self, node: ResolvedNode, result: NodeResult) -> Formula:
        """What the node's cost function says. Raises `Undetermined` if that is not a formula in the input sizes."""
        op, inference = node.op, self._run.inference
        function = None if op.name in inference.program.functions else inference.program.registry.cost(op.name)
        if function is None:
            if not result.calls and (op.definition is None or not op.is_built_in):
                raise Undetermined(f"{op.name} has no cost function")
            if not result.calls and op.traits.first_operand is not None:
                raise Undetermined("the function that it calls is faulty or missing")
            return ZERO
        if not op.is_complete or op.diagnostics or op.input_diagnostics(result.inputs):
            raise Undetermined("the node is faulty")
        if op.definition and any(
            each.severity is Severity.ERROR and not each.restriction for each in result.diagnostics
        ):
            raise Undetermined("the node is faulty")
        try:
            loops = apply_to_results(function, inference.context_of(node, result.inputs), result.outputs, {})
        except RuleFailure:
            raise Undetermined("the node is faulty") from None
        except Undetermined:
            raise
        except Exception as error:
            raise DeclarationError(f"the cost function of {op.name} failed: {type(error).__name__}: {error}") from error
        if isinstance(loops, int | Expr):
            loops = Shape(loops)
        elif not isinstance(loops, Shape):
            raise DeclarationError(f"the cost function of {op.name} must give a dim or a shape, not {loops!r}")
        return self._in_input_sizes(Formula.product(*(Shape(UNKNOWN) if loops.rank is None else loops)))

    def _in_input_sizes(self, formula: Formula) -> Formula:
        """``formula``, or `Undetermined` if it depends on data.

        Loop counters are allowed, since their loop sums over them.
        """
        if not all(name in self._run.sizes or self._run.is_counter(name) for name in formula.symbols):
            raise Undetermined("a size depends on the data")
        return formula

    def _repeated(self, tally: Tally, trips: Trips, place: NodeKey) -> Tally:
        if not tally.total:
            return tally
        try:
            if trips.times is UNKNOWN or not trips.is_exact:
                most = f", which is at most {trips.times}" if trips.counter else ""
                raise Undetermined(f"the data decides how often its function runs{most}")
            times = self._in_input_sizes(Formula.product(trips.times))

            def repeat(formula: Formula) -> Formula:
                return formula.summed(trips.counter, trips.times) if trips.counter else formula * times

            return Tally(repeat(tally.total), {at: repeat(each) for at, each in tally.shares.items()}, tally.hidden)
        except Undetermined as reason:
            return Tally(hidden={**tally.hidden, place: str(reason)})

    def _dearer(self, branches: list[Tally], place: NodeKey) -> Tally:
        hidden = {at: reason for branch in branches for at, reason in branch.hidden.items()}
        total = Formula.maximum(branch.total for branch in branches)
        if any(len(str(factor)) > _LONGEST_MAXIMUM for term in total.terms for factor in term):
            return Tally(hidden={**hidden, place: "the formula for the dearer branch is too long"})
        return Tally(total, max(branches, key=lambda branch: branch.total.at(self._example)).shares, hidden)


def _paths(specialization: Specialization) -> dict[str, _Path]:
    """For each node on an undecided dataflow branch, the predicates and sides that lead to it."""
    graph = specialization.graph
    branches = branches_of(graph, specialization.results)
    position = {node.name: index for index, node in enumerate(graph.in_order())} if branches else {}
    paths = {}
    for name, switched in branches.items():
        listed = sorted((position[switch], switch, side) for switch, side in switched if side >= 0)
        paths[name] = tuple(dict.fromkeys((_predicate(graph, switch), side) for _, switch, side in listed))
    return paths


def _predicate(graph: ResolvedGraph, switch: str) -> Port:
    """The source of a switch's predicate. The switches of one conditional read it through different identities."""
    port = graph.nodes[switch].sources[-1]
    while (node := graph.nodes.get(port[0])) and len(node.sources) == 1 and storage_of(node) is Storage.ALIAS:
        port = node.sources[0]
    return port
