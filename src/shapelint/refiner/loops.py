"""The types of a loop's variables, for functional loops and dataflow loops alike.

There are three phases. The first iterations are *unrolled*, which gives the faults that only some iteration has, and
the exact result of a short loop. The rest are covered together by a *fixpoint*: the state is relaxed until the body no
longer changes it. What grows steadily in a counted loop is then recovered by *induction*.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Generic

from attrs import evolve

from shapelint.refiner.budget import Budget
from shapelint.refiner.induction import Induction, induce
from shapelint.refiner.proving import with_simplified_shape
from shapelint.refiner.pushes import has_stacks, with_elements_of
from shapelint.refiner.state import Walk
from shapelint.refiner.symbols import Extent, Origin
from shapelint.refiner.varying import VaryingSizes, bound_varying_sizes, has_varying_sizes, with_sizes
from shapelint.rules import Reach
from shapelint.rules.loops import Iteration, LoopSolution, State, Trace, Visit
from shapelint.rules.reach import Trips, guard_with
from shapelint.types import (
    MAYBE,
    UNKNOWN,
    Dim,
    Shape,
    SymbolKind,
    TensorType,
    ValueRange,
    bounds,
    is_data_dependent,
    known_range,
    lt,
    range_of,
    relax_all,
)
from shapelint.types.facts import Facts

MAX_UNROLLED = 128
"""The most iterations of one loop that are followed one by one."""
_MAX_UNROLLED_STEPS = 20_000
_MAX_COUNTING_STEPS = 800
"""Iterations in which only counters change are followed for this many steps, in case one runs past an end."""
_MAX_COUNTING_BODY = 48
_UNBOUNDED = Extent()


def solve_loop(
    entry: State, iterate: Callable[[State], Iteration[Trace]], walk: Walk, next_origin: Callable[[], Origin]
) -> LoopSolution[Trace]:
    solver = _Solver(entry, iterate, walk, next_origin)
    with walk.budget.loop():
        solution = solver.solve()
    return solver.with_final_sizes(solution)


class _Solver(Generic[Trace]):
    def __init__(
        self, entry: State, iterate: Callable[[State], Iteration[Trace]], walk: Walk, next_origin: Callable[[], Origin]
    ) -> None:
        self._entry = entry
        self._iterate = iterate
        self._walk = walk
        self._next_origin = next_origin
        self._is_proving = walk.assumptions is not None
        self._last_state = self._last_named_state = entry
        self._varying = VaryingSizes()

    def solve(self) -> LoopSolution[Trace]:
        visits, invariant = _unroll(self._entry, self._run, self._walk.budget)
        first, last, state = visits[0].iteration, visits[-1].iteration, self._last_state
        if last.proceeds is False:
            visits = [evolve(visit, trips=Trips(1, is_exact=visit.reach is Reach.ALWAYS)) for visit in visits]
            outputs = _possible_outputs(visits)
            if self._is_proving and len(visits) > 2 and has_stacks(self._entry, outputs):
                outputs = self._with_pushes(outputs, visits[:-1], invariant)
            return LoopSolution(outputs, invariant, self._last_state, visits, ends=True)

        # A fixpoint loses the sizes that depend on a counter, so a proof first tries to do without one.
        if self._is_proving and (solution := self._guess(visits, invariant)):
            return solution

        last = self._fixpoint(state, last)
        invariant = relax_all(invariant, self._last_state)
        if self._is_proving and has_varying_sizes(invariant) and not self._walk.budget.is_spent:
            last = self._with_bounded_sizes(last, invariant)
        shrinks = self._is_proving and _shrinks(self._last_named_state, last)
        covering = Visit(last, Reach.MAYBE, guard_with(visits[-1].guard, MAYBE), Trips(UNKNOWN))
        if counted := self._induce(first, invariant):
            return self._counted(counted, visits, invariant, covering)
        visits.append(covering)
        return LoopSolution(_possible_outputs(visits), invariant, self._last_state, visits, ends=shrinks)

    def with_final_sizes(self, solution: LoopSolution[Trace]) -> LoopSolution[Trace]:
        """``solution``, with what is known of the sizes that its outputs have lost."""
        extents = self._varying.in_outputs
        outputs = with_sizes(solution.outputs, lambda at: self._fresh(extents[at]) if at in extents else UNKNOWN)
        return evolve(solution, outputs=outputs)

    def _with_bounded_sizes(self, last: Iteration[Trace], invariant: State) -> Iteration[Trace]:
        """The ``last`` iteration of a fixpoint anew, with bounds on the sizes that vary."""
        state = self._last_state
        if state == invariant:
            return self._run(state) if self._finds_bounds(last) else last
        with self._walk.store.muted():
            self._finds_bounds(self._run(invariant))
        return self._run(state)

    def _finds_bounds(self, iteration: Iteration[Trace]) -> bool:
        """``iteration`` must be the last that was run, and stand for all. False if it teaches nothing new."""
        if self._varying.in_state or (facts := self._walk.assumptions) is None:
            return False
        states = (self._entry, self._last_state, self._last_named_state)
        self._varying = bound_varying_sizes(*states, iteration, facts, self._walk.extents)
        return bool(self._varying.in_state)

    def _guess(self, visits: list[Visit[Trace]], invariant: State) -> LoopSolution[Trace] | None:
        """The solution, if the states so far already cover all the others and the loop is counted.

        A range first gets the chance to stay within what it has been so far, as the tokens of a decoder do.
        """
        named_state = self._last_named_state
        widest = tuple(map(_widened, invariant, visits[-1].iteration.next_state))
        states = [self._entry, *(visit.iteration.next_state for visit in visits)]
        guess = tuple(map(_with_range_of_all, widest, zip(*states)))
        while counted := self._induce(visits[0].iteration, guess):
            holds = list(map(_covers, guess, counted.iteration.next_state))
            if all(holds):
                if self._finds_bounds(counted.iteration):
                    counted = self._induce(visits[0].iteration, guess) or counted
                return self._counted(counted, visits, guess, None)
            wider = tuple(narrow if held else wide for narrow, wide, held in zip(guess, widest, holds))
            if wider == guess:
                break
            guess = wider
        self._last_named_state = named_state
        return None

    def _with_pushes(self, outputs: State, visits: list[Visit[Trace]], invariant: State) -> State:
        """The outputs of a loop that was followed to its end. Only induction tells its lists' elements apart."""
        with self._walk.store.muted():
            counted = self._guess(visits, invariant)
        return tuple(map(with_elements_of, outputs, counted.outputs)) if counted else outputs

    def _run(self, state: State) -> Iteration[Trace]:
        self._last_state = state
        if (facts := self._walk.assumptions) is None:
            return self._iterate(state)
        # A size that varies between iterations has one value within each, which the body's nodes agree about.
        named = with_sizes(state, lambda at: self._fresh(self._varying.in_state.get(at, _UNBOUNDED)))
        self._last_named_state = named
        iteration = self._iterate(named)
        if isinstance(iteration.condition, bool):
            return iteration
        inside = facts.assuming(iteration.condition)
        next_state = tuple(
            after if after.shape == before.shape else with_simplified_shape(after, inside)
            for before, after in zip(named, iteration.next_state)
        )
        return evolve(iteration, next_state=next_state)

    def _fresh(self, extent: Extent = _UNBOUNDED) -> Dim:
        return extent.least if extent.least == extent.most else self._walk.data_size(self._next_origin(), extent)

    def _fixpoint(self, state: State, iteration: Iteration[Trace]) -> Iteration[Trace]:
        """The iteration from a state that covers all the later ones, given the ``iteration`` from ``state``."""
        self._last_state = state
        while (wider := tuple(map(_widened, state, iteration.next_state))) != state:
            state = wider
            iteration = self._run(state)
        return iteration

    def _induce(self, first: Iteration[Trace], invariant: State) -> Induction[Trace] | None:
        if self._walk.budget.is_spent:
            self._walk.limits_reached["loops are nested too deeply to follow their iterations"] = None
            return None
        if first.condition is MAYBE:
            return None
        return induce(self._entry, first.next_state, invariant, self._run, self._fresh, needs_counters=self._is_proving)

    def _counted(
        self, counted: Induction[Trace], visits: list[Visit[Trace]], invariant: State, covering: Visit[Trace] | None
    ) -> LoopSolution[Trace]:
        """``covering`` is the iteration at the fixpoint, if one was needed."""
        trips = counted.trips
        if not counted.is_exact:
            certain = sum(visit.reach is Reach.ALWAYS and visit.iteration.proceeds is True for visit in visits)
            trips = self._walk.data_size(self._next_origin(), Extent(certain, counted.trips))
        outputs = tuple(output.substitute({counted.counter: trips}) for output in counted.iteration.outputs)
        if covering:
            relaxed = _possible_outputs([*visits, covering])
            outputs = tuple(output.merge(exact) or output for output, exact in zip(relaxed, outputs))
        if self._is_proving or not covering:  # the iteration with a symbolic counter covers all, and says more
            self._walk.extents[counted.counter] = Extent(0, counted.trips, is_counter=True)
            all_trips = Trips(counted.trips, counted.is_exact, counted.counter)
            covering = Visit(counted.iteration, Reach.MAYBE, (), all_trips)
        return LoopSolution(outputs, invariant, self._last_state, [*visits, covering], ends=True)


def _unroll(
    entry: State, iterate: Callable[[State], Iteration[Trace]], budget: Budget
) -> tuple[list[Visit[Trace]], State]:
    """Follow iterations one by one, until the loop ends or a further one would teach nothing.

    The second result covers the states that they started from.
    """
    state = invariant = entry
    visits: list[Visit[Trace]] = []
    reach, start = Reach.ALWAYS, budget.spent
    while True:
        before = budget.spent
        iteration = iterate(state)
        visits.append(Visit(iteration, reach, visits[-1].body_guard if visits else ()))
        if iteration.proceeds is None:
            reach = Reach.MAYBE

        is_certain, total_cost = reach is Reach.ALWAYS, budget.spent - start
        if iteration.proceeds is False or iteration.next_state == state or budget.is_spent:
            goes_on = False
        elif _without_values(iteration.next_state) == _without_values(state):
            is_cheap = budget.spent - before <= _MAX_COUNTING_BODY and total_cost <= _MAX_COUNTING_STEPS
            goes_on = is_certain and is_cheap
        else:
            goes_on = len(visits) < 2 or (is_certain and total_cost < _MAX_UNROLLED_STEPS)
        if not goes_on or len(visits) >= MAX_UNROLLED:
            return visits, invariant
        state = iteration.next_state
        invariant = relax_all(invariant, state)


def _shrinks(state: State, iteration: Iteration[Trace]) -> bool:
    """Whether some size is less after every iteration that starts from ``state``. That cannot go on for ever."""
    facts = Facts([iteration.condition])
    pairs = [(a.shape, b.shape) for a, b in zip(state, iteration.next_state) if a.shape.rank == b.shape.rank]
    sizes = [sizes for before, after in pairs if before.rank for sizes in zip(before, after)]
    return any(facts.proves(lt(after, before)) for before, after in sizes)


def _widened(before: TensorType, after: TensorType) -> TensorType:
    """Relax a loop's variable. A counter that loses its value keeps the end of its range that it moves away from."""
    wider = before.relax(after)
    if wider.value is None and before.value and after.value and wider.dtype and wider.dtype.is_integer:
        return wider._replace(range=known_range(range_of(before).widened(range_of(after))))
    return wider


def _with_range_of_all(covering: TensorType, tensors: Sequence[TensorType]) -> TensorType:
    """``covering``, with the bounds of all of ``tensors`` where it has lost one. A scalar is left to induction."""
    is_open = UNKNOWN in (end.value for end in range_of(covering))
    if not (is_open and covering.dtype and covering.dtype.is_integer and covering.shape.rank and not covering.value):
        return covering
    hull = reduce(ValueRange.union, map(range_of, tensors))
    low, high = (_for_any_data(end.value, side) for side, end in enumerate(hull))
    return covering._replace(range=known_range(ValueRange.between(low, high)))


def _for_any_data(end: Dim, side: int) -> Dim:
    """The lower (0) or the upper (1) end of a range, as a bound that does not depend on what an iteration drew."""
    if not any(map(is_data_dependent, Shape(end).symbols)):
        return end
    bound = bounds(end)[side]
    if math.isfinite(bound):
        return int(bound)
    return UNKNOWN if any(name.kind is SymbolKind.ITERATION for name in Shape(end).symbols) else end


def _covers(state: TensorType, following: TensorType) -> bool:
    """Whether a loop's variable stays within a type."""
    limits = state.range if state.value is None else None
    if isinstance(limits, ValueRange) and limits.union(range_of(following)).weakened() == limits:
        state, following = state._replace(range=None), following._replace(range=None, value=None)
    return _widened(state, following) == state


def _without_values(state: State) -> list[object]:
    """A state less what changes in every iteration without changing a shape, such as a counter."""
    return [(tensor.shape, tensor.handle and tensor.handle.summary()) for tensor in state]


def _possible_outputs(visits: list[Visit[Trace]]) -> State:
    """All that the loop may end with. The last iteration counts even if it goes on, so that there is a type."""
    outputs = visits[-1].iteration.outputs
    for visit in visits[:-1]:
        if visit.iteration.proceeds is not True:
            outputs = relax_all(outputs, visit.iteration.outputs)
    return outputs
