import pytest

from shapelint.testing import assert_fails
from tests.graphs import Graph, findings, shape

TYPES = {"key_dtype": "int64", "value_dtype": "float32"}


def find(g, table, keys=(None,), default=(), dtype="int64"):
    inputs = g.placeholder("keys", keys, dtype), g.placeholder("default", default)
    return g.op("LookupTableFindV2", table, *inputs, name="find")


def initialize(body, table):
    body.op("InitializeTableV2", table, body.const([1], "int64"), body.const([1.0]))


def dense_table(g):
    return g.op("MutableDenseHashTableV2", g.const([0, 0], "int64"), g.const([0, 1], "int64"), value_dtype="float32")


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("MutableDenseHashTableV2", "int64=0; int64=0", "are the same", TYPES),
        ("MutableDenseHashTableV2", "[2]; []", "differ in rank", TYPES),
        ("MutableDenseHashTableV2", "[]; []", "power of 2", {**TYPES, "initial_num_buckets": 12}),
        ("MutableHashTableOfTensorsV2", "", "must have rank 1", {**TYPES, "value_shape": "[2,2]"}),
        ("InitializeTableV2", "[]; [3]; [4]", "keys and of the values differ", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_a_lookup_appends_the_shape_of_a_value():
    g = Graph()
    find(g, g.op("MutableHashTableOfTensorsV2", value_shape=[3], **TYPES), keys=[None, 2], default=[3])
    assert shape(g.analyze(), "find") == "[keys_0, 2, 3]"


def test_a_dense_table_consumes_the_shape_of_a_key_and_exports_matrices():
    g = Graph()
    table = dense_table(g)
    tensors = [find(g, table, keys=[5, 2]), *g.op("LookupTableExportV2", table, Tkeys="int64", Tvalues="float32")]
    assert [shape(g.analyze(), tensor) for tensor in tensors] == ["[5]", "[_1, 2]", "[_1, 1]"]


@pytest.mark.parametrize("use", [{"dtype": "int32"}, {"keys": [4], "default": [3]}])
def test_a_lookup_must_fit_its_table(use):
    g = Graph()
    find(g, g.op("MutableHashTableV2", **TYPES), **use)
    assert findings(g.analyze()) == [("error", "handle-mismatch", "find")]


def test_an_immutable_table_takes_no_insertions():
    g = Graph()
    g.op("LookupTableInsertV2", g.op("HashTableV2", **TYPES), g.const(1, "int64"), g.const(1.0), name="insert")
    assert findings(g.analyze()) == [("error", "handle-mismatch", "insert")]


def test_a_table_that_nothing_initializes():
    g = Graph()
    find(g, g.op("HashTableV2", shared_name="words", **TYPES))
    initialize(g, g.op("HashTableV2", shared_name="tags", **TYPES))
    assert findings(g.analyze()) == [("error", "uninitialized-table", "find")]


def test_an_initializer_may_come_later_and_share_the_name():
    g = Graph()
    find(g, g.op("HashTableV2", shared_name="words", **TYPES))
    initialize(g, g.op("HashTableV2", shared_name="words", **TYPES))
    assert findings(g.analyze()) == []


def test_an_initializer_may_share_the_nodes_name_from_a_function():
    g = Graph()
    find(g, g.op("HashTableV2", use_node_name_sharing=True, name="words", **TYPES))
    setup = g.function("setup")
    initialize(setup, setup.op("HashTableV2", use_node_name_sharing=True, name="words", **TYPES))
    assert findings(g.analyze()) == []


def test_an_initializer_of_an_unknown_table_may_be_this_ones():
    g = Graph()
    find(g, g.op("HashTableV2", **TYPES))
    setup = g.function("setup", "resource")
    initialize(setup, setup.args[0])
    assert findings(g.analyze()) == []


def test_a_graph_that_the_runtime_made_for_one_step_needs_no_initializer():
    g = Graph()
    g.op("_Retval", find(g, g.op("HashTableV2", **TYPES)), index=0, name="result")
    assert findings(g.analyze()) == []


def test_a_dense_table_refuses_the_keys_that_it_reserves():
    g = Graph()
    table = g.op("MutableDenseHashTableV2", g.const(0, "int64"), g.const(-1, "int64"), value_dtype="float32")
    g.op("LookupTableRemoveV2", table, g.const([3, -1], "int64"), name="remove")
    assert findings(g.analyze()) == [("error", "invalid-argument", "remove")]
