import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Cholesky", "[b,?,3]", "[b,3,3]", {}),
        ("MatrixInverse", "[...]", "[...]", {}),
        ("LogMatrixDeterminant", "[b,n,n]", "[b]; [b]", {}),
        ("SelfAdjointEig", "[n,n]", "[n+1,n]", {}),
        ("SelfAdjointEigV2", "[b,n,n]", "[b,n]; []", {"compute_v": False}),
        ("Lu", "[b,n,n]", "[b,n,n]; [b,n]", {}),
        ("Qr", "[m,n]", "[m,min(m,n)]; [min(m,n),n]", {}),
        ("Svd", "[b,5,3]", "[b,3]; [b,5,5]; [b,3,3]", {"full_matrices": True}),
        ("MatrixSolve", "[...]; [b,n,k]", "[b,n,k]", {}),
        ("MatrixTriangularSolve", "[n,n]; [b,n,k]", "[b,n,k]", {}),
        ("MatrixSolveLs", "[m,n]; [m,k]; []", "[n,k]", {}),
        ("BandedTriangularSolve", "[2,n]; [b,n,k]", "[b,n,k]", {}),
        ("TridiagonalSolve", "[b,3,n]; [b,?,k]", "[b,n,k]", {}),
        ("TridiagonalMatMul", "[1,n]; [1,n]; [1,n]; [?,k]", "[n,k]", {}),
        ("Cross", "[b,?]; [...]", "[b,3]", {}),
        ("Einsum", "[b,q,d]; [b,k,d]", "[b,q,k]", {"equation": "bqd,bkd->bqk"}),
        ("Einsum", "[b,1,m,k]; [h,k,n]", "[b,h,m,n]", {"equation": "...ij,...jk->...ik"}),
        ("Einsum", "[...]", "[?,?]", {"equation": "i->ii"}),
        ("Einsum", "[...]; [k,n]", "[n]", {"equation": "...j,jk->k"}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Cholesky", "[2,3]", "rows and columns", {}),
        ("MatrixSolve", "[3,3]; [2,1]", "numbers of equations", {}),
        ("MatrixSolve", "[1,3,3]; [2,3,1]", "batch shapes differ", {}),
        ("BandedTriangularSolve", "[4,3]; [3,1]", "4 bands", {}),
        ("TridiagonalSolve", "[2,5]; [5,1]", "diagonals", {}),
        ("Cross", "[2]; [2]", "2 against 3", {}),
        ("Einsum", "[1,3]; [2,3]", "labelled 'b'", {"equation": "bi,bi->b"}),
        ("Einsum", "[2,3]", "no ellipsis", {"equation": "...i->i"}),
        ("Einsum", "[2]", "in no operand", {"equation": "i->j"}),
        ("Einsum", "[2]", "exactly one", {"equation": "i"}),
        ("Einsum", "[2]", "not one ellipsis", {"equation": "..i->i"}),
        ("Einsum", "[2]", "one or two operands", {"equation": "i,j->i"}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_the_banded_kernel_takes_more_bands_than_columns():
    assert_requires("BandedTriangularSolve", "[k,3]; [3,1]", "k >= 1")


def test_a_sum_over_nothing_fits_any_size():
    assert_requires("Einsum", "[2,k]; [4,3]", "k == 4 or k == 0", equation="ab,bc->ac")
