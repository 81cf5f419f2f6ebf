import gzip
import json
import os

import pytest

from shapelint import UsageError
from shapelint.formats import load
from shapelint.formats.annotate import Annotator
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Shape, symbol
from tests.checks.models import info, meta_graph, saved_model
from tests.formats.samples import GRAPH, META_GRAPH, SAVED_MODEL, TEXTS, encoded, message, tfjs_model, write
from tests.graphs import Graph

SHAPES = {(None, "y"): [Shape(symbol("batch"), 3)], ("f", "inner"): [UNKNOWN_SHAPE, Shape()]}
RECORDED = {"x": None, "y": (Shape(UNKNOWN, 3),), "inner": (UNKNOWN_SHAPE, Shape())}
UNKNOWN_FIELD = b"\xfa\x07\x06future"


def recorded(model):
    nodes = (*model.graph.nodes, *model.graph.functions[0].nodes)
    return {node.name: (attr := node.attrs.get("_output_shapes")) and attr.value for node in nodes}


def annotated(tmp_path, data, shapes=SHAPES, **options):
    source = write(tmp_path / "in", data)
    before = source.read_bytes()
    Annotator(source).write(tmp_path / "out", shapes, **options)
    assert source.read_bytes() == before
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]
    return (tmp_path / "out").read_bytes()


@pytest.mark.parametrize("kind", TEXTS)
def test_text_and_binary_get_the_same_shapes(tmp_path, kind):
    text, binary = annotated(tmp_path, TEXTS[kind]), annotated(tmp_path, encoded(kind))
    assert recorded(load(binary)[0]) == RECORDED
    assert message(kind, text.decode()) == type(message(kind)).FromString(binary)


def test_unknown_fields_survive(tmp_path):
    graph = message()
    graph.node[1].MergeFromString(UNKNOWN_FIELD)
    assert annotated(tmp_path, graph.SerializeToString() + UNKNOWN_FIELD).count(UNKNOWN_FIELD) == 2


def test_text_keeps_its_comments_layout_and_encoding(tmp_path):
    text = ("future: 1\n" + GRAPH.replace('input: "x"', 'input: "x"  # é }')).replace("\n", "\r\n")
    copy = annotated(tmp_path, gzip.compress(text.encode("utf-16")), {(None, "y"): [Shape()]})
    lines = gzip.decompress(copy).decode("utf-16").split("\r\n")
    assert lines.pop(12) == '  attr { key: "_output_shapes" value { list { shape { } } } }'
    assert lines == text.split("\r\n")


@pytest.mark.parametrize("data", [GRAPH, encoded()], ids=["text", "binary"])
def test_old_records_are_replaced(tmp_path, data):
    again = annotated(tmp_path, annotated(tmp_path, data, {(None, "y"): [Shape(9)]}))
    assert again.count(b"_output_shapes") == 2
    assert recorded(load(again)[0]) == RECORDED


@pytest.mark.parametrize(("given", "declared"), [(Shape(1, 3), Shape(1, 3)), (Shape(1, 4), Shape(1, 4))])
def test_a_placeholder_is_declared_as_it_is_recorded(tmp_path, given, declared):
    copy = annotated(tmp_path, GRAPH, {(None, "x"): [given]})
    assert load(copy)[0].graph.nodes[0].attrs["shape"].value == declared


def served(declared, in_signature):
    g = Graph()
    g.placeholder("x", declared)
    signature = ({"image": info("x:0", shape=in_signature)}, {"y": "x:0"})
    return saved_model(meta_graph(g, serving_default=signature)).SerializeToString()


def test_a_copy_does_not_come_to_contradict_its_signature(tmp_path):
    with pytest.raises(UsageError, match=r"declares \[4, 2\] for 'image', so a copy cannot record \[8, 2\]"):
        annotated(tmp_path, served([4, 2], [4, 2]), {(None, "x"): [Shape(8, 2)]})
    assert os.listdir(tmp_path) == ["in"]


@pytest.mark.parametrize(("declared", "in_signature"), [([None, 2], [-1, 2]), ([8, 2], [4, 2])])
def test_a_size_is_recorded_if_the_signature_admits_it_or_was_wrong_before(tmp_path, declared, in_signature):
    copy = annotated(tmp_path, served(declared, in_signature), {(None, "x"): [Shape(8, 2)]})
    assert load(copy)[0].graph.nodes[0].attrs["_output_shapes"].value == (Shape(8, 2),)


def test_only_the_chosen_meta_graph_changes(tmp_path):
    first, second = load(annotated(tmp_path, f"{SAVED_MODEL}meta_graphs {{ {META_GRAPH} }}", meta_graph=1))
    assert (set(recorded(first).values()), recorded(second)) == ({None}, RECORDED)


def test_a_folder_is_copied(tmp_path):
    folder = write(tmp_path / "model" / "saved_model.pb", encoded("SavedModel")).parent
    write(folder / "variables" / "variables.index", b"index")
    Annotator(folder).write(tmp_path / "copy", SHAPES)
    assert recorded(load(tmp_path / "copy")[0]) == RECORDED
    assert (tmp_path / "copy" / "variables" / "variables.index").read_bytes() == b"index"
    for output, problem in ((folder, "same as"), (folder / "copy", "inside"), (tmp_path / "copy", "already exists")):
        with pytest.raises(UsageError, match=problem):
            Annotator(folder).write(output, SHAPES)


def test_refusals(tmp_path):
    graph, web = write(tmp_path / "g.pb", encoded()), write(tmp_path / "model.json", json.dumps(tfjs_model()))
    for source, output, problem in (
        (graph, graph, "same as"),
        (graph, tmp_path / "absent" / "out.pb", "cannot write"),
        (web, tmp_path / "out.json", "only a GraphDef"),
    ):
        with pytest.raises(UsageError, match=problem):
            Annotator(source).write(output, SHAPES)
    assert sorted(os.listdir(tmp_path)) == ["g.pb", "model.json"]


def test_a_comment_within_an_old_record_survives(tmp_path):
    text = GRAPH.replace('input: "x"', 'input: "x" attr { key: "_output_shapes" # measured\n value { list { } } }')
    copy = annotated(tmp_path, text)
    assert b"# measured\n" in copy
    assert recorded(load(copy)[0]) == RECORDED
