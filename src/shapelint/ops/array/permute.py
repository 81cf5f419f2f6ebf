"""Ops that reorder a tensor's axes, or the elements along them."""

from shapelint.ops.array.elements import permuted
from shapelint.ops.array.operands import entries, per_axis
from shapelint.refiner import InferenceContext
from shapelint.registry import Output, shape_fn
from shapelint.types import UNKNOWN, Shape, valued


@shape_fn("Transpose", "ConjugateTranspose", "_MklTranspose", "_MklConjugateTranspose")
def transpose(c: InferenceContext) -> Output:
    shape = per_axis(c, c.input("x"), "perm")
    listed = entries(c, "perm", len(shape))
    order = [c.axis(axis, len(shape), "an axis in input 'perm'") if isinstance(axis, int) else None for axis in listed]
    known = [axis for axis in order if axis is not None]
    c.require(len(set(known)) == len(known), "input 'perm' is {}, which repeats an axis", list(listed))
    if len(known) == len(order):
        return permuted(c.tensor("x")._replace(shape=shape), known)
    others = set(shape.without(*known))
    other = others.pop() if len(others) == 1 else UNKNOWN
    return Shape.of([other if axis is None else shape[axis] for axis in order])


@shape_fn("InvertPermutation")
def invert_permutation(c: InferenceContext) -> Output:
    shape = c.input("x", 1)
    if (order := c.constants("x")) is None:
        return shape
    c.require(sorted(order) == list(range(len(order))), "input 'x' is {}, which is not a permutation", list(order))
    return valued(shape, sorted(range(len(order)), key=order.__getitem__))
