"""Matrices, or batches of them, in compressed sparse rows. Each is a scalar variant whose handle has the dense type."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import check_not_both
from shapelint.ops.common.handles import check_dtype, container
from shapelint.ops.common.inputs import scalars_from
from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.common.sizes import exactly
from shapelint.ops.common.sparse import check_indices, sparse_input, sparse_result
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext, Key
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Handle, Shape, TensorType, all_of, ge, lt

_KIND = "sparse matrix"


def _dtype(c: InferenceContext) -> DType | None:
    dtype: DType | None = c.attr("T", None) or c.attr("type", None)
    return dtype


def _compressed(c: InferenceContext, shape: Shape, entries: Dim = UNKNOWN) -> Handle:
    dense = c.ranked(shape, "a sparse matrix", min_rank=2, max_rank=3)
    return Handle(_KIND, (TensorType(_dtype(c), dense),), length=entries)


def _matrix(c: InferenceContext, key: Key) -> Shape:
    """The dense shape of the sparse matrix in an input."""
    c.scalars(key)
    if (handle := container(c, key, _KIND)) is None:
        return UNKNOWN_SHAPE
    check_dtype(c, handle.parts[0], _dtype(c), f"the sparse matrix in input '{c.label(key)}'")
    return handle.parts[0].shape


def _entries(c: InferenceContext, key: Key) -> Dim:
    handle = c.tensor(key).handle
    return c.fresh() if handle is None or handle.length is UNKNOWN else handle.length


def _operand(c: InferenceContext, name: str, shape: Shape) -> Shape:
    check_not_both(c, f"transpose_{name}", f"adjoint_{name}")
    return shape.transposed(c.attr(f"transpose_{name}") or c.attr(f"adjoint_{name}"))


def _square(c: InferenceContext, key: Key) -> Shape:
    shape = _matrix(c, key)
    size = c.same(shape[-2], shape[-1], "the rows and columns of the matrix")
    return shape[:-2] + Shape(size, size)


def _check_ranked(c: InferenceContext, dense: Shape) -> None:
    if dense is UNKNOWN_SHAPE:
        c.import_error("the rank of the dense shape must be known when the graph is loaded", code=Code.RANK_MISMATCH)


@shape_fn("SparseTensorToCSRSparseMatrix")
def from_sparse_tensor(c: InferenceContext) -> Handle:
    sparse = sparse_input(c, "indices", "values", "dense_shape")
    _check_ranked(c, sparse.shape)
    check_indices(c, "indices", sparse.checked_shape(c))
    return _compressed(c, sparse.shape, sparse.entries)


@shape_fn("DenseToCSRSparseMatrix")
def from_dense(c: InferenceContext) -> Handle:
    dense, (entries, rank) = c.input("dense_input"), c.input("indices", 2)
    _check_ranked(c, dense)
    dense = c.ranked(dense, "input 'dense_input'", rank if isinstance(rank, int) else None)
    if dense.rank:
        exactly(c, rank, len(dense), "the length of an index")
    check_indices(c, "indices", dense)
    return _compressed(c, dense, entries)


@shape_fn("SparseMatrixZeros")
def zeros(c: InferenceContext) -> Handle:
    return _compressed(c, c.shape_from("dense_shape"), 0)


@shape_fn("CSRSparseMatrixToDense")
def to_dense(c: InferenceContext) -> Shape:
    return _matrix(c, 0)


@shape_fn("CSRSparseMatrixToSparseTensor")
def to_sparse_tensor(c: InferenceContext) -> Outputs:
    shape = _matrix(c, 0)
    return sparse_result(_entries(c, 0), shape)


@shape_fn("CSRSparseMatrixComponents")
def components(c: InferenceContext) -> Outputs:
    shape, index = _matrix(c, 0), c.scalar("index")
    count = shape[:-2].size
    c.require(all_of(ge(index, 0), lt(index, count)), "the index is {}, but there are {} matrices", index, count)
    entries = Shape(_entries(c, 0) if count == 1 else c.fresh())
    return Shape(shape[-2] + 1), entries, entries


@shape_fn("SparseMatrixNNZ")
def count_entries(c: InferenceContext) -> Shape:
    return _matrix(c, 0)[:-2]


@shape_fn("SparseMatrixAdd", "SparseMatrixSoftmaxGrad")
def combine(c: InferenceContext) -> Handle:
    scalars_from(c, 2)
    return _compressed(c, c.merge(_matrix(c, 0), _matrix(c, 1), "the shapes of the sparse matrices"))


@shape_fn("SparseMatrixMul")
def scale(c: InferenceContext) -> Handle:
    """The factor is one number, or one for each matrix of a batch."""
    shape, factor = _matrix(c, "a"), c.input("b", max_rank=3)
    if factor.rank:
        c.merge(factor, c.ranked(shape, "a sparse matrix with many factors", 3)[:1] + Shape(1, 1), "the factors' sizes")
    return _compressed(c, shape, _entries(c, "a"))


@shape_fn("SparseMatrixSoftmax")
def softmax(c: InferenceContext) -> Handle:
    return _compressed(c, _matrix(c, 0), _entries(c, 0))


@shape_fn("SparseMatrixTranspose")
def transpose(c: InferenceContext) -> Handle:
    return _compressed(c, _matrix(c, 0).transposed(), _entries(c, 0))


@shape_fn("SparseMatrixMatMul")
def times_dense(c: InferenceContext) -> Shape:
    a, b = _operand(c, "a", _matrix(c, "a")), _operand(c, "b", c.input("b", min_rank=2, max_rank=3))
    product = c.merge(a[:-2], b[:-2], "batch shapes") + matrix_product(c, a, b)
    return product.transposed(c.attr("transpose_output"))


@shape_fn("SparseMatrixSparseMatMul")
def times_sparse(c: InferenceContext) -> Handle:
    a, b = _operand(c, "a", _matrix(c, "a")), _operand(c, "b", _matrix(c, "b"))
    return _compressed(c, c.broadcast(a[:-2], b[:-2], "batch shapes") + matrix_product(c, a, b))


@shape_fn("SparseMatrixOrderingAMD")
def ordering(c: InferenceContext) -> Shape:
    return _square(c, "input")[:-1]


@shape_fn("SparseMatrixSparseCholesky")
def cholesky(c: InferenceContext) -> Handle:
    """The kernel ignores permutations beyond the last matrix of a batch."""
    matrix, permutation = _square(c, "input"), c.input("permutation", min_rank=1, max_rank=2)
    if permutation.rank is not None:
        matrix = c.ranked(matrix, "the sparse matrix", permutation.rank + 1)
    given, needed = permutation[:-1].size, matrix[:-2].size
    c.require(ge(given, needed), "there are {} matrices, but {} permutations", needed, given, code=Code.SHAPE_MISMATCH)
    size = c.same(matrix[-1], permutation[-1], "the numbers of rows in the matrix and in their permutation")
    return _compressed(c, matrix[:-2] + Shape(size, size))
