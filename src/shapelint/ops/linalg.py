"""Decompositions of matrices, and solvers. Each works on the last two axes; the others are a batch.

The ops whose names begin with ``Batch`` were retired long ago, and none is proved to run.
"""

from shapelint.ops.common.coverage import BOOLEANS, NUMBERS
from shapelint.ops.common.matrices import matrices, square_matrices
from shapelint.ops.common.sizes import assume_elements
from shapelint.registry import ALL, Outputs, Proof, Ranges, Results, Unprovable, define, defines, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, Dim, Shape, ValueRange, ge, minimum

_NOT_COMPUTED = SCALAR
"""What the kernels give for vectors that were not asked for, although the importer says ``[0]``."""
_OPTIONS = ("adjoint", "lower", "full_matrices", "compute_uv")
_BY_SHAPES = Proof(data=ALL, covers={"T": NUMBERS, **dict.fromkeys(_OPTIONS, BOOLEANS)})
"""For kernels that give NaN or an infinity where a matrix does not suit them."""
_MAY_BE_SINGULAR = Unprovable("a matrix may be singular")
_MAY_NOT_CONVERGE = Unprovable("the search for eigenvalues may not converge, as on a matrix that is not finite")


# Functions of a matrix


def matrix_function(c: InferenceContext, matrix: Input, /) -> Shape:
    batch, n = square_matrices(c, matrix)
    return batch + Shape(n, n)


define("Cholesky", matrix_function, proof=_BY_SHAPES)
define("MatrixInverse", matrix_function, proof=_MAY_BE_SINGULAR)
define("MatrixLogarithm MatrixSquareRoot", matrix_function, proof=_MAY_NOT_CONVERGE)
define("BatchCholesky BatchMatrixInverse MatrixExponential", matrix_function)


@defines("CholeskyGrad", proof=_BY_SHAPES)
def cholesky_grad(c: InferenceContext, grad: Input, factor: Input = named("l")) -> Shape:
    return c.merge(matrix_function(c, factor), grad.ranked(min_rank=2), "the shapes of inputs 'l' and 'grad'")


@defines("LogMatrixDeterminant MatrixDeterminant", proof=_BY_SHAPES)
def determinant(c: InferenceContext, matrix: Input, /) -> Shape:
    return square_matrices(c, matrix)[0]


define("BatchCholeskyGrad", cholesky_grad)
define("BatchMatrixDeterminant", determinant)


# Decompositions


@defines("BatchSelfAdjointEig SelfAdjointEig", proof=_MAY_NOT_CONVERGE)
def stacked_eigensystem(c: InferenceContext, matrix: Input, /) -> Shape:
    batch, n = square_matrices(c, matrix)
    return batch + Shape(n + 1, n)


@defines("BatchSelfAdjointEigV2 Eig SelfAdjointEigV2", proof=_MAY_NOT_CONVERGE)
def eigensystem(c: InferenceContext, matrix: Input, /, compute_v: bool) -> Outputs:
    batch, n = square_matrices(c, matrix)
    return batch + Shape(n), batch + Shape(n, n) if compute_v else _NOT_COMPUTED


def _permutation_range(c: InferenceContext, results: Results) -> Ranges:
    return [None, ValueRange.between(0, results[1].shape[-1] - 1)]


@defines("Lu", ranges=_permutation_range, proof=_MAY_BE_SINGULAR)
def lu(c: InferenceContext, matrix: Input, /) -> Outputs:
    batch, n = square_matrices(c, matrix)
    return batch + Shape(n, n), batch + Shape(n)


@defines("Qr", proof=_BY_SHAPES)
def qr(c: InferenceContext, matrix: Input, /, full_matrices: bool) -> Outputs:
    batch, m, n = matrices(c, matrix)
    inner = m if full_matrices else minimum(m, n)
    return batch + Shape(m, inner), batch + Shape(inner, n)


@defines("Svd", proof=_BY_SHAPES)
def svd(c: InferenceContext, matrix: Input, /, compute_uv: bool, full_matrices: bool) -> Outputs:
    batch, m, n = matrices(c, matrix)
    count = minimum(m, n)
    values = batch + Shape(count)
    if not compute_uv:
        return values, _NOT_COMPUTED, _NOT_COMPUTED
    if full_matrices:
        return values, batch + Shape(m, m), batch + Shape(n, n)
    return values, batch + Shape(m, count), batch + Shape(n, count)


define("BatchSvd", svd)


# Solvers


def _system(
    c: InferenceContext, rhs: Input, batch: Shape, equations: Dim, *, broadcasts: bool = False
) -> tuple[Shape, Dim, Dim]:
    """The batch shape, the number of equations and the number of right-hand sides, given the matrices' own."""
    rhs_batch, rows, columns = matrices(c, rhs)
    rows = c.same(equations, rows, "the numbers of equations in the matrix and in input 'rhs'")
    combine = c.broadcast if broadcasts else c.merge
    return combine(batch, rhs_batch, "batch shapes"), rows, columns


@defines("BatchMatrixSolve MatrixSolve", proof=_MAY_BE_SINGULAR)
def solve(c: InferenceContext, matrix: Input, rhs: Input) -> Shape:
    batch, n, k = _system(c, rhs, *square_matrices(c, matrix))
    return batch + Shape(n, k)


@defines("MatrixTriangularSolve", proof=_BY_SHAPES)
def triangular_solve(c: InferenceContext, matrix: Input, rhs: Input) -> Shape:
    batch, n, k = _system(c, rhs, *square_matrices(c, matrix), broadcasts=True)
    return batch + Shape(n, k)


def _prove_least_squares(c: InferenceContext, results: Results, l2_regularizer: Input, fast: bool) -> None:
    if fast:
        c.cannot_prove("a matrix may lack full rank, which only attr 'fast' set to false allows")
    weight = l2_regularizer.scalar()
    c.prove(isinstance(weight, float) and weight >= 0, "input 'l2_regularizer' may be negative")


@defines("MatrixSolveLs", proof=Proof(data=ALL, covers={"T": NUMBERS, "fast": BOOLEANS}, check=_prove_least_squares))
def least_squares(c: InferenceContext, matrix: Input, rhs: Input, l2_regularizer: Input) -> Shape:
    l2_regularizer.ranked(0)
    batch, m, n = matrices(c, matrix)
    batch, _, k = _system(c, rhs, batch, m)
    return batch + Shape(n, k)


define("BatchMatrixTriangularSolve", triangular_solve)
define("BatchMatrixSolveLs", least_squares)


@defines("BandedTriangularSolve", proof=_MAY_BE_SINGULAR)
def banded_solve(c: InferenceContext, matrix: Input, rhs: Input) -> Shape:
    batch, bands, n = matrices(c, matrix)
    batch, n, k = _system(c, rhs, batch, n, broadcasts=True)
    c.require(ge(bands, 1), "input 'matrix' must have at least one band")
    c.require(ge(k, 1), "input 'rhs' must not be empty")
    if isinstance(bands, int) and isinstance(n, int):  # the kernel allows it, and the importer sees only numbers
        c.require(bands <= n, "input 'matrix' has {} bands, but only {} columns", bands, n)
    return batch + Shape(n, k)


def _prove_tridiagonal(
    c: InferenceContext, results: Results, partial_pivoting: bool = True, perturb_singular: bool = False
) -> None:
    assume_elements(c, results[0].shape, "the result")
    message = "attr 'perturb_singular' needs attr 'partial_pivoting'"
    c.prove(partial_pivoting or not perturb_singular, message, concern=Concern.ATTR)


_TRIDIAGONAL = Proof(
    data=ALL,
    covers={"T": NUMBERS, "partial_pivoting": BOOLEANS, "perturb_singular": BOOLEANS},
    check=_prove_tridiagonal,
)


@defines("TridiagonalSolve", proof=_TRIDIAGONAL)
def tridiagonal_solve(c: InferenceContext, diagonals: Input, rhs: Input) -> Shape:
    batch, count, n = matrices(c, diagonals)
    c.same(count, 3, "the numbers of diagonals given and needed")
    batch, n, k = _system(c, rhs, batch, n)
    return batch + Shape(n, k)


# Products


@defines("TridiagonalMatMul", proof=_TRIDIAGONAL)
def tridiagonal_matmul(c: InferenceContext, superdiag: Input, maindiag: Input, subdiag: Input, rhs: Input) -> Shape:
    shapes = [each.ranked(min_rank=2) for each in (superdiag, maindiag, subdiag)]
    diagonal = c.merge_all(shapes, "the diagonals' shapes")
    c.same(diagonal[-2], 1, "the numbers of rows given and needed for a diagonal")
    batch, n, k = _system(c, rhs, diagonal[:-2], diagonal[-1])
    return batch + Shape(n, k)


@defines("Cross", proof=_BY_SHAPES)
def cross(c: InferenceContext, a: Input, b: Input) -> Shape:
    shape = c.merge(a.ranked(min_rank=1), b.ranked(min_rank=1), "the inputs' shapes")
    return shape.replaced(-1, c.same(shape[-1], 3, "the lengths of the vectors given and needed"))
