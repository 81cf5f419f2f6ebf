"""What a refiner writes is what it read, but for the edits."""

import gzip
import tracemalloc

import pytest
from google.protobuf.text_format import MessageToString

from shapelint import ShapeRefiner, UsageError, analyze
from shapelint.proto import message_class
from tests.graphs import Graph, shape

UNKNOWN_FIELD = b"\xfa\x3f\x05later"  # field 1023
NEGATION = 'name: "y" op: "Neg" input: "weights" attr { key: "T" value { type: DT_FLOAT } }'


def graph(floats=4):
    g = Graph()
    f = g.function("f", "float32")
    for body in (g, f):
        weights = body.const(0.0, shape=[floats], name="weights")
        tensor = body.nodes[-1].attr["value"].tensor
        tensor.ClearField("float_val")
        tensor.tensor_content = b"\x01\x02\x03\x04" * floats
        y = body.op("Relu", weights, name="y")
    f.returns(y)
    return g.proto


def wrapped(kind, proto):
    """A message of some kind around a graph, with a field of a later release at each level."""
    meta = message_class("MetaGraphDef")(graph_def=proto, meta_info_def={"tags": ["serve"]})
    meta.signature_def["serving_default"].outputs["y"].name = "y:0"
    meta.graph_def.node[0].experimental_type.type_id = 1000
    inner = meta.graph_def
    for part in (inner.node[0], inner.library.function[0], inner.library, inner, meta):
        part.MergeFromString(UNKNOWN_FIELD)
    other = message_class("MetaGraphDef")(graph_def=graph(), meta_info_def={"tags": ["train"]})
    saved = message_class("SavedModel")(saved_model_schema_version=1, meta_graphs=[other, meta])
    return {"GraphDef": inner, "MetaGraphDef": meta, "SavedModel": saved}[kind]


@pytest.mark.parametrize("floats", [4, 1_200_000])
@pytest.mark.parametrize("kind", ["GraphDef", "MetaGraphDef", "SavedModel"])
def test_only_the_edits_differ(tmp_path, kind, floats):
    proto = graph(floats)
    path = tmp_path / "model.pb"
    path.write_bytes(original := wrapped(kind, proto).SerializeToString())
    refiner = ShapeRefiner(path)
    path.unlink()
    assert refiner.serialize() == original
    for body in (refiner, refiner.function("f")):
        body.replace_node(body.node("weights"))
    refiner.replace_node(NEGATION)
    proto.node[1].op = "Neg"
    assert message_class(kind).FromString(refiner.serialize()) == wrapped(kind, proto)


def test_weights_are_not_held_in_memory(tmp_path):
    path = tmp_path / "model.pb"
    path.write_bytes(graph(5_000_000).SerializeToString())
    ShapeRefiner(graph())  # imports
    tracemalloc.start()
    try:
        refiner = ShapeRefiner(path)
        refiner.replace_node(NEGATION)
        refiner.save(tmp_path / "new.pb")
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "encode", [lambda g: MessageToString(g).encode(), lambda g: gzip.compress(g.SerializeToString())]
)
def test_text_and_gzip_are_read_whole(encode):
    assert message_class("GraphDef").FromString(ShapeRefiner(encode(graph(2000))).serialize()) == graph(2000)


@pytest.mark.parametrize(("name", "start"), [("m.pb", b"\n"), ("m.pbtxt", b"node {"), ("m.pb.gz", b"\x1f\x8b")])
def test_the_name_decides_the_encoding(tmp_path, name, start):
    ShapeRefiner(graph()).save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert shape(analyze(tmp_path / name), "y") == "[4]"


def test_a_save_that_would_lose_something_leaves_the_old_file(tmp_path):
    path = tmp_path / "m.pbtxt"
    path.write_text("old")
    with pytest.raises(UsageError, match="would lose"):
        ShapeRefiner(wrapped("GraphDef", graph())).save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "model"
    (folder / "variables").mkdir(parents=True)
    (folder / "variables" / "variables.index").write_bytes(b"index")
    (folder / "fingerprint.pb").write_bytes(b"hash")
    (folder / "saved_model.pb").write_bytes(wrapped("SavedModel", graph()).SerializeToString())
    return folder


@pytest.mark.parametrize("target", ["model", "copy"])
def test_a_saved_model_keeps_its_files_but_for_an_outdated_fingerprint(folder, target):
    refiner, output = ShapeRefiner(folder), folder.with_name(target)
    refiner.save(output)
    assert (output / "fingerprint.pb").exists()
    refiner.replace_node(NEGATION)
    refiner.save(output)
    assert sorted(each.name for each in output.rglob("*")) == ["saved_model.pb", "variables", "variables.index"]
    assert ShapeRefiner(output).op("y") == "Neg"


def test_a_folder_with_other_files_is_not_replaced(folder):
    with pytest.raises(UsageError, match="which saving would remove"):
        ShapeRefiner(folder).save(folder.parent)
    assert (folder / "fingerprint.pb").exists()


def test_a_fused_node_records_the_originals_and_their_controls():
    g = Graph()
    x, first = g.placeholder("x", [3]), g.op("NoOp", name="first")
    g.op("Tanh", g.op("Relu", g.op("Neg", x, name="a", after=[first]), name="b"), name="c")
    refiner = ShapeRefiner(g.proto)
    for names in (["a", "b"], ["b", "c"]):
        refiner.fuse(names, NEGATION.replace('"y"', f'"{names[1]}"').replace("weights", "x"))
    assert list(refiner) == ["x", "first", "c"]
    assert refiner.node("c").input == ["x", "^first"]
    assert refiner.node("c").experimental_debug_info.original_node_names == ["a", "b", "c"]
