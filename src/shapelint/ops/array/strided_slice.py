"""Python's indexing, as StridedSlice and its kin encode it in three vectors and five masks."""

from __future__ import annotations

from typing import NamedTuple

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import INDICES, PLAIN
from shapelint.ops.common.elements import carried, picked
from shapelint.ops.common.handles import variable
from shapelint.ops.common.inputs import entries
from shapelint.ops.common.kernel_limits import MOVABLE, prove_rank
from shapelint.ops.common.order import sliced_in_order
from shapelint.ops.common.ranges import (
    fed_part,
    some_of_them,
)
from shapelint.ops.common.sizes import is_size, prove_known_shape
from shapelint.ops.floats import moves
from shapelint.registry import (
    Operator,
    Output,
    Proof,
    Ranges,
    Results,
    Trait,
    any_value,
    defines,
    derived,
    named,
)
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    MAX_INT,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Dim,
    DType,
    Expr,
    Shape,
    all_of,
    any_of,
    ceil_div,
    dtypes,
    eq,
    ge,
    lt,
    maximum,
    minimum,
    ne,
    range_of,
)
from shapelint.types.facts import is_tautology
from shapelint.types.fed import Fed
from shapelint.types.ranges import Ascending, ColumnRanges

_MASK_BITS = 32
_MAX_READ_RANK = 8
_MAX_WRITTEN_RANK = 7


class _Run(NamedTuple):
    """The indices that are taken along one axis."""

    first: Dim
    length: Dim
    stride: Dim = 1


class _Index(NamedTuple):
    """What stands between the brackets: an entry in each vector, and a bit in each mask, for each item."""

    begin: Input
    end: Input
    strides: Input
    begin_mask: int
    end_mask: int
    ellipsis_mask: int
    new_axis_mask: int
    shrink_axis_mask: int


class _Selection(NamedTuple):
    shape: Shape
    runs: list[_Run]
    """What is taken from each axis. There are none if the rank is unknown."""


def _index(
    c: InferenceContext, begin: Input, end: Input, strides: Input, begin_mask: int, end_mask: int,
    ellipsis_mask: int, new_axis_mask: int, shrink_axis_mask: int,
) -> _Index:  # fmt: skip
    return _Index(begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)


def _select(c: InferenceContext, shape: Shape, index: _Index) -> _Selection:
    count = index.begin.ranked(1)[0]
    for vector in (index.end, index.strides):
        count = c.same(count, vector.ranked(1)[0], f"the lengths of inputs 'begin' and '{vector.name}'")
    ellipsis, new_axes = index.ellipsis_mask, index.new_axis_mask
    c.require(not ellipsis & (ellipsis - 1), "attr 'ellipsis_mask' marks more than one entry", code=Code.INVALID_ATTR)
    if not isinstance(count, int) or shape.rank is None:
        c.cannot_prove("the rank of the tensor or of its slice is not known", concern=Concern.UNKNOWN_SHAPE)
        return _Selection(UNKNOWN_SHAPE, [])
    c.require(count <= _MASK_BITS, "the slice has {} entries, but its masks have only {} bits", count, _MASK_BITS)
    indexed = count - ((ellipsis | new_axes) & ((1 << count) - 1)).bit_count()
    c.require(indexed <= len(shape), "the slice indexes {} axes of {}", indexed, shape, code=Code.RANK_MISMATCH)

    dims: list[Dim] = []
    runs: list[_Run] = []
    begins, ends, strides = (entries(c, vector, count) for vector in (index.begin, index.end, index.strides))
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
        elif index.shrink_axis_mask & bit:
            runs.append(_single(c, shape, axis, begin, stride))
        else:
            c.assume(ne(stride, 0), "the stride for axis {} may be 0", axis)
            runs_to_end = index.end_mask & bit or (end == MAX_INT and stride == 1)
            start = None if index.begin_mask & bit else _from_start(begin, shape, axis)
            stop = None if runs_to_end else _stop_from_start(c, end, shape, axis, stride)
            runs.append(_run(shape[axis], start, stop, stride))
            dims.append(runs[-1].length)
    rest = shape[len(runs) :]
    return _Selection(Shape(*dims, *rest), runs + [_Run(0, dim) for dim in rest])


def _single(c: InferenceContext, shape: Shape, axis: int, index: Dim, stride: Dim) -> _Run:
    """The run for an entry that is a single index, rather than a slice."""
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
    """A stop index, counted from the start. ``x[:-n]`` is empty if ``n`` is 0, so a contract excludes that case."""
    counts_from_end = isinstance(stop, Expr) and ge(stride, 1) is True and lt(stop, 1) is True
    if counts_from_end and c.may_assume(lt(stop, 0), "the slice of axis {} may end at -0, and so be empty", axis):
        return stop + shape[axis]
    return _from_start(stop, shape, axis)


def _run(size: Dim, start: Dim | None, stop: Dim | None, stride: Dim) -> _Run:
    """The indices that a slice takes.

    Each end is clamped only outwards, since past the other side the slice is empty anyway.
    """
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


_ATTRS: dict[str, Coverage] = {
    "T": MOVABLE,
    "Index": INDICES | {dtypes.INT16},
    **dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), any_value),
}


# Reading


def _selection(c: InferenceContext, source: Input, /, index: _Index = derived(_index)) -> _Selection:
    return _select(c, source.shape, index)


def _sliced_range(
    c: InferenceContext, results: Results, tensor: Input, /, selection: _Selection = derived(_selection)
) -> Ranges:
    source, (shape, runs) = tensor.type, selection
    if runs and (part := sliced_in_order(source, runs[0].first, runs[0].stride, shape)):
        return part
    whole_axes = [run.length == dim for run, dim in zip(runs, source.shape)]
    if isinstance(fed := source.range, Fed):
        if runs and all(whole_axes) and shape.size == source.shape.size and shape != source.shape:
            return evolve(fed, columns=None)
        if not runs or runs[-1].stride != 1:
            return fed.some()
        part = fed_part(fed, source.shape, [run.length for run in runs[:-1]], runs[-1].first, runs[-1].length)
        return part if shape.rank == len(runs) and shape[:-1] == source.shape[:-1] else evolve(part, columns=None)
    if runs and all(whole_axes) and shape.size == source.shape.size:
        return range_of(source)
    if runs and isinstance(source.range, ColumnRanges) and runs[-1].length == 1 and isinstance(runs[-1].first, int):
        column = source.range.columns[runs[-1].first]
        column = column if all(whole_axes[:-1]) else column.weakened()
        takes_rows = len(runs) == 2 and shape.rank == 1 and runs[0].stride == 1 and runs[-1].first == 0
        is_sorted = source.range.is_ordered or source.range.has_sorted_rows
        return Ascending(column) if takes_rows and is_sorted else column
    return some_of_them(source)


def _prove_read(c: InferenceContext, results: Results, source: Input, /) -> None:
    """Any bounds will do, since they are clamped."""
    prove_rank(c, _MAX_READ_RANK, source.shape.rank, results[0].shape.rank)


@defines(
    "StridedSlice",
    traits=[Operator.STRIDED_SLICE, Trait.SELECTION],
    ranges=_sliced_range,
    proof=Proof(data="input begin end", any_shape="output", covers=_ATTRS, check=_prove_read),
    floats=moves.PART,
)
def strided_slice(c: InferenceContext, tensor: Input, /, selection: _Selection = derived(_selection)) -> Output:
    source, (shape, runs) = tensor.type, selection
    if not source.value:
        return carried(source, shape)
    picks = []
    for first, length, stride in runs:
        if not (isinstance(first, int) and isinstance(length, int) and isinstance(stride, int)):
            return shape
        picks.append(range(first, first + length * stride, stride))
    return picked(source, picks, shape)


def _prove_gradient(c: InferenceContext, results: Results, dy: Input) -> None:
    prove_rank(c, _MAX_READ_RANK, dy.shape.rank, results[0].shape.rank)


@defines("StridedSliceGrad", proof=Proof(data="dy", covers=_ATTRS, check=_prove_gradient), floats=moves.STORED)
def strided_slice_grad(c: InferenceContext, shape: Input, dy: Input, index: _Index = derived(_index)) -> Shape:
    whole = shape.as_shape()
    part = _select(c, whole, index).shape
    prove_known_shape(c, part, "the slice")
    c.merge(part, dy.shape, "the shapes of the slice and of its gradient")
    return whole


# Writing


def _written_shape(c: InferenceContext, target: Input, /, ref: Input | None = None, dtype: DType = named("T")) -> Shape:
    return variable(c, ref, dtype) if ref else target.shape


def _prove_write(c: InferenceContext, results: Results, value: Input, whole: Shape = derived(_written_shape)) -> None:
    prove_known_shape(c, whole, "what is written to")
    prove_rank(c, _MAX_WRITTEN_RANK, whole.rank, value.shape.rank)


@defines(
    "StridedSliceAssign ResourceStridedSliceAssign TensorStridedSliceUpdate",
    proof=Proof(data="input ref value", covers={**_ATTRS, "T": PLAIN}, check=_prove_write),
)
def strided_slice_assign(
    c: InferenceContext,
    target: Input,
    /,
    value: Input,
    whole: Shape = derived(_written_shape),
    index: _Index = derived(_index),
) -> Output:
    """The value is broadcast to the slice, after it sheds any leading axes of size 1 that are too many."""
    part, given = _select(c, whole, index).shape, value.shape
    if part.rank is not None and given.rank is not None:
        padded = (1,) * (len(given) - len(part)) + tuple(part)
        fits = all_of(*(any_of(eq(have, want), eq(have, 1)) for have, want in zip(given[::-1], padded[::-1])))
        message = "cannot assign a value of shape {} to a slice of shape {}"
        c.require(any_of(eq(part.size, 0), fits), message, given, part, code=Code.SHAPE_MISMATCH)
    return target.type._replace(shape=whole, value=None, range=None)
