"""Bounds on the work of one walk. Past them, loops and calls settle for less precision."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

_STEPS_FOR_A_WALK = 200_000
_STEPS_FOR_A_LOOP_NEST = 50_000
_STEPS_PER_NODE = 50
"""A step is the inference of one node. Each limit grows by this much for each node of the file."""
_COST_OF_A_PROOF = 8
"""A step of a proof takes several times as long, so it starts with this many times fewer."""


class Budget:
    def __init__(self, node_count: int, is_proving: bool = False) -> None:
        self.spent = 0
        self.loop_depth = 0
        """How many loops are being solved around the current node."""
        self._allowance = _STEPS_PER_NODE * node_count
        cost = _COST_OF_A_PROOF if is_proving else 1
        self._limit = _STEPS_FOR_A_WALK // cost + self._allowance
        self._steps_for_a_nest = _STEPS_FOR_A_LOOP_NEST // cost + self._allowance // 2

    def allow_for(self, node_count: int) -> None:
        """Raise the limits for a program that has grown."""
        more = _STEPS_PER_NODE * node_count - self._allowance
        self._allowance += more
        self._limit += more
        self._steps_for_a_nest += more // 2

    @property
    def is_spent(self) -> bool:
        return self.spent > self._limit

    @contextmanager
    def loop(self) -> Iterator[None]:
        """Count the steps of a loop. An outermost one gets a limit of its own, so that it cannot starve the rest."""
        outer_limit = self._limit
        self._limit = min(outer_limit, self.spent + self._steps_for_a_nest)
        self.loop_depth += 1
        try:
            yield
        finally:
            self.loop_depth -= 1
            self._limit = outer_limit
