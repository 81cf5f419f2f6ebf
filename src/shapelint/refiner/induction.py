"""What a counted loop makes of the sizes that grow by the same amount in every iteration.

The first iteration suggests a formula in the number of iterations so far, for each counter, dim and list length that
it changes. One more, from those formulas, confirms them by induction, and its condition tells when the loop ends.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, Generic, NamedTuple

from attrs import evolve, frozen

from shapelint.refiner.pushes import with_journals, with_pushes_known
from shapelint.rules.loops import Iteration, State, Trace
from shapelint.types import UNKNOWN, Condition, Dim, Shape, Symbol, SymbolKind, ge, maximum, minimum, substitute, symbol
from shapelint.types.conditions import Comparison, conjuncts

_MAX_ATTEMPTS = 3


class _Variable(NamedTuple):
    """A number in a loop's state that may be an induction variable."""

    tensor: int
    field: str
    """``"value"``, ``"dim"``, or one of a handle's counters."""
    axis: int = 0
    rank: int = 0


@frozen
class Induction(Generic[Trace]):
    """A loop that turned out to be counted."""

    counter: Symbol
    """How many iterations have gone before."""
    iteration: Iteration[Trace]
    """Any one iteration, in terms of the counter."""
    trips: Dim
    is_exact: bool
    """The body runs ``trips`` times. Otherwise that is the most, and the data may end the loop sooner."""


def induce(
    entry: State,
    second: State,
    invariant: State,
    iterate: Callable[[State], Iteration[Trace]],
    fresh: Callable[[], Dim],
    needs_counters: bool,
) -> Induction[Trace] | None:
    """Try to count a loop whose first two states are ``entry`` and ``second``.

    Unless the caller ``needs_counters``, that is worth a try only if a size grows.
    """
    starts = _numbers(entry)
    steps = _steps(starts, _numbers(second), lists_may_shrink=needs_counters)
    unchanging = frozenset[Symbol]().union(*[tensor.symbols for tensor in (*entry, *invariant)])
    for _ in range(_MAX_ATTEMPTS):
        if not steps or (not needs_counters and all(variable.field == "value" for variable in steps)):
            return None
        if (count := fresh()) is UNKNOWN:
            return None
        (counter,) = Shape(count).symbols
        formulas = {variable: starts[variable] + count * step for variable, step in steps.items()}
        state = _with_numbers(invariant, formulas)
        stacks = [each.tensor for each, formula in formulas.items() if each.field == "length" and formula == count]
        iteration = iterate(with_journals(state, stacks, counter) if needs_counters else state)
        parts = conjuncts(iteration.condition) if isinstance(iteration.condition, Condition) else ()
        limits = [trips for part in parts if (trips := _trip_count(part, counter, unchanging)) is not UNKNOWN]
        is_exact = len(limits) == len(parts)
        if not limits or not (is_exact or needs_counters):
            return None
        reached = _numbers(iteration.next_state)
        confirmed = {
            variable: step
            for variable, step in steps.items()
            if _are_same_formula(reached.get(variable, UNKNOWN), formulas[variable] + step)
        }
        if confirmed == steps:
            return Induction(
                counter, with_pushes_known(iteration, counter, unchanging), reduce(minimum, limits), is_exact
            )
        steps = confirmed
    return None


def _are_same_formula(a: Dim, b: Dim) -> bool:
    return a is not UNKNOWN and a == b


def _steps(first: dict[_Variable, Dim], second: dict[_Variable, Dim], lists_may_shrink: bool) -> dict[_Variable, Dim]:
    """What the first iteration adds to each number that it changes. A dim that shrinks would soon be negative."""
    steps = {}
    for variable, start in first.items():
        step = second.get(variable, UNKNOWN) - start
        may_shrink = variable.field == "value" or (lists_may_shrink and variable.field == "length")
        if step not in (0, UNKNOWN) and (may_shrink or ge(step, 0) is True):
            steps[variable] = step
    return steps


def _numbers(state: State) -> dict[_Variable, Dim]:
    found: dict[_Variable, Dim] = {}
    for index, tensor in enumerate(state):
        if rank := tensor.shape.rank:
            found.update({_Variable(index, "dim", axis, rank): dim for axis, dim in enumerate(tensor.shape)})
        elif tensor.handle:
            found.update({_Variable(index, name): getattr(tensor.handle, name) for name in tensor.handle.counters})
        elif tensor.value and tensor.dtype and tensor.dtype.is_integer:
            found[_Variable(index, "value")] = tensor.value[0]
    return found


def _with_numbers(state: State, numbers: dict[_Variable, Dim]) -> State:
    tensors = list(state)
    for variable, number in numbers.items():
        tensor = tensors[variable.tensor]
        if variable.field == "value":
            tensor = tensor._replace(value=(number,), range=None) if tensor.shape.rank == 0 else tensor
        elif variable.field == "dim":
            tensor = tensor._replace(shape=tensor.shape.replaced(variable.axis, number))
        elif tensor.handle:
            counter: dict[str, Any] = {variable.field: number}
            tensor = tensor._replace(handle=evolve(tensor.handle, **counter))
        tensors[variable.tensor] = tensor
    return tuple(tensors)


def _trip_count(condition: Condition, counter: Symbol, unchanging: frozenset[Symbol]) -> Dim:
    """The least count for which ``condition`` is false, if it has a slack that each iteration uses the same of."""
    if not isinstance(condition, Comparison) or condition.relation != ">=":
        return UNKNOWN
    if any(other.kind is SymbolKind.ITERATION and other != counter for other in condition.symbols - unchanging):
        return UNKNOWN
    slack = substitute(condition.difference, {counter: 0})
    loss = slack - substitute(condition.difference, {counter: 1})
    if ge(loss, 1) is not True or condition.difference != slack - loss * symbol(counter):
        return UNKNOWN
    return maximum(slack // loss + 1, 0)
