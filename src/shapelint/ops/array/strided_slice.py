"""Python's indexing, as StridedSlice and its kin encode it in three vectors and five masks."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import carried, picked
from shapelint.ops.common.handles import variable
from shapelint.ops.common.inputs import entries
from shapelint.ops.common.sizes import is_size
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAX_INT, UNKNOWN, UNKNOWN_SHAPE, Dim, Expr, Shape, ceil_div, maximum, minimum
from shapelint.types.conditions import all_of, any_of, eq, ge, lt
from shapelint.types.facts import is_tautology

_MASK_BITS = 32


class _Run(NamedTuple):
    """The indices that are taken along one axis."""

    first: Dim
    length: Dim
    stride: Dim = 1


def selection(c: InferenceContext, shape: Shape) -> tuple[Shape, list[_Run]]:
    """The shape of the node's slice of ``shape``, and what it takes from each axis."""
    count = c.input("begin", 1)[0]
    for name in ("end", "strides"):
        count = c.same(count, c.input(name, 1)[0], f"the lengths of inputs 'begin' and '{name}'")
    ellipsis, new_axes, shrunk = c.attr("ellipsis_mask"), c.attr("new_axis_mask"), c.attr("shrink_axis_mask")
    c.require(not ellipsis & (ellipsis - 1), "attr 'ellipsis_mask' marks more than one entry", code=Code.INVALID_ATTR)
    if not isinstance(count, int) or shape.rank is None:
        return UNKNOWN_SHAPE, []
    c.require(count <= _MASK_BITS, "the slice has {} entries, but its masks have only {} bits", count, _MASK_BITS)
    indexed = count - ((ellipsis | new_axes) & ((1 << count) - 1)).bit_count()
    c.require(indexed <= len(shape), "the slice indexes {} axes of {}", indexed, shape, code=Code.RANK_MISMATCH)

    dims: list[Dim] = []
    runs: list[_Run] = []
    begins, ends, strides = (entries(c, name, count) for name in ("begin", "end", "strides"))
    for entry, (begin, end, stride) in enumerate(zip(begins, ends, strides)):
        bit, axis = 1 << entry, len(runs)
        if ellipsis & bit:
            skipped = shape[axis : axis + len(shape) - indexed]
            dims += skipped
            runs += [_Run(0, dim) for dim in skipped]
        elif new_axes & bit:
            dims.append(1)
        elif stride == 0:
            c.fail("the stride for axis {} is 0", axis)
        elif shrunk & bit:
            runs.append(_single(c, shape, axis, begin, stride))
        else:
            runs_to_end = c.attr("end_mask") & bit or (end == MAX_INT and stride == 1)
            start = None if c.attr("begin_mask") & bit else _from_start(begin, shape, axis)
            stop = None if runs_to_end else _stop_from_start(c, end, shape, axis, stride)
            runs.append(_run(shape[axis], start, stop, stride))
            dims.append(runs[-1].length)
    rest = shape[len(runs) :]
    return Shape(*dims, *rest), runs + [_Run(0, dim) for dim in rest]


def _single(c: InferenceContext, shape: Shape, axis: int, index: Dim, stride: Dim) -> _Run:
    """What an entry takes that is one number, rather than a range."""
    c.require(ge(stride, 1), "axis {} is indexed by one number, but has the stride {}", axis, stride)
    is_before_end = lt(index, 0) is True or lt(index, shape[axis])
    is_after_start = is_size(index, shape) or ge(index + shape[axis], 0)
    c.require(all_of(is_before_end, is_after_start), "index {} is out of range for axis {} of {}", index, axis, shape)
    return _Run(_from_start(index, shape, axis), 1)


def _from_start(index: Dim, shape: Shape, axis: int) -> Dim:
    """An index that may count from the end, counted from the start. It may lie outside the axis."""
    if is_size(index, shape) or (isinstance(index, Expr) and index.splits and is_tautology(ge(index, 0))):
        return index
    is_negative = minimum(maximum(-index, 0), 1)
    if isinstance(is_negative, Expr) and ge(index + 1, shape[axis]) is True:
        return index  # it is -1 only where the axis is empty
    return index + shape[axis] * is_negative


def _stop_from_start(c: InferenceContext, stop: Dim, shape: Shape, axis: int, stride: Dim) -> Dim:
    """``x[:-n]`` is empty where ``n`` is 0, which is never meant. A contract keeps clear of that."""
    counts_from_end = isinstance(stop, Expr) and ge(stride, 1) is True and lt(stop, 1) is True
    if counts_from_end and c.may_assume(lt(stop, 0), "the slice of axis {} may end at -0, and so be empty", axis):
        return stop + shape[axis]
    return _from_start(stop, shape, axis)


def _run(size: Dim, start: Dim | None, stop: Dim | None, stride: Dim) -> _Run:
    """Each end is clamped only on the side where that adds elements; on the other it leaves none anyway."""
    if ge(stride, 0) is True:
        first = 0 if start is None else maximum(start, 0)
        span = (size if stop is None else minimum(stop, size)) - first
        step = stride
    elif lt(stride, 0) is True:
        first = size - 1 if start is None else minimum(start, size - 1)
        span = first - (-1 if stop is None else maximum(stop, -1))
        step = -stride
    else:
        first = span = step = UNKNOWN
    if size == 0 or (size == 1 and start is stop is None):
        return _Run(0, size)
    span = span if span == size else maximum(span, 0)
    return _Run(first, span if step == 1 else ceil_div(span, step), stride)


@shape_fn("StridedSlice")
def strided_slice(c: InferenceContext) -> Output:
    source = c.tensor("input")
    shape, runs = selection(c, source.shape)
    if not source.value:
        return carried(source, shape)
    picks = []
    for first, length, stride in runs:
        if not (isinstance(first, int) and isinstance(length, int) and isinstance(stride, int)):
            return shape
        picks.append(range(first, first + length * stride, stride))
    return picked(source, picks, shape)


@shape_fn("StridedSliceGrad")
def strided_slice_grad(c: InferenceContext) -> Shape:
    shape = c.shape_from("shape")
    c.merge(selection(c, shape)[0], c.input("dy"), "the shapes of the slice and of its gradient")
    return shape


@shape_fn("StridedSliceAssign", "ResourceStridedSliceAssign", "TensorStridedSliceUpdate")
def strided_slice_assign(c: InferenceContext) -> Output:
    """The value is broadcast to the slice, after it sheds any leading axes of size 1 that are too many."""
    shape = c.input("input") if c.has_input("input") else variable(c, "ref", c.attr("T"))
    target, value = selection(c, shape)[0], c.input("value")
    if target.rank is not None and value.rank is not None:
        padded = (1,) * (len(value) - len(target)) + tuple(target)
        fits = all_of(*(any_of(eq(have, want), eq(have, 1)) for have, want in zip(value[::-1], padded[::-1])))
        message = "cannot assign a value of shape {} to a slice of shape {}"
        c.require(any_of(eq(target.size, 0), fits), message, value, target, code=Code.SHAPE_MISMATCH)
    return c.tensor(0)._replace(shape=shape, value=None, range=None)
