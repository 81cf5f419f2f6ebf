"""What variables, containers, calls and branches are proved to do, each beside a like graph that can fail."""

import pytest

import shapelint
from shapelint.proto import message_class
from tests.contracts.test_proofs import contract, ones, unproved
from tests.graphs import Graph, shape


def variable(g, *shape, name="v"):
    return g.op("VarHandleOp", dtype="float32", shape=shape, shared_name=name, name=name)


def reasons(g):
    return [each["reason"] for each in contract(g)["unproved"]]


# Signatures that are run for their effects


def signature_contract(g, inputs, outputs):
    meta = message_class("MetaGraphDef")()
    meta.graph_def.MergeFromString(g.proto.SerializeToString())
    signature = meta.signature_def["step"]
    signature.SetInParent()
    for entries, tensors in ((signature.inputs, inputs), (signature.outputs, outputs)):
        for label, name in tensors.items():
            entries[label].name = name
            entries[label].tensor_shape.unknown_rank = True
    return shapelint.analyze(meta.SerializeToString()).contracts["step"].to_dict()


def test_a_call_without_results_is_proved_for_its_effects():
    g = Graph()
    step = g.function("step", "resource", "float32")
    step.op("AssignAddVariableOp", *step.args)
    for name, size in (("x", 3), ("other", 4)):
        arguments = [variable(g, size, name=f"v{size}"), g.placeholder(name, [None])]
        g.op("StatefulPartitionedCall", arguments, f=step, Tout=[])
    found = signature_contract(g, {"x": "x:0"}, {})
    assert (found["inputs"]["x"]["shape"], found["unproved"]) == ([3], [])


def test_an_operation_among_a_signatures_outputs_is_proved():
    g = Graph()
    g.op("AssignAddVariableOp", variable(g, 3), g.placeholder("x", [None]), name="train")
    assert signature_contract(g, {"x": "x:0"}, {"train": "train"})["inputs"]["x"]["shape"] == [3]


# Branches


@pytest.mark.parametrize(
    ("shape", "dtype", "is_lowered", "is_proved"),
    [([], "bool", True, True), (None, "bool", True, False), ([], "int32", True, False), ([], "int32", False, True)],
)
def test_a_branch_that_becomes_switches_needs_a_single_boolean(shape, dtype, is_lowered, is_proved):
    g = Graph()
    same = g.function("same", "float32")
    same.returns(*same.args)
    lowering = {"_lower_using_switch_merge": ("bool", is_lowered)}
    branches = {"then_branch": same, "else_branch": same, "Tout": ["float32"]}
    g.op("If", g.placeholder("p", shape, dtype), [ones(g, 2)], name="if", **branches, **lowering)
    assert unproved(g) == ([] if is_proved else ["if"])


# Resources


@pytest.mark.parametrize(("container", "shared_name"), [("a_b", ""), ("", "_table")])
def test_a_table_needs_a_name_that_the_kernel_takes(container, shared_name):
    g = Graph()
    names = {"container": container, "shared_name": shared_name}
    g.op("MutableHashTableV2", key_dtype="int64", value_dtype="int64", name="table", **names)
    g.op("MutableHashTableV2", key_dtype="int64", value_dtype="int64", container="a-b", shared_name="a_b")
    assert unproved(g) == ["table"]


@pytest.mark.parametrize(("value_dtype", "expected"), [("int64", []), ("string", ["first", "second"])])
def test_tables_of_one_name_must_be_declared_alike(value_dtype, expected):
    g = Graph()
    g.op("MutableHashTableV2", key_dtype="int64", value_dtype="int64", shared_name="table", name="first")
    g.op("MutableHashTableV2", key_dtype="int64", value_dtype=value_dtype, shared_name="table", name="second")
    assert unproved(g) == expected


def test_a_handle_that_is_fed_may_refer_to_anything():
    g = Graph()
    g.op("ReadVariableOp", g.placeholder("handle", [], "resource"), dtype="float32")
    assert reasons(g) == ["what input 'resource' refers to is not known"]


def test_a_critical_section_is_proved():
    g = Graph()
    g.op("ConsumeMutexLock", g.op("MutexLock", g.op("MutexV2")))
    assert unproved(g) == []


# Optimizers


def ftrl_on_rows(g, rate):
    slots = [variable(g, 5, 2, name=name) for name in ("v", "accum", "linear")]
    rows = g.placeholder("gradient", [None, 2]), g.placeholder("ids", [None], "int32")
    g.op("ResourceSparseApplyFtrl", *slots, *rows, rate, g.const(0.0), g.const(0.0), g.const(-0.5))


def test_a_step_on_rows_holds_its_indices_to_the_variable():
    g = Graph()
    ftrl_on_rows(g, g.const(0.1))
    found = contract(g)
    assert (found["inputs"]["ids:0"]["range"], found["unproved"]) == ([0, 4], [])


def test_a_rate_that_the_kernel_checks_must_be_known():
    g = Graph()
    ftrl_on_rows(g, g.placeholder("rate", []))
    assert reasons(g) == ["input 'lr' must be positive, and is only known at run time"]


# Lists


def test_a_scalar_element_shape_that_is_computed_may_not_be_minus_one():
    g = Graph()
    g.op("TensorListReserve", g.op("Size", g.placeholder("x", [None])), g.const(2), element_dtype="float32", name="l")
    assert unproved(g) == ["l"]


@pytest.mark.parametrize(("index", "is_proved"), [(1, True), (2, False)])
def test_a_scatter_stays_within_the_length_that_it_states(index, is_proved):
    g = Graph()
    g.op("TensorListScatterV2", ones(g, 1, 3), g.const([index]), g.const([3]), g.const(2), name="scatter")
    assert unproved(g) == ([] if is_proved else ["scatter"])


@pytest.mark.parametrize(("element_shape", "expected"), [([2], []), (-1, ["pop"])])
def test_an_unset_element_is_popped_only_if_its_shape_is_declared(element_shape, expected):
    g = Graph()
    items = g.op("TensorListReserve", g.const(-1), g.op("Size", g.placeholder("x", [None])), element_dtype="float32")
    items = g.op("TensorListSetItem", items, g.const(0), ones(g, 2))
    g.op("TensorListPopBack", items, g.const(element_shape), element_dtype="float32", name="pop")
    assert unproved(g) == expected


def scattered_into(g, indices):
    items = g.op("TensorListReserve", g.const([2]), g.const(3), element_dtype="float32")
    grown = g.op("TensorListScatterIntoExistingList", items, ones(g, 1, 2), indices, name="scatter")
    return g.op("TensorListGetItem", grown, g.const(2), g.const(-1), element_dtype="float32", name="item")


def test_a_fed_index_of_a_scatter_may_leave_a_gap_of_empty_vectors():
    g = Graph()
    scattered_into(g, g.placeholder("at", [1], "int32"))
    assert shape(g.analyze(), "item") == "[?]"
    assert contract(g)["inputs"]["at:0"]["range"] == [0, 3]


def test_a_scatter_into_a_list_does_not_hold_its_rows_to_the_declaration():
    g = Graph()
    items = g.op("TensorListReserve", g.const([2]), g.const(1), element_dtype="float32")
    items = g.op("TensorListScatterIntoExistingList", items, g.placeholder("x", [1, None]), g.const([0]))
    g.op("TensorListGetItem", items, g.const(0), g.const(-1), element_dtype="float32", name="item")
    assert shape(g.analyze(), "item") == "[x_1]"
    assert contract(g)["inputs"]["x:0"]["shape"] == [1, 2]


# Assignments that may change a shape


def test_a_contract_keeps_a_resource_variables_shape_and_the_general_type_does_not():
    g = Graph()
    v = variable(g, 3)
    assigned = g.op("AssignVariableOp", v, g.op("Neg", g.placeholder("x", [None])))
    g.op("ReadVariableOp", v, dtype="float32", after=[assigned], name="read")
    found = contract(g)
    assert shape(g.analyze(), "read") == "[?]"
    assert (found["inputs"]["x:0"]["shape"], found["outputs"]["read:0"]["shape"]) == ([3], [3])


def test_a_reference_that_is_assigned_unchecked_takes_any_shape():
    g = Graph()
    v = g.op("VariableV2", dtype="float32", shape=[3])
    assigned = g.op("Assign", v, g.placeholder("x", [None]), validate_shape=False)
    g.op("AddV2", g.op("Identity", v, after=[assigned]), ones(g, 3), name="sum")
    assert (contract(g)["inputs"]["x:0"]["shape"], unproved(g)) == (["batch"], ["sum"])
