"""Feature crosses: each row has an entry for every way to pick one of its values from each feature."""

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.inputs import fixed_vector
from shapelint.ops.common.ragged import made_splits, prove_splits, row_count
from shapelint.ops.common.ranges import spelt
from shapelint.ops.common.sizes import common_rows, exactly
from shapelint.ops.common.sparse import Sparse, longest_row, made_indices, prove_indices, sparse_inputs, sparse_result
from shapelint.ops.strings.elementwise import buckets
from shapelint.registry import ALL, INT64, Outputs, Proof, Ranges, Results, any_value, defines, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import MAX_INT, Dim, DType, Shape, ValueRange, dtypes, ge, product

_HASHING: dict[str, Coverage] = {"hashed_output": BOOLEANS, "num_buckets": INT64, "hash_key": INT64}


def _batch_size(c: InferenceContext, columns: list[Shape]) -> Dim:
    return common_rows(c, columns, "the batch sizes of the features") if columns else 0


def _hashes(num_buckets: int | None) -> ValueRange | None:
    """Without buckets, a hash may be any number that is not negative."""
    return None if num_buckets is None else buckets(num_buckets if num_buckets > 0 else MAX_INT)


def _prove_output_type(c: InferenceContext, hashed_output: bool, dtype: DType | None) -> None:
    fits = dtype is (dtypes.INT64 if hashed_output else dtypes.STRING)
    c.prove(fits, "its dtype does not go with attr 'hashed_output'", concern=Concern.ATTR)


# To a sparse tensor


def _sparse_ranges(c: InferenceContext, results: Results, num_buckets: Input | int | None = None) -> Ranges:
    count = num_buckets.constant() if isinstance(num_buckets, Input) else num_buckets
    return [made_indices(results[2]), _hashes(count), None]


def _prove_sparse(
    c: InferenceContext,
    results: Results,
    values: Inputs,
    dense_inputs: Inputs,
    features: list[Sparse] = derived(sparse_inputs),
    hashed_output: bool | None = None,
    internal_type: DType | None = None,
) -> None:
    for feature in features:
        prove_indices(c, feature.indices, feature.shape, ordered=True)
    if hashed_output is not None:
        _prove_output_type(c, hashed_output, results[1].dtype)
    if internal_type is dtypes.STRING and any(each.dtype is not dtypes.STRING for each in (*values, *dense_inputs)):
        c.cannot_prove("a feature is not of the type in attr 'internal_type'", concern=Concern.ATTR)


@defines(
    "SparseCross SparseCrossHashed SparseCrossV2",
    ranges=_sparse_ranges,
    proof=Proof(
        data="indices values dense_inputs sep num_buckets strong_hash salt",
        covers={**_HASHING, **dict.fromkeys(["sparse_types", "dense_types", "out_type", "internal_type"], any_value)},
        check=_prove_sparse,
    ),
)
def sparse_cross(
    c: InferenceContext,
    dense_inputs: Inputs,
    sparse: list[Sparse] = derived(sparse_inputs),
    sep: Input | None = None,
    num_buckets: Input | int | None = None,
    strong_hash: Input | None = None,
    salt: Input | None = None,
) -> Outputs:
    if sep:
        sep.ranked(0)
    for setting, size in (num_buckets, 1), (strong_hash, 1), (salt, 2):
        if isinstance(setting, Input):
            exactly(c, setting.shape.size, size, f"the size of {setting}")
    dense = [feature.ranked(2) for feature in dense_inputs]
    for feature in sparse:
        exactly(c, feature.rank, 2, "the rank of a sparse feature")
    batch = _batch_size(c, [feature.shape for feature in sparse] + dense)
    if sparse or not dense:
        entries = c.fresh()
        return sparse_result(entries, Shape(batch, longest_row(c, entries)))
    width = product(feature[1] for feature in dense)
    return sparse_result(batch * width, Shape(batch, width if ge(batch, 1) is True else c.fresh()))


# To a ragged tensor


def _ragged_ranges(c: InferenceContext, results: Results, num_buckets: int) -> Ranges:
    return [_hashes(num_buckets), made_splits(results[0].shape[0])]


def _prove_ragged(
    c: InferenceContext,
    results: Results,
    ragged_values: Inputs,
    ragged_row_splits: Inputs,
    sparse_indices: Inputs,
    sparse_values: Inputs,
    sparse_shape: Inputs,
    hashed_output: bool,
) -> None:
    for values, splits in zip(ragged_values, ragged_row_splits):
        prove_splits(c, splits, values.shape[0])
        c.prove(splits.dtype is results[1].dtype, "its row splits differ in dtype", concern=Concern.ATTR)
    for indices, values, shape in zip(sparse_indices, sparse_values, sparse_shape):
        c.prove(indices.shape == values.shape + Shape(2), "a sparse feature may not have an index for each value")
        prove_indices(c, indices, spelt(shape.type), ordered=True)
    _prove_output_type(c, hashed_output, results[0].dtype)


_RAGGED_OPTIONS = """
    input_order ragged_values_types ragged_splits_types sparse_values_types dense_types out_values_type
    out_row_splits_type
"""


@defines(
    "RaggedCross",
    ranges=_ragged_ranges,
    proof=Proof(
        data=ALL, covers={**_HASHING, **dict.fromkeys(_RAGGED_OPTIONS.split(), any_value)}, check=_prove_ragged
    ),
)
def ragged_cross(
    c: InferenceContext,
    ragged_values: Inputs,
    ragged_row_splits: Inputs,
    sparse_indices: Inputs,
    sparse_values: Inputs,
    sparse_shape: Inputs,
    dense_inputs: Inputs,
    input_order: str,
) -> Outputs:
    counts = [values.ranked(1)[0] for values in ragged_values]
    if len(counts) != len(ragged_row_splits):
        c.fail("there are {} ragged features, but splits for {}", len(counts), len(ragged_row_splits))
    ragged = [Shape(row_count(c, splits, count)) for splits, count in zip(ragged_row_splits, counts)]
    sparse = [Shape.of(fixed_vector(c, shape, 2)) for shape in sparse_shape]
    for tensors, rank in (sparse_indices, 2), (sparse_values, 1):
        for tensor in tensors:
            tensor.ranked(rank)
    if len(sparse) != len(sparse_values):
        c.fail("there are {} sparse features, but values for {}", len(sparse), len(sparse_values))
    dense = [feature.ranked(2) for feature in dense_inputs]
    letters = "R" * len(ragged) + "S" * len(sparse) + "D" * len(dense)
    if sorted(input_order) != sorted(letters):
        c.fail("attr 'input_order' is {!r}, but the features are {!r}", input_order, letters, code=Code.INVALID_ATTR)
    batch = _batch_size(c, ragged + sparse + dense)
    count = c.fresh() if ragged or sparse else batch * product(feature[1] for feature in dense)
    return Shape(count), Shape(batch + 1)
