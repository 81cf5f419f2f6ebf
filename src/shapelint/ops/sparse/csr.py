"""Matrices, or batches of them, in compressed sparse rows. Each is a scalar variant whose handle has the dense type."""

from shapelint.diagnostics import Code
from shapelint.errors import Undetermined
from shapelint.ops.common.handles import check_dtype, container
from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.common.sizes import exactly
from shapelint.ops.common.sparse import Sparse, check_indices, sparse_input, sparse_result
from shapelint.registry import Outputs, Results, Unprovable, defines, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Handle, Shape, TensorType, all_of, ge, lt

_KIND = "sparse matrix"


def _dtype(c: InferenceContext, dtype: DType = named("T", "type", default=None)) -> DType:
    """The elements' dtype. The ops use two different names for its attr."""
    return dtype


def _compressed(c: InferenceContext, dtype: DType, shape: Shape, entries: Dim = UNKNOWN) -> Handle:
    dense = c.ranked(shape, "a sparse matrix", min_rank=2, max_rank=3)
    return Handle(_KIND, (TensorType(dtype, dense),), length=entries)


def _matrix(c: InferenceContext, matrix: Input, /, dtype: DType = derived(_dtype)) -> Shape:
    """The dense shape of the sparse matrix in an input, which for a derived parameter is the first."""
    matrix.ranked(0)
    if (handle := container(c, matrix, _KIND)) is None:
        return UNKNOWN_SHAPE
    check_dtype(c, handle.parts[0], dtype, f"the sparse matrix in {matrix}")
    return handle.parts[0].shape


def _entries(c: InferenceContext, matrix: Input) -> Dim:
    return c.fresh() if matrix.handle is None or matrix.handle.length is UNKNOWN else matrix.handle.length


def _square(c: InferenceContext, shape: Shape = derived(_matrix)) -> Shape:
    size = c.same(shape[-2], shape[-1], "the rows and columns of the matrix")
    return shape[:-2] + Shape(size, size)


def _check_ranked(c: InferenceContext, dense: Shape) -> None:
    if dense is UNKNOWN_SHAPE:
        c.import_error("the rank of the dense shape must be known when the graph is loaded", code=Code.RANK_MISMATCH)


# Making them, and taking them apart


@defines("SparseTensorToCSRSparseMatrix")
def from_sparse_tensor(
    c: InferenceContext, dtype: DType = derived(_dtype), sparse: Sparse = derived(sparse_input)
) -> Handle:
    _check_ranked(c, sparse.shape)
    check_indices(c, sparse.indices, sparse.checked_shape(c))
    return _compressed(c, dtype, sparse.shape, sparse.entries)


@defines("DenseToCSRSparseMatrix")
def from_dense(c: InferenceContext, dense_input: Input, indices: Input, dtype: DType = derived(_dtype)) -> Handle:
    entries, rank = indices.ranked(2)
    _check_ranked(c, dense_input.shape)
    dense = dense_input.ranked(rank if isinstance(rank, int) else None)
    if dense.rank:
        exactly(c, rank, len(dense), "the length of an index")
    check_indices(c, indices, dense)
    return _compressed(c, dtype, dense, entries)


@defines("SparseMatrixZeros")
def zeros(c: InferenceContext, dense_shape: Input, dtype: DType = derived(_dtype)) -> Handle:
    return _compressed(c, dtype, dense_shape.as_shape(), 0)


@defines("CSRSparseMatrixToDense")
def to_dense(c: InferenceContext, shape: Shape = derived(_matrix)) -> Shape:
    return shape


@defines("CSRSparseMatrixToSparseTensor")
def to_sparse_tensor(c: InferenceContext, sparse_matrix: Input, shape: Shape = derived(_matrix)) -> Outputs:
    return sparse_result(_entries(c, sparse_matrix), shape)


@defines("CSRSparseMatrixComponents")
def components(c: InferenceContext, csr_sparse_matrix: Input, index: Input, shape: Shape = derived(_matrix)) -> Outputs:
    chosen, count = index.scalar(), shape[:-2].size
    c.require(all_of(ge(chosen, 0), lt(chosen, count)), "the index is {}, but there are {} matrices", chosen, count)
    entries = Shape(_entries(c, csr_sparse_matrix) if count == 1 else c.fresh())
    return Shape(shape[-2] + 1), entries, entries


@defines("SparseMatrixNNZ")
def count_entries(c: InferenceContext, shape: Shape = derived(_matrix)) -> Shape:
    return shape[:-2]


# Entry by entry


@defines("SparseMatrixAdd SparseMatrixSoftmaxGrad")
def combine(
    c: InferenceContext,
    a: Input,
    b: Input,
    /,
    alpha: Input | None = None,
    beta: Input | None = None,
    dtype: DType = derived(_dtype),
) -> Handle:
    c.scalars(*filter(None, (alpha, beta)))
    shape = c.merge(_matrix(c, a, dtype), _matrix(c, b, dtype), "the shapes of the sparse matrices")
    return _compressed(c, dtype, shape)


@defines("SparseMatrixMul")
def scale(
    c: InferenceContext, a: Input, b: Input, dtype: DType = derived(_dtype), shape: Shape = derived(_matrix)
) -> Handle:
    """The factor is one number, or one for each matrix of a batch."""
    if (factor := b.ranked(max_rank=3)).rank:
        c.merge(factor, c.ranked(shape, "a sparse matrix with many factors", 3)[:1] + Shape(1, 1), "the factors' sizes")
    return _compressed(c, dtype, shape, _entries(c, a))


@defines("SparseMatrixSoftmax")
def softmax(c: InferenceContext, logits: Input, dtype: DType = derived(_dtype)) -> Handle:
    return _compressed(c, dtype, _matrix(c, logits, dtype), _entries(c, logits))


@defines("SparseMatrixTranspose")
def transpose(c: InferenceContext, matrix: Input, /, dtype: DType = derived(_dtype)) -> Handle:
    return _compressed(c, dtype, _matrix(c, matrix, dtype).transposed(), _entries(c, matrix))


# Products


def _transposes(
    c: InferenceContext, transpose_a: bool, adjoint_a: bool, transpose_b: bool, adjoint_b: bool
) -> tuple[bool, bool]:
    for name, are_both_set in ("a", transpose_a and adjoint_a), ("b", transpose_b and adjoint_b):
        if are_both_set:
            c.fail("attrs 'transpose_{0}' and 'adjoint_{0}' cannot both be set", name, code=Code.INVALID_ATTR)
    return transpose_a or adjoint_a, transpose_b or adjoint_b


def product_cost(c: InferenceContext, results: Results) -> Shape:
    raise Undetermined("the number of elements in a sparse matrix depends on the data")


@defines("SparseMatrixMatMul", cost=product_cost)
def times_dense(
    c: InferenceContext,
    b: Input,
    transpose_output: bool,
    a: Shape = derived(_matrix),
    transposes: tuple[bool, bool] = derived(_transposes),
) -> Shape:
    left, right = map(Shape.transposed, (a, b.ranked(min_rank=2, max_rank=3)), transposes)
    product = c.merge(left[:-2], right[:-2], "batch shapes") + matrix_product(c, left, right)
    return product.transposed(transpose_output)


@defines("SparseMatrixSparseMatMul", cost=product_cost)
def times_sparse(
    c: InferenceContext,
    a: Input,
    b: Input,
    dtype: DType = derived(_dtype),
    transposes: tuple[bool, bool] = derived(_transposes),
) -> Handle:
    left, right = map(Shape.transposed, (_matrix(c, a, dtype), _matrix(c, b, dtype)), transposes)
    return _compressed(c, dtype, c.broadcast(left[:-2], right[:-2], "batch shapes") + matrix_product(c, left, right))


# Factorization


@defines("SparseMatrixOrderingAMD")
def ordering(c: InferenceContext, matrix: Shape = derived(_square)) -> Shape:
    return matrix[:-1]


@defines("SparseMatrixSparseCholesky", proof=Unprovable("a matrix may not be positive definite"))
def cholesky(
    c: InferenceContext, permutation: Input, dtype: DType = derived(_dtype), matrix: Shape = derived(_square)
) -> Handle:
    """The kernel ignores permutations beyond the last matrix of a batch."""
    order = permutation.ranked(min_rank=1, max_rank=2)
    if order.rank is not None:
        matrix = c.ranked(matrix, "the sparse matrix", order.rank + 1)
    given, needed = order[:-1].size, matrix[:-2].size
    c.require(ge(given, needed), "there are {} matrices, but {} permutations", needed, given, code=Code.SHAPE_MISMATCH)
    size = c.same(matrix[-1], order[-1], "the numbers of rows in the matrix and in their permutation")
    return _compressed(c, dtype, matrix[:-2] + Shape(size, size))
