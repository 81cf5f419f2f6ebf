"""Ops that reorder a tensor's axes, or the elements along them."""

from collections.abc import Collection

from shapelint.diagnostics import Code
from shapelint.ops.array.moved import in_any_order
from shapelint.ops.common.attrs import not_below
from shapelint.ops.common.coverage import INDICES, PLAIN
from shapelint.ops.common.elements import permuted, picked
from shapelint.ops.common.inputs import entries, per_axis
from shapelint.ops.common.kernel_limits import MOVABLE, prove_rank
from shapelint.ops.floats import moves
from shapelint.registry import (
    Operator,
    Output,
    Proof,
    Ranges,
    Results,
    any_value,
    checked,
    define,
    defines,
)
from shapelint.rules import InferenceContext, Input
from shapelint.rules.matching import capture, equal_to, match, op
from shapelint.types import (
    UNKNOWN,
    Attained,
    Shape,
    TensorType,
    ValueRange,
    all_of,
    ge,
    le,
    range_of,
    valued,
)
from shapelint.types.ranges import ColumnRanges

_MAX_REVERSED_RANK = 8
_MAX_SEQUENCE_RANK = 5


# Axes


def transpose(c: InferenceContext, x: Input, perm: Input) -> Output:
    shape = per_axis(c, x.shape, perm)
    listed = perm.constants() or entries(c, perm, len(shape))  # a proof needs numbers
    order = [c.axis(axis, len(shape), "an axis in input 'perm'") if isinstance(axis, int) else None for axis in listed]
    known = [axis for axis in order if axis is not None]
    c.require(len(set(known)) == len(known), "input 'perm' is {}, which repeats an axis", list(listed))
    if len(known) == len(order):
        return permuted(x.type._replace(shape=shape), known)
    others = set(shape.without(*known))
    other = others.pop() if len(others) == 1 else UNKNOWN
    return Shape.of([other if axis is None else shape[axis] for axis in order])


def _transposed_range(c: InferenceContext, results: Results, x: Input, perm: Input) -> Ranges:
    return (_permuted_columns(c, perm) if c.effects.is_proving else None) or range_of(x.type)


_PICKED_ROWS = op(
    Operator.GATHER, op(Operator.TRANSPOSE, capture("indices"), equal_to(1, 0)), capture("order"), equal_to(0)
)


def _permuted_columns(c: InferenceContext, perm: Input) -> ColumnRanges | None:
    """``tf.sparse.transpose`` turns the columns of its indices into rows, picks them anew, and turns them back."""
    found = match(c.effects.sources()[0], _PICKED_ROWS) if perm.type.value == (1, 0) else None
    if not found or found[""].attrs["batch_dims"] or found["order"].type.shape.rank != 1:
        return None
    old, order = found["indices"].type.range, found["order"].type.value
    if not isinstance(old, ColumnRanges) or not order or not set(order) <= set(range(len(old.columns))):
        return None
    keeps_all = len(set(order)) == len(old.columns)
    is_distinct = keeps_all and (old.is_ordered or old.has_distinct_rows)
    return ColumnRanges(tuple(old.columns[column] for column in order), has_distinct_rows=is_distinct)


_TRANSPOSE = Proof(data="x", covers={"T": MOVABLE, "Tperm": INDICES})
define(
    "Transpose", transpose, traits=[Operator.TRANSPOSE], ranges=_transposed_range, proof=_TRANSPOSE, floats=moves.PART
)
define("ConjugateTranspose", transpose, ranges=in_any_order, proof=_TRANSPOSE)
define("_MklTranspose _MklConjugateTranspose", transpose)


def _every_position(c: InferenceContext, results: Results, x: Input) -> Ranges:
    return ValueRange.between(0, x.shape[0] - 1, Attained.ALWAYS)


def _prove_permutation(c: InferenceContext, results: Results, x: Input) -> None:
    if x.constants() is None:
        c.cannot_prove("its input may not hold each position exactly once")


@defines(
    "InvertPermutation", ranges=_every_position, proof=Proof(data="x", covers={"T": INDICES}, check=_prove_permutation)
)
def invert_permutation(c: InferenceContext, x: Input) -> Output:
    shape = x.ranked(1)
    if (order := x.constants()) is None:
        return shape
    c.require(sorted(order) == list(range(len(order))), "input 'x' is {}, which is not a permutation", list(order))
    return valued(shape, sorted(range(len(order)), key=order.__getitem__))


# Elements


def _flipped(source: TensorType, axes: Collection[int]) -> Output:
    dims = source.shape.static or ()
    return picked(source, (range(dim)[:: -1 if i in axes else 1] for i, dim in enumerate(dims)), source.shape)


_REVERSE = Proof(data="tensor", covers={"T": PLAIN, "Tidx": INDICES})


@defines("Reverse", ranges=in_any_order, proof=_REVERSE)
def reverse(c: InferenceContext, tensor: Input, dims: Input) -> Output:
    shape = per_axis(c, tensor.shape, dims)
    c.ranked(shape, "input 'tensor'", max_rank=_MAX_REVERSED_RANK)
    if (flags := dims.constants()) is None:
        return shape
    return _flipped(tensor.type._replace(shape=shape), [axis for axis, flag in enumerate(flags) if flag])


@defines("ReverseV2", ranges=in_any_order, proof=_REVERSE, floats=moves.PART)
def reverse_v2(c: InferenceContext, tensor: Input, axis: Input) -> Output:
    shape = tensor.ranked(max_rank=_MAX_REVERSED_RANK)
    axis.ranked(1)
    if (listed := axis.constants()) is None:
        return shape
    axes = {c.axis(each, shape.rank, "an axis in input 'axis'") for each in listed}
    c.require(len(axes) == len(listed), "input 'axis' is {}, which repeats an axis", list(listed))
    return _flipped(tensor.type, axes)


def _prove_lengths(c: InferenceContext, results: Results, source: Input, /, seq_lengths: Input, seq_dim: int) -> None:
    prove_rank(c, _MAX_SEQUENCE_RANK, source.shape.rank)
    shortest, longest = (end.value for end in range_of(seq_lengths.type))
    c.prove(ge(shortest, 0), "a length may be negative")
    c.prove(le(longest, source.shape[seq_dim]), "a length may exceed that of the sequences")


@defines(
    "ReverseSequence",
    ranges=in_any_order,
    proof=Proof(
        data="input seq_lengths",
        covers={"T": PLAIN, "Tlen": INDICES, "seq_dim": any_value, "batch_dim": any_value},
        check=_prove_lengths,
    ),
)
def reverse_sequence(
    c: InferenceContext,
    source: Input,
    /,
    seq_lengths: Input,
    batch_dim: int = checked(not_below(0)),
    seq_dim: int = checked(not_below(0)),
) -> Shape:
    shape, count = source.shape, seq_lengths.ranked(1)[0]
    batch = c.axis(batch_dim, shape.rank, "attr 'batch_dim'")
    time = c.axis(seq_dim, shape.rank, "attr 'seq_dim'")
    c.require(batch != time, "attrs 'batch_dim' and 'seq_dim' are both {}", batch, code=Code.INVALID_ATTR)
    for length in seq_lengths.type.value or ():
        message = "input 'seq_lengths' holds {}, which is out of range for axis {} of {}"
        c.require(all_of(ge(length, 0), le(length, shape[time])), message, length, time, shape)
    return shape.replaced(batch, c.same(shape[batch], count, "the batch size and the number of lengths"))


@defines(
    "Roll",
    ranges=in_any_order,
    proof=Proof(data="input shift", covers={"T": PLAIN, "Tshift": INDICES, "Taxis": INDICES}),
)
def roll(c: InferenceContext, source: Input, /, shift: Input, axis: Input) -> Shape:
    shape = source.ranked(min_rank=1)
    c.merge(shift.ranked(max_rank=1), axis.ranked(max_rank=1), "the shapes of inputs 'shift' and 'axis'")
    for each in axis.constants() or ():
        c.axis(each, shape.rank, "an axis in input 'axis'")
    return shape
