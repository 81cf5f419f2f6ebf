"""What is known of the elements of a float tensor: bounds on all of them, and some values that they really take.

The bounds over-approximate, and can only show that a node is safe. The witnesses under-approximate, and only they can
show a fault. Booleans and integers have such ranges too, since masks and counts are made of them.
"""

from __future__ import annotations

import enum
import math
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeAlias

from shapelint.types.ranges import Attained

Scenario: TypeAlias = frozenset[tuple[Hashable, Hashable]]
"""A choice for each of some things that are free to vary, such as an input, or the outputs of layers."""
ALWAYS: Scenario = frozenset()
ALL_AXES = -1
LAST_AXIS = 1
_MAX_WITNESSES = 32
_NOT_FINITE = (math.inf, -math.inf, math.nan)


class Cause(enum.IntEnum):
    """Why an element has a value. Only a fault at an ordinary one is worth a warning."""

    ORDINARY = 0
    """The graph makes it from ordinary inputs and weights."""
    OUTLIER = 1
    """It follows the size of a very large activation, which a logit may be and a log-variance is not."""
    GIVEN = 2
    """It follows what the client sends."""


class FloatOrigin(NamedTuple):
    """The op at which a value starts."""

    op: str
    cure: str = ""


class Fault(NamedTuple):
    """A step that makes a NaN or an infinity."""

    operands: tuple[float | None, ...]
    result: float | None
    origin: FloatOrigin | None
    """That of the operand which is to blame."""
    cure: str
    node: Hashable = None
    """A rule leaves this to the pass."""


class Witness(NamedTuple):
    """A value that some element takes."""

    value: float | None
    """``None`` stands for a NaN or an infinity, where it is not known which."""
    scenario: Scenario = ALWAYS
    varies_along: int = 0
    """A bit for each axis, from the last, along which the other elements cannot all be taken to have this value."""
    cause: Cause = Cause.ORDINARY
    origin: FloatOrigin | None = None
    faults: frozenset[Fault] = frozenset()
    """What made it not finite. An infinity that the graph states, as a mask does, has none."""

    @property
    def is_finite(self) -> bool:
        return self.value is not None and math.isfinite(self.value)

    @property
    def candidates(self) -> tuple[float, ...]:
        return _NOT_FINITE if self.value is None else (self.value,)

    @property
    def is_alarming(self) -> bool:
        return bool(self.faults) and self.cause is Cause.ORDINARY


class FloatEnd(NamedTuple):
    value: float
    attained: Attained


class FloatRange(NamedTuple):
    """Unless a NaN has come up, every element lies from ``least`` to ``greatest``. Both may be infinite."""

    least: float = -math.inf
    greatest: float = math.inf
    witnesses: tuple[Witness, ...] = ()
    is_parameter: bool = False
    """It is a weight or a size, or is computed element by element from such, and so no value of it is blamed."""
    empty_in: frozenset[Scenario] = frozenset()
    """The scenarios in which it has no elements, since a mask has selected none."""

    @staticmethod
    def exactly(value: float) -> FloatRange:
        if math.isnan(value):
            return FloatRange(witnesses=(Witness(math.nan),))
        return FloatRange(value, value, (Witness(value),))

    @property
    def low(self) -> FloatEnd:
        return self._end(self.least)

    @property
    def high(self) -> FloatEnd:
        return self._end(self.greatest)

    @property
    def is_open(self) -> bool:
        return self.least == -math.inf and self.greatest == math.inf

    def _end(self, value: float) -> FloatEnd:
        if not any(each.value == value for each in self.witnesses):
            return FloatEnd(value, Attained.UNKNOWN)
        return FloatEnd(value, Attained.ALWAYS if self.least == self.greatest else Attained.SOMETIMES)

    def reaching(self, witnesses: Iterable[Witness]) -> FloatRange:
        """These bounds with other witnesses. Of too many, some of each value are kept, and the worst values first."""
        kept = tuple(dict.fromkeys(witnesses))
        if len(kept) > _MAX_WITNESSES:
            by_value: dict[float | None, list[Witness]] = {}
            for witness in sorted(kept, key=lambda each: (each.is_finite, each.value != 0, each.cause)):
                by_value.setdefault(witness.value, []).append(witness)
            in_turns = chain.from_iterable(zip_longest(*by_value.values()))
            kept = tuple(islice(filter(None, in_turns), _MAX_WITNESSES))
        return FloatRange(self.least, self.greatest, kept, self.is_parameter, self.empty_in)

    def spoilt_by(self, bad: Iterable[Witness]) -> FloatRange:
        """With some witnesses that are not finite, which take the place of the others in their scenarios."""
        if not (bad := list(bad)):
            return self
        spared = (w for w in self.witnesses if all(together(w.scenario, b.scenario) is None for b in bad))
        return self.reaching([*bad, *spared])

    def within(self, scenarios: Sequence[Scenario]) -> FloatRange:
        """The range where one of ``scenarios`` holds."""

        def narrowed(scenario: Scenario) -> list[Scenario]:
            return [both for other in scenarios if (both := together(scenario, other)) is not None]

        found = self.reaching(w._replace(scenario=both) for w in self.witnesses for both in narrowed(w.scenario))
        return found._replace(empty_in=frozenset(both for each in self.empty_in for both in narrowed(each)))

    def weakened(self) -> FloatRange:
        """The bounds alone."""
        return FloatRange(self.least, self.greatest, (), self.is_parameter)

    def either(self, other: FloatRange) -> FloatRange:
        """The range of a tensor that is one of two. A value that only one has may never come, but a fault counts."""
        if self == other:
            return self
        shared = tuple(each for each in self.witnesses if each in other.witnesses)
        least, greatest = min(self.least, other.least), max(self.greatest, other.greatest)
        hull = FloatRange(least, greatest, shared, self.is_parameter and other.is_parameter)
        return hull.spoilt_by(each for each in (*self.witnesses, *other.witnesses) if each.faults)

    def widened(self, other: FloatRange) -> FloatRange:
        """Like `either`, but a bound that moves goes to 0 or is given up, so that a loop settles."""
        both = self.either(other)
        least = both.least if both.least == self.least else 0.0 if both.least >= 0 else -math.inf
        greatest = both.greatest if both.greatest == self.greatest else 0.0 if both.greatest <= 0 else math.inf
        return both._replace(least=least, greatest=greatest)


ANY_FLOAT = FloatRange()
PARAMETER = FloatRange(is_parameter=True)


@lru_cache(maxsize=4096)
def together(a: Scenario, b: Scenario) -> Scenario | None:
    """The scenario in which both hold, unless they choose differently."""
    both = a | b
    return both if len(dict(both)) == len(both) else None


def chosen(what: Hashable, choice: Hashable) -> Scenario:
    return frozenset([(what, choice)])
