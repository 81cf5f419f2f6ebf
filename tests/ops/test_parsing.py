import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("DecodeRaw", "[b]", "[b,_n]", {"out_type": "uint8"}),
        ("DecodeRaw", "={'abcd','efgh'}", "[2,2]", {"out_type": "int16"}),
        ("DecodeRaw", "[0]", "[0,0]", {"out_type": "int16"}),
        ("DecodePaddedRaw", "[b]; =12", "[b,3]", {"out_type": "float32"}),
        ("DecodeCSV", "[b]; [1]; [0]; []", "[b]; [b]; [b]", {}),
        ("ParseTensor", "[]", "[...]", {}),
        (
            "DecodeProtoV2",
            "[b]",
            "[b,2]; [b,_m]; [b,_n]",
            {"message_type": "M", "field_names": ["x", "y"], "output_types": ["int32", "string"]},
        ),
        ("EncodeProto", "[?,1]; [b,5]", "[b]", {"message_type": "M", "field_names": ["x"]}),
        (
            "ParseExample",
            "[b]; [0]; []; []; [0]",
            "[_n,2]; [_n]; ={b,_w}; [b,3]",
            {"Nsparse": 1, "Ndense": 1, "Tdense": ["float32"], "sparse_types": ["int64"], "dense_shapes": [[3]]},
        ),
        (
            "ParseExampleV2",
            "[b]; [0]; [0]; [1]; [0]; []",
            "[b,_t,2]",
            {
                "num_sparse": 0,
                "sparse_types": [],
                "ragged_value_types": [],
                "ragged_split_types": [],
                "dense_shapes": [[None, 2]],
            },
        ),
        (
            "ParseExampleV2",
            "[b]; [0]; [0]; [0]; [1]",
            "[_n]; [b+1]",
            {
                "num_sparse": 0,
                "sparse_types": [],
                "ragged_value_types": ["int64"],
                "ragged_split_types": ["int32"],
                "dense_shapes": [],
            },
        ),
        (
            "ParseSingleExample",
            "[]",
            "[_n,1]; [_n]; ={_w}",
            {"num_sparse": 1, "sparse_keys": ["x"], "dense_keys": [], "sparse_types": ["int64"], "dense_shapes": []},
        ),
        (
            "ParseSequenceExampleV2",
            "[b]; [0]; [0]; [0]; [0]; [0]; [1]; [0]; [1]",
            "[b,_t,3]; [b]",
            {"Nfeature_list_dense": 1, "feature_list_dense_types": ["float32"], "feature_list_dense_shapes": [[3]]},
        ),
        (
            "ParseSequenceExampleV2",
            "[]; [0]; [0]; [0]; [0]; [0]; [0]; [1]; [0]",
            "[_n]; []; [_t+1]",
            {"feature_list_ragged_value_types": ["int64"], "feature_list_ragged_split_types": ["int64"]},
        ),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("DecodeRaw", "={'abc'}", "not a whole number", {"out_type": "int16"}),
        ("DecodeRaw", "={'ab','abcd'}", "equally long", {"out_type": "int16"}),
        ("DecodeCSV", "[b]; [2]", "one default or none", {}),
        ("DecodeCSV", "[b]; [1]; [1]", "must increase", {"select_cols": [2, 1]}),
        ("DecodeCompressed", "[b]", "compression_type", {"compression_type": "LZ4"}),
        (
            "ParseExampleV2",
            "[b]; [0]; [0]; [1]; [0]; [6]",
            "its feature's shape [2, 3]",
            {
                "num_sparse": 0,
                "sparse_types": [],
                "ragged_value_types": [],
                "ragged_split_types": [],
                "dense_shapes": [[2, 3]],
            },
        ),
        (
            "ParseExampleV2",
            "[b]; [0]; [0]; [2]; [0]; [0]",
            "the number of keys",
            {
                "num_sparse": 0,
                "sparse_types": [],
                "ragged_value_types": [],
                "ragged_split_types": [],
                "dense_shapes": [[2]],
            },
        ),
        (
            "ParseExampleV2",
            "[b]; [0]; [0]; [1]; [0]; []",
            "too little is known",
            {
                "num_sparse": 0,
                "sparse_types": [],
                "ragged_value_types": [],
                "ragged_split_types": [],
                "dense_shapes": [[2, None]],
            },
        ),
        (
            "ParseExampleV2",
            "[3]; [2]; [0]; [0]; [0]",
            "3 messages, but 2 names",
            {
                "num_sparse": 0,
                "sparse_types": [],
                "ragged_value_types": [],
                "ragged_split_types": [],
                "dense_shapes": [],
            },
        ),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
