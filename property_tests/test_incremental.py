"""After any edits and a propagation, a refiner holds what a fresh analysis gives."""

import re
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from shapelint import ShapeRefiner, UsageError, analyze
from shapelint.proto import message_class
from tests.graphs import Graph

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
    graph = message_class("GraphDef").FromString(refiner.serialize())
    assert list(graph.node) == list(map(refiner.node, refiner))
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


# Edits in functions. Each function takes and gives two matrices, and usually calls only those after it.

BODIES = [None, "f", "g", "h"]
INNER = list("abcde")
PAIR = "list { type: [DT_FLOAT, DT_FLOAT] }"
INNER_OPS = ["Relu", "AddV2", "MatMul", "Unique", "Pack", "Custom"]
CALLS = {
    "PartitionedCall": {"f": 'func {{ name: "{0}" }}', "Tin": "{pair}", "Tout": "{pair}"},
    "While": {"cond": 'func {{ name: "test" }}', "body": 'func {{ name: "{0}" }}', "T": "{pair}"},
    "If": {
        "then_branch": 'func {{ name: "{0}" }}',
        "else_branch": 'func {{ name: "{1}" }}',
        "Tcond": "type: DT_FLOAT",
        "Tin": "{pair}",
        "Tout": "{pair}",
    },
}


def program(exported):
    g = Graph()
    test = g.function("test", "float32", "float32")
    test.returns(test.op("Less", test.op("Sum", test.args[0], test.const([0, 1])), test.const(1.0)))
    callee = None
    for name in reversed(BODIES):
        body = g.function(name, "float32", "float32") if name else g
        given = body.args if name else [g.placeholder("arg0", [None, 2]), g.placeholder("arg1", [2, 2])]
        tensors = [body.op("Relu", given[0], name="a"), body.op("Relu", given[1], name="b")]
        if callee:
            tensors = body.op("PartitionedCall", tensors, f=callee, Tout=["float32"] * 2, name="c")
        callee = body.returns(*tensors) if name else None
    meta = message_class("MetaGraphDef")(graph_def=g.proto)
    for name in exported:
        meta.object_graph_def.concrete_functions[name].SetInParent()
    return meta


def edit_somewhere(data, refiner):
    function = data.draw(st.sampled_from(BODIES))
    body = refiner.function(function) if function else refiner
    name = data.draw(st.sampled_from(INNER))
    is_wild = data.draw(st.integers(0, 19)) == 19
    earlier = [each for each in body if each in INNER and (is_wild or each < name)]
    tensor = st.sampled_from(["arg0", "arg1", *(output for each in earlier for output in body.outputs(each))])
    callees = BODIES[1:] if is_wild else BODIES[BODIES.index(function) + 1 :]
    kind = data.draw(st.sampled_from([*INNER_OPS, *(CALLS if callees else ()), "remove", "redirect", "return"]))
    if kind in CALLS:
        names = [data.draw(st.sampled_from(callees)) for _ in range(2)]
        values = {key: value.format(*names, pair=PAIR) for key, value in CALLS[kind].items()}
        count, attrs = 2 + (kind == "If"), " ".join(f'attr {{ key: "{k}" value {{ {v} }} }}' for k, v in values.items())
    elif kind in INNER_OPS and (kind != "Custom" or is_wild):
        count, attrs = OPS[kind]
    else:
        if kind == "return" and function:
            body.set_return(data.draw(st.sampled_from(list(body.returns))), data.draw(tensor))
        elif kind == "remove" and name in body:
            body.remove_node(name)
        elif kind == "redirect" and name in body:
            body.redirect(name, data.draw(tensor))
        return
    node = f'name: "{name}" op: "{kind}" input: {[data.draw(tensor) for _ in range(count)]} {attrs}'
    (body.replace_node if name in body else body.add_node)(node)


def faults(body):
    """A size that depends on data keeps its number through edits, so a fresh analysis may give it another."""
    found = [each for node in body for each in body.diagnostics(node)]
    return {(each.node, each.code, re.sub(r"\b_\d+", "_", each.message)) for each in found}


@given(st.data())
def test_edits_in_functions_agree_with_a_fresh_analysis(data):
    refiner = ShapeRefiner(program(data.draw(st.sets(st.sampled_from(BODIES[1:]), max_size=1))))
    given_arguments = {"arg0": ["n", 2], "arg1": [2, 2]}
    trial = refiner.function("f", inputs=given_arguments)
    for _ in range(data.draw(st.integers(1, 6))):
        for _ in range(data.draw(st.integers(1, 4))):
            with suppress(UsageError):  # in a function, no input can name the output of an unknown op
                edit_somewhere(data, refiner)
        refiner.propagate()
        fresh = ShapeRefiner(refiner.serialize())
        assert types(refiner, refiner) == types(analyze(refiner.serialize()), refiner)
        assert types(trial, trial) == types(fresh.function("f", inputs=given_arguments), trial)
        # Reading a function may start the analysis afresh, and hide what the edits left.
        for name in data.draw(st.lists(st.sampled_from(BODIES[1:]), max_size=2)):
            body, expected = refiner.function(name), fresh.report().functions.get(name, {})
            assert {tensor: body[tensor] for tensor in expected} == expected
            assert faults(body) == faults(fresh.function(name))
