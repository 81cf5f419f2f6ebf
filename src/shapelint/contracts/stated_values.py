"""From the limits that a proof put on symbols, to the ranges that a contract states."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import reduce

from shapelint.contracts.inputs import Values
from shapelint.contracts.value_limits import ValueLimits
from shapelint.types import MAX_INT, UNKNOWN, Dim, Shape, maximum, minimum
from shapelint.types.fed import Ends, FedSource, float_at
from shapelint.types.limits import OPEN_RANGE, Limit, Range


def stated_ranges(
    ends: Mapping[FedSource, Ends], shape: Shape, limits: ValueLimits, simplified: Callable[[Dim], Dim]
) -> Values:
    """The ranges of one input or feature. ``ends`` has its columns and casts, and an element must suit all of them."""
    found = {}
    for source, symbols in ends.items():
        low, high = map(simplified, limits.range_of(symbols.low))
        found[source] = _as_sent(source, symbols, low, high)
    everywhere = reduce(_intersection, (each for source, each in found.items() if not source.columns), OPEN_RANGE)
    in_columns = {source: each for source, each in found.items() if source.columns and each != OPEN_RANGE}
    width = shape[-1] if in_columns else 1
    assert isinstance(width, int)
    columns = [everywhere] * width
    for source, each in in_columns.items():
        for column in source.columns or ():
            columns[column] = _intersection(columns[column], each)
    shared = reduce(_intersection, columns)
    # Columns with the same maximum likely index one table, so they share a range even if their minima differ.
    is_one_kind = len({high for _, high in columns}) == 1 and shared[1] is not UNKNOWN
    if len(set(columns)) > 1 and not is_one_kind:
        return Values(ranges=tuple(columns))
    return Values(range=None if shared == OPEN_RANGE else shared)


def _as_sent(source: FedSource, symbols: Ends, low: Dim, high: Dim) -> Range:
    """The range of the elements as a client sends them, from that of their form in the proof."""
    dtype = symbols.dtype
    if source.cast_to and (low, high) != OPEN_RANGE:
        # A float that is too large for the integer type becomes any integer. A power of two is exact as a float.
        most = 2 ** (dtype.bits - 2)
        return _intersection((low, high), (-most, most)) if _is_loose(low, high, most) else (low, high)
    if dtype.kind != "float":
        return low, high
    if (low, high) == OPEN_RANGE:
        low = -MAX_INT  # the proof ignored NaN, and stating any range excludes it
    least, greatest = (float_at(end, dtype) if isinstance(end, int) else UNKNOWN for end in (low, high))
    return least, greatest


def _is_loose(low: Dim, high: Dim, most: int) -> bool:
    return any(end is UNKNOWN or (isinstance(end, int) and abs(end) > most) for end in (low, high))


def _intersection(a: Range, b: Range) -> Range:
    return _tighter(a[0], b[0], is_floor=True), _tighter(a[1], b[1], is_floor=False)


def _tighter(a: Limit, b: Limit, *, is_floor: bool) -> Limit:
    """The stricter of two limits. If the other is a formula, a float is first rounded inwards."""
    if a is UNKNOWN or b is UNKNOWN:
        return b if a is UNKNOWN else a
    if isinstance(a, int | float) and isinstance(b, int | float):
        return max(a, b) if is_floor else min(a, b)
    rounded = math.ceil if is_floor else math.floor
    first, second = (rounded(end) if isinstance(end, float) else end for end in (a, b))
    return maximum(first, second) if is_floor else minimum(first, second)
