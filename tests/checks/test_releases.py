import pytest

from shapelint import UsageError
from shapelint.checks.releases import oldest_release
from shapelint.registry import catalogue, releases
from shapelint.report.report import context_of
from tests.graphs import Graph, findings, shape


def unary(op, dtype="float32", dims=(1, 4, 4, 1), **attrs):
    g = Graph()
    g.op(op, g.placeholder("x", dims, dtype), name="y", **attrs)
    return g


def pool(**attrs):
    return unary("MaxPool", ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME", **attrs)


def oldest(g):
    return oldest_release(context_of(g.analyze()))


def test_the_newest_release_is_the_catalogues():
    assert releases.known()[-1].graph_def_version == catalogue.GRAPH_DEF_VERSION


@pytest.mark.parametrize("version", ["1.14", "two", 2.8, "2"])
def test_an_unknown_release_is_refused_with_the_known_ones(version):
    with pytest.raises(UsageError, match=r"'1\.15', '2\.0'"):
        pool().analyze(tf_version=version)


def test_a_patch_release_stands_for_its_minor_one():
    assert releases.named("2.10.1").name == "2.10"


def test_a_newer_op_is_one_error_that_names_the_first_release_to_work():
    g = Graph()
    handle = g.op("VarHandleOp", dtype="float32", shape=[])
    g.op("DisableCopyOnRead", handle, name="first")
    g.op("DisableCopyOnRead", handle)
    report = g.analyze(tf_version="2.8")
    assert findings(report) == [("error", "unsupported-release", "first")]
    assert f"the first release that works is {oldest(g)} " in report.diagnostics[0].message
    assert g.analyze(tf_version=oldest(g)).ok


def test_a_newer_attr_is_fatal_until_releases_began_to_ignore_them():
    g = Graph()
    x = g.placeholder("x", [2, 2])
    g.op("MatMul", x, x, grad_a=False, name="y")
    assert findings(g.analyze(tf_version="2.4")) == [("error", "unsupported-release", "y")]
    assert findings(g.analyze(tf_version="2.5")) == []
    assert oldest(g) == "2.5"


def test_an_attr_that_no_release_has():
    assert findings(pool(mine=("int", 1)).analyze(tf_version="2.2")) == [("error", "unsupported-release", "y")]
    assert findings(pool(mine=("int", 1)).analyze(tf_version="2.8")) == [("note", "unknown-attr", "y")]


@pytest.mark.parametrize(
    ("attrs", "k", "severity"), [({"index_type": "int64"}, "int32", "warning"), ({}, "int64", "error")]
)
def test_an_ignored_attr_that_is_not_at_its_default(attrs, k, severity):
    g = Graph()
    g.op("TopKV2", g.placeholder("x", [9]), g.const(2, k), name="y", **attrs)
    assert findings(g.analyze(tf_version="2.8")) == [(severity, "unsupported-release", "y")]


@pytest.mark.parametrize(("op", "dtype"), [("Neg", "int8"), ("Identity", "float8_e5m2")])
def test_a_dtype_that_was_not_yet_allowed(op, dtype):
    g = unary(op, dtype)
    assert ("error", "unsupported-release", "y") in findings(g.analyze(tf_version="1.15"))
    assert g.analyze(tf_version=oldest(g)).ok


def test_a_dtype_that_is_no_longer_allowed():
    g = unary("Acos", "int32", [3])
    assert findings(g.analyze()) == [("error", "invalid-attr", "y")]
    report = g.analyze(tf_version="2.8")
    assert (findings(report), shape(report, "y")) == ([], "[3]")


def test_an_op_that_only_old_releases_have():
    g = Graph()
    g.placeholder("x", [8])
    g.nodes.add(name="y", op="CompareAndBitpack", input=["x", g.const(0.5).name]).attr["T"].type = 1
    assert findings(g.analyze(tf_version="2.5")) == []
    [dropped] = g.analyze().diagnostics
    assert "the last release that works is 2.5" in dropped.message


def test_a_plain_graph_loads_everywhere():
    assert oldest(pool()) == "1.15"


def test_every_recorded_line_can_be_read():
    for op in (line.partition("\t")[0] for line in catalogue.read_lines("history.tsv")):
        assert releases.history(op).with_op
        assert op in catalogue.lines() or releases.former_signature(op).name == op
