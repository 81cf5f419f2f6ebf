import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Shape", "[b,?,3]", "[3]={b,?,3}", {}),
        ("Shape", "[...]", "[?]", {}),
        ("ShapeN", "[b]; []", "={b}; [0]", {}),
        ("Size", "[b,4,h]", "=4*b*h", {}),
        ("Rank", "[?,?]", "=2", {}),
        ("BroadcastArgs", "={b,1,3}; ={n,1}", "={b,n,3}", {}),
        ("BroadcastArgs", "[n]; [2]", "[max(n,2)]", {}),
        ("BroadcastGradientArgs", "={b,1}; ={b,1}", "[0]; [0]", {}),
        ("BroadcastGradientArgs", "={1,1,3}; ={1,2,3}", "={0,1}; ={0}", {}),
        ("BroadcastGradientArgs", "={1,3}; ={3}", "={0}; ={0}", {}),
        ("BroadcastGradientArgs", "={b,3}; ={3}", "[min(b,max(2-b,0))]; ={0}", {}),
        ("BroadcastGradientArgs", "={b,1}; ={b,n}", "[?]; [?]", {}),
        ("UnravelIndex", "[n]; [3]", "[3,n]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Size", "[65536,65536]", "overflows int32", {}),
        ("BroadcastArgs", "={2}; ={3}", "do not broadcast", {}),
        ("BroadcastGradientArgs", "={b,2}; ={3}", "do not broadcast", {}),
        ("UnravelIndex", "=6; ={2,3}", "index 6 is out of range", {}),
        ("UnravelIndex", "[n]; ={2,0}", "not positive", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
