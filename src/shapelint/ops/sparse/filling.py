"""Filling in what a sparse tensor leaves out: every element, or an entry for each empty row."""

from shapelint.ops.common.coverage import BOOLEANS, INDICES, NUMBERS, PLAIN
from shapelint.ops.common.positions import check_positions
from shapelint.ops.common.ragged import padded_range
from shapelint.ops.common.ranges import columns_of, is_ordered, spelt
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import Sparse, prove_indices, sparse_input
from shapelint.registry import ALL, Outputs, Proof, Ranges, Results, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import MAX_VALUE_SIZE, SCALAR, Attained, Dim, Shape, TensorType, ValueRange, valued
from shapelint.types.ranges import ColumnRanges

# Every element


def _dense_range(c: InferenceContext, results: Results, sparse_values: Input, default_value: Input) -> Ranges:
    return padded_range(sparse_values, default_value)


def _prove_dense(
    c: InferenceContext, results: Results, sparse_indices: Input, output_shape: Input, validate_indices: bool
) -> None:
    prove_indices(c, sparse_indices, spelt(output_shape.type), ordered=validate_indices)


@defines(
    "SparseToDense",
    ranges=_dense_range,
    proof=Proof(
        data="sparse_indices sparse_values default_value",
        covers={"T": PLAIN, "Tindices": INDICES, "validate_indices": BOOLEANS},
        check=_prove_dense,
    ),
)
def sparse_to_dense(
    c: InferenceContext, sparse_indices: Input, output_shape: Input, sparse_values: Input, default_value: Input
) -> Shape:
    """Scalar indices count as shape ``[1, 1]``, and a vector as ``[n, 1]``. A scalar value goes to every index."""
    indices = sparse_indices.ranked(max_rank=2) + Shape(1, 1)
    rank = c.same(indices[1], output_shape.ranked(1)[0], "the lengths of an index and of the dense shape")
    if (values := sparse_values.ranked(max_rank=1)).rank:
        c.same(indices[0], values[0], "the numbers of indices and of values")
    default_value.ranked(0)
    return c.ranked(output_shape.as_shape(), "the dense shape", rank if isinstance(rank, int) else None)


# Empty rows


def _filled_ranges(
    c: InferenceContext, results: Results, default_value: Input, sparse: Sparse = derived(sparse_input)
) -> Ranges:
    """The entries come out row by row, and every row has one."""
    indices = None
    if sparse.shape.rank:
        rows = ValueRange.between(0, sparse.shape[0] - 1, Attained.ALWAYS)
        columns = columns_of(sparse.indices.type, len(sparse.shape))[1:]
        others = [column.weakened().union(ValueRange.between(0, 0)) for column in columns]
        indices = ColumnRanges((rows, *others), is_ordered(sparse.indices.type), has_sorted_rows=True)
    return [indices, padded_range(sparse.values, default_value), None, ValueRange.between(0, results[1].shape[0] - 1)]


def _prove_rows(c: InferenceContext, results: Results, sparse: Sparse = derived(sparse_input)) -> None:
    prove_indices(c, sparse.indices, sparse.shape)


@defines(
    "SparseFillEmptyRows",
    ranges=_filled_ranges,
    proof=Proof(data="indices values default_value", covers={"T": PLAIN}, check=_prove_rows),
)
def sparse_fill_empty_rows(
    c: InferenceContext, default_value: Input, sparse: Sparse = derived(sparse_input)
) -> Outputs:
    default_value.ranked(0)
    at_least(c, sparse.rank, 1, "the rank of the sparse tensor")
    rows = at_least(c, sparse.shape[0], 0, "the number of rows")
    if (filled := _filled_rows(c, sparse, rows, default_value)) is not None:
        return *filled, Shape(sparse.entries)
    entries = rows if sparse.entries == 0 else c.fresh(rows, rows + sparse.entries)
    return Shape(entries, sparse.rank), Shape(entries), Shape(rows), Shape(sparse.entries)


def _filled_rows(c: InferenceContext, sparse: Sparse, rows: Dim, default: Input) -> tuple[TensorType, ...] | None:
    """The indices, the values and which rows were empty, for constant indices. The entries come out row by row."""
    flat, values, rank = sparse.indices.constants(), sparse.values.value(), sparse.rank
    if not (flat and values and isinstance(rank, int) and isinstance(rows, int) and rows <= MAX_VALUE_SIZE):
        return None
    given = [(flat[at * rank : (at + 1) * rank], value) for at, value in enumerate(values)]
    taken = set(flat[::rank])
    c.require(taken <= set(range(rows)), "input 'indices' names a row outside the {} that there are", rows)
    added = [((row,) + (0,) * (rank - 1), default.element()) for row in range(rows) if row not in taken]
    entries = sorted(given + added, key=lambda entry: entry[0][0])
    return (
        valued(Shape(len(entries), rank), [i for index, _ in entries for i in index]),
        valued(Shape(len(entries)), [value for _, value in entries]),
        valued(Shape(rows), [row not in taken for row in range(rows)]),
    )


@defines("SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad", proof=Proof(data=ALL, covers={"T": NUMBERS}))
def fill_empty_rows_grad(c: InferenceContext, reverse_index_map: Input, grad_values: Input) -> Outputs:
    (filled,) = grad_values.ranked(1)
    check_positions(c, reverse_index_map, filled)
    return reverse_index_map.ranked(1), SCALAR
