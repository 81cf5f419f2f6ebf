"""Datasets that are made from tensors, counters and files."""

from functools import reduce

from attrs import evolve

from shapelint.diagnostics import pluralize
from shapelint.ops.common.inputs import check_record_defaults
from shapelint.ops.common.sizes import common_rows, range_length
from shapelint.ops.common.sparse import sparse_input
from shapelint.ops.datasets.elements import conforming, dataset, declared, output_types, row_of
from shapelint.ops.datasets.lengths import ENDLESS
from shapelint.ops.datasets.settings import dataset_fn, experimental
from shapelint.rules import InferenceContext
from shapelint.types import MAX_INT, SCALAR, UNKNOWN, Handle, Shape, TensorType, dtypes, ge, ne, relax_all


@dataset_fn("TensorDataset")
def from_tensors(c: InferenceContext) -> Handle:
    return evolve(dataset(c, conforming(c, c.arguments, declared(c), "the dataset"), 1), is_repeatable=True)


@dataset_fn("TensorSliceDataset")
def from_tensor_slices(c: InferenceContext) -> Handle:
    shapes = c.inputs("components", min_rank=1)
    rows = common_rows(c, shapes, "the components' numbers of rows")
    slices = tuple(map(row_of, c.tensors("components")))
    return evolve(dataset(c, conforming(c, slices, declared(c), "the dataset"), rows), is_repeatable=True)


@dataset_fn("SparseTensorSliceDataset")
def from_sparse_slices(c: InferenceContext) -> Handle:
    _, rank, dense = sparse_input(c, "indices", "values", "dense_shape")
    c.require(ge(rank, 1), "the sparse tensor is a scalar, which has no rows")
    entries, length = c.fresh(), dense[0]
    shapes = Shape(entries, rank - 1), Shape(entries), Shape(rank - 1)
    parts = list(map(TensorType, (dtypes.INT64, c.attr("Tvalues"), dtypes.INT64), shapes))
    return dataset(c, parts, length if ge(length, 0) is True else UNKNOWN)


@dataset_fn("ListDataset")
def from_list(c: InferenceContext) -> Handle:
    """The inputs are the components of one element after another."""
    width, tensors = len(output_types(c)), c.arguments
    message = "{} cannot make elements of {}"
    c.require(len(tensors) % width == 0, message, pluralize(len(tensors), "tensor"), pluralize(width, "component"))
    elements = [tensors[start : start + width] for start in range(0, len(tensors), width)]
    return dataset(c, reduce(relax_all, elements), len(elements))


def _scalars(c: InferenceContext) -> list[TensorType]:
    return [TensorType(dtype, SCALAR) for dtype in output_types(c) or [dtypes.STRING]]


@dataset_fn("RangeDataset")
def range_(c: InferenceContext) -> Handle:
    start, stop, step = c.element("start"), c.element("stop"), c.element("step")
    c.require(ne(step, 0), "input 'step' is 0")
    is_endless = stop == MAX_INT and isinstance(step, int) and step > 0
    return dataset(c, _scalars(c)[:1], ENDLESS if is_endless else range_length(start, stop, step))


@dataset_fn(*experimental("RandomDataset"), "RandomDatasetV2")
def random(c: InferenceContext) -> Handle:
    return dataset(c, [TensorType(dtypes.INT64, SCALAR)], ENDLESS)


@dataset_fn(
    *experimental("LMDBDataset", "MatchingFilesDataset", "SqlDataset"),
    "FixedLengthRecordDataset", "FixedLengthRecordDatasetV2", "ListSnapshotChunksDataset", "TFRecordDataset",
    "TFRecordDatasetV2", "TextLineDataset",
)  # fmt: skip
def records(c: InferenceContext) -> Handle:
    return dataset(c, _scalars(c), c.fresh())


@dataset_fn(*experimental("CSVDataset"), "CSVDatasetV2")
def csv(c: InferenceContext) -> Handle:
    check_record_defaults(c)
    return dataset(c, _scalars(c), c.fresh())


@dataset_fn(
    "DataServiceDataset", "DataServiceDatasetV2", "DataServiceDatasetV3", "DataServiceDatasetV4", "DatasetFromGraph",
    "LoadDataset", "SnapshotChunkDataset", "SnapshotDatasetReader", "SnapshotNestedDatasetReader", "WindowOp",
)  # fmt: skip
def from_elsewhere(c: InferenceContext) -> Handle:
    """Only the node's record tells what these give."""
    return dataset(c, ())
