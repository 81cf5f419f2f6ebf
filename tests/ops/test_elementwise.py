import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Relu", "[b,3]", "[b,3]", {}),
        ("_MklRelu", "[b,3]; [8]", "[b,3]; [...]", {}),
        ("AddV2", "[b,1,3]; [n,1]", "[b,n,3]", {}),
        ("Mul", "[a]; [b]", "[broadcast(a,b)]", {}),
        ("Mul", "[...]; [3]", "[...]", {}),
        ("Equal", "[2]; [3]", "bool[]=False", {"incompatible_shape_error": False}),
        ("NotEqual", "[b,3]; [3]", "[b,3]", {"incompatible_shape_error": False}),
        ("Equal", "[a]; [b]", "[...]", {"incompatible_shape_error": False}),
        ("ReluGrad", "[b,?]; [?,3]", "[b,3]", {}),
        ("TanhGrad", "[2,3]; [6]", "[2,3]", {}),
        ("Betainc", "[]; [b,?]; [?,2]", "[b,2]", {}),
        ("Betainc", "[]; [...]; []", "[...]", {}),
        ("ClipByValue", "[b,?]; []; [?,2]", "[b,2]", {}),
        ("FloorDiv", "int32[0]; =0", "[0]", {}),
        ("RealDiv", "=1.0; =0.0", "[]", {}),
        ("Select", "[b]; [?,3]; [...]", "[b,3]", {}),
        ("Select", "[]; [n,3]; [n,3]", "[n,3]", {}),
        ("SelectV2", "[b,1]; [3]; []", "[b,3]", {}),
        ("AddN", "[b,?]; [...]; [?,3]", "[b,3]", {}),
        ("AccumulateNV2", "[6]; [6]", "[6]", {"shape": "[?,2]"}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Sub", "[2,3]; [4]", "do not broadcast", {}),
        ("FloorMod", "={4,n}; ={2,0}", "divided by zero", {}),
        ("Pow", "=2; =-1", "negative power -1", {}),
        ("SigmoidGrad", "[2,3]; [5]", "equally many elements", {}),
        ("ReluGrad", "[2,3]; [6]", "differ in rank", {}),
        ("ClipByValue", "[2,3]; [3]; []", "differ in rank", {}),
        ("Bucketize", "[3]", "must be sorted", {"boundaries": [2, 1]}),
        ("Select", "[2]; [3,2]; [3,2]", "conditions and of rows", {}),
        ("Select", "[2]; []; []", "differ in rank", {}),
        ("AddN", "[2]; [1]", "shapes differ", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "conditions", "attrs"),
    [
        ("FloorDiv", "=n; =k", "k != 0", {}),
        ("TanhGrad", "[n,2]; [6]", "n == 3", {}),
    ],
)
def test_requires(op, inputs, conditions, attrs):
    assert_requires(op, inputs, conditions, **attrs)
