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


def test_what_is_unproved_is_not_checked(send):
    status, out, _ = send(signature_name="decode", inputs={"b64": "/w=="})
    assert (status, "not checked: whether the request fails at 'image'" in out) == (0, True)


@pytest.mark.parametrize("body", [{}, {"inputs": 1, "instances": [1]}, {"instances": []}, {"inputs": {"b64": "*"}}])
def test_a_malformed_body_is_wrong_usage(send, body):
    status, _, errors = send(**body)
    assert (status, "body.json" in errors) == (2, True)


def test_markdown_has_a_table_for_each_side(send, command):
    status, out, _ = command("infer model --format markdown")
    assert status == 0
    assert "| `ids` | `int32[batch]` | from 0 to 2 | yes |" in out
    assert "| `y` | `float32[batch, 2]` |" in out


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
