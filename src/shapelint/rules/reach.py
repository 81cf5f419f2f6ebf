"""How surely, under which conditions and how often something runs."""

from __future__ import annotations

import enum
from typing import NamedTuple, TypeAlias

from shapelint.types import MAYBE, UNKNOWN, Condition, Dim, Symbol, Truth
from shapelint.types.conditions import conjuncts

Guard: TypeAlias = tuple[Condition, ...]
"""Conditions that all hold whenever something runs. If it may be skipped even so, `MAYBE` is among them."""


class Reach(enum.IntEnum):
    """How sure it is that something runs, given that its surroundings do. Nesting takes the maximum."""

    ALWAYS = 0
    LOOP = 1
    """In a loop body, which is taken to run: its faults are errors, but what it requires is conditional."""
    MAYBE = 2
    """On a branch that may be skipped: its faults are warnings."""
    NEVER = 3
    """Dead or pruned: only what TensorFlow would refuse to load counts."""


class Trips(NamedTuple):
    """How many of a loop's iterations one inferred iteration stands for, so that a cost counts each just once."""

    times: Dim = UNKNOWN
    is_exact: bool = True
    """Otherwise ``times`` is the most, and the data may end the loop sooner."""
    counter: Symbol | None = None
    """What the iteration's types call the number of those before it."""

    @property
    def of_condition(self) -> Trips:
        """A counted loop tests its condition once more than it runs its body."""
        return self._replace(times=self.times + 1) if self.counter else self


def guard_with(guard: Guard, *truths: Truth) -> Guard:
    """``guard`` with more conditions. One that is decided adds nothing: a false one is for the reach to state."""
    added = [part for truth in truths if isinstance(truth, Condition) for part in conjuncts(truth)]
    return tuple(dict.fromkeys((*guard, *added))) if added else guard


def shared_guard(a: Guard, b: Guard) -> Guard:
    """A guard for something that runs under either of two."""
    common = tuple(condition for condition in a if condition in b)
    return common if len(common) in (len(a), len(b)) else guard_with(common, MAYBE)
