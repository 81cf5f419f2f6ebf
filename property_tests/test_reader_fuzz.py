"""Whatever a file holds, reading it gives models or a `LoadError`."""

import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapelint import LoadError, NotAGraphError
from shapelint.formats import load
from shapelint.formats.weights import without_weights
from shapelint.proto import wire
from tests.formats.samples import GRAPH, TEXTS, encoded, tfjs_model, write

SAMPLES = [
    *(text.encode() for text in TEXTS.values()),
    *map(encoded, TEXTS),
    json.dumps(tfjs_model()).encode(),
    gzip.compress(encoded(), mtime=0),
    GRAPH.encode("utf-16"),
]
FRAGMENTS = st.binary(max_size=4) | st.sampled_from(
    [*b"{ } < > [ ] : , ; # \" ' \\ - \\x \\ud800 0x 1e999 node attr null tensor_content:".split(), b"\n", b"\xff" * 11]
)
EDITS = st.lists(st.tuples(st.integers(0, 4000), st.sampled_from([0, 1, 2, 9, 4000]), FRAGMENTS), max_size=3)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
    | st.sampled_from(["DT_INT64", "DT_BOOL", "int32", "bool", "string", "uint8", "..", "\0", "\ud800", 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "i", "list", "dtype"]), inner),
    max_leaves=4,
)  # fmt: skip


def read(source):
    with suppress(LoadError):
        for model in load(source):
            for node in model.graph.nodes:
                assert isinstance(node.attrs, dict)


def places(value):
    for key in value.keys() if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@given(st.sampled_from(SAMPLES), EDITS)
def test_edited_files(data, edits):
    for at, removed, inserted in edits:
        at %= len(data) + 1
        data = data[:at] + inserted + data[at + removed :]
    read(data)
    with suppress(wire.WireError):
        assert without_weights(data, "GraphDef") == data


@given(st.lists(FRAGMENTS).map(b"".join))
def test_noise(data):
    read(data)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tfjs")
    write(folder / "a.bin", bytes(range(200, 256)))
    return write(folder / "b.bin", bytes(range(99))).parent


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 400), JSON_VALUES), min_size=1, max_size=2))
def test_edited_tfjs_models(folder, edits):
    model = tfjs_model()
    for in_manifest, index, value in edits:
        choices = (in_manifest and list(places(model["weightsManifest"]))) or list(places(model))
        parent, key = choices[index % len(choices)]
        parent[key] = value
    read(write(folder / "model.json", json.dumps(model)))


def nested_functions(depth):
    """A binary node whose attr is a function whose attr is a function, and so on."""
    heads, size = [], 0
    for head in (b"\x12", b"\x12", b"\x52") * depth + (b"\x12", b"\x2a"):
        heads.append(head + wire.varint(size))
        size += len(heads[-1])
    return encoded() + wire.delimited(b"\x0a", b"".join(reversed(heads)))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: GRAPH.encode() + b"node { attr { " + b"value { func { attr { " * n,
        lambda n: GRAPH.encode() + b"future { " * n + b"}" * n,
        lambda n: GRAPH.encode() + b"future: " + b"[" * n,
        lambda n: b'{"format": "graph-model", "modelTopology": ' + b'{"node": [' * n + b"]}" * n + b"}",
        nested_functions,
    ],
)
def test_deep_nesting(make):
    with pytest.raises(LoadError) as raised:
        [node.attrs for node in load(make(50_000))[0].graph.nodes]
    assert not isinstance(raised.value, NotAGraphError)
