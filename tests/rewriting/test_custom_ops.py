"""Custom ops that call functions and keep things in resources."""

import pytest

from shapelint import DeclarationError, Registry, Shape, TensorType
from shapelint.testing import assert_fails, assert_infers, assert_stores
from tests.graphs import Graph, findings, shape


@pytest.fixture
def registry():
    registry = Registry()
    registry.op("MapRows").input("x: float").output("y: float").attr("f: func")
    registry.op("Cache").output("cache: resource").stateful()
    registry.op("CachePut").input("cache: resource").input("x: float").stateful()
    registry.op("CacheGet").input("cache: resource").output("x: float").stateful()

    @registry.shape_fn("MapRows")
    def map_rows(c):
        x = c.input("x", min_rank=1)
        (row,) = c.call("f", [TensorType(c.tensor("x").dtype, x[1:])])
        return x[:1] + row.shape

    registry.shape_fn("Cache")(lambda c: c.resource("cache"))
    registry.shape_fn("CachePut")(lambda c: c.store("cache", "cache", [c.tensor("x")]))
    registry.shape_fn("CacheGet")(lambda c: c.load("cache", "cache"))
    return registry


def test_a_function_attr_is_inferred_for_the_call(registry):
    g = Graph(registry)
    f = g.function("f", "float32")
    f.returns(f.op("Reshape", f.args[0], f.const([2, 3]), name="halves"))
    g.op("MapRows", g.placeholder("x", [None, None]), f=f, name="y")
    assert shape(g.analyze(), "y") == "[x_0, 2, 3]"
    assert findings(g.analyze(inputs={"x": [1, 5]})) == [("error", "shape-mismatch", "halves")]


def test_a_load_covers_every_store(registry):
    g = Graph(registry)
    cache = g.op("Cache")
    g.op("CacheGet", cache, name="got")
    for rows in (2, 4):
        g.op("CachePut", cache, g.placeholder(f"x{rows}", [rows, 3]))
    assert shape(g.analyze(), "got") == "[?, 3]"


def test_tests_state_functions(registry):
    assert_infers("MapRows", "[n,6]", "[n,2,3]", registry=registry, f="[6] -> [2,3]")
    with pytest.raises(AssertionError, match=r"calls '\[5\] -> \[2\]' with float32\[6\]"):
        assert_infers("MapRows", "[n,6]", "[n,2]", registry=registry, f="[5] -> [2]")


def test_tests_state_handles(registry):
    assert_infers("Cache", "", "resource<cache>", registry=registry)
    assert_infers("CacheGet", "resource<cache: float32[n,3]>", "[n,3]", registry=registry)
    assert_stores("CachePut", "resource<cache>; [2,3]", "float32[2,3]", registry=registry)
    assert_fails("CacheGet", "resource<queue>", "handle-mismatch", registry=registry)
    with pytest.raises(AssertionError, match=r"stores float32\[2, 3\]"):
        assert_stores("CachePut", "resource<cache>; [2,3]", "[3,2]", registry=registry)
    with pytest.raises(AssertionError, match="<cache>"):
        assert_infers("Cache", "", "resource<queue>", registry=registry)


@pytest.mark.parametrize(("op", "advice"), [("Conv2d", "did you mean .Conv2D"), ("Frobnicate", "declare it")])
def test_a_shape_function_needs_its_op(op, advice):
    registry = Registry()
    registry.shape_fn(op)(lambda c: Shape())
    with pytest.raises(DeclarationError, match=advice):
        Graph(registry).analyze()


def test_a_shape_function_may_come_before_its_op():
    registry = Registry()
    registry.shape_fn("Seven")(lambda c: Shape(7))
    registry.op("Seven").output("y: float")
    g = Graph(registry)
    g.op("Seven", name="y")
    assert shape(g.analyze(), "y") == "[7]"


def test_an_op_of_a_known_library_takes_a_shape_function():
    registry = Registry()
    registry.shape_fn("CaseFoldUTF8")(lambda c: Shape(7))
    g = Graph(registry)
    g.nodes.add(name="y", op="CaseFoldUTF8", input=[g.placeholder("x", [None], "string").name])
    assert shape(g.analyze(), "y") == "[7]"
