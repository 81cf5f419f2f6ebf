"""Nodes are decoded many at a time, and each must come out as it would alone."""

import pytest
from google.protobuf.message import DecodeError

from shapelint.graph.node import read_nodes
from shapelint.proto import message_class


def encoded(**fields):
    return message_class("NodeDef")(**fields).SerializeToString()


def fields_of(*nodes):
    return [(node.name, node.op, node.inputs, node.device) for node in read_nodes(nodes)]


def test_a_field_that_only_some_nodes_have_stays_with_them():
    nodes = encoded(op="NoOp"), encoded(name="b", input=["a", "", "^c"], device="/cpu:0"), b""
    assert fields_of(*nodes) == [("", "NoOp", (), ""), ("b", "", ("a", "", "^c"), "/cpu:0"), ("", "", (), "")]


def test_the_last_of_two_names_counts_beside_a_node_without_one():
    twice = encoded(name="first") + encoded(name="last")
    assert [node.name for node in read_nodes([twice, b""])] == ["last", ""]


def test_many_nodes_keep_their_order():
    expected = [(f"n{index}", "AddN", ("x",) * (index % 3), "") for index in range(1000)]
    assert fields_of(*(encoded(name=name, op=op, input=inputs) for name, op, inputs, _ in expected)) == expected


@pytest.mark.parametrize("missing", range(1, 100))
def test_a_node_that_is_cut_short_takes_nothing_from_the_next(missing):
    cut = encoded(name="a", input=["x" * 100])[:-missing]
    with pytest.raises(DecodeError):
        read_nodes([cut, encoded(name="b", op="NoOp")])
