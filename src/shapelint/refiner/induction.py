"""What a counted loop makes of the sizes that grow by the same amount in every iteration.

The first iteration suggests a formula in the number of iterations so far, for each counter, dim and list length that
it changes. One more, from those formulas, confirms them by induction, and its condition tells when the loop ends.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from shapelint.refiner.symbols import Symbols
from shapelint.types.conditions import Comparison, Junction, Truth, ge
from shapelint.types.dims import UNKNOWN, Dim, maximum, minimum, substitute
from shapelint.types.shape import is_made_up
from shapelint.types.tensor import TensorType

State = tuple[TensorType, ...]

_MAX_ATTEMPTS = 3


class _Place(NamedTuple):
    """Where a state holds a number."""

    variable: int
    field: str
    axis: int = 0


def _numbers(state: State) -> dict[_Place, Dim]:
    found: dict[_Place, Dim] = {}
    for index, (dtype, shape, value, handle, _) in enumerate(state):
        if shape.rank:
            found.update({_Place(index, f"dim of {shape.rank}", axis): dim for axis, dim in enumerate(shape)})
        elif handle and handle.kind == "list":
            found[_Place(index, "length")] = handle.length
        elif value and dtype and dtype.is_integer:
            found[_Place(index, "value")] = value[0]
    return found


def _with_numbers(state: State, numbers: dict[_Place, Dim]) -> State:
    tensors = list(state)
    for (index, field, axis), number in numbers.items():
        tensor = tensors[index]
        if field == "value":
            tensor = tensor._replace(value=(number,)) if tensor.shape.rank == 0 else tensor
        elif field == "length":
            tensor = tensor._replace(handle=tensor.handle and tensor.handle._replace(length=number))
        else:
            tensor = tensor._replace(shape=tensor.shape.replaced(axis, number))
        tensors[index] = tensor
    return tuple(tensors)


def counted_results(
    entry: State, second: State, cover: State, iterate: Callable[[State], tuple[Truth, State, State]], symbols: Symbols
) -> State | None:
    """The results of a loop whose first two states are ``entry`` and ``second``, if it turns out to be counted.

    ``cover`` holds at the start of every iteration. From a state, ``iterate`` gives the condition, the next state,
    and the results if the loop ends there.
    """
    starts, seconds = _numbers(entry), _numbers(second)
    steps = {
        place: step
        for place, start in starts.items()
        if (step := seconds.get(place, UNKNOWN) - start) not in (0, UNKNOWN)
        and (place.field == "value" or ge(step, 0) is True)
    }
    for _ in range(_MAX_ATTEMPTS):
        if all(place.field == "value" for place in steps):
            break
        count = symbols.fresh()
        formulas = {place: starts[place] + count * step for place, step in steps.items()}
        condition, following, results = iterate(_with_numbers(cover, formulas))
        if (trips := _trips(condition, count)) is UNKNOWN:
            break
        reached = _numbers(following)
        confirmed = {p: step for p, step in steps.items() if reached.get(p) == formulas[p] + step is not UNKNOWN}
        if confirmed == steps:
            return tuple(result.substitute({str(count): trips}) for result in results)
        steps = confirmed
    return None


def _trips(condition: Truth, count: Dim) -> Dim:
    """The least ``count`` for which ``condition`` is false."""
    if isinstance(condition, Junction) and condition.word == "and":
        return reduce(minimum, [_trips(part, count) for part in condition.parts])
    if not isinstance(condition, Comparison) or condition.relation != ">=":
        return UNKNOWN
    name = str(count)
    slack = substitute(condition.difference, {name: 0})
    loss = slack - substitute(condition.difference, {name: 1})
    # A size that was made up after `count` is another in each iteration.
    varies = any(is_made_up(other) and int(other[1:]) > int(name[1:]) for other in condition.symbols)
    if varies or not isinstance(loss, int) or loss <= 0 or condition.difference != slack - loss * count:
        return UNKNOWN
    return maximum(slack // loss + 1, 0)
