import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires
from tests.graphs import Graph, findings


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("ScatterAdd", "float32_ref[v,d]; [n]; [n,d]", "float32_ref[v,d]", {}),
        ("ScatterUpdate", "float32_ref[v,d]; [n]; []", "[v,d]", {}),
        ("ScatterNd", "[n,1]; [n,d]; ={v,d}", "[v,d]", {}),
        ("ScatterNd", "[1,1]={1}; ={w}; ={3}", "={0,w,0}", {}),
        ("ScatterNd", "[2,1]={1,1}; ={4,5}; ={3}", "[3]", {}),
        ("ScatterNdUpdate", "float32_ref[v,d]; [n,2]; [n]", "[v,d]", {}),
        ("TensorScatterAdd", "[v,d]; [n,k]; [n,d]", "[v,d]", {}),
        ("TensorScatterUpdate", "={b,h,3}; [1,1]={1}; ={w}", "={b,w,3}", {}),
        ("InplaceUpdate", "[v,?]; [n]; [n,4]", "[v,4]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("ScatterAdd", "float32_ref[5,3]; [2]; [2,4]", "rows that they replace", {}),
        ("ScatterNd", "[2,1]; [3]; ={5}", "leading sizes", {}),
        ("ScatterNd", "[2,1]; [2]; ={0}", "no elements to write to", {}),
        ("TensorScatterUpdate", "[5]; [2,2]; [2]", "address 2 axes", {}),
        ("TensorScatterUpdate", "[5,3]; [2,1]; [2,4]", "slice that it replaces", {}),
        ("InplaceAdd", "[5,3]; [2]; [1,3]", "numbers of indices and of rows", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_the_width_of_the_indices_follows_from_the_ranks():
    assert_requires("TensorScatterAdd", "[5,3]; [n,k]; [n,3]", "k == 1")


def test_updates_must_fit_a_resource_variable():
    g = Graph()
    table = g.op("VarHandleOp", dtype="float32", shape=[10, 4])
    g.op(
        "ResourceScatterAdd", table, g.placeholder("ids", [None], "int32"), g.placeholder("rows", [None, 5]), name="add"
    )
    assert findings(g.analyze()) == [("error", "shape-mismatch", "add")]


def test_the_resource_kernels_require_nothing_of_a_row():
    g = Graph()
    table = g.op("VarHandleOp", dtype="float32", shape=[10, 4])
    g.op("ResourceScatterUpdate", table, g.const([1]), g.placeholder("rows", [1, None]))
    assert g.analyze().requirements == ()
