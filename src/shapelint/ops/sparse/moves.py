"""Moving the entries of sparse tensors: sorting, joining, splitting and slicing them."""

from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import check_indices, sparse_input, sparse_inputs, sparse_result, sparse_results
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, all_of, ceil_div, ge, maximum, minimum, total


@shape_fn("SparseReorder")
def sparse_reorder(c: InferenceContext) -> Outputs:
    sparse = sparse_input(c, 0, 1, 2)
    return Shape(sparse.entries, sparse.rank), Shape(sparse.entries)


@shape_fn("SparseConcat")
def sparse_concat(c: InferenceContext) -> Outputs:
    parts = sparse_inputs(c, "indices", "values", "shapes")
    rank, entries = parts[0].rank, total(part.entries for part in parts)
    for part in parts:
        rank = c.same(rank, part.rank, "the ranks of the sparse tensors")
    if not isinstance(rank, int):
        return sparse_result(entries, UNKNOWN_SHAPE, rank)
    axis, shapes = c.axis(c.attr("concat_dim"), rank), [part.checked_shape(c) for part in parts]
    others = c.merge_all([shape.replaced(axis, UNKNOWN) for shape in shapes], "the sizes that are not joined")
    return sparse_result(entries, others.replaced(axis, total(shape[axis] for shape in shapes)), rank)


@shape_fn("SparseSplit")
def sparse_split(c: InferenceContext) -> Outputs:
    """Where the size does not divide evenly, the first pieces take one more."""
    sparse, count = sparse_input(c, "indices", "values", "shape"), c.attr("num_split")
    shape, axis = sparse.checked_shape(c), c.scalar("split_dim")
    check_indices(c, "indices", shape)
    shapes = [Shape.unknown(shape.rank)] * count
    if isinstance(axis, int):
        size = at_least(c, shape[c.axis(axis, shape.rank)], count, "the size to split")
        shapes = [shape.replaced(axis, ceil_div(size - piece, count)) for piece in range(count)]
    pieces = [sparse_result(sparse.entries if count == 1 else c.fresh(), each, sparse.rank) for each in shapes]
    return sparse_results(pieces)


def _clipped(size: Dim, start: Dim, length: Dim) -> Dim:
    """The length of a slice that is cut short at the end of an axis of ``size``."""
    if all_of(ge(start, 0), ge(length, 0)) is not True:
        return UNKNOWN
    return maximum(0, minimum(length, size - start))


@shape_fn("SparseSlice")
def sparse_slice(c: InferenceContext) -> Outputs:
    sparse = sparse_input(c, "indices", "values", "shape")
    rank = sparse.rank
    for key in ("start", "size"):
        rank = c.same(rank, c.input(key, 1)[0], f"the lengths of the dense shape and of input '{key}'")
    operands = sparse.checked_shape(c), spelt_shape(c, "start", rank), spelt_shape(c, "size", rank)
    shape = UNKNOWN_SHAPE if UNKNOWN_SHAPE in operands else Shape.of(map(_clipped, *operands))
    return sparse_result(c.fresh(), shape, rank)


@shape_fn("SparseSliceGrad")
def sparse_slice_grad(c: InferenceContext) -> Shape:
    (entries, rank), sliced = c.input("input_indices", 2), c.input("output_indices", 2)
    c.same(c.input("backprop_val_grad", 1)[0], sliced[0], "the numbers of gradients and of the slice's indices")
    c.require(ge(entries, sliced[0]), "the slice has {} entries, but the whole has only {}", sliced[0], entries)
    rank = c.same(rank, sliced[1], "the ranks of the sparse tensor and of its slice")
    c.same(rank, c.input("input_start", 1)[0], "the lengths of an index and of the slice's start")
    return Shape(entries)
