import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Where", "bool[b,n]", "[_a,2]", {}),
        ("Where", "[2,2]={False,True,True,False}", "[2,2]={0,1,1,0}", {}),
        ("Unique", "[n]", "[_a]; [n]", {}),
        ("Unique", "={5,3,5}", "={5,3}; ={0,1,0}", {}),
        ("UniqueWithCountsV2", "[b,n]; ={1}", "[b,_a]; [n]; [_a]", {}),
        ("ListDiff", "[m]; [n]", "[_a]; [_a]", {}),
        ("ListDiff", "={0,1,2}; ={1}", "={0,2}; ={0,2}", {}),
        ("LowerBound", "[?,m]; [b,n]", "[b,n]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Where", "bool[]", "rank 1 or more", {}),
        ("Unique", "[2,2]", "must have rank 1", {}),
        ("UniqueV2", "[2,2]; ={0,1}", "at most one element", {}),
        ("UpperBound", "[2,m]; [3,n]", "numbers of rows", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
