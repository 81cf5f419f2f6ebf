"""Resizing refuses a size that tracing may have turned into a constant."""

import pytest

from shapelint import ShapeRefiner, UsageError
from shapelint.simplify import simplify
from tests.checks.models import info, meta_graph, saved_model
from tests.graphs import Graph


def model(compute, batch=4):
    g = Graph()
    g.op("Identity", compute(g, g.placeholder("x", [batch, 6, 8])), name="y")
    meta = meta_graph(g, serving_default=({"x": info("x:0")}, {"y": info("y:0")}))
    return ShapeRefiner(saved_model(meta))


def reshaped(*target):
    return lambda g, x: g.op("Reshape", x, g.const(list(target)))


def row(index):
    return lambda g, x: g.op("StridedSlice", x, *map(g.const, ([index], [index + 1], [1])), shrink_axis_mask=1)


def total(g, x):
    return g.op("Sum", x, g.const([0, 1]))


def in_a_function(g, x):
    body = g.function("flatten", "float32")
    body.returns(reshaped(4, -1)(body, body.args[0]))
    return g.op("PartitionedCall", [x], f=body, Tout=["float32"])[0]


def with_noise(g, x):
    return g.op("AddV2", x, g.op("RandomUniform", g.const([1, 6, 8]), dtype="float32"))


@pytest.mark.parametrize("new", [None, 8])
@pytest.mark.parametrize(
    ("compute", "batch", "reason"),
    [
        (reshaped(4, -1), 4, r"reshapes \[4, 6, 8\] to \[4, 48\]"),
        (reshaped(24, -1), 4, "reshapes"),
        (reshaped(1, -1), 1, "reshapes"),
        (in_a_function, 4, "in function 'flatten' reshapes"),
        (row(3), 4, r"gives the shape \[6, 8\]"),
        (lambda g, x: g.op("Split", g.const(0), x, num_split=4)[0], 4, "covers the whole axis"),
        (lambda g, x: g.op("Split", g.const(0), x, num_split=1)[0], 1, "covers the whole axis"),
        (lambda g, x: g.op("Fill", g.const([4, 8]), g.const(0.0)), 4, r"fixed shape \[4, 8\]"),
        (lambda g, x: g.const(0.0, shape=[4, 8]), 4, r"would keep the shape \[4, 8\]"),
        (lambda g, x: g.op("ConcatV2", [x, g.const(0.0, shape=[4, 6, 8])], g.const(0)), 4, "appends"),
        (with_noise, 1, r"fixed shape \[1, 6, 8\]"),
        (lambda g, x: g.op("RealDiv", g.op("Sqrt", total(g, x)), g.const(2.0)), 4, "scales a sum along that axis"),
        (lambda g, x: g.op("RealDiv", total(g, x), g.const(24.0)), 4, "the constant 24"),
        (lambda g, x: g.op("Mul", total(g, x), g.const(1 / 6)), 1, "the constant 0.166"),
    ],
)
def test_a_size_that_a_constant_may_stand_for_is_not_changed(compute, batch, reason, new):
    refiner = model(compute, batch)
    before = refiner.serialize()
    with pytest.raises(UsageError, match=f"the size {batch} may have been traced into the model: .*{reason}"):
        refiner.resize_inputs({"x": [new, 6, 8]})
    assert refiner.serialize() == before


@pytest.mark.parametrize(
    ("compute", "batch", "result"),
    [
        (reshaped(-1, 48), 4, "[10, 48]"),
        (reshaped(-1, 48), 1, "[10, 48]"),
        (lambda g, x: reshaped(-1, 6, 8)(g, reshaped(-1, 8)(g, x)), 1, "[10, 6, 8]"),
        (lambda g, x: g.op("Reshape", x, g.op("Shape", x)), 4, "[10, 6, 8]"),
        (lambda g, x: g.op("BatchMatMulV2", x, g.const(0.5, shape=[8, 4])), 4, "[10, 6, 4]"),
        (lambda g, x: g.op("RealDiv", x, g.const(24.0)), 4, "[10, 6, 8]"),
        (lambda g, x: g.op("Mul", g.const(2.0), x), 2, "[10, 6, 8]"),
        (lambda g, x: g.op("AddV2", total(g, x), g.op("Mul", x, g.const(4.0))), 4, "[10, 6, 8]"),
        (lambda g, x: g.op("Mul", g.op("Mean", x, g.const([0])), g.const(4.0)), 4, "[6, 8]"),
        (lambda g, x: g.op("AddV2", x, g.const(1.0, shape=[1, 6, 8])), 1, "[10, 6, 8]"),
        (total, 4, "[8]"),
        (row(0), 4, "[6, 8]"),
        (row(-1), 4, "[6, 8]"),
        (reshaped(4, -1), None, "[4, 120]"),
    ],
)
def test_a_model_that_treats_the_axis_alike_at_any_size_is_resized(compute, batch, result):
    refiner = model(compute, batch)
    refiner.resize_inputs({"x": [10, 6, 8]})
    assert str(refiner["y"].shape) == result


def test_the_user_may_vouch_for_the_constants():
    refiner = model(reshaped(4, -1))
    with pytest.raises(UsageError, match="trust_constants"):
        simplify(refiner, inputs={"x": [8, 6, 8]})
    simplify(refiner, inputs={"x": [8, 6, 8]}, trust_constants=True)
    assert str(refiner["y"].shape) == "[4, 96]"


def test_without_signatures_only_what_follows_from_the_input_counts():
    g = Graph()
    x = g.placeholder("x", [4, 8])
    g.op("Identity", g.const(0.0, shape=[4, 8]), name="weights")
    g.op("Relu", x, name="y")
    refiner = ShapeRefiner(g.proto)
    refiner.resize_inputs({"x": [10, 8]})
    assert str(refiner["y"].shape) == "[10, 8]"
