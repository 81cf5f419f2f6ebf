"""The example in the docs. ``tensorflow_tests`` runs what it writes."""

import runpy
from pathlib import Path

from shapelint import ShapeRefiner, analyze
from tests.graphs import Graph, shape

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "simplifier.py"
simplify = runpy.run_path(str(EXAMPLE))["simplify"]


def ops(body):
    return sorted(body.op(name) for name in body if body.op(name) != "Const")


def block(body, x):
    """A convolution, a reshape to its own shape, and a reshape by a static size."""
    kernel, bias = body.const(1.0, shape=[3, 3, 4, 4]), body.const(1.0, shape=[4])
    conv = body.op("Conv2D", x, kernel, strides=[1] * 4, padding="SAME", name="conv")
    y = body.op("Relu", body.op("BiasAdd", conv, bias, name="biased"), name="act")
    same = body.op("Reshape", y, body.op("Shape", x))
    return body.op("AddV2", same, body.op("Reshape", bias, body.op("Shape", bias)), name="sum")


def test_the_top_level_and_the_body_of_a_loop_are_simplified():
    g = Graph()
    step, test = g.function("step", "float32"), g.function("test", "float32")
    step.returns(block(step, step.args[0]))
    test.returns(test.op("Less", test.op("Sum", test.args[0], test.const([0, 1, 2, 3])), test.const(9.0)))
    g.op("While", [block(g, g.placeholder("x", [None, 8, 8, 4]))], cond=test, body=step, name="loop")
    refiner = ShapeRefiner(g.proto)
    assert simplify(refiner) == {"folded": 2, "removed": 4, "fused": 2}
    assert ops(refiner.function("step")) == ["AddV2", "_FusedConv2D"]
    assert ops(refiner) == ["AddV2", "Placeholder", "While", "_FusedConv2D"]
    assert refiner.node("act").experimental_debug_info.original_node_names == ["conv", "biased", "act"]
    report = analyze(refiner.serialize())
    assert (report.diagnostics, shape(report, "loop")) == ((), "[x_0, 8, 8, 4]")


def test_what_a_client_fetches_is_not_fused_away():
    g = Graph()
    block(g, g.placeholder("x", [None, 8, 8, 4]))
    assert simplify(ShapeRefiner(g.proto), keep=["biased"])["fused"] == 0


def test_a_reshape_stays_unless_its_ancestors_prove_it_idle():
    g = Graph()
    x, y = g.placeholder("x", [None, 1]), g.placeholder("y", [None, 1])
    pair = g.op("ConcatV2", [x, y], g.const(1))
    g.op("BroadcastTo", x, g.op("Shape", y), name="unproved")
    g.op("BroadcastTo", x, g.op("Shape", y), name="proved", after=[pair])
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert (refiner.op("unproved"), refiner.op("proved")) == ("BroadcastTo", "Identity")


def test_a_size_is_folded_only_if_all_calls_agree():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Size", f.args[0], name="size"), f.op("Rank", f.args[0], name="rank"))
    for rows in (2, 3):
        g.op("StatefulPartitionedCall", [g.placeholder(f"x{rows}", [rows, 4])], f=f, Tout=["int32"] * 2)
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert ops(refiner.function("f")) == ["Size"]


def test_a_constant_stays_on_its_dataflow_branch():
    g = Graph()
    _, taken = g.op("Switch", g.placeholder("x", [2]), g.placeholder("flag", [], "bool"))
    g.op("Size", taken, name="direct")
    g.op("Size", g.op("Neg", taken, name="inside"), name="size")
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert (refiner.op("direct"), refiner.op("size"), refiner.node("size").input) == ("Size", "Const", ["^inside"])
