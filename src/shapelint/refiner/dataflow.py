"""Inferring a dataflow (v1) loop."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING

from shapelint.refiner.loops import Iteration, State, solve_loop
from shapelint.refiner.outcome import Activation, Outcome, Reach
from shapelint.refiner.plan import Port
from shapelint.refiner.schedule import Loop
from shapelint.types import TensorType, relax_all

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
        solution = solve_loop(entry, lambda state: self._iterate(loop, state, activation), self._engine.budget)
        self._covers[loop] = solution.cover
        if solution.cover != solution.last:
            self._iterate(loop, solution.cover, activation)
        for step, result in zip(loop.exits, solution.results):
            outcome = outcomes[step.name]
            outcomes[step.name] = outcome._replace(outputs=(result,), dead=result.dead)
        for index, (iteration, reach) in enumerate(solution.iterations):
            if index and iteration.proceeds is None:
                reach = Reach.MAYBE
            before += [(name, outcome, max(reach, inner)) for name, outcome, inner in iteration.trace]
        activation.earlier = before

    def _iterate(self, loop: Loop, state: State, activation: Activation) -> Iteration[_Findings]:
        outcomes, activation.earlier = activation.outcomes, []
        for (step, _, _), tensor in zip(loop.heads, state):
            inputs = (tensor,) * len(step.sources)
            outcomes[step.name] = step.memo.get(inputs) or self._engine.infer(step, inputs, activation.plan)
        self._engine.run(loop.schedule, activation)

        following = tuple(_relaxed(back, outcomes) for _, _, back in loop.heads)
        results = tuple(outcomes[step.name].outputs[0] for step in loop.exits)
        proceeds = None
        if all(tensor.dead for tensor in following):
            proceeds = False
        elif results and all(tensor.dead for tensor in results):
            proceeds = True
        found = activation.earlier
        for step in loop.own_steps:
            outcome = outcomes[step.name]
            if outcome.faults or outcome.requirements or outcome.calls:
                found.append((step.name, outcome, Reach.LOOP))
        return Iteration(proceeds, following, results, found)


def _relaxed(ports: list[Port], outcomes: dict[str, Outcome]) -> TensorType:
    return reduce(TensorType.relax, [outcomes[name].outputs[port] for name, port in ports])
