"""Forward dataflow analysis: a fact about each tensor, taken along the edges and through calls, branches and loops."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import count
from typing import Generic, TypeVar

from attrs import define, field

from shapelint.passes.execution import Activation, Execution
from shapelint.refiner import (
    ARGUMENTS,
    Call,
    DataflowLoop,
    NodeInstance,
    NodeResult,
    Port,
    Reach,
    ResolvedNode,
    Schedule,
    guarded_nodes,
)
from shapelint.registry import Role, Trait
from shapelint.types import TensorType

Fact = TypeVar("Fact")
"""A fact must be immutable, and is compared and hashed by value."""

MAX_VISITS = 200_000
"""Calls and nested loops can take exponential time. Past this many visits inside them, their results are unknown."""
_JOINED_ROUNDS = 2
_WIDENED_ROUNDS = 6


@define(eq=False)
class Solution(Generic[Fact]):
    """The facts of one body for one tuple of arguments. Those inside a dataflow loop cover every iteration."""

    activation: Activation
    reach: Reach
    caller: NodeInstance | None
    """The first of the calls that share this solution."""
    facts: dict[Port, Fact]
    given: frozenset[Port] = frozenset()
    """The tensors whose facts are given, and not computed by their nodes."""
    callees: dict[str, list[Solution[Fact]]] = field(factory=dict)
    """The solutions of the bodies that each node runs. For a loop, only the final round is kept."""


@define
class Step(Generic[Fact]):
    """A node, with the facts about its inputs."""

    instance: NodeInstance
    inputs: tuple[Fact, ...]
    solution: Solution[Fact]


class ForwardAnalysis(ABC, Generic[Fact]):
    """A subclass gives a lattice and a transfer function. Then `solve` finds the facts, and `steps` reads them.

    `transfer` also sees trial rounds of loops, so findings come from `steps` and not from there. An analysis that
    models a tool, and not a run, overrides `visit` to treat control flow as that tool does.
    """

    shares_calls = True
    """Whether calls with equal arguments share a solution. Otherwise each is inlined, and has its own caller."""
    follows_back_edges = True
    """Whether dataflow loops are iterated to a fixpoint. If not, they run once, with unknown back edges."""
    unknown_is_top = True
    """Whether joining anything with `unknown` gives `unknown`.

    It does not if a fact also lists values that surely occur.
    """

    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self._solutions: dict[tuple[Activation, Reach, tuple[Fact, ...]], Solution[Fact]] = {}
        self._visits_left = MAX_VISITS

    # The lattice and the transfer function

    @abstractmethod
    def unknown(self, tensor: TensorType) -> Fact:
        """What holds of any tensor of this type."""

    @abstractmethod
    def join(self, a: Fact, b: Fact) -> Fact:
        """The least fact that covers both ``a`` and ``b``."""

    def widen(self, before: Fact, after: Fact) -> Fact:
        """Like `join`, but coarse enough for a loop to converge. A variable that still does not becomes unknown."""
        return self.join(before, after)

    @abstractmethod
    def transfer(self, step: Step[Fact]) -> Sequence[Fact]:
        """The facts about the outputs of a node that neither steers control nor gives a function's results."""

    def on_branch(self, step: Step[Fact], side: int, operands: Sequence[Fact]) -> Sequence[Fact]:
        """What holds of ``operands`` on one side: the position of a conditional's call, or a Switch's output."""
        return operands

    def reaches(self, node: ResolvedNode, result: NodeResult, activation: Activation) -> bool:
        """Whether the analysis looks at a node."""
        return not result.dead and self.execution.keeps(node, activation)

    def units(self, schedule: Schedule, activation: Activation) -> Schedule:
        """The part of a schedule in which it may reach a node. One that passes over most nodes saves time here."""
        return schedule

    # Solving, and reading the solution

    def solve(self, given: Mapping[Port, Fact] | None = None) -> Solution[Fact]:
        """The facts of the top level. A fed tensor that is not ``given`` is unknown."""
        inference = self.execution.inference
        fed = filter(inference.has_tensor, self.execution.fed)
        facts = {port: self.unknown(inference.main.tensor(port)) for port in fed} | dict(given or {})
        solution = Solution(self.execution.main, Reach.ALWAYS, None, facts, frozenset(facts))
        self._run(inference.graph.schedule, solution)
        return solution

    def enter(self, step: Step[Fact], call: Call, arguments: Sequence[Fact]) -> Solution[Fact] | None:
        """The facts of a body that a node runs; ``None`` if the walk did not follow it, or the budget is spent."""
        caller = step.instance
        activation = self.execution.callee(caller.node, call, step.solution.activation)
        reach = max(call.reach, caller.reach)
        key = activation, reach, tuple(arguments)
        solution = self._solutions.get(key) if self.shares_calls else None
        if solution is None:
            if not activation.is_followed or self.is_spent:
                return None
            self._visits_left -= len(call.callee.graph.nodes)
            facts = {(ARGUMENTS, port): fact for port, fact in enumerate(arguments)}
            solution = Solution(activation, reach, caller, facts)
            self._run(call.callee.graph.schedule, solution)
            if self.shares_calls:
                self._solutions[key] = solution
        step.solution.callees.setdefault(caller.node.name, []).append(solution)
        return solution

    @property
    def is_spent(self) -> bool:
        """Whether the analysis has stopped entering bodies."""
        return self._visits_left <= 0

    def fact(self, solution: Solution[Fact], port: Port) -> Fact:
        """A tensor that has not been reached is unknown, as one on a dead or a broken edge is."""
        if port in solution.facts:
            return solution.facts[port]
        return self.unknown(solution.activation.specialization.tensor(port))

    def results(self, solution: Solution[Fact]) -> tuple[Fact, ...]:
        """The facts about what a function returns."""
        return tuple(self.fact(solution, port) for port in solution.activation.specialization.graph.returns)

    def steps(self, top: Solution[Fact]) -> Iterator[Step[Fact]]:
        """Each node that was reached, once for each solution of its body, with how sure it is to run."""
        solutions, seen = [top], {top}
        for solution in solutions:
            specialization = solution.activation.specialization
            guarded, looped = guarded_nodes(specialization), specialization.graph.looped
            for node in specialization.graph.in_order():
                reach = Reach.MAYBE if node.name in guarded else Reach.LOOP if node.name in looped else Reach.ALWAYS
                if step := self._step(node, solution, reach):
                    yield step
                solutions += [each for each in dict.fromkeys(solution.callees.get(node.name, ())) if each not in seen]
                seen.update(solution.callees.get(node.name, ()))

    # Nodes

    def visit(self, step: Step[Fact]) -> Sequence[Fact]:
        """The facts about the outputs of any node."""
        node, result = step.instance.node, step.instance.result
        if node.op.role:
            return self._through_dataflow(step)
        if node.op.traits.first_operand is None:
            for call, _ in self.execution.calls(node, result, step.solution.activation):  # such as a dataset's map
                self.enter(step, call, ())
            return self.transfer(step)
        return self._through_loop(step) if Trait.LOOP in node.op.traits else self._through_calls(step)

    def _run(self, schedule: Schedule, solution: Solution[Fact]) -> None:
        for unit in self.units(schedule, solution.activation):
            if not isinstance(unit, DataflowLoop):
                self._run_node(unit, solution)
            elif self.follows_back_edges:
                self._run_dataflow_loop(unit, solution)
            else:
                self._run(list(unit.in_order()), solution)

    def _run_node(self, node: ResolvedNode, solution: Solution[Fact]) -> None:
        if step := self._step(node, solution):
            solution.callees.pop(node.name, None)
            self._store(node, self.visit(step), solution)

    def _store(self, node: ResolvedNode, outputs: Sequence[Fact], solution: Solution[Fact]) -> None:
        for port, fact in enumerate(outputs):
            if (node.name, port) not in solution.given:
                solution.facts[node.name, port] = fact

    def _step(self, node: ResolvedNode, solution: Solution[Fact], reach: Reach = Reach.ALWAYS) -> Step[Fact] | None:
        specialization = solution.activation.specialization
        result = specialization.results[node.name]
        is_given = len(result.outputs) == 1 and (node.name, 0) in solution.given
        if is_given or not self.reaches(node, result, solution.activation):
            return None
        instance = NodeInstance(specialization, node, result, max(reach, solution.reach), solution.caller)
        return Step(instance, tuple([self.fact(solution, port) for port in node.sources]), solution)

    def _unknown_outputs(self, step: Step[Fact]) -> list[Fact]:
        return list(map(self.unknown, step.instance.result.outputs))

    # Calls and branches

    def _through_calls(self, step: Step[Fact]) -> Sequence[Fact]:
        """The join of the results of each function that the node may run. A plain call has just one."""
        node, calls = step.instance.node, step.instance.result.calls
        operands = step.inputs[node.op.traits.first_operand :]
        bodies = [
            self.enter(step, call, self.on_branch(step, side, operands) if len(calls) > 1 else operands)
            for side, call in enumerate(calls)
            if call.reach is not Reach.NEVER
        ]
        returned = [self.results(body) if body else () for body in bodies]
        if not returned or any(len(results) != len(step.instance.result.outputs) for results in returned):
            return self._unknown_outputs(step)
        return [reduce(self.join, alternatives) for alternatives in zip(*returned)]

    def _through_dataflow(self, step: Step[Fact]) -> Sequence[Fact]:
        role, result = step.instance.node.op.role, step.instance.result
        outputs = self._unknown_outputs(step)
        if not step.inputs or not outputs:
            return outputs
        if role is Role.SWITCH:
            return [self.on_branch(step, side, step.inputs[:1])[0] for side in range(len(outputs))]
        if role is Role.MERGE:
            return [self._joined(step.instance.node.sources, step.solution), *outputs[1:]]
        return step.inputs[: len(result.outputs)]

    def _joined(self, ports: Sequence[Port], solution: Solution[Fact]) -> Fact:
        alive = [port for port in ports if not solution.activation.specialization.tensor(port).dead]
        return reduce(self.join, [self.fact(solution, port) for port in alive or ports])

    # Loops

    def _through_loop(self, step: Step[Fact]) -> Sequence[Fact]:
        """The state covers the start of every iteration, and so the end of the loop too."""
        node, result = step.instance.node, step.instance.result
        arguments = step.inputs[node.op.traits.first_operand :]
        counters = len(arguments) - len(result.outputs)
        if counters < 0 or not result.calls:
            return self._unknown_outputs(step)
        iterations = {call.callee: call for call in reversed(result.calls) if call.reach is not Reach.NEVER}
        body = node.op.attrs["body"].name
        types = result.inputs[node.op.traits.first_operand :]
        counting = [self.unknown(TensorType(tensor.dtype)) for tensor in types[:counters]]

        def iterate(state: Sequence[Fact]) -> Sequence[Fact] | None:
            step.solution.callees.pop(node.name, None)
            following = list(state)
            for callee, call in reversed(iterations.items()):
                solution = self.enter(step, call, [*counting, *state])
                if callee.graph.function_name == body:
                    if solution is None or len(results := self.results(solution)) != len(state):
                        return None
                    following = list(map(self.join, following, results))
            return following

        return self._fixpoint(arguments[counters:], types[counters:], iterate)

    def _run_dataflow_loop(self, loop: DataflowLoop, solution: Solution[Fact]) -> None:
        entry = [self._joined(entries, solution) for _, entries, _ in loop.heads]
        types = [solution.activation.specialization.tensor(entries[0]) for _, entries, _ in loop.heads]
        self._fixpoint(entry, types, partial(self._iterate_dataflow_loop, loop, solution))

    def _iterate_dataflow_loop(
        self, loop: DataflowLoop, solution: Solution[Fact], state: Sequence[Fact]
    ) -> Sequence[Fact]:
        self._visits_left -= len(loop.own_nodes)
        for (head, _, _), fact in zip(loop.heads, state):
            self._store(head, [fact], solution)
        self._run(loop.schedule, solution)
        return [self._joined(back_edges, solution) for _, _, back_edges in loop.heads]

    def _fixpoint(
        self,
        entry: Sequence[Fact],
        types: Sequence[TensorType],
        iterate: Callable[[Sequence[Fact]], Sequence[Fact] | None],
    ) -> Sequence[Fact]:
        """A state that covers ``entry`` and what ``iterate`` makes of it. The last round is always from that state.

        ``iterate`` gives ``None`` if it cannot tell. Only a variable's dtype is sure to last through a loop.
        """
        state = list(entry)
        tops = [self.unknown(TensorType(tensor.dtype)) for tensor in types]
        for round_ in count():
            following = None if self.is_spent else iterate(state)
            if following is None:
                iterate(tops)
                return tops
            grow = self.join if round_ < _JOINED_ROUNDS else self.widen
            stays_top = self.unknown_is_top or round_ > _JOINED_ROUNDS + _WIDENED_ROUNDS
            grown = [
                top if stays_top and before == top else grow(before, after)
                for before, after, top in zip(state, following, tops)
            ]
            if grown == state:
                break
            if round_ >= _JOINED_ROUNDS + _WIDENED_ROUNDS:
                grown = [before if before == after else top for before, after, top in zip(state, grown, tops)]
            state = grown
        return state
