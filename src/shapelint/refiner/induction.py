"""What a counted loop makes of the sizes that grow by the same amount in every iteration.

The first iteration suggests a formula in the number of iterations so far, for each counter, dim and list length that
it changes. One more, from those formulas, confirms them by induction, and its condition tells when the loop ends.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Literal, NamedTuple

from shapelint.rules import Iteration, State
from shapelint.rules.effects import Trace
from shapelint.types import UNKNOWN, Dim, Symbol, SymbolKind, Truth, ge, maximum, minimum, substitute
from shapelint.types.conditions import Comparison, Junction

_MAX_ATTEMPTS = 3


class _Variable(NamedTuple):
    """A number in a loop's state that may be an induction variable."""

    tensor: int
    field: Literal["value", "length", "dim"]
    axis: int = 0
    rank: int = 0


def counted_outputs(
    entry: State,
    second: State,
    invariant: State,
    iterate: Callable[[State], Iteration[Trace]],
    fresh: Callable[[], Dim],
) -> State | None:
    """The outputs of a loop whose first two states are ``entry`` and ``second``, if it turns out to be counted."""
    starts = _numbers(entry)
    steps = _steps(starts, _numbers(second))
    unchanging = frozenset[Symbol]().union(*[tensor.symbols for tensor in invariant])
    for _ in range(_MAX_ATTEMPTS):
        if all(variable.field == "value" for variable in steps):
            return None
        count = fresh()
        formulas = {variable: starts[variable] + count * step for variable, step in steps.items()}
        iteration = iterate(_with_numbers(invariant, formulas))
        trips = _trip_count(iteration.condition, count, unchanging)
        if trips is UNKNOWN:
            return None
        reached = _numbers(iteration.next_state)
        confirmed = {
            variable: step
            for variable, step in steps.items()
            if _are_same_formula(reached.get(variable, UNKNOWN), formulas[variable] + step)
        }
        if confirmed == steps:
            return tuple(output.substitute({str(count): trips}) for output in iteration.outputs)
        steps = confirmed
    return None


def _are_same_formula(a: Dim, b: Dim) -> bool:
    return a is not UNKNOWN and a == b


def _steps(first: dict[_Variable, Dim], second: dict[_Variable, Dim]) -> dict[_Variable, Dim]:
    """What the first iteration adds to each number that it changes. A size that shrinks would soon be negative."""
    steps = {}
    for variable, start in first.items():
        step = second.get(variable, UNKNOWN) - start
        if step not in (0, UNKNOWN) and (variable.field == "value" or ge(step, 0) is True):
            steps[variable] = step
    return steps


def _numbers(state: State) -> dict[_Variable, Dim]:
    found: dict[_Variable, Dim] = {}
    for index, tensor in enumerate(state):
        if rank := tensor.shape.rank:
            found.update({_Variable(index, "dim", axis, rank): dim for axis, dim in enumerate(tensor.shape)})
        elif tensor.handle and tensor.handle.grows_in_loops:
            found[_Variable(index, "length")] = tensor.handle.length
        elif tensor.value and tensor.dtype and tensor.dtype.is_integer:
            found[_Variable(index, "value")] = tensor.value[0]
    return found


def _with_numbers(state: State, numbers: dict[_Variable, Dim]) -> State:
    tensors = list(state)
    for variable, number in numbers.items():
        tensor = tensors[variable.tensor]
        if variable.field == "value":
            tensor = tensor._replace(value=(number,)) if tensor.shape.rank == 0 else tensor
        elif variable.field == "length":
            tensor = tensor._replace(handle=tensor.handle and tensor.handle._replace(length=number))
        else:
            tensor = tensor._replace(shape=tensor.shape.replaced(variable.axis, number))
        tensors[variable.tensor] = tensor
    return tuple(tensors)


def _trip_count(condition: Truth, count: Dim, unchanging: frozenset[Symbol]) -> Dim:
    """The least ``count`` for which ``condition`` is false, if that falls by a fixed amount in each iteration."""
    if isinstance(condition, Junction) and condition.word == "and":
        return reduce(minimum, [_trip_count(part, count, unchanging) for part in condition.parts])
    if not isinstance(condition, Comparison) or condition.relation != ">=":
        return UNKNOWN
    name = str(count)
    if any(other.kind is SymbolKind.ITERATION and other != name for other in condition.symbols - unchanging):
        return UNKNOWN
    slack = substitute(condition.difference, {name: 0})
    loss = slack - substitute(condition.difference, {name: 1})
    if not isinstance(loss, int) or loss <= 0 or condition.difference != slack - loss * count:
        return UNKNOWN
    return maximum(slack // loss + 1, 0)
