"""What is proved of sizes that have no plain formula, each beside a like graph that can fail."""

import pytest

from tests.contracts.test_loops import loop
from tests.contracts.test_proofs import contract, ones, rows_of, unproved, wide
from tests.graphs import Graph


def part(g, x, begin, end, stride=1):
    return g.op("StridedSlice", x, *(g.op("Pack", [each]) for each in (begin, end, g.const(stride))))


def shrunk(g, x, limit, shrink):
    """``x``, after ``shrink(body, x)`` for as long as it has more than ``limit`` rows."""
    test, body = g.function("test", "float32"), g.function("body", "float32")
    test.returns(test.op("Greater", rows_of(test, test.args[0]), test.const(limit)))
    body.returns(shrink(body, body.args[0]))
    return g.op("While", [x], cond=test, body=body)[0]


# In loops


def test_a_tensor_that_is_halved_until_it_is_small_has_a_formula():
    g = Graph()
    halved = shrunk(g, g.placeholder("x", [None]), 2, lambda body, x: part(body, x, body.const(0), rows_of(body, x), 2))
    g.op("Identity", halved, name="y")
    found = contract(g, inputs={"x": ["n"]})
    assert (found["outputs"]["y:0"]["shape"], found["unproved"]) == (["min(n, 2)"], [])


@pytest.mark.parametrize(("dropped", "expected"), [(3, []), (4, ["best"])])
def test_a_loop_that_drops_rows_may_leave_none(dropped, expected):
    g = Graph()
    rest = shrunk(
        g, g.placeholder("x", [None]), 3, lambda body, x: part(body, x, body.const(dropped), rows_of(body, x))
    )
    g.op("ArgMax", rest, g.const(0), name="best")
    assert unproved(g) == expected


def test_a_tensor_that_is_doubled_keeps_its_first_rows():
    g = Graph()
    steps, x = rows_of(g, g.placeholder("steps", [None])), g.placeholder("x", [None])
    (doubled,) = loop(g, "double", steps, [x], lambda body, _, x: [body.op("ConcatV2", [x, x], body.const(0))])
    g.op("ArgMax", doubled, g.const(0))
    assert unproved(g) == []


@pytest.mark.parametrize(("is_invariant", "expected"), [(True, set()), (False, {"stack"})])
def test_a_root_that_no_iteration_changes_gives_elements_of_one_shape(is_invariant, expected):
    def push(body, index, items, x):
        size = rows_of(body, x) if is_invariant else index
        root = body.op("Cast", body.op("Sqrt", body.op("Cast", size, DstT="float32")), DstT="int32")
        return [body.op("TensorListPushBack", items, part(body, x, body.const(0), root)), x]

    g = Graph()
    x, any_shape = g.placeholder("x", [None]), g.const([-1])
    empty = g.op("EmptyTensorList", any_shape, g.const(-1), element_dtype="float32")
    items, _ = loop(g, "roots", rows_of(g, x), [empty, x], push)
    g.op("TensorListStack", items, any_shape, element_dtype="float32", name="stack")
    assert set(unproved(g)) & {"stack"} == expected


@pytest.mark.parametrize(("is_read", "expected"), [(False, False), (True, True)])
def test_a_counter_of_a_dataflow_loop_may_wrap_if_nothing_reads_it(is_read, expected):
    g = Graph()
    state = (g.const(0), g.placeholder("x", [None]))
    heads = [g.op("Merge", [g.op("Enter", each, frame_name="loop")] * 2)[0] for each in state]
    zero, one, two = (g.op("Enter", g.const(n), frame_name="loop", is_constant=True) for n in range(3))
    rows = g.op("Gather", g.op("Shape", heads[1]), zero)
    test = g.op("LoopCond", g.op("Greater", rows, two))
    switches = [g.op("Switch", head, test) for head in heads]
    count, x = (g.op("Identity", switch[1]) for switch in switches)
    halved = g.op("StridedSlice", x, *(g.op("Pack", [each]) for each in (zero, rows, two)))
    for head, following in zip(heads, (g.op("AddV2", count, one, name="count"), halved)):
        next(node for node in g.nodes if node.name == head.node).input[1] = g.op("NextIteration", following).name
    total, _ = (g.op("Exit", switch[0]) for switch in switches)
    if is_read:
        g.op("Fill", g.op("Pack", [total]), ones(g))
    assert ("count" in unproved(g)) is expected


# From masks and rows


@pytest.mark.parametrize(("policy", "expected"), [("", False), ("IGNORE", True)])
def test_a_tensor_has_elements_where_indices_are_in_range_for_it(policy, expected):
    g = Graph()
    x = g.placeholder("x", [None])
    some = g.op("Where", g.op("IsNan", x))
    drawn = g.op("RandomUniformInt", g.const([500, 1]), g.const(0), rows_of(g, some))
    g.op("GatherNd", some, drawn, bad_indices_policy=policy, name="lookup")
    assert ("lookup" in unproved(g)) is expected


def test_a_mask_that_is_true_throughout_keeps_every_row():
    g = Graph()
    g.op("Where", g.op("Fill", g.op("Shape", g.placeholder("x", [None])), g.const(True)), name="y")
    assert contract(g, inputs={"x": ["n"]})["outputs"]["y:0"]["shape"] == ["n", 1]


def test_ragged_rows_of_one_length_have_that_width():
    g = Graph()
    x = g.placeholder("x", [None, 3])
    rows = g.op("Cast", rows_of(g, x), DstT="int64")
    splits = g.op("Mul", g.op("Range", wide(g, 0), g.op("AddV2", rows, wide(g, 1)), wide(g, 1)), wide(g, 3))
    values = g.op("Reshape", x, g.const([-1]))
    g.op("RaggedTensorToTensor", wide(g, -1), values, ones(g), [splits], row_partition_types=["ROW_SPLITS"], name="y")
    assert contract(g, inputs={"x": ["n", 3]})["outputs"]["y:0"]["shape"] == ["n", 3]
