"""Inferring a dataflow (v1) loop."""

from __future__ import annotations

from functools import partial, reduce
from typing import TYPE_CHECKING

from shapelint.refiner.induction import State
from shapelint.refiner.loops import Iteration, solve_loop
from shapelint.refiner.outcome import Activation, Outcome, Reach
from shapelint.refiner.plan import Port
from shapelint.refiner.schedule import Loop
from shapelint.registry import Role
from shapelint.types import MAYBE, Condition, TensorType, Truth, relax_all

if TYPE_CHECKING:
    from shapelint.refiner.engine import Engine

_Findings = list[tuple[str, Outcome, Reach]]


class DataflowLoops:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._covers: dict[Loop, State] = {}

    def run(self, loop: Loop, activation: Activation) -> None:
        """Give each node of ``loop`` an outcome that covers every iteration, and its exits the loop's results."""
        outcomes, before = activation.outcomes, activation.earlier
        entry = tuple(_relaxed(entries, outcomes) for _, entries, _ in loop.heads)
        if self._engine.budget.is_spent and loop in self._covers:  # start warm, or nested loops take exponential time
            entry = relax_all(self._covers[loop], entry)
        iterate = partial(self._iterate, loop, activation=activation)
        solution = solve_loop(entry, iterate, self._engine)
        self._covers[loop] = solution.cover
        if solution.cover != solution.last:
            with self._engine.store.muted():
                self._iterate(loop, solution.cover, activation)
        for step, result in zip(loop.exits, solution.results):
            outcome = outcomes[step.name]
            outcomes[step.name] = outcome._replace(outputs=(result,), dead=result.dead)
        found: dict[tuple[str, int, Reach], Outcome] = {}  # or repeats would double at each level of nesting
        for index, (iteration, reach) in enumerate(solution.iterations):
            if index and iteration.proceeds is None:
                reach = Reach.MAYBE
            found |= {(name, id(outcome), max(reach, inner)): outcome for name, outcome, inner in iteration.trace}
        before += [(name, outcome, reach) for (name, _, reach), outcome in found.items()]
        activation.earlier = before

    def _iterate(self, loop: Loop, state: State, activation: Activation) -> Iteration[_Findings]:
        outcomes, activation.earlier = activation.outcomes, []
        for (step, _, _), tensor in zip(loop.heads, state):
            inputs = (tensor,) * len(step.sources)
            outcomes[step.name] = step.memo.get(inputs) or self._engine.infer(step, inputs, activation.plan)
        self._engine.run(loop.schedule, activation)

        following = tuple(_relaxed(back, outcomes) for _, _, back in loop.heads)
        results = tuple(outcomes[step.name].outputs[0] for step in loop.exits)
        condition: Truth
        if all(tensor.dead for tensor in following):
            condition = False
        elif results and all(tensor.dead for tensor in results):
            condition = True
        else:
            condition = _undecided_condition(loop, activation)
        found = activation.earlier
        for step in loop.own_steps:
            outcome = outcomes[step.name]
            if outcome.faults or outcome.requirements or outcome.calls:
                found.append((step.name, outcome, Reach.LOOP))
        return Iteration(condition, following, results, found)


def _undecided_condition(loop: Loop, activation: Activation) -> Condition:
    """The predicate of the switches, if every exit is the false side of one and they all have the same."""
    predicates: set[Port] = set()
    for step in loop.exits:
        switch = activation.plan.steps.get(step.sources[0][0]) if step.sources else None
        if switch is None or switch.op.role is not Role.SWITCH or step.sources[0][1] != 0:
            return MAYBE
        predicates.update(switch.sources[1:])
    value = _relaxed(list(predicates), activation.outcomes).value if len(predicates) == 1 else None
    return value[0] if value and isinstance(value[0], Condition) else MAYBE


def _relaxed(ports: list[Port], outcomes: dict[str, Outcome]) -> TensorType:
    return reduce(TensorType.relax, [outcomes[name].outputs[port] for name, port in ports])
