import json

import pytest

import shapelint
from shapelint.proto import message_class
from shapelint.report.recording import shapes_to_record
from tests.graphs import Graph


def spelt(tensors):
    return {name: str(tensor) for name, tensor in tensors.items()}


def two_heads():
    g = Graph()
    g.op("Relu", g.placeholder("x", [None, 3]), name="logits")
    g.op("MatMul", g.placeholder("y", [2, None]), g.const(0.0, shape=[4, 1], name="w"), name="other")
    return g


def test_the_interface_of_a_bare_graph():
    report = two_heads().analyze()
    assert spelt(report.inputs) == {"x:0": "float32[x_0, 3]", "y:0": "float32[2, y_1]"}
    assert spelt(report.outputs) == {"logits:0": "float32[x_0, 3]", "other:0": "float32[2, 1]"}
    assert [(each.condition, each.node) for each in report.requirements] == [("y_1 == 4", "other")]
    assert json.loads(json.dumps(report.to_dict())) == report.to_dict()


def test_outputs_limit_every_part():
    report = two_heads().analyze(outputs=["logits"])
    assert (list(report.tensors), list(report.inputs), list(report.outputs)) == (
        ["x:0", "logits:0"],
        ["x:0"],
        ["logits:0"],
    )
    assert not report.requirements
    with pytest.raises(KeyError, match="do not need it"):
        report["other"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("logit", "did you mean 'logits'"), ("logits:1", "has 1 output"), ("^logits", "no tensor"), ("", "no tensor")],
)
def test_a_missing_tensor_is_explained(name, message):
    with pytest.raises(KeyError, match=message):
        two_heads().analyze()[name]


def test_signatures_have_inferred_types():
    meta = message_class("MetaGraphDef")(graph_def=two_heads().proto)
    meta.signature_def["predict"].inputs["features"].name = "x:0"
    meta.signature_def["predict"].outputs["scores"].name = "logits:0"
    meta.signature_def["predict"].outputs["gone"].name = "gone:0"
    report = shapelint.analyze(meta, inputs={"features": ["n", 3]})
    assert spelt(report.signatures["predict"].outputs) == {"gone": "?[...]", "scores": "float32[n, 3]"}
    assert (list(report.inputs), list(report.outputs)) == (["x:0"], ["logits:0"])


def test_a_body_covers_all_its_calls():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Relu", f.args[0], name="relu"))
    for name, shape in (("a", [2, 3]), ("b", [5, 3])):
        g.op("PartitionedCall", [g.placeholder(name, shape)], f=f, Tout=["float32"], name=f"call_{name}")
    assert spelt(g.analyze().functions["f"]) == {"arg0": "float32[?, 3]", "relu:0": "float32[?, 3]"}
    assert spelt(g.analyze(outputs=["call_b"]).functions["f"])["relu:0"] == "float32[5, 3]"


def test_a_size_that_depends_on_data_has_no_name_in_a_body():
    g = Graph()
    f = g.function("f", "bool")
    f.returns(f.op("Where", f.args[0], name="where"))
    g.op("PartitionedCall", [g.placeholder("x", [4], "bool")], f=f, Tout=["int64"])
    assert str(g.analyze().functions["f"]["where:0"]) == "int64[?, 1]"


def test_nothing_is_recorded_that_the_importer_would_misjudge():
    g = Graph()
    values, _, _ = g.op("Svd", g.placeholder("x", [3, 4]), compute_uv=False)
    g.op("Neg", values, name="negated")
    shapes = shapes_to_record(g.analyze())
    assert (str(shapes[None, "x"]), str(shapes[None, "negated"])) == ("[[3, 4]]", "[[...]]")
