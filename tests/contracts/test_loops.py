"""What is proved of the loops that generate tokens, and of those that pop what another has pushed."""

import pytest

from tests.contracts.test_proofs import contract, ones, rows_of, unproved
from tests.graphs import Graph


def loop(g, name, steps, state, step):
    """Runs ``step(body, index, *state)`` for each index below ``steps``, and gives the last state."""
    types = ["int32", "int32", *(tensor.dtype for tensor in state)]
    test, body = g.function(f"{name}_test", *types), g.function(f"{name}_body", *types)
    test.returns(test.op("Less", *test.args[:2]))
    index, limit, *rest = body.args
    body.returns(body.op("AddV2", index, body.const(1)), limit, *step(body, index, *rest))
    return g.op("While", [g.const(0), steps, *state], cond=test, body=body, name=name)[2:]


# Generating


def test_a_table_of_positions_bounds_the_number_of_new_tokens():
    def append(body, index, tokens):
        positions = body.op("Range", body.const(0), rows_of(body, tokens), body.const(1))
        looked_up = body.op("Gather", ones(body, 12), positions)
        return [body.op("ConcatV2", [tokens, body.const([1], after=[looked_up])], body.const(0))]

    g = Graph()
    loop(g, "generate", g.placeholder("new", [], "int32"), [g.placeholder("prompt", [None], "int32")], append)
    found = contract(g, inputs={"prompt": ["n"]})
    assert (found["inputs"]["new:0"]["range"], found["unproved"]) == ([None, "13 - n"], [])


def test_what_a_body_needs_of_a_size_does_not_keep_the_loop_from_running():
    g = Graph()
    x = g.placeholder("x", [None])
    loop(g, "repeat", g.placeholder("k", [], "int32"), [x], lambda body, _, x: [body.op("AddN", [x, ones(body, 3)])])
    found = contract(g)
    assert (found["inputs"]["x:0"]["shape"], found["unproved"]) == ([3], [])
    assert "range" not in found["inputs"]["k:0"]


@pytest.mark.parametrize(("is_the_same_mask", "expected"), [(True, []), (False, ["lookup"])])
def test_a_token_that_is_blended_with_padding_is_one_of_the_two(is_the_same_mask, expected):
    g = Graph()
    token = g.op("ArgMax", g.placeholder("logits", [None, 10]), g.const(1), output_type="int32")
    masks = [g.op("Cast", g.placeholder(name, [None], "bool"), DstT="int32") for name in ("running", "other")]
    finished = g.op("Sub", g.const(1), masks[0 if is_the_same_mask else 1])
    blended = g.op("AddV2", g.op("Mul", g.const(2), finished), g.op("Mul", token, masks[0]))
    g.op("Gather", ones(g, 10), blended, name="lookup")
    assert unproved(g) == expected


# Lists that one loop pushes and another pops


def push_index(body, index, items):
    return [body.op("TensorListPushBack", items, index)]


def push_the_next_index(body, index, items):
    return push_index(body, body.op("AddV2", index, body.const(1)), items)


def push_and_overwrite(body, index, items):
    return [body.op("TensorListSetItem", *push_index(body, index, items), body.const(0), body.const(99))]


def there_and_back(rows, forward, more_pops=0, between=lambda g, items: items):
    """Each index that is popped picks a row of ``x``."""

    def backward(body, _, items, x):
        rest, index = body.op("TensorListPopBack", items, body.const([]), element_dtype="int32", name="pop")
        return rest, body.op("Identity", x, after=[body.op("Gather", x, index, name="row")])

    g = Graph()
    x = g.placeholder("x", [rows, 3])
    steps = rows_of(g, x)
    empty = g.op("EmptyTensorList", g.const([]), g.const(-1), element_dtype="int32")
    (items,) = loop(g, "forward", steps, [empty], forward)
    loop(g, "backward", g.op("AddV2", steps, g.const(more_pops)), [between(g, items), x], backward)
    return g


@pytest.mark.parametrize("rows", [None, 4, 300])
def test_a_gradient_pops_the_indices_that_were_pushed(rows):
    found = contract(there_and_back(rows, push_index))
    assert found["conditions"] == found["unproved"] == []


@pytest.mark.parametrize(
    ("g", "node"),
    [
        (there_and_back(None, push_index, more_pops=1), "pop"),
        (there_and_back(None, push_the_next_index), "row"),
        (there_and_back(None, push_and_overwrite), "row"),
        (there_and_back(None, push_index, between=lambda g, items: g.op("AddN", [items, items])), "row"),
    ],
)
def test_a_pop_that_may_not_undo_a_push_is_unproved(g, node):
    assert node in unproved(g)


# The same with stacks, in dataflow loops


def counting_frame(g, name, start, goes_on, operator):
    """A loop with one counter. Gives the way into it, the counter, its next value and a function that closes it."""

    def entered(tensor):
        return g.op("Enter", tensor, frame_name=name, is_constant=True)

    head = g.op("Merge", [g.op("Enter", start, frame_name=name)] * 2)[0]
    done, count = g.op("Switch", head, g.op("LoopCond", goes_on(head, entered)))
    following = g.op(operator, count, entered(g.const(1)))

    def close(*awaited):
        back_edge = g.op("NextIteration", following, after=awaited)
        next(node for node in g.nodes if node.name == head.node).input[1] = back_edge.name
        return g.op("Exit", done)

    return entered, count, following, close


def stacked_there_and_back(least=1, awaits_push=True, pops=1):
    g = Graph()
    x = g.placeholder("x", [None, 3])
    stack = g.op("StackV2", g.const(-1), elem_type="int32")
    entered, index, following, close = counting_frame(
        g, "forward", g.const(0), lambda count, entered: g.op("Less", count, entered(rows_of(g, x))), "AddV2"
    )
    push = g.op("StackPushV2", entered(stack), index, after=[following])
    total = close(push) if awaits_push else close()
    entered, _, following, close = counting_frame(
        g, "backward", total, lambda count, entered: g.op("GreaterEqual", count, entered(g.const(least))), "Sub"
    )
    taken = [
        g.op("StackPopV2", entered(stack), elem_type="int32", after=[following], name=f"pop{i}") for i in range(pops)
    ]
    close(g.op("ControlTrigger", after=taken), g.op("Gather", entered(x), taken[0]))
    return g


def test_a_dataflow_gradient_pops_the_indices_that_were_pushed():
    found = contract(stacked_there_and_back())
    assert found["conditions"] == found["unproved"] == []


@pytest.mark.parametrize("fault", [{"least": 0}, {"awaits_push": False}, {"pops": 2}])
def test_a_stack_that_may_run_out_is_unproved(fault):
    assert "pop0" in unproved(stacked_there_and_back(**fault))
