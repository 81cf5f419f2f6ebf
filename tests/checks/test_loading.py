"""Faults that show when a graph is loaded, or when a loaded one first runs."""

import pytest

import shapelint
from shapelint.proto.wire import delimited
from tests.checks.models import info, meta_graph, saved_model
from tests.graphs import Graph, findings, shape


def product_on_a_branch(predicate, declared, through="Identity"):
    g = Graph()
    chosen = g.placeholder("p", [], "bool") if predicate is None else g.const(predicate)
    _, taken = g.op("Switch", g.op(through, g.placeholder("x", declared)), chosen)
    g.op("MatMul", taken, g.const(1.0, shape=[4, 3]), name="product")
    return g


@pytest.mark.parametrize("predicate", [None, False])
def test_the_importer_refuses_a_shape_even_on_a_branch_that_is_not_taken(predicate):
    assert findings(product_on_a_branch(predicate, [2, 5]).analyze()) == [("error", "shape-mismatch", "product")]


def test_the_importer_sees_neither_what_is_fed_nor_past_ops_that_it_is_not_followed_through():
    assert product_on_a_branch(None, [2, None]).analyze(inputs={"x": [2, 5]}).ok
    assert product_on_a_branch(None, [2, 5], through="DeepCopy").analyze().ok


def test_what_is_wrong_with_a_function_is_shown_at_its_caller():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.args[0]).proto.ret["result0"] = "gone:output:0"
    g.op("PartitionedCall", [g.placeholder("x")], f=f, Tout=["float32"], name="call")
    assert findings(g.analyze()) == [("error", "missing-input", "call")]


def test_a_node_may_not_take_an_arguments_name():
    g = Graph()
    f = g.function("f", "float32")
    f.op("NoOp", name="arg0")
    g.op("PartitionedCall", [g.placeholder("x")], f=f.returns(f.args[0]), Tout=["float32"])
    assert findings(g.analyze()) == [("error", "duplicate-name", "arg0")]


def test_a_placeholder_in_a_function_is_a_fault_only_if_a_result_needs_it():
    g = Graph()
    f = g.function("f")
    f.placeholder("idle")
    g.op("PartitionedCall", [], f=f.returns(f.placeholder("needed")), Tout=["float32"])
    assert findings(g.analyze()) == [("error", "unfed-input", "needed")]


@pytest.mark.parametrize(("content", "ok"), [(bytes(24), True), (bytes(20), False), (b"<stripped 24 bytes>", True)])
def test_a_constant_has_the_bytes_that_its_shape_needs(content, ok):
    g = Graph()
    g.const(0.0, shape=[2, 3])
    g.proto.node[0].attr["value"].tensor.tensor_content = content
    assert g.analyze().ok is ok


def test_collections_list_only_nodes_that_exist():
    g = Graph()
    g.placeholder("x")
    meta = meta_graph(g)
    meta.collection_def["inputs"].node_list.value.append("x:0")
    assert shapelint.analyze(meta).ok
    meta.collection_def["train_op"].node_list.value.append("step")
    meta.collection_def["variables"].bytes_list.value.append(delimited(b"\n", b"kernel:0"))
    assert [each.message for each in shapelint.analyze(meta).diagnostics] == [
        "collection 'train_op' lists 'step', which the graph lacks",
        "collection 'variables' lists 'kernel', which the graph lacks",
    ]


def test_the_init_op_must_fill_the_tables_that_signatures_search():
    g = Graph()
    table = g.op("HashTableV2", key_dtype="string", value_dtype="int32", name="table")
    g.op("LookupTableImportV2", table, g.const(["a"]), g.const([1]), name="fill")
    g.op("LookupTableFindV2", table, g.placeholder("x", dtype="string"), g.const(0), name="y")
    meta = meta_graph(g, serving_default=({"x": "x:0"}, {"y": "y:0"}))
    assert findings(shapelint.analyze(saved_model(meta))) == [("error", "uninitialized-table", "table")]
    meta.collection_def["saved_model_main_op"].node_list.value.append("fill")
    assert shapelint.analyze(saved_model(meta)).ok


@pytest.mark.parametrize(("restore", "expected"), [("assign", []), ("idle", [("error", "checkpoint-mismatch", "v")])])
def test_loading_must_give_a_value_to_the_variables_that_signatures_read(restore, expected):
    g = Graph()
    variable = g.op("VarHandleOp", dtype="float32", shape=[], name="v")
    g.op("AssignVariableOp", variable, g.const(0.0), name="assign")
    g.op("NoOp", name="idle")
    g.op("ReadVariableOp", variable, dtype="float32", name="y")
    meta = meta_graph(g, serving_default=({}, {"y": "y:0"}))
    meta.saver_def.restore_op_name = restore
    assert findings(shapelint.analyze(saved_model(meta))) == expected


def test_a_saved_iterator_needs_a_dataset_unless_its_elements_are_fed(tmp_path):
    g, elements = Graph(), {"output_types": ["float32"], "output_shapes": [[2]]}
    g.op("IteratorGetNext", g.op("IteratorV2", shared_name="", container="", **elements), name="next", **elements)
    (path := tmp_path / "frozen.pb").write_bytes(g.proto.SerializeToString())
    assert findings(shapelint.analyze(path)) == [("error", "handle-mismatch", "next")]
    assert shapelint.analyze(path, inputs={"next": [2]}).ok


def test_a_signature_opens_the_sizes_of_a_computed_tensor_that_it_feeds():
    g = Graph()
    g.op("Relu", g.op("Identity", g.placeholder("x", [8, 4]), name="middle"), name="y")
    meta = meta_graph(g, serving_default=({"m": info("middle:0", shape=[-1, 4])}, {"y": "y:0"}))
    assert shape(shapelint.analyze(meta), "y") == "[m_0, 4]"


def with_table_in_collection(tag):
    g = Graph()
    table = g.op("HashTableV2", key_dtype="string", value_dtype="int32", name="table")
    g.op("LookupTableImportV2", table, g.const(["a"]), g.const([1]), name="fill")
    g.op("LookupTableFindV2", table, g.placeholder("x", dtype="string"), g.const(0), name="y")
    g.op("NoOp", name="idle")
    meta = meta_graph(g, tags=[tag], serving_default=({"x": "x:0"}, {"y": "y:0"}))
    meta.collection_def["table_initializer"].node_list.value.append("fill")
    return meta


@pytest.mark.parametrize(
    ("tag", "runtime", "severities"),
    [("transform", None, []), ("serve", None, ["warning"]), ("serve", "serving", ["error"])],
)
def test_python_alone_fills_the_tables_of_the_collection(tag, runtime, severities):
    report = shapelint.analyze(saved_model(with_table_in_collection(tag)), runtime=runtime)
    assert findings(report) == [(severity, "uninitialized-table", "table") for severity in severities]


def test_a_main_op_takes_the_place_of_the_collection():
    meta = with_table_in_collection("transform")
    meta.collection_def["saved_model_main_op"].node_list.value.append("idle")
    assert findings(shapelint.analyze(saved_model(meta))) == [("error", "uninitialized-table", "table")]


def export_of(*objects):
    g = Graph()
    g.op("NoOp", name="idle")
    f = g.function("traced", "float32")
    f.returns(f.op("Neg", f.args[0]))
    meta = meta_graph(g)
    meta.object_graph_def.CopyFrom(type(meta.object_graph_def)(nodes=objects))
    return saved_model(meta)


def owner(**children):
    return {"children": [{"local_name": name, "node_id": index} for name, index in children.items()]}


UNTRACED, TRACED = {"function": {}}, {"function": {"concrete_functions": ["traced"]}}


@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        ([owner(__call__=1), UNTRACED], "no signature, and '__call__' was never traced"),
        ([owner(net=1), owner(run=2, parent=0), UNTRACED], "no signature, and 'net.run' was never traced"),
        ([owner(table=1), owner(_initialize=2), TRACED], "no signature and no tf.function"),
        ([owner(__call__=1, net=2), UNTRACED, owner(run=3), TRACED], None),
        ([owner(f=1), {"bare_concrete_function": {"concrete_function_name": "traced"}}], None),
    ],
)
def test_an_export_needs_something_to_call(objects, reason):
    found = [(each.severity, each.code, each.message) for each in shapelint.analyze(export_of(*objects)).diagnostics]
    expected = ("warning", "nothing-to-call", f"nothing in the model can be called: it has {reason}")
    assert found == ([expected] if reason else [])
