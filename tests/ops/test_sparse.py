import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("SparseToDense", "[n,2]; ={b,t}; []; []", "[b,t]", {}),
        ("SparseToDense", "[n,3]; [?]; [n]; []", "[?,?,?]", {}),
        ("SparseToDense", "[n]; ={t}; [n]; []", "[t]", {}),
        ("SparseReorder", "[?,?]; [n]; [3]", "[n,3]; [n]", {}),
        ("SparseReshape", "[n,3]; ={b,t,4}; ={-1,2}", "[n,2]; ={2*b*t,2}", {}),
        ("SparseReshape", "[n,2]; ={b,4}; ={?,2}", "[n,2]; ={2*b,2}", {}),
        ("SparseReshape", "[n,2]; [2]; [r]", "[n,r]; [r]", {}),
        ("SparseConcat", "[m,2]; [n,2]; [m]; [n]; ={b,3}; ={?,t}", "[m+n,2]; [m+n]; ={b,t+3}", {"concat_dim": -1}),
        ("SparseSplit", "=1; [n,2]; [n]; ={b,5}", "[_m,2]; [_n,2]; [_m]; [_n]; ={b,3}; ={b,2}", {"num_split": 2}),
        ("SparseSlice", "[n,2]; [n]; ={b,5}; ={0,3}; ={b,9}", "[_n,2]; [_n]; ={b,2}", {}),
        ("SparseSliceGrad", "[m]; [n,2]; [2]; [m,2]", "[n]", {}),
        ("SparseFillEmptyRows", "[n,2]; [n]; ={b,t}; []", "[_n,2]; [_n]; [b]; [n]", {}),
        ("SparseFillEmptyRowsGrad", "[n]; [m]", "[n]; []", {}),
        ("SparseAdd", "[m,2]; [m]; ={b,?}; [n,2]; [n]; ={?,t}; []", "[_n,2]; [_n]; ={b,t}", {}),
        ("SparseAddGrad", "[k]; [m,2]; [n,2]; [k,2]", "[m]; [n]", {}),
        ("SparseSparseMaximum", "[m,2]; [m]; [2]; [n,?]; [n]; [?]", "[_n,2]; [_n]", {}),
        ("SparseDenseCwiseMul", "[n,2]; [n]; ={b,4}; [1,4]", "[n]", {}),
        ("SparseTensorDenseAdd", "[n,2]; [n]; ={b,?}; [?,4]", "[b,4]", {}),
        ("SparseTensorDenseMatMul", "[n,2]; [n]; ={k,b}; [k,8]", "[b,8]", {"adjoint_a": True}),
        ("SparseSoftmax", "[n,2]; [?]; [2]", "[n]", {}),
        ("SparseReduceSum", "[n,3]; [n]; ={b,t,4}; ={1,-2}", "[b,4]", {}),
        ("SparseReduceMaxSparse", "[n,2]; [n]; ={b,t}; =1", "[_n,2]; [_n]; ={b,1}", {"keep_dims": True}),
        ("SerializeSparse", "[n,2]; [n]; [2]", "[3]", {}),
        ("SerializeManySparse", "[n,2]; [n]; ={b,t}", "[b,3]", {}),
        ("DeserializeSparse", "[b,3]", "[_n,_r]; [_n]; [_r]", {}),
        ("SetSize", "[n,3]; [n]; ={b,t,k}", "[b,t]", {}),
        ("DenseToSparseSetOperation", "[?,4]; [n,2]; [n]; ={b,t}", "[_n,2]; [_n]; ={b,_w}", {"set_operation": "UNION"}),
        (
            "SparseCrossV2",
            "[n,2]; string[n]; [2]; string[b,3]; []",
            "[_n,2]; [_n]; ={b,_w}",
            {"N": 1, "sparse_types": ["string"]},
        ),
        ("SparseCrossV2", "string[b,2]; string[b,3]; []", "[6*b,2]; [6*b]; ={b,_w}", {"N": 0, "sparse_types": []}),
        ("DenseCountSparseOutput", "[b,t]; [0]", "[_n,2]; [_n]; ={b,9}", {"binary_output": True, "maxlength": 9}),
        ("SparseCountSparseOutput", "[n,3]; [n]; ={b,t,k}; [n]", "[_n,2]; [_n]; ={b,_w}", {"binary_output": False}),
        ("RaggedCountSparseOutput", "[b+1]; [n]; [0]", "[_n,2]; [_n]; ={b,_w}", {"binary_output": False}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("SparseToDense", "[n,3]; ={b,t}; []; []", "an index and of the dense shape differ", {}),
        ("SparseToDense", "[4,2]; [2]; [5]; []", "indices and of values differ", {}),
        ("SparseReshape", "[n,2]; ={3,4}; ={5,-1}", "cannot be reshaped", {}),
        ("SparseReshape", "[n,2]; ={3,4}; ={5,2}", "12 against 10", {}),
        ("SparseReshape", "[n,2]; [2]; ={-1,-1}", "more than one -1", {}),
        ("SparseConcat", "[m,2]; [n,2]; [m]; [n]; ={2,3}; ={4,3}", "not joined differ", {"concat_dim": 1}),
        ("SparseSplit", "=0; [n,1]; [n]; ={2}", "at least 3", {"num_split": 3}),
        ("SparseSlice", "[n,2]; [n]; [2]; [3]; [2]", "input 'start'", {}),
        ("SparseAdd", "[m,1]; [m]; ={3}; [n,1]; [n]; ={4}; []", "dense shapes differ", {}),
        ("SparseDenseCwiseDiv", "[n,1]; [n]; ={1}; [4]", "does not broadcast", {}),
        ("SparseTensorDenseAdd", "[1,2]={0,4}; [1]; ={3,4}; [3,4]", "the index [0, 4] is outside", {}),
        ("SparseTensorDenseMatMul", "[n,2]; [n]; ={b,3}; [4,8]", "inner sizes", {}),
        ("SparseSoftmax", "[n,1]; [n]; [1]", "at least 2", {}),
        ("SparseReduceSum", "[n,2]; [n]; [2]; ={2}", "out of range", {}),
        ("DeserializeManySparse", "[b,2]", "must be 3", {}),
        ("SetSize", "[2,2]={1,0,0,0}; [2]; ={2,2}", "must increase", {}),
        ("DenseToDenseSetOperation", "[2,4]; [3,4]", "arrays of sets differ", {"set_operation": "a-b"}),
        ("SparseCrossV2", "string[2,2]; string[3,2]; []", "batch sizes", {"N": 0, "sparse_types": []}),
        ("DenseCountSparseOutput", "[2,3]; [6]", "the weights must be empty", {"binary_output": False}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_a_reshape_must_divide():
    assert_requires("SparseReshape", "[0,1]; ={n}; ={-1,4}", "n % 4 == 0")


def test_constant_entries_are_followed():
    assert_infers("SparseReshape", "[2,2]={0,1,1,2}; ={2,3}; ={-1}", "[2,1]={1,5}; ={6}")
    filled = "[3,2]={0,1,1,0,2,0}; ={8,9,7}; [3]; [2]"
    assert_infers("SparseFillEmptyRows", "[2,2]={2,0,0,1}; ={7,8}; ={3,2}; =9", filled, T="int64")
