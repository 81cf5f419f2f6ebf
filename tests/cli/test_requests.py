"""``check --request`` and ``infer --format markdown``."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from shapelint.render import markdown
from tests.checks.models import meta_graph
from tests.cli.trees import lay
from tests.compatibility.models import graph_file
from tests.graphs import Graph


@pytest.fixture
def send(command):
    g = Graph()
    g.op("GatherV2", g.const(0.5, shape=[3, 2]), g.placeholder("ids", [None], "int32"), g.const(0), name="y")
    g.op("DecodeJpeg", g.placeholder("text", [], "string"), name="image")
    g.op("Neg", g.placeholder("w", [None, 2]), name="z")
    signatures = {
        "serving_default": ({"ids": "ids:0"}, {"y": "y:0"}),
        "two": ({"ids": "ids:0", "w": "w:0"}, {"y": "y:0", "z": "z:0"}),
        "decode": ({"text": "text:0"}, {"image": "image:0"}),
    }
    lay(graph_file("model", meta_graph(g, **signatures)))

    def run(**body):
        Path("body.json").write_text(json.dumps(body))
        return command("check model --request body.json")

    return run


def test_both_forms_with_and_without_names(send):
    assert send(instances=[0, 2])[0] == send(inputs=[0, 2])[0] == send(inputs={"ids": [1]})[0] == 0
    assert send(signature_name="two", instances=[{"ids": 0, "w": [1, 2]}, {"ids": 1, "w": [1, 2.5]}])[0] == 0


@pytest.mark.parametrize(
    "body, message",
    [
        ({"instances": [0, 3]}, "input 'ids' holds 3, but its greatest value may be 2"),
        ({"instances": [{"b64": "YQ=="}]}, "input 'ids' holds a string, and must be int32"),
        ({"signature_name": "three", "inputs": [0]}, "there is no signature 'three'"),
        ({"signature_name": "two", "inputs": [0]}, "the request names no input"),
        ({"signature_name": "two", "instances": [{"ids": 0, "w": [1, 2]}, {"ids": 0}]}, "instance 1 does not have"),
    ],
)
def test_a_refused_request(send, body, message):
    status, out, _ = send(**body)
    assert (status, f"error[refused-request]: {message}" in out) == (1, True)


def test_filters_apply_to_a_refused_request(send, command):
    assert send(instances=[3])[0] == 1
    assert command("check model --request body.json --ignore refused-request")[0] == 0


def test_what_is_unproved_is_not_checked(send):
    status, out, _ = send(signature_name="decode", inputs={"b64": "/w=="})
    assert (status, "not checked: whether the request fails at 'image'" in out) == (0, True)


@pytest.mark.parametrize("body", [{}, {"inputs": 1, "instances": [1]}, {"instances": []}, {"inputs": {"b64": "*"}}])
def test_a_malformed_body_is_wrong_usage(send, body):
    status, _, errors = send(**body)
    assert (status, "body.json" in errors) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_is_read_as_windows_saves_it(send, command, encoding):
    Path("body.json").write_text('{\n"instances": [0, 3]\n}\n', encoding, newline="\r\n")
    status, out, _ = command("check model --request body.json")
    assert (status, "input 'ids' holds 3" in out) == (1, True)


def test_an_input_that_is_given_twice_is_wrong_usage(send, command):
    Path("body.json").write_text('{"inputs": {"ids": [3], "ids": [0]}}')
    status, _, errors = command("check model --request body.json")
    assert (status, "the key 'ids' more than once" in errors) == (2, True)


def test_markdown_has_a_table_for_each_side(send, command):
    status, out, _ = command("infer model --format markdown")
    assert status == 0
    assert "| `ids` | `int32[batch]` | from 0 to 2 | yes |" in out
    assert "| `y` | `float32[batch, 2]` |" in out
    assert "runtime" not in out
    assert "This holds for the runtime `xla`." in command("infer model --format markdown --runtime xla")[1]


@pytest.mark.parametrize("name", ["a|b", "`a` *b*", "<img src=x>", "[a](b)", "a\\|b", "_a_", "&amp;", "www.a.example"])
def test_markdown_keeps_names_as_text(name):
    tensor = {"dtype": "string", "shape": [], "vocabulary": {"size": 1, "keys": [name]}}
    unproved = [{"node": name, "reason": name}]
    contract = {"inputs": {name: tensor}, "outputs": {name: tensor}, "conditions": [], "unproved": unproved}
    tokens = MarkdownIt().enable("table").parse(markdown.render({name: contract}))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} <= {"text", "code_inline"}
    texts = ["".join(child.content for child in children) for children in inline]
    assert texts.count(name) == 3
    assert f"{name}: {name}" in texts


@pytest.fixture
def twins():
    """As Keras 3 exports a model: two signatures, each with its own nodes, that want an even size."""
    g = Graph()
    for name in ("a", "b"):
        g.op("Split", g.const(0), g.placeholder(f"{name}_x", [None, 3]), num_split=2, name=f"{name}_y")
    g.op("Identity", g.op("VariableV2", dtype="float32", shape=[], name="v"), name="v/read")
    return meta_graph(g, serve=({"x": "a_x:0"}, {"y": "a_y:0"}), serving_default=({"x": "b_x:0"}, {"y": "b_y:0"}))


def test_twin_signatures_are_reported_once(twins, command):
    lay(graph_file("model", twins))
    assert command("check model --feed x=2,4")[1].count("error[") == 1
    out = command("check model --feed x=3,3")[1]
    assert (out.count("error["), out.count("2 or 4 for dim 0")) == (1, 1)
    assert "signature serving_default, serve\n" in command("infer model --general")[1]


def test_the_listing_has_what_a_request_runs(twins, command):
    lay(graph_file("model", twins))
    listing = command("infer model")[1]
    assert ("b_y:0" in listing, "a_y:0" in listing, "v/read" in listing) == (True, False, False)
    assert "v/read" in command("infer model --filter *")[1]


def test_a_nearest_size_is_one_that_the_model_takes(command):
    g = Graph()
    g.op("Reshape", g.placeholder("x", [None, 3]), g.const([2, 4]))
    lay({"model.pb": g.proto.SerializeToString()})
    assert "are 4 for dim 1" in command("check model.pb --input x=2,3")[1]
    assert "nearest" not in command("check model.pb --feed x=2,3")[1]
