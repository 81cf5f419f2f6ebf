"""Changes to requests that the types and conditions of two contracts do not show."""

import pickle

import pytest

import shapelint
from tests.checks.models import meta_graph, saved_model
from tests.compatibility.test_compare import changes, only_breaking
from tests.graphs import Graph


def scaled(name="temperature"):
    g = Graph()
    scale = g.op("PlaceholderWithDefault", g.const(1.0), shape=[], name=name)
    g.op("RealDiv", g.placeholder("x", [None, 8]), scale, name="y")
    return g


def test_an_input_with_a_default_is_renamed():
    assert changes(scaled().proto, scaled("heat").proto) == [
        ("breaking", "input 'temperature:0' is gone"),
        ("compatible", "input 'heat:0' is new, and has a default"),
    ]


def served(*inputs, defaults=()):
    meta = meta_graph(scaled(), serving_default=({name: f"{name}:0" for name in inputs}, {"y": "y:0"}))
    for name in defaults:
        meta.signature_def["serving_default"].defaults[name].dtype = 1
    return saved_model(meta)


def test_a_default_in_the_signature():
    without, required = served("x"), served("x", "temperature")
    optional = served("x", "temperature", defaults=["temperature"])
    assert shapelint.analyze(optional).to_dict()["contracts"]["serving_default"]["inputs"]["temperature"]["optional"]
    assert changes(without, optional) == [("compatible", "input 'temperature' is new, and has a default")]
    assert only_breaking(without, required).message == "input 'temperature' is new, and must be given"
    assert only_breaking(optional, required).example == {"x": [1, 8]}


def summed(broadcast):
    """The inputs a, b and c are added. Those that are not ``broadcast`` must be equal."""
    g = Graph()
    inputs = {name: g.placeholder(name, [None, 3]) for name in "abc"}
    total = g.op("AddN", [tensor for name, tensor in inputs.items() if name not in broadcast])
    for name in broadcast:
        total = g.op("AddV2", total, inputs[name])
    g.op("Identity", total, name="y")
    return g.proto


def test_sizes_that_were_broadcast_must_now_be_equal():
    found = shapelint.diff(summed("c"), summed(""))
    assert {each.message: each.example for each in found.changes if each.breaking} == {
        "axis 0 of input 'a:0' must now equal axis 0 of input 'c:0', where it could also be 1": {
            "a:0": [1, 3], "b:0": [1, 3], "c:0": [2, 3],
        },
        "axis 0 of input 'c:0' must now equal axis 0 of input 'a:0', where it could also be 1": {
            "a:0": [2, 3], "b:0": [2, 3], "c:0": [1, 3],
        },
    }  # fmt: skip
    assert shapelint.diff(summed("bc"), summed("c")).breaking
    assert changes(summed(""), summed("c")) == changes(summed("c"), summed("bc")) == []


def best(k, threshold=0.0, last="Identity"):
    g = Graph()
    x = g.placeholder("x", [None])
    kept = g.op("GatherNd", x, g.op("Where", g.op("Greater", x, g.const(threshold))))
    g.op(last, g.op("Sum", g.op("TopKV2", kept, g.const(k), name="best")[0], g.const(0)), name="y")
    return shapelint.analyze(g.proto)


def test_an_unproved_node_needs_more():
    grown = "more requests may now fail at 'best': the data must give _1 >= 9; before, the data must give _1 >= 5"
    assert ("warning", grown) in changes(best(5), best(9))
    assert not [message for _, message in changes(best(9), best(5)) if "fail" in message]


def test_an_unproved_node_is_compared_only_if_all_that_leads_to_it_is_the_same():
    assert str(shapelint.diff(best(5), best(5, last="Relu"))) == "no changes in 1 model"
    found = shapelint.diff(best(5), best(5, threshold=0.5))
    assert (found.changes, [each.part for each in found.not_compared]) == ((), ["which requests fail at 'best'"])


def test_what_a_function_is_given_counts_for_its_unproved_nodes():
    def checked(limit):
        g = Graph()
        f = g.function("check", "float32", "float32")
        f.op("Assert", f.op("Less", *f.args), [f.args[0]], name="check")
        f.returns(f.op("Identity", f.args[0], after=["check"]))
        computed = g.op("Exp", g.placeholder("x", []))
        g.op("StatefulPartitionedCall", [computed, g.const(limit)], f=f, Tout=["float32"], name="y")
        return g.proto

    assert shapelint.diff(checked(255.0), checked(255.0)).not_compared == ()
    assert [each.part for each in shapelint.diff(checked(255.0), checked(1.0)).not_compared] == [
        "which requests fail at 'check'"
    ]


def test_a_new_warning_is_a_change():
    def with_dropout(is_on):
        g = Graph()
        x = g.placeholder("x", [None, 8])
        if is_on:
            noise = g.op("RandomUniform", g.op("Shape", x), dtype="float32")
            x = g.op(
                "Mul",
                g.op("Mul", x, g.const(2.0)),
                g.op("Cast", g.op("GreaterEqual", noise, g.const(0.5)), DstT="float32"),
            )
        g.op("Identity", x, name="y")
        return saved_model(meta_graph(g, serving_default=({"x": "x:0"}, {"y": "y:0"})))

    ((impact, message),) = changes(with_dropout(False), with_dropout(True))
    assert (impact, message.startswith("there is a new warning [training-mode]")) == ("warning", True)
    assert changes(with_dropout(True), with_dropout(True)) == []
    assert [impact for impact, _ in changes(with_dropout(True), with_dropout(False))] == ["compatible"]


def test_a_part_that_is_opaque_in_both_is_not_compared():
    g = Graph()
    g.placeholder("x", [None])
    g.proto.node.add(name="y", op="Mine", input=["x"])
    found = shapelint.diff(g.proto, g.proto)
    assert [each.part for each in found.not_compared] == ["1 Mine node (the op has no shape function)"]
    assert str(found).endswith("\n1 part not compared in 1 model")


def taking(*shape):
    g = Graph()
    g.op("Relu", g.placeholder("x", list(shape)), name="y")
    return g.proto


@pytest.mark.parametrize(("given", "example"), [(["batch", 4], [2, 4]), ([8, 4], [8, 4]), ([1, 4], None)])
def test_a_given_shape_does_not_hide_what_the_model_declares(given, example):
    found = shapelint.diff(taking(None, 4), taking(1, 4), inputs={"x": given})
    assert [each.example["x:0"] for each in found.changes if each.breaking] == ([example] if example else [])
    assert shapelint.diff(taking(1, 4), taking(1, 4), inputs={"x": given}).changes == ()


def test_a_report_that_was_pickled_is_compared_by_what_it_has():
    old = pickle.loads(pickle.dumps(shapelint.analyze(taking(None, 4))))
    assert only_breaking(old, taking(1, 4)).example == {"x:0": [2, 4]}
