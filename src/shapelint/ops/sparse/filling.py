"""Filling in what a sparse tensor leaves out: every element, or an entry for each empty row."""

from shapelint.ops.common.positions import check_positions
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import sparse_input
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAX_VALUE_SIZE, SCALAR, Dim, Shape, TensorType, valued


@shape_fn("SparseToDense")
def sparse_to_dense(c: InferenceContext) -> Shape:
    """Scalar indices count as shape ``[1, 1]``, and a vector as ``[n, 1]``. A scalar value goes to every index."""
    indices = c.input("sparse_indices", max_rank=2) + Shape(1, 1)
    entries, rank = indices[0], indices[1]
    rank = c.same(rank, c.input("output_shape", 1)[0], "the lengths of an index and of the dense shape")
    if (values := c.input("sparse_values", max_rank=1)).rank:
        c.same(entries, values[0], "the numbers of indices and of values")
    c.scalars("default_value")
    return c.ranked(c.shape_from("output_shape"), "the dense shape", rank if isinstance(rank, int) else None)


@shape_fn("SparseFillEmptyRows")
def sparse_fill_empty_rows(c: InferenceContext) -> Outputs:
    sparse = sparse_input(c, "indices", "values", "dense_shape")
    c.scalars("default_value")
    at_least(c, sparse.rank, 1, "the rank of the sparse tensor")
    rows = at_least(c, sparse.shape[0], 0, "the number of rows")
    if (filled := _filled_rows(c, rows, sparse.rank)) is not None:
        return *filled, Shape(sparse.entries)
    entries = rows if sparse.entries == 0 else c.fresh(least=rows)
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
