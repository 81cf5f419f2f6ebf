"""Making sparse or ragged features from batches of others, by crossing or counting their values."""

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import check_empty_or_shaped, fixed_vector, optional_scalars
from shapelint.ops.common.ragged import check_ends, row_count
from shapelint.ops.common.sizes import at_least, common_rows, exactly
from shapelint.ops.common.sparse import check_indices, sparse_input, sparse_inputs, sparse_result
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, ge, minimum, product


def _batch_size(c: InferenceContext, columns: list[Shape]) -> Dim:
    return common_rows(c, columns, "the batch sizes of the features") if columns else 0


@shape_fn("SparseCross", "SparseCrossHashed", "SparseCrossV2")
def sparse_cross(c: InferenceContext) -> Outputs:
    """Each row has an entry for every way to pick one of its values from each feature."""
    optional_scalars(c, "sep")
    if c.has_input("salt"):
        for key, size in (("num_buckets", 1), ("strong_hash", 1), ("salt", 2)):
            exactly(c, c.input(key).size, size, f"the size of input '{key}'")
    sparse, dense = sparse_inputs(c, "indices", "values", "shapes"), c.inputs("dense_inputs", 2)
    for feature in sparse:
        exactly(c, feature.rank, 2, "the rank of a sparse feature")
    batch = _batch_size(c, [feature.shape for feature in sparse] + dense)
    if sparse or not dense:
        entries = c.fresh()
        return sparse_result(entries, Shape(batch, c.fresh(minimum(entries, 1))))
    width = product(feature[1] for feature in dense)
    return sparse_result(batch * width, Shape(batch, width if ge(batch, 1) is True else c.fresh()))


@shape_fn("RaggedCross")
def ragged_cross(c: InferenceContext) -> Outputs:
    values, splits = c.inputs("ragged_values", 1), c.ports("ragged_row_splits")
    if len(values) != len(splits):
        c.fail("there are {} ragged features, but splits for {}", len(values), len(splits))
    ragged = [Shape(row_count(c, port, count)) for port, (count,) in zip(splits, values)]
    sparse = [Shape.of(fixed_vector(c, port, 2)) for port in c.ports("sparse_shape")]
    sparse_indices, sparse_values = c.inputs("sparse_indices", 2), c.inputs("sparse_values", 1)
    if len(sparse_indices) != len(sparse_values):
        c.fail("there are {} sparse features, but values for {}", len(sparse), len(sparse_values))
    dense, order = c.inputs("dense_inputs", 2), c.attr("input_order")
    letters = "R" * len(ragged) + "S" * len(sparse) + "D" * len(dense)
    if sorted(order) != sorted(letters):
        c.fail("attr 'input_order' is {!r}, but the features are {!r}", order, letters, code=Code.INVALID_ATTR)
    batch = _batch_size(c, ragged + sparse + dense)
    count = c.fresh() if ragged or sparse else batch * product(feature[1] for feature in dense)
    return Shape(count), Shape(batch + 1)


def _counts(c: InferenceContext, batch: Shape, values: Shape) -> Outputs:
    """For each row of ``batch``, a bin for every value up to the greatest."""
    check_empty_or_shaped(c, "weights", values, "the weights", "the values'")
    at_least(c, min(c.constants("values") or [0]), 0, "a value to count")
    entries = c.fresh()
    bins = c.attr("maxlength") if c.attr("maxlength") > 0 else c.fresh()
    return sparse_result(entries, batch + Shape(bins))


@shape_fn("DenseCountSparseOutput")
def count_dense(c: InferenceContext) -> Outputs:
    values = c.input("values", min_rank=1, max_rank=2)
    return _counts(c, values[:-1], values)


@shape_fn("SparseCountSparseOutput")
def count_sparse(c: InferenceContext) -> Outputs:
    """All dims after the first are counted together."""
    sparse = sparse_input(c, "indices", "values", "dense_shape")
    at_least(c, sparse.rank, 1, "the rank of the sparse tensor")
    check_indices(c, "indices", sparse.shape)
    batch = sparse.shape[:-1][:1]  # a vector has no batch axis
    return _counts(c, batch, Shape(sparse.entries))


@shape_fn("RaggedCountSparseOutput")
def count_ragged(c: InferenceContext) -> Outputs:
    """The kernel reads the splits flat, and checks only their ends."""
    values = c.input("values")
    check_ends(c, "splits", values.size)
    rows = at_least(c, c.input("splits").size - 1, 1, "the number of rows")
    return _counts(c, Shape(rows), values)
