"""Counting values into bins."""

from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS, INDICES, NUMBERS, REALS
from shapelint.ops.common.inputs import check_empty_or_shaped, size_from
from shapelint.ops.common.ragged import prove_splits
from shapelint.ops.common.ranges import is_empty, lies_inside, spelt
from shapelint.ops.common.sizes import equal_shapes
from shapelint.ops.common.sparse import sparse_input
from shapelint.ops.math.elementwise import on_any_data
from shapelint.ops.math.intervals import fitted
from shapelint.registry import Operator, Proof, Ranges, Results, Trait, any_value, defines, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    UNKNOWN,
    UNKNOWN_SHAPE,
    Attained,
    DType,
    Shape,
    ValueRange,
    all_of,
    any_of,
    eq,
    ge,
    lt,
    range_of,
)

_COVERS = {"T": NUMBERS, "Tidx": INDICES, "binary_output": BOOLEANS}


def _count_range(
    c: InferenceContext, results: Results, values: Input = named("arr", "input", "values"), weights: Input | None = None
) -> Ranges:
    if weights and weights.shape.size != 0:
        return None
    counts, dtype = ValueRange.between(0, values.shape.size), results[0].dtype
    return counts if dtype in INDICES else fitted(c, counts, dtype)  # no tensor is too large for these to count


def _prove_natural(c: InferenceContext, results: Results, values: Input, /) -> None:
    c.prove(any_of(ge(range_of(values.type).low.value, 0), is_empty(values.shape)), "a value to count may be negative")


def _prove_weights(c: InferenceContext, values: Input, weights: Input) -> None:
    fits = any_of(is_empty(weights.shape), equal_shapes(weights.shape, values.shape))
    c.assume(fits, "there may not be a weight for each value")


_DENSE = Proof(data="arr input weights", covers=_COVERS, check=_prove_natural)


@defines("Bincount", traits=[Operator.BIN_COUNT], ranges=_count_range, proof=_DENSE)
def bincount(c: InferenceContext, arr: Input, size: Input, weights: Input) -> Shape:
    """The kernel reads the values and their weights flat."""
    fits = any_of(eq(arr.shape.size, weights.shape.size), eq(weights.shape.size, 0))
    message = "input 'weights' must be empty or match the shape {} of input 'arr', but has shape {}"
    c.require(fits, message, arr.shape, weights.shape, code=Code.SHAPE_MISMATCH)
    return Shape(size_from(c, size))


@defines("DenseBincount", traits=[Operator.BIN_COUNT], ranges=_count_range, proof=_DENSE)
def dense_bincount(c: InferenceContext, values: Input, /, size: Input, weights: Input) -> Shape:
    shape = values.ranked(max_rank=2)
    check_empty_or_shaped(c, weights, shape, "the weights", "the values'")
    return shape[:-1] + Shape(size_from(c, size))


def _prove_sparse(
    c: InferenceContext, results: Results, indices: Input, values: Input, dense_shape: Input, weights: Input
) -> None:
    _prove_natural(c, results, values)
    _prove_weights(c, values, weights)
    shape = spelt(dense_shape.type)
    c.prove(all_of(*(ge(size, 0) for size in shape)), "the dense shape may hold a negative size")
    c.prove(lies_inside(indices.type, shape), "an index may lie outside the dense shape")


@defines(
    "SparseBincount",
    ranges=_count_range,
    proof=Proof(data="indices values weights", covers=_COVERS, check=_prove_sparse),
)
def sparse_bincount(c: InferenceContext, indices: Input, values: Input, dense_shape: Input, size: Input) -> Shape:
    rank = sparse_input(c, indices, values, dense_shape).rank
    c.require(ge(rank, 1), "input 'dense_shape' must not be empty")
    bins = Shape(size_from(c, size))
    if not isinstance(rank, int):
        return UNKNOWN_SHAPE
    return bins if rank == 1 else Shape(dense_shape.as_shape()[0]) + bins


def _prove_ragged(c: InferenceContext, results: Results, splits: Input, values: Input, weights: Input) -> None:
    prove_splits(c, splits, values.shape.size)
    _prove_natural(c, results, values)
    _prove_weights(c, values, weights)
    c.assume(ge(results[0].shape[0], 1), "there may be no row")


@defines(
    "RaggedBincount",
    ranges=_count_range,
    proof=Proof(data="splits values weights", covers=_COVERS, check=_prove_ragged),
)
def ragged_bincount(c: InferenceContext, splits: Input, values: Input, size: Input) -> Shape:
    rows = splits.shape.size - 1
    c.require(ge(rows, 0), "input 'splits' must not be empty")
    if listed := splits.value():
        c.require(eq(listed[0], 0), "input 'splits' must start with 0, but starts with {}", listed[0])
        c.same(listed[-1], values.shape.size, "the last split and the number of values")
    return Shape(rows, size_from(c, size))


# Bins that are intervals


def _prove_histogram(c: InferenceContext, results: Results, value_range: Input, dtype: DType = named("T")) -> None:
    if dtype.is_integer:
        low, high = value_range.value() or (UNKNOWN, UNKNOWN)
        c.assume(lt(low, high), "input 'value_range' may not be increasing")
    else:
        c.cannot_prove("a value may not be a number")


@defines(
    "HistogramFixedWidth",
    ranges=_count_range,
    proof=Proof(data="values", covers={"T": REALS, "dtype": INDICES}, check=_prove_histogram),
)
def histogram_fixed_width(c: InferenceContext, value_range: Input, nbins: Input) -> Shape:
    c.merge(value_range.ranked(1), Shape(2), "the shape of input 'value_range' and that of a pair")
    match value_range.value():
        case (int() | float() as low, int() | float() as high) if not low < high:
            c.fail("input 'value_range' must be increasing, but goes from {} to {}", low, high)
    return Shape(size_from(c, nbins, least=1))


def _bucket_range(c: InferenceContext, results: Results, boundaries: tuple[float, ...]) -> Ranges:
    return ValueRange.between(0, len(boundaries), Attained.SOMETIMES)


@defines(
    "Bucketize",
    traits=[Trait.ELEMENTWISE],
    ranges=_bucket_range,
    proof=on_any_data({"T": REALS, "boundaries": any_value}),
)
def bucketize(c: InferenceContext, x: Input, /, boundaries: tuple[float, ...]) -> Shape:
    if any(b < a for a, b in pairwise(boundaries)):
        c.fail("attr 'boundaries' must be sorted, but is {}", list(boundaries), code=Code.INVALID_ATTR)
    return x.shape
