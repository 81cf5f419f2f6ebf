import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, findings, shape

CROSS = {
    "Nsparse": 0,
    "ragged_values_types": ["int64"],
    "ragged_splits_types": ["int64"],
    "sparse_values_types": [],
    "hashed_output": True,
    "num_buckets": 0,
    "hash_key": 1,
    "out_values_type": "int64",
}


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("RaggedRange", "[]; [b]; []", "[b+1]; [_n]", {}),
        ("RaggedRange", "={0,9}; ={5,1}; ={2,-3}", "[3]; [6]", {}),
        ("RaggedRange", "=0; =n; =1", "[2]; [n]", {}),
        ("RaggedGather", "[r+1]; [n,4]; [b,2]", "[b+1]; [2*b+1]; [_n,4]", {"OUTPUT_RAGGED_RANK": 2}),
        ("RaggedGather", "[r+1]; [s+1]; [n]; []", "[_r+1]; [_n]", {"OUTPUT_RAGGED_RANK": 1}),
        ("RaggedFillEmptyRows", "[n]; [?]; =b; []", "[_n]; [_n]; [b]; [n]", {}),
        ("RaggedTensorToSparse", "[b+1]; [n,4]", "[4*n,3]; [4*n]; ={b,_w,4}", {}),
        ("RaggedTensorToTensor", "=-1; [n,4]; []; [b+1]", "[b,_w,4]", {"row_partition_types": ["ROW_SPLITS"]}),
        ("RaggedTensorToTensor", "={-1,9,4}; [...]; []; [b+1]", "[b,9,4]", {"row_partition_types": ["ROW_SPLITS"]}),
        ("RaggedTensorToTensor", "={?,t}; [n]; []; [b+1]", "[?,t]", {"row_partition_types": ["ROW_SPLITS"]}),
        (
            "RaggedTensorToTensor",
            "=-1; [n]; []; =b; [n]",
            "[b,_w]",
            {"row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]},
        ),
        ("RaggedTensorToVariant", "[b+1]; [n]", "[b]", {"batched_input": True}),
        ("RaggedTensorToVariant", "[n,4]", "[n]", {"batched_input": True}),
        (
            "RaggedTensorFromVariant",
            "[b,2]",
            "[b+1]; [2*b+1]; [_r+1]; [...]",
            {"input_ragged_rank": -1, "output_ragged_rank": 3},
        ),
        ("RaggedTensorToVariantGradient", "[b]; [b+1]; ={n,4}", "[n,4]", {}),
        (
            "RaggedCross",
            "[n]; [b+1]; int64[b,2]",
            "[_n]; [b+1]",
            {**CROSS, "input_order": "DR"},
        ),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("RaggedRange", "[2]; [3]; []", "shape-mismatch", {}),
        ("RaggedRange", "[2]; [2]; =0", "must not hold 0", {}),
        ("RaggedGather", "[3]; [n]; ={2}", "out of range for size 2", {"OUTPUT_RAGGED_RANK": 1}),
        ("RaggedGather", "[3]; [n]; [2,2]", "must have rank 1", {"OUTPUT_RAGGED_RANK": 1}),
        ("RaggedTensorToSparse", "={0,3,2,4}; [4]", "must not decrease", {}),
        ("RaggedTensorToSparse", "={1,4}; [4]", "the first split", {}),
        ("RaggedTensorToTensor", "={2,3}; [n,4]; []; [3]", "must have rank 3", {"row_partition_types": ["ROW_SPLITS"]}),
        ("RaggedTensorToTensor", "=-1; [n,4]; [3]; [3]", "does not broadcast", {"row_partition_types": ["ROW_SPLITS"]}),
        ("RaggedTensorToTensor", "=-1; [n]; []; [n]", "how many rows", {"row_partition_types": ["VALUE_ROWIDS"]}),
        ("RaggedTensorFromVariant", "[b]", "must have rank 2", {"input_ragged_rank": 0, "output_ragged_rank": 2}),
        (
            "RaggedCross",
            "[n]; [b+1]; int64[b,2]",
            "input_order",
            {**CROSS, "input_order": "RR"},
        ),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def round_trip(splits, *, batched, dtype="float32"):
    g = Graph()
    parts = [g.placeholder("splits", [splits], "int64")], g.placeholder("values", [None, 4])
    packed = g.op("RaggedTensorToVariant", *parts, batched_input=batched)
    g.op("RaggedTensorFromVariant", packed, input_ragged_rank=-1, output_ragged_rank=1, Tvalues=dtype, name="y")
    return g.analyze()


def test_one_variant_gives_back_what_went_in():
    report = round_trip(None, batched=False)
    assert (shape(report, "y:0"), shape(report, "y:1")) == ("[splits_0]", "[values_0, 4]")


def test_a_batch_of_variants_keeps_its_inner_sizes_unless_it_may_be_empty():
    assert round_trip(3, batched=True)["y:1"].shape[1] == 4
    assert shape(round_trip(None, batched=True), "y:1") == "[...]"


def test_variants_must_be_read_as_what_they_hold():
    assert findings(round_trip(3, batched=True, dtype="int32")) == [("error", "handle-mismatch", "y")]
