"""Turning obligations into conditions on the request, and finding those that no condition can discharge."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from shapelint.contracts.conditions import Conditions, complexity
from shapelint.contracts.obligations import Obligation
from shapelint.contracts.value_limits import ValueLimits
from shapelint.refiner import Extent, extent_facts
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
    lt,
    negation,
    symbol,
)
from shapelint.types.conditions import Junction
from shapelint.types.dims import Substitution
from shapelint.types.facts import Facts
from shapelint.types.size_set import solve

_MAX_ESTIMATES = 2
_MAX_NESTED_COUNTERS = 3


class Discharger:
    """Adds to ``conditions`` and ``limits``. ``plain`` maps the walk's sizes to the ones that those use."""

    def __init__(
        self, conditions: Conditions, limits: ValueLimits, extents: Mapping[Symbol, Extent], plain: Substitution
    ) -> None:
        self._conditions = conditions
        self._limits = limits
        self._extents = extents
        self._plain = plain

    def discharge(self, obligations: Iterable[Obligation]) -> list[Obligation]:
        """Returns the obligations that stay open. Unconditional ones are handled first, so they win any conflict."""
        alike: dict[object, list[Obligation]] = {}
        for each in obligations:
            alike.setdefault((each.condition, each.instance.guard, each.constraint.strength), []).append(each)
        groups = sorted(alike.values(), key=lambda group: self._urgency(group[0]))
        open_groups = [group for group in groups if not self._demand(group[0])]
        self._conditions.minimize()
        return [each for group in open_groups if not self._follows(group[0].statement) for each in group]

    def _demand(self, obligation: Obligation) -> bool:
        """Add the conditions or ranges that the obligation needs. Returns True if they are sure to discharge it."""
        condition, guard, statement = obligation.condition, obligation.instance.guard, obligation.statement
        if condition is MAYBE:
            return False
        if obligation.constraint.strength is Strength.GOAL:  # a loose bound is no reason to refuse a size
            if isinstance(condition, Condition) and not self._follows(statement):
                self._limits.demand(condition.substitute(self._plain))
            return False
        if is_about_sizes(statement) and (condition is not False or MAYBE not in guard):
            return self._add(statement)
        if self._follows(statement):
            return True
        # If data decides whether a node runs, assume that it does. If it then always fails, it stays unproved.
        known = [part for part in guard if part is not MAYBE and not self._depends_on_data(part)]
        if condition is False and len(known) < len(guard):
            return False
        if self._at_ends_of_estimates(condition):
            return self._demand_of_estimates(condition, list(filter(is_about_sizes, known)))
        for is_skipped, needed in self._at_last_and_first_iterations(any_of(*map(negation, known)), condition):
            self._demand_unless(is_skipped, needed)
        return False

    def _demand_of_estimates(self, condition: Truth, guard: list[Truth]) -> bool:
        """Require the condition at the bounds of its estimated sizes, if that implies it for the values between."""
        wanted = condition if (floor := _as_floor(condition)) is None else floor
        at_ends = self._at_ends_of_estimates(wanted)
        return self._follows(wanted, [*guard, *at_ends]) and self._add(any_of(*map(negation, guard), all_of(*at_ends)))

    def _demand_unless(self, is_skipped: Truth, needed: Truth) -> None:
        """Require ``is_skipped`` or ``needed``.

        A range that keeps the node from running excludes a use of the model, so that is the last resort.
        """
        wanted = any_of(is_skipped, needed)
        if is_about_sizes(wanted):
            self._add(wanted)
        elif not isinstance(wanted, Condition) or self._follows(wanted):
            return
        elif not is_about_sizes(needed):
            self._limits.demand(_substituted(needed, self._plain))
        elif needed is False or not self._add(any_of(*filter(is_about_sizes, _disjuncts(is_skipped)), needed)):
            self._limits.demand(_substituted(is_skipped, self._plain))

    def _add(self, truth: Truth) -> bool:
        return self._conditions.add(_substituted(truth, self._plain))

    def _depends_on_data(self, condition: Condition) -> bool:
        return any(is_data_dependent(name) and not self._is_counter(name) for name in condition.symbols)

    def _is_counter(self, name: Symbol) -> bool:
        return name in self._extents and self._extents[name].is_counter

    def _at_last_and_first_iterations(
        self, is_skipped: Truth, needed: Truth, depth: int = 0
    ) -> Iterator[tuple[Truth, Truth]]:
        """Both conditions with each loop counter set to its first and last values.

        Most conditions are monotonic in a counter, and then hold in between too.
        """
        counters = sorted(filter(self._is_counter, _symbols_of([is_skipped, needed])))
        if not counters or depth == _MAX_NESTED_COUNTERS:
            yield is_skipped, needed
            return
        trip_counts = Shape.of([self._extents[name].most for name in counters])
        innermost = next((name for name in counters if name not in trip_counts.symbols), counters[0])
        trips = self._extents[innermost].most
        for index in (trips - 1, trips, 0, 1):
            skipped, need = (_substituted(each, {innermost: index}) for each in (is_skipped, needed))
            skipped = any_of(lt(index, 0), lt(trips, index), skipped)
            yield from self._at_last_and_first_iterations(skipped, need, depth + 1)

    def _urgency(self, obligation: Obligation) -> tuple[object, ...]:
        """The sort key of an obligation.

        One about all iterations precedes one about a single iteration, which it often implies.
        """
        statement, guard = obligation.statement, obligation.instance.guard
        is_exact = is_about_sizes(statement) and MAYBE not in guard
        is_of_one_iteration = bool(guard) and not any(map(self._is_counter, _symbols_of([statement])))
        return (
            not is_exact,
            bool(guard),
            is_of_one_iteration,
            obligation.constraint.strength.value,
            complexity(statement),
        )

    def _at_ends_of_estimates(self, truth: Truth) -> list[Truth]:
        """``truth`` with each estimated size at either of its bounds, if that leaves only input sizes."""
        names = sorted(filter(is_data_dependent, truth.symbols)) if isinstance(truth, Condition) else []
        extents = [self._extents.get(name, Extent()) for name in names]
        if isinstance(truth, bool) or not 0 < len(names) <= _MAX_ESTIMATES or not all(e.is_estimate for e in extents):
            return []
        corners = product(*[(extent.least, extent.most) for extent in extents])
        instances = [truth.substitute(dict(zip(names, corner))) for corner in corners]
        return instances if is_about_sizes(all_of(*instances)) else []

    def _follows(self, statement: Truth, given: Iterable[Truth] = ()) -> bool:
        """Whether ``statement`` holds for every request that fits and meets what is ``given``, whatever the data."""
        if isinstance(statement, bool) or statement is MAYBE:
            return statement is True
        known = [*given, *extent_facts(statement.symbols, self._extents), statement]
        *known, goal = [_substituted(each, self._plain) for each in known]
        known += self._limits.facts_about(_symbols_of([*known, goal]))
        facts = self._conditions.facts_about(_symbols_of([*known, goal])).assuming(*known)
        return not facts.is_contradictory and facts.proves(goal)


def is_about_sizes(truth: Truth) -> bool:
    return isinstance(truth, bool) or (
        truth is not MAYBE and all(name.kind is SymbolKind.INPUT for name in truth.symbols)
    )


def _disjuncts(truth: Truth) -> Iterable[Truth]:
    return truth.parts if isinstance(truth, Junction) and truth.word == "or" else (truth,)


def _as_floor(truth: Truth) -> Condition | None:
    """A lower bound that implies ``truth``, such as ``n >= 1`` for ``n > n // 2``. It is far easier to prove."""
    if not isinstance(truth, Condition) or len(truth.symbols) != 1:
        return None
    if (sizes := solve(truth)) is None or sizes.is_empty:
        return None
    floor = ge(symbol(min(truth.symbols)), sizes.progression()[0])
    return floor if isinstance(floor, Condition) and Facts([floor]).proves(truth) else None


def _symbols_of(truths: Iterable[Truth]) -> frozenset[Symbol]:
    return frozenset().union(*[truth.symbols for truth in truths if isinstance(truth, Condition)])


def _substituted(truth: Truth, sizes: Substitution) -> Truth:
    return truth if isinstance(truth, bool) else truth.substitute(sizes)
