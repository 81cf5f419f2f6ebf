import pytest

from shapelint import UsageError
from shapelint.cli.explanation import render
from shapelint.report.explain import explain
from shapelint.report.report import context_of
from tests.graphs import Graph


def explained(g, tensor, function=None, **options):
    return str(render(explain(context_of(g.analyze(**options)), tensor, function)))


def test_each_dim_is_traced_to_its_origins():
    g = Graph()
    tiled = g.op("Tile", g.placeholder("x", [None, 3]), g.const([1, 2], name="copies"), name="tile")
    g.op("Relu", g.op("ConcatV2", [tiled, g.placeholder("y", [None, 4])], g.const(1), name="join"), name="out")
    assert explained(g, "out", inputs={"x": ["n", 3], "y": ["n", 4]}) == (
        "out:0 is float32[n, 10], from 'out' (Relu)\n"
        "\n"
        "dim 0 is n\n"
        "  n is dim 0 of the input 'x' (Placeholder)\n"
        "\n"
        "dim 1 is 10\n"
        "  10 is computed by 'join' (ConcatV2) from 6 (dim 1 of 'values[0]') and 4 (dim 1 of 'values[1]')\n"
        "  6 is computed by 'tile' (Tile) from 3 (dim 1 of 'input')\n"
        "  3 is dim 1 of the input 'x' (Placeholder)\n"
        "  4 is dim 1 of the input 'y' (Placeholder)\n"
    )


def branches(g):
    one, other = g.function("one"), g.function("other")
    one.returns(one.const(0.0, shape=[3]))
    other.returns(other.const(0.0, shape=[4]))
    return g.op("If", g.placeholder("p", [], "bool"), [], then_branch=one, else_branch=other, Tout=["float32"])[0]


def growing_loop(g):
    condition, body = g.function("condition", "float32"), g.function("body", "float32")
    condition.returns(
        condition.op("Less", condition.op("Sum", *condition.args, condition.const(0)), condition.const(9.0))
    )
    body.returns(body.op("ConcatV2", body.args * 2, body.const(0)))
    return g.op("While", [g.placeholder("x", [2])], cond=condition, body=body, name="loop")[0]


def custom_op(g):
    g.registry.op("Custom").output("y: float")
    return g.op("Custom", name="custom")


@pytest.mark.parametrize(
    ("build", "cause", "remedy"),
    [
        (lambda g: g.placeholder("x"), "'x' (Placeholder): it does not declare its rank", "--input x=SHAPE"),
        (lambda g: g.op("MatMul", *[g.placeholder("x", [2, 3])] * 2), "inner sizes differ", "fix that error"),
        (branches, "dim 0 differs between branches or iterations (3, 4)", "make them agree"),
        (growing_loop, "'loop' (While): its dim 0 differs between", "make them agree"),
        (custom_op, "'custom' (Custom): the op has no shape function", "--plugin"),
        (
            lambda g: g.op("Fill", g.placeholder("sizes", [1], "int32"), g.const(0.0)),
            "'sizes' (Placeholder): its element 0 decides the size",
            "make it a constant",
        ),
        (lambda g: g.op("Where", g.placeholder("x", [4], "bool")), "depends on the data", "tf.ensure_shape"),
    ],
)
def test_a_loss_has_its_cause_and_remedy(build, cause, remedy):
    g = Graph()
    g.op("Identity", g.op("Neg", build(g)), name="out")
    text = explained(g, "out")
    assert cause in text
    assert remedy in text


def test_a_tensor_in_a_function_is_traced_through_its_call():
    g = Graph()
    f = g.function("layer", "float32")
    f.returns(f.op("Relu", f.args[0], name="relu"))
    g.op("PartitionedCall", [g.placeholder("x", [7])], f=f, Tout=["float32"])
    assert "7 is dim 0 of 'x' (Placeholder) in the main graph" in explained(g, "relu", "layer")
    with pytest.raises(UsageError, match="try --function layer"):
        explained(g, "relu")
    with pytest.raises(UsageError, match="did you mean 'layer'"):
        explained(g, "relu", "layr")


def test_a_branch_that_gives_back_the_dtypes_it_takes_is_no_loop():
    g = Graph()
    branches = {}
    for name, rows in (("then_branch", 2), ("else_branch", 3)):
        f = g.function(name, "float32")
        branches[name] = f.returns(f.const(True), f.const(0.0, shape=[rows]))
    g.op(
        "If", g.placeholder("p", [], "bool"), [g.placeholder("x", [7])], Tout=["bool", "float32"], name="y", **branches
    )
    ((_, _, links),) = explain(context_of(g.analyze()), "y:1").sizes
    assert links[0].after.endswith("differs between branches or iterations (2, 3)")
