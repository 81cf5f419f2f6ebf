"""Fitting an exact result to the dtype that must hold it."""

import math
import struct

from shapelint.types import UNKNOWN, Dim, DType, Element, bounds, dtypes
from shapelint.types.dims import Atom, as_dim

_HEADROOM_BITS = 8
"""A formula is followed only if its numbers leave this much room for the sizes in it. Others are meant to wrap."""
_LEAST_NORMAL = {dtypes.FLOAT32: 2.0**-126, dtypes.FLOAT64: 2.0**-1022}
_FLOAT32 = struct.Struct("<f")
_GREATEST_FLOAT32 = (2 - 2.0**-23) * 2.0**127


def magnitude(dim: Dim, size: int) -> int:
    """A bound on the absolute value of ``dim`` while no symbol in it exceeds ``size``."""
    if isinstance(dim, int):
        return abs(dim)

    def of_atom(atom: Atom) -> int:
        if atom.operator == "//" and isinstance(divisor := atom.args[1], int):
            return magnitude(atom.args[0], size) // divisor + 1
        pick = min if atom.operator == "min" and bounds(as_dim(atom))[0] >= 0 else max
        return pick((magnitude(arg, size) for arg in atom.args), default=size)

    return abs(dim.constant) + sum(abs(factor) * math.prod(map(of_atom, atoms)) for atoms, factor in dim.terms)


def as_integer(number: Dim, dtype: DType) -> Dim:
    """An exact result as ``dtype`` holds it. A formula cannot wrap around, so it holds only where it fits."""
    if isinstance(number, int):
        return dtype.wrap(number)
    if dtype.bits >= 32:
        has_room = magnitude(number, 1) < 1 << (dtype.bits - _HEADROOM_BITS)
        fits = has_room and (dtype.kind == "int" or bounds(number)[0] >= 0)
    else:
        fits = all(math.isfinite(end) and dtype.wrap(int(end)) == end for end in bounds(number))
    return number if fits else UNKNOWN


def as_float(number: float, dtype: DType) -> Element:
    """``number`` rounded to ``dtype``. Devices differ on narrow types and subnormals, so those are not followed."""
    if dtype not in _LEAST_NORMAL or not math.isfinite(number) or 0 < abs(number) < _LEAST_NORMAL[dtype]:
        return UNKNOWN
    if dtype is dtypes.FLOAT64:
        return float(number)
    return _FLOAT32.unpack(_FLOAT32.pack(number))[0] if abs(number) <= _GREATEST_FLOAT32 else UNKNOWN
