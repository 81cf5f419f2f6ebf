"""The indices and the values of sparse and ragged tensors."""

from collections.abc import Sequence

from shapelint.ops.common.ranges import coordinates_in, is_ordered, lies_inside, some_of_them, spelt
from shapelint.registry.companions import Ranges, range_fn
from shapelint.rules import InferenceContext
from shapelint.types import TensorType, ValueRange, range_of
from shapelint.types.ranges import ColumnRanges, Ranged

Outputs = Sequence[TensorType]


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
    return some_of_them(c.tensor(values)).union(range_of(c.tensor("default_value")).weakened())


@range_fn("RaggedTensorToTensor")
def densified_rows(c: InferenceContext, outputs: Outputs) -> Ranges:
    return _with_default(c, "values")


@range_fn("SparseToDense")
def densified(c: InferenceContext, outputs: Outputs) -> Ranges:
    return _with_default(c, "sparse_values")


@range_fn("SparseFillEmptyRows")
def with_rows_filled(c: InferenceContext, outputs: Outputs) -> Ranges:
    found: list[Ranged | None] = [None, _with_default(c, "values"), None, None]
    return found
