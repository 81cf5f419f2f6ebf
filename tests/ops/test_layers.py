import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires

INFERENCE = {"is_training": False}


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("BiasAdd", "[b,t,?]; [8]", "[b,t,8]", {}),
        ("BiasAdd", "[b,?,t]; [8]", "[b,8,t]", {"data_format": "NCHW"}),
        ("BiasAdd", "[...]; [8]", "[...]", {}),
        ("BiasAddGrad", "[b,c,h,w]", "[c]", {"data_format": "NCHW"}),
        ("FusedBatchNorm", "[b,h,w,?]; [8]; [8]; [0]; [0]", "[b,h,w,8]; [8]; [8]; [8]; [8]", {}),
        (
            "FusedBatchNormV3",
            "[b,c,d,h,w]; [c]; [c]; [c]; [c]",
            "[b,c,d,h,w]; [c]; [c]; [c]; [c]; [...]",
            {"data_format": "NCDHW"},
        ),
        ("FusedBatchNormGrad", "[b,?,w,c]; [b,h,?,c]; [c]; [c]; [c]", "[b,h,w,c]; [c]; [c]; [0]; [0]", {}),
        ("_MklLayerNorm", "[b,t,?]; [8]; [8]", "[b,t,8]", {}),
        ("LRN", "[...]", "[?,?,?,?]", {}),
        ("LRNGrad", "[b,?,?,?]; [?,h,w,?]; [?,?,?,c]", "[b,h,w,c]", {}),
        ("Softmax", "[b,n]", "[b,n]", {}),
        ("SoftmaxCrossEntropyWithLogits", "[b,n]; [n]", "[b]; [b,n]", {}),
        ("SoftmaxCrossEntropyWithLogits", "[...]; [2,1]", "[2]; [2,?]", {}),
        ("SparseSoftmaxCrossEntropyWithLogits", "[?,n]; [b]", "[b]; [b,n]", {}),
        ("L2Loss", "[b,n]", "[]", {}),
        ("TopKV2", "[b,n]; =min(n,5)", "[b,min(n,5)]; [b,min(n,5)]", {}),
        ("TopKV2", "[b,n]; []", "[b,_k]; [b,_k]", {}),
        ("ApproxTopK", "[n,b]", "[3,b]; [3,b]", {"k": 3, "reduction_dimension": 0}),
        ("ApproxTopK", "[b,n]", "[b,_k]; [b,_k]", {"k": 3, "aggregate_to_topk": False}),
        ("TopKUnique", "[b,n]", "[b,3]; [b,3]", {"k": 3}),
        ("InTopKV2", "[?,n]; [b]; []", "[b]", {}),
        ("NthElement", "[b,n]; =2", "[b]", {}),
        ("_MklConcatV2", "[a,2]; [b,2]; =0; [8]; [8]; [8]", "[a+b,2]; [...]", {"N": 2}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("BiasAdd", "[b,7]; [8]", "7 against 8", {}),
        ("BiasAdd", "[b,8]; [8]", "must have rank 3 or more", {"data_format": "NCHW"}),
        ("FusedBatchNormV3", "[b,h,w,8]; [8]; [8]; [0]; [0]", "of 'mean' differ", INFERENCE),
        ("FusedBatchNormV3", "[b,h,w,8]; [8]; [8]; [0]; [0]", "of 'mean' differ", {"exponential_avg_factor": 0.5}),
        ("_FusedBatchNormEx", "[b,h,w,6]; [6]; [6]; [6]; [6]", "multiple of 4", {}),
        ("Softmax", "[]", "rank-mismatch", {}),
        ("SoftmaxCrossEntropyWithLogits", "[b,3]; [b,4]", "do not broadcast", {}),
        ("SoftmaxCrossEntropyWithLogits", "[3]; [3]", "must have rank 2", {}),
        ("SparseSoftmaxCrossEntropyWithLogits", "[b,0]; [b]", "no classes", {}),
        ("TopKV2", "[b,3]; =4", "the top 4 of 3", {}),
        ("TopKV2", "[b,3]; =-1", "negative", {}),
        ("NthElement", "[b,3]; =3", "no element 3 among 3", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_top_k_requires_enough_elements():
    assert_requires("TopKV2", "[b,n]; =5", "n >= 5")
