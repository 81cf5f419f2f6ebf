"""What a loop's rule and the solver of loops tell each other."""

from __future__ import annotations

from typing import Generic, TypeAlias, TypeVar

from attrs import frozen

from shapelint.rules.reach import Guard, Reach, Trips, guard_with
from shapelint.types import TensorType, Truth

State: TypeAlias = tuple[TensorType, ...]
"""The types of a loop's variables."""
Trace = TypeVar("Trace")
_NO_TRIPS = Trips(0)


@frozen
class Iteration(Generic[Trace]):
    """One test of a loop's condition and one run of its body, from some state."""

    condition: Truth
    next_state: State
    outputs: State
    """What the loop gives if it ends here."""
    trace: Trace
    """Whatever the caller needs to report on this iteration."""

    @property
    def proceeds(self) -> bool | None:
        """What the condition gives, if that is decided."""
        return self.condition if isinstance(self.condition, bool) else None


@frozen
class Visit(Generic[Trace]):
    """An iteration, with what it takes for its condition to be tested."""

    iteration: Iteration[Trace]
    reach: Reach
    guard: Guard
    trips: Trips = _NO_TRIPS
    """By default none: an iteration that was unrolled is also among those that a later visit covers."""

    @property
    def body_guard(self) -> Guard:
        """What it takes for the body to run."""
        return guard_with(self.guard, self.iteration.condition)


@frozen
class LoopSolution(Generic[Trace]):
    outputs: State
    invariant: State
    """A state that covers the start of every iteration."""
    last_state: State
    """The state that the body was last inferred from."""
    iterations: list[Visit[Trace]]
    """Those to report on. Together they cover all."""
    ends: bool = False
    """The loop provably comes to an end."""
