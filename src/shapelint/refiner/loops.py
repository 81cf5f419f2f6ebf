"""The types of a loop's variables, for functional loops and dataflow loops alike.

There are three phases. The first iterations are *unrolled*, which gives the faults that only some iteration has, and
the exact result of a short loop. The rest are covered together by a *fixpoint*: the state is relaxed until the body no
longer changes it. What grows steadily in a counted loop is then recovered by *induction*.
"""

from __future__ import annotations

from collections.abc import Callable

from shapelint.refiner.budget import Budget
from shapelint.refiner.induction import counted_outputs
from shapelint.refiner.state import Walk
from shapelint.refiner.symbols import Origin
from shapelint.rules import Iteration, LoopSolution, Reach, State
from shapelint.rules.effects import Trace
from shapelint.types import MAYBE, relax_all

MAX_UNROLLED = 128
"""The most iterations of one loop that are followed one by one."""
_MAX_UNROLLED_STEPS = 20_000
_MAX_COUNTING_STEPS = 800
"""Iterations in which only counters change are followed for this many steps, in case one runs past an end."""
_MAX_COUNTING_BODY = 48


def solve_loop(
    entry: State, iterate: Callable[[State], Iteration[Trace]], walk: Walk, next_origin: Callable[[], Origin]
) -> LoopSolution[Trace]:
    with walk.budget.loop():
        unrolled = _unroll(entry, iterate, walk.budget)
        first, last = unrolled.iterations[0][0], unrolled.iterations[-1][0]
        if last.proceeds is False:
            return unrolled

        state = unrolled.last_state
        while (wider := relax_all(state, last.next_state)) != state:
            state = wider
            last = iterate(state)
        iterations = [*unrolled.iterations, (last, Reach.MAYBE)]
        outputs, invariant = _possible_outputs(iterations), relax_all(unrolled.invariant, state)

        def attempt(guess: State) -> Iteration[Trace]:
            nonlocal state
            state = guess
            return iterate(guess)

        if first.condition is not MAYBE and not walk.budget.is_spent:
            exact = counted_outputs(entry, first.next_state, invariant, attempt, lambda: walk.data_size(next_origin()))
            if exact:
                outputs = tuple(output.merge(other) or output for output, other in zip(outputs, exact))
        return LoopSolution(outputs, invariant, state, iterations)


def _unroll(entry: State, iterate: Callable[[State], Iteration[Trace]], budget: Budget) -> LoopSolution[Trace]:
    """Follow iterations one by one, until the loop ends or a further one would teach nothing."""
    state = invariant = entry
    iterations: list[tuple[Iteration[Trace], Reach]] = []
    reach, start = Reach.ALWAYS, budget.spent
    while True:
        before = budget.spent
        iteration = iterate(state)
        iterations.append((iteration, reach))
        if iteration.proceeds is None:
            reach = Reach.MAYBE

        is_certain, total_cost = reach is Reach.ALWAYS, budget.spent - start
        if iteration.proceeds is False or iteration.next_state == state or budget.is_spent:
            goes_on = False
        elif _without_values(iteration.next_state) == _without_values(state):
            is_cheap = budget.spent - before <= _MAX_COUNTING_BODY and total_cost <= _MAX_COUNTING_STEPS
            goes_on = is_certain and is_cheap
        else:
            goes_on = len(iterations) < 2 or (is_certain and total_cost < _MAX_UNROLLED_STEPS)
        if not goes_on or len(iterations) >= MAX_UNROLLED:
            return LoopSolution(_possible_outputs(iterations), invariant, state, iterations)
        state = iteration.next_state
        invariant = relax_all(invariant, state)


def _without_values(state: State) -> list[object]:
    """A state less what changes in every iteration without changing a shape, such as a counter."""
    return [(tensor.shape, tensor.handle and tensor.handle.summary()) for tensor in state]


def _possible_outputs(iterations: list[tuple[Iteration[Trace], Reach]]) -> State:
    """All that the loop may end with. The last iteration counts even if it goes on, so that there is a type."""
    outputs = iterations[-1][0].outputs
    for iteration, _ in iterations[:-1]:
        if iteration.proceeds is not True:
            outputs = relax_all(outputs, iteration.outputs)
    return outputs
