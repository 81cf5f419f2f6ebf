"""Documents that other releases wrote, earlier and later."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

import shapelint
from shapelint.api.versions import document_of
from shapelint.compatibility.ledger import compares, unaccounted
from tests.cli.trees import lay
from tests.compatibility.models import dense, export, graph_file
from tests.compatibility.test_compare import classifier
from tests.compatibility.test_requests import scaled, served, summed
from tests.graphs import Graph

RELEASED = Path(__file__).parent / "released"
"""What ``infer`` printed for the `models`, named by the release and the format."""


def unproved():
    g = Graph()
    x = g.placeholder("x", [None])
    kept = g.op("GatherNd", x, g.op("Where", g.op("Greater", x, g.const(0.0))))
    g.op("TopKV2", kept, g.const(5), name="best")
    return g.proto


def models():
    graphs = {"faulty": classifier(width=5), "option": scaled().proto, "tied": summed("c"), "unproved": unproved()}
    graphs["default"] = served("x", "temperature", defaults=["temperature"])
    files = {f"{name}.pb": graph.SerializeToString() for name, graph in graphs.items()}
    files |= export("two", dense(), dense(["eval"])) | export("mismatched", stored=(4, 5))
    return files | export("cut") | {"cut/variables/variables.index": b"cut"} | graph_file("bare", dense())


def stored(kind):
    return json.loads((RELEASED / f"{kind}.json").read_text())


KINDS = ["5acca9b.contract", "5acca9b.report", "f8640b6.report"]


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_release_stored_shows_no_break_against_its_model(kind):
    lay(models())
    assert len(stored(kind)) == 9
    for name, document in stored(kind).items():
        Path("stored.json").write_text(json.dumps(document))
        for sides in (("stored.json", name), (name, "stored.json")):
            found = shapelint.diff(*sides)
            assert not found.breaking, (name, str(found))
            assert "the files beside the graph" in [each.part for each in found.not_compared]


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_release_stored_still_shows_a_break(kind):
    lay(export("wider", dense(classes=5), stored=(4, 5)) | models())
    assert shapelint.diff(stored(kind)["two"], "wider").changes[0].message.startswith("output 'y' had the shape")
    cut = shapelint.diff(stored(kind)["two"], "cut").changes[0]
    has_contracts = kind.startswith("5acca9b")
    assert (cut.impact, "is damaged" in cut.message) == ("breaking" if has_contracts else "warning", True)


def test_a_tensor_of_the_saver_is_not_gone():
    g = scaled()
    g.op("Assign", g.op("VariableV2", dtype="float32", shape=[], name="v"), g.const(0.0), name="v/Assign")
    report = shapelint.analyze(g.proto).to_dict()
    assert "v/Assign:0" in report["outputs"].keys() - report.pop("contracts")["graph"]["outputs"].keys()
    assert not shapelint.diff(report, g.proto).breaking


@pytest.mark.parametrize("name", ["faulty.pb", "unproved.pb", "mismatched", "cut"])
def test_other_wording_is_no_change(name):
    lay(models())
    document = stored("5acca9b.contract")[name]
    for key, contract in document["contracts"].items():
        for each in contract["unproved"]:
            each["reason"] = "it was put in other words"
        if key in document["errors"]:
            document["errors"][key] = ["it was put in other words"]
    assert not shapelint.diff(document, name).breaking


def kept(path):
    return json.loads(json.dumps(document_of(path, {}, shapelint.analyze(path))))


def test_a_kept_contract_stands_for_all_of_its_model():
    lay(models() | export("one"))
    document = kept("two")
    assert str(shapelint.diff(document, "two")) == "no changes in 1 model"
    assert shapelint.diff(document, "one").breaking
    shutil.rmtree("two/variables")
    assert shapelint.diff(document, "two").breaking


@pytest.mark.parametrize(
    "path", [(), ("contracts", "serving_default"), ("contracts", "serving_default", "inputs", "x")]
)
def test_a_key_of_a_later_release_is_not_compared_and_a_comment_is_none(path):
    lay(export("model"))
    document = holder = kept("model")
    for key in path:
        holder = holder[key]
    holder["_comment"] = document["contracts"]["_comment"] = "Reviewed."
    assert str(shapelint.diff(document, "model")) == "no changes in 1 model"
    holder["quota"] = 3
    for sides in ((document, "model"), ("model", document), (document, document)):
        assert [each.part for each in shapelint.diff(*sides).not_compared] == [f"'{'.'.join([*path, 'quota'])}'"]


def test_a_field_that_nothing_compares_is_reported():
    class Part(NamedTuple):
        size: int
        forgotten: int

    compares(Part, "size")
    assert [each.part for each in unaccounted({"x": [Part(1, 2)]})] == ["'x.forgotten'"]
