"""Judging a request by a contract, and making one that fits."""

import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import shapelint
from shapelint import LoadError, UsageError, load_contracts
from shapelint.proto import message_class

ENCODER = Path(__file__).parents[2] / "docs" / "examples" / "encoder.pbtxt"


def document(conditions=(), **inputs):
    return {"schema": 1, "contracts": {"f": {"inputs": inputs, "outputs": {}, "conditions": list(conditions)}}}


def contract(conditions=(), **inputs):
    return load_contracts(document(conditions, **inputs))["f"]


def tensor(dtype, *shape, **more):
    return {"dtype": dtype, "shape": list(shape), **more}


def said(contract, **request):
    return [each.message for each in contract.violations(request)]


TEXT = contract(["n <= 3"], ids=tensor("int32", "batch", "n", range=[0, 9]), mask=tensor("float32", "batch", "n"))


@pytest.mark.parametrize(
    "ids, message",
    [
        ([[1, 2], [3]], "is ragged: axis 1 has both size 1 and size 2"),
        ([[1, 2], 3], "is ragged: axis 0 has both lists and single values"),
        ([[1, [2]]], "is ragged: axis 1 has both lists and single values"),
        ([1, 2], "has the shape [2], and must have [batch, n]"),
        ([[]], "has size 0 along axis 1, and must have 1 or more"),
        ([[1, 2.0]], "holds 2.0, and must be int32"),
        ([[1, True]], "holds True, and must be int32"),
        ([[1, None]], "holds None, and must be int32"),
        ("12", "holds a string, and must be int32"),
        ([[1, 2**31]], "holds 2147483648, which is too large an integer for int32"),
        ([[1, 10]], "holds 10, but its greatest value may be 9"),
        (np.array([[-1, 1]], "int32"), "holds -1, but its least value may be 0"),
        (np.zeros([1, 2], "float32"), "is float32, and must be int32"),
        ([np.array([1, 2]), np.array([1])], "is ragged: axis 1 has both size 1 and size 2"),
    ],
)
def test_a_value_that_does_not_fit_is_a_violation(ids, message):
    assert TEXT.violations({"ids": ids, "mask": [[1, 1]]}) == [shapelint.Violation("ids", f"input 'ids' {message}")]


@pytest.mark.parametrize(
    "ids", [[[0, 9]], ((0, 9),), np.array([[0, 9]], "int32"), [np.array([0, 9])], [[np.int64(3), 1]]]
)
def test_lists_and_arrays_fit(ids):
    assert said(TEXT, ids=ids, mask=[[1, 0.5]]) == []


def test_names_ties_and_conditions():
    assert said(TEXT, ids=[[1]], msk=[[1]]) == [
        "there is no input 'msk'; the model takes 'ids' and 'mask'",
        "input 'mask' is missing",
    ]
    assert said(TEXT, ids=[[1]], mask=[[1, 1]]) == [
        "input 'mask' has size 2 along axis 1, but n is 1 in axis 1 of 'ids'"
    ]
    assert said(TEXT, ids=[[1] * 4], mask=[[1] * 4]) == ["a request must meet n <= 3, but n is 4 (axis 1 of 'ids')"]
    assert [each.input for each in TEXT.violations([1])] == [None]


def test_a_list_that_holds_itself():
    endless = []
    endless.append(endless)
    assert "dimensions" in said(TEXT, ids=endless, mask=[[1]])[0]


def test_an_end_may_be_a_formula():
    generate = contract(prompt=tensor("int32", "n"), steps=tensor("int32", range=[1, "13 - n"]))
    assert said(generate, prompt=[0] * 3, steps=10) == []
    assert said(generate, prompt=[0] * 3, steps=11) == [
        "input 'steps' holds 11, but its greatest value may be 13 - n, which is 10"
    ]
    assert generate.example(n=12)["steps"] == 1
    with pytest.raises(UsageError, match="no example was found with n=13"):
        generate.example(n=13)


@pytest.mark.parametrize("given", [list, lambda values: np.array(values, "float32")])
def test_floats_are_held_to_a_range_as_they_are_stored(given):
    tenth = contract(x=tensor("float32", "n", range=[float(np.float32(0.1)), None]))
    assert said(tenth, x=given([0.1, math.inf])) == []
    assert said(tenth, x=given([0.0999]))
    assert said(tenth, x=given([1, math.nan, 2])) == ["input 'x' holds nan, but its least value may be 0.100000001"]


@pytest.mark.parametrize("given", [list, np.array])
def test_columns_and_vocabularies(given):
    words = {"size": 2, "keys": ["red", {"b64": "/w=="}]}
    both = contract(
        pair=tensor("int64", "n", 2, ranges=[[0, 49], [3, 6]]), word=tensor("string", "n", vocabulary=words)
    )
    assert said(both, pair=given([[49, 3], [0, 6]]), word=given([b"red", b"\xff"])) == []
    assert said(both, pair=given([[3, 49]]), word=given(["blue"])) == [
        "input 'pair' holds 49 in column 1, but its greatest value may be 6",
        "input 'word' holds 'blue', which is not in its vocabulary of 2 keys",
    ]
    assert both.example(n=2) == {"pair": [[0, 3], [0, 3]], "word": ["red", "red"]}
    assert both.to_dict()["inputs"]["word"]["vocabulary"] == words


def record(**features):
    example = message_class("Example")()
    for key, values in features.items():
        held = example.features.feature[key]
        (held.float_list if isinstance(values[0], float) else held.int64_list).value.extend(values)
    return example.SerializeToString(deterministic=True)


@pytest.mark.parametrize(
    "given, message",
    [
        (record(id=[2], pairs=[1, 2, 3, 4], other=[1.0]), None),
        (record(pairs=[1, 2]), "that lacks the feature 'id'"),
        (record(id=[5]), "whose feature 'id' holds 5, but its greatest value may be 4"),
        (record(id=[2.0]), "whose feature 'id' is float32, and must be int64"),
        (record(id=[2, 2]), "whose feature 'id' has 2 values, and must have 1"),
        (record(id=[2], pairs=[1]), "whose feature 'pairs' has 1 value, and must have a multiple of 2"),
        (b"\xff", "that is no serialized tf.Example"),
    ],
)
def test_records_are_held_to_their_features(given, message):
    features = {"id": tensor("int64", required=True, range=[2, 4]), "pairs": tensor("int64", None, 2)}
    parser = contract(records=tensor("string", "n", features=features))
    [fitting] = parser.example()["records"]
    expected = [f"input 'records' has a record, at position 1, {message}"] if message else []
    assert said(parser, records=[fitting, given]) == expected


def test_a_default_stands_in_unless_its_sizes_matter():
    assert said(contract(x=tensor("bool", "n"), k=tensor("int32", optional=True)), x=[True]) == []
    assert said(contract(x=tensor("bool", "n"), w=tensor("int32", "n", optional=True)), x=[True])
    assert said(contract(x=tensor("bool", "n"), k=tensor("int32", range=[0, "n"], optional=True)), x=[True])


def test_what_is_not_understood_is_a_violation():
    later = contract(x=tensor("int32", sorted=True, _note="a comment"))
    assert said(later, x=1) == ["this version of shapelint cannot check the key 'sorted' of input 'x'"]
    for condition in ("is_prime(n)", "other >= 1", "?", "n // (n - 1) >= 0"):
        strange = evolve(TEXT, conditions=(condition,))
        assert said(strange, ids=[[1]], mask=[[1]]) == [f"the condition {condition} cannot be checked"]
        with pytest.raises(UsageError):
            strange.example(n=1)


def test_nothing_in_a_file_is_executed(tmp_path):
    path, mark = tmp_path / "model.contract.json", tmp_path / "mark"
    path.write_text(json.dumps(document([f"open({str(mark)!r}, 'w') == 1"])))
    with pytest.raises(LoadError, match=r"model\.contract\.json.*conditions"):
        load_contracts(path)
    assert not mark.exists()


def test_an_example_has_the_given_sizes():
    example = TEXT.example(batch=2)
    assert example == {"ids": [[0], [0]], "mask": [[0.0], [0.0]]}
    assert example["ids"][0] is not example["ids"][1]
    assert len(contract(["n % 8 == 3", "n >= 4"], x=tensor("string", "n")).example()["x"]) == 11
    for sizes in ({"n": 4}, {"m": 1}, {"n": 0}, {"n": 1.0}):
        with pytest.raises(UsageError):
            TEXT.example(**sizes)


def test_a_kept_contract_is_as_good_and_loads_no_op(tmp_path):
    report = shapelint.analyze(ENCODER)
    live, path = report.contracts["graph"], tmp_path / "kept.json"
    path.write_text(json.dumps(report.to_dict()))
    kept = pickle.loads(pickle.dumps(load_contracts(path)["graph"]))
    assert kept.to_dict() == live.to_dict()
    assert said(kept, ids=[[30522]], mask=[[[1]]]) == said(live, ids=[[30522]], mask=[[[1]]]) != []
    script = f"import shapelint, sys; shapelint.load_contracts({str(path)!r})['graph'].example(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in loaded if name.startswith(("shapelint.ops", "numpy"))] == []


def test_feeds_may_be_arrays():
    def errors(ids):
        report = shapelint.analyze(ENCODER, feeds={"ids": ids, "mask": np.ones([*ids.shape, 1])})
        return [each.code.value for each in report.diagnostics]

    assert errors(np.zeros([2, 3], int)) == []
    assert errors(np.zeros([2, 3])) == ["dtype-mismatch"]
    assert errors(np.full([2, 3], 40000)) == ["invalid-argument"]
    assert errors(np.full([8, 500], 40000)) == ["index-out-of-range"]
    assert errors(np.array([[2**32 + 1]])) == []  # as an int32, it is 1
    assert errors(np.array([[40000, 2**32]])) == ["invalid-argument"]
    assert "rank-mismatch" in errors(np.zeros([2], int))
    with pytest.raises(UsageError, match="is not a size"):
        shapelint.analyze(ENCODER, inputs={"ids": np.zeros([2, 3], int)})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_kept_contract_is_read_as_windows_saves_it(tmp_path, encoding):
    path, kept = tmp_path / "model.contract.json", document(["n <= 3"], größe=tensor("int32", "n"))
    path.write_text(json.dumps(kept, indent=2, ensure_ascii=False), encoding, newline="\r\n")
    assert said(load_contracts(path)["f"], größe=[1, 2, 3, 4]) == [
        "a request must meet n <= 3, but n is 4 (axis 0 of 'größe')"
    ]
    assert not shapelint.diff(path, kept).changes


@pytest.mark.parametrize(
    "content, message",
    [
        (b'{"schema": 1, "contracts": {}, "contracts": {}}', "has the key 'contracts' more than once"),
        (b'{"schema": ' + b"[" * 200_000, "nested too deeply"),
        (b'{"schema": ' + b"9" * 100_000 + b"}", "a number that is too long"),
        (b'{"schema": "gr\xf6\xdfe"}', "not in UTF-8"),
    ],
    ids=["repeated key", "deep", "long number", "latin-1"],
)
def test_json_that_has_no_one_meaning_is_refused(tmp_path, content, message):
    path = tmp_path / "model.contract.json"
    path.write_bytes(content)
    with pytest.raises(LoadError, match=message):
        load_contracts(path)


@pytest.mark.parametrize("formula", ["*".join("n" * 400), "n + " + "9" * 400, "n // 0", "?"], ids=range(4))
def test_a_limit_that_cannot_be_evaluated_is_not_taken_for_none(formula):
    bounded = document(x=tensor("int32", "n", range=[0, formula]))
    conditional = document([f"{formula} <= 9"], x=tensor("int32", "n"))
    for kept in (bounded, conditional):
        with pytest.raises(LoadError, match="cannot evaluate"):
            load_contracts(kept)
        with pytest.raises(LoadError, match="cannot evaluate"):
            shapelint.diff(kept, document(x=tensor("int32", "n")))


def test_a_comment_before_a_kept_contract_is_named_as_the_fault(tmp_path):
    path = tmp_path / "model.contract.json"
    path.write_text("// for the mobile team\n" + json.dumps(document()))
    with pytest.raises(LoadError, match=r"not valid JSON: .* line 1 column 1"):
        shapelint.diff(path, document())


def test_an_example_avoids_many_excluded_sizes():
    scattered = contract([f"n != {size}" for size in (*range(300, 0, -2), 1, 3)], x=tensor("bool", "n"))
    assert len(scattered.example()["x"]) == 5
