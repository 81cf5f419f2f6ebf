"""After any edits and a propagation, a refiner holds what a fresh analysis gives."""

import re

from hypothesis import given
from hypothesis import strategies as st

from shapelint import ShapeRefiner, UsageError, analyze
from shapelint.proto import message_class
from shapelint.registry.catalogue import GRAPH_DEF_VERSION

NAMES = list("abcdefg")
FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
DTYPE = 'attr { key: "dtype" value { type: DT_FLOAT } }'
OPS = {
    "Relu": (1, FLOAT),
    "AddV2": (2, FLOAT),
    "MatMul": (2, FLOAT),
    "Unique": (1, FLOAT),
    "Pack": (2, FLOAT + 'attr { key: "N" value { i: 2 } }'),
    "Merge": (2, FLOAT + 'attr { key: "N" value { i: 2 } }'),
    "Switch": (2, FLOAT),
    "Enter": (1, FLOAT + 'attr { key: "frame_name" value { s: "loop" } }'),
    "NextIteration": (1, FLOAT),
    "Exit": (1, FLOAT),
    "Assign": (2, FLOAT + 'attr { key: "validate_shape" value { b: false } }'),
    "Custom": (1, ""),
}
LEAVES = ["VariableV2", "Const", *["Placeholder"] * 4]
SHAPES = st.lists(st.sampled_from([-1, 1, 2, 3]), max_size=2)


def tensors(names):
    return st.builds(str.__add__, st.sampled_from(names), st.sampled_from(["", "", "", ":1"]))


@st.composite
def nodes(draw):
    """A node that usually reads only earlier names, since a cycle makes the refiner start afresh."""
    name = draw(st.sampled_from(NAMES))
    readable = NAMES if draw(st.integers(0, 9)) == 9 else NAMES[: NAMES.index(name)]
    op = draw(st.sampled_from([*OPS, *LEAVES] if readable else LEAVES))
    if op == "Const":
        tensor = f"tensor {{ dtype: DT_BOOL bool_val: {draw(st.booleans())} }}"
        rest = f'attr {{ key: "dtype" value {{ type: DT_BOOL }} }} attr {{ key: "value" value {{ {tensor} }} }}'
    elif op in OPS:
        inputs = [draw(tensors(readable)) for _ in range(OPS[op][0])]
        inputs += [f"^{control}" for control in draw(st.lists(st.sampled_from(readable), max_size=1))]
        rest = f"input: {inputs} {OPS[op][1]}"
    else:
        dims = " ".join(f"dim {{ size: {size} }}" for size in draw(SHAPES))
        rest = f'{DTYPE} attr {{ key: "shape" value {{ shape {{ {dims} }} }} }}'
    return name, f'name: "{name}" op: "{op}" {rest}'


EDITS = st.one_of(nodes(), st.tuples(st.sampled_from(NAMES), st.sampled_from(["remove", "propagate", "propagate"])))


def types(holder, refiner):
    """Every tensor's type, with data-dependent sizes numbered in order of appearance."""
    found = []
    for name in sorted(refiner):
        for port in (0, 1):
            try:
                tensor = holder[f"{name}:{port}"]
            except KeyError:
                break
            found.append(f"{name}:{port} {tensor} {tensor.value} {tensor.dead}")
    order = {}
    return [re.sub(r"\b_\d+", lambda match: f"_{order.setdefault(match[0], len(order))}", line) for line in found]


def edited(edits):
    refiner = ShapeRefiner()
    for name, edit in edits:
        if edit == "propagate":
            refiner.propagate()
        elif edit != "remove":
            (refiner.replace_node if name in refiner else refiner.add_node)(edit)
        elif name in refiner:
            refiner.remove_node(name)
    return refiner


@given(st.lists(EDITS, min_size=10, max_size=30), nodes())
def test_edits_agree_with_a_fresh_analysis(edits, last):
    refiner = edited([*edits, last])
    refiner.propagate()
    graph = message_class("GraphDef")(node=map(refiner.node, refiner), versions={"producer": GRAPH_DEF_VERSION})
    assert types(refiner, refiner) == types(analyze(graph), refiner)


@given(st.lists(EDITS, min_size=10, max_size=20), st.lists(st.tuples(tensors(NAMES), SHAPES), max_size=4))
def test_a_shape_is_set_or_nothing_changes(edits, pins):
    refiner = edited(edits)
    refiner.propagate()
    for tensor, shape in pins:
        before = types(refiner, refiner)
        try:
            refiner.set_shape(tensor, shape)
        except UsageError:
            assert types(refiner, refiner) == before
    refiner.propagate()
    assert types(refiner, refiner) == types(refiner.report(), refiner)
