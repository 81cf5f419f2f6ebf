import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("StringToHashBucketFast", "[b,t]", "[b,t]", {"num_buckets": 9}),
        ("RegexReplace", "[b]; []; []", "[b]", {}),
        ("AsString", "string[b]", "[b]", {"scientific": True}),
        ("StringFormat", "[2]; [b]", "[]", {"template": "%s and %s"}),
        ("StringJoin", "[b,?]; []; [?,t]; [...]", "[b,t]", {}),
        ("StringJoin", "[]; [...]", "[...]", {}),
        ("StringJoin", "[]; []", "[]", {}),
        ("ReduceJoin", "[b,t,k]; ={-1,0}", "[t]", {}),
        ("ReduceJoin", "[b,t]; =1", "[b,1]", {"keep_dims": True}),
        ("ReduceJoin", "[b,t,k]; [1]", "[?,?]", {}),
        ("Substr", "[b,1]; [3]; [3]", "[b,3]", {}),
        ("StringSplitV2", "[b]; []", "[_n,2]; [_n]; ={b,_w}", {}),
        (
            "StringNGrams",
            "[n]; [b+1]",
            "[_n]; [b+1]",
            {
                "separator": "",
                "ngram_widths": [2],
                "left_pad": "",
                "right_pad": "",
                "pad_width": 0,
                "preserve_short_sequences": False,
            },
        ),
        ("UnicodeDecodeWithOffsets", "[b,2]", "[2*b+1]; [_n]; [_n]", {"input_encoding": "UTF-8"}),
        ("UnicodeEncode", "[n]; [b+1]", "[b]", {"output_encoding": "UTF-8"}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("RegexFullMatch", "[b]; [1]", "must have rank 0", {}),
        ("AsString", "int32[b]", "has no fraction", {"precision": 2}),
        ("StringLower", "[b]", "attr 'encoding'", {"encoding": "latin1"}),
        ("StringToHashBucketStrong", "[b]", "2 elements", {"num_buckets": 2, "key": [1]}),
        ("StringFormat", "[2]; [3]", "1 placeholders, but there are 2", {}),
        ("StringJoin", "[2]; []; [3]", "shape-mismatch", {}),
        ("ReduceJoin", "[b,t]; ={1,-1}", "twice", {}),
        ("Substr", "[b]; [2]; []", "differ in rank", {}),
        ("StringSplit", "[]; []", "must have rank 1", {}),
        ("UnicodeEncode", "[4]; ={0,1,3}", "end at 3, but there are 4 values", {"output_encoding": "UTF-8"}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
