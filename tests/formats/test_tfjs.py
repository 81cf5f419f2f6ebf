import json
import struct

import pytest

from shapelint import LoadError, NotAGraphError, analyze
from shapelint.formats import load
from shapelint.types import Shape
from tests.formats.samples import tfjs_model, write

WEIGHTS = bytes(36) + struct.pack("<4i", 1, 8, 8, 2) + bytes([0, 5])


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "web" / "a.bin", WEIGHTS[:42])  # the border falls inside an element
    write(tmp_path / "web" / "b.bin", WEIGHTS[42:])
    return write(tmp_path / "web" / "model.json", json.dumps(tfjs_model())).parent


def constants(source):
    return {
        node.name: node.attrs["value"].value.elements() for node in load(source)[0].graph.nodes if node.op == "Const"
    }


def findings(source):
    return [(str(diagnostic.code), str(diagnostic.severity)) for diagnostic in analyze(source).diagnostics]


def test_shapes_come_through_the_dialect(folder):
    report = analyze(folder)
    assert not report.diagnostics
    assert (report["prelu:0"].shape, report["y:0"].shape) == (Shape(1, 4, 4, 2), Shape(1, 2, 2, 1))


def test_small_constants_are_read_and_no_others_are_made_up(folder):
    assert constants(folder) == {"filter": None, "sizes": (1, 8, 8, 2), "bias": (-1.0, 1.5), "one": None}
    assert set(constants(json.dumps(tfjs_model()).encode()).values()) == {None}


def test_outputs_are_held_against_the_signature(folder):
    model = tfjs_model()
    model["signature"]["outputs"]["out"]["tensorShape"] = {"dim": [{"size": size} for size in "1227"]}
    write(folder / "model.json", json.dumps(model))
    assert [code for code, _ in findings(folder)] == ["signature-mismatch"]


def test_a_missing_shard_is_a_warning_and_a_short_one_an_error(folder):
    write(folder / "b.bin", WEIGHTS[42:-1])
    assert findings(folder) == [("damaged-file", "error")]
    write(folder / "b.bin", "version https://git-lfs.github.com/spec/v1\n")
    assert findings(folder) == [("missing-file", "warning")]
    (folder / "b.bin").unlink()
    assert findings(folder) == [("missing-file", "warning")]
    assert constants(folder)["sizes"] is None


@pytest.mark.parametrize("how", ["relative", "absolute", "link"])
def test_shards_outside_the_folder_are_not_read(folder, how):
    outside, model = write(folder.parent / "outside.bin", WEIGHTS), tfjs_model()
    if how == "link":
        try:
            (folder / "link.bin").symlink_to(outside)
        except OSError:
            pytest.skip("no symbolic links here")
    model["weightsManifest"][0]["paths"] = [
        {"relative": "../outside.bin", "absolute": str(outside), "link": "link.bin"}[how]
    ]
    write(folder / "model.json", json.dumps(model))
    assert constants(folder)["sizes"] is None
    assert "outside the model's folder" in load(folder)[0].file_problems[0].message


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda text: text[:300], "truncated"),
        (lambda text: f"// a comment\n{text}", "line 1, column 1: the JSON is damaged"),
        (lambda text: text.replace('"op": "Prelu"', '"op": 3'), "3 is not a value for 'op'"),
        (lambda text: text.replace('"paths"', '"path"'), "weightsManifest"),
        (lambda text: text.replace('"signature"', '\n<<<<<<< HEAD\n"signature"'), "line 2: a merge conflict"),
        (lambda text: text.replace("175", "[" * 50_000), "nested|truncated|damaged"),
    ],
)
def test_damaged_json(spoil, problem):
    with pytest.raises(LoadError, match=problem) as raised:
        load(spoil(json.dumps(tfjs_model())).encode())
    assert not isinstance(raised.value, NotAGraphError)


def test_the_initializer_fills_the_tables():
    def node(name, op, *inputs, **dtypes):
        return {"name": name, "op": op, "input": inputs, "attr": {key: {"type": n} for key, n in dtypes.items()}}

    table, keys = node("table", "HashTableV2", key_dtype=3, value_dtype=3), node("keys", "Placeholder", dtype=3)
    find = node("find", "LookupTableFindV2", "table", "keys", "keys", Tin=3, Tout=3)
    fill = node("fill", "LookupTableImportV2", "table", "keys", "keys:0", Tin=3, Tout=3)
    model = {"modelTopology": {"node": [table, keys, find]}, "modelInitializer": {"node": [table, keys, fill]}}
    source = json.dumps(model).encode()
    assert load(source)[0].graph.nodes[-1].inputs == ("table", "modelInitializer/keys", "modelInitializer/keys:0")
    assert findings(source) == []


def edited(folder, edit):
    model = tfjs_model()
    edit(model, {node["name"]: node for node in model["modelTopology"]["node"]})
    return write(folder / "model.json", json.dumps(model)).parent


@pytest.mark.parametrize(("addend", "expected"), [([], []), ([1, 4, 4, 2], []), ([3], [("shape-mismatch", "error")])])
def test_a_fused_bias_is_broadcast(folder, addend, expected):
    def edit(model, nodes):
        declared = {"dim": [{"size": size} for size in addend]}
        attrs = {"dtype": {"type": 1}, "shape": {"shape": declared}}
        model["modelTopology"]["node"].append({"name": "skip", "op": "Placeholder", "attr": attrs})
        model["modelTopology"]["versions"] = {"producer": 1000}
        nodes["depthwise"]["input"][2] = "skip"

    assert findings(edited(folder, edit)) == expected


def test_an_op_that_tfjs_lacks_counts_only_if_it_is_needed(folder):
    lacking = {"op": "Lgamma", "input": ["depthwise"], "attr": {"T": {"type": 1}}}
    assert (
        findings(edited(folder, lambda model, _: model["modelTopology"]["node"].append({"name": "z", **lacking}))) == []
    )
    assert findings(edited(folder, lambda _, nodes: nodes["prelu"].update(lacking))) == [("no-kernel", "error")]


@pytest.mark.parametrize("change", [{"name": "other"}, {"dtype": "int64"}, {"quantization": {"dtype": "float16"}}])
def test_a_weight_must_be_listed_and_readable(folder, change):
    spoilt = edited(folder, lambda model, _: model["weightsManifest"][0]["weights"][1].update(change))
    assert ("damaged-file", "error") in findings(spoilt)


def test_a_branch_may_return_a_renamed_constant(folder):
    def edit(model, nodes):
        signature = {"name": "f", "outputArg": [{"name": "r", "type": 1}]}
        function = {
            "signature": signature,
            "nodeDef": [{**nodes["bias"], "name": "f/zeros"}],
            "ret": {"r": "zeros:output:0"},
        }
        model["modelTopology"]["library"] = {"function": [function]}
        model["weightsManifest"][0]["weights"].append({"name": "f/zeros", "shape": [0], "dtype": "float32"})
        attrs = {"Tcond": {"type": 1}, "Tin": {"list": {}}, "Tout": {"list": {"type": [1]}}}
        attrs |= {branch: {"func": {"name": "f"}} for branch in ("then_branch", "else_branch")}
        nodes["y"].update(op="StatelessIf", input=["x"], attr=attrs)

    assert findings(edited(folder, edit)) == [("function-mismatch", "warning")]


def test_shards_are_read_from_the_store_that_the_model_links_to(folder):
    snapshot = folder.parent / "snapshot"
    snapshot.mkdir()
    for file in folder.iterdir():
        try:
            (snapshot / file.name).symlink_to(file)
        except OSError:
            pytest.skip("no symbolic links here")
    assert constants(snapshot)["sizes"] == (1, 8, 8, 2)
