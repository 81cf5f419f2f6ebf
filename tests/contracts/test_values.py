"""What a contract states of floats, columns, features and vocabularies, and how it reads."""

import math

import numpy as np
import pytest

import shapelint
from shapelint.types import UNKNOWN, dtypes
from shapelint.types.fed import float_at, ordinal
from tests.cli.trees import lay
from tests.compatibility.models import with_vocabulary
from tests.graphs import Graph


def contract_of(g):
    return shapelint.analyze(g.proto).contracts["graph"]


def proved_input(g):
    contract = contract_of(g)
    assert contract.unproved == ()
    assert contract.violations(contract.example()) == []
    return contract.inputs["x:0"]


def rows(g, ids, count):
    return g.op("GatherV2", g.const(0.5, shape=[count, 2]), ids, g.const(0))


def as_ids(g, x):
    return g.op("Cast", x, DstT="int32")


def columns(g, x, start, stop):
    return g.op("StridedSlice", x, g.const([0, start]), g.const([0, stop]), g.const([1, 1]), begin_mask=1, end_mask=1)


def assert_all(g, truths):
    g.op("Assert", g.op("All", truths, g.const(0)), [g.const("too large")], name="check")


def test_a_float_that_is_cast_to_an_index_has_a_range():
    g = Graph()
    rows(g, as_ids(g, g.op("Reshape", g.placeholder("x", [None, 3]), g.const([-1]))), 5)
    assert proved_input(g).range == (0, 4)


@pytest.mark.parametrize("op", ["Neg", "Exp", "Square", "Softmax", "OnesLike"])
def test_a_float_that_was_computed_is_not_the_input(op):
    g = Graph()
    rows(g, as_ids(g, g.op(op, g.placeholder("x", [None, 3]))), 5)
    assert contract_of(g).inputs["x:0"].range is None


@pytest.mark.parametrize(
    "op, bound, ends",
    [
        ("LessEqual", 255.0, (UNKNOWN, 255.0)),
        ("Less", 1.0, (UNKNOWN, float(np.nextafter(np.float32(1), np.float32(0))))),
        ("GreaterEqual", -2.5, (-2.5, UNKNOWN)),
        ("Greater", 0.0, (float(np.finfo("float32").tiny), UNKNOWN)),
    ],
)
def test_a_float_that_is_asserted_on_has_a_range(op, bound, ends):
    g = Graph()
    assert_all(g, g.op(op, g.placeholder("x", [None]), g.const(bound)))
    assert proved_input(g).range == ends
    assert contract_of(g).violations({"x": [math.nan]})


@pytest.mark.parametrize("dtype", [dtypes.FLOAT32, dtypes.FLOAT64])
def test_ordinals_keep_the_order_of_floats(dtype):
    numbers = [-(2.0**100), -1.5, -(2.0**-100), 0.0, 2.0**-100, 1.0, 1.5]
    positions = [ordinal(each, dtype) for each in numbers]
    assert positions == sorted(set(positions))
    assert [float_at(each, dtype) for each in positions] == numbers


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_columns_have_their_own_ranges(dtype):
    g = Graph()
    x = g.placeholder("x", [None, 4], dtype)
    rows(g, as_ids(g, columns(g, x, 0, 1)), 50)
    rows(g, as_ids(g, columns(g, columns(g, x, 1, 4), 1, 3)), 7)
    stated = proved_input(g)
    assert (stated.range, stated.ranges) == (None, ((0, 49), (UNKNOWN, UNKNOWN), (0, 6), (0, 6)))


def test_columns_that_agree_or_are_mixed_have_one_range():
    g = Graph()
    x = g.placeholder("x", [None, 2], "int32")
    rows(g, columns(g, x, 0, 1), 5), rows(g, columns(g, x, 1, 2), 5)
    rows(g, columns(g, g.op("Reshape", x, g.const([2, -1])), 0, 1), 3)
    assert proved_input(g).range == (0, 2)


def look_up(g, words, keys, name):
    table = g.op("HashTableV2", key_dtype="string", value_dtype="int64", shared_name=name)
    g.op("LookupTableImportV2", table, g.const(keys), g.const(list(range(len(keys))), "int64"))
    return g.op("LookupTableFindV2", table, words, g.const(-1, "int64"))


def test_only_a_vocabulary_in_which_a_miss_fails_is_closed():
    g = Graph()
    x = g.placeholder("x", [None], "string")
    g.op("Identity", rows(g, look_up(g, x, ["a", "b"], "closed"), 2), name="closed")
    g.op("Identity", look_up(g, x, ["a"], "open"), name="open")
    contract = shapelint.analyze(g.proto, outputs=["closed", "open"]).contracts["graph"]
    assert (contract.inputs["x:0"].vocabulary, contract.unproved) == ({b"a", b"b"}, ())


def test_a_vocabulary_is_read_from_its_asset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay(with_vocabulary("old", b"a\r\nb\nc", default=-1) | with_vocabulary("new", b"a\nb\nd\n", default=-1))
    assert shapelint.analyze("old").contracts["serving_default"].inputs["x"].vocabulary == {b"a", b"b", b"c"}
    assert [each.content for each in shapelint.diff("old", "new").changes] == ["'x' holds 'c'"]


@pytest.mark.parametrize("default, is_proved", [([], True), ([4], True), ([-1], False)])
def test_a_feature_has_a_range_that_its_default_must_be_in(default, is_proved):
    g = Graph()
    names, fallback = g.const([], "string"), g.const(default, "int64")
    attrs = {"Nsparse": 0, "sparse_types": [], "dense_shapes": [[1]]}
    parsed = g.op("ParseExample", g.placeholder("x", [None], "string"), names, [], [g.const("id")], [fallback], **attrs)
    rows(g, parsed, 5)
    contract = contract_of(g)
    assert (not contract.unproved) == is_proved
    assert not is_proved or contract.inputs["x:0"].features["id"].range == (0, 4)


def test_a_reason_says_what_must_hold_and_what_would_settle_it():
    g = Graph()
    x, y = g.placeholder("x", [None]), g.placeholder("y", [None])
    rows(g, as_ids(g, g.op("Mul", x, y)), 5)
    assert_all(g, g.op("Less", x, y))
    assert [f"{each.reason}; {each.remedy}" for each in contract_of(g).unproved] == [
        "its indices must be from 0 to 4; "
        "no range of 'x:0' and 'y:0' is found to settle it, but clipping the values in the model would",
        'its assertion must hold ("too large"); '
        "that depends on the values in 'x:0' and 'y:0', so the client must see to it",
    ]


def test_a_training_graph_takes_what_it_needs_and_gives_no_by_products():
    g = Graph()
    x, w = g.placeholder("x", [3]), g.op("VariableV2", dtype="float32", shape=[3], name="w")
    g.placeholder("unused", [None])
    g.op("Mul", x, w, name="loss")
    g.op("Shape", x, name="leftover")
    g.op("Neg", w, name="gradients/for_x")
    g.op("ApplyGradientDescent", w, g.const(0.1), g.op("Neg", x, name="gradients/for_w"))
    contract = contract_of(g)
    assert (list(contract.inputs), list(contract.outputs)) == (["x:0"], ["loss:0"])
