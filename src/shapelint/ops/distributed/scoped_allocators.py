"""The ops with which the optimiser lays several tensors out in one buffer, so that one collective can serve all."""

from shapelint.ops.common.attrs import check_length
from shapelint.registry import Outputs, defines, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN, Shape


@defines("_ScopedAllocator")
def allocator(c: InferenceContext, shape: Shape) -> Shape:
    """The buffer is flat, and its length follows from the alignment of its fields."""
    return shape if shape.rank == 1 else Shape(UNKNOWN)


@defines("_ScopedAllocatorConcat")
def concat(c: InferenceContext, backing: Input, shape: Shape, reshape: bool) -> Shape:
    return shape if reshape else backing.shape


@defines("_ScopedAllocatorSplit")
def split(c: InferenceContext, shapes: tuple[Shape, ...], fields: Inputs = named("split")) -> Outputs:
    pairs = zip(fields, check_length(c, "shapes", shapes, len(fields)))
    return [c.merge(field.shape, declared, "the shapes of a field and of its declaration") for field, declared in pairs]
