"""A set of conditions on sizes that is kept short: each is simplified under the others."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial

from shapelint.contracts.shortening import SHORT_FORMULA, shortened_condition
from shapelint.types import MAYBE, Condition, Symbol, Truth, all_of, any_of, ge, lt, negation, symbol
from shapelint.types.conditions import Comparison, Junction, compare, conjuncts
from shapelint.types.dims import as_dim, bounds
from shapelint.types.facts import Facts
from shapelint.types.rewriting import atoms_of, comparisons_of, divides_by_a_size, map_differences, replace_atom
from shapelint.types.size_set import MAX_PERIOD, SizeSet, solve

MAX_RELATED = 48
"""The most conditions that are taken into account for one decision. The nearest, by shared sizes, come first."""


class Conditions:
    def __init__(self) -> None:
        self._kept: dict[Condition, None] = {}
        self._by_size: defaultdict[Symbol, dict[Condition, None]] = defaultdict(dict)
        self._patterns: dict[Condition, Truth] = {}
        """Each condition, with the sizes that occur in no other one anonymized."""
        self._alike: defaultdict[Symbol, dict[Truth, dict[Condition, None]]] = defaultdict(dict)
        """For each size, its conditions by their patterns."""
        self._nothing = Facts()
        self._precedents: dict[tuple[Truth, frozenset[Truth]], tuple[list[Symbol], Truth]] = {}
        """A cache of short forms.

        The key is an anonymized condition and its known facts. The value has the sizes that occurred only in that
        condition, and its short form.
        """

    def __iter__(self) -> Iterator[Condition]:
        return iter(list(self._kept))

    def facts_about(self, sizes: Iterable[Symbol]) -> Facts:
        """What the conditions say of ``sizes``, and of the sizes that they relate those to."""
        sizes = frozenset(sizes)
        return self._as_facts(_by_pattern(self._related_to(sizes), sizes).values())

    def _as_facts(self, conditions: Iterable[Condition]) -> Facts:
        facts = self._nothing
        for condition in sorted(conditions, key=complexity):  # one at a time, so that like sets share their work
            facts = facts.assuming(condition)
        return facts

    def _related_to(self, sizes: frozenset[Symbol], *, total_only: bool = False) -> Collection[Condition]:
        """The conditions linked to ``sizes``, nearest first. ``total_only`` omits those that divide by a size.

        Of those that have one pattern, a size leads only to the first.
        """
        related: dict[Condition, None] = {}
        pending = sorted(sizes)
        seen = set(pending)
        for name in pending:
            for alike in self._alike.get(name, {}).values():
                if len(related) == MAX_RELATED:
                    return related
                condition = next(iter(alike))
                if condition in related or (total_only and _divides_by_a_size(condition)):
                    continue
                related[condition] = None
                pending += sorted(condition.symbols - seen)
                seen |= condition.symbols
        return related

    def add(self, truth: Truth) -> bool:
        """Add the part of ``truth`` that the others do not imply. On a contradiction, add nothing and return False."""
        if isinstance(truth, bool):
            return truth
        if truth in self._kept:
            return True
        news = self._beyond_the_others(truth)
        for part in conjuncts(news) if isinstance(news, Condition) else ():
            self._keep(part)
        return news is not False

    def implies(self, condition: Condition) -> bool:
        return condition in self._kept or self._beyond_the_others(condition) is True

    def _beyond_the_others(self, condition: Condition) -> Truth:
        """``condition`` simplified under the others.

        The result is reused for conditions that differ only in sizes that occur nowhere else.
        """
        # A division assumes a nonzero divisor, so it must not be used to prove the condition that ensures that.
        related = self._related_to(condition.symbols, total_only=not _divides_by_a_size(condition))
        known = _by_pattern(related, condition.symbols)
        own = sorted(name for name in condition.symbols if not self._by_size.get(name))
        case = _anonymized(condition, frozenset(own)), frozenset(known)
        if case in self._precedents:
            names, shortest = self._precedents[case]
            return shortest if isinstance(shortest, bool) else shortest.substitute(dict(zip(names, map(symbol, own))))
        shortest = _shortest(condition, self._as_facts(known.values()))
        if isinstance(shortest, bool) or shortest.symbols <= condition.symbols:
            self._precedents[case] = own, shortest
        return shortest

    def minimize(self) -> None:
        """Simplify each condition again under all the others, the most complex first."""
        for condition in sorted(self._kept, key=complexity, reverse=True):
            if condition in self._kept:
                self._drop(condition)
                if not self.add(condition):
                    self._keep(condition)

    def _keep(self, condition: Condition) -> None:
        if condition in self._kept:
            return
        neighbours = self._sole_users_of(condition.symbols)
        self._kept[condition] = None
        for name in condition.symbols:
            self._by_size[name][condition] = None
        for each in (*neighbours, condition):
            self._file(each)

    def _drop(self, condition: Condition) -> None:
        self._unfile(condition)
        del self._kept[condition]
        for name in condition.symbols:
            del self._by_size[name][condition]
        for each in self._sole_users_of(condition.symbols):
            self._file(each)

    def _sole_users_of(self, sizes: frozenset[Symbol]) -> list[Condition]:
        """The conditions that have one of ``sizes`` to themselves. Another user of it changes their patterns."""
        return [next(iter(users)) for name in sorted(sizes) if len(users := self._by_size[name]) == 1]

    def _file(self, condition: Condition) -> None:
        if condition in self._patterns:
            self._unfile(condition)
        own = frozenset(name for name in condition.symbols if len(self._by_size[name]) == 1)
        pattern = self._patterns[condition] = _anonymized(condition, own)
        for name in condition.symbols:
            self._alike[name].setdefault(pattern, {})[condition] = None

    def _unfile(self, condition: Condition) -> None:
        pattern = self._patterns.pop(condition)
        for name in condition.symbols:
            alike = self._alike[name]
            del alike[pattern][condition]
            if not alike[pattern]:
                del alike[pattern]

    def limits(self) -> dict[Symbol, tuple[float, float]]:
        """The least and the greatest value of each size that some condition speaks of."""
        sets = {name: self._values_of(name)[0] for name, conditions in self._by_size.items() if conditions}
        return {
            name: (sizes.progression()[0], math.inf if sizes.greatest is None else sizes.greatest)
            for name, sizes in sets.items()
        }

    def spelt(self) -> list[str]:
        """The conditions as text. Those on one size alone become its bounds and its period."""
        texts: list[str] = []
        described: set[Condition] = set()
        for name in sorted(self._by_size):
            sizes, solved = self._values_of(name)
            if solved and not sizes.is_empty and (parts := sizes.describe(name, least=1)) is not None:
                texts += parts
                described.update(solved)
        return texts + [str(each) for each in sorted(self._kept, key=complexity) if each not in described]

    def _values_of(self, name: Symbol) -> tuple[SizeSet, list[Condition]]:
        """The values that ``name`` can take under the conditions on it alone, and those conditions."""
        sizes, solved = SizeSet.between(name.least, name.greatest), []
        for condition in self._by_size[name]:
            wanted = solve(condition) if len(condition.symbols) == 1 else None
            if wanted is not None and math.lcm(sizes.period, wanted.period) <= MAX_PERIOD:
                sizes = sizes.intersection(wanted)
                solved.append(condition)
        return sizes, solved


def _shortest(condition: Condition, facts: Facts) -> Truth:
    """The shortest condition found that is equivalent to ``condition`` wherever ``facts`` hold."""
    simplified = facts.simplify_condition(condition)
    if isinstance(simplified, bool):
        return simplified
    if facts.assuming(simplified).is_contradictory:
        return False
    expanded = without_extremes(simplified, facts)
    if isinstance(expanded, Condition) and expanded != simplified:
        expanded = facts.simplify_condition(expanded)
    shortest = min(simplified, expanded, key=_longest_part)
    if _longest_part(shortest) > SHORT_FORMULA:
        shortest = min(shortest, _by_cases(shortest, facts), key=_longest_part)
        shortest = shortened_condition(shortest, facts)
    return shortest


def _by_pattern(conditions: Collection[Condition], sizes: frozenset[Symbol]) -> dict[Truth, Condition]:
    """A subset of ``conditions`` that says the same about ``sizes``, keyed by anonymized form.

    Conditions that differ only in sizes which occur nowhere else say the same of the rest, so one stands for them all.
    A decoder has such a condition for the cache of each layer.
    """
    uses = Counter(name for condition in conditions for name in condition.symbols)
    shared = sizes.union(name for name, count in uses.items() if count > 1)
    first: dict[Truth, Condition] = {}
    for condition in conditions:
        first.setdefault(_anonymized(condition, condition.symbols - shared), condition)
    return first


@lru_cache(maxsize=4096)
def _anonymized(condition: Condition, names: frozenset[Symbol]) -> Truth:
    """``condition`` with ``names`` replaced by numbered symbols, so that it equals any renaming of itself."""
    numbered = {
        name: symbol(Symbol(f"#{index}", name.kind, name.least, name.greatest))
        for index, name in enumerate(sorted(names))
    }
    return condition.substitute(numbered)


@lru_cache(maxsize=4096)
def complexity(truth: Truth) -> tuple[int, int, str]:
    symbols = len(truth.symbols) if isinstance(truth, Condition) else 0
    return symbols, sum(each.difference.weight for each in comparisons_of(truth)), str(truth)


def _by_cases(truth: Truth, facts: Facts) -> Truth:
    """``truth`` split into two cases on a factor that is 0 or 1, such as a branch leaves in a size."""
    atoms = (atom for comparison in comparisons_of(truth) for atom in atoms_of(comparison.difference))
    switch = next((atom for atom in atoms if atom.operator == "min" and bounds(as_dim(atom)) == (0, 1)), None)
    if switch is None:
        return truth
    is_on, clauses = without_extremes(ge(as_dim(switch), 1)), []
    for value, otherwise in ((1, negation(is_on)), (0, is_on)):
        case = map_differences(truth, partial(replace_atom, old=switch, new=value))
        clauses.append(facts.simplify_condition(any_of(otherwise, without_extremes(case))))
    return truth if (both := all_of(*clauses)) is MAYBE else both


@lru_cache(maxsize=4096)
def _divides_by_a_size(truth: Truth) -> bool:
    return any(divides_by_a_size(comparison.difference) for comparison in comparisons_of(truth))


def _longest_part(truth: Truth) -> int:
    return max(len(str(part)) for part in conjuncts(truth)) if isinstance(truth, Condition) else 0


def without_extremes(truth: Truth, facts: Facts | None = None) -> Truth:
    """``truth`` with each inequality on a minimum, a maximum or a quotient rewritten in terms of its operands."""
    if isinstance(truth, Junction):
        joined = (all_of if truth.word == "and" else any_of)(*(without_extremes(part, facts) for part in truth.parts))
        return truth if joined is MAYBE else joined
    if not isinstance(truth, Comparison) or truth.relation != ">=":
        return truth
    for (atom, *others), coefficient in truth.difference.terms:
        if not others and atom.operator in ("min", "max"):
            rest = truth.difference - coefficient * as_dim(atom)
            join = all_of if (atom.operator == "min") == (coefficient > 0) else any_of
            parts = (compare(rest + coefficient * operand, ">=") for operand in atom.args)
            joined = join(*(without_extremes(part, facts) for part in parts))
            return truth if joined is MAYBE else joined
        if not others and atom.operator == "//" and len(truth.difference.terms) == 1:
            if (is_positive := ge(atom.args[1], 1)) is not True and not (facts and facts.proves(is_positive)):
                continue
            (numerator, divisor), constant = atom.args, truth.difference.constant
            cleared = ge(numerator, -constant * divisor) if coefficient > 0 else lt(numerator, (constant + 1) * divisor)
            return truth if cleared is MAYBE else without_extremes(cleared, facts)
    return truth
