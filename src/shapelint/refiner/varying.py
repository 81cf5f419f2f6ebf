"""Bounds on the sizes that a loop changes by no steady step, as one does that halves a tensor until it is small.

They come from one iteration that stands for all: a size that it never lowers stays above its first value, and so on.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from shapelint.refiner.symbols import Extent, extent_facts
from shapelint.rules.loops import Iteration, State
from shapelint.types import UNKNOWN, Dim, Shape, Symbol, TensorType, ge, le, minimum, negation
from shapelint.types.facts import Facts

_Place = tuple[int, int]
"""A tensor among several, and one of its axes."""


class VaryingSizes(NamedTuple):
    in_state: Mapping[_Place, Extent] = {}
    """What holds at the start of every iteration."""
    in_outputs: Mapping[_Place, Extent] = {}


def has_varying_sizes(state: State) -> bool:
    return UNKNOWN in _sizes(state).values()


def bound_varying_sizes(
    entry: State, state: State, named: State, iteration: Iteration[Any], given: Facts, extents: Mapping[Symbol, Extent]
) -> VaryingSizes:
    """``state`` covers all iterations. ``iteration`` is from ``named``, which has a symbol for each unknown size."""
    firsts, befores, afters = _sizes(entry), _sizes(named), _sizes(iteration.next_state)
    in_state, at_the_end = {}, {}
    for place in (place for place, dim in _sizes(state).items() if dim is UNKNOWN):
        first, before, after = (sizes.get(place, UNKNOWN) for sizes in (firsts, befores, afters))
        if UNKNOWN in (first, before, after):
            continue
        inside = given.assuming(iteration.condition, *extent_facts(Shape(after).symbols, extents))
        most = first if inside.proves(le(after, before)) else UNKNOWN
        if (extent := Extent(_least(first, before, after, inside), most)) != Extent():
            in_state[place] = extent
            at_the_end[before] = _capped(extent, Facts([negation(iteration.condition)]).bounds(before)[1])
    outputs = _sizes(iteration.outputs).items()
    return VaryingSizes(in_state, {place: at_the_end[dim] for place, dim in outputs if dim in at_the_end})


def _least(first: Dim, before: Dim, after: Dim, inside: Facts) -> Dim:
    if inside.proves(ge(after, before)):
        return first
    if 1 <= (floor := inside.bounds(after)[0]) < math.inf:
        return minimum(first, int(floor))
    return minimum(first, 1) if inside.assuming(ge(before, 1)).proves(ge(after, 1)) else 0


def _capped(extent: Extent, ceiling: float) -> Extent:
    if not math.isfinite(ceiling):
        return extent
    return extent._replace(most=int(ceiling) if extent.most is UNKNOWN else minimum(extent.most, int(ceiling)))


def with_sizes(state: State, size_at: Callable[[_Place], Dim]) -> State:
    """``state``, with what ``size_at`` gives for each size that is unknown."""

    def filled(index: int, tensor: TensorType) -> TensorType:
        if tensor.shape.rank is None or UNKNOWN not in tensor.shape:
            return tensor
        dims = [size_at((index, axis)) if dim is UNKNOWN else dim for axis, dim in enumerate(tensor.shape)]
        return tensor._replace(shape=Shape.of(dims))

    return tuple(filled(index, tensor) for index, tensor in enumerate(state))


def _sizes(state: State) -> dict[_Place, Dim]:
    ranked = ((index, tensor.shape) for index, tensor in enumerate(state) if tensor.shape.rank)
    return {(index, axis): dim for index, shape in ranked for axis, dim in enumerate(shape)}
