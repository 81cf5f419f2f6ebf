"""What a contract says of small graphs. Each expected value was worked out from the ops' meaning."""

import pickle

import pytest

import shapelint
from tests.graphs import Graph


def contract(g, **options):
    return g.analyze(**options).contracts["graph"].to_dict()


def shapes(side):
    return {name: each["shape"] for name, each in side.items()}


def unproved(g, **options):
    return [each["node"] for each in contract(g, **options)["unproved"]]


def size(g, x, axis):
    return g.op("Gather", g.op("Shape", x), g.const(axis))


def two_added():
    g = Graph()
    g.op("AddV2", g.placeholder("ids", [None, None]), g.placeholder("offsets", [None, None]), name="y")
    return g


def test_sizes_that_broadcast_together_are_tied():
    found = contract(two_added())
    assert shapes(found["inputs"]) == {"ids:0": ["batch", "ids_1"], "offsets:0": ["batch", "ids_1"]}
    assert shapes(found["outputs"]) == {"y:0": ["batch", "ids_1"]}
    assert found["conditions"] == found["unproved"] == []


def test_a_given_name_is_kept_and_two_are_never_tied():
    found = contract(two_added(), inputs={"ids": ["n", "a"], "offsets": [None, "b"]})
    assert shapes(found["inputs"]) == {"ids:0": ["n", "a"], "offsets:0": ["n", "b"]}
    assert found["conditions"] == ["a == b or a == 1 or b == 1"]


def reshaped_to_the_other(mask, ids):
    g = Graph()
    g.op("Reshape", g.placeholder("mask", mask), g.op("Shape", g.placeholder("ids", ids)))
    return g


def test_an_input_that_is_reshaped_to_another_is_tied_axis_by_axis():
    found = contract(reshaped_to_the_other([None, None], [None, None]))
    assert shapes(found["inputs"]) == {"mask:0": ["batch", "ids_1"], "ids:0": ["batch", "ids_1"]}
    assert found["conditions"] == []


@pytest.mark.parametrize(
    ("mask", "ids"), [([None, None], [None, None, None]), ([None, None, 2], [None, 2, None]), ([None, None], [None])]
)
def test_reshaped_inputs_whose_axes_do_not_pair_up_keep_their_condition(mask, ids):
    (condition,) = contract(reshaped_to_the_other(mask, ids))["conditions"]
    assert "mask_0 * mask_1" in condition


def test_a_size_that_another_must_broadcast_to_is_tied_with_it():
    g = Graph()
    x = g.placeholder("x", [1, None])
    total = g.op("AddV2", x, g.placeholder("bias", [1, None]))
    g.op("Reshape", total, g.op("Shape", x))
    found = contract(g)
    assert (shapes(found["inputs"]), found["conditions"]) == ({"x:0": [1, "x_1"], "bias:0": [1, "x_1"]}, [])


def positions_from(name):
    """Padding has position 0, and the tokens count from 1."""
    g = Graph()
    mask = g.placeholder(name, [None, None], "int32")
    positions = g.op("Mul", g.op("Cumsum", mask, g.const(1)), mask)
    g.op("Gather", g.const(0.5, shape=[65, 4]), positions, name="embedded")
    return g


def test_a_mask_is_held_to_0_and_1_where_that_proves_more():
    found = contract(positions_from("attention_mask"))
    assert found["inputs"]["attention_mask:0"]["range"] == [0, 1]
    assert (found["conditions"], found["unproved"]) == (["attention_mask_1 <= 64"], [])


@pytest.mark.parametrize("name", ["counts", "masked_ids"])
def test_other_integers_are_not_taken_for_masks(name):
    found = contract(positions_from(name))
    assert "range" not in found["inputs"][f"{name}:0"]
    assert [each["node"] for each in found["unproved"]] == ["embedded"]


def test_a_mask_has_no_range_where_that_would_prove_nothing():
    g = Graph()
    g.op("Neg", g.placeholder("mask", [None], "int32"))
    g.op("DecodePng", g.placeholder("file", [], "string"), name="image")
    found = contract(g)
    assert "range" not in found["inputs"]["mask:0"]
    assert [each["node"] for each in found["unproved"]] == ["image"]


def test_a_common_factor_is_taken_out_of_a_division_by_a_size():
    g = Graph()
    target = g.op("Pack", [size(g, g.placeholder("y", [None]), 0), g.const(-1), g.const(32)])
    g.op("Reshape", g.placeholder("x", [None, 15, 32]), target)
    assert contract(g, inputs={"x": ["a", 15, 32], "y": ["b"]})["conditions"] == ["(15 * a) % b == 0"]


def test_a_size_that_must_be_a_number_becomes_it():
    g = Graph()
    g.op("MatMul", g.placeholder("x", [None, None]), g.const(0.5, shape=[6, 2]))
    assert shapes(contract(g)["inputs"]) == {"x:0": ["batch", 6]}


def test_conditions_simplify_the_outputs():
    g = Graph()
    x = g.placeholder("x", [None])
    groups = g.op("Reshape", x, g.const([-1, 8]))
    g.op("Reshape", groups, g.const([-1]), name="y")
    g.op("Reshape", x, g.const([-1, 4]), name="z")
    found = contract(g, inputs={"x": ["h"]})
    assert found["conditions"] == ["h % 8 == 0"]
    assert shapes(found["outputs"]) == {"y:0": ["h"], "z:0": ["h // 4", 4]}


def test_what_a_branch_needs_comes_with_its_guard():
    g = Graph()
    x = g.placeholder("x", [None])
    halves = g.function("halves", "float32")
    halves.returns(halves.op("Sum", halves.op("Reshape", halves.args[0], halves.const([2, -1])), halves.const(0)))
    whole = g.function("whole", "float32")
    whole.returns(whole.op("Identity", whole.args[0]))
    is_long = g.op("Greater", size(g, x, 0), g.const(4))
    g.op("If", is_long, [x], then_branch=halves, else_branch=whole, Tout=["float32"])
    (condition,) = contract(g, inputs={"x": ["n"]})["conditions"]
    assert [n for n in range(1, 10) if eval(condition, {"n": n})] == [1, 2, 3, 4, 6, 8]


def counted_loop(g, x, limit, step_of):
    """Goes over ``x`` with a counter below ``limit``."""
    dtypes = ("int32", "int32", "float32")
    condition, body = g.function("condition", *dtypes), g.function("body", *dtypes)
    condition.returns(condition.op("Less", *condition.args[:2]))
    index, end, data = body.args
    row = body.op("Gather", data, step_of(body, index), name="row")
    body.returns(body.op("AddV2", index, body.const(1), after=[row]), end, data)
    g.op("While", [g.const(0), limit, x], cond=condition, body=body)


def test_a_loop_over_the_rows_needs_nothing():
    g = Graph()
    x = g.placeholder("x", [None, 3])
    counted_loop(g, x, size(g, x, 0), lambda body, index: index)
    assert contract(g)["conditions"] == unproved(g) == []


def test_a_loop_needs_what_its_last_iteration_does():
    g = Graph()
    x, y = g.placeholder("x", [None, 3]), g.placeholder("y", [None])
    counted_loop(g, x, size(g, y, 0), lambda body, index: body.op("Mul", index, body.const(2)))
    found = contract(g, inputs={"x": ["rows", 3], "y": ["steps"]})
    assert (found["conditions"], found["unproved"]) == (["rows >= 2 * steps - 1"], [])


def test_an_index_gives_its_input_a_range():
    g = Graph()
    ids = g.placeholder("ids", [None], "int32")
    g.op("Gather", g.placeholder("table", [None, 4]), g.op("Sub", ids, g.const(1)))
    found = contract(g, inputs={"table": ["rows", 4]})
    assert (found["inputs"]["ids:0"]["range"], found["unproved"]) == ([1, "rows"], [])


def test_an_index_that_wraps_may_be_negative():
    g = Graph()
    ids = g.placeholder("ids", [None], "int32")
    wrapped = g.op("SelectV2", g.op("Less", ids, g.const(0)), g.op("AddV2", ids, g.const(50)), ids)
    g.op("Gather", g.const(0.5, shape=[50, 4]), wrapped)
    found = contract(g)
    assert (found["inputs"]["ids:0"]["range"], found["unproved"]) == ([-50, 49], [])


def test_a_scalar_that_is_a_size_gets_a_range():
    g = Graph()
    g.op("TopKV2", g.placeholder("x", [None]), g.placeholder("k", [], "int32"), name="best")
    found = contract(g, inputs={"x": ["n"]})
    assert found["inputs"]["k:0"]["range"] == [0, "n"]
    assert found["outputs"]["best:0"]["shape"] == [None]


def test_a_check_on_a_size_from_the_data_is_unproved():
    g = Graph()
    distinct, _ = g.op("Unique", g.placeholder("x", [None]), name="kept")
    g.op("TopKV2", distinct, g.const(1), name="first")
    g.op("TopKV2", distinct, g.const(5), name="best")
    (entry,) = contract(g)["unproved"]
    assert entry == {
        "node": "best",
        "function": None,
        "reason": "it needs n >= 5, where n comes from the data at 'kept'",
        "remedy": "that depends on the values in 'x:0', so the client must see to it",
    }


@pytest.mark.parametrize(
    "build",
    [
        lambda g: g.op("DecodePng", g.placeholder("file", [], "string"), name="y"),
        lambda g: g.op("Assert", g.placeholder("holds", [], "bool"), [g.const(1)], name="y"),
        lambda g: g.op("MatMul", g.placeholder("x"), g.const(0.5, shape=[2, 2]), name="y"),
        lambda g: g.op("MatMul", g.const(0.5, shape=[2, 3]), g.const(0.5, shape=[2, 2]), name="y"),
        lambda g: g.op(
            "FloorDiv", g.const(1), g.op("Cast", g.op("Sin", g.placeholder("x", [])), DstT="int32"), name="y"
        ),
        lambda g: g.nodes.add(name="y", op="Frobnicate"),
    ],
)
def test_what_cannot_be_decided_is_on_record(build):
    g = Graph()
    build(g)
    assert unproved(g) == ["y"]


def test_records_are_described_by_their_features():
    g = Graph()
    none = g.const([], "string")
    defaults = [g.const([], "float32"), g.const([0], "int64")]
    keys = g.const(["point", "age"])
    g.op(
        "ParseExampleV2", g.placeholder("records", [None], "string"), none, g.const(["tags"]), keys, none, defaults,
        num_sparse=1, sparse_types=["string"], ragged_value_types=[], ragged_split_types=[], dense_shapes=[[2], [1]],
    )  # fmt: skip
    found = contract(g)
    assert found["unproved"] == []
    assert found["inputs"]["records:0"]["features"] == {
        "point": {"dtype": "float32", "shape": [2], "required": True},
        "age": {"dtype": "int64", "shape": [1], "required": False},
        "tags": {"dtype": "string", "shape": [None], "required": False},
    }


def test_housekeeping_is_no_output():
    g = Graph()
    variable = g.op("VarHandleOp", dtype="float32", shape=[3])
    g.op("AssignVariableOp", variable, g.const(0.5, shape=[3]))
    g.op("VarIsInitializedOp", variable)
    read = g.op("ReadVariableOp", variable, dtype="float32")
    g.op("SaveV2", g.placeholder("file", [], "string"), g.const(["v"]), g.const([""]), [read])
    g.op("Mul", g.placeholder("x", [None, 3]), read, name="y")
    found = contract(g)
    assert (list(found["inputs"]), list(found["outputs"]), found["unproved"]) == (["x:0"], ["y:0"], [])


@pytest.mark.parametrize(("is_ordered", "expected"), [(True, []), (False, ["y"])])
def test_a_variable_has_the_shape_that_it_was_last_given(is_ordered, expected):
    g = Graph()
    x, variable = g.placeholder("x", [None]), g.op("VarHandleOp", dtype="float32", shape=[None])
    assign = g.op("AssignVariableOp", variable, x)
    g.op("AddN", [x, g.op("ReadVariableOp", variable, dtype="float32", after=[assign] * is_ordered)], name="y")
    assert unproved(g) == expected


@pytest.mark.parametrize(("index", "expected"), [(0, []), (1, ["read"])])
def test_an_array_is_read_only_where_it_was_written(index, expected):
    g = Graph()
    array, flow = g.op("TensorArrayV3", g.const(2), dtype="float32")
    flow = g.op("TensorArrayWriteV3", array, g.const(0), g.placeholder("x", [None]), flow)
    g.op("TensorArrayReadV3", array, g.const(index), flow, dtype="float32", name="read")
    assert unproved(g) == expected


def test_a_contradiction_is_found_beside_many_unrelated_requirements():
    g = Graph()
    for index in range(300):
        g.op("Reshape", g.placeholder(f"other{index}", [None]), g.const([-1, 2]))
    x = g.placeholder("x", [None])
    g.op("AddN", [g.op("Reshape", x, g.const([2, 3])), g.op("Reshape", g.op("Tile", x, g.const([2])), g.const([2, 3]))])
    assert "unsatisfiable" in [each.code for each in g.analyze().diagnostics]


def test_an_op_without_a_shape_function_is_said_to_be_unchecked():
    registry = shapelint.Registry()
    registry.op("Mine").output("y: float")
    g = Graph(registry)
    g.op("Mine")
    report = g.analyze()
    assert report.to_dict()["unchecked"] == ["1 Mine node (the op has no shape function)"]
    assert str(report).splitlines()[-1] == "not checked: 1 Mine node (the op has no shape function)"


def test_contracts_survive_pickling():
    report = two_added().analyze()
    assert pickle.loads(pickle.dumps(report)).contracts == report.contracts


def test_channels_may_form_any_groups_that_suit_the_filter():
    g = Graph()
    images, kernel = g.placeholder("x", [1, 4, 4, None]), g.placeholder("w", [1, 1, 3, 16])
    g.op("Conv2D", images, kernel, strides=[1, 1, 1, 1], padding="VALID")
    assert contract(g)["conditions"] == ["x_3 % 3 == 0", "16 % (x_3 // 3) == 0"]
