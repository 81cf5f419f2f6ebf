import pytest

import shapelint
from tests.checks.models import info, meta_graph, saved_model
from tests.graphs import Graph, findings


def recorded(*shapes):
    return {"_output_shapes": ("list(shape)", shapes)}


def chain(declared, *records):
    g = Graph()
    x = g.placeholder("x", declared)
    for index, record in enumerate(records):
        x = g.op("Neg", x, name=f"n{index}", **recorded(record))
    return g


def test_a_record_may_know_more_or_less():
    assert findings(chain([None, 3], [128, 3], [None, None], None).analyze()) == []


def test_a_contradiction_is_one_error_however_far_it_spreads():
    assert findings(chain([2, 3], [2, 3], [2, 4], [2, 4], [2, 4]).analyze()) == [("error", "recorded-shape", "n1")]


def test_too_few_shapes_are_refused_and_too_many_are_not():
    g = Graph()
    g.const(1, name="few", **recorded())
    g.const(1, name="many", **recorded([], [3]))
    assert findings(g.analyze()) == [("error", "recorded-shape", "few")]


def test_records_are_judged_against_the_graph_as_saved():
    assert chain([128, 3], [128, 3]).analyze(inputs={"x": [1, 3]}).ok
    assert findings(chain([None, 3], [128, 3]).analyze(inputs={"x": [1, 3]})) == []
    assert not chain([128, 3], [128, 4]).analyze(inputs={"x": [128, "width"]}).ok


def test_a_wrong_shape_that_tensorflow_itself_records_is_let_pass():
    g = Graph()
    u = g.op("Svd", g.placeholder("x", [3, 3]), compute_uv=False, **recorded([3], [0], [0]))[1]
    g.op("Neg", u, **recorded([0]))
    assert findings(g.analyze()) == []


def test_a_contradiction_that_tensorflow_cannot_see_is_no_error():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Neg", f.args[0]))
    [y] = g.op("PartitionedCall", [g.placeholder("x", [2])], f=f, Tout=["float32"], name="call", **recorded([3]))
    g.op("Neg", y, **recorded([3]))
    assert findings(g.analyze()) == [("note", "recorded-shape", "call")]


def with_recorded_input(declared, record):
    g = Graph()
    g.op("Neg", g.op("Placeholder", dtype="float32", shape=declared, name="x", **recorded(record)), name="y")
    return g


@pytest.mark.parametrize("declared", [[None, 4], None])
@pytest.mark.parametrize("inputs", [{}, {"x": ["batch", 4]}])
def test_a_narrow_record_on_a_placeholder_limits_the_contract(declared, inputs):
    report = with_recorded_input(declared, [1, 4]).analyze(inputs=inputs)
    assert findings(report) == [("warning", "recorded-shape", "x")]
    contract = report.contracts["graph"]
    assert (list(contract.inputs["x:0"].shape), list(contract.outputs["y:0"].shape)) == ([1, 4], [1, 4])
    assert not contract.unproved


@pytest.mark.parametrize("record", [[None, 4], [None, None], None])
def test_a_record_that_is_as_wide_as_the_placeholder_is_fine(record):
    report = with_recorded_input([None, 4], record).analyze()
    assert findings(report) == []
    assert str(report.contracts["graph"].inputs["x:0"].shape) == "[batch, 4]"


def test_nothing_is_promised_for_a_size_that_the_record_refuses():
    g = with_recorded_input([None, 4], [1, 4])
    assert [each.node for each in g.analyze(inputs={"x": [8, 4]}).contracts["graph"].unproved] == ["x"]
    assert findings(g.analyze(feeds={"x": [8, 4]})) == [("error", "recorded-shape", "x")]
    assert g.analyze(feeds={"x": [1, 4]}).ok


@pytest.mark.parametrize(("promised", "expected"), [([1, 4], []), ([-1, 4], [("warning", "recorded-shape", "x")])])
def test_a_signature_may_state_the_narrower_shape(promised, expected):
    sides = {"x": info("x:0", shape=promised)}, {"y": "y:0"}
    report = shapelint.analyze(saved_model(meta_graph(with_recorded_input([None, 4], [1, 4]), serving_default=sides)))
    assert findings(report) == expected
    assert list(report.contracts["serving_default"].inputs["x"].shape) == [1, 4]
