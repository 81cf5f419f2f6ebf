"""Holding what shapelint claims of tensors against actual ones. It needs no TensorFlow."""

from collections.abc import Sequence
from typing import NamedTuple

from shapelint import Contract
from shapelint.types import Attained, Dim, Shape, TensorType, broadcast, range_of, substitute


class Actual(NamedTuple):
    """A tensor that is fed, or that a run gave."""

    shape: tuple[int, ...]
    ends: tuple[int, int] | None = None
    """The least and the greatest element of an integer tensor that has some."""

    @staticmethod
    def of(shape: Sequence[int], integers: Sequence[int] | None) -> "Actual":
        return Actual(tuple(shape), (min(integers), max(integers)) if integers else None)


Request = dict[str, Actual]
Sizes = dict[str, int]


def fits(contract: Contract, request: Request) -> Sizes | None:
    """The values of the contract's names, if the request is sure to fit it. It tells only the ends of its integers."""
    sizes: Sizes = {}
    for name, wanted in contract.inputs.items():
        if 0 in request[name].shape or contradicts(wanted.shape, request[name].shape, sizes):
            return None
    for name, wanted in contract.inputs.items():
        if wanted.ranges or wanted.vocabulary or (wanted.range and request[name].ends is None):
            return None
        if wanted.range and _lies_outside(request[name].ends, *(substitute(end, sizes) for end in wanted.range)):
            return None
    return sizes if all(holds(condition, sizes) for condition in contract.conditions) else None


def range_problem(tensor: TensorType, seen: Actual, sizes: Sizes) -> str | None:
    if seen.ends is None:
        return None
    elements = range_of(tensor).substitute(sizes)
    if _lies_outside(seen.ends, elements.low.value, elements.high.value):
        return "unsound range"
    for end, actual in zip(elements, seen.ends):
        if end.attained is Attained.ALWAYS and isinstance(end.value, int) and end.value != actual:
            return "end not attained"
    return None


def bind(shape: Shape, actual: tuple[int, ...], sizes: Sizes) -> bool:
    """Whether ``actual`` fits. A name that is met for the first time takes its size."""
    for dim, size in zip(shape, actual):
        if Shape(dim).symbols == {str(dim)}:
            sizes.setdefault(str(dim), size)
    return not any(
        isinstance(claim := substitute(dim, sizes), int) and claim != size for dim, size in zip(shape, actual)
    )


def contradicts(shape: Shape, actual: tuple[int, ...], sizes: Sizes) -> bool:
    return shape.rank is not None and (shape.rank != len(actual) or not bind(shape, actual, sizes))


def _lies_outside(ends: tuple[int, int], low: Dim, high: Dim) -> bool:
    return (isinstance(low, int) and ends[0] < low) or (isinstance(high, int) and ends[1] > high)


def holds(condition: str, sizes: Sizes) -> bool:
    try:
        return eval(condition, {"broadcast": broadcast}, dict(sizes))
    except ZeroDivisionError:
        return False
