import gc
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from shapelint import Registry, ShapeRefiner, UsageError, analyze
from tests.graphs import Graph, findings, shape
from tools import synthetic


def source(op, *dims):
    g = Graph()
    g.op(op, name="x", dtype="float32", shape=dims)
    return g.nodes[0]


def unary(name, op, operand):
    return f'name: "{name}" op: "{op}" input: "{operand}" attr {{ key: "T" value {{ type: DT_FLOAT }} }}'


@pytest.fixture
def refiner():
    refiner = ShapeRefiner()
    for node in (source("Placeholder", None, 3), unary("a", "Relu", "x"), unary("b", "Neg", "a")):
        refiner.add_node(node)
    refiner.propagate()
    return refiner


def test_a_node_is_inferred_when_it_is_added(refiner):
    assert shape(refiner, "b") == "[x_0, 3]"
    assert refiner.edges("a") == [("x", 0, "a", 0), ("a", 0, "b", 0)]


def test_set_shape_reaches_consumers_on_propagation(refiner):
    refiner.set_shape("x", ["batch", None])
    assert shape(refiner, "b") == "[x_0, 3]"
    assert refiner.propagate() == ["x", "a", "b"]
    assert shape(refiner, "b") == shape(refiner.report(), "b") == "[batch, 3]"


def test_update_node_merges(refiner):
    refiner.set_shape("x", [8, None])
    assert [refiner.update_node("a"), refiner.update_node("a")] == [True, False]
    assert (shape(refiner, "a"), shape(refiner, "b")) == ("[8, 3]", "[x_0, 3]")


def test_update_node_relaxes_handle_data():
    refiner = ShapeRefiner()
    refiner.add_node(source("VarHandleOp", 2, 3))
    refiner.add_node('name: "read" op: "ReadVariableOp" input: "x" attr { key: "dtype" value { type: DT_FLOAT } }')
    refiner.replace_node(source("VarHandleOp", 4, 3))
    assert [refiner.update_node("read", relax=True), refiner.update_node("read", relax=True)] == [True, False]
    assert shape(refiner, "read") == "[?, 3]"


@pytest.mark.parametrize(
    "update",
    [
        lambda r: r.set_shape("a", [None, 4]),
        lambda r: r.set_shape("a:1", [1]),
        lambda r: r.set_shape("a", ["not a name", 3]),
        lambda r: r.add_node(unary("a", "Neg", "x")),
        lambda r: r.add_node("nmae: 'c'"),
        lambda r: r.add_node(42),
        lambda r: r.replace_node(unary("c", "Neg", "x")),
        lambda r: r.remove_node("c"),
        lambda r: r.update_node("a"),
    ],
)
def test_a_failed_update_changes_nothing(refiner, update):
    refiner.replace_node(source("Placeholder", 5, 5))
    before = [(name, refiner.node(name), refiner[name]) for name in refiner]
    with pytest.raises(UsageError):
        update(refiner)
    assert [(name, refiner.node(name), refiner[name]) for name in refiner] == before
    assert refiner.propagate() == ["x", "a", "b"]


def test_an_input_may_be_missing_for_a_while(refiner):
    refiner.remove_node("a")
    assert findings(refiner.report()) == [("error", "missing-input", "b")]
    refiner.add_node(unary("a", "Tanh", "x"))
    refiner.propagate()
    assert (shape(refiner, "b"), refiner.report().ok) == ("[x_0, 3]", True)


def test_work_follows_what_changes():
    registry, calls = Registry(), []
    registry.shape_fn("Relu")(lambda c: calls.append(c.fresh()) or c.input(0))  # a new size defeats the memo
    refiner = ShapeRefiner(synthetic.chain(2000), registry=registry)
    calls.clear()
    refiner.add_node(unary("inserted", "Neg", "n999"))
    refiner.replace_node(unary("n1000", "Relu", "inserted"))
    refiner.set_shape("n1990", [4, 8])
    assert refiner.propagate() == ["inserted", *(f"n{index}" for index in range(1990, 2000))]
    assert len(calls) <= 12


def named(index):
    return analyze(synthetic.doubling_calls(3), inputs={"x": [f"n{index}"]}).to_dict()


def test_analyses_in_threads_agree_and_print_nothing(capfd):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(named, range(40))) == list(map(named, range(40)))
    assert capfd.readouterr() == ("", "")
    assert gc.isenabled()


def test_nothing_but_bounded_caches_outlives_an_analysis():
    graph = synthetic.chain(200)

    def retained(count):
        for index in range(count):
            analyze(graph, inputs={"n0": [count * 1000 + index, 8]}).to_dict()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = retained(2)
        assert retained(30) - before < 20_000
    finally:
        tracemalloc.stop()
