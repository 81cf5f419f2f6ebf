import re

import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, shape


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Pack", "=b; int32[]; =3", "={b,?,3}", {}),
        ("Pack", "={a,b}; ={c,d}", "[2,2]={a,c,b,d}", {"axis": 1}),
        ("Pack", "[b,?]; [?,3]; [...]", "[b,3,3]", {"axis": -1}),
        ("ConcatV2", "[b,m]; [b,n]; =-1", "[b,m+n]", {}),
        ("ConcatV2", "[b,2]; [...]; =1", "[b,?]", {}),
        ("ConcatV2", "[b,2]; [b,3]; int32[]", "[b,5]", {}),
        ("Concat", "=0; ={b}; int32[0]; ={h,3}", "={b,h,3}", {}),
        ("ConcatOffset", "=1; ={b,m}; ={b,n}; ={b,1}", "={0,0}; ={0,m}; ={0,m+n}", {}),
        ("DynamicStitch", "={0,1,2}; ={1}; ={b,h,3}; ={1}", "={b,1,3}", {}),
        ("ParallelDynamicStitch", "={0,1}; ={1}; ={b,h}; ={1}", "={b,?}", {}),
        ("DynamicStitch", "[m]; [n]; [m,4]; [n,?]", "[_a,4]", {}),
        ("ParallelConcat", "[1,3]; [1,3]", "[2,3]", {"shape": [2, 3]}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Pack", "[2]; [3]", "stacked tensors differ", {}),
        ("Pack", "[2]", "out of range", {"axis": 2}),
        ("ConcatV2", "[2,3]; [4,5]; =0", "3 against 5", {}),
        ("ConcatV2", "[2,3]; [4]; =0", "differ in rank", {}),
        ("ConcatV2", "[]; []; =0", "rank 1 or more", {}),
        ("ConcatOffset", "=0; ={1,2}; ={1,3}", "2 against 3", {}),
        ("DynamicStitch", "[2]; [3]", "leading sizes", {}),
        ("DynamicStitch", "={-1}; [1]", "negative index", {}),
        ("ParallelConcat", "[2,3]", "one row", {"shape": [2, 3]}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_stacked_lists_keep_only_what_is_true_of_them_all():
    g = Graph()
    lists = [g.op("TensorListFromTensor", g.placeholder(f"x{n}", [2, n]), g.const(-1)) for n in (3, 4)]
    first, _ = g.op("Unpack", g.op("Pack", lists), num=2)
    stacked = g.op("TensorListStack", first, g.const(-1), element_dtype="float32")
    assert re.fullmatch(r"\[2, (\?|_\d+)\]", shape(g.analyze(), stacked))
