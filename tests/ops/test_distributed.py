import pytest

from shapelint.testing import assert_fails, assert_infers

BATCHING = {"num_batch_threads": 1, "max_batch_size": 8, "batch_timeout_micros": 1, "grad_timeout_micros": 1}


def layout(specs):
    return f"sharding_specs:{specs}, mesh:|x=2,y=4|0,1,2,3,4,5,6,7"


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("CollectiveGatherV2", "[n,3]; =4; []; []", "[4*n,3]", {}),
        ("CollectiveReduceScatterV2", "[4*n,3]; =4; []; []", "[n,3]", {"merge_op": "Add", "final_op": "Id"}),
        ("CollectiveBcastRecvV2", "[]; []; []; ={n,2}", "[n,2]", {}),
        ("AllToAll", "[2*n,m]; [1,2]", "[n,2*m]", {"split_dimension": 0, "concat_dimension": 1, "split_count": 2}),
        ("XlaReduceScatter", "[n,8]; [1,4]; =1", "[n,2]", {"reduce_op": "Add"}),
        (
            "DTensorAllToAll",
            "[n,8]",
            "[2*n,2]",
            {"input_layout": layout("x,unsharded"), "output_layout": layout("unsharded,y")},
        ),
        ("DTensorAllGather", "[n,8]", "[?,?]", {"input_layout": "", "output_layout": ""}),
        ("Batch", "[n,3]; [n]", "[_a,3]; [_a]; [_b,3]; []", BATCHING),
        ("Unbatch", "[n,5]; [m,3]; []", "[_a,5]", {"timeout_micros": 1}),
        (
            "_ScopedAllocatorSplit",
            "[9]; [n]; [2,m]",
            "[3]; [2,2]",
            {"shapes": ["[3]", "[2,2]"], "sa_name": "a", "id": 0},
        ),
        ("RiscAdd", "[n,?]; [?,3]", "[n,3]", {}),
        ("RiscDot", "[n,2]; [2,m]", "[n,m]", {}),
        ("RiscPad", "[n]; [1,2]={1,2}; []", "[n+3]", {}),
        ("RiscConcat", "[n]; [m]; =0", "[n+m]", {}),
        ("RiscReshape", "[2,3]; ={4}", "[...]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("CollectiveGatherV2", "[]; =4; []; []", "rank 1 or more", {}),
        ("CollectiveGatherV2", "[2]; =0; []; []", "must be at least 1", {}),
        (
            "AllToAll",
            "[3,m]; [1,2]",
            "into 2 equal parts",
            {"split_dimension": 0, "concat_dimension": 1, "split_count": 2},
        ),
        ("NcclReduce", "[2]; [3]", "shapes differ", {"reduction": "sum"}),
        ("Batch", "[2,3]; [3]", "differ: 2 against 3", BATCHING),
        ("Batch", "[9,3]", "'max_batch_size' is 8", BATCHING),
        ("Unbatch", "[2,5]; [3,3]; []", "3 runs cannot share 2 rows", {"timeout_micros": 1}),
        ("RiscAdd", "[1]; [3]", "differ", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
