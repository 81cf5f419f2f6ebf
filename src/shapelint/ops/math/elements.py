"""The elements of small tensors: fitting a result to its dtype, and lining values up for broadcasting."""

import math
import struct
from itertools import product as grid

from shapelint.types import (
    MAX_VALUE_SIZE,
    MAYBE,
    UNKNOWN,
    Dim,
    DType,
    Element,
    Shape,
    TensorType,
    Truth,
    Value,
    bounds,
    dtypes,
)
from shapelint.types.dims import Atom

_HEADROOM_BITS = 8
"""A formula is taken not to overflow only if its numbers leave this much room for the sizes in it."""
_LEAST_NORMAL = {dtypes.FLOAT32: 2.0**-126, dtypes.FLOAT64: 2.0**-1022}
_GREATEST_FLOAT32 = (2 - 2.0**-23) * 2.0**127


def magnitude(dim: Dim, size: int) -> int:
    """A bound on the absolute value of ``dim`` while no symbol in it exceeds ``size``."""
    if isinstance(dim, int):
        return abs(dim)

    def of_atom(atom: Atom) -> int:
        if atom.operator == "//" and isinstance(divisor := atom.args[1], int):
            return magnitude(atom.args[0], size) // divisor + 1
        return max((magnitude(arg, size) for arg in atom.args), default=size)

    return abs(dim.constant) + sum(abs(factor) * math.prod(map(of_atom, atoms)) for atoms, factor in dim.terms)


def as_integer(number: Dim, dtype: DType) -> Dim:
    """An exact result as ``dtype`` holds it. A formula cannot wrap around, so it must fit."""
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
    return struct.unpack("<f", struct.pack("<f", number))[0] if abs(number) <= _GREATEST_FLOAT32 else UNKNOWN


def as_truth(element: Element) -> Truth:
    return MAYBE if element is UNKNOWN else element


def is_small(shape: Shape) -> bool:
    """Whether a tensor of this shape can have a value."""
    return (dims := shape.static) is not None and math.prod(dims) <= MAX_VALUE_SIZE


def spread(tensor: TensorType, shape: Shape) -> Value:
    """The elements of ``tensor`` broadcast to ``shape``, which `is_small`."""
    dims, value = shape.static, tensor.value
    assert dims is not None
    count = math.prod(dims)
    if not value or len(value) == 1 or not count:
        return (value[0] if value else UNKNOWN,) * count
    if len(value) == count:
        return value
    own = (1,) * (len(dims) - len(tensor.shape)) + (tensor.shape.static or ())
    offsets = [
        [0] * dim if size == 1 else range(0, math.prod(own[axis:]), math.prod(own[axis + 1 :]))
        for axis, (size, dim) in enumerate(zip(own, dims))
    ]
    return tuple([value[sum(parts)] for parts in grid(*offsets)])


def groups(shape: Shape, axes: set[int]) -> list[list[int]]:
    """The positions in a value that is not empty, with those that differ only along ``axes`` together."""
    dims = shape.static
    assert dims is not None
    found: dict[tuple[int, ...], list[int]] = {}
    for position, index in enumerate(grid(*map(range, dims))):
        found.setdefault(tuple([i for axis, i in enumerate(index) if axis not in axes]), []).append(position)
    return list(found.values())
