"""What nodes share must be true of each of them, and a symbol must go on meaning one size."""

import gc
import math
import weakref

from shapelint import UNKNOWN_SHAPE, ShapeRefiner
from shapelint.registry import kernels
from shapelint.report.report import context_of
from shapelint.types import SymbolKind
from tests.graphs import Graph, findings, shape


def test_nodes_that_differ_only_in_their_own_names_share_an_op():
    g = Graph()
    for name in "abc":
        colocation = ("list(string)", [f"loc:@{name}"])
        g.op("VarHandleOp", name=name, dtype="float32", shape=[2], shared_name=name, debug_name=name, _class=colocation)
    assert len(list(context_of(g.analyze()).inference.program.bound_ops)) == 1


def test_a_record_is_dropped_on_a_fed_node_too():
    g = Graph()
    record = ("list(shape)", [[2, 3], [2, 3]])
    x = g.placeholder("x", [2, 3])
    _, second = g.op("PyFunc", [x], token="f", Tout=["float32"] * 2, name="py", _output_shapes=record)
    g.op("AddV2", second, g.const(0.0, shape=[5, 3]))
    report = g.analyze(inputs={"x": [5, 3], "py:0": [None, 3]})
    assert findings(report) == [("note", "input-override", "x")]


def test_zeros_keep_their_signs():
    g = Graph()
    copies = [g.op("Identity", g.const(zero)) for zero in (0.0, -0.0)]
    report = g.analyze()
    assert [math.copysign(1, report[copy.name].value[0]) for copy in copies] == [1, -1]


def test_a_tuple_before_an_unknown_shape_is_unknown():
    prefix = (1,)
    assert prefix + UNKNOWN_SHAPE is UNKNOWN_SHAPE


def test_the_kernel_cache_holds_only_tensorflows_ops():
    before = kernels._parse_groups.cache_info().currsize
    assert kernels.groups("__inference_call_123", "CPU") == []
    assert kernels._parse_groups.cache_info().currsize == before


def unique_counts(through_calls):
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Unique", f.args[0])[0])
    x = g.placeholder("x", [None])
    for name in "abc":
        if through_calls:
            g.op("PartitionedCall", [x], f=f, Tout=["float32"], name=name)
        else:
            g.op("Unique", x, name=name)
    g.placeholder("like_b", [None])
    return ShapeRefiner(g.proto)


def test_removing_a_node_leaves_the_other_sizes_their_names():
    for through_calls in (False, True):
        refiner = unique_counts(through_calls)
        b, c = refiner["b"].shape, refiner["c"].shape
        refiner.set_shape("like_b", b)
        refiner.remove_node("a")
        report = refiner.report()
        assert b != c
        assert [report[name].shape for name in ("b", "like_b", "c")] == [b, b, c]


def test_a_symbol_knows_its_kind():
    g = Graph()
    x = g.placeholder("x", [None])
    test, body = g.function("test", "float32"), g.function("body", "float32")
    test.returns(test.op("Less", test.op("Size", test.args[0]), test.const(0)))
    body.returns(body.op("Unique", body.args[0])[0])
    g.op("While", [x], cond=test, body=body)
    g.op("Unique", x, name="outside")
    report = g.analyze()
    callees = context_of(report).inference.callees
    (inside,) = [each.outputs[0] for each in callees if each.graph.function_name == "body"]
    kinds = [each.kind for tensor in (report["x"], report["outside"], inside) for each in tensor.symbols]
    assert kinds == [SymbolKind.INPUT, SymbolKind.DATA, SymbolKind.ITERATION]


def test_the_nearest_sizes_take_pins_into_account():
    g = Graph()
    x = g.placeholder("x", [1, 7])
    (kernel,) = g.op("PyFunc", [], token="f", Tout=["float32"], name="kernel")
    product = g.op("MatMul", x, kernel)
    refiner = ShapeRefiner(g.proto)
    refiner.set_shape("kernel", [8, 2])
    report = refiner.report()
    assert shape(report, product) == "[...]"
    assert "the nearest input sizes that work are 8 for dim 1 of 'x' (now 7)" in report.diagnostics[0].hints


def test_a_dropped_report_is_freed_without_the_collector():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Softmax", f.args[0]))
    g.op("PartitionedCall", [g.placeholder("x", [None, 1])], f=f, Tout=["float32"])
    gc.disable()
    try:
        report = g.analyze()
        assert len(report.diagnostics) == 1
        program = weakref.ref(context_of(report).inference.program)
        del report
        assert program() is None
    finally:
        gc.enable()
