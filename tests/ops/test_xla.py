import pytest

from shapelint.graph import FunctionRef
from shapelint.proto import message_class
from shapelint.testing import assert_fails, assert_infers, assert_requires


def serialized(message, **fields):
    return message_class(message)(**fields).SerializeToString().decode()


DOT = {
    "precision_config": "",
    "dimension_numbers": serialized(
        "DotDimensionNumbers",
        lhs_batch_dimensions=[0],
        rhs_batch_dimensions=[1],
        lhs_contracting_dimensions=[2],
        rhs_contracting_dimensions=[0],
    ),
}
CONV = {
    "precision_config": "",
    "dimension_numbers": serialized(
        "ConvolutionDimensionNumbers",
        input_spatial_dimensions=[1],
        input_feature_dimension=2,
        kernel_spatial_dimensions=[0],
        kernel_input_feature_dimension=1,
        kernel_output_feature_dimension=2,
        output_spatial_dimensions=[1],
        output_feature_dimension=2,
    ),
}
GATHER = {
    "indices_are_sorted": False,
    "dimension_numbers": serialized(
        "GatherDimensionNumbers", offset_dims=[1], collapsed_slice_dims=[0], start_index_map=[0], index_vector_dim=2
    ),
}
TILED = serialized("OpSharding", type=3, tile_assignment_dimensions=[2, 1])


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("XlaDot", "[b,m,k]; [k,b,n]", "[b,m,n]", DOT),
        ("XlaDot", "[b,m,k]; [...]", "[...]", DOT),
        ("XlaConv", "[b,h,4]; [3,2,6]; ={2}; [1,2]={1,1}; ={1}; ={1}; =2", "[b,(h+1)//2,6]", CONV),
        ("XlaConv", "[b,5,4]; [2,4,6]; ={1}; [1,2]={0,-1}; ={2}; ={3}; =1", "[b,5,6]", CONV),
        ("XlaEinsum", "[m,k]; [k,n]", "[n,m]", {"equation": "ab,bc->ca"}),
        ("XlaPad", "[n,4]; []; ={1,-1}; ={2,0}; ={0,2}", "[n+3,9]", {}),
        ("XlaGather", "[v,d]; [b,t,1]; ={1,d}", "[b,d,t]", GATHER),
        ("XlaDynamicSlice", "[n,4]; [2]; ={n,2}", "[n,2]", {}),
        ("XlaDynamicUpdateSlice", "[n,4]; [1,2]; [2]", "[n,4]", {}),
        ("XlaReduce", "[a,b,c]; []", "[b]", {"dimensions_to_reduce": [2, 0], "reducer": FunctionRef("f")}),
        ("XlaReduceWindow", "[8]; []; ={3}; ={2}; ={1}; ={1}; [1,2]={0,1}", "[4]", {"computation": FunctionRef("f")}),
        ("XlaSvd", "[b,5,3]", "[b,3]; [b,5,5]; [b,3,3]", {"max_iter": 9, "epsilon": 0.1, "precision_config": ""}),
        ("XlaSelfAdjointEig", "[b,n,n]", "[b,n]; [b,n,n]", {"max_iter": 9, "epsilon": 0.1, "lower": True}),
        ("XlaBroadcastHelper", "[n]; [2,n,3]; ={1}", "[1,n,1]; [2,n,3]", {}),
        ("XlaSplitND", "[n,5]", "[n,3]; [n,3]", {"N": 2, "num_splits": [1, 2], "paddings": [0, 1]}),
        ("XlaConcatND", "[n,3]; [n,3]", "[n,5]", {"num_concats": [1, 2], "paddings": [0, 1]}),
        ("XlaSpmdFullToShardShape", "[n,5]", "[(n+1)//2,5]", {"manual_sharding": TILED}),
        ("XlaSetDynamicDimensionSize", "[n,5]; =1; []", "[n,?]", {}),
        ("XlaConv", "[b,5,4]; [2,4,6]; ={1}; [0,2]; ={1}; ={1}; =1", "[b,4,6]", CONV),
        ("XlaDynamicSlice", "[n,4]; [2,1]; ={n,2}", "[n,2]", {}),
        (
            "XlaSelectAndScatter",
            "[4,4]; [1,2]={2,2}; [2,1]={1,1}; [0,2]; [3,3]; []",
            "[4,4]",
            {"select": FunctionRef("f"), "scatter": FunctionRef("f")},
        ),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("XlaDot", "[b,m,3]; [4,b,n]", "axis 2 of 'lhs' and axis 0 of 'rhs' differ", DOT),
        ("XlaDot", "[m,k]; [k,b,n]", "must be distinct axes", DOT),
        ("XlaDot", "[2]; [2]", "cannot be decoded", {**DOT, "dimension_numbers": "x"}),
        ("XlaConv", "[b,h,5]; [3,2,6]; ={2}; [1,2]; ={1}; ={1}; =2", "5 against 4", CONV),
        ("XlaPad", "[2]; []; ={-2}; ={-1}; ={0}", "a padded size must be at least 0", {}),
        ("XlaGather", "[v,d]; [b,t,2]; ={1,d}", "the length of an index vector", GATHER),
        ("XlaDynamicSlice", "[4]; [1]; ={5}", "does not fit", {}),
        ("XlaSplitND", "[n,5]", "into 2 equal parts", {"N": 2, "num_splits": [1, 2]}),
        ("XlaConcatND", "[3]; [3]", "no grid of 2 tiles", {"num_concats": [3]}),
        ("XlaConv", "[b,5,4]; [2,4,6]; ={1}; [2,2]; ={1}; ={1}; =1", "a row for each of 1 axes", CONV),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_einsum_stretches_a_size_of_one():
    assert_requires("XlaEinsum", "[2,4]; [k,3]", "k == 4 or k == 1", equation="ab,bc->ac")
