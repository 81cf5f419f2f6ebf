"""In a proof, the elements that come straight from a request, on which a contract can put demands."""

from __future__ import annotations

import math
import struct
from collections.abc import Collection, Mapping
from typing import NamedTuple

from attrs import evolve, frozen

from shapelint.types import dtypes
from shapelint.types.dims import Dim, Substitution, symbol
from shapelint.types.dtypes import DType
from shapelint.types.ranges import ANY_VALUE, Attained, Ranged, ValueRange
from shapelint.types.symbols import Symbol, SymbolKind


class FedSource(NamedTuple):
    """Some of a request's elements, in one form."""

    input: str
    feature: str | None = None
    columns: range | None = None
    """Positions along the last axis; ``None`` for all."""
    cast_to: DType | None = None
    """For floats, the integers that they are cast to. Without it, a float stands for its `ordinal`."""

    @property
    def whole(self) -> FedSource:
        return FedSource(self.input, self.feature)

    def __str__(self) -> str:
        text = self.input if self.feature is None else f"{self.input}[{self.feature!r}]"
        if self.columns is not None:
            start, stop = self.columns.start, self.columns.stop
            text += f"[..., {start}]" if len(self.columns) == 1 else f"[..., {start}:{stop}]"
        return f"{self.cast_to}({text})" if self.cast_to else text


class Ends(NamedTuple):
    """The symbols for the least and the greatest of some elements."""

    low: Symbol
    high: Symbol
    dtype: DType
    """Of the elements, after any cast."""


Search = tuple[FedSource, frozenset[str]]
"""Some keys, and the resources that the table which they are looked up in may be."""


class FedValues:
    """What one walk assumes of a request's elements, and which of them its nodes ask about."""

    def __init__(
        self,
        limited: Substitution,
        features: Mapping[FedSource, DType],
        found: Collection[Search] = (),
        orders_floats: bool = False,
    ) -> None:
        self.features = features
        """Those that the contract states."""
        self.orders_floats = orders_floats
        """Whether a comparison of floats is followed, or is taken for data."""
        self.ends: dict[FedSource, Ends] = {}
        self.searches: dict[Search, None] = {}
        self._limited = limited
        self._found = found

    def range_of(self, source: FedSource, dtype: DType) -> ValueRange:
        least = 0 if dtype.kind == "uint" else -math.inf
        low, high = (Symbol(f"{end}({source})", SymbolKind.VALUE, least) for end in ("min", "max"))
        self.ends[source] = Ends(low, high, dtype)
        dims: list[Dim] = [self._limited.get(name, symbol(name)) for name in (low, high)]
        return ValueRange.between(dims[0], dims[1], Attained.ALWAYS)

    def is_found(self, search: Search) -> bool:
        self.searches[search] = None
        return search in self._found


@frozen(cache_hash=True)
class Fed:
    """The range of a tensor that has only elements of one `FedSource`. Symbols are made as nodes ask for them."""

    values: FedValues
    source: FedSource
    dtype: DType
    attained: Attained = Attained.ALWAYS
    """`Attained.ALWAYS` if it has all of them."""
    columns: range | None = None
    """The input's columns that its own last axis runs over, if it does."""
    extreme: int | None = None
    """0 if it is the least of the elements, and 1 if it is the greatest."""

    @property
    def symbols(self) -> frozenset[Symbol]:
        """One stands for all, so that a resource which outlives the run forgets where its content came from."""
        return frozenset([Symbol(f"fed({self.source.input})", SymbolKind.VALUE)])

    def substitute(self, sizes: Substitution) -> Ranged:
        return self if sizes.keys().isdisjoint(self.symbols) else ANY_VALUE

    def resolved(self) -> ValueRange:
        return self._range() if self.dtype.is_integer else ANY_VALUE

    def _range(self) -> ValueRange:
        return self.values.range_of(self.source, self.dtype).weakened(self.attained)

    def ordinals(self) -> ValueRange:
        """For floats, the range of each one's `ordinal`. A contract that rests on this must rule out NaN."""
        if not self.values.orders_floats or self.dtype not in _LAYOUTS:
            return ANY_VALUE
        ends = self._range()
        return ends if self.extreme is None else ValueRange(ends[self.extreme], ends[self.extreme])

    def cast(self, dtype: DType) -> Fed | None:
        """For floats, the integers that they become."""
        if self.dtype not in _LAYOUTS or dtype not in (dtypes.INT32, dtypes.INT64):
            return None
        floats = self if self.extreme is None else self.some()
        return evolve(floats, source=self.source._replace(cast_to=dtype), dtype=dtype)

    def some(self) -> Fed:
        """A part of the elements, in any order."""
        return evolve(self, attained=Attained.UNKNOWN, columns=None, extreme=None)

    def in_columns(self, start: int, stop: int, *, has_all_rows: bool) -> Fed:
        """The part from ``start`` to ``stop`` along its last axis."""
        if self.columns is None or not (chosen := self.columns[start:stop]):
            return self.some()
        source = self.source if chosen == self.columns else self.source._replace(columns=chosen)
        attained = self.attained if has_all_rows else Attained.UNKNOWN
        return evolve(self, source=source, attained=attained, columns=chosen)

    def feature(self, key: str, dtype: DType) -> Fed | None:
        """For serialized records, the values that they hold under ``key``."""
        source = FedSource(self.source.input, key)
        if self.source.feature is not None or self.values.features.get(source) is not dtype:
            return None
        return Fed(self.values, source, dtype, self.attained)

    def is_among_keys(self, table: frozenset[str]) -> bool:
        """Whether the contract asks that of them. A vocabulary is for a whole input or feature, as it was sent."""
        return self.source == self.source.whole and self.values.is_found((self.source, table))


_LAYOUTS = {dtypes.FLOAT32: ("<f", "<I", 23), dtypes.FLOAT64: ("<d", "<Q", 52)}
"""How `struct` spells a float and its bits, and how many of those are the fraction."""


def ordinal(number: float, dtype: DType) -> int | None:
    """The position of a float among those of its dtype, counted from 0, so that ``x < y`` is a matter of integers.

    The subnormal floats have none, since a kernel may take them for 0. Nor have NaN and the infinities.
    """
    as_float, as_bits, fraction = _LAYOUTS[dtype]
    if number == 0:
        return 0
    if not math.isfinite(number):
        return None
    position: int = struct.unpack(as_bits, struct.pack(as_float, abs(number)))[0] - (2**fraction - 1)
    return None if position < 1 else position if number > 0 else -position


def float_at(position: int, dtype: DType) -> float:
    """The float with this `ordinal`, or the nearest one that is finite."""
    as_float, as_bits, fraction = _LAYOUTS[dtype]
    if position == 0:
        return 0.0
    greatest_finite = 2 ** (dtype.bits - 1) - 2**fraction - 1
    bits = min(abs(position) + 2**fraction - 1, greatest_finite)
    return math.copysign(struct.unpack(as_float, struct.pack(as_bits, bits))[0], position)
