"""Amounts of work or memory, as formulas in the input sizes.

A dim has a limit on its length, which keeps the walk fast. A cost is a sum over every node of a model, so it has a
type of its own: a sum of products of dims, with no limit on the number of terms or on their coefficients. Factors are
not multiplied out, so each is a size of some tensor, and is not negative.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeAlias

from shapelint.errors import Undetermined
from shapelint.types import UNKNOWN, Dim, Expr, Symbol, floor_div, product, substitute
from shapelint.types.dims import as_dim

Sizes: TypeAlias = Mapping[str, int]
"""A number for each named size."""
Term: TypeAlias = "tuple[Expr | Maximum, ...]"

_TERMS_PER_GROUP = 200
"""Python cannot compile a sum of thousands of terms unless it has parentheses."""


class Maximum:
    """The maximum of formulas, of which none is known to be the greatest."""

    def __init__(self, options: Iterable[Formula]) -> None:
        self.options = sorted(options, key=str)
        self.symbols = frozenset[Symbol]().union(*(option.symbols for option in self.options))
        self._text = f"max({', '.join(map(str, self.options))})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Maximum) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __str__(self) -> str:
        return self._text


class Formula:
    """A sum of products of sizes. A constant formula compares, hashes, converts and formats as its number."""

    def __init__(self, terms: Mapping[Term, int]) -> None:
        self.terms = {term: coefficient for term, coefficient in terms.items() if coefficient}
        """The coefficient of each product of factors. The constant's is ``()``."""

    @staticmethod
    def product(*dims: Dim) -> Formula:
        """Raises `Undetermined` if a dim is unknown, unless another is 0."""
        if 0 in dims:
            return ZERO
        if UNKNOWN in dims:
            raise Undetermined("a size is not known")
        coefficient, factors = 1, []
        for dim in dims:
            for factor in dim.operands if isinstance(dim, Expr) and dim.operator == "*" else (dim,):
                if isinstance(factor, int):
                    coefficient *= factor
                else:
                    factors.append(factor)
        return Formula({tuple(sorted(factors, key=_factor_order)): coefficient})

    @staticmethod
    def sum(formulas: Iterable[Formula]) -> Formula:
        terms: Counter[Term] = Counter()
        for formula in formulas:
            terms.update(formula.terms)
        return Formula(terms)

    @staticmethod
    def maximum(formulas: Iterable[Formula]) -> Formula:
        """The maximum of ``formulas``, with the terms that they share moved outside the ``max``."""
        options: list[Formula] = []
        for formula in formulas:
            if not any(other.covers(formula) for other in options):
                options = [other for other in options if not formula.covers(other)] + [formula]
        if len(options) <= 1:
            return options[0] if options else ZERO
        common = Formula({term: min(each.terms.get(term, 0) for each in options) for term in options[0].terms})
        return common + Formula({(Maximum(option - common for option in options),): 1})

    def __add__(self, other: Formula | int) -> Formula:
        if not isinstance(other, Formula | int):
            return NotImplemented
        return Formula.sum((self, _as_formula(other)))

    def __sub__(self, other: Formula | int) -> Formula:
        return self + other * -1

    def __rsub__(self, other: int) -> Formula:
        return self * -1 + other

    def __mul__(self, other: Formula | int) -> Formula:
        if not isinstance(other, Formula | int):
            return NotImplemented
        terms: Counter[Term] = Counter()
        for left, a in self.terms.items():
            for right, b in _as_formula(other).terms.items():
                terms[tuple(sorted(left + right, key=_factor_order))] += a * b
        return Formula(terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Formula | float) -> float:
        return int(self) / float(other)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Formula):
            return self.terms == other.terms
        return NotImplemented if self.symbols else int(self) == other

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()) if self.symbols else int(self))

    def __lt__(self, other: Formula | float) -> bool:
        return int(self) < _as_number(other)

    def __le__(self, other: Formula | float) -> bool:
        return int(self) <= _as_number(other)

    def __gt__(self, other: Formula | float) -> bool:
        return int(self) > _as_number(other)

    def __ge__(self, other: Formula | float) -> bool:
        return int(self) >= _as_number(other)

    def __int__(self) -> int:
        if self.symbols:
            names = ", ".join(sorted(self.symbols))
            raise Undetermined(f"the amount is no number, since it depends on {names}: give their sizes to .at()")
        return self.at({})

    def __float__(self) -> float:
        return float(int(self))

    def __bool__(self) -> bool:
        return bool(self.terms)

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset[Symbol]().union(*(factor.symbols for term in self.terms for factor in term))

    def covers(self, other: Formula) -> bool:
        """Whether this is plainly at least ``other`` if no factor is 0: ``2 * n * m`` covers ``n * m + n``."""
        spare = Counter(self.terms)
        spare.subtract(other.terms)
        for lacking in [term for term, coefficient in spare.items() if coefficient < 0]:
            for term, coefficient in spare.items():
                if coefficient > 0 and _divides(lacking, term):
                    lent = min(coefficient, -spare[lacking])
                    spare[term] -= lent
                    spare[lacking] += lent
            if spare[lacking] < 0:
                return False
        return True

    def at(self, sizes: Sizes) -> int:
        """The formula's value. ``sizes`` must have a number for every symbol."""
        values = (math.prod(_value(factor, sizes) for factor in term) * scale for term, scale in self.terms.items())
        return sum(values)

    def summed(self, counter: Symbol, count: Dim) -> Formula:
        """The sum for ``counter`` from 0 to ``count - 1``. Raises `Undetermined` unless it is a polynomial in that."""
        sums = []
        for term, coefficient in self.terms.items():
            fixed = tuple(factor for factor in term if counter not in factor.symbols)
            varying = [factor for factor in term if counter in factor.symbols]
            polynomial = product(factor if isinstance(factor, Expr) else UNKNOWN for factor in varying)
            sums.append(Formula({fixed: coefficient}) * _polynomial_sum(polynomial, counter, count))
        return Formula.sum(sums)

    def plain(self) -> int | str:
        """The JSON form: a number if it is constant, and otherwise its text."""
        return str(self) if self.symbols else self.at({})

    def __str__(self) -> str:
        """As Python, with the terms of the highest degree first."""
        ordered = sorted(self.terms, key=lambda term: (-len(term), list(map(str, term))))
        texts = [_spell(term, self.terms[term]) for term in ordered]
        while len(texts) > _TERMS_PER_GROUP:
            starts = range(0, len(texts), _TERMS_PER_GROUP)
            texts = [f"({' + '.join(texts[start : start + _TERMS_PER_GROUP])})" for start in starts]
        return " + ".join(texts).replace("+ -", "- ") or "0"

    __repr__ = __str__

    def __format__(self, spec: str) -> str:
        return format(self.plain(), spec)


ZERO = Formula({})


def _as_formula(amount: Formula | int) -> Formula:
    return amount if isinstance(amount, Formula) else Formula.product(amount)


def _as_number(amount: Formula | float) -> float:
    return int(amount) if isinstance(amount, Formula) else amount


def _factor_order(factor: Expr | Maximum) -> tuple[bool, str]:
    """Plain names come first."""
    return not str(factor).isidentifier(), str(factor)


def _divides(divisor: Term, term: Term) -> bool:
    return all(divisor.count(factor) <= term.count(factor) for factor in divisor)


def _value(factor: Expr | Maximum, sizes: Sizes) -> int:
    """At sizes that the graph refuses, a tensor's size may be negative or have no value. It then counts as empty."""
    if isinstance(factor, Maximum):
        return max(option.at(sizes) for option in factor.options)
    value = substitute(factor, {name: sizes[name] for name in factor.symbols})
    return max(value, 0) if isinstance(value, int) else 0


def _polynomial_sum(polynomial: Dim, counter: Symbol, count: Dim) -> Formula:
    if isinstance(polynomial, int):
        return Formula.product(polynomial, count)
    if polynomial is UNKNOWN:
        raise Undetermined("its iterations differ in a way that cannot be summed")
    sums = [Formula.product(polynomial.constant, count)]
    for monomial, coefficient in polynomial.terms:
        others = [atom for atom in monomial if atom.symbol != counter]
        if any(counter in atom.symbols for atom in others):
            raise Undetermined("its iterations differ in a way that cannot be summed")
        powers = _power_sum(len(monomial) - len(others), count)
        sums.append(Formula.product(coefficient, powers, *map(as_dim, others)))
    return Formula.sum(sums)


def _power_sum(power: int, n: Dim) -> Dim:
    """The sum of ``k ** power`` for ``k`` below ``n``, by Faulhaber's formulas."""
    triangle = floor_div(n * (n - 1), 2)
    match power:
        case 0:
            return n
        case 1:
            return triangle
        case 2:
            return floor_div(n * (n - 1) * (2 * n - 1), 6)
        case 3:
            return triangle * triangle
    return UNKNOWN


def _spell(term: Term, coefficient: int) -> str:
    is_bare = [isinstance(factor, Maximum) or factor.operator not in ("+", "*", "//") for factor in term]
    factors = [str(factor) if bare else f"({factor})" for factor, bare in zip(term, is_bare)]
    return " * ".join(factors if coefficient == 1 and factors else [str(coefficient), *factors])
