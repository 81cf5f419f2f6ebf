"""Requests that only just fit a contract: sizes at the ends of its conditions, and values at the ends of its ranges."""

import math
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from shapelint import Contract, ContractInput
from shapelint.types import substitute
from tools.differential.cases import Array
from tools.differential.claims import Sizes, bind, holds
from tools.differential.proofs import extremes
from tools.differential.proofs.views import Request

MAX_ELEMENTS = 300_000
_SMALL_SIZES = range(1, 13)
_TRIES_TO_FIT = 30


def draw(contract: Contract, typical: Request, count: int, random: Random) -> Iterator[tuple[Request, Sizes]]:
    """Up to ``count`` requests that fit, each with the values of the contract's names. The first is the plainest."""
    space = _SizeSpace(contract, typical, random)
    start = space.start()
    if start is None:
        return
    for index in range(count if contract.inputs else 1):
        # Some requests strain the sizes, some the values and some both, so that an example shows what matters.
        sizes = start if index % 2 == 0 else space.at_an_end(start)
        strain = 0 if index < 2 else 0.6
        request = dict(typical)
        for name, shape in space.shapes(sizes).items():
            choices = _choices(contract.inputs[name], sizes, typical[name].elements, random)
            if not choices:
                break
            request[name] = Array(shape, random.choice(choices[1:]) if random.random() < strain else choices[0])
        else:
            yield request, sizes


class _SizeSpace:
    """The values of a contract's names that meet its conditions, and whose inputs are small enough to run."""

    def __init__(self, contract: Contract, typical: Request, random: Random) -> None:
        self._contract = contract
        self._typical = typical
        self._random = random
        numbers = {int(number) for number in re.findall(r"\b\d+\b", " ".join(contract.conditions))}
        near = {number + step for number in numbers for step in (-1, 0, 1)}
        self._candidates = sorted({*_SMALL_SIZES, *extremes.LARGE_SIZES, *near} - {-1, 0})

    def shapes(self, sizes: Sizes) -> dict[str, tuple[int, ...]]:
        shapes = {}
        for name, wanted in self._contract.inputs.items():
            dims = [substitute(dim, sizes) for dim in wanted.shape]
            own = self._typical[name].shape
            shapes[name] = tuple(dim if isinstance(dim, int) else size for dim, size in zip(dims, own, strict=True))
        return shapes

    def _fit(self, sizes: Sizes) -> bool:
        is_small = all(math.prod(shape) <= MAX_ELEMENTS for shape in self.shapes(sizes).values())
        return is_small and all(holds(condition, sizes) for condition in self._contract.conditions)

    def start(self) -> Sizes | None:
        """The typical sizes if they fit, or else any that do."""
        sizes: Sizes = {}
        for name, wanted in self._contract.inputs.items():
            bind(wanted.shape, self._typical[name].shape, sizes)
        for _ in range(_TRIES_TO_FIT):
            if self._fit(sizes):
                return sizes
            sizes = {name: self._random.choice(self._candidates[: len(_SMALL_SIZES) + 2]) for name in sizes}
        return None

    def at_an_end(self, sizes: Sizes) -> Sizes:
        """Some of the names move, one after the other, to a value whose neighbour does not fit or is not tried."""
        names = self._random.sample(sorted(sizes), self._random.randint(min(len(sizes), 1), len(sizes)))
        for name in names:
            order = self._random.choice((sorted, sorted, self._descending, self._shuffled))(self._candidates)
            moved = (sizes | {name: size} for size in order)
            sizes = next(filter(self._fit, moved), sizes)
        return sizes

    def _descending(self, candidates: list[int]) -> list[int]:
        """Large requests are slow, so most stop short of the largest sizes."""
        ceiling = self._random.choice((_SMALL_SIZES[-1], _SMALL_SIZES[-1], 300, MAX_ELEMENTS))
        return [size for size in reversed(candidates) if size <= ceiling]

    def _shuffled(self, candidates: list[int]) -> list[int]:
        return self._random.sample(_SMALL_SIZES, len(_SMALL_SIZES))


def _choices(wanted: ContractInput, sizes: Sizes, typical: tuple[Any, ...], random: Random) -> list[tuple[Any, ...]]:
    """Elements that an input may hold: the typical ones, then some at the ends. There are none if nothing fits."""
    if wanted.features is not None:  # an empty string is a record without features
        return [] if any(feature.required for feature in wanted.features.values()) else [(b"",)] * 2
    ends = extremes.elements(wanted.dtype)
    typical = typical or ends[-1:]
    if wanted.range:
        least, most = extremes.limits(wanted.dtype) if wanted.dtype.is_integer else (-math.inf, math.inf)
        low, high = (end if isinstance(end, float) else substitute(end, sizes) for end in wanted.range)
        least = max(least, low) if isinstance(low, int | float) else least
        most = min(most, high) if isinstance(high, int | float) else most
        if least > most:
            return []
        typical = tuple(min(each, most) if each >= least else least for each in typical)
        ends = (least, most, *(each for each in ends if least < each < most))
    return [typical, *((end,) for end in ends), tuple(random.sample(ends, len(ends))), (*typical[:-1], ends[1])]
