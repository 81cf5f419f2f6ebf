import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("MatMul", "[m,3]; [3,n]", "[m,n]", {}),
        ("MatMul", "[3,m]; [n,3]", "[m,n]", {"transpose_a": True, "transpose_b": True}),
        ("MatMul", "[...]; [3,n]", "[?,n]", {}),
        ("BatchMatMul", "[b,m,k]; [...]", "[b,m,?]", {}),
        ("BatchMatMulV2", "[b,1,m,k]; [h,n,k]", "[b,h,m,n]", {"adj_y": True}),
        ("BatchMatMulV2", "[b,m,k]; [...]", "[...]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("MatMul", "[2,3]; [4,5]", "inner sizes differ: 3 against 4", {}),
        ("MatMul", "[2,3,4]; [4,5]", "input 'a' must have rank 2", {}),
        ("BatchMatMul", "[1,2,3]; [4,3,2]", "batch shapes differ", {}),
        ("BatchMatMulV2", "[2,2,3]; [4,3,2]", "do not broadcast", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_inner_sizes_that_may_differ_are_a_requirement():
    assert_requires("MatMul", "[m,4*k]; [12,n]", "k == 3")
