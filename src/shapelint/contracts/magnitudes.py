"""Bounding a formula from above by plain polynomials, whose terms can then be limited one by one."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import reduce
from itertools import product as pairs
from typing import NamedTuple, TypeAlias

from shapelint.errors import Undetermined
from shapelint.types import UNKNOWN, Dim, Expr, Symbol, bounds, product
from shapelint.types.dims import Atom, as_dim

_MAX_ALTERNATIVES = 8
_MAX_SPLITS = 4
_LARGE = 1 << 20
"""Two valid bounds are compared by their values with every variable set to this."""


class Variable(NamedTuple):
    """The positive part of a symbol, or with ``is_negated`` its negative part. It is never negative."""

    name: Symbol
    is_negated: bool = False


Monomial: TypeAlias = tuple[Variable, ...]
Polynomial: TypeAlias = dict[Monomial, Fraction]
"""Only its constant, whose monomial is ``()``, may be negative."""
UpperBound: TypeAlias = list[Polynomial]
"""An upper bound, which is the maximum of the polynomials."""


class Bounder:
    def __init__(self, stand_in: Callable[[Variable], Dim | None] = lambda _: None) -> None:
        """``stand_in`` may give a formula that a symbol, or the negated symbol, never exceeds."""
        self._stand_in = stand_in

    def above(self, dim: Dim) -> UpperBound:
        if isinstance(dim, int):
            return _constant(dim)
        if dim is UNKNOWN:
            raise Undetermined("the formula is too large")
        found = self._by_multiples(dim) or self._by_cases(dim) or self._by_terms(dim)
        greatest = bounds(dim)[1]
        return min(_constant(int(greatest)), found, key=_weight) if math.isfinite(greatest) else found

    def _by_multiples(self, dim: Expr) -> UpperBound:
        """Bound a term ``d * (n // d)``, which lies between ``n - d + 1`` and ``n``."""
        for atom, factor, others in _factors(dim):
            if atom.operator == "//" and atom.args[1] == others and bounds(others)[0] >= 0:
                near = atom.args[0] if factor > 0 else atom.args[0] - others + 1
                return self.above(dim + factor * (near - others * as_dim(atom)))
        return []

    def _by_cases(self, dim: Expr) -> UpperBound:
        """Bound a minimum or a maximum by substituting each operand, which may cancel against the other terms."""
        for atom, factor, others in _factors(dim) if dim.splits <= _MAX_SPLITS else ():
            if atom.operator in ("min", "max") and bounds(others)[0] >= 0:
                cases = [self.above(dim + factor * others * (operand - as_dim(atom))) for operand in atom.args]
                return _greatest(cases) if (atom.operator == "max") == (factor > 0) else min(cases, key=_weight)
        return []

    def _by_terms(self, dim: Expr) -> UpperBound:
        return reduce(_sum, [self._term(atoms, factor) for atoms, factor in dim.terms], _constant(dim.constant))

    def _term(self, atoms: tuple[Atom, ...], factor: int) -> UpperBound:
        floors = [bounds(as_dim(atom))[0] for atom in atoms]
        if factor < 0 and min(floors) >= 0:
            return _constant(factor * int(math.prod(floors)))
        if len(atoms) == 1:
            return _scaled(self._atom(atoms[0], is_negated=factor < 0), Fraction(abs(factor)))
        signed = [atom for atom, floor in zip(atoms, floors) if floor < 0]
        parts = [
            _not_negative(self._atom(atom, is_negated=factor < 0))
            if signed == [atom]
            else self._magnitude(as_dim(atom))
            for atom in atoms
        ]
        return _scaled(reduce(_product, parts), Fraction(abs(factor)))

    def _magnitude(self, dim: Dim) -> UpperBound:
        sides = [self.above(dim)] if bounds(dim)[0] >= 0 else [self.above(dim), self.above(-dim)]
        return _not_negative(_greatest(sides))

    def _atom(self, atom: Atom, *, is_negated: bool) -> UpperBound:
        sign = -1 if is_negated else 1
        if atom.symbol is not None:
            variable = Variable(atom.symbol, is_negated)
            stand_in = self._stand_in(variable)
            return [{(variable,): Fraction(1), (): Fraction(0)}] if stand_in is None else self.above(stand_in)
        if atom.operator == "//":
            dividend, divisor = atom.args
            if not isinstance(divisor, int):
                quotients = [_divided(each, divisor) for each in self._magnitude(dividend)]
                is_natural = min(bounds(dividend)[0], bounds(divisor)[0]) >= 0
                return quotients if is_natural else _sum(quotients, _constant(1))  # a floor may be further from 0
            return _scaled(self.above(-dividend + divisor - 1 if is_negated else dividend), Fraction(1, divisor))
        cases = [self.above(sign * operand) for operand in atom.args]
        return min(cases, key=_weight) if atom.operator == ("max" if is_negated else "min") else _greatest(cases)


def _factors(dim: Expr) -> Iterator[tuple[Atom, int, Dim]]:
    """Each atom of each term, with the term's number and the product of its other atoms."""
    for atoms, factor in dim.terms:
        for position, atom in enumerate(atoms):
            yield atom, factor, product(map(as_dim, atoms[:position] + atoms[position + 1 :]))


def _constant(number: int) -> UpperBound:
    return [{(): Fraction(number)}]


def _not_negative(bound: UpperBound) -> UpperBound:
    return [{**each, (): max(each[()], Fraction(0))} for each in bound]


def _weight(bound: UpperBound) -> Fraction:
    """A limit on a square is harder to meet than one on a product of two sizes, so a repeated variable weighs more."""

    def weight(term: Monomial) -> int:
        return math.prod([_LARGE] * len(term) + [2] * (len(term) - len(set(term))))

    return max(sum((factor * weight(term) for term, factor in each.items()), Fraction(0)) for each in bound)


def _scaled(bound: UpperBound, scale: Fraction) -> UpperBound:
    return [{term: factor * scale for term, factor in each.items()} for each in bound]


def _divided(dividend: Polynomial, divisor: Expr) -> Polynomial:
    """An upper bound on the quotient. The divisor is at least 1, and a product of sizes cancels where it can."""
    (atoms, factor), least = divisor.terms[0], int(max(bounds(divisor)[0], 1))
    sizes = Counter(Variable(atom.symbol) for atom in atoms if atom.symbol is not None and atom.symbol.least >= 1)
    cancels = len(divisor.terms) == 1 and divisor.constant >= 0 and factor > 0 and sizes.total() == len(atoms)
    terms = []
    for term, share in dividend.items():
        if cancels and sizes <= Counter(term):
            terms.append((tuple((Counter(term) - sizes).elements()), share / factor))
        else:
            terms.append((term, share / least))
    return _collected(terms)


def _collected(terms: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    found: Polynomial = {}
    for term, factor in terms:
        found[term] = found.get(term, Fraction(0)) + factor
    return found


def _sum(a: UpperBound, b: UpperBound) -> UpperBound:
    return _few([_collected([*x.items(), *y.items()]) for x, y in pairs(a, b)])


def _product(a: UpperBound, b: UpperBound) -> UpperBound:
    def multiplied(x: Polynomial, y: Polynomial) -> Polynomial:
        return _collected((tuple(sorted(s + t)), f * g) for (s, f), (t, g) in pairs(x.items(), y.items()) if f * g)

    return _few([{(): Fraction(0), **multiplied(x, y)} for x, y in pairs(a, b)])


def _greatest(cases: Iterable[UpperBound]) -> UpperBound:
    return _few([each for bound in cases for each in bound])


def _few(bound: UpperBound) -> UpperBound:
    """Merge too many alternatives into one polynomial, with the greatest coefficient of each term."""
    if len(bound) <= _MAX_ALTERNATIVES:
        return bound
    terms = dict.fromkeys(term for each in bound for term in each)
    return [{term: max(each.get(term, Fraction(0)) for each in bound) for term in terms}]
