"""Deciding conditions and simplifying dims under what is known.

There is no solver. Each fact is absorbed in the strongest of these ways that fits it:

- The facts about one size alone become the exact set of its values.
- An equality that can be solved for a size becomes a substitution.
- Any other equality becomes a rewrite rule, such as ``8 * (h // 8) -> h``.
- Any other inequality is kept, to be subtracted from a goal in which it cancels a term.
- A disjunction is kept, for a proof by cases.

A minimum, maximum or broadcast in a goal is split into its cases too. A goal that is false at some
sample sizes is given up at once. Every answer is sound, and the search is bounded.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

from shapelint.types import samples
from shapelint.types.conditions import (
    MAYBE,
    Comparison,
    Condition,
    Junction,
    Truth,
    all_of,
    any_of,
    compare,
    eq,
    ge,
    ne,
    negation,
)
from shapelint.types.dims import (
    UNKNOWN,
    Atom,
    Bounds,
    Dim,
    Expr,
    apply_operator,
    as_dim,
    as_division,
    bounds,
    product,
    substitute,
    symbol,
)
from shapelint.types.rewriting import (
    atoms_of,
    comparisons_of,
    divides_by_a_size,
    map_atoms,
    map_differences,
    replace_atom,
)
from shapelint.types.size_set import MAX_PERIOD, SizeSet, solve
from shapelint.types.staircases import with_fused_quotients
from shapelint.types.symbols import Symbol, SymbolKind, is_data_dependent

MAX_EFFORT = 3000
"""How many atoms the search for one answer may visit. Past that, it settles for what plain intervals show."""
_MAX_CASE_SPLITS = 4
"""How deeply the proof of one goal may split into cases."""
_MAX_ELIMINATIONS = 2
"""How many inequalities one bound may be derived from."""
_MAX_INEQUALITIES_TRIED = 12


class _Effort:
    """What one question may still spend, shared by all the facts that its search derives. A step costs its atoms."""

    def __init__(self) -> None:
        self.left = 0
        self._depth = 0

    def __enter__(self) -> None:
        if not self._depth:
            self.left = MAX_EFFORT
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1


class Facts:
    """Some conditions that are known to hold. It never changes: `assuming` gives a new one."""

    def __init__(self, conditions: Iterable[Truth] = ()) -> None:
        self._effort = _Effort()
        self.is_contradictory = False
        self.sets: dict[Symbol, SizeSet] = {}
        """The values that a size may have, for those that some fact limits."""
        self._models = samples.ALL
        """The sample sizes at which all the facts hold. A goal that fails at one of them needs no search."""
        self._solved: dict[Symbol, Dim] = {}
        self._zeros: tuple[Expr, ...] = ()
        self._nonnegative: tuple[Expr, ...] = ()
        self._others: tuple[Condition, ...] = ()
        self._forget_answers()
        self._absorb_all(conditions)

    def assuming(self, *conditions: Truth) -> Facts:
        conditions = tuple(each for each in conditions if each is not True and each is not MAYBE)
        if not conditions:
            return self
        if conditions not in self._extensions:
            extended = copy.copy(self)
            extended.sets, extended._solved = self.sets.copy(), self._solved.copy()
            extended._forget_answers()
            extended._absorb_all(conditions)
            self._extensions[conditions] = extended
        return self._extensions[conditions]

    def decide(self, truth: Truth) -> bool | None:
        """Whether ``truth`` follows from the facts, or contradicts them. ``None`` if neither can be shown."""
        if self.proves(truth):
            return True
        return False if self.proves(negation(truth)) else None

    def proves(self, truth: Truth) -> bool:
        with self._effort:
            return self._proves(truth, _MAX_CASE_SPLITS)

    def bounds(self, dim: Dim) -> Bounds:
        """An interval that holds every value of ``dim``."""
        dim = self.simplify(dim)
        with self._effort:
            return self._least(dim, _MAX_ELIMINATIONS), -self._least(-dim, _MAX_ELIMINATIONS)

    def simplify(self, dim: Dim) -> Dim:
        """A dim that has the same value wherever the facts hold, and is as short as can be found."""
        if isinstance(dim, int):
            return dim
        if dim not in self._simplified:
            with self._effort:
                self._simplified[dim] = self._shortest_by_cases(self._reduce(dim))
        return self._simplified[dim]

    def _shortest_by_cases(self, dim: Dim) -> Dim:
        if isinstance(dim, int) or not dim.splits:
            return dim
        for candidate in sorted(set(self._values_by_case(dim, _MAX_CASE_SPLITS)), key=_length):
            if _length(candidate) < _length(dim) and self.proves(eq(dim, candidate)):
                return candidate
        return dim

    def simplify_condition(self, truth: Truth) -> Truth:
        """A condition that is equivalent wherever the facts hold. Each part is simplified under the others."""
        if (decided := self.decide(truth)) is not None:
            return decided
        if not isinstance(truth, Junction):
            return map_differences(truth, self.simplify)
        parts: list[Truth] = list(truth.parts)
        for index in sorted(range(len(parts)), key=lambda at: -len(str(parts[at]))):
            others = parts[:index] + parts[index + 1 :]
            context = others if truth.word == "and" else map(negation, others)
            parts[index] = self.assuming(*context).simplify_condition(parts[index])
            if truth.word == "or" and self.assuming(*map(negation, others)).is_contradictory:
                return True
        return all_of(*parts) if truth.word == "and" else any_of(*parts)

    def set_of(self, name: Symbol) -> SizeSet:
        return self.sets.get(name) or SizeSet.between(name.least, name.greatest)

    # Absorbing a fact

    def _forget_answers(self) -> None:
        self._extensions: dict[tuple[Truth, ...], Facts] = {}
        self._reduced: dict[Dim, Dim] = {}
        self._simplified: dict[Dim, Dim] = {}
        self._proved: dict[tuple[Truth, int], bool] = {}

    def _absorb_all(self, conditions: Iterable[Truth]) -> None:
        for condition in conditions:
            if condition is not MAYBE:
                self._models &= samples.where_true(condition)
            with self._effort:
                self._absorb(condition)

    def _absorb(self, truth: Truth) -> None:
        truth = map_differences(truth, self._reduce)
        if isinstance(truth, bool) or truth is MAYBE or self.is_contradictory:
            self.is_contradictory |= truth is False
            return
        if isinstance(truth, Junction) and truth.word == "and":
            for part in truth.parts:
                self._absorb(part)
            return
        if self._proves(negation(truth), 0):
            self.is_contradictory = True
        elif not (self._narrow(truth) or self._solve_equality(truth)):
            self._keep(truth)
        self._forget_answers()

    def _narrow(self, condition: Condition) -> bool:
        if (narrowed := self._solutions(condition)) is None:
            return False
        (name,) = condition.symbols
        self.sets[name] = narrowed
        self.is_contradictory |= narrowed.is_empty
        if narrowed.cardinality == 1:
            self._substitute(name, narrowed.progression()[0])
        return True

    def _solutions(self, condition: Condition) -> SizeSet | None:
        """The values of its only size for which both ``condition`` and the facts about that size hold."""
        if len(condition.symbols) != 1 or (name := min(condition.symbols)).least < 0:
            return None
        known, wanted = self.set_of(name), solve(condition)
        if wanted is None or math.lcm(known.period, wanted.period) > MAX_PERIOD:
            return None
        return known.intersection(wanted)

    def _solve_equality(self, condition: Condition) -> bool:
        """Eliminate a size, a data-dependent one if possible, so that what is left speaks of the inputs."""
        if not isinstance(condition, Comparison) or condition.relation != "==":
            return False
        solutions = dict(_solved_forms(condition.difference))
        if not solutions:
            return False
        name = max(solutions, key=lambda each: (is_data_dependent(each), len(each), each))
        value, limits = solutions[name], self.set_of(name)
        first, step = limits.progression()
        self._substitute(name, value)
        if name.least >= 0:
            self._absorb(all_of(ge(value, first), step <= 1 or eq((value - first) % step, 0)))
            if (last := limits.greatest) is not None:
                self._absorb(ge(last, value))
        return True

    def _substitute(self, name: Symbol, value: Dim) -> None:
        """Put ``value`` in the place of a size from now on, in the facts so far too."""
        self._solved = {other: substitute(dim, {name: value}) for other, dim in self._solved.items()}
        self._solved[name] = value
        kept = [*(eq(dim, 0) for dim in self._zeros), *(ge(dim, 0) for dim in self._nonnegative), *self._others]
        self._zeros = self._nonnegative = self._others = ()
        self._forget_answers()
        for truth in kept:
            if isinstance(truth, Condition) and name not in truth.symbols:
                self._keep(truth)
            else:
                self._absorb(truth)

    def _keep(self, condition: Condition) -> None:
        if not isinstance(condition, Comparison):
            self._others += (condition,)
        elif condition.relation == "==":
            self._zeros += (condition.difference,)
        elif condition.relation == ">=":
            self._nonnegative += (condition.difference,)
            self._absorb_operand_bounds(condition.difference)
        elif self._least(condition.difference, 1) == 0:
            self._absorb(ge(condition.difference, 1))
        elif self._least(-condition.difference, 1) == 0:
            self._absorb(ge(-condition.difference, 1))
        else:
            self._others += (condition,)

    def _absorb_operand_bounds(self, dim: Expr) -> None:
        """From ``min(a, b) >= c`` follow both ``a >= c`` and ``b >= c``, and from ``a * b >= 1`` that each is."""
        for monomial, coefficient in dim.terms:
            if len(monomial) == 1 and monomial[0].operator == ("min" if coefficient > 0 else "max"):
                rest = dim - coefficient * as_dim(monomial[0])
                for operand in monomial[0].args:
                    self._absorb(ge(rest + coefficient * operand, 0))
                return
        (monomial, coefficient), *more = dim.terms
        factors = list(map(as_dim, monomial))
        if not more and len(factors) > 1 and coefficient > 0 > dim.constant:
            for factor in factors if all(bounds(each)[0] >= 0 for each in factors) else ():
                self._absorb(ge(factor, 1))

    # Simplifying, without a split into cases

    def _reduce(self, dim: Dim) -> Dim:
        if isinstance(dim, int) or dim is UNKNOWN:
            return dim
        if dim not in self._reduced:
            self._reduced[dim] = dim  # a goal that needs its own answer must do without
            reduced = self._rewrite(map_atoms(substitute(dim, self._solved), self._reduce_atom))
            reduced = with_fused_quotients(reduced)
            self._reduced[dim] = dim if reduced is UNKNOWN else reduced
        return self._reduced[dim]

    def _reduce_atom(self, atom: Atom) -> Dim:
        if atom.symbol or self._says_nothing_of(atom):
            return as_dim(atom)
        operands = list(map(self._reduce, atom.args))
        if atom.operator in ("min", "max"):
            sign = 1 if atom.operator == "max" else -1
            for operand in list(operands):
                others = [other for other in operands if other != operand]
                if any(self._is_nonnegative(sign * (other - operand)) for other in others):
                    operands = others
        elif atom.operator == "broadcast":
            operands = [each for each in operands if self._is_nonnegative(each - 2)][:1] or operands
        elif isinstance(divisor := operands[1], int):
            if not divisor:
                return UNKNOWN
            low, high = self._least(operands[0], 0), -self._least(-operands[0], 0)
            if divisor > 0 and math.isfinite(low) and math.isfinite(high) and low // divisor == high // divisor:
                return int(low // divisor)
            return self._rounded_off(operands[0], divisor) // divisor
        elif (quotient := self._evident_quotient(operands[0], divisor)) is not None:
            return quotient
        return apply_operator(atom.operator, operands)

    def _says_nothing_of(self, atom: Atom) -> bool:
        """A broadcast of plain sizes may have hundreds of operands, and only a bound on one can shorten it."""
        is_plain_broadcast = atom.operator == "broadcast" and atom.weight == 1 + len(atom.args)
        return is_plain_broadcast and not (self.sets or self._zeros or self._nonnegative)

    def _evident_quotient(self, numerator: Dim, divisor: Dim) -> Dim | None:
        """Of a division by a size, as ``(h * w - 1) // w`` is ``h - 1``."""
        for quotient in (0, (numerator + 1) // divisor - 1):
            if divides_by_a_size(quotient):
                continue
            remainder = numerator - quotient * divisor
            if self._is_nonnegative(remainder) and self._is_nonnegative(divisor - remainder - 1):
                return quotient
        return None

    def _rounded_off(self, numerator: Dim, divisor: int) -> Dim:
        """``numerator`` less what a division drops anyway, as ``h + 7`` is ``h`` where ``h`` is a multiple of 8."""
        if isinstance(numerator, Expr) and numerator.constant and divisor > 0:
            without = numerator - numerator.constant
            if self._on_progressions(numerator // divisor - without // divisor) == 0:
                return without
        return numerator

    def _rewrite(self, dim: Dim) -> Dim:
        """``dim`` with multiples of what is known to be 0 taken away, wherever that shortens it."""
        for zero in (*self._zeros, *self._known_remainders(dim)):
            leading, divisor = max(zero.terms, key=lambda term: sum(atom.weight for atom in term[0]))
            for monomial, coefficient in () if isinstance(dim, int) else dim.terms:
                cofactor = _without_factors(monomial, leading)
                if cofactor is not None and not coefficient % divisor:
                    shorter = dim - coefficient // divisor * cofactor * zero
                    if shorter is not UNKNOWN and _length(shorter) < _length(dim):
                        return self._rewrite(shorter)
        return dim

    def _known_remainders(self, dim: Dim) -> Iterator[Expr]:
        """For each division in ``dim`` whose remainder the sizes' periods fix, that fact as something that is 0."""
        for monomial, _ in () if isinstance(dim, int) else dim.terms:
            for atom in monomial:
                if (
                    atom.operator == "//"
                    and isinstance(atom.args[1], int)
                    and not self.sets.keys().isdisjoint(atom.symbols)
                ):
                    remainder = atom.args[0] - atom.args[1] * as_dim(atom)
                    if isinstance(known := self._on_progressions(remainder), int) and isinstance(remainder, Expr):
                        zero = remainder - known
                        assert isinstance(zero, Expr)
                        yield zero

    def _on_progressions(self, dim: Dim) -> Dim:
        """``dim`` with each limited size written as ``first + step * k``, so that plain arithmetic sees the limits."""
        if isinstance(dim, int):
            return dim
        limits = tuple((name, name.kind, self.sets[name]) for name in dim.symbols & self.sets.keys())
        return _as_progressions(dim, limits) if limits else dim

    # Bounding

    def _is_nonnegative(self, dim: Dim) -> bool:
        if dim is UNKNOWN or self._models & samples.where_negative(dim):
            return False
        return bounds(dim)[0] >= 0 or self._least(dim, 1) >= 0

    def _least(self, dim: Dim, eliminations: int) -> float:
        """A lower bound. Subtracting a multiple of something that is not negative can only lower ``dim``."""
        if isinstance(dim, int) or dim is UNKNOWN:
            return bounds(dim)[0]
        self._effort.left -= dim.weight
        if self._effort.left < 0:
            return bounds(dim)[0]
        least = max(bounds(dim)[0], bounds(self._on_progressions(dim))[0])
        if eliminations:
            known = [*self._nonnegative, *self._zeros, *(-zero for zero in self._zeros)]
            known += _remainder_bounds(dim) if known and eliminations > 1 else ()
            known += self._remainders_by_sizes(dim) if eliminations > 1 else ()
            for scale, rest in list(_eliminations(dim, known))[:_MAX_INEQUALITIES_TRIED]:
                if math.isfinite(scaled := self._least(rest, eliminations - 1)):
                    least = max(least, -(-scaled // scale))
        return least

    def _remainders_by_sizes(self, dim: Expr) -> Iterator[Dim]:
        """That each remainder by a positive size lies below it, as a random offset into an image does."""
        for atom in dict.fromkeys(atom for monomial, _ in dim.terms for atom in monomial):
            if atom.operator == "//" and isinstance(atom.args[1], Expr) and self._is_nonnegative(atom.args[1] - 1):
                remainder = atom.args[0] - atom.args[1] * as_dim(atom)
                for bound in (remainder, atom.args[1] - 1 - remainder):
                    if isinstance(bound, Expr) and bound is not UNKNOWN:
                        yield bound

    # Proving

    def _proves(self, truth: Truth, splits: int) -> bool:
        if self.is_contradictory or truth is True:
            return True
        if self._models & ~samples.where_true(truth):
            return False
        if (truth, splits) in self._proved or self._effort.left < 0:
            return self._proved.get((truth, splits), False)
        self._effort.left -= sum(comparison.difference.weight for comparison in comparisons_of(truth))
        is_proved = self._search(map_differences(truth, self._reduce), splits)
        if is_proved or self._effort.left >= 0:  # a search that was cut short may succeed for another question
            self._proved[truth, splits] = is_proved
        return is_proved

    def _search(self, goal: Truth, splits: int) -> bool:
        if isinstance(goal, bool) or goal is MAYBE:
            return goal is True
        if isinstance(goal, Junction) and goal.word == "and":
            return all(self._proves(part, splits) for part in goal.parts)
        refutation = negation(goal)
        counterexamples = self._solutions(refutation) if isinstance(refutation, Condition) else None
        if goal in self._others or (counterexamples is not None and counterexamples.is_empty):
            return True
        if counterexamples is not None and not self._relates_to_other_sizes(goal):
            return False
        if isinstance(goal, Junction):
            *earlier, last = goal.parts
            if any(self._proves(part, 0) for part in goal.parts):
                return True
            return splits > 0 and self.assuming(*map(negation, earlier))._proves(last, splits - 1)
        assert isinstance(goal, Comparison)
        if self._follows_from_bounds(goal):
            return True
        cases = self._cases(goal) if splits else []
        return bool(cases) and all(facts._proves(case, splits - 1) for facts, case in cases)

    def _relates_to_other_sizes(self, goal: Condition) -> bool:
        kept: tuple[Expr | Condition, ...] = (*self._zeros, *self._nonnegative, *self._others)
        return any(not fact.symbols.isdisjoint(goal.symbols) for fact in kept)

    def _follows_from_bounds(self, goal: Comparison) -> bool:
        difference = goal.difference
        if compare(self._on_progressions(difference), goal.relation) is True:
            return True
        least = self._least(difference, _MAX_ELIMINATIONS)
        if goal.relation == ">=":
            return least >= 0
        greatest = -self._least(-difference, _MAX_ELIMINATIONS)
        return least >= 0 >= greatest if goal.relation == "==" else least > 0 or greatest < 0

    def _cases(self, goal: Comparison) -> list[tuple[Facts, Truth]]:
        """Goals that together prove this one, each under facts of its own."""
        if atom := _first_choice(goal.difference):
            return [
                (self.assuming(condition), compare(replace_atom(goal.difference, atom, value), goal.relation))
                for condition, value in (_switched(atom) if self._marks_a_remainder(atom) else alternatives(atom))
            ]
        for index, fact in enumerate(self._others):
            if isinstance(fact, Junction) and not fact.symbols.isdisjoint(goal.symbols):
                rest = copy.copy(self)
                rest._others = self._others[:index] + self._others[index + 1 :]
                rest._forget_answers()
                return [(rest.assuming(part), goal) for part in fact.parts]
        return []

    def _marks_a_remainder(self, atom: Atom) -> bool:
        """Whether it is 0 or 1, as ``min(a % n, 1)`` is. Intervals do not show that where ``n`` is a size."""
        if atom.operator != "min" or 1 not in atom.args or not any(map(divides_by_a_size, atom.args)):
            return False
        return all(self._least(operand, _MAX_ELIMINATIONS) >= 0 for operand in atom.args)

    def _values_by_case(self, dim: Dim, splits: int) -> Iterator[Dim]:
        """What ``dim`` comes to in each case of its choices. If one formula serves in all, it is likely among these."""
        if not splits or self._effort.left < 0 or (atom := _first_choice(dim)) is None:
            yield dim
            return
        for condition, value in alternatives(atom):
            if not (facts := self.assuming(condition)).is_contradictory:
                chosen = replace_atom(dim, atom, value)
                yield chosen
                yield from facts._values_by_case(facts._reduce(chosen), splits - 1)


@lru_cache(maxsize=1024)
def is_tautology(truth: Truth) -> bool:
    """Whether a search by cases shows that ``truth`` always holds."""
    return Facts().proves(truth)


@lru_cache(maxsize=4096)
def _as_progressions(dim: Expr, limits: tuple[tuple[Symbol, SymbolKind, SizeSet], ...]) -> Dim:
    terms: dict[Symbol, Dim] = {}
    for name, kind, sizes in limits:
        first, step = sizes.progression()
        count = math.inf if sizes.greatest is None else (sizes.greatest - first) // max(step, 1)
        terms[name] = first + step * symbol(Symbol(f"{name}'", kind, 0, count))
    return substitute(dim, terms)


def _length(dim: Dim) -> tuple[int, int, str]:
    return (0, 0, str(dim)) if isinstance(dim, int) else (dim.weight, len(str(dim)), str(dim))


def _first_choice(dim: Dim) -> Atom | None:
    """The innermost atom whose value is that of one of its operands."""
    return next((atom for atom in atoms_of(dim) if atom.operator in ("min", "max", "broadcast")), None)


def alternatives(atom: Atom) -> list[tuple[Truth, Dim]]:
    """Conditions of which one holds, each with the value that the atom then has."""
    if atom.operator != "broadcast" and bounds(as_dim(atom)) == (0, 1):
        return _switched(atom)
    first, rest = atom.args[0], apply_operator(atom.operator, atom.args[1:])
    if atom.operator == "broadcast":
        return [(ne(first, 1), first), (eq(first, 1), rest)]
    takes_first = ge(first, rest) if atom.operator == "max" else ge(rest, first)
    return [(takes_first, first), (negation(takes_first), rest)]


def _switched(atom: Atom) -> list[tuple[Truth, Dim]]:
    """The alternatives of a minimum or a maximum that is 0 or 1. A number leaves a product linear."""
    is_on = (all_of if atom.operator == "min" else any_of)(*(ge(operand, 1) for operand in atom.args))
    return [(is_on, 1), (negation(is_on), 0)]


def _solved_forms(zero: Expr) -> Iterator[tuple[Symbol, Dim]]:
    """Each size that ``zero == 0`` can be solved for without a division, with what it equals."""
    for monomial, coefficient in zero.terms:
        if len(monomial) == 1 and (name := monomial[0].symbol) and abs(coefficient) == 1:
            value = symbol(name) - coefficient * zero
            if isinstance(value, int) or name not in value.symbols:
                yield name, value


def _without_factors(monomial: tuple[Atom, ...], factors: tuple[Atom, ...]) -> Dim | None:
    """The quotient of two monomials, if there is no remainder."""
    rest = list(monomial)
    for factor in factors:
        if factor not in rest:
            return None
        rest.remove(factor)
    return product(map(as_dim, rest))


def _remainder_bounds(dim: Expr) -> Iterator[Dim]:
    """What is never negative by the meaning of each division in ``dim``. Subtracting one takes the rounding away."""
    for monomial, coefficient in dim.terms:
        if division := as_division(monomial):
            numerator, divisor = division
            remainder = numerator % divisor
            if isinstance(remainder, Expr) and remainder is not UNKNOWN:
                yield divisor - 1 - remainder if coefficient > 0 else remainder


def _eliminations(dim: Expr, nonnegative: Iterable[Dim]) -> Iterator[tuple[int, Dim]]:
    """Each way to cancel a term of ``dim``, as a positive ``scale`` and something that ``scale * dim`` is at least."""
    for fact in nonnegative:
        assert isinstance(fact, Expr)
        if fact.symbols.isdisjoint(dim.symbols):
            continue
        found: dict[tuple[int, Dim], None] = {}
        for monomial, coefficient in dim.terms:
            for known, weight in fact.terms:
                cofactor = _without_factors(monomial, known) if coefficient * weight > 0 else None
                if cofactor is not None and bounds(cofactor)[0] >= 0:
                    common = math.gcd(coefficient, weight)
                    scale = abs(weight) // common
                    found[scale, scale * dim - abs(coefficient) // common * cofactor * fact] = None
        yield from found
