"""Datasets that are made from tensors, counters and files."""

from functools import reduce

from attrs import evolve

from shapelint.diagnostics import pluralize
from shapelint.ops.common.coverage import BOOLEANS, PLAIN, REALS
from shapelint.ops.common.inputs import check_record_defaults
from shapelint.ops.common.sizes import common_rows, range_length
from shapelint.ops.common.sparse import Sparse, prove_valid, sparse_input
from shapelint.ops.datasets.elements import (
    Components,
    Record,
    conforming,
    dataset,
    declaration_of,
    prove_conforming,
    record_of,
    row_of,
)
from shapelint.ops.datasets.lengths import ENDLESS
from shapelint.ops.datasets.settings import RECORDED, dataset_op, experimental
from shapelint.registry import ALL, Proof, Results, Unprovable, any_value, derived, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import (
    MAX_INT,
    SCALAR,
    UNKNOWN,
    DType,
    Handle,
    Shape,
    TensorType,
    dtypes,
    ge,
    ne,
    relax_all,
)

_OF_TENSORS = {"Toutput_types": any_value, "output_shapes": any_value, "metadata": any_value}
_READS_FILES = Unprovable("a file may not be there, or not in the format that it reads")


def _prove_element(c: InferenceContext, results: Results, declaration: Components = derived(declaration_of)) -> None:
    prove_conforming(c, c.arguments, declaration)


@dataset_op("TensorDataset", proof=Proof(data=ALL, any_shape=ALL, covers=_OF_TENSORS, check=_prove_element))
def from_tensors(c: InferenceContext, declaration: Components = derived(declaration_of)) -> Handle:
    return evolve(dataset(c, conforming(c, c.arguments, declaration, "the dataset"), 1), is_repeatable=True)


def _prove_slices(c: InferenceContext, results: Results, declaration: Components = derived(declaration_of)) -> None:
    prove_conforming(c, list(map(row_of, c.arguments)), declaration)


@dataset_op(
    "TensorSliceDataset",
    proof=Proof(
        data=ALL, covers={**_OF_TENSORS, "is_files": BOOLEANS, "replicate_on_split": BOOLEANS}, check=_prove_slices
    ),
)
def from_tensor_slices(
    c: InferenceContext, components: Inputs, declaration: Components = derived(declaration_of)
) -> Handle:
    shapes = [component.ranked(min_rank=1) for component in components]
    rows = common_rows(c, shapes, "the components' numbers of rows")
    slices = tuple(row_of(component.type) for component in components)
    return evolve(dataset(c, conforming(c, slices, declaration, "the dataset"), rows), is_repeatable=True)


def _prove_sorted(c: InferenceContext, results: Results, sparse: Sparse = derived(sparse_input)) -> None:
    prove_valid(c, sparse, ordered=True)


@dataset_op(
    "SparseTensorSliceDataset", proof=Proof(data="indices values", covers={"Tvalues": PLAIN}, check=_prove_sorted)
)
def from_sparse_slices(
    c: InferenceContext, sparse: Sparse = derived(sparse_input), dtype: DType = named("Tvalues")
) -> Handle:
    c.require(ge(sparse.rank, 1), "the sparse tensor is a scalar, which has no rows")
    entries, length = c.fresh(), sparse.shape[0]
    shapes = Shape(entries, sparse.rank - 1), Shape(entries), Shape(sparse.rank - 1)
    parts = list(map(TensorType, (dtypes.INT64, dtype, dtypes.INT64), shapes))
    return dataset(c, parts, length if ge(length, 0) is True else UNKNOWN)


@dataset_op("ListDataset", proof=Proof(data=ALL, covers={**RECORDED, "Tinput_types": any_value}))
def from_list(c: InferenceContext, output_types: tuple[DType, ...]) -> Handle:
    """The inputs are the components of one element after another."""
    width, tensors = len(output_types), c.arguments
    message = "{} cannot make elements of {}"
    c.require(len(tensors) % width == 0, message, pluralize(len(tensors), "tensor"), pluralize(width, "component"))
    elements = [tensors[start : start + width] for start in range(0, len(tensors), width)]
    return dataset(c, reduce(relax_all, elements), len(elements))


def _scalars(c: InferenceContext, record: Record = derived(record_of)) -> list[TensorType]:
    return [TensorType(dtype, SCALAR) for dtype in record.types or [dtypes.STRING]]


@dataset_op(
    "RangeDataset",
    proof=Proof(data="start stop", covers={**RECORDED, "output_types": REALS, "replicate_on_split": BOOLEANS}),
)
def range_(
    c: InferenceContext, start: Input, stop: Input, step: Input, scalars: list[TensorType] = derived(_scalars)
) -> Handle:
    first, limit, delta = start.element(), stop.element(), step.element()
    c.require(ne(delta, 0), "input 'step' is 0")
    is_endless = limit == MAX_INT and isinstance(delta, int) and delta > 0
    return dataset(c, scalars[:1], ENDLESS if is_endless else range_length(first, limit, delta))


@dataset_op(
    experimental("RandomDataset") + "RandomDatasetV2",
    proof=Proof(data=ALL, covers={**RECORDED, "rerandomize_each_iteration": BOOLEANS}),
)
def random(c: InferenceContext) -> Handle:
    return dataset(c, [TensorType(dtypes.INT64, SCALAR)], ENDLESS)


@dataset_op(
    experimental("LMDBDataset MatchingFilesDataset SqlDataset")
    + "FixedLengthRecordDataset FixedLengthRecordDatasetV2 ListSnapshotChunksDataset "
    + "TFRecordDataset TFRecordDatasetV2 TextLineDataset",
    proof=_READS_FILES,
)
def records(c: InferenceContext, scalars: list[TensorType] = derived(_scalars)) -> Handle:
    return dataset(c, scalars, c.fresh())


@dataset_op(experimental("CSVDataset") + "CSVDatasetV2", proof=_READS_FILES)
def csv(c: InferenceContext, scalars: list[TensorType] = derived(_scalars)) -> Handle:
    check_record_defaults(c)
    return dataset(c, scalars, c.fresh())


@dataset_op(
    """
    DataServiceDataset DataServiceDatasetV2 DataServiceDatasetV3 DataServiceDatasetV4 DatasetFromGraph LoadDataset
    SnapshotChunkDataset SnapshotDatasetReader SnapshotNestedDatasetReader WindowOp
    """,
    proof=Unprovable("its elements come from outside the graph"),
)
def from_elsewhere(c: InferenceContext) -> Handle:
    """Only the node's record tells what these give."""
    return dataset(c, ())
