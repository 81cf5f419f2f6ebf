import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Pad", "[b,h]; [2,2]={0,0,1,k}", "[b,h+k+1]", {}),
        ("Pad", "[...]; int32[2,2]", "[?,?]", {}),
        ("Pad", "={b}; [1,2]={1,0}", "={0,b}", {}),
        ("PadV2", "={b}; [1,2]={0,2}; =1", "={b,1,1}", {}),
        ("MirrorPad", "[3]; [1,2]={3,3}", "[9]", {"mode": "SYMMETRIC"}),
        ("MirrorPadGrad", "[h+4]; [1,2]={2,2}", "[h]", {"mode": "REFLECT"}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Pad", "[2]; [1,2]={-1,0}", "negative", {}),
        ("Pad", "[2,2]; [1,2]={0,0}", "one for each dim", {}),
        ("Pad", "[2]; int32[1,3]", "3 against 2", {}),
        ("MirrorPad", "[3]; [1,2]={3,0}", "too short to mirror", {"mode": "REFLECT"}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
