import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Reshape", "[b,4,6]; ={b,-1}", "[b,24]", {}),
        ("Reshape", "[b,(h+1)//2,8]; ={-1,(h+1)//2,2}", "[4*b,(h+1)//2,2]", {}),
        ("Reshape", "[?,6]; ={-1,3}", "[?,3]", {}),
        ("Reshape", "[b,6]; ={?,3}", "[2*b,3]", {}),
        ("Reshape", "[b,6]; ={?,b}", "[?,b]", {}),
        ("Reshape", "[b*(h-2),4]; ={b,h-2,4}", "[b,h-2,4]", {}),
        ("Reshape", "[...]; ={h-2,4}", "[?,4]", {}),
        ("Reshape", "[...]; ={h-2,-1}", "[h-2,?]", {}),
        ("Reshape", "[0,4,6]; ={0,-1}", "[0,24]", {}),
        ("Reshape", "[n,0]; ={n-1,0}", "[?,0]", {}),
        ("Reshape", "[n-1,0]; ={0,n-1}", "[0,n-1]", {}),
        ("Reshape", "[b]; [3]", "[?,?,?]", {}),
        ("Reshape", "={b,1,2,3}; ={2,-1}", "[2,2]={b,1,2,3}", {}),
        ("ExpandDims", "[b,3]; =-1", "[b,3,1]", {}),
        ("ExpandDims", "=b; ={0}", "={b}", {}),
        ("ExpandDims", "[1,b]; int32[]", "[1,?,?]", {}),
        ("Squeeze", "[1,n+2,1]", "[n+2]", {}),
        ("Squeeze", "[1,n]", "[...]", {}),
        ("Squeeze", "[b,n,1]", "[b]", {"squeeze_dims": [1, -1]}),
        ("Bitcast", "float32[b]", "[b,4]", {"type": "uint8"}),
        ("Bitcast", "uint8[b,?]", "[b]", {"type": "float32"}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Reshape", "[2,3]; ={4,2}", "6 elements against 8", {}),
        ("Reshape", "[b,5]; ={b,-1,2}", "not a multiple", {}),
        ("Reshape", "[4]; ={-1,-1}", "more than once", {}),
        ("Reshape", "[4]; ={-2,2}", "negative size -2", {}),
        ("Reshape", "[4]; ={0,-1}", "has no elements", {}),
        ("ExpandDims", "[2]; =2", "out of range", {}),
        ("ExpandDims", "[2]; ={0,1}", "one element", {}),
        ("Squeeze", "[2,1]", "cannot squeeze axis 0", {"squeeze_dims": [0]}),
        ("Bitcast", "uint8[3]", "3 against 4", {"type": "float32"}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


@pytest.mark.parametrize(
    ("inputs", "conditions"),
    [("[b,n]; ={b,-1,4}", "n % 4 == 0"), ("[n,2]; ={3,4}", "n == 6"), ("[b,4,6]; ={b,24}", "")],
)
def test_reshape_requires(inputs, conditions):
    assert_requires("Reshape", inputs, conditions)
