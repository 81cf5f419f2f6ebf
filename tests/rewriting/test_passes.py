"""Freezing, inlining and pruning, and the questions that a pass asks."""

import struct

import pytest

from shapelint import LoadError, ShapeRefiner, UsageError, analyze
from shapelint.refiner import demands
from shapelint.rewriting import weights
from tests.checks.models import info, meta_graph, write_values
from tests.graphs import Graph


def two_callers(tmp_path):
    """One function reads ``a``, ``b`` and ``count``, and the last of those is written."""
    g = Graph()
    f = g.function("read", "resource")
    f.returns(f.op("ReadVariableOp", f.args[0], dtype="float32"))
    handles = {name: g.op("VarHandleOp", dtype="float32", shape=[], name=name) for name in ("a", "b", "count")}
    for name, handle in handles.items():
        g.op("StatefulPartitionedCall", [handle], f=f, Tout=["float32"], name=f"get_{name}")
    g.op("AssignAddVariableOp", handles["count"], g.const(1.0))
    values = {name: ("float32", [], struct.pack("<f", at)) for at, name in enumerate(handles, 1)}
    return ShapeRefiner(g.proto), write_values(tmp_path / "model", values)


def test_each_caller_gets_its_own_values_and_what_is_written_stays(tmp_path):
    refiner, checkpoint = two_callers(tmp_path)
    assert refiner.freeze(checkpoint) == ["a", "b"]
    assert [refiner[f"get_{name}"].value for name in ("a", "b", "count")] == [(1.0,), (2.0,), None]
    assert [name for name in refiner if refiner.op(name) == "VarHandleOp"] == ["count"]
    assert analyze(refiner.serialize()).ok


def test_a_refused_freeze_changes_nothing(tmp_path, monkeypatch):
    refiner, checkpoint = two_callers(tmp_path)
    before = refiner.serialize()
    with pytest.raises(UsageError, match="give a checkpoint"):
        refiner.freeze()
    (tmp_path / "model.data-00000-of-00001").write_bytes(bytes(12))
    with pytest.raises(LoadError, match="fails its checksum"):
        refiner.freeze(checkpoint)
    monkeypatch.setattr(weights, "MAX_MESSAGE_BYTES", len(before) + 7)
    with pytest.raises(UsageError, match="2 GB"):
        refiner.freeze(checkpoint)
    assert refiner.serialize() == before


def test_inlining_keeps_order_devices_and_origins():
    g = Graph()
    f = g.function("f", "float32")
    f.op("Assert", f.const(True, name="true"), [f.args[0]], name="check")
    f.returns(f.op("Neg", f.args[0], name="neg", device="/device:CPU:0"))
    first = g.op("NoOp", name="first")
    x = g.placeholder("x", [2])
    (y,) = g.op("StatefulPartitionedCall", [x], f=f, Tout=["float32"], name="call", after=[first], device="/job:a")
    g.op("Abs", y, name="reader")
    g.op("NoOp", name="last", after=["call"])
    refiner = ShapeRefiner(g.proto)
    refiner.inline("call")
    assert {name: list(refiner.node(name).input) for name in refiner if name not in ("first", "x")} == {
        "call/inputs_ready": ["^first"],
        "call/true": ["^call/inputs_ready"],
        "call/check": ["call/true", "x"],
        "call/neg": ["x", "^call/inputs_ready"],
        "call/done": ["^call/inputs_ready", "^call/check"],
        "call/output_0": ["call/neg", "^call/done"],
        "call": ["call/output_0", "^call/done"],
        "reader": ["call/output_0"],
        "last": ["^call/done"],
    }
    neg, origins = refiner.node("call/neg"), refiner.node("call/neg").experimental_debug_info
    assert (neg.device, origins.original_node_names, origins.original_func_names) == (
        "/job:a/device:CPU:0",
        ["neg"],
        ["f"],
    )
    assert str(analyze(refiner.serialize())["reader"]) == "float32[2]"
    with pytest.raises(UsageError, match="not a plain call"):
        refiner.inline("reader")


def test_pruning_follows_the_signatures_and_tidies_the_collections():
    g = Graph()
    for name in ("used", "unused"):
        f = g.function(name, "float32")
        f.op("Abs", f.args[0], name="idle")
        f.returns(f.op("Neg", f.args[0], name="neg"))
    x = g.placeholder("x", [2])
    g.op("used", x, name="y")
    g.op("unused", x, name="summary")
    meta = meta_graph(g, serving_default=({"x": info("x:0")}, {"y": info("y:0")}))
    meta.collection_def["summaries"].node_list.value.append("summary:0")
    refiner = ShapeRefiner(meta)
    refiner.prune()
    assert (list(refiner), refiner.functions, list(refiner.function("used"))) == (["x", "y"], ["used"], ["neg"])
    assert not type(meta).FromString(refiner.serialize()).collection_def


def test_pruning_a_bare_graph_keeps_what_fills_its_tables():
    g = Graph()
    table = g.op("HashTableV2", key_dtype="int32", value_dtype="int32", name="table")
    g.op("NoOp", name="init", after=[g.op("LookupTableImportV2", table, g.const([1]), g.const([2]))])
    g.op("Neg", g.op("LookupTableFindV2", table, g.const(1), g.const(0), name="y"), name="other")
    refiner = ShapeRefiner(g.proto)
    refiner.prune(["y"])
    assert ("init" in refiner, "other" in refiner) == (True, False)


def test_a_pass_can_use_the_contracts_names_and_build_a_size():
    g = Graph()
    a, b = g.placeholder("a", [None, 2]), g.placeholder("b", [None, 3])
    g.op("Neg", b, name="beside")
    g.op("ConcatV2", [a, b], g.const(1), name="both")
    refiner = ShapeRefiner(g.proto)
    tied = refiner.under_contract()
    assert (str(tied["beside"].shape), str(refiner["beside"].shape)) == ("[batch, 3]", "[b_0, 3]")
    assert tied.proves("batch >= 1", at="beside")
    assert not tied.proves("batch >= 2")
    assert not refiner.proves("b_0 >= 1", at="beside")
    assert (tied.find_size("batch", at="beside"), refiner.find_size("a_0", at="beside")) == (("b", 0), None)
    assert refiner.find_size(refiner["beside"].shape[0]) == ("b", 0)


def test_proofs_at_many_nodes_look_at_each_node_once(monkeypatch):
    g = Graph()
    y = g.op("ConcatV2", [g.placeholder("a", [None, 2]), g.placeholder("b", [None, 3])], g.const(1))
    for index in range(200):
        y = g.op("Neg", y, name=f"n{index}")
    refiner, looks, necessary = ShapeRefiner(g.proto), [], demands._necessary
    monkeypatch.setattr(demands, "_necessary", lambda result: looks.append(result) or necessary(result))
    assert all(refiner.proves("a_0 == b_0", at=f"n{index}") for index in range(200))
    assert len(looks) <= len(list(refiner))


def test_several_calls_are_inlined_together_or_not_at_all():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Neg", f.args[0], name="neg"))
    g.op("f", g.op("f", g.placeholder("x", [2]), name="first"), name="second")
    refiner = ShapeRefiner(g.proto)
    with pytest.raises(UsageError, match="'x' cannot be inlined"):
        refiner.inline("first", "x")
    assert list(refiner) == ["x", "first", "second"]
    refiner.inline("second", "first")
    assert (refiner.inputs("first/neg"), refiner.inputs("second/neg")) == (["x"], ["first/output_0"])
