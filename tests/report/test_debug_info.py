import pytest

from shapelint.graph.debug_info import StackTraces
from shapelint.proto import message_class
from tests.graphs import Graph

FRAMEWORK = ("/venv/lib/python3.11/site-packages/tensorflow/python/ops/math_ops.py", 3000)


def add_inline(info, key, frames):
    for file, line in frames:
        info.traces[key].file_line_cols.add(file_index=len(info.files), line=line)
        info.files.append(file)


def add_by_id(info, key, frames):
    trace_id = info.name_to_trace_id[key] = len(info.traces_by_id)  # the first is 0, which is valid
    for file, line in frames:
        info.traces_by_id[trace_id].frame_id.append(frame_id := len(info.frames_by_id))
        info.frames_by_id[frame_id].file_index = len(info.files)
        info.frames_by_id[frame_id].line = line
        info.files.append(file)


def faulty():
    g = Graph()
    x = g.placeholder("x", [2, 3])
    g.op("MatMul", x, x, name="product")
    return g


@pytest.mark.parametrize("add", [add_inline, add_by_id])
@pytest.mark.parametrize("key", ["product", "product@"])
def test_the_innermost_line_of_the_user_is_found(add, key):
    g = faulty()
    add(g.proto.debug_info, key, [("train.py", 5), ("model.py", 11), FRAMEWORK])
    assert g.analyze().to_dict()["diagnostics"][0]["source"] == "model.py:11"


def test_a_fused_node_is_traced_through_its_originals():
    g = faulty()
    g.nodes[-1].experimental_debug_info.original_node_names.extend(["multiply", "activate"])
    g.nodes[-1].experimental_debug_info.original_func_names.extend(["layer", "layer"])
    add_by_id(g.proto.debug_info, "multiply@layer", [("model.py", 7)])
    add_by_id(g.proto.debug_info, "activate@layer", [("model.py", 8)])
    (found,) = g.analyze().diagnostics
    assert found.source == ("model.py", 7)
    assert [(each.node, each.function, each.source.line) for each in found.originals] == [
        ("multiply", "layer", 7),
        ("activate", "layer", 8),
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["mine.py", r"C:\Python311\Lib\site-packages\keras\src\layers\dense.py"], "mine.py"),
        (["mine.py", "/usr/lib/python3.11/contextlib.py", "<frozen runpy>"], "mine.py"),
        (["mine.py", "/tmp/__autograph_generated_fileab12.py"], "mine.py"),
        (["mine.py", "/venv/site-packages/zoo/resnet.py"], "mine.py"),
        (["/venv/site-packages/zoo/resnet.py", FRAMEWORK[0]], "/venv/site-packages/zoo/resnet.py"),
        (["/home/me/tensorflow/model.py"], "/home/me/tensorflow/model.py"),
        ([FRAMEWORK[0]], None),
    ],
)
def test_framework_frames_are_left_out(files, expected):
    add_inline(info := message_class("GraphDebugInfo")(), "n@f", [(file, 1) for file in files])
    source = StackTraces(info.SerializeToString()).source("n", "f")
    assert (source and source.file) == expected


def test_damaged_debug_info_is_passed_over():
    info = message_class("GraphDebugInfo")()
    info.name_to_trace_id["dangling@"] = 7
    info.name_to_trace_id["frameless@"] = 8
    info.traces_by_id[8].frame_id.append(9)
    info.traces["fileless@"].file_line_cols.add(file_index=3, line=1)
    for encoded in (info.SerializeToString(), b"\xff\xff"):
        assert [StackTraces(encoded).source(name, None) for name in ("dangling", "frameless", "fileless")] == [None] * 3
