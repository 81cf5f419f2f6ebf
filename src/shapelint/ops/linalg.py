"""Decompositions of matrices, and solvers. Each works on the last two axes; the others are a batch."""

from shapelint.ops.common.matrices import matrices, square_matrices
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Dim, Shape, ge, minimum

_NOT_COMPUTED = SCALAR
"""What the kernels give for vectors that were not asked for, although the importer says ``[0]``."""


@shape_fn(
    "BatchCholesky", "BatchMatrixInverse", "Cholesky", "MatrixExponential", "MatrixInverse", "MatrixLogarithm",
    "MatrixSquareRoot",
)  # fmt: skip
def matrix_function(c: InferenceContext) -> Shape:
    batch, n = square_matrices(c, "input")
    return batch + Shape(n, n)


@shape_fn("BatchCholeskyGrad", "CholeskyGrad")
def cholesky_grad(c: InferenceContext) -> Shape:
    batch, n = square_matrices(c, "l")
    return c.merge(batch + Shape(n, n), c.input("grad", min_rank=2), "the shapes of inputs 'l' and 'grad'")


@shape_fn("BatchMatrixDeterminant", "LogMatrixDeterminant", "MatrixDeterminant")
def determinant(c: InferenceContext) -> Shape:
    return square_matrices(c, "input")[0]


@shape_fn("BatchSelfAdjointEig", "SelfAdjointEig")
def stacked_eigensystem(c: InferenceContext) -> Shape:
    batch, n = square_matrices(c, "input")
    return batch + Shape(n + 1, n)


@shape_fn("BatchSelfAdjointEigV2", "Eig", "SelfAdjointEigV2")
def eigensystem(c: InferenceContext) -> Outputs:
    batch, n = square_matrices(c, "input")
    return batch + Shape(n), batch + Shape(n, n) if c.attr("compute_v") else _NOT_COMPUTED


@shape_fn("Lu")
def lu(c: InferenceContext) -> Outputs:
    batch, n = square_matrices(c, "input")
    return batch + Shape(n, n), batch + Shape(n)


@shape_fn("Qr")
def qr(c: InferenceContext) -> Outputs:
    batch, m, n = matrices(c, "input")
    inner = m if c.attr("full_matrices") else minimum(m, n)
    return batch + Shape(m, inner), batch + Shape(inner, n)


@shape_fn("BatchSvd", "Svd")
def svd(c: InferenceContext) -> Outputs:
    batch, m, n = matrices(c, "input")
    count = minimum(m, n)
    values = batch + Shape(count)
    if not c.attr("compute_uv"):
        return values, _NOT_COMPUTED, _NOT_COMPUTED
    if c.attr("full_matrices"):
        return values, batch + Shape(m, m), batch + Shape(n, n)
    return values, batch + Shape(m, count), batch + Shape(n, count)


def _system(c: InferenceContext, batch: Shape, equations: Dim, *, broadcasts: bool = False) -> tuple[Shape, Dim, Dim]:
    """The batch shape, the number of equations and the number of right-hand sides, given the matrices' own."""
    rhs_batch, rows, columns = matrices(c, "rhs")
    rows = c.same(equations, rows, "the numbers of equations in the matrix and in input 'rhs'")
    combine = c.broadcast if broadcasts else c.merge
    return combine(batch, rhs_batch, "batch shapes"), rows, columns


@shape_fn("BatchMatrixSolve", "MatrixSolve")
def solve(c: InferenceContext) -> Shape:
    batch, n, k = _system(c, *square_matrices(c, "matrix"))
    return batch + Shape(n, k)


@shape_fn("BatchMatrixTriangularSolve", "MatrixTriangularSolve")
def triangular_solve(c: InferenceContext) -> Shape:
    batch, n, k = _system(c, *square_matrices(c, "matrix"), broadcasts=True)
    return batch + Shape(n, k)


@shape_fn("BatchMatrixSolveLs", "MatrixSolveLs")
def least_squares(c: InferenceContext) -> Shape:
    c.scalars("l2_regularizer")
    batch, m, n = matrices(c, "matrix")
    batch, _, k = _system(c, batch, m)
    return batch + Shape(n, k)


@shape_fn("BandedTriangularSolve")
def banded_solve(c: InferenceContext) -> Shape:
    batch, bands, n = matrices(c, "matrix")
    batch, n, k = _system(c, batch, n, broadcasts=True)
    c.require(ge(bands, 1), "input 'matrix' must have at least one band")
    c.require(ge(k, 1), "input 'rhs' must not be empty")
    if isinstance(bands, int) and isinstance(n, int):  # the kernel allows it, and the importer sees only numbers
        c.require(bands <= n, "input 'matrix' has {} bands, but only {} columns", bands, n)
    return batch + Shape(n, k)


@shape_fn("TridiagonalSolve")
def tridiagonal_solve(c: InferenceContext) -> Shape:
    batch, diagonals, n = matrices(c, "diagonals")
    c.same(diagonals, 3, "the numbers of diagonals given and needed")
    batch, n, k = _system(c, batch, n)
    return batch + Shape(n, k)


@shape_fn("TridiagonalMatMul")
def tridiagonal_matmul(c: InferenceContext) -> Shape:
    shapes = [c.input(name, min_rank=2) for name in ("superdiag", "maindiag", "subdiag")]
    diagonal = c.merge_all(shapes, "the diagonals' shapes")
    c.same(diagonal[-2], 1, "the numbers of rows given and needed for a diagonal")
    batch, n, k = _system(c, diagonal[:-2], diagonal[-1])
    return batch + Shape(n, k)


@shape_fn("Cross")
def cross(c: InferenceContext) -> Shape:
    shape = c.merge(c.input("a", min_rank=1), c.input("b", min_rank=1), "the inputs' shapes")
    return shape.replaced(-1, c.same(shape[-1], 3, "the lengths of the vectors given and needed"))
