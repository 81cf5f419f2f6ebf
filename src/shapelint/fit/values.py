"""A summary of the numbers in an array, taken without copying it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from attrs import evolve, frozen

_CHUNK = 1 << 18
"""The number of elements scanned at a time, which is small enough to stay in the cache between passes."""
_GREATEST_WHOLE = 2**63
_MAX_COLUMNS = 16


@frozen
class ArrayValues:
    least: float
    greatest: float
    """``least`` and ``greatest`` cover only the finite elements."""
    are_whole: bool
    flaw: str = ""
    """The first element that is not finite, and where it is."""
    are_all_used: bool = True
    columns: tuple[ArrayValues, ...] = ()
    """The values of each column of a narrow table, since columns may index different embeddings."""

    def partly_used(self) -> ArrayValues:
        return evolve(self, are_all_used=False)


def values_of(array: Any, rows: slice = slice(None)) -> ArrayValues | None:
    """A summary of an array's values; ``None`` if it has no numbers, or they cannot be read in place."""
    if hasattr(array, "columns"):
        columns = [_scan(np.asarray(column), rows, f" of column {name!r}") for name, column in array.items()]
        return _with_columns(together(columns), columns)
    if isinstance(array, tf.RaggedTensor):
        return values_of(array[rows].flat_values)
    if isinstance(array, tf.Tensor) and not (array.dtype.is_floating or array.dtype.is_integer):
        return None
    if not hasattr(array, "__array__"):
        return None
    array = np.asarray(array)
    values = _scan(array, rows, "")
    if values and values.are_whole and array.ndim == 2 and array.shape[1] <= _MAX_COLUMNS:
        return _with_columns(values, [_scan(column, rows, "") for column in array.T])
    return values


def _with_columns(values: ArrayValues | None, columns: list[ArrayValues | None]) -> ArrayValues | None:
    known = tuple(filter(None, columns))
    return evolve(values, columns=known) if values and 1 < len(known) == len(columns) <= _MAX_COLUMNS else values


def together(parts: Iterable[ArrayValues | None]) -> ArrayValues | None:
    """The combined summary of several arrays."""
    parts = list(parts)
    known = [part for part in parts if part]
    if not known:
        return None
    return ArrayValues(
        least=min(part.least for part in known),
        greatest=max(part.greatest for part in known),
        are_whole=len(known) == len(parts) and all(part.are_whole for part in known),
        flaw=next((part.flaw for part in known if part.flaw), ""),
        are_all_used=all(part.are_all_used for part in known),
    )


def _scan(array: Any, rows: slice, place: str) -> ArrayValues | None:
    if array.dtype.kind not in "biuf" or not array.ndim or not array.size:
        return None
    least, greatest, are_whole, flaw = math.inf, -math.inf, True, ""
    for start, chunk in _chunks(array, rows):
        low, high = chunk.min().item(), chunk.max().item()
        if not math.isfinite(low) or not math.isfinite(high):
            is_finite = np.isfinite(chunk)
            flaw = flaw or _describe_flaw(chunk, is_finite, start) + place
            low = float(chunk.min(where=is_finite, initial=math.inf))
            high = float(chunk.max(where=is_finite, initial=-math.inf))
        least, greatest = min(least, low), max(greatest, high)
        are_whole = are_whole and not flaw and (array.dtype.kind != "f" or np.array_equal(chunk, np.trunc(chunk)))
    return ArrayValues(least, greatest, are_whole and max(-least, greatest) < _GREATEST_WHOLE, flaw)


def _chunks(array: Any, rows: slice) -> Iterator[tuple[int, Any]]:
    first, end, _ = rows.indices(len(array))
    step = max(1, _CHUNK * len(array) // array.size)
    for start in range(first, end, step):
        yield start, array[start : min(start + step, end)]


def _describe_flaw(chunk: Any, is_finite: Any, start: int) -> str:
    position = np.unravel_index(is_finite.argmin(), chunk.shape)
    return f"{'NaN' if np.isnan(chunk[position]) else 'infinity'} in row {start + position[0]}"
