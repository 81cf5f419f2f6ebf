"""Requests, and shapes for all inputs of a rank."""

import pytest

from shapelint import UsageError, analyze
from tests.checks.models import info, meta_graph
from tests.graphs import Graph, findings


def placeholders(**shapes):
    g = Graph()
    for name, shape in shapes.items():
        g.op("Relu", g.placeholder(name, shape), name=f"{name}_out")
    return g


def found(report):
    return [(each.severity.value, each.code.value, each.message) for each in report.diagnostics]


def test_a_request_that_fits_is_followed():
    report = analyze(placeholders(x=[None, 32]).proto, feeds={"x": [8, None]})
    assert not report.diagnostics
    assert str(report["x_out"].shape) == "[8, 32]"


@pytest.mark.parametrize(("shape", "code"), [([8, 224], "shape-mismatch"), ([8], "rank-mismatch")])
def test_a_request_does_not_override_the_graph(shape, code):
    report = analyze(placeholders(x=[None, 32]).proto, feeds={"x": shape})
    assert found(report) == [("error", code, f"'x' is fed {shape}, but the graph takes [?, 32]")]
    assert str(report["x_out"].shape) == "[x_0, 32]"


def test_a_request_must_fit_the_signature_too():
    model = meta_graph(placeholders(x=None), serving_default=({"image": info("x:0", shape=[-1, 32])}, {"y": "x_out:0"}))
    assert analyze(model, feeds={"image": [1, 32]}).ok
    assert found(analyze(model, feeds={"image": [1, 224]})) == [
        ("error", "shape-mismatch", "'image' is fed [1, 224], but the signature takes [?, 32]")
    ]


def test_a_named_size_where_the_graph_has_a_number_is_a_warning():
    report = analyze(placeholders(x=[1, None]).proto, feeds={"x": ["batch", "n"]})
    assert found(report) == [
        ("warning", "fixed-size", "'x' is fed [batch, n], but the graph takes [1, ?], so it fits only if batch is 1")
    ]
    assert str(report["x_out"].shape) == "[1, n]"


def test_a_wildcard_takes_the_unnamed_inputs_of_its_rank():
    g = placeholders(a=[None, None], b=[None, None], c=[None, None], d=[None], e=None, f=[None] * 3)
    report = analyze(g.proto, inputs={"*": ["n", "s"], "**": ["n"]}, feeds={"c": [2, 3]})
    shapes = [str(each.shape) for each in report.inputs.values()]
    assert shapes == ["[n, s]", "[n, s]", "[2, 3]", "[n]", "[...]", "[f_0, f_1, f_2]"]


def test_a_wildcard_keeps_to_the_signatures_inputs():
    model = meta_graph(placeholders(x=[None], other=[None]), serve=({"ids": "x:0"}, {"y": "x_out:0"}))
    report = analyze(model, inputs={"*": ["n"]})
    assert [str(report[name].shape) for name in ("x", "other")] == ["[n]", "[other_0]"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"*": [1, 2, 3]}}, "no input is declared with that rank"),
        ({"inputs": {"x": [1]}, "feeds": {"x": [1]}}, "both as an input and a feed"),
        ({"feeds": [[1]]}, "feeds must map names to shapes"),
    ],
)
def test_wrong_usage(options, message):
    with pytest.raises(UsageError, match=message):
        analyze(placeholders(x=[None]).proto, **options)


def windowed(op, height=None):
    g = Graph()
    image, window = g.placeholder("image", [None, height, None, 2]), {"strides": [1] * 4, "padding": "VALID"}
    if op == "Conv2D":
        g.op(op, image, g.const(1.0, shape=[5, 5, 2, 3]), name="y", **window)
    else:
        g.op(op, image, ksize=[1, 5, 5, 1], name="y", **window)
    return g


@pytest.mark.parametrize("op", ["AvgPool", "Conv2D"])
def test_a_window_that_is_larger_than_its_input_is_an_error(op):
    error = [("error", "shape-mismatch", "y")]
    assert findings(windowed(op).analyze(feeds={"image": [1, 3, 8, 2]})) == error
    assert findings(windowed(op).analyze(feeds={"image": [1, 4, 8, 2]})) == error
    assert findings(windowed(op, height=4).analyze(feeds={"image": [1, 4, 8, 2]})) == error
    assert findings(windowed(op).analyze(inputs={"image": [1, 4, 8, 2]})) == error


@pytest.mark.parametrize(
    ("build", "dtype", "fed", "result"),
    [
        (lambda g, x: g.op("Range", g.const(0), x, g.const(1), name="y"), "int32", [1], "[_1]"),
        (lambda g, x: g.op("Fill", g.const([2, 3]), x, name="y"), "float32", [1], "[2, 3]"),
        (
            lambda g, x: g.op("BiasAdd", x, g.const([1.0] * 3), data_format="NCHW", name="y"),
            "float32",
            [2, 3],
            "[2, 3]",
        ),
        (lambda g, x: g.op("PlaceholderWithDefault", x, shape=[2], name="y"), "float32", [3], "[?]"),
    ],
)
def test_a_request_does_not_meet_the_checks_that_only_the_importer_makes(build, dtype, fed, result):
    def report(declared):
        g = Graph()
        build(g, g.placeholder("x", declared, dtype))
        return g.analyze(feeds={"x": fed})

    assert (findings(report(None)), str(report(None)["y"].shape)) == ([], result)
    assert [(severity, node) for severity, _, node in findings(report(fed))] == [("error", "y")]
