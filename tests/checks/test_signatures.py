import pytest

from shapelint import UsageError, analyze
from tests.checks.models import info, meta_graph, saved_model, shape_proto
from tests.graphs import Graph, findings, shape


@pytest.fixture
def g():
    g = Graph()
    g.op("Neg", g.placeholder("serving_image", [None, 3]), name="y")
    g.placeholder("spare", [None, 3])
    return g


def serving(g, x="serving_image:0", y="y:0"):
    return saved_model(meta_graph(g, serving_default=({"image": x}, {"scores": y})))


def test_an_input_size_is_named_after_the_signatures_input(g):
    report = analyze(serving(g, info("serving_image:0", shape=[-1, 3]), info("y:0", shape=[-1, 3])))
    assert (findings(report), shape(report, "y")) == ([], "[image_0, 3]")


@pytest.mark.parametrize(
    ("tensors", "severity", "code"),
    [
        ({"x": "gone:0"}, "error", "signature-mismatch"),
        ({"y": "gone:0"}, "error", "signature-mismatch"),
        ({"y": "y:1"}, "error", "signature-mismatch"),
        ({"x": info("serving_image:0", "int64")}, "error", "signature-mismatch"),
        ({"x": info("serving_image:0", shape=[-1, 4])}, "error", "signature-mismatch"),
        ({"y": info("y:0", "int64")}, "warning", "signature-mismatch"),
        ({"y": info("y:0", shape=[3])}, "warning", "signature-mismatch"),
        ({"x": "spare:0"}, "error", "unfed-input"),
    ],
)
def test_faulty_signatures(g, tensors, severity, code):
    assert findings(analyze(serving(g, **tensors))) == [(severity, code, "serving_default")]


def test_a_shape_that_the_user_overrode_is_not_held_against_the_signature(g):
    model = serving(g, info("serving_image:0", shape=[-1, 3]), info("y:0", shape=[-1, 3]))
    assert findings(analyze(model, inputs={"image": [1, 5]})) == [("note", "input-override", "serving_image")]


def test_sparse_and_composite_tensors(g):
    for name, dims, dtype in (("i", [None, 2], "int64"), ("v", [None], "float32"), ("d", [2], "int64")):
        g.placeholder(name, dims, dtype)
    names = {"indices_tensor_name": "i:0", "values_tensor_name": "v:0", "dense_shape_tensor_name": "d:0"}

    def model(dims, dtype):
        sparse = {"coo_sparse": names, "dtype": 1, "tensor_shape": shape_proto(dims)}
        return serving(g, sparse, {"composite_tensor": {"components": [info("v:0"), info("d:0", dtype)]}})

    assert findings(analyze(model([-1, 9], "int64"))) == []
    assert "image.indices" in analyze(model([9], "int64")).diagnostics[0].message
    assert "scores.1" in analyze(model([-1, 9], "int32")).diagnostics[0].message


def test_a_constant_that_a_signature_feeds_loses_its_value():
    g = Graph()
    g.op("Fill", g.const([2, 3], name="dims"), g.const(0.0), name="y")
    assert shape(g.analyze(), "y") == "[2, 3]"
    assert analyze(serving(g, "dims:0"))["y"].shape.static is None


def test_a_signatures_name_comes_before_a_nodes(g):
    g.placeholder("image", [None])
    report = analyze(serving(g), inputs={"image": ["batch", 3], "image:0": [7]})
    assert (shape(report, "y"), shape(report, "image")) == ("[batch, 3]", "[7]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {"imag": [1]}}, "did you mean 'image'.*its inputs are 'image'"),
        ({"inputs": {"y:1": [1]}}, "no tensor 'y:1'.*has 'y:0'"),
        ({"inputs": {"image": [1, 3], "serving_image": [2, 3]}}, "two different shapes"),
        ({"inputs": {"image": ["a b"]}}, "cannot name a size"),
        ({"inputs": ["image"]}, "must map names to shapes"),
        ({"outputs": ["z"]}, "its outputs are 'scores'"),
        ({"outputs": ["y:2"]}, "no tensor 'y:2'"),
        ({"signature": "predict"}, "has 'serving_default'"),
        ({"tags": ["train"]}, "has 'serve'"),
    ],
)
def test_a_name_that_matches_nothing_is_refused_with_those_that_do(g, arguments, message):
    with pytest.raises(UsageError, match=message):
        analyze(serving(g), **arguments)


def test_one_signature_can_be_checked_alone(g):
    x = g.const([[1.0, 2.0]])
    g.op("MatMul", x, x, name="broken")
    model = saved_model(meta_graph(g, good=({"x": "serving_image"}, {"y": "y"}), bad=({}, {"y": "broken"})))
    assert analyze(model, signature="good").ok
    assert not analyze(model, signature="bad").ok


def test_asking_for_outputs_sets_the_signatures_aside(g):
    assert analyze(serving(g, y="gone:0"), outputs=["y"]).ok


def test_every_meta_graph_is_checked_and_the_serving_one_is_shown(g):
    training = Graph()
    training.const(1, name="y", device="/gpu0")
    model = saved_model(meta_graph(training, ["train", "gpu"]), meta_graph(g))
    report = analyze(model)
    assert shape(report, "y") == "[serving_image_0, 3]"
    assert "tagged 'train,gpu'" in report.diagnostics[0].message
    assert analyze(model, tags=["serve"]).ok
    assert shape(analyze(model, tags=["gpu", "train"]), "y") == "[]"


def test_an_init_op_that_is_gone(g):
    meta = meta_graph(g, __saved_model_init_op=({}, {"__saved_model_init_op": "gone"}))
    assert findings(analyze(saved_model(meta))) == [("error", "missing-input", None)]


def test_signatures_that_share_a_trunk_are_each_judged_by_their_own_feeds(g):
    trunk = g.op("Neg", g.op("Neg", g.placeholder("x"), name="middle"), name="trunk")
    g.op("AddV2", trunk, g.placeholder("extra"), name="sum")
    g.op("Neg", trunk, name="ordered", after=["spare"])
    signatures = {
        "whole": ({"a": "x:0"}, {"y": "trunk:0"}),
        "cut": ({"a": "middle:0", "b": "extra:0"}, {"y": "sum:0"}),
        "short": ({"a": "middle:0", "b": "spare:0"}, {"y": "sum:0"}),
        "ordered": ({"a": "x:0"}, {"y": "ordered:0"}),
    }
    ordered, short = analyze(saved_model(meta_graph(g, **signatures))).diagnostics
    assert (ordered.node, short.node) == ("ordered", "short")
    assert "placeholder 'spare'," in ordered.message
    assert "placeholder 'extra'," in short.message
    assert short.hints == ("it feeds 'spare:0', which no output needs",)
