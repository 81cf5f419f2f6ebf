"""What is known of the elements of an integer tensor of any size: the interval that they lie in."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple, Protocol

from shapelint.types.conditions import Condition, Truth, ge
from shapelint.types.dims import UNKNOWN, Dim, Expr, Substitution, maximum, minimum, substitute
from shapelint.types.symbols import Symbol

if TYPE_CHECKING:
    from typing_extensions import Self


class Attained(enum.IntEnum):
    """How surely some element equals an end of its range. Only an end that is attained can prove a fault."""

    UNKNOWN = 0
    """The end is only a bound."""
    SOMETIMES = 1
    """It is attained for some of the data that the graph is built to take, as the last of 1,000 hash buckets is."""
    ALWAYS = 2
    """It is attained on every run in which the tensor has elements."""


class Bound(Protocol):
    """One end of an `Interval`."""

    @property
    def value(self) -> Dim | float: ...

    @property
    def attained(self) -> Attained: ...


class Interval(Protocol):
    """What is known of a tensor's elements: a `ValueRange` for integers, and a `FloatRange` for floats."""

    @property
    def low(self) -> Bound: ...

    @property
    def high(self) -> Bound: ...

    @property
    def is_open(self) -> bool: ...

    def weakened(self) -> Self:
        """The same bounds, neither of which is known to be attained."""

    def either(self, other: Self) -> Self:
        """The join."""

    def widened(self, other: Self) -> Self:
        """A join that lets a loop settle."""


class End(NamedTuple):
    """One end of a range. It is open if its value is `UNKNOWN`."""

    value: Dim = UNKNOWN
    attained: Attained = Attained.UNKNOWN

    def weakened(self, most: Attained) -> End:
        return End(self.value, min(self.attained, most))

    def __neg__(self) -> End:
        return End(-self.value, self.attained)


_OPEN = End()


class ValueRange(NamedTuple):
    """Every element lies from ``low`` to ``high``, both included. That says nothing of a tensor without elements."""

    low: End = End()
    high: End = End()

    @staticmethod
    def between(low: Dim, high: Dim, attained: Attained = Attained.UNKNOWN) -> ValueRange:
        return ValueRange(
            _OPEN if low is UNKNOWN else End(low, attained), _OPEN if high is UNKNOWN else End(high, attained)
        )

    @property
    def only_value(self) -> Dim:
        """What every element equals, if they are all known to be alike."""
        return self.low.value if self.low.value == self.high.value else UNKNOWN

    @property
    def is_open(self) -> bool:
        """Whether it says nothing."""
        return self.low.value is UNKNOWN and self.high.value is UNKNOWN

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*[end.value.symbols for end in self if isinstance(end.value, Expr)])

    def resolved(self) -> ValueRange:
        return self

    def weakened(self, most: Attained = Attained.UNKNOWN) -> ValueRange:
        """The range of some of these elements, whose ends are attained no more surely than ``most``."""
        return ValueRange(self.low.weakened(most), self.high.weakened(most))

    def substitute(self, sizes: Substitution) -> ValueRange:
        ends = [End(substitute(end.value, sizes), end.attained) for end in self]
        return ValueRange(*(End() if end.value is UNKNOWN else end for end in ends))

    def union(self, other: ValueRange) -> ValueRange:
        """The range of a tensor that has all the elements of two tensors, neither of them empty."""
        return ValueRange(_extreme(minimum, self.low, other.low), _extreme(maximum, self.high, other.high))

    def either(self, other: ValueRange) -> ValueRange:
        """The range of a tensor that is one of two. An end that only one of them reaches may never be."""
        hull = self.union(other)
        return ValueRange(*map(_reached_by_both, hull, self, other))

    def widened(self, other: ValueRange) -> ValueRange:
        """Like `either`, but an end that differs is given up, so that a fixpoint is reached in a few steps."""
        low, high = (_reached_by_both(End(), a, b) for a, b in zip(self, other))
        if low.value is UNKNOWN and ge(self.low.value, 0) is True and ge(other.low.value, 0) is True:
            low = End(0)
        return ValueRange(low, high)

    def __repr__(self) -> str:
        return f"{self.low.value} to {self.high.value}"


class Ranged(Protocol):
    """A `ValueRange`, or something that works one out when it is asked to, as a large constant does."""

    @property
    def symbols(self) -> frozenset[Symbol]: ...

    def resolved(self) -> ValueRange: ...

    def substitute(self, sizes: Substitution) -> Ranged: ...


class ColumnRanges(NamedTuple):
    """A range for each position along the last axis, as the coordinates in a list of indices have."""

    columns: tuple[ValueRange, ...]
    is_ordered: bool = False
    """The rows strictly increase, in row-major order, as most ops want the indices of a sparse tensor to."""
    has_sorted_rows: bool = False
    """The first column never decreases, whatever the order within a row of the sparse tensor."""
    has_distinct_rows: bool = False
    """No row is repeated, so sorting them makes them ordered."""

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*[column.symbols for column in self.columns])

    def resolved(self) -> ValueRange:
        return reduce(ValueRange.union, self.columns)

    def substitute(self, sizes: Substitution) -> ColumnRanges:
        return self._replace(columns=tuple(column.substitute(sizes) for column in self.columns))


class Ascending(NamedTuple):
    """The range of a vector that never decreases, as segment ids and row splits must not."""

    elements: ValueRange

    @property
    def symbols(self) -> frozenset[Symbol]:
        return self.elements.symbols

    def resolved(self) -> ValueRange:
        return self.elements

    def substitute(self, sizes: Substitution) -> Ascending:
        return Ascending(self.elements.substitute(sizes))


class Truths(NamedTuple):
    """The range of a boolean tensor that has elements: exactly when all of them are true, and when all are false."""

    all_true: Truth
    all_false: Truth

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*[truth.symbols for truth in self if isinstance(truth, Condition)])

    def resolved(self) -> ValueRange:
        return ValueRange.between(1 if self.all_true is True else 0, 0 if self.all_false is True else 1)

    def substitute(self, sizes: Substitution) -> Truths:
        return Truths(*(truth if isinstance(truth, bool) else truth.substitute(sizes) for truth in self))


ANY_VALUE = ValueRange()


def range_of_elements(elements: Iterable[Dim]) -> ValueRange:
    """The exact range of some known elements."""
    distinct = set(elements)
    if len(distinct) == 1:
        return ValueRange.between(only := distinct.pop(), only, Attained.ALWAYS)
    numbers = [element for element in distinct if isinstance(element, int)]
    ends: list[Dim] = sorted(distinct.difference(numbers), key=str)
    if numbers:
        ends += [min(numbers), max(numbers)]
    if not ends:
        return ANY_VALUE
    return ValueRange.between(reduce(minimum, ends), reduce(maximum, ends), Attained.ALWAYS)


def _extreme(pick: Callable[[Dim, Dim], Dim], a: End, b: End) -> End:
    value = pick(a.value, b.value)
    if value is UNKNOWN:
        return End()
    reaching = [end.attained for end in (a, b) if end.value == value]
    return End(value, max(reaching) if reaching else min(a.attained, b.attained))


def _reached_by_both(end: End, a: End, b: End) -> End:
    """The end that ``a`` and ``b`` share, or else ``end`` as a mere bound."""
    return End(a.value, min(a.attained, b.attained)) if a.value == b.value else End(end.value)
