"""A dataset that is reduced within one run is proved if it ends, and gives what its consumer declares."""

import pytest

from tests.graphs import Graph

ROWS = {"output_types": ["float32"], "output_shapes": [[3]]}


def unproved(g):
    return [each.node for each in g.analyze().contracts["graph"].unproved]


def summed(*steps):
    g = Graph()
    data = g.op("TensorSliceDataset", [g.placeholder("x", [None, 3])], output_shapes=[[3]])
    for op, count in steps:
        data = g.op(op, data, g.const(count, "int64"), name=op, **ROWS)
    add = g.function("add", "float32", "float32")
    add.returns(add.op("AddV2", *add.args))
    g.op("ReduceDataset", data, [g.const(0.0, shape=[3])], [], f=add, name="sum", **ROWS)
    return g


@pytest.mark.parametrize(
    ("steps", "nodes"),
    [
        ([], []),
        ([("RepeatDataset", -1), ("TakeDataset", 5)], []),
        ([("RepeatDataset", -1)], ["sum"]),
        ([("RepeatDataset", -1), ("SkipDataset", -1)], ["SkipDataset"]),
    ],
)
def test_a_reduction_must_end(steps, nodes):
    assert unproved(summed(*steps)) == nodes


def test_a_declared_size_is_asked_of_the_input():
    g = Graph()
    g.op("TensorDataset", [g.placeholder("x", [None])], output_shapes=[[3]])
    assert g.analyze().contracts["graph"].to_dict()["inputs"]["x:0"]["shape"] == [3]
