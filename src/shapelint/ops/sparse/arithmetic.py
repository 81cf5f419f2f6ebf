"""Arithmetic on sparse tensors, with each other and with dense ones."""

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS, COMPLEX, FLOATS, INDICES, NUMBERS
from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.common.ranges import coordinates_in, lies_inside, spelt
from shapelint.ops.common.sizes import at_least, exactly, reduced
from shapelint.ops.common.sparse import (
    Sparse,
    check_indices,
    moved_indices,
    prove_first_valid,
    prove_valid,
    sparse_input,
    sparse_named,
    sparse_result,
)
from shapelint.registry import ALL, Outputs, Proof, Ranges, Results, define, defines, derived, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Shape, le, range_of

_MAX_DENSE_RANK = 5
_A, _B = sparse_named("a_"), sparse_named("b_")

# Two sparse tensors


def _union(c: InferenceContext, a: Sparse = _A, b: Sparse = _B) -> tuple[Dim, Shape, Dim]:
    """The entries, the dense shape and the rank of the result of an element-wise op."""
    rank = at_least(c, c.same(a.rank, b.rank, "the ranks of the sparse tensors"), 1, "the rank of the sparse tensors")
    return c.fresh(most=a.entries + b.entries), c.merge(a.shape, b.shape, "the dense shapes"), rank


def _union_ranges(c: InferenceContext, results: Results, a: Sparse = _A, b: Sparse = _B) -> Ranges:
    indices = moved_indices([(a.indices, a.shape), (b.indices, b.shape)], a.shape)
    return [indices, *[None] * (len(results) - 1)]


def _prove_sum(c: InferenceContext, results: Results, dtype: DType = named("T"), real: DType = named("Treal")) -> None:
    """The kernel merges the entries as they come, and looks no index up."""
    fits = real.kind == "float" and 2 * real.bits == dtype.bits if dtype in COMPLEX else real is dtype
    c.prove(fits, "a threshold of {} does not go with values of {}", real, dtype, concern=Concern.ATTR)


@defines(
    "SparseAdd",
    ranges=_union_ranges,
    proof=Proof(
        data="a_indices a_values b_indices b_values thresh", covers={"T": NUMBERS, "Treal": NUMBERS}, check=_prove_sum
    ),
)
def sparse_add(c: InferenceContext, thresh: Input, union: tuple[Dim, Shape, Dim] = derived(_union)) -> Outputs:
    thresh.ranked(0)
    return sparse_result(*union)


def _prove_both_valid(c: InferenceContext, results: Results, a: Sparse = _A, b: Sparse = _B) -> None:
    prove_valid(c, a, b)


@defines(
    "SparseSparseMaximum SparseSparseMinimum",
    ranges=_union_ranges,
    proof=Proof(data="a_indices a_values b_indices b_values", covers={"T": NUMBERS}, check=_prove_both_valid),
)
def sparse_extreme(
    c: InferenceContext, a_indices: Input, b_indices: Input, union: tuple[Dim, Shape, Dim] = derived(_union)
) -> Outputs:
    entries, shape, rank = union
    check_indices(c, a_indices, shape)
    check_indices(c, b_indices, shape)
    return Shape(entries, rank), Shape(entries)


def _prove_has_axes(c: InferenceContext, results: Results, a_indices: Input) -> None:
    c.assume(le(1, a_indices.shape[1]), "the sparse tensors may be scalars")


@defines("SparseAddGrad", proof=Proof(data=ALL, covers={"T": NUMBERS}, check=_prove_has_axes))
def sparse_add_grad(
    c: InferenceContext, backprop_val_grad: Input, a_indices: Input, b_indices: Input, sum_indices: Input
) -> Outputs:
    a, b, result = a_indices.ranked(2), b_indices.ranked(2), sum_indices.ranked(2)
    c.merge_all([a[1:], b[1:], result[1:]], "the lengths of the indices")
    c.same(backprop_val_grad.ranked(1)[0], result[0], "the numbers of gradients and of the sum's indices")
    return a[:1], b[:1]


# A sparse tensor and a dense one


def sparse_with_dense(c: InferenceContext, dense: Input, sparse: Sparse = derived(sparse_input)) -> Shape:
    """Only the dense side is broadcast."""
    at_least(c, sparse.rank, 1, "the rank of the sparse tensor")
    if UNKNOWN_SHAPE not in (sparse.shape, dense.shape):
        c.broadcast(sparse.checked_shape(c), dense.shape)
        mismatch = "the dense operand's shape {} does not broadcast to {}", dense.shape, sparse.shape
        c.require(len(dense.shape) <= len(sparse.shape), *mismatch, code=Code.SHAPE_MISMATCH)
        for size, limit in zip(dense.shape[::-1], sparse.shape[::-1]):
            c.require(le(size, limit), *mismatch, code=Code.SHAPE_MISMATCH)
    return Shape(sparse.entries)


def _prove_lookups(c: InferenceContext, results: Results, sparse: Sparse = derived(sparse_input)) -> None:
    prove_valid(c, sparse)
    c.prove(le(sparse.rank, _MAX_DENSE_RANK), "the kernel takes up to {} axes", _MAX_DENSE_RANK, concern=Concern.SIZES)


def _prove_division(
    c: InferenceContext, results: Results, dense: Input, sparse: Sparse = derived(sparse_input)
) -> None:
    """The kernel refuses a zero even among floats, and even where no entry meets it."""
    _prove_lookups(c, results, sparse)
    known = dense.type.value or (UNKNOWN,)
    if not all(isinstance(element, int | float) and element != 0 for element in known):
        c.prove(le(1, range_of(dense.type).low.value), "the dense operand may hold a zero")


for _ops, _check in (
    ("SparseDenseCwiseAdd SparseDenseCwiseMul", _prove_lookups),
    ("SparseDenseCwiseDiv", _prove_division),
):
    define(_ops, sparse_with_dense, proof=Proof(data="sp_indices sp_values dense", covers={"T": NUMBERS}, check=_check))


@defines(
    "SparseTensorDenseAdd",
    proof=Proof(data="a_indices a_values b", covers={"T": NUMBERS, "Tindices": INDICES}, check=prove_first_valid),
)
def sparse_dense_add(c: InferenceContext, b: Input, sparse: Sparse = derived(sparse_input)) -> Shape:
    dense = b.ranked(min_rank=1, max_rank=_MAX_DENSE_RANK)
    shape = c.merge(dense, sparse.checked_shape(c), "the shapes of the dense and sparse operands")
    check_indices(c, sparse.indices, shape)
    return shape


def _product_cost(c: InferenceContext, results: Results, a_values: Input) -> Shape:
    """Each element that is stored meets one row of the dense operand."""
    return Shape(a_values.ranked(1)[0], results[0].shape[1])


@defines(
    "SparseTensorDenseMatMul",
    proof=Proof(
        data="a_indices a_values b",
        covers={"T": NUMBERS, "Tindices": INDICES, "adjoint_a": BOOLEANS, "adjoint_b": BOOLEANS},
        check=prove_first_valid,
    ),
    cost=_product_cost,
)
def sparse_dense_matmul(
    c: InferenceContext, b: Input, adjoint_a: bool, adjoint_b: bool, sparse: Sparse = derived(sparse_input)
) -> Shape:
    exactly(c, sparse.rank, 2, "the rank of the sparse operand")
    a = c.ranked(sparse.checked_shape(c), "the sparse operand", 2)
    return matrix_product(c, a.transposed(adjoint_a), b.ranked(2).transposed(adjoint_b))


# Along the axes of one


@defines("SparseSoftmax", proof=Proof(data="sp_indices sp_values", covers={"T": FLOATS}, check=prove_first_valid))
def sparse_softmax(c: InferenceContext, sparse: Sparse = derived(sparse_input)) -> Shape:
    at_least(c, sparse.rank, 2, "the rank of the sparse tensor")
    sparse.checked_shape(c)
    return Shape(sparse.entries)


_REDUCTION = Proof(
    data="input_indices input_values", covers={"T": NUMBERS, "keep_dims": BOOLEANS}, check=prove_first_valid
)


@defines("SparseReduceMax SparseReduceSum", proof=_REDUCTION)
def sparse_reduce(
    c: InferenceContext, reduction_axes: Input, keep_dims: bool, sparse: Sparse = derived(sparse_input)
) -> Shape:
    """Unlike a dense reduction, this may name an axis twice."""
    shape = sparse.checked_shape(c)
    reduction_axes.ranked(max_rank=1)
    if (axes := reduction_axes.constants()) is None or shape is UNKNOWN_SHAPE:
        return Shape.unknown(shape.rank if keep_dims else None)
    return reduced(shape, {c.axis(axis, len(shape)) for axis in axes}, keep_dims)


def _reduced_ranges(c: InferenceContext, results: Results, sparse: Sparse = derived(sparse_input)) -> Ranges:
    """The kernel sorts the entries, and gives one for each group."""
    is_inside = bool(sparse.shape.rank) and lies_inside(sparse.indices.type, sparse.shape) is True
    return [coordinates_in(spelt(results[2]), is_ordered=True) if is_inside else None, None, None]


@defines("SparseReduceMaxSparse SparseReduceSumSparse", ranges=_reduced_ranges, proof=_REDUCTION)
def sparse_reduce_to_sparse(
    c: InferenceContext, sparse: Sparse = derived(sparse_input), shape: Shape = derived(sparse_reduce)
) -> Outputs:
    return sparse_result(c.fresh(most=sparse.entries), shape, c.fresh() if shape is UNKNOWN_SHAPE else UNKNOWN)
