"""Small graphs that ask for a great deal. Without the limits, none of these tests would end."""

import pytest

from shapelint import LoadError
from tests.graphs import Graph, findings, shape


def nested_loops(body, x, depth, innermost):
    if not depth:
        return innermost(x)
    entry = body.op("Enter", x, frame_name=f"loop{depth}")
    state, _ = body.op("Merge", [entry, entry])
    merge = body.nodes[-1]
    left, kept = body.op("Switch", state, body.op("LoopCond", body.op("Cast", state, DstT="bool")))
    merge.input[1] = body.op("NextIteration", nested_loops(body, kept, depth - 1, innermost)).name
    return body.op("Exit", left)


def test_a_fault_deep_in_dataflow_loops_is_found_once():
    g = Graph()
    nested_loops(g, g.placeholder("x", []), 40, lambda x: [g.op("MatMul", x, x, name="product"), x][1])
    assert findings(g.analyze()) == [("error", "rank-mismatch", "product")]


def test_loops_and_calls_share_one_limit_of_depth():
    g = Graph()

    def call(body, callee):
        return lambda x: body.op("PartitionedCall", [x], f=callee, Tout=["float32"])[0] if callee else x

    callee = None
    for index in range(12):
        f = g.function(f"f{index}", "float32")
        callee = f.returns(nested_loops(f, f.args[0], 20, call(f, callee)))
    call(g, callee)(g.placeholder("x", []))
    assert findings(g.analyze()) == []


def test_containers_within_containers_are_cut_short():
    g = Graph()
    held = g.placeholder("x", [2])
    for _ in range(100):
        held = g.op("OptionalFromValue", [held, held])
    assert g.analyze().to_dict()["tensors"][f"{held.name}:0"]["shape"] == []


def test_too_many_outputs_are_refused():
    g = Graph()
    g.proto.node.add(name="n0", op="Custom")
    for index in range(1, 2000):
        g.proto.node.add(name=f"n{index}", op="Custom", input=[f"n{index - 1}:65000"])
    with pytest.raises(LoadError, match="more tensors than the limit"):
        g.analyze()


def test_a_chain_of_equal_sizes_goes_by_one_name():
    g = Graph()
    x = [g.placeholder(f"x{index}", [None]) for index in range(4)]
    for a, b in [(2, 3), (1, 2), (0, 1), (0, 3)]:
        total = g.op("AddN", [x[a], x[b]])
    report = g.analyze()
    assert (len(report.requirements), shape(report, total)) == (3, "[x0_0]")
