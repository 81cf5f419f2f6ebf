import pytest

from shapelint.testing import assert_fails, assert_infers

SHARD = {"num_shards": 1, "shard_id": 0}


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("InfeedDequeueTuple", "", "[2,3]; []", {"dtypes": ["float32", "int32"], "shapes": ["[2,3]", "[]"]}),
        ("TPUReplicatedInput", "[n,3]; [m,k]", "[?,3]", {}),
        ("TPUPartitionedInput", "[n,3]; [n,3]", "[2*n,3]", {}),
        ("TPUPartitionedInputV2", "[n,3]", "[2*n,12]", {"partition_dims": [2, 4], "is_packed": True}),
        ("TPUPartitionedOutput", "[n,6]", "[n,3]; [n,3]", {"num_splits": 2, "partition_dim": 1}),
        ("TPUPartitionedOutput", "[n,6]", "[n,6]; [n,6]", {"num_splits": 2, "partition_dim": -1}),
        ("RetrieveTPUEmbeddingAdagradParameters", "", "[_a,_b]; [_a,_b]", SHARD),
        ("XlaSparseCoreAdagrad", "[n]; [n,w]; []; [u,w]; [v,w]", "[v,w]; [u,w]", {"feature_width": 4}),
        ("XlaSparseGradientsStack", "[n,3]; [m,9]", "[n+m,16]", {"interleaved": False}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("InfeedDequeueTuple", "", "must have 2 elements", {"dtypes": ["float32", "int32"], "shapes": ["[]"]}),
        ("TPUReplicatedInput", "[2]; [3]", "replicas' shapes differ", {}),
        ("TPUPartitionedOutput", "[5]", "into 2 equal parts", {"num_splits": 2}),
        ("TPUPartitionedInput", "[5]", "not an axis", {"partition_dim": 1}),
        ("LoadTPUEmbeddingAdagradParameters", "[8,4]; [8,2]", "differ: 4 against 2", SHARD),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
