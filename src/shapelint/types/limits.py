"""The terms in which the values of a request are limited."""

from __future__ import annotations

from typing import TypeAlias

from shapelint.types.dims import UNKNOWN, Dim, Substitution, substitute
from shapelint.types.dtypes import DType

Limit: TypeAlias = Dim | float
"""One end of a range. Only that of a float input may be a ``float``."""
Range: TypeAlias = tuple[Limit, Limit]
"""The least and the greatest value, both included."""
Key: TypeAlias = bytes | int
"""A word of a vocabulary."""

OPEN_RANGE: Range = (UNKNOWN, UNKNOWN)


def limit_at(limit: Limit, sizes: Substitution) -> Limit:
    return limit if isinstance(limit, float) else substitute(limit, sizes)


def integer_limits(dtype: DType) -> tuple[int, int]:
    least = -(2 ** (dtype.bits - 1)) if dtype.kind == "int" else 0
    return least, least + 2**dtype.bits - 1


def spell_key(key: Key) -> str:
    return repr(key.decode(errors="backslashreplace") if isinstance(key, bytes) else key)
