"""From what a graph needs of an integer input's least and greatest element, to the range that the input may hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shapelint.contracts.conditions import without_extremes
from shapelint.types import UNKNOWN, Dim, Symbol, SymbolKind, Truth, bounds, ge, le, maximum, minimum, symbol
from shapelint.types.conditions import Comparison, Junction


class ValueLimits:
    """A floor for each least element and a ceiling for each greatest, in terms of the input sizes."""

    def __init__(self, ends: Iterable[tuple[Symbol, Symbol]]) -> None:
        self._pairs = {name: pair for pair in ends for name in pair}
        self._floors: dict[Symbol, Dim] = {}
        self._ceilings: dict[Symbol, Dim] = {}

    def include(self, ends: Iterable[tuple[Symbol, Symbol]]) -> None:
        self._pairs |= {name: pair for pair in ends for name in pair}

    def demand(self, truth: Truth) -> None:
        """Narrow the ranges so that ``truth`` is likely to follow. The caller must see whether it does."""
        for name, is_floor, limit in _limits_for(without_extremes(truth)):
            low, high = self._pairs[name]
            if is_floor and name == low:
                self._floors[low] = maximum(self._floors.get(low, limit), limit)
            elif not is_floor and name == high:
                self._ceilings[high] = minimum(self._ceilings.get(high, limit), limit)

    def confine(self, name: Symbol, magnitude: Dim, *, is_floor: bool) -> bool:
        """Limit one side of an input's range to ``magnitude``. Returns False if that would leave the range empty."""
        low, high = self._pairs[name]
        floor, ceiling = self.range_of(name)
        if is_floor and le(-magnitude, ceiling) is not False:
            self._floors[low] = -magnitude if floor is UNKNOWN else maximum(floor, -magnitude)
            return True
        if not is_floor and le(floor, magnitude) is not False:
            self._ceilings[high] = magnitude if ceiling is UNKNOWN else minimum(ceiling, magnitude)
            return True
        return False

    def range_of(self, name: Symbol) -> tuple[Dim, Dim]:
        """The range of the input whose least or greatest element is ``name``."""
        low, high = self._pairs[name]
        return self._floors.get(low, UNKNOWN), self._ceilings.get(high, UNKNOWN)

    def limits(self) -> dict[Symbol, tuple[float, float]]:
        """For each end of an input that has a range, numbers that it lies between."""
        ranges = {name: self.range_of(name) for name in self._pairs}
        return {
            name: (max(name.least, bounds(floor)[0]), bounds(ceiling)[1])
            for name, (floor, ceiling) in ranges.items()
            if floor is not UNKNOWN or ceiling is not UNKNOWN
        }

    def facts_about(self, names: Iterable[Symbol]) -> list[Truth]:
        facts: list[Truth] = []
        for low, high in dict.fromkeys(self._pairs[name] for name in sorted(names) if name in self._pairs):
            floor, ceiling = self.range_of(low)
            facts += [ge(symbol(end), floor) for end in (low, high)]
            facts += [le(symbol(end), ceiling) for end in (low, high)]
            facts.append(le(symbol(low), symbol(high)))
        return facts


def _limits_for(truth: Truth) -> Iterator[tuple[Symbol, bool, Dim]]:
    """The limits that would imply ``truth``, each as a symbol, whether it is a floor, and the limit.

    Of a disjunction the last usable part is taken, because guards come first.
    """
    if isinstance(truth, Junction) and truth.word == "and":
        for part in truth.parts:
            yield from _limits_for(part)
    elif isinstance(truth, Junction):
        yield from next(filter(None, (list(_limits_for(part)) for part in reversed(truth.parts))), ())
    elif isinstance(truth, Comparison) and truth.relation != "!=":
        yield from _solved(truth)


def _solved(comparison: Comparison) -> Iterator[tuple[Symbol, bool, Dim]]:
    values = [name for name in comparison.symbols if name.kind is not SymbolKind.INPUT]
    if len(values) != 1 or (name := values[0]).kind is not SymbolKind.VALUE:
        return
    rest = comparison.difference.substitute({name: 0})
    slope = comparison.difference.substitute({name: 1}) - rest
    if not isinstance(slope, int) or comparison.difference != slope * symbol(name) + rest:
        return
    limit = -(rest // slope) if slope > 0 else rest // -slope
    yield name, slope > 0, limit
    if comparison.relation == "==":
        yield name, slope < 0, limit
