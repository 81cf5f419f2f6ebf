"""Variables, lists, arrays, stacks, maps and optionals, whose ops make sense only together."""

import pytest

import shapelint
from tests.checks.models import meta_graph
from tests.graphs import Graph, findings, shape

FLOAT = {"element_dtype": "float32"}


def test_a_variable_is_read_through_a_call():
    g = Graph()
    f = g.function("f", "resource")
    f.returns(f.op("ReadVariableOp", f.args[0], dtype="float32"))
    read = g.op("f", g.op("VarHandleOp", dtype="float32", shape=[3, 4]))
    assert shape(g.analyze(), read) == "[3, 4]"


def test_an_assign_of_another_shape_widens_that_variable_for_earlier_reads_too():
    g = Graph()
    a, alias, other = (g.op("VarHandleOp", dtype="float32", shape=[2, 4], shared_name=name) for name in "aab")
    reads = [g.op("ReadVariableOp", handle, dtype="float32") for handle in (alias, other)]
    g.op("AssignVariableOp", a, g.placeholder("x"), name="assign")
    report = g.analyze(inputs={"x": [3, 4]})
    assert [shape(report, read) for read in reads] == ["[?, 4]", "[2, 4]"]
    assert findings(report) == [("warning", "variable-reshaped", "assign")]


def assigned_unchecked(make_value):
    g = Graph()
    v = g.op("VarHandleOp", dtype="float32", shape=[2])
    g.op("AssignVariableOp", v, make_value(g))
    g.op("Mul", g.placeholder("x", []), g.op("ReadVariableOp", v, dtype="float32"), name="y")
    return g


@pytest.mark.parametrize(
    ("make_value", "expected"),
    [
        (lambda g: g.placeholder("new", [2]), "[2]"),
        (lambda g: g.placeholder("new", [None]), "[?]"),
        (lambda g: g.placeholder("new"), "[...]"),
        (lambda g: g.op("Neg", g.placeholder("new")), "[...]"),
        (lambda g: g.op("ParseTensor", g.placeholder("new", [], "string"), out_type="float32"), "[...]"),
    ],
)
def test_an_assign_that_may_change_the_shape_widens_the_variable(make_value, expected):
    assert shape(assigned_unchecked(make_value).analyze(), "y") == expected


def test_a_restored_variable_keeps_its_shape_through_a_cast():
    def restored(g):
        [stored] = g.op("RestoreV2", g.const("ckpt"), g.const(["v"]), g.const([""]), dtypes=["bfloat16"])
        return g.op("Cast", stored, DstT="float32")

    assert shape(assigned_unchecked(restored).analyze(), "y") == "[2]"


@pytest.mark.parametrize(("setter", "expected"), [({}, "[2]"), ({"set": ({"new": "new:0"}, {})}, "[?]")])
def test_an_assign_that_no_signature_can_run_keeps_the_shape(setter, expected):
    g = assigned_unchecked(lambda g: g.placeholder("new", [None]))
    meta = meta_graph(g, serving_default=({"x": "x:0"}, {"y": "y:0"}), **setter)
    assert shape(shapelint.analyze(meta), "y") == expected


@pytest.mark.parametrize(
    ("validate", "found"), [(True, ("error", "shape-mismatch")), (False, ("warning", "variable-reshaped"))]
)
def test_assigning_another_shape_by_reference(validate, found):
    g = Graph()
    g.op(
        "Assign",
        g.op("VariableV2", dtype="float32", shape=[2]),
        g.placeholder("x", [5]),
        validate_shape=validate,
        name="a",
    )
    assert findings(g.analyze()) == [(*found, "a")]


def test_the_importer_refuses_a_plain_resource_assign_of_another_shape():
    g = Graph()
    g.op("AssignVariableOp", g.op("VarHandleOp", dtype="float32", shape=[2]), g.placeholder("x", [5]), name="a")
    assert findings(g.analyze()) == [("error", "shape-mismatch", "a")]


def filled_list(g, declared, length, *item_shapes):
    items = g.op("TensorListReserve", g.const(declared), length, **FLOAT)
    for index, dims in enumerate(item_shapes):
        items = g.op("TensorListSetItem", items, g.const(index), g.placeholder(f"x{index}", dims), name=f"set{index}")
    return items


def test_a_list_learns_its_element_shape_and_keeps_its_length():
    g = Graph()
    items = filled_list(g, [-1, 8], g.op("Size", g.placeholder("seq", [None])), [None, 8])
    stacked = g.op("TensorListStack", items, g.const([-1, 8]), **FLOAT)
    assert shape(g.analyze(), stacked) == "[seq_0, x0_0, 8]"


def test_a_short_list_tells_its_elements_apart():
    g = Graph()
    items, any_rank = filled_list(g, -1, g.const(3), [3, 2], [4, 2]), g.const(-1)
    reads = [g.op("TensorListGetItem", items, g.const(index), g.const([9]), **FLOAT) for index in range(3)]
    two = g.op("TensorListResize", items, g.const(2))
    joined, _ = g.op("TensorListConcatV2", two, any_rank, g.const([], "int64"), **FLOAT)
    g.op("TensorListStack", two, any_rank, **FLOAT, name="stack")
    report = g.analyze()
    assert [shape(report, tensor) for tensor in (*reads, joined)] == ["[3, 2]", "[4, 2]", "[9]", "[7, 2]"]
    assert findings(report) == [("error", "handle-mismatch", "stack")]


def test_a_read_at_an_unknown_index_may_find_an_unset_slot():
    g = Graph()
    items = filled_list(g, -1, g.const(2), [3, 2])
    read = g.op("TensorListGetItem", items, g.placeholder("i", [], "int32"), g.const([5, 2]), **FLOAT)
    assert shape(g.analyze(), read) == "[?, 2]"


def test_list_faults():
    g = Graph()
    items = filled_list(g, [1, 2], g.const(1), [3, 2])
    fine = g.op("TensorListFromTensor", g.placeholder("x", [2, 3]), g.const(-1))
    g.op("TensorListGetItem", fine, g.const(2), g.const(-1), **FLOAT, name="range")
    g.op("TensorListStack", fine, g.const(-1), element_dtype="int32", name="dtype")
    g.op(
        "TensorListPopBack",
        g.op("EmptyTensorList", g.const(-1), g.const(-1), **FLOAT),
        g.const(-1),
        **FLOAT,
        name="pop",
    )
    g.op("TensorListLength", items)
    assert [node for _, _, node in findings(g.analyze())] == ["set0", "range", "dtype", "pop"]


@pytest.mark.parametrize(
    ("written", "expected"), [([[]], "[]"), ([[None, 3]], "[x0_0, 3]"), ([[2, 3], [4, 3]], "[2, 3]")]
)
def test_an_array_and_its_gradient_hold_what_is_written_at_an_index(written, expected):
    g = Graph()
    array, flow = g.op("TensorArrayV3", g.const(2), dtype="float32")
    gradient, _ = g.op("TensorArrayGradV3", array, flow, source="gradients")
    reads = [g.op("TensorArrayReadV3", handle, g.const(0), flow, dtype="float32") for handle in (array, gradient)]
    for index, dims in enumerate(written):
        g.op("TensorArrayWriteV3", array, g.const(index), g.placeholder(f"x{index}", dims), flow)
    report = g.analyze()
    assert [shape(report, read) for read in reads] == [expected] * 2


def test_an_op_that_is_not_understood_may_write_anything():
    g = Graph()
    g.registry.op("Mystery").input("handle: resource")
    stack = g.op("StackV2", g.const(-1), elem_type="int32")
    g.op("StackPushV2", stack, g.op("Shape", g.placeholder("x", [None, 3])))
    filled = g.op("Fill", g.op("StackPopV2", stack, elem_type="int32"), g.const(0.0))
    assert shape(g.analyze(), filled) == "[x_0, 3]"
    g.op("Mystery", stack)
    assert shape(g.analyze(), filled) == "[...]"


def test_a_map_gives_back_its_values():
    g = Graph()
    entries = g.op("TensorMapInsert", g.op("EmptyTensorMap"), g.const(1), g.placeholder("x", [None, 2]))
    found = g.op("TensorMapLookup", entries, g.const(1), value_dtype="float32")
    g.op("TensorMapLookup", entries, g.const(2), value_dtype="float32", name="absent")
    report = g.analyze()
    assert (shape(report, found), findings(report)) == ("[x_0, 2]", [("error", "handle-mismatch", "absent")])


def test_an_optional_gives_back_its_value():
    g = Graph()
    spec = {"output_types": ["float32"], "output_shapes": [None]}
    (value,) = g.op("OptionalGetValue", g.op("OptionalFromValue", [g.placeholder("x", [None, 2])]), **spec)
    g.op("OptionalGetValue", g.op("OptionalNone"), **spec, name="none")
    report = g.analyze()
    assert (shape(report, value), findings(report)) == ("[x_0, 2]", [("error", "handle-mismatch", "none")])


def test_a_write_at_an_unknown_index_may_be_any_element_of_an_array():
    g = Graph()
    array, flow = g.op("TensorArrayV3", g.const(2), dtype="float32")
    for index, rows in enumerate((2, 4)):
        g.op("TensorArrayWriteV3", array, g.const(index), g.placeholder(f"x{index}", [rows, 3]), flow)
    joined, _ = g.op("TensorArrayConcatV3", array, flow, dtype="float32")
    read = g.op("TensorArrayReadV3", array, g.const(0), flow, dtype="float32")
    assert shape(g.analyze(), joined) == "[6, 3]"
    g.op("TensorArrayWriteV3", array, g.placeholder("i", [], "int32"), g.placeholder("y", [5, 3]), flow)
    assert shape(g.analyze(), read) == "[?, 3]"


def test_a_sum_of_lists_has_the_elements_of_both():
    g = Graph()
    blank = g.op("TensorListReserve", g.const(-1), g.const(2), **FLOAT)
    terms = [
        g.op("TensorListSetItem", blank, g.const(i), g.placeholder(f"x{i}", dims)) for i, dims in enumerate([[2], []])
    ]
    items = [g.op("TensorListGetItem", g.op("AddN", terms), g.const(i), g.const(-1), **FLOAT) for i in range(2)]
    assert [shape(g.analyze(), item) for item in items] == ["[2]", "[]"]


def test_a_list_is_followed_through_a_tensor_of_lists():
    g = Graph()
    rows = g.op("TensorListFromTensor", g.placeholder("x", [None, 3]), g.const(-1))
    picked = g.op("GatherV2", g.op("Pack", [rows, rows]), g.const([1]), g.const(0))
    stacked = g.op("TensorListStack", g.op("Reshape", picked, g.const([])), g.const([3]), **FLOAT)
    assert shape(g.analyze(), stacked) == "[x_0, 3]"


def test_the_shape_that_a_reader_records_stands_in_for_that_of_an_unknown_element():
    g = Graph()
    item = g.op("TensorListGetItem", g.placeholder("list", [], "variant"), g.const(0), g.const([-1, 2]), **FLOAT)
    assert shape(g.analyze(), item) == "[?, 2]"


def test_a_sparse_tensor_is_followed_through_variants():
    g = Graph()
    parts = g.placeholder("indices", [None, 2], "int64"), g.placeholder("values", [None]), g.const([4, 5], "int64")
    packed = g.op("SerializeSparse", *parts, out_type="variant")
    indices, _, dense = g.op("DeserializeSparse", g.op("Pack", [packed] * 3), dtype="float32")
    report = g.analyze()
    assert (shape(report, indices), report[dense.name].value) == ("[3 * indices_0, 3]", (3, 4, 5))


def test_a_dead_node_puts_nothing_in_an_array():
    g = Graph()
    array, flow = g.op("TensorArrayV3", g.const(1), dtype="float32")
    g.op("TensorArrayWriteV3", array, g.const(0), g.placeholder("x", [3]), flow)
    dead, _ = g.op("Switch", flow, g.const(True))
    for index in range(2):
        g.op("TensorArrayWriteV3", array, g.const(index), g.placeholder(f"y{index}", [4, 4]), dead)
    read = g.op("TensorArrayReadV3", array, g.const(0), flow, dtype="float32")
    assert shape(g.analyze(), read) == "[3]"


def test_every_pop_from_a_list_of_unknown_length_gives_what_was_pushed():
    g = Graph()
    sizes = g.op("Shape", g.placeholder("x", [None, 3]))
    lists = [g.op("EmptyTensorList", g.const(-1), g.const(-1), element_dtype="int32")]
    for _ in range(3):
        lists.append(g.op("TensorListPushBack", lists[-1], sizes))
    rest, _ = g.op("Merge", lists[2:])
    for _ in range(2):
        rest, item = g.op("TensorListPopBack", rest, g.const(-1), element_dtype="int32")
    filled = g.op("Fill", item, g.const(0.0))
    assert shape(g.analyze(), filled) == "[x_0, 3]"


def test_a_scatter_past_the_end_of_a_list_leaves_empty_vectors_in_the_gaps():
    g = Graph()
    empty = g.op("EmptyTensorList", g.const(-1), g.const(-1), **FLOAT)
    items = g.op("TensorListScatterIntoExistingList", empty, g.placeholder("x", [2, 3]), g.const([1, 2]))
    reads = [g.op("TensorListGetItem", items, g.const(index), g.const(-1), **FLOAT) for index in range(2)]
    assert [shape(g.analyze(), read) for read in reads] == ["[0]", "[3]"]


@pytest.mark.parametrize(("declared", "expected"), [([-1, 2], "[9, 2]"), ([1, 2], "[?, 2]")])
def test_unset_elements_are_joined_with_the_leading_sizes_that_the_node_gives(declared, expected):
    g = Graph()
    items = g.op("TensorListReserve", g.const(declared), g.const(3), **FLOAT)
    items = g.op("TensorListSetItem", items, g.const(0), g.placeholder("x", [1, 2]))
    joined, _ = g.op("TensorListConcatV2", items, g.const(-1), g.const([1, 3, 5], "int64"), **FLOAT)
    assert shape(g.analyze(), joined) == expected


def test_only_a_gradient_array_may_be_read_past_its_end():
    g = Graph()
    array, flow = g.op("TensorArrayV3", g.const(2), dtype="float32", element_shape=[3])
    gradient, _ = g.op("TensorArrayGradV3", array, flow, source="gradients")
    for name, handle in (("forward", array), ("gradient", gradient)):
        g.op("TensorArrayReadV3", handle, g.const(2), flow, dtype="float32", name=name)
    assert [node for _, _, node in findings(g.analyze())] == ["forward"]


def test_a_sum_of_lists_has_both_their_declarations():
    g = Graph()
    terms = [g.op("TensorListReserve", g.const(sizes), g.const(4), **FLOAT) for sizes in (-1, [3, -1], [-1, 2])]
    stacked = g.op("TensorListStack", g.op("AddN", terms), g.const(-1), **FLOAT)
    assert shape(g.analyze(), stacked) == "[4, 3, 2]"


def test_a_full_declaration_spares_the_elements_from_being_checked():
    g = Graph()
    items = g.op("TensorListReserve", g.const([]), g.const(1), **FLOAT)
    items = g.op("TensorListScatterIntoExistingList", items, g.placeholder("x", [2]), g.const([0, 2]))
    stacked = g.op("TensorListStack", items, g.const(-1), **FLOAT)
    report = g.analyze()
    assert (shape(report, stacked), findings(report)) == ("[3]", [])
