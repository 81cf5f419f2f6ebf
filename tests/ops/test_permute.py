import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Transpose", "[b,h,3]; ={0,-1,1}", "[b,3,h]", {}),
        ("Transpose", "[b,h,3]; ={2,?,0}", "[3,h,b]", {}),
        ("Transpose", "[...]; int32[2]", "[?,?]", {}),
        ("Transpose", "[2,2]={a,b,c,d}; ={1,0}", "[2,2]={a,c,b,d}", {}),
        ("InvertPermutation", "={2,0,1}", "={1,2,0}", {}),
        ("ReverseV2", "={b,h}; ={-1}", "={h,b}", {}),
        ("Reverse", "[2,2]={a,b,c,d}; ={True,False}", "[2,2]={c,d,a,b}", {}),
        ("ReverseSequence", "[?,t]; [b]", "[b,t]", {"seq_dim": 1}),
        ("Roll", "[b,3]; int32[]; =1", "[b,3]", {}),
        ("DataFormatDimMap", "={0,1,-1}", "={0,2,1}", {}),
        ("DataFormatVecPermute", "={b,h,w,3}", "={b,3,h,w}", {}),
        ("DataFormatVecPermute", "={h,w}", "={w,h}", {"dst_format": "NCWH"}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Transpose", "[2,3]; ={0,0}", "repeats an axis", {}),
        ("Transpose", "[2,3]; ={0,2}", "out of range", {}),
        ("InvertPermutation", "={0,2}", "not a permutation", {}),
        ("ReverseV2", "[2,3]; ={1,-1}", "repeats an axis", {}),
        ("ReverseSequence", "[1,3]; ={4}", "out of range", {"seq_dim": 1}),
        ("ReverseSequence", "[2,3]; [2]", "are both 0", {"seq_dim": 0}),
        ("Roll", "[3]; int32[2]; int32[1]", "'shift' and 'axis'", {}),
        ("DataFormatVecPermute", "int32[3]", "2 or 4 entries", {}),
        ("DataFormatDimMap", "int32[]", "the same 4 or 5 distinct letters", {"dst_format": "NCHX"}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
