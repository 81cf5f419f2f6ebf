"""Sparse tensors, ragged ones and segments, whose kernels count on the order and the bounds of their indices."""

from collections.abc import Sequence

from shapelint.ops.common.ranges import columns_of, is_ascending, is_empty, is_ordered, spelt
from shapelint.ops.common.sizes import equal_shapes
from shapelint.ops.proofs.tables import assume_no_hidden_minus_one, prove_by_shapes
from shapelint.registry.companions import proof_fn
from shapelint.rules import InferenceContext, Key
from shapelint.types import (
    UNKNOWN,
    UNKNOWN_SHAPE,
    Attained,
    Dim,
    TensorType,
    all_of,
    any_of,
    dtypes,
    eq,
    ge,
    le,
    lt,
    range_of,
)

Outputs = Sequence[TensorType]


def _prove_indices(c: InferenceContext, indices: Key, dense_shape: Key, *, in_order: bool = False) -> None:
    tensor, shape = c.tensor(indices), spelt(c.tensor(dense_shape))
    if not shape.rank or tensor.shape.rank != 2:
        c.cannot_prove("the dense shape of the sparse tensor is not known")
        return
    for column, size in zip(columns_of(tensor, len(shape)), shape):
        is_inside = all_of(ge(column.low.value, 0), lt(column.high.value, size))
        c.prove(any_of(is_empty(tensor.shape), is_inside), "an index may lie outside the dense shape {}", shape)
    if in_order and not is_ordered(tensor):
        c.cannot_prove("the indices may be out of order, or repeated")


def _assume_room(c: InferenceContext, dense_shape: Key) -> None:
    """Kernels differ on a sparse tensor without room for an entry, so a contract keeps clear of one."""
    shape = spelt(c.tensor(dense_shape))
    c.assume(ge(shape.size, 1), "the dense shape {} may have no elements", shape)


@proof_fn("SparseToDense")
def to_dense(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "output_shape")
    _prove_indices(c, "sparse_indices", "output_shape", in_order=c.attr("validate_indices"))


@proof_fn("SparseReduceSum SparseReduceMax SparseReorder SparseTensorDenseMatMul SparseSlice")
def on_one_tensor(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "#reduction_axes start size")
    _prove_indices(c, 0, 2)
    _assume_room(c, 2)
    for name in filter(c.has_input, ("start", "size")):
        c.assume(all_of(*(ge(each, 0) for each in c.value(name) or ())), "input '{}' may be negative", name)


@proof_fn("SparseReshape")
def reshape(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "new_shape")
    _prove_indices(c, "input_indices", "input_shape")
    old, new, solved = map(spelt, (c.tensor("input_shape"), c.tensor("new_shape"), outputs[1]))
    assume_no_hidden_minus_one(c, "new_shape", UNKNOWN_SHAPE)
    if solved.rank is None or UNKNOWN in solved:
        c.cannot_prove("the new dense shape is not known")
    elif -1 not in new:
        c.assume(eq(old.size, new.size), "{} and {} may differ in their numbers of elements", old, new)


@proof_fn("SparseConcat")
def concatenate(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    for indices, dense_shape in zip(c.ports("indices"), c.ports("shapes")):
        _prove_indices(c, indices, dense_shape)
        _assume_room(c, dense_shape)


@proof_fn("SparseCross SparseCrossV2")
def cross(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    for indices, dense_shape in zip(c.ports("indices"), c.ports("shapes")):
        _prove_indices(c, indices, dense_shape, in_order=True)
    if c.attr("out_type", None) not in (None, dtypes.INT64 if c.attr("hashed_output", False) else dtypes.STRING):
        c.cannot_prove("its dtype does not go with attr 'hashed_output'")
    has_numbers = any(each.dtype is not dtypes.STRING for each in (*c.tensors("values"), *c.tensors("dense_inputs")))
    if has_numbers and c.attr("internal_type", None) is dtypes.STRING:
        c.cannot_prove("a feature is not of the type in attr 'internal_type'")


@proof_fn("SparseFillEmptyRows")
def fill_empty_rows(c: InferenceContext, outputs: Outputs) -> None:
    c.prove_known_shapes()
    _prove_indices(c, "indices", "dense_shape")


@proof_fn(
    "SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum"
)
def sorted_segments(c: InferenceContext, outputs: Outputs) -> None:
    ids = c.tensor("segment_ids")
    prove_by_shapes(c, outputs)
    c.prove(any_of(is_empty(ids.shape), ge(range_of(ids).low.value, 0)), "a segment id may be negative")
    if not is_ascending(ids):
        c.cannot_prove("the segment ids may not be sorted")


@proof_fn("RaggedTensorToTensor")
def ragged_to_dense(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "shape")
    kinds, count = c.attr("row_partition_types"), c.input("values")[0]
    if kinds == ("ROW_SPLITS",):
        _prove_row_splits(c, c.tensor("row_partition_tensors"), count)
    elif kinds == ("FIRST_DIM_SIZE", "VALUE_ROWIDS"):
        rows, ids = c.tensors("row_partition_tensors")
        _prove_row_ids(c, rows, ids, count)
    else:
        c.cannot_prove("its row partitions may not fit each other")


@proof_fn("StringNGrams")
def ngrams(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, ())
    _prove_row_splits(c, c.tensor("data_splits"), c.input("data")[0], covers_all=True)
    c.prove(not c.attr("preserve_short_sequences") or c.attr("pad_width") >= 0, "the padding's width is left open")


@proof_fn("RaggedBincount")
def count_in_each_row(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "size")
    values, weights = c.tensor("values"), c.input("weights")
    _prove_row_splits(c, c.tensor("splits"), values.shape.size, covers_all=True)
    c.prove(any_of(is_empty(values.shape), ge(range_of(values).low.value, 0)), "a value to count may be negative")
    c.prove(any_of(is_empty(weights), equal_shapes(weights, values.shape)), "there may not be a weight for each value")
    c.assume(ge(outputs[0].shape[0], 1), "there may be no row")


def _prove_row_ids(c: InferenceContext, rows: TensorType, ids: TensorType, count: Dim) -> None:
    (least, greatest), row_count = range_of(ids), range_of(rows).only_value
    are_inside = any_of(is_empty(ids.shape), all_of(ge(least.value, 0), lt(greatest.value, row_count)))
    c.prove(all_of(ge(row_count, 0), eq(ids.shape[0], count)), "there may not be one row id for each value")
    c.prove(all_of(is_ascending(ids), are_inside), "the row ids may not be sorted, or not less than the number of rows")


def _prove_row_splits(c: InferenceContext, splits: TensorType, count: Dim, *, covers_all: bool = False) -> None:
    first, last = range_of(splits)
    starts_at_zero = first.attained is Attained.ALWAYS and eq(first.value, 0)
    ends_well = (last.attained is Attained.ALWAYS and eq(last.value, count)) if covers_all else le(last.value, count)
    are_valid = all_of(is_ascending(splits), starts_at_zero, ends_well)
    c.prove(are_valid, "the row splits may not rise from 0 to the number of values")
