import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, findings, shape


def matrix(g, name, dims):
    indices = g.placeholder(f"{name}_indices", [7, len(dims)], "int64")
    return g.op("DenseToCSRSparseMatrix", g.placeholder(name, dims), indices)


def dense_shape(g, sparse):
    dense = g.op("CSRSparseMatrixToDense", sparse, type="float32")
    return shape(g.analyze(), dense)


def test_the_dense_shape_passes_through_products_and_transposes():
    g = Graph()
    a, b = matrix(g, "a", [None, 3, 4]), matrix(g, "b", [1, 5, 4])
    product = g.op("SparseMatrixSparseMatMul", a, b, type="float32", adjoint_b=True)
    assert dense_shape(g, g.op("SparseMatrixTranspose", product, type="float32")) == "[a_0, 5, 3]"


def test_a_sum_knows_what_either_operand_does():
    g = Graph()
    one = g.const(1.0)
    assert (
        dense_shape(g, g.op("SparseMatrixAdd", matrix(g, "a", [None, 4]), matrix(g, "b", [3, None]), one, one))
        == "[3, 4]"
    )


def test_a_product_with_a_dense_matrix_may_be_transposed():
    g = Graph()
    y = g.op("SparseMatrixMatMul", matrix(g, "a", [3, 4]), g.placeholder("b", [4, None]), transpose_output=True)
    assert shape(g.analyze(), y) == "[b_1, 3]"


def test_a_lone_matrix_keeps_its_number_of_entries():
    g = Graph()
    scaled = g.op("SparseMatrixMul", matrix(g, "a", [3, 4]), g.const(2.0))
    parts = g.op("CSRSparseMatrixComponents", scaled, g.const(0), type="float32")
    assert [shape(g.analyze(), part) for part in parts] == ["[4]", "[7]", "[7]"]


@pytest.mark.parametrize(
    ("op", "attrs", "code"),
    [
        ("SparseMatrixOrderingAMD", {}, "shape-mismatch"),
        ("CSRSparseMatrixToDense", {"type": "float64"}, "handle-mismatch"),
    ],
)
def test_a_matrix_must_suit_its_consumer(op, attrs, code):
    g = Graph()
    g.op(op, matrix(g, "a", [3, 4]), name="y", **attrs)
    assert findings(g.analyze()) == [("error", code, "y")]


def test_a_matrix_of_unknown_origin_is_accepted():
    assert_infers("SparseMatrixMatMul", "[]; [b,4,n]", "[b,?,n]")


def test_a_matrix_has_rank_two_or_three():
    assert_fails("SparseMatrixZeros", "={1,2,3,4}", "must have rank 3 or less")


@pytest.mark.parametrize(("permutations", "codes"), [(1, ["shape-mismatch"]), (2, []), (3, [])])
def test_a_factorization_needs_a_permutation_for_each_matrix(permutations, codes):
    g = Graph()
    permutation = g.placeholder("p", [permutations, 4], "int32")
    g.op("SparseMatrixSparseCholesky", matrix(g, "a", [2, 4, 4]), permutation, type="float32")
    assert [code for _, code, _ in findings(g.analyze())] == codes
