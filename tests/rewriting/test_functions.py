"""Reading and editing the bodies of functions."""

import pytest

from shapelint import Handle, Shape, ShapeRefiner, TensorType, UsageError, analyze
from shapelint.proto import message_class
from tests.graphs import Graph, findings, shape

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
PACKED = f'name: "act" op: "Pack" input: ["arg0", "arg0"] {FLOAT} attr {{ key: "N" value {{ i: 2 }} }}'


def called_twice():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Neg", f.op("Relu", f.args[0], name="act"), name="neg"))
    for name, dims in (("a", [2, 3]), ("b", [5, 3])):
        g.op("PartitionedCall", [g.placeholder(name, dims)], f=f, Tout=["float32"], name=f"call_{name}")
    return g


@pytest.fixture
def refiner():
    return ShapeRefiner(called_twice().proto)


def test_a_body_has_the_types_of_all_calls_or_of_one(refiner):
    assert refiner.functions == ["f"]
    assert shape(refiner.function("f"), "act") == "[?, 3]"
    assert shape(refiner.callee("call_b"), "act:activations:0") == "[5, 3]"
    assert [shape(each, "arg0") for each in refiner.function("f").specializations()] == ["[2, 3]", "[5, 3]"]


def test_an_edit_reaches_the_callers_on_propagation(refiner):
    body, one_call = refiner.function("f"), refiner.callee("call_a")
    body.replace_node(PACKED)
    assert body.inputs("neg") == ["act:output:0"]  # Relu calls its output otherwise
    assert shape(refiner, "call_a") == "[2, 3]"
    assert sorted(refiner.propagate()) == ["call_a", "call_b"]
    assert (shape(refiner, "call_b"), shape(one_call, "neg")) == ("[2, 5, 3]", "[2, 2, 3]")
    assert shape(analyze(refiner.serialize()), "call_b") == "[2, 5, 3]"


def test_results_can_be_redirected(refiner):
    body = refiner.function("f")
    body.add_node(PACKED.replace('"act"', '"pair"'))
    body.redirect("neg", "pair")
    assert (body.returns, body.roots) == ({"result0": "pair:output:0"}, {"pair"})
    body.set_return("result0", "arg0")
    refiner.propagate()
    assert refiner.function_def("f").ret == {"result0": "arg0"}
    assert shape(refiner, "call_a") == "[2, 3]"


def test_a_function_can_be_removed_and_added(refiner):
    body, definition = refiner.function("f"), refiner.function_def("f")
    refiner.remove_function("f")
    assert {code for _, code, _ in findings(refiner.report())} == {"missing-function"}
    with pytest.raises(UsageError, match="has been removed"):
        body.op("act")
    refiner.add_function(definition)
    refiner.propagate()
    assert shape(refiner, "call_a") == "[2, 3]"
    assert message_class("GraphDef").FromString(refiner.serialize()) == called_twice().proto


def test_a_function_def_is_inferred_for_given_arguments():
    refiner = ShapeRefiner(called_twice().proto.library.function[0])
    assert shape(refiner.function("f", inputs={"arg0": ["n", 7]}), "neg") == "[n, 7]"
    assert shape(refiner.function("f"), "neg") == "[...]"


def test_an_attr_picks_among_the_functions_of_a_node():
    g = Graph()
    same, flipped = g.function("same", "float32"), g.function("flipped", "float32")
    same.returns(same.op("Identity", same.args[0], name="y"))
    flipped.returns(flipped.op("Transpose", flipped.args[0], flipped.const([1, 0]), name="y"))
    flag, x = g.placeholder("flag", [], "bool"), g.placeholder("x", [2, 3])
    g.op("If", flag, [x], then_branch=same, else_branch=flipped, Tout=["float32"], name="choice")
    refiner = ShapeRefiner(g.proto)
    assert shape(refiner.callee("choice", attr="else_branch"), "y") == "[3, 2]"
    with pytest.raises(UsageError, match="attr='else_branch' or attr='then_branch'"):
        refiner.callee("choice")


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda r: r.function("g"), "no function 'g'"),
        (lambda r: r.function("f", inputs={"x": [1]}), "no argument 'x'"),
        (lambda r: r.function("f", inputs={"arg0": TensorType("int32")}), "is float32, not int32"),
        (lambda r: r.callee("a"), "calls no function"),
        (lambda r: r.add_function(r.function_def("f")), "already has a function"),
        (lambda r: r.function("f").add_node('name: "arg0" op: "NoOp"'), "already has an argument"),
        (lambda r: r.function("f").set_shape("act", [2, 3]), r"\[5, 3\], so it cannot be"),
        (lambda r: r.set_return("result0", "a"), "has no output"),
    ],
)
def test_misuse_is_refused_and_changes_nothing(refiner, misuse, message):
    before = refiner.serialize()
    with pytest.raises(UsageError, match=message):
        misuse(refiner)
    assert refiner.serialize() == before


def test_an_exported_function_may_get_all_that_it_was_traced_for():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Shape", f.args[0], name="size"))
    f.proto.attr["_input_shapes"].list.shape.add(dim=[{"size": -1}, {"size": -1}])
    g.op("PartitionedCall", [g.placeholder("x", [None, 4])], f=f, Tout=["int32"], name="y")
    meta = message_class("MetaGraphDef")(graph_def=g.proto)
    assert shape(ShapeRefiner(meta).function("f"), "arg0") == "[x_0, 4]"
    meta.object_graph_def.concrete_functions["f"].SetInParent()
    refiner = ShapeRefiner(meta)
    assert shape(refiner.function("f"), "arg0") == str(analyze(meta).functions["f"]["arg0"].shape) == "[?, ?]"
    assert shape(refiner.callee("y"), "arg0") == "[x_0, 4]"


def test_a_handle_is_given_to_an_argument():
    g = Graph()
    f = g.function("f", "resource")
    f.returns(f.op("ReadVariableOp", f.args[0], dtype="float32", name="read"))
    variable = TensorType(handle=Handle("variable", (TensorType("float32", Shape("n", 3)),)))
    refiner = ShapeRefiner(g.proto)
    assert shape(refiner.function("f", inputs={"arg0": variable}), "read") == "[n, 3]"
    refiner.function("f").set_type("arg0", variable)
    refiner.propagate()
    assert shape(refiner.function("f"), "read") == "[n, 3]"
