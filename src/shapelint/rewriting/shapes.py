"""Shapes as a file states them."""

from __future__ import annotations

from shapelint.proto import Message
from shapelint.types import Shape
from shapelint.types.shape import numbers_only

INPUT_SHAPES = "_input_shapes"
"""The attr in which a function records the shapes of its arguments."""


def write_shape(proto: Message, shape: Shape) -> None:
    """Fill in a ``TensorShapeProto``."""
    proto.Clear()
    proto.SetInParent()
    proto.unknown_rank = shape.rank is None
    for dim in () if shape.rank is None else shape:
        proto.dim.add(size=dim if isinstance(dim, int) else -1)


def implies(known: Shape, claimed: Shape) -> bool:
    """Whether every tensor of the shape ``known`` has the rank and the numbers of ``claimed``."""
    numbers = numbers_only(known)
    return numbers.merge(numbers_only(claimed)) == numbers
