import pickle

import pytest

from shapelint.tracing import origins
from tests.graphs import Graph, findings


def only(graph, **options):
    (diagnostic,) = graph.analyze(**options).diagnostics
    return diagnostic


def sides(diagnostic):
    return [(str(side.size), side.input, side.part, side.origin.node) for side in diagnostic.sides]


def weights(body, *shape, name="w"):
    return body.const(0.0, shape=shape, name=name)


def dense(g, rows=5):
    f = g.function("dense", "float32")
    return f.returns(f.op("MatMul", f.args[0], weights(f, rows, 2), name="product"))


def call(body, function, x, name=None):
    return body.op("PartitionedCall", [x], f=function, Tout=["float32"], name=name)[0]


def test_a_fault_in_nested_calls_has_its_inputs_call_path_and_origins():
    g = Graph()
    outer = g.function("outer", "float32")
    outer.returns(call(outer, dense(g), outer.op("Relu", outer.args[0]), "inner_call"))
    call(g, outer, g.placeholder("x", [None, 6]), "outer_call")
    found = only(g)
    assert (found.node, found.function, found.op) == ("product", "dense", "MatMul")
    assert [(each.name, each.tensor, str(each.type)) for each in found.inputs] == [
        ("a", "arg0", "float32[x_0, 6]"),
        ("b", "w:0", "float32[5, 2]"),
    ]
    assert [(each.node, each.function) for each in found.call_path] == [("outer_call", None), ("inner_call", "outer")]
    assert sides(found) == [("6", "a", "dim 1", "x"), ("5", "b", "dim 0", "w")]
    assert pickle.loads(pickle.dumps(found)) == found


def test_a_size_is_traced_into_the_function_that_returns_it():
    g = Graph()
    g.op("MatMul", call(g, dense(g), g.placeholder("x", [2, 5])), weights(g, 7, 3, name="head"))
    assert [(side.origin.node, side.origin.function) for side in only(g).sides] == [("w", "dense"), ("head", None)]


def test_equal_numbers_are_not_confused():
    g = Graph()
    hidden = g.op("MatMul", g.placeholder("x", [4, 4]), weights(g, 4, 4, name="first"))
    g.op("MatMul", hidden, weights(g, 9, 9))
    assert sides(only(g)) == [("4", "a", "dim 1", "first"), ("9", "b", "dim 0", "w")]


def test_a_size_is_traced_through_values_and_variables():
    g = Graph()
    sizes = g.op("Pack", [g.const(2), g.const(6, name="width")])
    variable = g.op("VarHandleOp", dtype="float32", shape=[5, 3], name="kernel")
    g.op("MatMul", g.op("Fill", sizes, g.const(0.0)), g.op("ReadVariableOp", variable, dtype="float32"))
    assert [side.origin.node for side in only(g).sides] == ["width", "kernel"]


def test_a_wrong_rank_is_traced_to_the_node_that_changed_it():
    g = Graph()
    summed = g.op("Sum", g.placeholder("x", [2, 4]), g.const(0), name="sum")
    g.op("MatMul", g.op("Relu", summed), weights(g, 4, 2))
    assert sides(only(g)) == [("1", "a", "rank", "sum")]


def test_many_calls_give_one_diagnostic_at_the_highest_severity():
    g = Graph()
    f = dense(g)
    unsure = g.placeholder("p", [], "bool")
    same = g.function("same", "float32")
    branches = {"then_branch": f, "else_branch": same.returns(same.args[0])}
    g.op("If", unsure, [g.placeholder("x", [1, 6])], **branches, Tout=["float32"])
    assert findings(g.analyze()) == [("warning", "shape-mismatch", "product")]
    call(g, f, g.placeholder("y", [1, 7]))
    call(g, f, g.placeholder("z", [1, 8]))
    assert findings(g.analyze()) == [("error", "shape-mismatch", "product")]


def test_errors_come_first_and_in_the_order_of_the_file():
    g = Graph()
    x = g.placeholder("x", [2, 3])
    for name in "ba":
        g.op("MatMul", x, x, name=name)
    g.nodes.add(name="c", op="NoOp", input=["^gone", "^lost"])
    assert [node for _, _, node in findings(g.analyze(inputs={"x": [2, 4]}))] == ["b", "a", "c", "c", "x"]


def test_a_shared_chain_is_followed_once(monkeypatch):
    monkeypatch.setattr(origins, "MAX_HOPS", 400)
    g = Graph()
    tensor, w = g.placeholder("x", [2, 6]), weights(g, 5, 2)
    for _ in range(300):
        tensor = g.op("Relu", tensor)
        g.op("MatMul", tensor, w)
    assert {each.sides[0].origin.node for each in g.analyze().diagnostics} == {"x"}


def test_tracing_gives_up_in_exponentially_many_calls(monkeypatch):
    monkeypatch.setattr(origins, "MAX_HOPS", 400)
    g = Graph()
    f = g.function("f0", "float32")
    f.returns(f.op("Relu", f.args[0]))
    for level in range(1, 30):
        inner, f = f, g.function(f"f{level}", "float32")
        f.returns(call(f, inner, call(f, inner, f.args[0])))
    g.op("MatMul", call(g, f, g.placeholder("x", [2, 6])), weights(g, 5, 2))
    assert all(side.origin.node in ("x", "w") for side in only(g).sides)


def test_a_node_with_very_many_inputs_is_traced_without_probing():
    g = Graph()
    g.op("ConcatV2", [g.placeholder("x", [2, 3])] * 500 + [g.placeholder("y", [2, 9])], g.const(0))
    assert sides(only(g)) == [("9", "values[500]", "dim 1", "y")]


def convolution(g, shape, **attrs):
    g.op("Conv2D", g.placeholder("x", shape), weights(g, 1, 1, 3, 8), strides=[1] * 4, padding="SAME", **attrs)


def frozen_assignment(g):
    g.op("AssignAdd", weights(g, 2), g.placeholder("x", [2]))


def missing_function(g):
    dense(g)
    call(g, "dnese", g.placeholder("x", [1, 5]))


def misspelt_input(g):
    g.op("Relu", g.placeholder("tower/features")._replace(name="tower/feautres"))


def misspelt_attr(g):
    g.nodes.add(name="x", op="Placeholder").attr["dtyp"].type = 1


def narrowing_loop(g):
    condition, body = g.function("condition", "float32"), g.function("body", "float32")
    condition.returns(condition.const(True))
    body.returns(body.op("MatMul", body.args[0], weights(body, 4, 3)))
    g.op("While", [g.placeholder("x", [2, 4])], cond=condition, body=body)


@pytest.mark.parametrize(
    ("build", "hint"),
    [
        (lambda g: g.op("MatMul", g.placeholder("x", [2, 6]), weights(g, 5, 6)), "set transpose_b to True"),
        (
            lambda g: convolution(g, [1, 3, 8, 8]),
            "looks like NCHW, and would fit as NHWC: transpose it by [0, 2, 3, 1]",
        ),
        (lambda g: convolution(g, [1, 8, 8, 3], data_format="NCHW"), "set data_format to NHWC"),
        (lambda g: g.op("Reshape", g.placeholder("x", [1, 4, 4]), g.const([8, 16])), "hard-codes a batch of 8"),
        (lambda g: g.op("AddV2", g.placeholder("x", [2, 4]), weights(g, 8, 4)), "'w' hard-codes a batch of 8"),
        (lambda g: g.op("AddV2", g.placeholder("x"), g.const(1, name="one")), "cast 'one:0' to float32"),
        (lambda g: g.nodes.add(name="n", op="Matmul"), "did you mean 'MatMul'?"),
        (frozen_assignment, "'w' looks like a variable that was frozen"),
        (missing_function, "did you mean 'dense'?"),
        (misspelt_input, "did you mean 'tower/features'?"),
        (misspelt_attr, "an attr 'dtyp': did you mean 'dtype'?"),
        (narrowing_loop, "the 3 comes from an earlier iteration"),
    ],
)
def test_a_known_cause_is_named(build, hint):
    build(g := Graph())
    assert hint in g.analyze().diagnostics[0].hints[0]


@pytest.mark.parametrize(
    "build",
    [
        lambda g: g.op("MatMul", g.placeholder("x", [2, 6]), weights(g, 5, 7)),
        lambda g: convolution(g, [1, 6, 6, 1]),  # as NCHW it would happen to pass, as a grouped convolution
        lambda g: g.op("Reshape", g.placeholder("x", [1, 4, 4]), g.const([8, 15])),
    ],
)
def test_no_remedy_is_offered_that_does_not_fit(build):
    build(g := Graph())
    assert [hint for hint in only(g).hints if "nearest" not in hint] == []


@pytest.mark.parametrize(("count", "listed"), [(3, [3, 3, 3]), (100, [100] + [0] * 99)])
def test_a_wide_node_lists_its_inputs_once(count, listed):
    g = Graph()
    g.op("AddN", [g.placeholder(f"lost{index}") for index in range(count)])
    del g.nodes[:count]
    assert [len(each["inputs"]) for each in g.analyze().to_dict()["diagnostics"]] == listed
