"""What `--runtime tflite` makes of the recorded facts."""

import math
import struct

import pytest

from shapelint.registry import catalogue
from shapelint.targets.lite import table
from shapelint.types import dtypes
from tests.checks.models import write_values
from tests.graphs import Graph, Tensor, findings

SELECT = ("error", "needs-select-ops")


def check(g, **options):
    return g.analyze(runtime="tflite", **options)


def unproved(g, **options):
    return [entry["node"] for entry in check(g, **options).to_dict()["contracts"]["graph"]["unproved"]]


def test_every_lacking_op_is_named_and_select_ops_are_told_apart():
    g = Graph()
    x = g.placeholder("x", [3, 3])
    g.op("MatrixSquareRoot", g.op("Tanh", g.op("Cholesky", x, name="a")), name="b")
    assert sorted(findings(check(g))) == [(*SELECT, "a"), ("error", "not-convertible", "b")]
    assert not g.analyze().diagnostics


def test_a_dtype_is_refused_with_those_that_would_do():
    g = Graph()
    x = g.placeholder("x", [3], "float64")
    g.op("RealDiv", x, g.placeholder("y", [3], "float64"), name="ratio")
    [found] = check(g).diagnostics
    assert "'RealDiv' with T=float64" in found.message
    assert found.hints[0] == "cast so that T is float32"


def test_an_open_size_is_named_and_fixing_it_helps():
    g = Graph()
    image = g.placeholder("image", [1, 8, 8, None])
    g.op("Conv2D", image, g.const(1.0, shape=[3, 3, 3, 4]), strides=[1] * 4, padding="SAME", name="conv")
    [found] = check(g).diagnostics
    assert found.node == "conv" and "image_3" in found.hints[0]
    assert not check(g, inputs={"image": [1, 8, 8, 3]}).diagnostics


@pytest.mark.parametrize(("rows", "expected"), [(3, []), (None, [(*SELECT, "tan")])])
def test_what_follows_from_fixed_sizes_is_folded(rows, expected):
    g = Graph()
    x = g.placeholder("x", [rows, None])
    size = g.op("Cast", g.op("StridedSlice", g.op("Shape", x), *map(g.const, ([0], [1], [1]))), DstT="float32")
    g.op("Tan", size, name="tan")
    assert findings(check(g)) == expected


def test_what_only_an_assertion_or_no_output_needs_is_dropped():
    g = Graph()
    x = g.placeholder("x", [])
    guard = g.op("Assert", g.op("Less", g.op("Erf", x), x), [x])
    g.op("Tanh", x, after=[guard], name="y")
    g.op("Tan", x, name="other")
    assert not check(g, outputs=["y"]).diagnostics
    assert findings(check(g)) == [(*SELECT, "other")]


@pytest.mark.parametrize(("is_written", "expected"), [(False, []), (True, [(*SELECT, "tan")])])
def test_a_variable_is_frozen_unless_it_is_written(is_written, expected):
    g = Graph()
    variable = g.op("VarHandleOp", dtype="float32", shape=[3], shared_name="v")
    writes = [g.op("AssignVariableOp", variable, g.placeholder("x", [3]))] if is_written else []
    g.op("Tan", g.op("ReadVariableOp", variable, dtype="float32", after=writes), name="tan")
    assert findings(check(g)) == expected


@pytest.mark.parametrize(("is_constant", "expected"), [(True, []), (False, [(*SELECT, "tan")])])
def test_a_branch_counts_unless_a_constant_rules_it_out(is_constant, expected):
    g = Graph()
    good, bad = g.function("good", "float32"), g.function("bad", "float32")
    good.returns(good.op("Tanh", good.args[0]))
    bad.returns(bad.op("Tan", bad.args[0], name="tan"))
    selector = g.const(True) if is_constant else g.placeholder("p", [], "bool")
    g.op("StatelessIf", selector, [g.placeholder("x", [3])], then_branch=good, else_branch=bad, Tout=["float32"])
    assert findings(check(g)) == expected


@pytest.mark.parametrize(("batch", "expected"), [(2, []), (None, [(*SELECT, "list")])])
def test_a_list_needs_items_of_a_fixed_shape(batch, expected):
    g = Graph()
    items = g.op("TensorListReserve", g.const(-1), g.const(1), element_dtype=dtypes.FLOAT32, name="list")
    items = g.op("TensorListSetItem", items, g.const(0), g.placeholder("x", [batch, 3]))
    g.op("TensorListStack", items, g.const(-1), element_dtype="float32", num_elements=1)
    assert findings(check(g)) == expected


@pytest.mark.parametrize(("factor", "expected"), [(0.70710678, []), (0.5, [(*SELECT, "erf")])])
def test_the_error_function_converts_only_in_a_gelu(factor, expected):
    g = Graph()
    x = g.placeholder("x", [2, 3])
    erf = g.op("Erf", g.op("Mul", x, g.const(factor)), name="erf")
    g.op("Mul", g.op("Mul", x, g.const(0.5)), g.op("AddV2", erf, g.const(1.0)))
    assert findings(check(g)) == expected


def test_a_node_that_the_converter_may_drop_is_only_a_warning():
    g = Graph()
    x = g.placeholder("x", [3], "float64")
    g.op("RealDiv", x, g.op("Cast", g.const(1.0), DstT="float64"), name="ratio")
    assert findings(check(g)) == [("warning", "needs-select-ops", "ratio")]


@pytest.mark.parametrize(("dtype", "expected"), [("float32", []), ("float16", ["ratio"]), ("float64", ["ratio"])])
def test_a_contract_proves_only_what_the_interpreter_ran(dtype, expected):
    g = Graph()
    g.op("RealDiv", g.placeholder("x", [None, 3], dtype), g.placeholder("y", [3], dtype), name="ratio")
    assert sorted(set(unproved(g))) == expected


def test_each_line_of_the_table_is_written_as_it_is_read():
    for line in catalogue.read_lines(table.FILE)[1:]:
        op = line.partition("\t")[0]
        assert table.format_line(op, table.lookup(op)) == line


@pytest.mark.parametrize(("declared", "expected"), [([None, None], [(*SELECT, "mask")]), ([None, 5], [])])
def test_new_axes_need_all_sizes_but_one(declared, expected):
    g = Graph()
    zeros, ones = g.const([0] * 4), g.const([1] * 4)
    masks = {"begin_mask": 0b1001, "end_mask": 0b1001, "new_axis_mask": 0b0110}
    g.op("StridedSlice", g.placeholder("x", declared), zeros, zeros, ones, name="mask", **masks)
    assert findings(check(g)) == expected


def node(op, *operands, **attrs):
    """A graph of one node `y`. A tuple is the shape of an input, and anything else a constant."""
    g = Graph()
    inputs = [
        g.placeholder(f"x{index}", list(each)) if isinstance(each, tuple) else g.const(each)
        for index, each in enumerate(operands)
    ]
    g.op(op, *inputs, name="y", **attrs)
    return g


@pytest.mark.parametrize(
    ("runs", "fails"),
    [
        (node("ReverseV2", (2, 3, 4), [-1, 1]), node("ReverseV2", (2, 3, 4), [0, 2])),
        (node("RFFT", (2, 8), [8]), node("RFFT", (2, 8), [6])),
        (node("SegmentSum", (3, 2), [0, 0, 1]), node("SegmentSum", (3, 2), [0, 0, 2])),
        (node("SegmentSum", (3, 2), [0, 1, 2]), node("SegmentSum", (3, 2), [1, 1, 2])),
        (node("FloorDiv", (3,), 2.0), node("FloorDiv", (3,), (3,))),
        (
            node("SpaceToBatchND", (1, 4, 3), [2], [[0, 0]]),
            node("SpaceToBatchND", (1, 4, 4, 3), [2], [[0, 0]]),
        ),
        (node("FakeQuantWithMinMaxArgs", (3,), num_bits=8), node("FakeQuantWithMinMaxArgs", (3,), num_bits=9)),
        (node("Maximum", (None, 2), [0.0, 0.0]), node("Maximum", (None, 1), [0.0, 0.0])),
        (node("Mul", (None, 2), 2.0), node("Mul", (None, 2), 0.0)),
        (node("Mul", (3, 20), [0.0] * 20), node("Mul", (None, 20), [0.0] * 20)),
        (node("Mul", (None, 2), [0.0, 1.0]), node("MulNoNan", (None, 2), [0.0, 0.0])),
        (node("RealDiv", (None, 2), 2.0), node("RealDiv", (None, 2), math.inf)),
        (node("DivNoNan", (None, 2), 2.0), node("DivNoNan", (None, 2), 0.0)),
        (node("Xlogy", (None, 2), 2.0), node("Xlogy", (None, 2), 1.0)),
        (node("Xlog1py", (None, 2), 1.0), node("Xlog1py", 0.0, (None, 2))),
        (node("Slice", (None, 2), [0, 0], [-1, 1]), node("Slice", (None, 2), [0, 0], [-1, 0])),
        (node("BroadcastTo", (2,), [1] * 6 + [2]), node("BroadcastTo", (2,), [1] * 8 + [2])),
    ],
)
def test_what_lite_asks_of_values_and_sizes_is_part_of_a_proof(runs, fails):
    assert (unproved(runs), unproved(fails)) == ([], ["y"])
    assert not fails.analyze().contracts["graph"].unproved


def test_a_matrix_product_with_zeros_keeps_its_open_sizes():
    assert unproved(node("MatMul", (None, 2), [[0.0], [0.0]])) == []


@pytest.mark.parametrize(("weight", "expected"), [(2.0, []), (1.0, ["y"]), (None, ["y"])])
def test_a_factor_that_is_folded_from_weights_must_be_known_not_to_be_zero(tmp_path, weight, expected):
    g = Graph()
    weights = g.op("ReadVariableOp", g.op("VarHandleOp", dtype="float32", shape=[2], name="w"), dtype="float32")
    g.op("Mul", g.placeholder("x", [None, 2]), g.op("Sub", weights, g.const(1.0)), name="y")
    stored = weight and write_values(tmp_path / "ckpt", {"w": ("float32", [2], struct.pack("<2f", weight, weight))})
    assert unproved(g, checkpoint=stored) == expected
    assert unproved(g, checkpoint=stored, inputs={"x": [3, 2]}) == []


@pytest.mark.parametrize(("scale", "expected"), [(2.0, []), (0.0, ["y"])])
def test_a_batch_normalization_is_a_product_with_its_scale(scale, expected):
    g = node("FusedBatchNormV3", (None, 4, 4, 2), [scale] * 2, *[[1.0] * 2] * 3, is_training=False)
    g.op("Relu", Tensor("y", dtypes.FLOAT32))
    assert unproved(g) == expected


@pytest.mark.parametrize(("factor", "expected"), [(2.0, []), (0.0, ["y"])])
def test_a_product_of_fixed_sizes_may_become_the_zeros_of_another(factor, expected):
    g = Graph()
    scale = g.op("Abs", g.op("Mul", g.placeholder("scale", [2]), g.const(factor)))
    g.op("Mul", g.placeholder("x", [None, 2]), scale, name="y")
    assert unproved(g) == expected


def test_a_contract_keeps_tensors_from_being_empty():
    g = node("Slice", (None, 2), [1, 0], [-1, 2])
    contract = check(g).contracts["graph"]
    assert (contract.conditions, contract.unproved) == (("batch >= 2",), ())
    assert g.analyze().contracts["graph"].conditions == ()


def test_only_the_main_diagonal_converts():
    assert findings(check(node("MatrixDiagV3", (None, 3), 0, -1, -1, 0.0))) == []
    assert findings(check(node("MatrixDiagV3", (None, 3), 1, -1, -1, 0.0))) == [(*SELECT, "y")]


def test_a_filter_must_have_fixed_sizes():
    window = {"strides": [1] * 4, "padding": "SAME"}
    assert findings(check(node("Conv2D", (1, 8, 8, 3), (3, 3, 3, 4), **window))) == []
    assert findings(check(node("Conv2D", (1, 8, 8, 3), (3, 3, 3, None), **window))) == [(*SELECT, "y")]
