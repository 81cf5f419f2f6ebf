import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, shape


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Fill", "={b,3}; []", "[b,3]", {}),
        ("Fill", "={2}; =n", "={n,n}", {}),
        ("Fill", "={1000000,1000000}; =1", "[1000000,1000000]", {}),
        ("Empty", "={b,2}", "[b,2]", {}),
        ("ZerosLike", "int32[2]", "={0,0}", {}),
        ("OnesLike", "bool[1]", "={True}", {}),
        ("OneHot", "[b,n]; =d; []; []", "[b,d,n]", {"axis": 1}),
        ("Tile", "[b,3]; ={2,n}", "[2*b,3*n]", {}),
        ("Tile", "={a,b}; ={2}", "={a,b,a,b}", {}),
        ("TileGrad", "[2*b]; ={2}", "[b]", {}),
        ("BroadcastTo", "[3,1]; ={b,?,n}", "[b,3,n]", {}),
        ("BroadcastTo", "={a,b}; ={2,2}", "[2,2]={a,b,a,b}", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Fill", "={-1}; []", "negative size", {}),
        ("OneHot", "[b]; =-1; []; []", "negative", {}),
        ("Tile", "[2,3]; ={2}", "one for each dim", {}),
        ("Tile", "[2]; ={-1}", "negative", {}),
        ("BroadcastTo", "[3]; ={1}", "cannot broadcast", {}),
        ("BroadcastTo", "[1,1]; ={1}", "cannot broadcast", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_a_zeroed_list_keeps_its_length_and_element_shape():
    g = Graph()
    items = g.op("TensorListFromTensor", g.placeholder("x", [None, 3]), g.const([3]))
    stacked = g.op("TensorListStack", g.op("ZerosLike", items), g.const(-1), element_dtype="float32")
    assert shape(g.analyze(), stacked) == "[x_0, 3]"
