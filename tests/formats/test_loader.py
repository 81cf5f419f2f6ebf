import gzip
from types import SimpleNamespace

import pytest
from google.protobuf import empty_pb2

from shapelint import LoadError, NotAGraphError, UsageError
from shapelint.formats import content, find_graphs, load, owner_of
from shapelint.proto import message_class, wire
from tests.formats.samples import GRAPH, TEXTS, constant, encoded, message, write

FORMATS = {"GraphDef": "graph_def", "MetaGraphDef": "meta_graph", "SavedModel": "saved_model"}
FORMS = {
    "binary": encoded,
    "message": message,
    "text": lambda kind: TEXTS[kind].encode(),
    "bytearray": lambda kind: bytearray(encoded(kind)),
    "memoryview": lambda kind: memoryview(encoded(kind)),
    "gzip": lambda kind: gzip.compress(encoded(kind)),
    "cr": lambda kind: f"# a comment\n{TEXTS[kind]}".replace("\n", "\r").encode(),
    "crlf": lambda kind: TEXTS[kind].replace("\n", "\r\n").encode(),
    "bom": lambda kind: TEXTS[kind].encode("utf-8-sig"),
    "utf-16": lambda kind: TEXTS[kind].encode("utf-16"),
    "utf-16 unmarked": lambda kind: TEXTS[kind].encode("utf-16-be"),
    "utf-32": lambda kind: f"\ufeff{TEXTS[kind]}".encode("utf-32-be"),
    "comment": lambda kind: f"\n# meta_graphs {{ node {{\n{TEXTS[kind]}".encode(),
    "future field": lambda kind: f"future: 1\n{TEXTS[kind]}".encode(),
}


def summary(model):
    return [(node.name, node.op, node.inputs, node.attrs) for node in model.graph.nodes], model.graph.versions


def damage_of(source):
    with pytest.raises(LoadError) as raised:
        load(source)
    assert not isinstance(raised.value, NotAGraphError)
    return str(raised.value)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", FORMATS)
def test_every_form_gives_the_same_graph(kind, form):
    (model,) = load(FORMS[form](kind))
    assert model.format == FORMATS[kind]
    assert summary(model) == summary(load(message())[0])


def test_tensorflow_objects():
    assert len(load(SimpleNamespace(as_graph_def=message))[0].graph.nodes) == 2
    with pytest.raises(UsageError, match="not a int"):
        load(3)
    with pytest.raises(NotAGraphError, match="Empty message"):
        load(empty_pb2.Empty())


@pytest.mark.parametrize(
    "text",
    [
        "versions { producer: 1882 }",
        'node { name: "a" op: "NoOp" }',
        GRAPH[GRAPH.index("library") :],
        GRAPH.replace("Relu", "relu"),
    ],
)
def test_odd_graphs_are_graphs(text):
    assert summary(load(encoded(text=text))[0]) == summary(load(text.encode())[0])


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (b"", "empty"),
        (b" \r\n", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"\x89HDF\r\n\x1a\n\0\0", "Keras"),
        (b"PK\x03\x04" + bytes(26) + b"metadata.json", "Keras"),
        (b"\x1c\0\0\0TFL3" + encoded(), "TensorFlow Lite"),
        (b"\x08\x07\x12\x07pytorch:\x02\n\0", "ONNX"),
        (b'ir_version: 7\ngraph {\n  node {\n    op_type: "Relu"\n  }\n}', "ONNX"),
        (b'node {\n  name: "a"\n  calculator: "B"\n}', "MediaPipe"),
        (b'{"modelTopology": {"class_name": "Sequential"}}', "layers model"),
        (b"\n\x0a\n\x03key\x12\x03val", "other protobuf"),
        (f"step: 1 wrapped {{ {GRAPH} }}".encode(), "other protobuf"),
        (b"version: 2\nnode:\n  - a\n", "text"),
        (bytes(range(256)), "binary"),
    ],
    ids=range(14),
)
def test_other_files_are_named(data, what):
    with pytest.raises(NotAGraphError, match=what):
        load(data)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_graph_cut_anywhere_is_truncated_or_a_smaller_graph(kind):
    data, refusals = encoded(kind), 0
    for size in range(16, len(data)):
        try:
            load(data[:size])
        except LoadError as error:
            assert f"truncated: it ends at byte {size}" in str(error)
            refusals += 1
    assert refusals > len(data) - 24


def test_binary_damage_is_placed():
    data = encoded()
    at = data.index(b"Relu")
    assert f"damaged at byte {at}: the 'op'" in damage_of(data.replace(b"Relu", b"\xffelu"))
    assert "damaged at byte 0" in damage_of(bytes(8) + data[8:])
    assert "line endings" in damage_of(data.replace(b"\n", b"\r\n"))
    assert "gzip data is truncated" in damage_of(gzip.compress(data)[:-9])


def test_a_gzip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(content, "ALWAYS_UNPACKED", 1 << 20)
    assert "more than 1 MB, the limit" in damage_of(gzip.compress(encoded() + bytes(1 << 21)))
    assert "more than 1 MB, the limit" in damage_of(gzip.compress(b"# blank\n" * (1 << 18) + GRAPH.encode()))


@pytest.mark.parametrize("data", [b"\x93NUMPY" + bytes(1 << 21), bytes(1 << 21), b"0,0\n" * (1 << 19)], ids=range(3))
def test_what_unpacks_to_too_much_may_still_be_no_graph(monkeypatch, data):
    monkeypatch.setattr(content, "ALWAYS_UNPACKED", 1 << 20)
    with pytest.raises(NotAGraphError):
        load(gzip.compress(data))


@pytest.mark.parametrize("padding", [0, content.LARGE])
def test_an_unknown_group_is_passed_over_in_a_file_of_any_size(padding):
    inner = wire.tag(1, wire.START_GROUP) + wire.tag(2, wire.VARINT) + b"\x07" + wire.tag(1, wire.END_GROUP)
    group = wire.tag(99, wire.START_GROUP) + inner + wire.tag(99, wire.END_GROUP)
    data = encoded() + wire.delimited(wire.tag(98, wire.DELIMITED), bytes(padding))
    assert summary(load(group + data + group)[0]) == summary(load(encoded())[0])
    assert "damaged" in damage_of(data + group[:-2] + wire.tag(97, wire.END_GROUP))
    assert "damaged" in damage_of(data + wire.tag(99, wire.START_GROUP) * 1000)


def test_messages_name_the_path_once(tmp_path):
    for path in (tmp_path / "absent.pb", write(tmp_path / "cut é.pb", encoded()[:30])):
        assert damage_of(path).count(str(path)) == 1


def test_a_large_file_is_read_without_its_weights(tmp_path):
    saved = message("SavedModel")
    graph = saved.meta_graphs[0].graph_def
    weights = message(text=constant("DT_UINT8", content.LARGE, "")).node[0]
    weights.attr["value"].tensor.tensor_content = bytes(content.LARGE)
    graph.library.function[0].node_def.append(weights)
    graph.node.extend([weights, *message(text=constant("DT_INT32", 2, "int_val: [4, 5]")).node])
    data = saved.SerializeToString()
    read = load(write(tmp_path / "saved_model.pb", data))[0].graph
    for node in (read.nodes[2], read.functions[0].nodes[1]):
        tensor = node.attrs["value"].value
        assert (tensor.shape.size, tensor.elements(content.LARGE)) == (content.LARGE, None)
        assert len(node.encoded_attrs[0]) < 100
    assert read.nodes[3].attrs["value"].value.elements() == (4, 5)
    assert "truncated" in damage_of(write(tmp_path / "cut.pb", data[:-1000]))


def test_a_serving_folder_gives_its_newest_version(tmp_path):
    for version in ("9", "10"):
        write(tmp_path / version / "saved_model.pb", encoded("SavedModel"))
    assert load(tmp_path)[0].path == tmp_path / "10" / "saved_model.pb"
    assert find_graphs(tmp_path) == [tmp_path / "10"]
    (tmp_path / "11").mkdir()
    assert find_graphs(tmp_path) == [tmp_path / "11"]
    with pytest.raises(LoadError, match="the newest version has no such file"):
        load(tmp_path)


def test_debug_info_comes_from_the_side_file(tmp_path):
    write(tmp_path / "saved_model.pb", encoded("SavedModel"))
    info = message_class("GraphDebugInfo")(files=["model.py"]).SerializeToString()
    side_file = write(tmp_path / "debug" / "saved_model_debug_info.pb", info)
    assert load(tmp_path)[0].graph.encoded_debug_info == info
    write(side_file, info[:-1])
    assert [problem.kind for problem in load(tmp_path)[0].file_problems] == ["damaged"]


def test_files_belong_to_their_models(tmp_path):
    owners = {
        "m/saved_model.pb": "m", "m/variables/variables.index": "m", "m/assets/a/b.pbtxt": "m", "m/fingerprint.pb": "m",
        "m/frozen.pb": "m/frozen.pb", "js/model.json": "js/model.json", "js/group1-shard1of1.bin": "js/model.json",
        "js/face.json": "js/face.json", "js/face.bin": "js/face.json", "c.meta": "c.meta", "c.index": "c.meta",
    }  # fmt: skip
    for name in (*owners, "notes.txt", "package.json", ".git/x.pb"):
        write(tmp_path / name)
    assert {name: owner_of(tmp_path / name) for name in owners} == {k: tmp_path / v for k, v in owners.items()}
    assert find_graphs(tmp_path) == sorted({tmp_path / owner for owner in owners.values()})
