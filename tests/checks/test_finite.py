"""Where `not-finite` is reported, and what it says. The idioms are in ``test_invariance.py``."""

import math

import pytest

import shapelint
from shapelint.definitions import pointwise
from shapelint.types import Attained
from shapelint.types.float_ranges import FloatRange, Witness
from tests.graphs import Graph, findings


def layer(g):
    weights = g.op("VarHandleOp", dtype="float32", shape=[3, 4], shared_name="w")
    return g.op("MatMul", g.placeholder("x", [None, 3]), g.op("ReadVariableOp", weights, dtype="float32"))


def blamed(g, **options):
    return [node for _, code, node in findings(g.analyze(**options)) if code == "not-finite"]


def test_the_message_has_the_value_its_origin_and_a_cure():
    g = Graph()
    g.op("Neg", g.op("Log", g.op("Softmax", layer(g), name="p"), name="log"), name="loss")
    (found,) = g.analyze().diagnostics
    assert (found.severity, found.node) == ("warning", "log")
    assert found.message == (
        "Log(0) is -inf in float32, and that reaches the output 'loss'; the argument can come from Softmax 'p'"
    )
    assert "log_softmax" in found.hints[0]


@pytest.mark.parametrize(("dtype", "expected"), [("float16", ["log"]), ("float32", [])])
def test_an_epsilon_counts_if_the_dtype_holds_it(dtype, expected):
    g = Graph()
    x, epsilon = (g.op("Cast", each, DstT=dtype) for each in (g.op("Relu", layer(g)), g.const(1e-8)))
    g.op("Log", g.op("AddV2", x, epsilon), name="log")
    assert blamed(g) == expected


@pytest.mark.parametrize("op", ["Log", "Sqrt", "Reciprocal", "Exp", "Acos"])
def test_inputs_and_weights_are_not_blamed(op):
    g = Graph()
    g.op(op, g.op("Sub", g.placeholder("x", [None]), g.const(1.0)))
    g.op(op, g.op("ReadVariableOp", g.op("VarHandleOp", dtype="float32", shape=[3]), dtype="float32"))
    assert blamed(g) == []


def test_a_value_must_reach_a_requested_output():
    g = Graph()
    features = g.op("Relu", layer(g), name="features")
    g.op("Log", features, name="log")
    assert blamed(g, outputs=["log"]) == ["log"]
    assert blamed(g, outputs=["features"]) == []


def test_an_update_counts_as_an_output():
    g = Graph()
    total = g.op("VarHandleOp", dtype="float32", shape=[], shared_name="total")
    g.op("AssignAddVariableOp", total, g.op("Sum", g.op("Log", g.op("Relu", layer(g))), g.const([0, 1])), name="add")
    assert "reaches the update 'add'" in g.analyze().diagnostics[0].message


def test_one_cause_gets_one_warning():
    g = Graph()
    scale = g.op("Relu", layer(g))
    g.op("AddV2", g.op("Log", scale, name="log"), g.op("Reciprocal", scale))
    assert blamed(g) == ["log"]


@pytest.mark.parametrize(("guard", "expected"), [("Greater", []), ("GreaterEqual", ["share"])])
def test_a_switch_can_guard(guard, expected):
    g = Graph()
    count = g.op("Sum", g.op("Cast", g.placeholder("mask", [None], "bool"), DstT="float32"), g.const(0))
    skipped, taken = g.op("Switch", count, g.op(guard, count, g.const(0.0)))
    g.op("Neg", g.op("Merge", [skipped, g.op("Reciprocal", taken, name="share")])[0])
    assert blamed(g) == expected


@pytest.mark.parametrize("has_rule", [True, False])
def test_a_custom_op_can_state_its_domain(has_rule):
    registry = shapelint.Registry()
    registry.op("Odds").input("p: float").output("odds: float")
    rule = pointwise(lambda p: p / (1 - p) if p != 1 else math.inf, cure="keep p below 1")
    registry.defines("Odds", floats=rule if has_rule else None)(lambda c, p: p.shape)
    g = Graph(registry)
    g.op("Odds", g.op("Sigmoid", layer(g)), name="odds")
    assert blamed(g) == (["odds"] if has_rule else [])


def test_an_end_is_attained_only_by_a_witness():
    found = FloatRange(0.0, 1.0, (Witness(0.0),))
    assert (found.low.attained, found.high.attained) == (Attained.SOMETIMES, Attained.UNKNOWN)
    assert found.either(FloatRange(0.5, 2.0)).low == (0.0, Attained.UNKNOWN)


def test_a_total_of_many_faulty_terms_is_blamed_on_the_first():
    g = Graph()
    total = h = layer(g)
    for index in range(70):
        total = g.op("AddV2", total, g.op("Log", g.op("Softmax", h), name=f"log{index}"))
    assert blamed(g) == [f"log{index}" for index in range(64)]
