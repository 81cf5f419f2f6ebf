"""The types of a loop's variables, for functional loops and dataflow loops alike.

The first iterations are followed one by one, as far as that teaches something. They give the faults that only some
iteration has, and the exact result of a short loop. The rest are covered together, by relaxing the state until the
body no longer changes it. What grows steadily in a counted loop is then recovered by induction.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

from attrs import frozen

from shapelint.refiner.induction import State, counted_results
from shapelint.refiner.outcome import Reach
from shapelint.types import MAYBE, Truth, relax_all

if TYPE_CHECKING:
    from shapelint.refiner.engine import Engine

MAX_UNROLLED = 128
"""The most iterations of one loop that are followed one by one."""
_SMALL_BODY = 48
_COUNTING_STEPS = 800
"""Iterations in which only counters change are followed in bodies of a few steps, for this many steps in all."""

_Trace = TypeVar("_Trace")


class Budget:
    """Counts the steps inferred. Past a multiple of the graph's size, loops and calls settle for less precision."""

    def __init__(self, node_count: int) -> None:
        self.spent = 0
        self._counting = 0
        self._limit = 20_000 + 20 * node_count

    @property
    def is_spent(self) -> bool:
        return self.spent > self._limit

    @property
    def allows_unrolling(self) -> bool:
        return self.spent < self._limit // 2

    def allows_counting(self, cost: int) -> bool:
        """Whether to follow an iteration that changes no shape, in case a counter runs past the end of something."""
        self._counting += cost * (cost <= _SMALL_BODY)
        return cost <= _SMALL_BODY and self._counting <= _COUNTING_STEPS


@frozen
class Iteration(Generic[_Trace]):
    """One test of the condition and one run of the body, from some state."""

    condition: Truth
    following: State
    results: State
    """What the loop gives if it ends here."""
    trace: _Trace

    @property
    def proceeds(self) -> bool | None:
        """What the condition gives, if that is decided."""
        return self.condition if isinstance(self.condition, bool) else None


@frozen
class Solution(Generic[_Trace]):
    results: State
    cover: State
    """A state that covers the start of every iteration."""
    last: State
    """The state that the body was last inferred from."""
    iterations: list[tuple[Iteration[_Trace], Reach]]
    """Those to report on, each with how sure it is that its condition is tested."""


def solve_loop(entry: State, iterate: Callable[[State], Iteration[_Trace]], engine: Engine) -> Solution[_Trace]:
    budget = engine.budget
    state = cover = entry
    iterations: list[tuple[Iteration[_Trace], Reach]] = []
    reach = Reach.ALWAYS
    while True:
        spent_before = budget.spent
        iteration = iterate(state)
        iterations.append((iteration, reach))
        if iteration.proceeds is False:
            return Solution(_results(iterations), cover, state, iterations)
        if iteration.proceeds is None:
            reach = Reach.MAYBE
        limit = MAX_UNROLLED if reach is Reach.ALWAYS and budget.allows_unrolling else 1 if budget.is_spent else 2
        if len(iterations) >= limit or iteration.following == state:
            break
        is_steady = _outline(iteration.following) == _outline(state)
        if is_steady and not (reach is Reach.ALWAYS and budget.allows_counting(budget.spent - spent_before)):
            break
        state = iteration.following
        cover = relax_all(cover, state)

    while (wider := relax_all(state, iteration.following)) != state:
        state = wider
        iteration = iterate(state)
    iterations.append((iteration, Reach.MAYBE))
    results, cover, first = _results(iterations), relax_all(cover, state), iterations[0][0]

    def attempt(guess: State) -> tuple[Truth, State, State]:
        nonlocal state
        state, trial = guess, iterate(guess)
        return trial.condition, trial.following, trial.results

    may_be_counted = first.condition is not MAYBE and not budget.is_spent
    if may_be_counted and (exact := counted_results(entry, first.following, cover, attempt, engine.symbols)):
        results = tuple(result.merge(other) or result for result, other in zip(results, exact))
    return Solution(results, cover, state, iterations)


def _outline(state: State) -> list[object]:
    """A state less the values of its tensors, such as counters, which change without changing any shape."""
    return [(tensor.shape, tensor.handle and tensor.handle._replace(slots=None)) for tensor in state]


def _results(iterations: list[tuple[Iteration[_Trace], Reach]]) -> State:
    """All that the loop may end with. The last iteration stands in for one that never ends."""
    results = iterations[-1][0].results
    for iteration, _ in iterations[:-1]:
        if iteration.proceeds is not True:
            results = relax_all(results, iteration.results)
    return results
