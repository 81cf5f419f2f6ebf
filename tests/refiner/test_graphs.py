"""Nodes and edges: what is refused, and how the walk carries on."""

import pytest

from shapelint import analyze
from tests.graphs import Graph, findings, shape
from tools import synthetic


def chain():
    g = Graph()
    g.op("Neg", g.op("Relu", g.placeholder("x", [None, 3]), name="a"), name="b")
    return g, g.nodes[1]


def set_inputs(*names):
    def change(node):
        node.input[:] = names

    return change


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (set_inputs("nowhere"), "missing-input"),
        (set_inputs("x", "^nowhere"), "missing-input"),
        (set_inputs("x:1"), "invalid-port"),
        (set_inputs("x", "^x:0"), "invalid-port"),
        (set_inputs("^x", "x"), "input-order"),
        (set_inputs("x", "x"), "input-count"),
        (set_inputs("a"), "cycle"),
        (lambda node: node.ClearField("attr"), "missing-attr"),
        (lambda node: setattr(node.attr["T"], "i", 1), "invalid-attr"),
        (lambda node: setattr(node.attr["T"], "type", 7), "invalid-attr"),
        (lambda node: setattr(node, "op", "Rellu"), "unknown-op"),
        (lambda node: setattr(node, "op", "BatchCholesky"), "removed-op"),
    ],
)
def test_one_fault_gives_one_error(change, code):
    g, node = chain()
    change(node)
    assert findings(g.analyze()) == [("error", code, "a")]


def test_a_size_below_minus_one_is_refused():
    g = Graph()
    g.placeholder("x", [-2])
    assert findings(g.analyze()) == [("error", "invalid-attr", "x")]


def test_a_cycle_is_shown():
    g, node = chain()
    node.input[0] = "b"
    (diagnostic,) = g.analyze().diagnostics
    assert "b -> a -> b" in diagnostic.message


def test_a_duplicate_name_is_an_error():
    g, _ = chain()
    g.placeholder("a", [1])
    assert findings(g.analyze()) == [("error", "duplicate-name", "a")]


def test_independent_faults_are_all_found_and_cause_no_others():
    g = Graph()
    x, y = g.placeholder("x", [2, 3]), g.placeholder("y", [4, 5])
    g.op("MatMul", g.op("MatMul", x, y, name="first"), y)
    g.op("AddV2", x, y, name="second")
    assert findings(g.analyze()) == [("error", "shape-mismatch", "first"), ("error", "shape-mismatch", "second")]


def test_a_reference_may_feed_a_value_but_not_the_reverse():
    g = Graph()
    variable, constant = g.op("VariableV2", dtype="float32", shape=[2]), g.const([1.0, 2.0])
    g.op("Relu", variable)
    g.op("Assign", constant, constant, name="frozen")
    assert findings(g.analyze()) == [("error", "dtype-mismatch", "frozen")]


def test_a_deep_chain_in_reverse_order():
    assert shape(analyze(synthetic.chain(5000)), "n4999") == "[n0_0, 8]"


def test_an_old_scalar_placeholder_has_unknown_rank():
    g = Graph()
    g.placeholder("x", [])
    assert shape(g.analyze(), "x") == "[]"
    g.proto.versions.producer = 21
    assert shape(g.analyze(), "x") == "[...]"


def test_inputs_name_and_override_sizes():
    g, _ = chain()
    assert shape(g.analyze(inputs={"x": ["batch", None]}), "b") == "[batch, 3]"
    report = g.analyze(inputs={"x": [None, 5]})
    assert (shape(report, "b"), findings(report)) == ("[x_0, 5]", [("note", "input-override", "x")])


def test_a_fed_tensor_loses_its_value():
    g = Graph()
    g.op("Fill", g.const([2, 3], name="sizes"), g.const(0.0), name="filled")
    assert shape(g.analyze(), "filled") == "[2, 3]"
    assert shape(g.analyze(inputs={"sizes": None}), "filled") == "[?, ?]"


def test_made_up_names_are_distinct_identifiers():
    g = Graph()
    names = [g.placeholder(name, [None]).name for name in ("a/b", "a_b", "0", "mine")]
    report = g.analyze(inputs={"mine": ["a_b_0"]})
    sizes = {str(report[name].shape[0]) for name in names}
    assert len(sizes) == 4 and all(map(str.isidentifier, sizes))


@pytest.mark.parametrize(
    ("generator", "codes"),
    [
        (synthetic.two_billion_outputs, ["limit-exceeded"]),
        (synthetic.huge_constant, ["huge-tensor"]),
        (synthetic.huge_range_and_tile, ["huge-tensor"]),
        (synthetic.doubling_calls, []),
        (synthetic.recursion, []),
        (synthetic.nested_loops, []),
        (synthetic.multiplied_sizes, ["size-overflow"]),
    ],
)
def test_explosive_graphs_get_an_answer(generator, codes):
    assert [diagnostic.code for diagnostic in analyze(generator()).diagnostics] == codes
