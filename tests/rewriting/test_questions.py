"""What a pass asks of a graph: proofs, attrs, edges and faults; and what it can tell of handles."""

import pickle

import pytest

from shapelint import (
    UNKNOWN,
    UNKNOWN_SHAPE,
    Handle,
    Shape,
    ShapeRefiner,
    TensorType,
    Undetermined,
    UsageError,
    analyze,
    eq,
)
from tests.graphs import Graph, shape

SIZES = {"x": [1, "h", 8, 1]}


def skip_connection(body, x):
    """As in a U-Net: what was pooled and enlarged again must be as high as the input."""
    window = [1, 8, 1, 1]
    pooled = body.op("MaxPool", x, ksize=window, strides=window, padding="VALID", name="pooled")
    enlarged = body.op("Tile", pooled, body.const(window), name="enlarged")
    return body.op("Relu", body.op("ConcatV2", [x, enlarged], body.const(3), name="joined"), name="after")


@pytest.fixture
def unet():
    g = Graph()
    x = g.placeholder("x", [1, None, 8, 1])
    skip_connection(g, x)
    g.op("Neg", x, name="beside")
    return g


@pytest.mark.parametrize("make", [analyze, ShapeRefiner])
def test_what_every_run_needs_is_proved(unet, make):
    prover = make(unet.proto, inputs=SIZES)
    assert prover.proves("8 * (h // 8) == h")
    assert prover.proves(eq(prover["enlarged"].shape[1], prover["x"].shape[1]))
    assert not prover.proves("h % 16 == 0")
    assert not prover.proves(eq(UNKNOWN, UNKNOWN))
    assert prover.bounds("h % 8") == (0, 0)
    assert prover.bounds(prover["x"].shape[1]) == (0, None)
    assert prover.bounds(UNKNOWN) == (None, None)
    with pytest.raises(UsageError, match="no size called 'height'"):
        prover.proves("height >= 1")


def test_a_proof_at_a_node_uses_only_its_ancestors(unet):
    refiner = ShapeRefiner(unet.proto, inputs=SIZES)
    assert [name for name in refiner if refiner.proves("h % 8 == 0", at=name)] == ["after"]
    refiner.redirect("enlarged", "x")
    assert not refiner.proves("h % 8 == 0", at="after")
    assert not refiner.proves("h % 8 == 0")


@pytest.mark.parametrize(("op", "is_proved"), [("PartitionedCall", True), ("If", False)])
def test_a_call_proves_what_it_needs_and_a_branch_does_not(op, is_proved):
    g = Graph()
    f, other = g.function("f", "float32"), g.function("other", "float32")
    f.returns(skip_connection(f, f.args[0]))
    other.returns(other.args[0])
    x, flag = g.placeholder("x", [1, None, 8, 1]), g.placeholder("flag", [], "bool")
    if op == "If":
        (y,) = g.op(op, flag, [x], then_branch=f, else_branch=other, Tout=["float32"])
    else:
        (y,) = g.op(op, [x], f=f, Tout=["float32"])
    g.op("Neg", y, name="last")
    refiner = ShapeRefiner(g.proto, inputs=SIZES)
    assert refiner.proves("h % 8 == 0") is refiner.proves("h % 8 == 0", at="last") is is_proved
    assert refiner.function("f").proves("h % 8 == 0", at="after")


def test_a_requirement_can_be_evaluated(unet):
    (requirement,) = [each for each in unet.analyze(inputs=SIZES).requirements if not each.advisory]
    assert [requirement.holds(sizes) for sizes in ({"h": 16}, {"h": 12}, {})] == [True, False, None]


def test_a_report_pickles_whatever_its_shape_functions_are(unet):
    unet.registry.shape_fn("Neg")(lambda c: Shape(c.fresh()))
    unet.op("MatMul", unet.placeholder("a", [2, 3]), unet.placeholder("b", [4, 5]))
    report = unet.analyze(inputs=SIZES)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(report))))
    assert (copy.to_dict(), str(copy), copy.ok) == (report.to_dict(), str(report), False)
    assert (copy["beside"], copy["joined:0"]) == (report["beside"], report["joined"])
    assert copy.proves("h % 8 == 0")
    with pytest.raises(KeyError, match="no tensor 'nothing'"):
        copy["nothing"]


def test_nodes_can_be_read_without_their_messages(unet):
    refiner = ShapeRefiner(unet.proto, inputs=SIZES)
    assert refiner.attrs("pooled")["data_format"] == "NHWC"  # a default
    assert [each.name for each in refiner.signature("joined").inputs] == ["values", "axis"]
    assert refiner.outputs("beside") == {"beside": refiner["x"]}
    assert [edge.dst for edge in refiner.consumers("x")] == ["beside", "joined", "pooled"]
    assert refiner["x"].dtype.bits == 32


def test_order_and_faults_follow_the_edits(unet):
    refiner = ShapeRefiner()
    for node in reversed(unet.nodes):
        refiner.add_node(node)
    order = refiner.topological_order()
    assert all(order.index(edge.src) < order.index(edge.dst) for name in refiner for edge in refiner.edges(name))
    refiner.set_shape("x", [1, 12, 8, 1])
    refiner.propagate()
    assert [(each.code, each.node) for name in refiner for each in refiner.diagnostics(name)] == [
        ("shape-mismatch", "joined")
    ]


def test_an_edit_of_a_comparison_reaches_the_select_that_it_steers():
    g = Graph()
    x, limit = g.placeholder("x", [40], "int32"), g.const(9)
    g.op("SelectV2", g.op("Less", x, limit, name="test"), x, limit, name="clipped")
    refiner = ShapeRefiner(g.proto)
    before = refiner["clipped"]
    g.nodes[2].op = "Greater"
    refiner.replace_node(g.nodes[2])
    assert refiner.propagate() == ["clipped"]
    assert before != refiner["clipped"] == g.analyze()["clipped"]


def test_the_length_of_an_unknown_shape_raises_a_public_error():
    with pytest.raises(Undetermined):
        len(UNKNOWN_SHAPE)


def holding(kind, *dims):
    return TensorType(handle=Handle(kind, (TensorType("float32", Shape(*dims)),)))


@pytest.fixture
def handles():
    g = Graph()
    g.op("ReadVariableOp", g.placeholder("variable", [], "resource"), dtype="float32", name="read")
    items = g.placeholder("items", [], "variant")
    g.op("TensorListGetItem", items, g.const(0), g.const(-1), element_dtype="float32", name="item")
    return g.proto


@pytest.mark.parametrize("make", [analyze, ShapeRefiner])
def test_inputs_say_what_handles_hold(handles, make):
    types = make(handles, inputs={"variable": holding("variable", "n", 3), "items": holding("list", 5)})
    assert (shape(types, "read"), shape(types, "item")) == ("[n, 3]", "[5]")
    with pytest.raises(UsageError, match=r"is variant.*so it cannot be int32"):
        make(handles, inputs={"items": TensorType("int32")})


def test_set_type_merges_handles_and_values(handles):
    refiner = ShapeRefiner(handles)
    refiner.set_type("variable", holding("variable", None, 3))
    refiner.set_type("variable", holding("variable", 2, None))
    assert refiner.propagate() == ["variable", "read"]
    assert shape(refiner, "read") == shape(refiner.report(), "read") == "[2, 3]"
    with pytest.raises(UsageError, match="so it cannot be"):
        refiner.set_type("variable", holding("variable", 4, 3))
    refiner.set_type("item", TensorType(None, Shape(2), (1, 2)))
    assert refiner["item"].value == (1.0, 2.0)
