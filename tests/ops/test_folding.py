import math
import operator
from itertools import product

import pytest

from shapelint.ops.math.select import choose
from shapelint.registry.built_in import built_in
from shapelint.testing import assert_infers
from shapelint.types import UNKNOWN, Ratio, Shape, TensorType, dtypes, eq, ge, lt, ne, symbol

n = symbol("n")


@pytest.mark.parametrize(
    ("op", "inputs", "outputs"),
    [
        ("Mul", "={h,w,?}; =2", "={2*h,2*w,?}"),
        ("AddV2", "[2,1]={a,b}; ={1,2}", "[2,2]={a+1,a+2,b+1,b+2}"),
        ("Mul", "={0,1}; int32[2]", "={0,?}"),
        ("AddV2", "=2147483647; =1", "=-2147483648"),
        ("AddV2", "={n,0}; =2147483647", "={?,2147483647}"),
        ("Sub", "uint32={n,1}; uint32=2", "={?,4294967295}"),
        ("Div", "={-7,n}; =2", "={-3,n//2}"),
        ("Pow", "={2,n}; ={2000000000,2}", "={0,n*n}"),
        ("Less", "={n,n+3}; ={0,2}", "={False,False}"),
        ("Equal", "={'a','b'}; ='a'", "={True,False}"),
        ("LogicalOr", "={True,False}; bool[2]", "={True,?}"),
        ("Select", "={True,False}; [2,2]={1,2,3,4}; [2,2]={a,b,c,d}", "[2,2]={1,2,c,d}"),
        ("SelectV2", "bool[]; ={n,1}; ={n,2}", "={n,?}"),
        ("AddN", "={n,1}; ={n,?}; ={1,1}", "={2*n+1,?}"),
        ("RealDiv", "=1.0; =3.0", "=0.3333333432674408"),
        ("RealDiv", "={1.0,1.0}; ={0.0,2.0}", "={?,0.5}"),
        ("RealDiv", "float32=n; ={2.0,3.14159}", "={n/2,?}"),
        ("Mul", "float32=n; ={1.5,0.1234567}", "={3*n/2,?}"),
        ("Mul", "float32={n,1e30,2.0}; float32={n,1e30,n}", "={?,?,2*n}"),
        ("Ceil", "float32=n/4", "=(n+3)//4"),
        ("Round", "={0.5,1.5,2.5}", "={0.0,2.0,2.0}"),
    ],
)
def test_values(op, inputs, outputs):
    assert_infers(op, inputs, outputs)


@pytest.mark.parametrize(
    ("inputs", "dtype", "outputs"),
    [
        ("int64={n,4294967297}", "int32", "={n,1}"),
        ("={n,n%4,300}", "uint8", "={?,n%4,44}"),
        ("={n,n-1}", "uint32", "={n,?}"),
        ("={n,n*n,16777217}", "float32", "={n,?,16777216.0}"),
        ("={n,n*n}", "float64", "={n,n*n}"),
        ("float32={-2.75,1e10,n/2}", "int32", "={-2,?,n//2}"),
        ("={0,n+1}", "bool", "={False,True}"),
        ("={True,False}", "int32", "={1,0}"),
    ],
)
def test_casts(inputs, dtype, outputs):
    assert_infers("Cast", inputs, outputs, DstT=dtype)


def operation(op, dtype):
    return built_in(op).shape.keywords["computes"].on(dtype)


def at(element, size):
    return TensorType(None, Shape(), (element,)).substitute({"n": size}).value[0]


def truncated(x, y):
    return math.trunc(x / y)


INTEGERS = {
    "Div": truncated,
    "Mod": lambda x, y: x - y * truncated(x, y),
    "FloorDiv": operator.floordiv,
    "FloorMod": operator.mod,
    "Maximum": max,
    "LessEqual": operator.le,
    "NotEqual": operator.ne,
}


@pytest.mark.parametrize("op", INTEGERS)
def test_integer_formulas_agree_with_numbers(op):
    for x, y in product([n, n - 5, -n, 7], [3, -2, n + 1, -n - 1]):
        formula = operation(op, dtypes.INT32)(x, y)
        for size in range(12):
            assert at(formula, size) == INTEGERS[op](at(x, size), at(y, size))


@pytest.mark.parametrize(("op", "function"), [("Round", round), ("Floor", math.floor), ("Ceil", math.ceil)])
def test_rounded_formulas_agree_with_numbers(op, function):
    for x in [n, Ratio(n, 2), Ratio(3 * n - 11, 4), Ratio(-n, 8)]:
        formula = operation(op, dtypes.FLOAT32)(x)
        for size in range(33):
            assert at(formula, size) == function(at(x, size))


def test_choices_agree_with_numbers():
    conditions = [ge(n, 3), lt(n, 3), eq(n, 3), ne(n, 3), eq(n % 2, 0)]
    for condition, t, e in product(conditions, [n, 3, n + 1], [n, 3, 0]):
        for size in range(8):
            assert at(choose(condition, t, e), size) == at(t if at(condition, size) else e, size)


def test_a_choice_of_the_greater_is_a_maximum():
    assert str(choose(ge(n, 3), n, 3)) == "max(n, 3)"
    assert choose(UNKNOWN, n, 3) is UNKNOWN
