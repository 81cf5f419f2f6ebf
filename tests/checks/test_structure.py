import pytest

import shapelint
from shapelint.proto import message_class
from tests.graphs import Graph, findings


def calling(g, function):
    g.op("PartitionedCall", [g.const(1.0)], f=function, Tout=["float32"], name="call")
    return g


def negation(g, function="f", **options):
    f = g.function(function, "float32")
    return f.returns(f.op("Neg", f.args[0], **{"name": "neg"} | options))


@pytest.mark.parametrize("name", ["a", ".a", "0/_b-c", "outer>inner"])
def test_valid_names(name):
    g = Graph()
    g.const(1, name=name)
    assert findings(g.analyze()) == []


@pytest.mark.parametrize("name", ["a b", "-a", "/a", "a>", "a>_b", "é", "a\nb", "a@b"])
def test_invalid_names(name):
    g = Graph()
    g.const(1, name="first")
    g.const(1, name=name)
    assert findings(g.analyze()) == [("error", "invalid-name", name)]


def test_the_names_of_a_runtime_dump_are_one_warning():
    g = Graph()
    for name in ("_arg_x", "_retval_y", "copy_x:0"):
        g.const(1, name=name)
    assert findings(g.analyze()) == [("warning", "invalid-name", "_arg_x")]


def test_a_name_in_a_function_may_begin_with_an_underscore():
    g = Graph()
    assert findings(calling(g, negation(g, name="_neg")).analyze()) == []


def test_colocation_with_a_missing_node_is_reported_once():
    g = Graph()
    for name, target in (("a", "b"), ("b", "gone"), ("c", "gone")):
        g.const(1, name=name, _class=("list(string)", [f"loc:@{target}"]))
    report = g.analyze()
    assert findings(report) == [("error", "invalid-colocation", "b")]
    assert "1 other node" in report.diagnostics[0].message


def test_a_colocation_is_found_although_its_value_comes_before_its_key():
    entry = message_class("AttrEntry")
    value = entry(value={"list": {"s": [b"loc:@gone"]}}).SerializeToString()
    node = message_class("NodeView")(name="a", op="NoOp", attr=[value + entry(key="_class").SerializeToString()])
    graph = message_class("GraphView")(node=[node.SerializeToString()])
    assert findings(shapelint.analyze(graph.SerializeToString())) == [("error", "invalid-colocation", "a")]


@pytest.mark.parametrize(
    ("device", "is_valid"),
    [
        ("/job:a_1/replica:0/task:1/device:GPU:0", True),
        ("cpu:0", True),
        ("/device:CPU:*", True),
        ("/device:XLA_CPU", True),
        ("/gpu0", False),
        ("/job:a-b", False),
        ("/task:-1", False),
        ("/device:CPU:", False),
    ],
)
def test_device_strings(device, is_valid):
    g = Graph()
    g.const(1, name="c", device=device)
    assert findings(g.analyze()) == ([] if is_valid else [("error", "invalid-device", "c")])


def test_a_bad_device_counts_only_in_a_function_that_is_used():
    g = Graph()
    g.const(1)
    f = negation(g, device="/gpu0")
    assert findings(g.analyze()) == []
    assert findings(calling(g, f).analyze()) == [("error", "invalid-device", "neg")]


def test_graph_versions():
    g = Graph()
    g.const(1)
    g.proto.versions.min_consumer = 1000
    assert g.analyze().ok
    assert findings(g.analyze(tf_version="2.8")) == [("error", "graph-version", None)]
    g.proto.versions.bad_consumers.append(g.proto.versions.producer)
    assert not g.analyze().ok


def test_a_function_may_be_repeated_but_not_changed():
    g = Graph()
    calling(g, negation(g))
    negation(g)
    assert findings(g.analyze()) == []
    negation(g, name="other")
    assert findings(g.analyze()) == [("error", "duplicate-name", None)]


def test_a_function_may_not_have_the_name_of_an_op():
    g = Graph()
    g.const(1)
    negation(g, "Abs")
    assert findings(g.analyze()) == [("error", "duplicate-name", None)]


def test_a_missing_function_is_an_error_even_in_a_branch_that_is_not_taken():
    g = Graph()
    g.op("If", g.const(True), [g.const(1.0)], then_branch=negation(g), else_branch="gone", Tout=["float32"], name="if")
    assert findings(g.analyze()) == [("error", "missing-function", "if")]


@pytest.mark.parametrize(("attr", "severity"), [("transpose_A", "warning"), ("from_the_future", "note")])
def test_unknown_attrs(attr, severity):
    g = Graph()
    x = g.placeholder("x", [2, 2])
    g.op("MatMul", x, x, name="y", **{attr: ("bool", True)})
    assert findings(g.analyze()) == [(severity, "unknown-attr", "y")]
