"""The simplifier's rewrites. ``tensorflow_tests`` runs what it writes."""

from shapelint import ShapeRefiner, analyze
from shapelint.simplify import simplify
from tests.graphs import Graph, shape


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
    before, after, rewrites = simplify(refiner)
    assert rewrites == {"tensors folded": 2, "idle nodes bypassed": 4}
    assert (before.nodes - after.nodes, after.bytes) == (8, len(refiner.serialize()))
    assert ops(refiner.function("step")) == ["AddV2", "BiasAdd", "Conv2D", "Relu"]
    report = analyze(refiner.serialize())
    assert (report.diagnostics, shape(report, "loop")) == ((), "[x_0, 8, 8, 4]")


def test_what_a_client_fetches_stays_and_nothing_after_it():
    g = Graph()
    block(g, g.placeholder("x", [None, 8, 8, 4]))
    refiner = ShapeRefiner(g.proto)
    simplify(refiner, outputs=["biased:0"])
    assert ops(refiner) == ["BiasAdd", "Conv2D", "Placeholder"]


def test_a_reshape_stays_unless_its_ancestors_prove_it_idle():
    g = Graph()
    x, y = g.placeholder("x", [None, 1]), g.placeholder("y", [None, 1])
    pair = g.op("ConcatV2", [x, y], g.const(1))
    g.op("BroadcastTo", x, g.op("Shape", y), name="unproved")
    g.op("BroadcastTo", x, g.op("Shape", y), name="proved", after=[pair])
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert (refiner.op("unproved"), refiner.op("proved")) == ("BroadcastTo", "Identity")


def test_a_size_that_differs_between_calls_is_folded_for_each_call_that_knows_it():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Tile", f.args[0], f.op("Shape", f.args[0])))
    for name, rows in (("fixed", 2), ("open", None)):
        g.op("StatefulPartitionedCall", [g.placeholder(f"x_{name}", [rows])], f=f, Tout=["float32"], name=name)
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert (refiner.op("fixed/Shape_0"), refiner.op("open/Shape_0"), refiner.functions) == ("Const", "Shape", [])
    assert str(refiner["fixed"].shape) == "[4]"


def test_a_folded_size_still_waits_for_an_effect():
    g = Graph()
    check = g.op("Assert", g.placeholder("ok", [], "bool"), [g.const("no")], name="check")
    g.op("Fill", g.op("Shape", g.op("Neg", g.placeholder("x", [2]), after=[check]), name="size"), g.const(0.0))
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert (ops(refiner), refiner.node("size").input) == (["Assert", "Fill", "Placeholder", "Placeholder"], ["^check"])


def test_a_constant_stays_on_its_dataflow_branch():
    g = Graph()
    _, taken = g.op("Switch", g.placeholder("x", [2]), g.placeholder("flag", [], "bool"))
    unknown = g.placeholder("unknown", [], "int32")
    g.op("Mul", unknown, g.op("Size", taken, name="direct"))
    g.op("Mul", unknown, g.op("Size", g.op("Neg", taken, name="inside"), name="size"))
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert (refiner.op("direct"), refiner.op("size"), refiner.node("size").input) == ("Size", "Const", ["^inside"])


def test_dead_branches_go():
    g = Graph()
    x = g.placeholder("x", [2])
    is_long = g.op("Greater", g.op("Size", x), g.const(5))
    long, short = g.function("long", "float32"), g.function("short", "float32")
    long.returns(long.op("Exp", long.args[0]))
    short.returns(short.op("Abs", short.args[0]))
    (y,) = g.op("If", is_long, [x], then_branch=long, else_branch=short, Tout=["float32"])
    otherwise, then = g.op("Switch", y, is_long)
    g.op("Relu", g.op("Merge", [g.op("Neg", otherwise), g.op("Sin", then)])[0])
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert set(ops(refiner)) - {"Identity", "NoOp"} == {"Abs", "Neg", "Placeholder", "Relu"}
    assert refiner.functions == []


def test_control_edges_grow_no_faster_than_a_chain_of_effects():
    g = Graph()
    y, ok, checks = g.placeholder("x", [2]), g.placeholder("ok", [], "bool"), 40
    for _ in range(checks):
        y = g.op("Neg", y, after=[g.op("Assert", ok, [ok])])
        y = g.op("AddV2", y, g.op("Fill", g.op("Shape", y), g.const(0.0)))
    refiner = ShapeRefiner(g.proto)
    simplify(refiner)
    assert ("Shape" in ops(refiner), ops(refiner).count("Assert")) == (False, checks)
    assert max(len(refiner.node(name).input) for name in refiner) <= 4


def test_a_folded_size_waits_for_an_effect_that_only_feeds_a_call():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Neg", f.args[0]))
    counted = g.op("AssignAdd", g.op("VariableV2", dtype="float32", shape=[]), g.const(1.0), name="count")
    (y,) = g.op("StatefulPartitionedCall", [counted], f=f, Tout=["float32"])
    g.op("Rank", y, name="rank")
    refiner = ShapeRefiner(g.proto)
    simplify(refiner, outputs=["rank"])
    assert "^count" in refiner.node("rank/folded").input


def test_a_warning_does_not_keep_a_node_from_being_folded():
    g = Graph()
    steps = g.op("Range", g.const(0), g.op("Size", g.placeholder("x", [3])), g.const(1))
    mask = g.op("GreaterEqual", g.op("ExpandDims", steps, g.const(1)), steps, name="mask")
    g.op("LogicalAnd", mask, g.placeholder("keep", [3, 3], "bool"))
    refiner = ShapeRefiner(g.proto)
    assert refiner.diagnostics("mask")
    simplify(refiner)
    assert refiner.op("mask") == "Const"


def test_a_recursive_function_is_not_inlined():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(*f.op("PartitionedCall", f.args, f=f, Tout=["float32"]))
    g.op("PartitionedCall", [g.placeholder("x", [2])], f=f, Tout=["float32"])
    assert not simplify(ShapeRefiner(g.proto)).rewrites


def with_two_implementations():
    """A call of one of two functions that TensorFlow may run in each other's place."""
    g = Graph()
    for name in ("plain", "fast"):
        f = g.function(name, "float32")
        f.returns(f.op("Tile", f.op("Identity", f.args[0]), f.op("Shape", f.args[0])))
    for function in g.proto.library.function:
        function.attr["api_implements"].s = b"lstm_1"
    g.op("StatefulPartitionedCall", [g.placeholder("x", [2])], f="plain", Tout=["float32"], name="y")
    return g.proto


def interfaces(encoded):
    refiner = ShapeRefiner(encoded)
    return {refiner.function_def(name).attr["api_implements"].s for name in refiner.functions}


def test_a_function_that_may_replace_another_is_not_folded_for_its_own_caller():
    refiner = ShapeRefiner(with_two_implementations())
    simplify(refiner)
    assert "Shape" in ops(refiner.function("plain"))


def test_an_edited_function_cannot_replace_that_of_its_source():
    refiner = ShapeRefiner(with_two_implementations())
    refiner.add_node('name: "other" op: "NoOp"')
    assert interfaces(refiner.serialize()) == {b"lstm_1"}
    simplify(refiner)
    (renamed,) = interfaces(refiner.serialize())
    assert renamed.startswith(b"lstm_1_")
    refiner.synchronize()
    assert interfaces(refiner.serialize()) == {renamed}
