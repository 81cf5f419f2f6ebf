"""Comparisons of dims, which answer yes, no or "only if".

Each function returns a `Truth`: ``True`` or ``False`` where that is provable, and otherwise the `Condition` under
which the comparison holds. Test one with ``is True`` or ``is False``: a condition refuses to act as a ``bool``.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Literal, SupportsIndex, TypeAlias

from attrs import frozen

from shapelint.types.dims import (
    UNKNOWN,
    Dim,
    Expr,
    Substitution,
    as_division,
    bounds,
    broadcast_operands,
    positive_part,
    spell_as_remainder,
    substitute,
    united,
)
from shapelint.types.symbols import Symbol

Truth: TypeAlias = "bool | Condition"
_Relation: TypeAlias = Literal["==", "!=", ">="]
_MAX_COMPARISONS = 32


class Condition:
    """A statement about sizes that holds for some and not for others, as far as can be told."""

    __slots__ = ()

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset()

    @property
    def size(self) -> int:
        """The number of comparisons."""
        return 1

    def negated(self) -> Truth:
        return self

    def substitute(self, sizes: Substitution) -> Truth:
        return self

    def __bool__(self) -> bool:
        raise TypeError(f"'{self}' is undecided: test it with 'is True' or 'is False'")

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        return "MAYBE" if self is MAYBE else super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return "?"


MAYBE = Condition()
"""A condition that cannot be stated, since it involves an unknown dim."""


@frozen(cache_hash=True)
class Comparison(Condition):
    """``difference <relation> 0``."""

    difference: Expr
    relation: _Relation

    @property
    def symbols(self) -> frozenset[Symbol]:
        return self.difference.symbols

    def negated(self) -> Truth:
        if self.relation == ">=":
            return lt(self.difference, 0)
        return Comparison(self.difference, "!=" if self.relation == "==" else "==")

    def substitute(self, sizes: Substitution) -> Truth:
        return compare(substitute(self.difference, sizes), self.relation)

    def __repr__(self) -> str:
        if self.relation != ">=" and (spelt := spell_as_remainder(self.difference)):
            return f"{spelt} {self.relation} 0"
        remainder = self.difference - self.difference.constant
        left = remainder if "%" in str(remainder) else positive_part(self.difference)
        if left == 0:
            return f"{-remainder} {self.relation.replace('>', '<')} {self.difference.constant}"
        return f"{left} {self.relation} {left - self.difference}"


@frozen(cache_hash=True)
class Junction(Condition):
    """All of ``parts``, or any of them."""

    word: Literal["and", "or"]
    parts: tuple[Condition, ...]

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return united([part.symbols for part in self.parts])

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def negated(self) -> Truth:
        return (any_of if self.word == "and" else all_of)(*(part.negated() for part in self.parts))

    def substitute(self, sizes: Substitution) -> Truth:
        return _join(self.word, (part.substitute(sizes) for part in self.parts))

    def __repr__(self) -> str:
        return f" {self.word} ".join(f"({part})" if isinstance(part, Junction) else str(part) for part in self.parts)


@lru_cache(maxsize=65536)
def _compare(difference: Dim, relation: Literal["==", ">="]) -> Truth:
    if isinstance(difference, int):
        return difference == 0 if relation == "==" else difference >= 0
    if difference is UNKNOWN:
        return MAYBE
    low, high = bounds(difference)
    common = math.gcd(*(coefficient for _, coefficient in difference.terms))
    if high < 0 or (relation == "==" and (low > 0 or difference.constant % common)):
        return False
    if low >= 0 and (relation == ">=" or high == 0):
        return True
    if common > 1:
        return _compare(difference // common, relation)
    if relation == ">=" and len(difference.terms) == 1 and (division := as_division(difference.terms[0][0])):
        (numerator, k), constant = division, difference.constant
        return ge(numerator, -constant * k) if difference.terms[0][1] > 0 else lt(numerator, (constant + 1) * k)
    if relation == "==" and difference.terms[0][1] < 0:
        return _compare(-difference, relation)
    return Comparison(difference, relation)


def compare(difference: Dim, relation: _Relation) -> Truth:
    """``difference <relation> 0``."""
    return negation(_compare(difference, "==")) if relation == "!=" else _compare(difference, relation)


def eq(a: Dim, b: Dim) -> Truth:
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if a is b and a is not UNKNOWN:
        return True
    return _compare(a - b, "==")


def ne(a: Dim, b: Dim) -> Truth:
    return a != b if isinstance(a, int) and isinstance(b, int) else negation(eq(a, b))


def ge(a: Dim, b: Dim) -> Truth:
    return a >= b if isinstance(a, int) and isinstance(b, int) else _compare(a - b, ">=")


def gt(a: Dim, b: Dim) -> Truth:
    return ge(a, b + 1)


def le(a: Dim, b: Dim) -> Truth:
    return ge(b, a)


def lt(a: Dim, b: Dim) -> Truth:
    return ge(b, a + 1)


def divides(divisor: Dim, dim: Dim) -> Truth:
    """Whether ``dim`` is a whole multiple of ``divisor``. Only 0 is a multiple of 0."""
    if divisor == 0:
        return eq(dim, 0)
    if isinstance(divisor, int):
        return eq(dim % divisor, 0)
    return any_of(all_of(eq(divisor, 0), eq(dim, 0)), all_of(ne(divisor, 0), eq(dim % divisor, 0)))


def broadcastable(a: Dim, b: Dim) -> Truth:
    """Whether two sizes broadcast together. A size always does with one that it has already been broadcast to."""
    if a is not UNKNOWN and b is not UNKNOWN:
        these, those = set(broadcast_operands(a)), set(broadcast_operands(b))
        if these <= those or those <= these:
            return True
    return any_of(eq(a, b), eq(a, 1), eq(b, 1))


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    """The conditions that ``condition`` joins with "and", or else itself alone."""
    return condition.parts if isinstance(condition, Junction) and condition.word == "and" else (condition,)


def negation(truth: Truth) -> Truth:
    return not truth if isinstance(truth, bool) else truth.negated()


def all_of(*truths: Truth) -> Truth:
    return _join("and", truths)


def any_of(*truths: Truth) -> Truth:
    return _join("or", truths)


def _join(word: Literal["and", "or"], truths: Iterable[Truth]) -> Truth:
    decisive = word == "or"
    parts: dict[Condition, None] = {}
    for truth in truths:
        if truth is decisive:
            return decisive
        if isinstance(truth, Condition):
            parts.update(dict.fromkeys(truth.parts if isinstance(truth, Junction) and truth.word == word else (truth,)))
    if len(parts) < 2:
        return next(iter(parts), not decisive)
    if len(parts) <= _MAX_COMPARISONS and any(
        isinstance(each, Comparison) and each.negated() in parts for each in parts
    ):
        return decisive
    junction = Junction(word, tuple(parts))
    return MAYBE if MAYBE in parts or junction.size > _MAX_COMPARISONS else junction
