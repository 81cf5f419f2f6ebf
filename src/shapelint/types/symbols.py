"""The variables of the dim algebra."""

from __future__ import annotations

import enum
import math


class SymbolKind(enum.Enum):
    INPUT = enum.auto()
    """A size of one of the graph's inputs. The client chooses it."""
    DATA = enum.auto()
    """A size that depends on data, such as the number of distinct elements. It has one value in a run."""
    ITERATION = enum.auto()
    """A loop's counter, or a size that depends on data inside a loop. It has one value in an iteration."""
    VALUE = enum.auto()
    """The least or the greatest element of an integer input. The client chooses it, and it may be negative."""


class Symbol(str):
    """A variable. It compares and prints as its name, so a mapping from plain names can substitute for it."""

    kind: SymbolKind
    least: float
    greatest: float
    """``least`` and ``greatest`` bound its values. Each is an integer, or infinite."""
    attains_bounds: bool
    """Both bounds are values that it takes in due course, as the full and the last batch of a dataset are.

    No batch is empty, so a least value of 0 is only a bound.
    """

    def __new__(
        cls, name: str, kind: SymbolKind = SymbolKind.INPUT, least: float = 0, greatest: float = math.inf,
        attains_bounds: bool = False,
    ) -> Symbol:  # fmt: skip
        self = super().__new__(cls, name)
        self.kind = kind
        self.least = least
        self.greatest = greatest
        self.attains_bounds = attains_bounds
        return self


def is_data_dependent(symbol: Symbol) -> bool:
    """Whether the graph decides the symbol's value while it runs, as opposed to the client beforehand."""
    return symbol.kind in (SymbolKind.DATA, SymbolKind.ITERATION)
