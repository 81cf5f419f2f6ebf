"""Arithmetic on sparse tensors, with each other and with dense ones."""

from shapelint.diagnostics import Code
from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.common.sizes import at_least, exactly, reduced
from shapelint.ops.common.sparse import Sparse, check_indices, sparse_input, sparse_result
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Shape, le

_MAX_DENSE_RANK = 5


def _union(c: InferenceContext) -> Sparse:
    """The result of an element-wise op on two sparse tensors, which are the first six inputs."""
    a, b = sparse_input(c, 0, 1, 2), sparse_input(c, 3, 4, 5)
    rank = at_least(c, c.same(a.rank, b.rank, "the ranks of the sparse tensors"), 1, "the rank of the sparse tensors")
    return Sparse(c.fresh(), rank, c.merge(a.shape, b.shape, "the dense shapes"))


@shape_fn("SparseAdd")
def sparse_add(c: InferenceContext) -> Outputs:
    c.scalars("thresh")
    result = _union(c)
    return sparse_result(result.entries, result.shape, result.rank)


@shape_fn("SparseSparseMaximum", "SparseSparseMinimum")
def sparse_extreme(c: InferenceContext) -> Outputs:
    result = _union(c)
    check_indices(c, "a_indices", result.shape)
    check_indices(c, "b_indices", result.shape)
    return Shape(result.entries, result.rank), Shape(result.entries)


@shape_fn("SparseAddGrad")
def sparse_add_grad(c: InferenceContext) -> Outputs:
    a, b, result = c.input("a_indices", 2), c.input("b_indices", 2), c.input("sum_indices", 2)
    c.merge_all([a[1:], b[1:], result[1:]], "the lengths of the indices")
    c.same(c.input("backprop_val_grad", 1)[0], result[0], "the numbers of gradients and of the sum's indices")
    return a[:1], b[:1]


@shape_fn("SparseDenseCwiseAdd", "SparseDenseCwiseDiv", "SparseDenseCwiseMul")
def sparse_with_dense(c: InferenceContext) -> Shape:
    """Only the dense side is broadcast."""
    sparse, dense = sparse_input(c, 0, 1, 2), c.input("dense")
    at_least(c, sparse.rank, 1, "the rank of the sparse tensor")
    if UNKNOWN_SHAPE not in (sparse.shape, dense):
        c.broadcast(sparse.checked_shape(c), dense)
        message = "the dense operand's shape {} does not broadcast to {}"
        c.require(len(dense) <= len(sparse.shape), message, dense, sparse.shape, code=Code.SHAPE_MISMATCH)
        for size, limit in zip(dense[::-1], sparse.shape[::-1]):
            c.require(le(size, limit), message, dense, sparse.shape, code=Code.SHAPE_MISMATCH)
    return Shape(sparse.entries)


@shape_fn("SparseTensorDenseAdd")
def sparse_dense_add(c: InferenceContext) -> Shape:
    sparse, dense = sparse_input(c, 0, 1, 2), c.input("b", min_rank=1, max_rank=_MAX_DENSE_RANK)
    shape = c.merge(dense, sparse.checked_shape(c), "the shapes of the dense and sparse operands")
    check_indices(c, "a_indices", shape)
    return shape


@shape_fn("SparseTensorDenseMatMul")
def sparse_dense_matmul(c: InferenceContext) -> Shape:
    sparse = sparse_input(c, 0, 1, 2)
    exactly(c, sparse.rank, 2, "the rank of the sparse operand")
    a = c.ranked(sparse.checked_shape(c), "the sparse operand", 2).transposed(c.attr("adjoint_a"))
    return matrix_product(c, a, c.input("b", 2).transposed(c.attr("adjoint_b")))


@shape_fn("SparseSoftmax")
def sparse_softmax(c: InferenceContext) -> Shape:
    sparse = sparse_input(c, 0, 1, 2)
    at_least(c, sparse.rank, 2, "the rank of the sparse tensor")
    sparse.checked_shape(c)
    return Shape(sparse.entries)


@shape_fn("SparseReduceMax", "SparseReduceSum")
def sparse_reduce(c: InferenceContext) -> Shape:
    """Unlike a dense reduction, this may name an axis twice."""
    shape, keep_dims = sparse_input(c, 0, 1, 2).checked_shape(c), c.attr("keep_dims")
    c.input("reduction_axes", max_rank=1)
    if (axes := c.constants("reduction_axes")) is None or shape is UNKNOWN_SHAPE:
        return Shape.unknown(shape.rank if keep_dims else None)
    return reduced(shape, {c.axis(axis, len(shape)) for axis in axes}, keep_dims)


@shape_fn("SparseReduceMaxSparse", "SparseReduceSumSparse")
def sparse_reduce_to_sparse(c: InferenceContext) -> Outputs:
    shape = sparse_reduce(c)
    return sparse_result(c.fresh(), shape, c.fresh() if shape is UNKNOWN_SHAPE else UNKNOWN)
