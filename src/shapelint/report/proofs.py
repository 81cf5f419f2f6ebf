"""Answering a user's questions about sizes from what the nodes require of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable
from functools import cached_property, partial
from typing import TypeVar

from shapelint.checks import CheckContext
from shapelint.checks.constraints import input_constraints
from shapelint.errors import UsageError
from shapelint.types import Condition, Dim, Expr, Truth, substitute, symbol
from shapelint.types.facts import Facts
from shapelint.types.parsing import parse_condition, parse_dim

Interval = tuple[int | None, int | None]
"""The least and the greatest value. ``None`` is an open end."""
_Parsed = TypeVar("_Parsed", bound="Dim | Truth")


class Prover:
    """Proves what follows from some conditions. They are gathered only if a question needs them."""

    def __init__(self, gather: Callable[[], Iterable[Condition]], sizes: Container[str]) -> None:
        """``sizes`` has the names that a question may use."""
        self._gather = gather
        self._sizes = sizes

    def proves(self, condition: str | Truth) -> bool:
        truth = condition if isinstance(condition, bool | Condition) else self._known(parse_condition(condition))
        if isinstance(truth, bool):
            return truth
        return self._facts.proves(truth.substitute(self._symbols))

    def bounds(self, size: str | Dim) -> Interval:
        dim = size if isinstance(size, int | Expr) else self._known(parse_dim(size))
        if isinstance(dim, int):
            return dim, dim
        least, greatest = self._facts.bounds(substitute(dim, self._symbols))
        return int(least) if math.isfinite(least) else None, int(greatest) if math.isfinite(greatest) else None

    def __reduce__(self) -> tuple[object, ...]:
        return Prover, (partial(list, self._conditions), self._sizes)

    def _known(self, parsed: _Parsed) -> _Parsed:
        for name in () if isinstance(parsed, int) else sorted(parsed.symbols):
            if name not in self._sizes:
                raise UsageError(f"the graph has no size called '{name}'; sizes are named in 'inputs'")
        return parsed

    @cached_property
    def _conditions(self) -> list[Condition]:
        return list(dict.fromkeys(self._gather()))

    @cached_property
    def _facts(self) -> Facts:
        """The known facts, or none if they contradict, since a contradiction would prove anything.

        That happens if outputs accept different sizes, and so never run together.
        """
        facts = Facts(self._conditions)
        return Facts() if facts.is_contradictory else facts

    @cached_property
    def _symbols(self) -> dict[str, Dim]:
        """Text does not tell the kind of a symbol, so each is looked up by its name."""
        return {name: symbol(name) for condition in self._conditions for name in condition.symbols}


def prover_of(context: CheckContext) -> Prover:
    """A prover for what holds in every successful run of the analysed nodes."""

    def certain() -> list[Condition]:
        return [each.condition for each in input_constraints(context) if each.is_certain]

    return Prover(certain, context.inference.sizes)
