"""Turning obligations into conditions on the request, and finding those that no condition can discharge."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from shapelint.contracts.conditions import Conditions, complexity
from shapelint.contracts.obligations import Obligation
from shapelint.contracts.value_limits import ValueLimits
from shapelint.refiner import Extent
from shapelint.rules import Strength
from shapelint.types import (
    MAYBE,
    Condition,
    Shape,
    Symbol,
    SymbolKind,
    Truth,
    all_of,
    any_of,
    ge,
    is_data_dependent,
    le,
    lt,
    negation,
    symbol,
)
from shapelint.types.dims import Substitution
from shapelint.types.facts import Facts
from shapelint.types.size_set import solve

_MAX_EXTENTS = 12
_MAX_ESTIMATES = 2
_MAX_NESTED_COUNTERS = 3


class Discharger:
    """Adds to ``conditions`` and ``limits``, which are in terms of the sizes that ``plain`` gives."""

    def __init__(
        self, conditions: Conditions, limits: ValueLimits, extents: Mapping[Symbol, Extent], plain: Substitution
    ) -> None:
        self._conditions = conditions
        self._limits = limits
        self._extents = extents
        self._plain = plain

    def discharge(self, obligations: Iterable[Obligation]) -> list[Obligation]:
        """The obligations that are left. What every run needs comes first, and so wins over what contradicts it."""
        alike: dict[object, list[Obligation]] = {}
        for each in obligations:
            alike.setdefault((each.condition, each.instance.guard, each.constraint.strength), []).append(each)
        groups = sorted(alike.values(), key=lambda group: _urgency(group[0]))
        open_groups = [group for group in groups if not self._demand(group[0])]
        self._conditions.minimize()
        return [each for group in open_groups if not self._follows(group[0].statement) for each in group]

    def _demand(self, obligation: Obligation) -> bool:
        """Ask of the request what the obligation needs. True if that is sure to be enough."""
        condition, guard, statement = obligation.condition, obligation.instance.guard, obligation.statement
        if condition is MAYBE:
            return False
        if obligation.constraint.strength is Strength.GOAL:  # a loose bound is no reason to refuse a size
            if isinstance(condition, Condition) and not self._follows(statement):
                self._limits.demand(condition.substitute(self._plain))
            return False
        if _is_about_sizes(statement) and (condition is not False or MAYBE not in guard):
            return self._add(statement)
        if self._follows(statement):
            return True
        # Where data decides whether a node runs, a request must suit it anyway. If none can, it is unproved.
        known = [part for part in guard if part is not MAYBE and not self._depends_on_data(part)]
        if condition is False and len(known) < len(guard):
            return False
        wanted = any_of(*map(negation, known), condition)
        if self._at_ends_of_estimates(wanted):
            if (floor := _as_floor(wanted)) is not None:
                wanted = statement = floor
            at_ends = self._at_ends_of_estimates(wanted)
            return self._follows(statement, at_ends) and self._add(all_of(*at_ends))
        for instance in self._at_first_and_last_iterations(wanted):
            if _is_about_sizes(instance):
                self._add(instance)
            elif isinstance(instance, Condition):
                self._limits.demand(instance.substitute(self._plain))
        return False

    def _add(self, truth: Truth) -> bool:
        return self._conditions.add(truth if isinstance(truth, bool) else truth.substitute(self._plain))

    def _depends_on_data(self, condition: Condition) -> bool:
        return any(is_data_dependent(name) and not self._is_counter(name) for name in condition.symbols)

    def _is_counter(self, name: Symbol) -> bool:
        return name in self._extents and self._extents[name].is_counter

    def _at_first_and_last_iterations(self, truth: Truth, depth: int = 0) -> Iterator[Truth]:
        """``truth`` without loop counters. Most conditions are monotonic in them, and then hold in between too."""
        counters = sorted(filter(self._is_counter, truth.symbols)) if isinstance(truth, Condition) else []
        if isinstance(truth, bool) or not counters or depth == _MAX_NESTED_COUNTERS:
            yield truth
            return
        trip_counts = Shape.of([self._extents[name].most for name in counters])
        innermost = next((name for name in counters if name not in trip_counts.symbols), counters[0])
        trips = self._extents[innermost].most
        for index in (0, 1, trips - 1, trips):
            instance = any_of(lt(index, 0), lt(trips, index), truth.substitute({innermost: index}))
            yield from self._at_first_and_last_iterations(instance, depth + 1)

    def _at_ends_of_estimates(self, truth: Truth) -> list[Truth]:
        """``truth`` with each estimated size at either of its bounds, if that leaves only input sizes."""
        names = sorted(filter(is_data_dependent, truth.symbols)) if isinstance(truth, Condition) else []
        extents = [self._extents.get(name, Extent()) for name in names]
        if isinstance(truth, bool) or not 0 < len(names) <= _MAX_ESTIMATES or not all(e.is_estimate for e in extents):
            return []
        corners = product(*[(extent.least, extent.most) for extent in extents])
        instances = [truth.substitute(dict(zip(names, corner))) for corner in corners]
        return instances if _is_about_sizes(all_of(*instances)) else []

    def _follows(self, statement: Truth, given: Iterable[Truth] = ()) -> bool:
        """Whether ``statement`` holds for every request that fits and meets what is ``given``, whatever the data."""
        if isinstance(statement, bool) or statement is MAYBE:
            return statement is True
        known = [*given, *self._extent_facts(statement.symbols), statement]
        *known, goal = [each if isinstance(each, bool) else each.substitute(self._plain) for each in known]
        known += self._limits.facts_about(_symbols_of([*known, goal]))
        facts = self._conditions.facts_about(_symbols_of([*known, goal])).assuming(*known)
        return not facts.is_contradictory and facts.proves(goal)

    def _extent_facts(self, names: frozenset[Symbol]) -> list[Truth]:
        """What the data-dependent sizes among ``names`` lie between, and in turn those in their bounds."""
        facts: list[Truth] = []
        pending = sorted(filter(is_data_dependent, names))
        for name in pending:
            extent = self._extents.get(name, Extent())
            facts += [ge(symbol(name), extent.least), le(symbol(name), extent.most)]
            further = sorted(filter(is_data_dependent, Shape(extent.least, extent.most).symbols))
            pending += [other for other in further if other not in pending][: _MAX_EXTENTS - len(pending)]
        return facts


def _is_about_sizes(truth: Truth) -> bool:
    return isinstance(truth, bool) or (
        truth is not MAYBE and all(name.kind is SymbolKind.INPUT for name in truth.symbols)
    )


def _as_floor(truth: Truth) -> Condition | None:
    """``n >= 1`` for ``n > n // 2``, which is far easier to prove from the bounds of ``n``."""
    if not isinstance(truth, Condition) or len(truth.symbols) != 1:
        return None
    if (sizes := solve(truth)) is None or sizes.is_empty:
        return None
    floor = ge(symbol(min(truth.symbols)), sizes.progression()[0])
    return floor if isinstance(floor, Condition) and Facts([floor]).proves(truth) else None


def _symbols_of(truths: Iterable[Truth]) -> frozenset[Symbol]:
    return frozenset().union(*[truth.symbols for truth in truths if isinstance(truth, Condition)])


def _urgency(obligation: Obligation) -> tuple[object, ...]:
    instance = obligation.instance
    is_exact = _is_about_sizes(obligation.statement) and MAYBE not in instance.guard
    return not is_exact, bool(instance.guard), obligation.constraint.strength.value, complexity(obligation.statement)
