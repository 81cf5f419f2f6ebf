"""The target TF.js. What is expected here is what TF.js 4.22 did with such nodes."""

import json

import pytest
from google.protobuf.json_format import MessageToDict

from shapelint import analyze
from shapelint.registry import catalogue
from shapelint.targets.tfjs.recording import FILE, recording
from tests.graphs import Graph, findings

WINDOW = {"strides": [1, 1, 1, 1], "padding": "SAME"}
POOL = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 2], "padding": "VALID"}


def in_tfjs(g):
    """The report on a graph as a TF.js model."""
    model = {"format": "graph-model", "modelTopology": MessageToDict(g.proto)}
    return analyze(json.dumps(model).encode())


def single(op, *shapes, dtype="float32", **attrs):
    g = Graph()
    inputs = [g.placeholder(f"x{index}", shape, dtype) for index, shape in enumerate(shapes)]
    g.op(op, *([inputs] if op == "Einsum" else inputs), name="y", **attrs)
    return g


def contract(report):
    (only,) = report.contracts.values()
    return only


def reasons(report):
    return {each.node: each.reason for each in contract(report).unproved}


@pytest.mark.parametrize(
    "g",
    [
        single("EnsureShape", [None, 3], shape=[None, 3]),
        single("Cast", [3], DstT="int16"),
        single("Einsum", [2, 3], [3, 4], equation="...a,ab->...b"),
        single("Conv2D", [None, 8, 8, 4], [3, 3, 2, 8], **WINDOW),
        single("Conv2D", [1, 8, 8, 4], [3, 3, 4, 8], strides=[1, 2, 2, 1], dilations=[1, 2, 2, 1], padding="SAME"),
    ],
)
def test_a_node_that_always_throws_is_an_error(g):
    report = in_tfjs(g)
    assert findings(report) == [("error", "no-kernel", "y")]
    assert "TF.js throws on" in reasons(report)["y"]
    assert g.analyze().ok


@pytest.mark.parametrize(
    "g",
    [
        single("Cast", [None], DstT="int64"),
        single("Einsum", [None, 3], [3, 4], equation="ab,bc->ac"),
        single("Conv2D", [None, 8, 8, 4], [3, 3, 4, 8], dilations=[1, 1, 1, 1], **WINDOW),
        single("AddV2", [None, 3], [3]),
    ],
)
def test_a_node_that_agreed_is_proved(g):
    report = in_tfjs(g)
    assert (findings(report), reasons(report), contract(report).runtime) == ([], {}, "tfjs")


def test_another_result_is_a_warning_and_its_shape_is_not_promised():
    g = single("MaxPool", [1, 3, 8, 8], data_format="NCHW", **POOL)
    g.op("Relu", g.placeholder("other", [2]), name="z")
    report = in_tfjs(g)
    assert findings(report) == [("warning", "different-result", "y")]
    assert sorted(str(each.shape) for each in contract(report).outputs.values()) == ["[...]", "[2]"]


@pytest.mark.parametrize(
    ("g", "reason"),
    [
        (single("AddV2", [3], [3], dtype="int16"), "was not seen to agree with TensorFlow on AddV2 with T=int16"),
        (single("AddV2", [3], [3], dtype="uint8"), "does not always agree with TensorFlow on AddV2 with T=uint8"),
        (single("Relu", [1] * 12), "was not seen to agree with TensorFlow on Relu with 'features' of rank 12"),
        (single("Conv2D", [1, 8, 8, None], [3, 3, 2, 8], **WINDOW), "Conv2D with groups, which this one may be"),
    ],
)
def test_what_was_not_seen_to_agree_is_unproved_and_not_reported(g, reason):
    report = in_tfjs(g)
    assert findings(report) == []
    assert reasons(report)["y"].endswith(reason)


def test_like_nodes_are_reported_once_and_each_is_unproved():
    g = Graph()
    first = g.op("EnsureShape", g.placeholder("x", [3]), shape=[3], name="a")
    g.op("EnsureShape", first, shape=[3], name="b")
    report = in_tfjs(g)
    assert findings(report) == [("error", "no-kernel", "a")]
    assert reasons(report).keys() == {"a", "b"}


def test_a_refusal_on_a_branch_is_a_warning():
    g = Graph()
    checked, plain = g.function("checked", "float32"), g.function("plain", "float32")
    checked.returns(checked.op("EnsureShape", checked.args[0], shape=[3], name="y"))
    plain.returns(plain.op("Neg", plain.args[0]))
    inputs = g.placeholder("p", [], "bool"), [g.placeholder("x", [3])]
    g.op("StatelessIf", *inputs, then_branch=checked, else_branch=plain, Tout=["float32"])
    assert findings(in_tfjs(g)) == [("warning", "no-kernel", "y")]


def test_a_refusal_behind_a_switch_is_a_warning():
    g = Graph()
    otherwise, then = g.op("Switch", g.placeholder("x", [3]), g.placeholder("p", [], "bool"))
    g.op("Merge", [otherwise, g.op("EnsureShape", then, shape=[3], name="y")])
    assert findings(in_tfjs(g)) == [("warning", "no-kernel", "y")]


def test_the_recording_is_written_as_it_is_read():
    assert list(recording().lines()) == catalogue.read_lines(FILE)


def resampled(size, scale):
    """Zeros of a length that ``scale`` works out from that of the input."""
    g = Graph()
    length = scale(g, g.op("Shape", g.placeholder("x", [size])))
    g.op("Fill", g.op("Cast", length, DstT="int32", name="length"), g.const(0.0), name="y")
    return g


def in_int64(g, n):
    product = g.op("Mul", g.op("Cast", n, DstT="int64"), g.const(16000, "int64"), name="product")
    return g.op("FloorDiv", product, g.const(44100, "int64"))


def in_float64(g, n):
    return g.op("Mul", g.op("Cast", n, DstT="float64"), g.op("Cast", g.const(0.5), DstT="float64"))


def test_a_size_in_int64_must_fit_int32():
    g = resampled(None, in_int64)
    assert "batch <= 134217" in contract(in_tfjs(g)).conditions
    assert "batch <= 134217" not in contract(g.analyze()).conditions


@pytest.mark.parametrize(
    ("g", "node"), [(resampled(200_000, in_int64), "product"), (resampled(10, in_float64), "length")]
)
def test_a_size_that_may_differ_in_32_bits_is_not_promised(g, node):
    report = in_tfjs(g)
    assert node in reasons(report)
    assert str(contract(report).outputs["y:0"].shape) == "[...]"
    assert contract(g.analyze()).outputs["y:0"].shape.static


def test_an_index_in_int64_must_not_wrap_on_the_way():
    g = Graph()
    scaled = g.op("Mul", g.placeholder("ids", [3], "int64"), g.const(2**20, "int64"))
    index = g.op("FloorDiv", scaled, g.const(2**30, "int64"))
    g.op("GatherV2", g.placeholder("table", [50]), index, g.const(0))
    assert contract(g.analyze()).inputs["ids:0"].range == (0, 51199)
    assert contract(in_tfjs(g)).inputs["ids:0"].range == (0, 2047)
