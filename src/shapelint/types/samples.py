"""Dims and conditions at a fixed batch of sample sizes.

Most questions that a simplifier asks have the answer no, which a search is slow to give up on and one counterexample
settles. A symbol's samples follow from its name and bounds alone, so every formula is evaluated only once.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import TypeAlias
from zlib import crc32

from shapelint.types.conditions import Comparison, Junction, Truth
from shapelint.types.dims import Atom, Dim
from shapelint.types.symbols import Symbol

SAMPLE_COUNT = 96
Samples: TypeAlias = int
"""A set of samples, with a bit for each."""
ALL: Samples = (1 << SAMPLE_COUNT) - 1

_OFFSETS = (0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 9, 11, 14, 15, 23, 31, 47, 63, 95, 191)
"""Small sizes are where formulas bend. From a least size of 1, the larger offsets give multiples of much."""
_SHARED_SAMPLES = 24
"""In these all symbols have one offset, so that some samples survive a fact which equates sizes."""

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "//": lambda a, b: a // b if b else 0,
    "min": min,
    "max": max,
    "broadcast": lambda a, b: b if a == 1 else a,
}
_RELATIONS = {"==": operator.eq, "!=": operator.ne, ">=": operator.ge}


@lru_cache(maxsize=65536)
def where_true(truth: Truth) -> Samples:
    """The samples at which ``truth`` holds. One that cannot be stated holds at none."""
    if isinstance(truth, Junction):
        return reduce(operator.and_ if truth.word == "and" else operator.or_, map(where_true, truth.parts))
    if isinstance(truth, Comparison):
        return _where(truth.difference, truth.relation)
    return ALL if truth is True else 0


@lru_cache(maxsize=65536)
def where_negative(dim: Dim) -> Samples:
    return ALL ^ _where(dim, ">=")


def _where(dim: Dim, relation: str) -> Samples:
    holds = _RELATIONS[relation]
    return int("".join(["1" if holds(value, 0) else "0" for value in _values(dim)]), 2)


@lru_cache(maxsize=4096)
def _values(dim: Dim) -> list[int]:
    if isinstance(dim, int):
        return [dim] * SAMPLE_COUNT
    total = [dim.constant] * SAMPLE_COUNT
    for (first, *others), coefficient in dim.terms:
        term = _values_of_atom(first)
        for atom in others:
            term = list(map(operator.mul, term, _values_of_atom(atom)))
        total = [so_far + coefficient * value for so_far, value in zip(total, term)]
    return total


@lru_cache(maxsize=4096)
def _values_of_atom(atom: Atom) -> list[int]:
    if atom.symbol:
        return _values_of_symbol(atom.symbol)
    combine = _OPERATORS[atom.operator]
    return reduce(lambda a, b: list(map(combine, a, b)), map(_values, atom.args))


def _values_of_symbol(name: Symbol) -> list[int]:
    draws = (crc32(f"{index * index} {name}".encode()) >> index % 16 for index in range(_SHARED_SAMPLES, SAMPLE_COUNT))
    offsets = [*_OFFSETS[:_SHARED_SAMPLES], *(_OFFSETS[draw % len(_OFFSETS)] for draw in draws)]
    least = name.least if math.isfinite(name.least) else min(name.greatest, 0) - len(_OFFSETS) // 4
    return [int(min(least + offset, name.greatest)) for offset in offsets]
