"""The exact set of values of one size that satisfy a condition.

A condition over one symbol, built from sums, division by numbers, minima, maxima and broadcasts, is piecewise linear
on each residue class of the size modulo its divisors. So its solutions are, for each residue, a few intervals.
"""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

from shapelint.types.conditions import Condition
from shapelint.types.dims import MAX_INT, Dim, as_division, substitute
from shapelint.types.rewriting import comparisons_of

MAX_PERIOD = 256
_MAX_ALTERNATIVES = 6

_Spans = tuple[tuple[int, int], ...]
"""Closed intervals, disjoint and in order. One that ends near `MAX_INT` has no end."""


class SizeSet(NamedTuple):
    classes: tuple[_Spans, ...] = (((0, MAX_INT),),)
    """For each residue modulo their number, the intervals in which the sizes with that residue are members."""

    @staticmethod
    def between(low: float, high: float) -> SizeSet:
        """All the sizes from ``low`` to ``high``, which may be infinite."""
        return SizeSet((((int(max(low, 0)), int(min(high, MAX_INT))),),))

    @property
    def is_empty(self) -> bool:
        return not any(self.classes)

    @property
    def greatest(self) -> int | None:
        """The last member; ``None`` if there is no end to them."""
        last = max((high for spans in self.classes for _, high in spans), default=0)
        return last if last < MAX_INT - self.period else None

    @property
    def period(self) -> int:
        return len(self.classes)

    @property
    def cardinality(self) -> int:
        return sum((high - low) // self.period + 1 for spans in self.classes for low, high in spans)

    def intersection(self, other: SizeSet) -> SizeSet:
        period = math.lcm(self.period, other.period)
        pairs = ((self.classes[r % self.period], other.classes[r % other.period]) for r in range(period))
        overlaps = ([(max(a, c), min(b, d)) for a, b in mine for c, d in theirs] for mine, theirs in pairs)
        return SizeSet(tuple(_tightened(spans, residue, period) for residue, spans in enumerate(overlaps)))

    def at_least(self, size: int) -> int | None:
        """The least member that is ``size`` or more."""
        return min(
            (low for spans in self.intersection(SizeSet.between(size, MAX_INT)).classes for low, _ in spans),
            default=None,
        )

    def at_most(self, size: int) -> int | None:
        """The greatest member that is ``size`` or less."""
        return max(
            (high for spans in self.intersection(SizeSet.between(0, size)).classes for _, high in spans), default=None
        )

    def progression(self) -> tuple[int, int]:
        """The first term and the step of a progression that has every member. A step of 0 means a single one."""
        first = min((low for spans in self.classes for low, _ in spans), default=0)
        gaps = [low - first for spans in self.classes for low, _ in spans]
        if any(high > low for spans in self.classes for low, high in spans):
            gaps.append(self.period)
        return first, math.gcd(*gaps)

    def describe(self, name: str, least: int = 0) -> list[str] | None:
        """Short conditions that together hold for exactly the members of a set that has some, if there are such.

        That the size is at least ``least`` goes without saying.
        """
        first, last = self.at_least(0), self.at_most(MAX_INT)
        assert first is not None and last is not None
        if first == last:
            return [f"{name} == {first}"]
        members = self._few_members()
        residues = [bool(spans) for spans in self.classes]
        period = next(p for p in range(1, self.period + 1) if residues == residues[:p] * (self.period // p))
        pattern = SizeSet(tuple(((0, MAX_INT),) if present else () for present in residues[:period]))
        cycle = _describe_residues(name, residues[:period])
        if (
            len(members) == 2
            or cycle is None
            or pattern.intersection(SizeSet.between(first, last)).cardinality != self.cardinality
        ):
            return [" or ".join(f"{name} == {member}" for member in members)] if members else None
        low = [f"{name} >= {first}"] if first != pattern.at_least(least) else []
        high = [f"{name} <= {last}"] if last < MAX_INT - self.period else []
        return low + high + cycle

    def _few_members(self) -> list[int]:
        if self.cardinality > _MAX_ALTERNATIVES:
            return []
        return sorted(
            size for spans in self.classes for low, high in spans for size in range(low, high + 1, self.period)
        )


def _tightened(spans: list[tuple[int, int]], residue: int, period: int) -> _Spans:
    """``spans`` with their ends moved inwards onto the residue class, and neighbours joined."""
    tight: list[tuple[int, int]] = []
    for low, high in sorted(spans):
        low, high = low + (residue - low) % period, high - (high - residue) % period
        if low <= high:
            tight.append((tight.pop()[0], high) if tight and tight[-1][1] + period >= low else (low, high))
    return tuple(tight)


def _describe_residues(name: str, present: list[bool]) -> list[str] | None:
    period, residues = len(present), [residue for residue, there in enumerate(present) if there]
    if period == 1:
        return []
    starts = [residue for residue in residues if not present[residue - 1]]
    if len(starts) == 1 and len(residues) > 1:
        shifted = f"({name} + {period - starts[0]})" if starts[0] else name
        return [f"{shifted} % {period} <= {len(residues) - 1}"]
    return [" or ".join(f"{name} % {period} == {r}" for r in residues)] if len(residues) <= _MAX_ALTERNATIVES else None


@lru_cache(maxsize=65536)
def solve(condition: Condition) -> SizeSet | None:
    """The values of its only symbol for which ``condition`` holds; ``None`` if it is not piecewise linear.

    A dim's form may rest on the bounds of its symbol, so the answer means nothing outside those.
    """
    (name,) = condition.symbols
    differences = [comparison.difference for comparison in comparisons_of(condition)]
    period = math.lcm(*map(_period, differences))
    if not 0 < period <= MAX_PERIOD:
        return None
    classes = []
    for residue in range(period):
        line = _Line(name, residue, period)
        starts = sorted({0}.union(*(line.sign_changes(difference) for difference in differences)))
        spans = [(line.size(a), line.size(b) - 1) for a, b in pairwise(starts)] + [(line.size(starts[-1]), MAX_INT)]
        spans = [span for span in spans if condition.substitute({name: span[0]}) is True]
        classes.append(_tightened(spans, residue, period))
    return SizeSet(tuple(classes))


def _period(dim: Dim) -> int:
    """A step of the size that no rounding in ``dim`` can notice; 0 if ``dim`` is not piecewise linear."""
    periods = []
    for monomial, _ in () if isinstance(dim, int) else dim.terms:
        if division := as_division(monomial):
            periods.append(_period(division[0]) * division[1])
        elif len(monomial) > 1 or monomial[0].operator == "//":
            return 0
        else:
            periods += map(_period, monomial[0].args)
    return math.lcm(*periods)


class _Line(NamedTuple):
    """One residue class, whose sizes are numbered from 0."""

    name: str
    residue: int
    period: int

    def size(self, index: int) -> int:
        return self.residue + self.period * index

    def bends(self, dim: Dim) -> set[int]:
        """The indices that begin the runs on which ``dim`` is linear."""
        found = {0}
        for (atom,), _ in () if isinstance(dim, int) else dim.terms:
            if atom.operator in ("min", "max"):
                found.update(*(self.sign_changes(a - b) for a, b in combinations(atom.args, 2)))
            found.update(
                *(self.sign_changes(x - 1) if atom.operator == "broadcast" else self.bends(x) for x in atom.args)
            )
        return found

    def sign_changes(self, dim: Dim) -> set[int]:
        """The indices that begin the runs on which ``dim`` is linear and has one sign."""
        found = self.bends(dim)
        for start in list(found):
            here, there = (substitute(dim, {self.name: self.size(index)}) for index in (start, start + 1))
            if (
                isinstance(here, int)
                and isinstance(there, int)
                and here != there
                and (steps := here // (here - there)) >= 0
            ):
                found.update((start + steps, start + steps + 1))
        return found
