"""Inferring a dataflow (v1) loop."""

from __future__ import annotations

from functools import partial, reduce
from typing import NamedTuple, Protocol

from shapelint.refiner.guards import guard_of
from shapelint.refiner.loops import solve_loop
from shapelint.refiner.resolved import DataflowLoop, Port, ResolvedNode, Schedule
from shapelint.refiner.results import Call, IterationResult, NodeResult, Specialization
from shapelint.refiner.state import Scope, Walk
from shapelint.registry import Role
from shapelint.rules import Reach
from shapelint.rules.constraint import MAY_NOT_END
from shapelint.rules.loops import Iteration, State
from shapelint.rules.reach import guard_with, shared_guard
from shapelint.types import MAYBE, Condition, TensorType, Truth, relax_all


class _Trace(NamedTuple):
    notable: list[IterationResult]
    frame: Specialization
    """In a proof, the results of all the loop's nodes."""


class _InfersNodes(Protocol):
    def run(self, schedule: Schedule, scope: Scope) -> None: ...
    def infer_node(self, node: ResolvedNode, inputs: tuple[TensorType, ...], scope: Scope) -> NodeResult: ...


class DataflowLoops:
    def __init__(self, walk: Walk, engine: _InfersNodes) -> None:
        self._walk = walk
        self._engine = engine
        self._invariants: dict[DataflowLoop, State] = {}

    def run(self, loop: DataflowLoop, scope: Scope) -> None:
        """Give each node of ``loop`` a result that covers every iteration, and its exits the loop's outputs."""
        walk, specialization = self._walk, scope.specialization
        results, found_before = specialization.results, specialization.iteration_results
        entry = tuple(_relaxed(entries, specialization) for _, entries, _ in loop.heads)
        if walk.budget.is_spent and loop in self._invariants:  # start warm, or nested loops take exponential time
            entry = relax_all(self._invariants[loop], entry)
        next_origin = partial(scope.next_origin, loop.own_nodes[0].name)
        solution = solve_loop(entry, partial(self._iterate, loop, scope), walk, next_origin)
        self._invariants[loop] = solution.invariant
        if solution.invariant != solution.last_state:
            with walk.store.muted(), walk.budget.loop():
                self._iterate(loop, scope, solution.invariant)
            if walk.assumptions:  # the iterations themselves say what must be proved, and know more
                for node in loop.in_order():
                    results[node.name] = results[node.name]._replace(diagnostics=(), constraints=(), calls=())
        for node, output in zip(loop.exits, walk.memo.intern(solution.outputs)):
            results[node.name] = results[node.name]._replace(outputs=(output,), dead=output.dead)

        distinct: dict[object, IterationResult] = {}  # or repeats would double at each level of nesting
        for index, visit in enumerate(solution.iterations):
            reach = Reach.MAYBE if index and visit.iteration.proceeds is None else visit.reach
            for found in visit.iteration.trace.notable:
                found = found._replace(reach=max(reach, found.reach), guard=guard_with(visit.guard, *found.guard))
                key = (found.node, id(found.result), found.reach)
                if key in distinct:  # it runs under either guard, so only what they share is sure to hold
                    found = found._replace(guard=shared_guard(distinct[key].guard, found.guard))
                distinct[key] = found
        found_before += distinct.values()
        if walk.assumptions and not solution.ends and loop.heads:
            unbounded = NodeResult((), (), constraints=(MAY_NOT_END,))
            head = loop.heads[0][0].name
            guard = guard_of(scope.branches.get(head, ()), results)
            found_before.append(IterationResult(head, unbounded, Reach.LOOP, guard))
        specialization.iteration_results = found_before
        if walk.assumptions:
            calls = (Call(each.iteration.trace.frame, each.reach, trips=each.trips) for each in solution.iterations)
            specialization.iterations[loop] = tuple(calls)

    def _iterate(self, loop: DataflowLoop, scope: Scope, state: State) -> Iteration[_Trace]:
        specialization = scope.specialization
        results = specialization.results
        specialization.iteration_results = []
        for (head, _, _), tensor in zip(loop.heads, state):
            results[head.name] = self._engine.infer_node(head, (tensor,) * len(head.sources), scope)
        self._engine.run(loop.schedule, scope)

        next_state = tuple(_relaxed(back_edges, specialization) for _, _, back_edges in loop.heads)
        outputs = tuple(results[node.name].outputs[0] for node in loop.exits)
        condition: Truth
        if all(tensor.dead for tensor in next_state):
            condition = False
        elif outputs and all(tensor.dead for tensor in outputs):
            condition = True
        else:
            condition = _undecided_condition(loop, specialization)
        found = specialization.iteration_results  # those of the loops inside this one
        for node in loop.own_nodes:
            result = results[node.name]
            if result.diagnostics or result.constraints or result.calls:
                guard = guard_of(scope.branches.get(node.name, ()), results)
                found.append(IterationResult(node.name, result, Reach.LOOP, guard))
        frame = Specialization(specialization.graph, {})
        if self._walk.assumptions:
            frame.results = {node.name: results[node.name] for node in loop.own_nodes}
            inner = (unit for unit in loop.schedule if isinstance(unit, DataflowLoop))
            frame.iterations = {each: specialization.iterations[each] for each in inner}
        return Iteration(condition, next_state, outputs, _Trace(found, frame))


def _undecided_condition(loop: DataflowLoop, specialization: Specialization) -> Condition:
    """The predicate of the switches, if every exit is the false side of one and they all have the same."""
    predicates: set[Port] = set()
    for node in loop.exits:
        switch = specialization.graph.nodes.get(node.sources[0][0]) if node.sources else None
        if switch is None or switch.op.role is not Role.SWITCH or node.sources[0][1] != 0:
            return MAYBE
        predicates.update(switch.sources[1:])
    value = specialization.tensor(predicates.pop()).value if len(predicates) == 1 else None
    return value[0] if value and isinstance(value[0], Condition) else MAYBE


def _relaxed(ports: list[Port], specialization: Specialization) -> TensorType:
    return reduce(TensorType.relax, map(specialization.tensor, ports))
