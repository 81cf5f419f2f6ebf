"""Deciding whether conditions on sizes can hold together, and what follows from them.

Sizes that must be equal go by one name. The conditions on a single size are solved exactly, as a `SizeSet`. Any other
is decided, where it can be, by substituting the arithmetic progression that each of its sizes lies in.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import lcm

from shapelint.types.conditions import Comparison, Condition, Truth
from shapelint.types.dims import Dim, symbol
from shapelint.types.shape import simpler
from shapelint.types.size_set import MAX_PERIOD, SizeSet, solve
from shapelint.types.symbols import Symbol


class Conjunction:
    """Some conditions taken together. Its members refer to them by their positions in the given sequence."""

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self._conditions = conditions
        self._aliases: dict[Symbol, Symbol] = {}
        self._equalities: list[int] = []
        self.sets: dict[Symbol, SizeSet] = {}
        """The values that each size may have, for those that some condition limits."""
        self.narrowings: dict[Symbol, list[tuple[int, SizeSet]]] = {}
        """For each size, the conditions that narrowed its set, with what each left."""
        self.is_contradictory = False
        rest = [index for index in range(len(conditions)) if not self._take_equality(index)]
        self._others = [index for index in rest if not self._take_single(index)]
        self._progressions = {name: sizes.progression() for name, sizes in self.sets.items()}
        if any(self.decide(conditions[index]) is False for index in self._others):
            self.is_contradictory = True

    def decide(self, condition: Condition) -> bool | None:
        """Whether ``condition`` follows from these conditions, or contradicts them. ``None`` if neither is shown."""
        renamed = self._renamed(condition)
        if isinstance(renamed, bool):
            return renamed
        progressions: dict[str, Dim] = {}
        for name in renamed.symbols & self.sets.keys():
            first, step = self._progressions[name]
            progressions[name] = first + step * symbol(name)
        truth = renamed.substitute(progressions)
        return truth if isinstance(truth, bool) else None

    def simplified(self) -> Iterator[tuple[int, str]]:
        """Equivalent conditions as text, each with the position of the given one that first made it necessary."""
        for name, narrowings in self.narrowings.items():
            history = [(index, sizes.describe(name)) for index, sizes in narrowings]
            final = history[-1][1]
            if final is None:
                yield from ((index, str(self._conditions[index])) for index, _ in history)
            for text in final or ():
                yield next(index for index, texts in history if text in (texts or ())), text
        undecided = [index for index in self._others if not self.decide(self._conditions[index])]
        yield from ((index, str(self._conditions[index])) for index in (*self._equalities, *undecided))

    def _renamed(self, condition: Condition) -> Truth:
        """``condition`` with one name for each class of equal sizes."""
        aliased = [name for name in condition.symbols if name in self._aliases]
        return condition.substitute({name: symbol(self._representative(name)) for name in aliased})

    def _representative(self, name: Symbol) -> Symbol:
        """The find of a union-find, with path compression."""
        path = []
        while name in self._aliases:
            path.append(name)
            name = self._aliases[name]
        self._aliases.update(dict.fromkeys(path, name))
        return name

    def _take_equality(self, index: int) -> bool:
        """Absorb a condition that equates two sizes, or that already holds."""
        condition = self._renamed(self._conditions[index])
        if not (isinstance(condition, Comparison) and condition.relation == "==" and len(condition.symbols) == 2):
            return condition is True
        first, second = sorted(condition.symbols)
        a, b = symbol(first), symbol(second)
        if condition.difference not in (a - b, b - a):
            return False
        kept, dropped = (first, second) if simpler(a, b) is a else (second, first)
        self._aliases[dropped] = kept
        self._equalities.append(index)
        return True

    def _take_single(self, index: int) -> bool:
        """Absorb a condition on one size that can be solved, or one that already holds."""
        condition = self._renamed(self._conditions[index])
        if isinstance(condition, bool) or len(condition.symbols) != 1:
            return condition is True
        (name,) = condition.symbols
        before, wanted = self.sets.get(name, SizeSet()), solve(condition)
        if wanted is None or lcm(before.period, wanted.period) > MAX_PERIOD:
            return False
        after = before.intersection(wanted)
        if after.is_empty:
            self.is_contradictory = True
        elif after.cardinality < before.cardinality:
            self.sets[name] = after
            self.narrowings.setdefault(name, []).append((index, after))
        return True
