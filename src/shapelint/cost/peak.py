"""The greatest value of a running sum of formulas."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from shapelint.cost.formula import ZERO, Formula, Term
from shapelint.cost.workload import NodeKey

_MAX_CANDIDATES = 24
_MAX_TERMS = 32


class Candidate(NamedTuple):
    """A moment that may be the peak, at some sizes."""

    amount: Formula
    place: NodeKey | None


class Peak:
    """Tracks the moments that may be the peak.

    If there are too many, it keeps one upper bound instead, with the greatest coefficient of each term.
    """

    def __init__(self) -> None:
        self._current: Counter[Term] = Counter()
        self._grown: set[Term] = set()
        self._envelope: Counter[Term] = Counter()
        self._candidates: list[Candidate] | None = []

    def add(self, amount: Formula) -> None:
        self._current.update(amount.terms)
        self._grown.update(amount.terms)

    def remove(self, amount: Formula) -> None:
        self._current.subtract(amount.terms)
        for term in amount.terms:
            if not self._current[term]:
                del self._current[term]

    def mark(self, place: NodeKey | None, passing: Formula = ZERO) -> None:
        """Record the current total as a candidate. ``passing`` is memory that is in use for this moment only."""
        self.add(passing)
        if self._grown:
            for term in self._grown:
                self._envelope[term] = max(self._envelope[term], self._current[term])
            self._grown.clear()
            self._keep(place)
        self.remove(passing)

    def _keep(self, place: NodeKey | None) -> None:
        if self._candidates is None or len(self._candidates) > _MAX_CANDIDATES or len(self._current) > _MAX_TERMS:
            self._candidates = None
            return
        amount = Formula(self._current)
        if not any(other.amount.covers(amount) for other in self._candidates):
            self._candidates = [other for other in self._candidates if not amount.covers(other.amount)]
            self._candidates.append(Candidate(amount, place))

    @property
    def candidates(self) -> list[Candidate]:
        return [Candidate(Formula(self._envelope), None)] if self._candidates is None else self._candidates
