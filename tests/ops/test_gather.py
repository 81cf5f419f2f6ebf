import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, findings, shape


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Gather", "[v,d]; [b,n]", "[b,n,d]", {}),
        ("GatherV2", "={b,h,w}; ={2,0}; =0", "={w,b}", {}),
        ("GatherV2", "={b,h,w}; =1; =0", "=h", {}),
        ("GatherV2", "[?,v,d]; [b,n]; =1", "[b,n,d]", {"batch_dims": 1}),
        ("GatherV2", "[v,d]; [n]; int32[]", "[?,?]", {}),
        ("GatherNd", "[a,b,d]; [n,2]", "[n,d]", {}),
        ("GatherNd", "[2,2]={a,b,c,d}; [2,2]={1,0,0,1}", "={c,b}", {}),
        ("GatherNd", "[a,b]; [n,k]", "[...]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Gather", "[]; [2]", "rank 1 or more", {}),
        ("GatherV2", "[2,3]; [3,1]; =1", "batch sizes", {"batch_dims": 1}),
        ("GatherV2", "[2,3]; [2,1]; =0", "one of the 1 batch axes", {"batch_dims": 1}),
        ("GatherNd", "[2]; [n,2]", "address 2 axes", {}),
        ("GatherNd", "[3,0]; [1,1]", "nothing to gather", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


@pytest.mark.parametrize(("index", "severities"), [(2, []), (3, ["error"]), (-1, ["error"])])
def test_an_index_must_be_in_range(index, severities):
    g = Graph()
    g.op("Gather", g.placeholder("x", [3]), g.const(index))
    assert [severity for severity, _, _ in findings(g.analyze())] == severities


def test_gathers_from_a_resource_variable():
    g = Graph()
    table = g.op("VarHandleOp", dtype="float32", shape=[10, 4])
    rows = g.op("ResourceGather", table, g.placeholder("ids", [None], "int32"), dtype="float32")
    assert shape(g.analyze(), rows) == "[ids_0, 4]"
