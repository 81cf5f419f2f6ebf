"""The ops with which the optimiser lays several tensors out in one buffer, so that one collective can serve all."""

from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Shape


@shape_fn("_ScopedAllocator")
def allocator(c: InferenceContext) -> Shape:
    """The buffer is flat, and its length follows from the alignment of its fields."""
    declared: Shape = c.attr("shape")
    return declared if declared.rank == 1 else Shape(UNKNOWN)


@shape_fn("_ScopedAllocatorConcat")
def concat(c: InferenceContext) -> Shape:
    declared: Shape = c.attr("shape")
    return declared if c.attr("reshape") else c.input("backing")


@shape_fn("_ScopedAllocatorSplit")
def split(c: InferenceContext) -> Outputs:
    pairs = zip(c.inputs("split"), c.attr_list("shapes", c.attr("N")))
    return [c.merge(field, declared, "the shapes of a field and of its declaration") for field, declared in pairs]
