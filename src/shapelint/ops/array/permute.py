"""Ops that reorder a tensor's axes, or the elements along them."""

from collections.abc import Collection

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_at_least
from shapelint.ops.common.elements import permuted, picked
from shapelint.ops.common.inputs import entries, per_axis
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Shape, TensorType, all_of, ge, le, valued

_MAX_REVERSED_RANK = 8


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


def _flipped(source: TensorType, axes: Collection[int]) -> Output:
    dims = source.shape.static or ()
    return picked(source, (range(dim)[:: -1 if i in axes else 1] for i, dim in enumerate(dims)), source.shape)


@shape_fn("Reverse")
def reverse(c: InferenceContext) -> Output:
    shape = per_axis(c, c.input("tensor"), "dims")
    c.ranked(shape, "input 'tensor'", max_rank=_MAX_REVERSED_RANK)
    if (flags := c.constants("dims")) is None:
        return shape
    return _flipped(c.tensor("tensor")._replace(shape=shape), [axis for axis, flag in enumerate(flags) if flag])


@shape_fn("ReverseV2")
def reverse_v2(c: InferenceContext) -> Output:
    shape = c.input("tensor", max_rank=_MAX_REVERSED_RANK)
    c.input("axis", 1)
    if (listed := c.constants("axis")) is None:
        return shape
    axes = {c.axis(axis, shape.rank, "an axis in input 'axis'") for axis in listed}
    c.require(len(axes) == len(listed), "input 'axis' is {}, which repeats an axis", list(listed))
    return _flipped(c.tensor("tensor"), axes)


@shape_fn("ReverseSequence")
def reverse_sequence(c: InferenceContext) -> Shape:
    shape, count = c.input("input"), c.input("seq_lengths", 1)[0]
    batch, time = (c.axis(attr_at_least(c, name, 0), shape.rank, f"attr '{name}'") for name in ("batch_dim", "seq_dim"))
    c.require(batch != time, "attrs 'batch_dim' and 'seq_dim' are both {}", batch, code=Code.INVALID_ATTR)
    for length in c.tensor("seq_lengths").value or ():
        message = "input 'seq_lengths' holds {}, which is out of range for axis {} of {}"
        c.require(all_of(ge(length, 0), le(length, shape[time])), message, length, time, shape)
    return shape.replaced(batch, c.same(shape[batch], count, "the batch size and the number of lengths"))


@shape_fn("Roll")
def roll(c: InferenceContext) -> Shape:
    shape = c.input("input", min_rank=1)
    c.merge(c.input("shift", max_rank=1), c.input("axis", max_rank=1), "the shapes of inputs 'shift' and 'axis'")
    for axis in c.constants("axis") or ():
        c.axis(axis, shape.rank, "an axis in input 'axis'")
    return shape
