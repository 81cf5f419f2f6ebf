"""JAX modules, and the ops of TensorFlow Text and Decision Forests."""

import pytest

import shapelint
from shapelint.registry import Registry
from shapelint.registry.providers import library_lines, library_signature
from tests.checks.models import meta_graph
from tests.graphs import Graph, findings, shape

OPAQUE = ("note", "opaque-module", "y")


def module(version=9, platforms=("CPU",), **attrs):
    g = Graph()
    x = g.placeholder("x", [None, 3])
    g.op(
        "XlaCallModule",
        [x],
        version=version,
        module="",
        platforms=platforms,
        Sout=[[None, 8]],
        Tout=["float32"],
        name="y",
        **attrs,
    )
    return g


@pytest.mark.parametrize(
    ("version", "release", "runs"),
    [
        (5, "2.13", True),
        (9, "2.13", False),
        (9, "2.16", True),
        (10, "2.19", False),
        (10, None, True),
        (11, None, False),
    ],
)
def test_a_modules_version(version, release, runs):
    report = module(version).analyze(tf_version=release)
    assert findings(report) == ([OPAQUE] if runs else [("error", "unsupported-release", "y"), OPAQUE])
    assert shape(report, "y") == "[?, 8]"


@pytest.mark.parametrize(
    ("platforms", "device", "severity"),
    [
        (["CUDA"], "CPU", "error"),
        (["CPU", "CUDA"], "CPU", None),
        (["CUDA"], "GPU", None),
        (["CPU"], "GPU", "warning"),
        (["TPU"], "GPU", "error"),
        (["TPU"], None, None),
    ],
)
def test_a_modules_platforms(platforms, device, severity):
    expected = [(severity, "no-kernel", "y")] if severity else []
    assert findings(module(9, platforms).analyze(device=device)) == [*expected, OPAQUE]
    assert findings(module(9, platforms, disabled_checks=["platform"]).analyze(device=device)) == [OPAQUE]


def library_graph():
    return Graph(Registry().extended(*map(library_signature, library_lines())))


def tokenizer():
    g = library_graph()
    text = g.op("CaseFoldUTF8", g.placeholder("text", [None], "string"), name="fold")
    tokens, _, _, splits = g.op("RegexSplitWithOffsets", text, g.const(" "), g.const(""), name="split")
    g.op(
        "RaggedTensorToTensor",
        g.const(-1, "int64"),
        tokens,
        g.const(""),
        [splits],
        row_partition_types=["ROW_SPLITS"],
        name="y",
    )
    return g


def test_a_tokenizer_keeps_its_batch():
    report = shapelint.analyze(tokenizer().proto, inputs={"text": ["batch"]}, libraries=["tensorflow_text"])
    assert findings(report) == []
    assert [shape(report, name) for name in ("split:0", "split:3", "y")] == ["[_1]", "[batch + 1]", "[batch, _2]"]


def test_a_library_is_asked_for_until_it_is_named():
    meta = meta_graph(tokenizer())
    assert findings(shapelint.analyze(meta)) == [("error", "unknown-op", "fold"), ("error", "unknown-op", "split")]
    assert not shapelint.analyze(meta, libraries=["tensorflow-io"]).ok
    assert "--library tensorflow-text" in shapelint.analyze(meta).diagnostics[0].hints[0]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("tensorflow-txet", "did you mean 'tensorflow-text'"),
        ("tensorfow_io", "did you mean 'tensorflow-io'"),
        ("tf-addons", "did you mean 'tensorflow-addons'"),
        ("horovd", "did you mean 'horovod'"),
        ("tensorflow-hub", "the known ones are 'tensorflow-text', "),
    ],
)
def test_an_unknown_library_is_warned_of_and_not_refused(name, advice):
    with pytest.warns(UserWarning, match=advice) as caught:
        report = Graph().analyze(libraries=[name, "scann"])
    assert (len(caught), report.diagnostics) == (1, Graph().analyze().diagnostics)
    assert caught[0].filename.endswith("graphs.py")


def test_the_declared_ops_of_one_library_are_one_reminder():
    meta = meta_graph(Graph())
    for name in ("Addons>Gelu", "Addons>Mish"):
        meta.graph_def.node.add(name=name[-4:], op=name)
        meta.meta_info_def.stripped_op_list.op.add(name=name)
    (reminder,) = shapelint.analyze(meta).diagnostics
    assert (str(reminder.severity), reminder.op) == ("warning", "Addons>Gelu")
    assert "tensorflow-addons" in reminder.message


def test_an_op_of_a_named_library_without_a_signature_is_a_note():
    g = Graph()
    g.nodes.add(name="a", op="Addons>Gelu")
    assert findings(g.analyze(libraries=["tensorflow-addons"])) == [("note", "unknown-op", "a")]


def test_another_op_of_the_same_name_does_not_get_the_shape_function():
    registry = Registry()
    registry.op("CaseFoldUTF8").input("words: string").output("count: int32")
    g = Graph(registry)
    g.op("CaseFoldUTF8", g.placeholder("text", [4], "string"), name="y")
    assert findings(g.analyze()) == []
    assert g.analyze()["y:0"].shape.rank is None


def test_a_forest_predicts_for_the_rows_of_the_features_that_it_has():
    g = library_graph()
    none, no_splits = g.const(0.0, shape=[0, 0]), g.const([0], "int64")
    features = none, none, g.placeholder("x", [None, 4], "int32"), g.const([]), no_splits, no_splits
    g.op("SimpleMLInferenceOpWithHandle", *features, g.op("SimpleMLCreateModelResource"), dense_output_dim=3, name="y")
    report = shapelint.analyze(g.proto, libraries=["tensorflow-decision-forests"])
    assert (findings(report), shape(report, "y")) == ([], "[x_0, 3]")
