"""The indices and the values of sparse and ragged tensors."""

from collections.abc import Sequence

from shapelint.ops.common.ranges import (
    columns_of,
    coordinates_in,
    if_there_are_any,
    is_ordered,
    lies_inside,
    some_of_them,
    spelt,
)
from shapelint.registry.companions import Ranges, range_fn
from shapelint.rules import InferenceContext
from shapelint.types import Attained, TensorType, ValueRange, range_of
from shapelint.types.ranges import Ascending, ColumnRanges, Ranged

Outputs = Sequence[TensorType]

_FIRST = ValueRange.between(0, 0)


@range_fn("StringSplit StringSplitV2")
def token_positions(c: InferenceContext, outputs: Outputs) -> Ranges:
    return [coordinates_in(spelt(outputs[2]), is_ordered=True), None, None]


@range_fn("ParseExample ParseExampleV2 ParseSingleExample")
def feature_positions(c: InferenceContext, outputs: Outputs) -> Ranges:
    """The sparse features' indices come first, then their values, and then their dense shapes."""
    count = len(c.attr("sparse_types"))
    indices: list[Ranged | None] = [
        coordinates_in(spelt(sizes), is_ordered=True) for sizes in outputs[2 * count : 3 * count]
    ]
    return indices + [None] * (len(outputs) - count)


@range_fn("CTCGreedyDecoder CTCBeamSearchDecoder")
def label_positions(c: InferenceContext, outputs: Outputs) -> Ranges:
    """Each path's indices come first, then their labels, and then their dense shapes."""
    paths = c.attr("top_paths", 1)
    found: list[Ranged | None] = [
        coordinates_in(spelt(sizes), is_ordered=True) for sizes in outputs[2 * paths : 3 * paths]
    ]
    found += [ValueRange.between(0, c.input("inputs")[2] - 1)] * paths
    return found + [None] * (paths + 1)


def _moved(indices: Sequence[TensorType], dense_shapes: Sequence[TensorType], new: TensorType) -> Ranged | None:
    """The indices in a ``new`` dense shape. The kernels pass on one that lay outside the old."""
    for tensor, shape in zip(indices, map(spelt, dense_shapes)):
        if not shape.rank or tensor.shape.rank != 2 or lies_inside(tensor, shape) is not True:
            return None
    return coordinates_in(spelt(new), is_ordered=all(map(is_ordered, indices)))


@range_fn("SparseReshape")
def reshaped(c: InferenceContext, outputs: Outputs) -> Ranges:
    return [_moved(c.tensors("input_indices"), c.tensors("input_shape"), outputs[1]), None]


@range_fn("SparseSlice")
def sliced(c: InferenceContext, outputs: Outputs) -> Ranges:
    return [_moved(c.tensors("indices"), c.tensors("shape"), outputs[2]), range_of(c.tensor("values")).weakened(), None]


@range_fn("SparseConcat")
def concatenated(c: InferenceContext, outputs: Outputs) -> Ranges:
    return [_moved(c.tensors("indices"), c.tensors("shapes"), outputs[2]), None, None]


@range_fn("SparseReorder")
def reordered(c: InferenceContext, outputs: Outputs) -> Ranges:
    """Sorting leaves repeated indices, so it does not make them strictly increase."""
    indices = c.tensor("input_indices")
    return [indices.range if isinstance(indices.range, ColumnRanges) else range_of(indices), range_of(c.tensor(1))]


def _with_default(c: InferenceContext, values: str) -> ValueRange:
    """Whether a default is used depends on the data, and often it is masked out afterwards."""
    given = if_there_are_any(some_of_them(c.tensor(values)))
    return given.union(range_of(c.tensor("default_value")).weakened())


@range_fn("RaggedTensorToTensor")
def densified_rows(c: InferenceContext, outputs: Outputs) -> Ranges:
    return _with_default(c, "values")


@range_fn("SparseToDense")
def densified(c: InferenceContext, outputs: Outputs) -> Ranges:
    return _with_default(c, "sparse_values")


@range_fn("SparseFillEmptyRows")
def with_rows_filled(c: InferenceContext, outputs: Outputs) -> Ranges:
    """The entries come out row by row, and every row has one."""
    shape, indices = spelt(c.tensor("dense_shape")), None
    if shape.rank:
        rows = ValueRange.between(0, shape[0] - 1, Attained.ALWAYS)
        others = [column.weakened().union(_FIRST) for column in columns_of(c.tensor("indices"), len(shape))[1:]]
        indices = ColumnRanges((rows, *others), is_ordered(c.tensor("indices")), has_sorted_rows=True)
    found: list[Ranged | None] = [indices, _with_default(c, "values"), None, None]
    return found


def _row_splits(values: TensorType) -> Ascending:
    return Ascending(ValueRange.between(0, values.shape[0], Attained.ALWAYS))


@range_fn("UnicodeDecode UnicodeDecodeWithOffsets")
def characters_of_each_string(c: InferenceContext, outputs: Outputs) -> Ranges:
    return [_row_splits(outputs[1]), *[None] * (len(outputs) - 1)]


@range_fn("StringNGrams")
def ngrams_of_each_row(c: InferenceContext, outputs: Outputs) -> Ranges:
    return [None, _row_splits(outputs[0])]
