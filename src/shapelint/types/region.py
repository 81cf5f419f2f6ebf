"""The sizes that meet some conditions: what holds for all of them, and examples of them.

`Facts` can prove a claim but not refute it. A refutation is a point, which a bounded backtracking search looks for. It
gives numbers to the sizes one by one, and solves each condition exactly once only one of its sizes is left.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import TypeAlias

from shapelint.types.conditions import MAYBE, Condition, Truth, conjuncts, ge, negation
from shapelint.types.dims import MAX_INT, Expr, symbol
from shapelint.types.facts import Facts
from shapelint.types.rewriting import atoms_of, comparisons_of
from shapelint.types.size_set import MAX_PERIOD, SizeSet, solve

Point: TypeAlias = dict[str, int]

_FEW_NEIGHBOURS, _MAX_NEIGHBOURS = 4, 24
"""How many conditions a question is decided under, so that each takes a bounded time however many there are."""
_MAX_WIDE_SEARCHES = 8
"""How many questions that this leaves open get a search under all the conditions."""
_WIDTHS = (1, 4, 16, 128)
"""How many numbers each size is tried with, in one round of the search after another."""
_STEPS_PER_ROUND = 2000
_MAX_GAPS = 64
"""How many gaps the solutions for one size may have. Past that, a condition is tested and not solved."""
_ROUND_NUMBERS = (2, 3, 4, 5, 7, 8, 16, 32, 64, 128, 256, 1024, 4096, 2**16, 2**20, 2**31)
_TRIALS_PER_PART = 16
"""What a search adds to its budget for each size and each condition. That is enough unless it backtracks."""


class SearchBudget:
    """How many more times some searches may, between them, solve a condition or try it at a number."""

    def __init__(self, trials: float = math.inf) -> None:
        self.trials = trials
        self.searches_cut_short = 0


class FittingSizes:
    """Every size is 1 or more."""

    def __init__(self, names: Iterable[str], conditions: Iterable[Truth], budget: SearchBudget | None = None) -> None:
        self._budget = budget or SearchBudget()
        self.names = list(dict.fromkeys(names))
        truths = [each for each in conditions if each is not True and each is not MAYBE]
        self.is_plainly_empty = any(each is False for each in truths)
        self._conditions = dict.fromkeys(
            part for each in truths if isinstance(each, Condition) for part in conjuncts(each)
        )
        self._wide_searches_left = _MAX_WIDE_SEARCHES
        self._about: defaultdict[str, list[Condition]] = defaultdict(list)
        for condition in sorted(self._conditions, key=lambda each: len(each.symbols)):
            for name in condition.symbols:
                self._about[name].append(condition)

    @cached_property
    def smallest(self) -> Point | None:
        """A point with small sizes; ``None`` if none was found."""
        return self.point_near({})

    def point_near(self, wanted: Mapping[str, int]) -> Point | None:
        """A point whose sizes are the ``wanted`` ones, or else 1, as far as the conditions let them be."""
        if self.is_plainly_empty:
            return None
        point: Point = {}
        for name in self.names:
            if name not in point:
                names, conditions = self.neighbourhood([name], math.inf)
                if (found := _search(names, conditions, wanted, self._budget)) is None:
                    return None
                point.update(found)
        return point

    def greatest(self, name: str, limit: int, point: Mapping[str, int]) -> int | None:
        """The greatest value up to ``limit`` that was found for one size, with the others as in ``point``."""
        others = {other: size for other, size in point.items() if other != name}
        conditions = [ge(limit, symbol(name)), *(_at(each, others) for each in self._about[name])]
        rounded = {limit // step * step for each in self._about[name] for step in _numbers_in(each)}
        return max(_solutions(name, conditions, limit, rounded, self._budget), default=None)

    def proves(self, claim: Truth) -> bool:
        """Whether ``claim`` holds at every point."""
        if claim is True or claim in self._conditions or self.is_plainly_empty:
            return True
        if self._fails_at_smallest(claim):
            return False
        return self._follows(claim, _FEW_NEIGHBOURS) or self._follows(claim, _MAX_NEIGHBOURS)

    def _fails_at_smallest(self, claim: Truth) -> bool:
        if not isinstance(claim, Condition) or self.smallest is None:
            return claim is False
        return _at(claim, self.smallest) is False

    def _follows(self, claim: Truth, limit: int) -> bool:
        names, conditions = self.neighbourhood(_names_in([claim]), limit)
        return Facts([*(ge(symbol(name), 1) for name in names), *conditions]).proves(claim)

    def refute(self, claim: Truth) -> Point | None:
        """The sizes to change in `smallest` for a point at which ``claim`` is false; ``None`` if none was found."""
        if (smallest := self.smallest) is None:
            return None
        if self._fails_at_smallest(claim):
            return {}
        found = self._refute_within(claim, _MAX_NEIGHBOURS, smallest)
        if found is None and len(self._conditions) > _MAX_NEIGHBOURS and self._wide_searches_left:
            self._wide_searches_left -= 1
            found = self._refute_within(claim, math.inf, smallest)
        return found

    def _refute_within(self, claim: Truth, limit: float, smallest: Point) -> Point | None:
        """Only the sizes near the claim's may change, and none that more conditions than ``limit`` are about."""
        nearby, _ = self.neighbourhood(_names_in([claim]), limit)
        names = [name for name in nearby if len(self._about[name]) <= limit]
        free = set(names)
        truths = [negation(claim), *dict.fromkeys(each for name in names for each in self._about[name])]
        fixed = {name: smallest[name] for name in _names_in(truths) if name not in free}
        about_free = [each if isinstance(each, bool) else _at(each, fixed) for each in truths]
        return _search(names, about_free, smallest, self._budget)

    def conditions_on(self, name: str) -> Sequence[Condition]:
        return self._about[name]

    def neighbourhood(self, start: Iterable[str], limit: float) -> tuple[list[str], list[Condition]]:
        """The sizes that conditions link to ``start``, and those conditions, the nearest first.

        A size that few conditions are about comes before one, such as the batch, that would use up the limit.
        """
        names = dict.fromkeys(sorted(start, key=lambda name: len(self._about[name]) > limit))
        conditions: dict[Condition, None] = {}
        queue = deque(names)
        while queue:
            for condition in self._about[queue.popleft()]:
                if len(conditions) >= limit:
                    return list(names), list(conditions)
                conditions[condition] = None
                linked = sorted(name for name in condition.symbols if name not in names)
                names.update(dict.fromkeys(linked))
                queue.extend(linked)
        return list(names), list(conditions)


def _names_in(truths: Iterable[Truth]) -> list[str]:
    return list(dict.fromkeys(name for each in truths if isinstance(each, Condition) for name in sorted(each.symbols)))


def _at(condition: Condition, point: Mapping[str, int]) -> Truth:
    return condition.substitute({name: point[name] for name in condition.symbols if name in point})


def _search(
    names: Sequence[str], truths: Sequence[Truth], wanted: Mapping[str, int], budget: SearchBudget
) -> Point | None:
    budget.trials = max(budget.trials, 0) + _TRIALS_PER_PART * (len(names) + len(truths))
    position = {name: index for index, name in enumerate(names)}
    closing: list[list[Condition]] = [[] for _ in names]  # for each size, the conditions of which it is the last
    landmarks: defaultdict[str, set[int]] = defaultdict(set)
    for truth in truths:
        if truth is False or truth is MAYBE:
            return None
        if isinstance(truth, Condition):
            closing[max(position[name] for name in truth.symbols)].append(truth)
            for size in truth.symbols:
                landmarks[size].update(_numbers_in(truth))

    def values(depth: int, point: Point, width: int) -> Iterator[int]:
        name = names[depth]
        conditions = [_at(each, point) for each in closing[depth]]
        return islice(_solutions(name, conditions, wanted.get(name, 1), landmarks[name], budget), width)

    for width in _WIDTHS:
        point: Point = {}
        choices: list[Iterator[int]] = []
        for _ in range(_STEPS_PER_ROUND + 4 * len(names)):
            if len(point) == len(names):
                return point
            if budget.trials < 0:
                budget.searches_cut_short += 1
                return None
            if len(choices) == len(point):
                choices.append(values(len(choices), point, width))
            name = names[len(choices) - 1]
            if (value := next(choices[-1], None)) is not None:
                point[name] = value
                continue
            choices.pop()
            if not choices:
                break
            del point[names[len(choices) - 1]]
    return None


def _solutions(
    name: str, conditions: list[Truth], wanted: int, landmarks: set[int], budget: SearchBudget
) -> Iterator[int]:
    """Distinct values of one size at which all the conditions hold, the most natural first."""
    budget.trials -= len(conditions)
    allowed = SizeSet.between(1, MAX_INT)
    unsolved = []
    for condition in conditions:
        if condition is False or condition is MAYBE:
            return
        if isinstance(condition, Condition):
            solved = solve(condition) if max(map(len, allowed.classes)) <= _MAX_GAPS else None
            if solved is None or math.lcm(solved.period, allowed.period) > MAX_PERIOD:
                unsolved.append(condition)
            else:
                allowed = allowed.intersection(solved)
    if allowed.is_empty:
        return
    near = sorted({number + step for number in landmarks for step in (-1, 0, 1)})
    multiples = sorted(a * b for a in landmarks for b in _ROUND_NUMBERS[:3])
    tried = set()
    for target in chain((wanted, 1, 2), near, _ROUND_NUMBERS, multiples, range(3, 130)):
        value = allowed.at_least(target) or allowed.at_most(target)
        if value is not None and value not in tried:
            tried.add(value)
            budget.trials -= 1 + len(unsolved)
            if all(_at(each, {name: value}) is True for each in unsolved):
                yield value


def _numbers_in(condition: Condition) -> Iterator[int]:
    """Its constants and divisors, at or beside which its truth is likely to change."""
    for comparison in comparisons_of(condition):
        for dim in (comparison.difference, *(each for atom in atoms_of(comparison.difference) for each in atom.args)):
            if 1 < (number := abs(dim.constant if isinstance(dim, Expr) else dim)) < MAX_INT // 8:
                yield number
