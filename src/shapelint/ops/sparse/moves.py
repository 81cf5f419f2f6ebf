"""Moving the entries of sparse tensors: reshaping, slicing, joining, filling and making them dense."""

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import addressed, coordinates
from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.positions import check_positions
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import check_indices, check_room, sparse_input, sparse_inputs, sparse_result
from shapelint.refiner import InferenceContext
from shapelint.registry import Outputs, shape_fn
from shapelint.types import MAX_VALUE_SIZE, SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, TensorType, valued
from shapelint.types.conditions import all_of, divides, ge, gt
from shapelint.types.dims import ceil_div, maximum, minimum, total


@shape_fn("SparseToDense")
def sparse_to_dense(c: InferenceContext) -> Shape:
    """Indices of lower rank stand for one entry, or for entries of a vector. One value may serve them all."""
    indices = c.input("sparse_indices", max_rank=2) + Shape(1, 1)
    entries, rank = indices[0], indices[1]
    rank = c.same(rank, c.input("output_shape", 1)[0], "the lengths of an index and of the dense shape")
    if (values := c.input("sparse_values", max_rank=1)).rank:
        c.same(entries, values[0], "the numbers of indices and of values")
    c.scalars("default_value")
    return c.ranked(c.shape_from("output_shape"), "the dense shape", rank if isinstance(rank, int) else None)


@shape_fn("SparseReorder")
def sparse_reorder(c: InferenceContext) -> Outputs:
    sparse = sparse_input(c, 0, 1, 2)
    return Shape(sparse.entries, sparse.rank), Shape(sparse.entries)


def _solve(c: InferenceContext, old: Shape, new: Shape) -> Shape:
    """``new`` with its -1 worked out. A size whose sign is in doubt may be that -1."""
    for size in new:
        at_least(c, size, -1, "a size of the new shape")
    if new.count(-1) > 1:
        c.fail("the new shape {} has more than one -1", new)
    doubtful = [axis for axis, size in enumerate(new) if ge(size, 0) is not True]
    if not doubtful:
        c.same(old.size, new.size, f"the numbers of elements of {old} and {new}")
    elif len(doubtful) == 1:
        rest = new.without(*doubtful).size
        if -1 in new:
            fits = all_of(gt(rest, 0), divides(rest, old.size))
            c.require(fits, "the dense shape {} cannot be reshaped to {}", old, new, code=Code.SHAPE_MISMATCH)
        if -1 in new or gt(rest, 0) is True:
            return new.replaced(doubtful[0], old.size // rest)
    return Shape.of(UNKNOWN if axis in doubtful else size for axis, size in enumerate(new))


@shape_fn("SparseReshape")
def sparse_reshape(c: InferenceContext) -> Outputs:
    entries, rank = c.input("input_indices", 2)
    c.same(rank, c.input("input_shape", 1)[0], "the lengths of an index and of the dense shape")
    (new_rank,) = c.input("new_shape", 1)
    old, new = c.shape_from("input_shape"), spelt_shape(c, "new_shape", new_rank)
    check_room(c, entries, old)
    new = new if new is UNKNOWN_SHAPE else _solve(c, old, new)
    indices, _, shape = sparse_result(entries, new, new_rank)
    if new.static and new.size and (offsets := addressed(c.tensor("input_indices"), old)):
        indices = valued(Shape(entries, len(new)), [i for offset in offsets for i in coordinates(offset, new.static)])
    return indices, shape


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
    return [part for parts in zip(*pieces) for part in parts]


def _clipped(size: Dim, start: Dim, length: Dim) -> Dim:
    return maximum(0, minimum(length, size - start)) if all_of(ge(start, 0), ge(length, 0)) is True else UNKNOWN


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


@shape_fn("SparseFillEmptyRows")
def sparse_fill_empty_rows(c: InferenceContext) -> Outputs:
    sparse = sparse_input(c, "indices", "values", "dense_shape")
    c.scalars("default_value")
    at_least(c, sparse.rank, 1, "the rank of the sparse tensor")
    rows = at_least(c, sparse.shape[0], 0, "the number of rows")
    if (filled := _filled_rows(c, rows, sparse.rank)) is not None:
        return *filled, Shape(sparse.entries)
    entries = rows if sparse.entries == 0 else c.fresh()
    return Shape(entries, sparse.rank), Shape(entries), Shape(rows), Shape(sparse.entries)


def _filled_rows(c: InferenceContext, rows: Dim, rank: Dim) -> tuple[TensorType, ...] | None:
    """The indices, the values and which rows were empty, for constant indices. The entries come out row by row."""
    flat, values = c.constants("indices"), c.value("values")
    if not (flat and values and isinstance(rank, int) and isinstance(rows, int) and rows <= MAX_VALUE_SIZE):
        return None
    given = [(flat[at * rank : (at + 1) * rank], value) for at, value in enumerate(values)]
    taken = set(flat[::rank])
    c.require(taken <= set(range(rows)), "input 'indices' names a row outside the {} that there are", rows)
    added = [((row,) + (0,) * (rank - 1), c.element("default_value")) for row in range(rows) if row not in taken]
    entries = sorted(given + added, key=lambda entry: entry[0][0])
    return (
        valued(Shape(len(entries), rank), [i for index, _ in entries for i in index]),
        valued(Shape(len(entries)), [value for _, value in entries]),
        valued(Shape(rows), [row not in taken for row in range(rows)]),
    )


@shape_fn("SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad")
def fill_empty_rows_grad(c: InferenceContext) -> Outputs:
    (filled,) = c.input("grad_values", 1)
    check_positions(c, "reverse_index_map", filled)
    return c.input("reverse_index_map", 1), SCALAR
