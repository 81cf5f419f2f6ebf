"""Counting the values of each row, into a sparse tensor with a bin for every value up to the greatest."""

from shapelint.ops.common.coverage import BOOLEANS, INDICES
from shapelint.ops.common.inputs import check_empty_or_shaped
from shapelint.ops.common.ragged import check_ends, prove_splits
from shapelint.ops.common.ranges import is_empty
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import Sparse, check_indices, prove_valid, sparse_input, sparse_result, valid_result
from shapelint.registry import ALL, Outputs, Proof, Results, any_value, defines, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, any_of, ge

_COVERS: dict[str, Coverage] = {
    "T": INDICES,
    "minlength": any_value,
    "maxlength": lambda bins: bins != 0,
    "binary_output": BOOLEANS,
    "output_type": any_value,
}


def _counts(c: InferenceContext, batch: Shape, values: Input, shape: Shape, weights: Input, maxlength: int) -> Outputs:
    """The counts for each row of ``batch``, of ``values`` that have ``shape``."""
    check_empty_or_shaped(c, weights, shape, "the weights", "the values'")
    at_least(c, min(values.constants() or [0]), 0, "a value to count")
    entries = c.fresh(most=shape.size)
    return sparse_result(entries, batch + Shape(maxlength if maxlength > 0 else c.fresh()))


def _prove_values(c: InferenceContext, values: Input) -> None:
    c.prove(any_of(is_empty(values.shape), ge(values.least(), 0)), "a value to count may be negative")


def _prove_dense(c: InferenceContext, results: Results, values: Input) -> None:
    _prove_values(c, values)
    c.assume(ge(values.shape[:-1].size, 1), "there may be no row")


@defines("DenseCountSparseOutput", ranges=valid_result, proof=Proof(data=ALL, covers=_COVERS, check=_prove_dense))
def count_dense(c: InferenceContext, values: Input, weights: Input, maxlength: int) -> Outputs:
    shape = values.ranked(min_rank=1, max_rank=2)
    return _counts(c, shape[:-1], values, shape, weights, maxlength)


def _prove_sparse(c: InferenceContext, results: Results, sparse: Sparse = derived(sparse_input)) -> None:
    _prove_values(c, sparse.values)
    prove_valid(c, sparse)
    c.assume(ge(sparse.shape[:-1][:1].size, 1), "there may be no row")


@defines(
    "SparseCountSparseOutput",
    ranges=valid_result,
    proof=Proof(data="indices values weights", covers=_COVERS, check=_prove_sparse),
)
def count_sparse(
    c: InferenceContext, weights: Input, maxlength: int, sparse: Sparse = derived(sparse_input)
) -> Outputs:
    """All dims after the first are counted together."""
    at_least(c, sparse.rank, 1, "the rank of the sparse tensor")
    check_indices(c, sparse.indices, sparse.shape)
    batch = sparse.shape[:-1][:1]  # a vector has no batch axis
    return _counts(c, batch, sparse.values, Shape(sparse.entries), weights, maxlength)


def _prove_ragged(c: InferenceContext, results: Results, splits: Input, values: Input) -> None:
    _prove_values(c, values)
    prove_splits(c, splits, values.shape.size)


@defines("RaggedCountSparseOutput", ranges=valid_result, proof=Proof(data=ALL, covers=_COVERS, check=_prove_ragged))
def count_ragged(c: InferenceContext, splits: Input, values: Input, weights: Input, maxlength: int) -> Outputs:
    """The kernel reads the splits flat, and checks only their ends."""
    check_ends(c, splits, values.shape.size)
    rows = at_least(c, splits.shape.size - 1, 1, "the number of rows")
    return _counts(c, Shape(rows), values, values.shape, weights, maxlength)
