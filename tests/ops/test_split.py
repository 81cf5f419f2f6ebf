import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Slice", "[b,n]; ={0,2}; ={-1,-1}", "[b,n-2]", {}),
        ("Slice", "[64,8]; ={0,0}; ={n,-1}", "[n,8]", {}),
        ("Slice", "[64]; ={0}; ={n-1}", "[n-1+65*max(1-n,0)]", {}),
        ("Slice", "[h-2,5]; ={0,1}; ={h-2,2}", "[h-2,2]", {}),
        ("Slice", "[...]; int32[2]; ={3,-1}", "[3,?]", {}),
        ("Slice", "={b,h,w,3}; ={1}; ={2}", "={h,w}", {}),
        ("Split", "=-1; [b,2*n]", "[b,n]; [b,n]", {"num_split": 2}),
        ("Split", "=1; [2,2]={a,b,c,d}", "[2,1]={a,c}; [2,1]={b,d}", {"num_split": 2}),
        ("Split", "int32[]; [3,4]", "[3,2]; [3,2]", {"num_split": 2}),
        ("SplitV", "[b,n]; ={2,-1}; int32[1]", "[?,?]; [?,?]", {"num_split": 2}),
        ("SplitV", "[b,n]; ={2,-1}; =1", "[b,2]; [b,n-2]", {"num_split": 2}),
        ("SplitV", "={b,h,w}; ={?,1}; =0", "={b,h}; ={w}", {"num_split": 2}),
        ("Unpack", "[b,2,3]", "[b,3]; [b,3]", {"num": 2, "axis": -2}),
        ("Unpack", "={b,h}", "=b; =h", {"num": 2}),
        ("DynamicPartition", "[n,3]; [n]", "[_a,3]; [_b,3]", {"num_partitions": 2}),
        ("DynamicPartition", "={a,b,c}; ={1,0,1}", "={b}; ={a,c}", {"num_partitions": 2}),
        ("DynamicPartition", "[3,d]; ={1,0,1}", "[1,d]; [2,d]", {"num_partitions": 2}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Slice", "[4]; ={2}; ={3}", "does not fit", {}),
        ("Slice", "[4]; ={5}; ={-1}", "past the end", {}),
        ("Slice", "[4]; ={-1}; ={1}", "negative", {}),
        ("Slice", "[4,4]; ={0}; ={1}", "one for each dim", {}),
        ("Split", "=0; [5]", "does not split into 2", {"num_split": 2}),
        ("SplitV", "[5]; ={2,2}; =0", "add up to 4", {"num_split": 2}),
        ("SplitV", "[5]; ={-1,-1}; =0", "more than once", {"num_split": 2}),
        ("Unpack", "[3]", "3 against 2", {"num": 2}),
        ("DynamicPartition", "[3]; [4]", "leading sizes", {"num_partitions": 2}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_split_requires_a_multiple():
    assert_requires("Split", "=0; [n]", "n % 2 == 0", num_split=2)
