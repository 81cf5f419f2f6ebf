import pytest

from shapelint import LoadError, UsageError, analyze
from shapelint.proto import message_class
from shapelint.proto.text import parse_text
from shapelint.registry.plugins import custom_registry, installed_plugins
from tests.checks.models import meta_graph, saved_model
from tests.graphs import Graph, findings, shape

OP_LIST = 'op { name: "Halve" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_INT32 } }'
PLUGIN = """
def register(registry):
    registry.op("Halve").input("x: float").output("y: int32")
    registry.shape_fn("Halve")(lambda c: c.input("x").replaced(0, c.input("x")[0] // 2))
    registry.cost_fn("Halve")(lambda c, outputs: outputs[0].shape)
"""


def using(op):
    g = Graph()
    g.placeholder("x", [8])
    g.nodes.add(name="a", op=op, input=["x"])
    g.nodes.add(name="b", op=op, input=["x"]).attr["_label"].i = 1
    return g


@pytest.fixture
def plugin_folder(tmp_path, monkeypatch):
    (tmp_path / "halving_plugin.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    installed_plugins.cache_clear()
    yield tmp_path
    installed_plugins.cache_clear()


@pytest.mark.parametrize(
    ("op", "source"),
    [
        ("SentencepieceOp", "tensorflow-text"),
        ("SimpleMLInferenceOp", "decision_forests"),
        ("TRTEngineOp", "TensorRT"),
        ("GatherTree", "tf.contrib"),
        ("Addons>GatherTree", "tensorflow-addons"),
    ],
)
def test_an_unknown_op_is_one_error_that_names_its_source(op, source):
    report = using(op).analyze()
    assert findings(report) == [("error", "unknown-op", "a")]
    assert source in str(report.diagnostics[0].to_dict())


def test_an_unknown_op_in_an_unused_function_stops_only_a_saved_model():
    g = Graph()
    g.const(1)
    g.function("unused").nodes.add(name="a", op="Halve")
    assert findings(g.analyze()) == [("warning", "unknown-op", "a")]
    assert findings(analyze(saved_model(meta_graph(g)))) == [("error", "unknown-op", "a")]


def test_an_op_that_only_the_model_declares():
    meta = meta_graph(using("Halve"))
    meta.meta_info_def.stripped_op_list.CopyFrom(parse_text(OP_LIST, "OpList"))
    report = analyze(meta)
    assert (findings(report), report["b"].dtype.name) == ([("warning", "unknown-op", "a")], "int32")


@pytest.mark.parametrize(
    "content", [OP_LIST.encode(), OP_LIST.encode("utf-16"), parse_text(OP_LIST, "OpList").SerializeToString()]
)
def test_an_op_list_file(tmp_path, content):
    (tmp_path / "ops").write_bytes(content)
    report = analyze(using("Halve").proto, registry=custom_registry([tmp_path / "ops"]))
    assert (findings(report), report["b"].dtype.name) == ([], "int32")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"op {",
        b"\xff\xff",
        b'op { name: "A" input_arg { name: "x" type_attr: "T" } }',
        message_class("GraphDef")(node=[{"name": "x", "op": "NoOp"}]).SerializeToString(),
    ],
)
def test_a_faulty_op_list_file(tmp_path, content):
    (tmp_path / "ops").write_bytes(content)
    with pytest.raises(LoadError):
        custom_registry([tmp_path / "ops"])


def test_a_plugin_by_module(plugin_folder):
    report = analyze(using("Halve").proto, registry=custom_registry(plugins=["halving_plugin"]))
    assert (findings(report), shape(report, "b")) == ([], "[4]")
    with pytest.raises(UsageError, match="cannot be loaded"):
        custom_registry(plugins=["halving_plugin:nothing"])


def test_an_installed_plugin_is_looked_up_only_for_an_unknown_op(plugin_folder):
    metadata = plugin_folder / "halving-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: halving\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[shapelint.plugins]\nhalving = halving_plugin\n")
    using("Neg").analyze()
    assert installed_plugins.cache_info().misses == 0
    report = using("Halve").analyze()
    assert (findings(report), shape(report, "b")) == ([], "[4]")
    assert report.cost().to_dict()["multiply_adds"] == 8
