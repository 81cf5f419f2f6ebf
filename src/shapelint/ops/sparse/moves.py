"""Moving the entries of sparse tensors: sorting, joining, splitting and slicing them."""

from functools import reduce

from shapelint.ops.common.coverage import NUMBERS, PLAIN
from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.ranges import picked_range, spelt
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import (
    MAX_INT32,
    Sparse,
    assume_countable,
    check_indices,
    moved_indices,
    prove_first_valid,
    prove_valid,
    sparse_input,
    sparse_inputs,
    sparse_named,
    sparse_result,
    sparse_results,
)
from shapelint.registry import ALL, Operator, Outputs, Proof, Ranges, Results, any_value, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    UNKNOWN,
    UNKNOWN_SHAPE,
    Dim,
    Shape,
    ValueRange,
    all_of,
    ceil_div,
    ge,
    maximum,
    minimum,
    range_of,
    total,
)
from shapelint.types.ranges import ColumnRanges, Ranged

_WHOLE = sparse_named("")

# Sorting


def _sorted_ranges(c: InferenceContext, results: Results, input_indices: Input, input_values: Input) -> Ranges:
    """Sorting leaves repeated indices, so it makes only distinct ones strictly increase."""
    columns = input_indices.type.range
    if isinstance(columns, ColumnRanges) and columns.has_distinct_rows:
        columns = columns._replace(is_ordered=True)
    indices = columns if isinstance(columns, ColumnRanges) else range_of(input_indices.type)
    return [indices, range_of(input_values.type)]


@defines(
    "SparseReorder",
    ranges=_sorted_ranges,
    proof=Proof(data="input_indices input_values", covers={"T": PLAIN}, check=prove_first_valid),
)
def sparse_reorder(c: InferenceContext, sparse: Sparse = derived(sparse_input)) -> Outputs:
    return Shape(sparse.entries, sparse.rank), Shape(sparse.entries)


# Joining


def _joined_ranges(c: InferenceContext, results: Results, parts: list[Sparse] = derived(sparse_inputs)) -> Ranges:
    indices = moved_indices([(part.indices, part.shape) for part in parts], spelt(results[2]))
    return [indices, reduce(ValueRange.union, [picked_range(part.values.type) for part in parts]).weakened(), None]


def _prove_parts(c: InferenceContext, results: Results, parts: list[Sparse] = derived(sparse_inputs)) -> None:
    prove_valid(c, *parts)
    assume_countable(c, spelt(results[2]))


@defines(
    "SparseConcat",
    ranges=_joined_ranges,
    proof=Proof(data="indices values", covers={"T": PLAIN, "concat_dim": any_value}, check=_prove_parts),
)
def sparse_concat(c: InferenceContext, concat_dim: int, parts: list[Sparse] = derived(sparse_inputs)) -> Outputs:
    rank, entries = parts[0].rank, total(part.entries for part in parts)
    for part in parts:
        rank = c.same(rank, part.rank, "the ranks of the sparse tensors")
    if not isinstance(rank, int):
        return sparse_result(entries, UNKNOWN_SHAPE, rank)
    axis, shapes = c.axis(concat_dim, rank), [part.checked_shape(c) for part in parts]
    others = c.merge_all([shape.replaced(axis, UNKNOWN) for shape in shapes], "the sizes that are not joined")
    return sparse_result(entries, others.replaced(axis, total(shape[axis] for shape in shapes)), rank)


# Taking parts


def _part_ranges(c: InferenceContext, results: Results, whole: Sparse = _WHOLE) -> Ranges:
    """All the parts' indices come first, then their values, and then their dense shapes."""
    count = len(results) // 3
    indices: list[Ranged | None] = [
        moved_indices([(whole.indices, whole.shape)], spelt(sizes)) for sizes in results[2 * count :]
    ]
    return [*indices, *[range_of(whole.values.type).weakened()] * count, *[None] * count]


def _prove_split(c: InferenceContext, results: Results, split_dim: Input, whole: Sparse = _WHOLE) -> None:
    prove_valid(c, whole)
    if (axis := split_dim.constant()) is not None:
        assume_countable(c, Shape(whole.shape[axis]), MAX_INT32)


@defines(
    "SparseSplit", ranges=_part_ranges, proof=Proof(data="indices values", covers={"T": PLAIN}, check=_prove_split)
)
def sparse_split(c: InferenceContext, split_dim: Input, num_split: int, whole: Sparse = _WHOLE) -> Outputs:
    """Where the size does not divide evenly, the first pieces take one more."""
    shape, axis = whole.checked_shape(c), split_dim.scalar()
    check_indices(c, whole.indices, shape)
    shapes = [Shape.unknown(shape.rank)] * num_split
    if isinstance(axis, int):
        size = at_least(c, shape[c.axis(axis, shape.rank)], num_split, "the size to split")
        shapes = [shape.replaced(axis, ceil_div(size - piece, num_split)) for piece in range(num_split)]
    counts = [whole.entries] if num_split == 1 else [c.fresh(most=whole.entries) for _ in shapes]
    return sparse_results(sparse_result(count, each, whole.rank) for count, each in zip(counts, shapes))


def _clipped(size: Dim, start: Dim, length: Dim) -> Dim:
    """The length of a slice that is cut short at the end of an axis of ``size``."""
    if all_of(ge(start, 0), ge(length, 0)) is not True:
        return UNKNOWN
    return maximum(0, minimum(length, size - start))


def _prove_slice(c: InferenceContext, results: Results, start: Input, size: Input, whole: Sparse = _WHOLE) -> None:
    prove_valid(c, whole)
    for bounds in (start, size):
        c.assume(all_of(*(ge(each, 0) for each in bounds.value() or ())), "input '{}' may be negative", bounds.name)


@defines(
    "SparseSlice",
    traits=[Operator.SPARSE_SLICE],
    ranges=_part_ranges,
    proof=Proof(data="indices values", covers={"T": PLAIN}, check=_prove_slice),
)
def sparse_slice(c: InferenceContext, start: Input, size: Input, whole: Sparse = _WHOLE) -> Outputs:
    rank = whole.rank
    for bounds in (start, size):
        rank = c.same(rank, bounds.ranked(1)[0], f"the lengths of the dense shape and of {bounds}")
    operands = whole.checked_shape(c), spelt_shape(c, start, rank), spelt_shape(c, size, rank)
    shape = UNKNOWN_SHAPE if UNKNOWN_SHAPE in operands else Shape.of(map(_clipped, *operands))
    return sparse_result(c.fresh(most=whole.entries), shape, rank)


def _prove_is_slice(
    c: InferenceContext, results: Results, input_indices: Input, input_start: Input, output_indices: Input
) -> None:
    whole, start, part = (c.effects.sources()[each.port] for each in (input_indices, input_start, output_indices))
    is_slice = Operator.SPARSE_SLICE in part.traits and part.index == 0
    if not is_slice or (part.operands[0], part.operands[3]) != (whole, start):
        c.cannot_prove("an entry of the slice may not be among those of the whole")


@defines("SparseSliceGrad", proof=Proof(data=ALL, covers={"T": NUMBERS}, check=_prove_is_slice))
def sparse_slice_grad(
    c: InferenceContext, backprop_val_grad: Input, input_indices: Input, input_start: Input, output_indices: Input
) -> Shape:
    (entries, rank), sliced = input_indices.ranked(2), output_indices.ranked(2)
    c.same(backprop_val_grad.ranked(1)[0], sliced[0], "the numbers of gradients and of the slice's indices")
    c.require(ge(entries, sliced[0]), "the slice has {} entries, but the whole has only {}", sliced[0], entries)
    rank = c.same(rank, sliced[1], "the ranks of the sparse tensor and of its slice")
    c.same(rank, input_start.ranked(1)[0], "the lengths of an index and of the slice's start")
    return Shape(entries)
