"""Contracts are given in their plain form, so that each test has just the change that it is about."""

import copy
import sys

import pytest

import shapelint
from shapelint import LoadError
from tests.graphs import Graph


def tensor(*shape, dtype="float32", **more):
    return {"dtype": dtype, "shape": list(shape), **more}


def kept(inputs=None, outputs=None, conditions=(), unproved=(), key="serve", **more):
    contract = {
        "inputs": inputs or {"x": tensor("batch", "n")},
        "outputs": outputs or {},
        "conditions": list(conditions),
        "unproved": list(unproved),
    }
    return {"schema": 1, "contracts": {key: contract}, **more}


def changes(old, new):
    return [(each.impact.value, each.message) for each in shapelint.diff(old, new).changes]


def only_breaking(old, new):
    (change,) = [each for each in shapelint.diff(old, new).changes if each.impact != "compatible"]
    assert change.breaking
    return change


def test_names_of_sizes_do_not_matter():
    old = kept({"x": tensor("a", "b")}, {"y": tensor("a", "b // 2")}, ["b <= 9"])
    new = kept({"x": tensor("b", "a")}, {"y": tensor("b", "a // 2")}, ["a < 10"])
    assert changes(old, new) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["n <= 512"], "n <= 256"),
        (["n % 4 == 0"], "n % 8 == 0"),
        (["n % 512 == 0"], "n % 1024 == 0"),
        ([], "n <= 4 or n % 2 == 0"),
        ([], "n != 100000"),
        (["n >= 3"], "n >= batch"),
        (["n <= 100", "batch <= 100"], "n * batch <= 9000"),
        (["n == 3 * batch + 700"], "n % 7 != 3"),
        (["n * n >= 1000"], "n * n <= 1000000"),
    ],
)
def test_a_stricter_condition_comes_with_a_request_that_shows_it(before, after):
    change = only_breaking(kept(conditions=before), kept(conditions=[after]))
    sizes = dict(zip(("batch", "n"), change.example["x"]))
    assert all(eval(condition, {}, sizes) for condition in before)
    assert not eval(after, {}, sizes)


def test_a_weaker_condition_is_listed():
    old, new = kept(conditions=["n % 8 == 0"]), kept(conditions=["n % 4 == 0"])
    assert changes(old, new) == [("compatible", "a request need no longer meet n % 8 == 0")]


def test_what_cannot_be_decided_is_a_warning():
    diff = shapelint.diff(kept(), kept(conditions=["n * n != 2 * batch * batch"]))
    assert ([each.impact for each in diff.changes], diff.breaking) == (["warning"], False)


def test_inputs_that_must_now_agree():
    old = kept({"ids": tensor("batch", "n"), "mask": tensor("batch", None)})
    change = only_breaking(old, kept({"ids": tensor("batch", "n"), "mask": tensor("batch", "n")}))
    assert change.message == "axis 1 of input 'mask' must now equal axis 1 of input 'ids'"
    assert change.example["ids"][1] != change.example["mask"][1]


@pytest.mark.parametrize(
    ("before", "after", "example"),
    [
        (tensor("batch", 4), tensor(1, 4), [2, 4]),
        (tensor("batch", 4), tensor("batch", 5), [1, 4]),
        (tensor("batch", 4), tensor("batch", 4, 1), [1, 4]),
        (tensor("batch", 4), tensor("batch", 4, dtype="uint8"), [1, 4]),
        ({"dtype": "float32", "shape": None}, tensor("n"), [1, 1]),
    ],
)
def test_an_input_of_another_type(before, after, example):
    assert only_breaking(kept({"x": before}), kept({"x": after})).example == {"x": example}


def test_inputs_outputs_and_signatures_that_come_and_go():
    old = kept({"a": tensor(1)}, {"y": tensor(1)})
    new = kept({"b": tensor(1), "c": tensor(1, optional=True)}, {"z": tensor(1)})
    assert changes(old, new) == [
        ("breaking", "input 'a' is gone"),
        ("breaking", "input 'b' is new, and must be given"),
        ("breaking", "output 'y' is gone"),
        ("compatible", "input 'c' is new, and has a default"),
        ("compatible", "output 'z' is new"),
    ]
    assert changes(kept(), kept(key="other")) == [
        ("breaking", "the signature is gone"),
        ("compatible", "the signature is new"),
    ]


def test_a_change_to_several_signatures_is_printed_once():
    old, new = kept(), kept(conditions=["n <= 3"])
    for version in (old, new):
        version["contracts"]["again"] = version["contracts"]["serve"]
    found = shapelint.diff(old, new)
    assert len(found.changes) == 2
    lines = str(found).splitlines()
    assert lines[1] == " --> signatures 'serve' and 'again'"
    assert lines[-1].startswith("1 breaking change,")


def with_range(ends):
    return kept({"ids": tensor("n", dtype="int32", range=ends)})


@pytest.mark.parametrize(
    ("before", "after", "value"),
    [([0, 999], [0, 499], 999), (None, [None, 9], 10), ([-1, 9], [0, 9], -1), ([0, "n"], [0, "n - 1"], 1)],
)
def test_a_narrower_range(before, after, value):
    assert only_breaking(with_range(before), with_range(after)).content == f"'ids' holds {value}"
    assert [impact for impact, _ in changes(with_range(after), with_range(before))] == ["compatible"]


def test_an_open_end_is_that_of_the_dtype():
    assert changes(with_range([0, None]), with_range([0, 2**31 - 1])) == []


def with_feature(*shape, dtype="int64", required=False):
    features = {"age": tensor(*shape, dtype=dtype, required=required)}
    return kept({"records": tensor("batch", dtype="string", features=features)})


NO_FEATURE = kept({"records": tensor("batch", dtype="string", features={})})


@pytest.mark.parametrize(
    ("old", "new", "impacts"),
    [
        (NO_FEATURE, with_feature(1, required=True), ["breaking"]),
        (NO_FEATURE, with_feature(1), ["compatible"]),
        (with_feature(1, required=True), NO_FEATURE, ["compatible"]),
        (with_feature(1), with_feature(1, required=True), ["breaking"]),
        (with_feature(1), with_feature(1, dtype="float32"), ["breaking"]),
        (with_feature(1), with_feature(), []),
        (with_feature(2), with_feature(3), ["breaking"]),
        (with_feature(None), with_feature(1), ["breaking"]),
        (with_feature(4), with_feature(None, 2), ["compatible"]),
        (with_feature(None), with_feature(None, 2), ["breaking"]),
        (with_feature(None, 0), with_feature(None), ["compatible"]),
        (with_feature(None), with_feature(None, 0), ["breaking"]),
    ],
)
def test_features(old, new, impacts):
    assert [impact for impact, _ in changes(old, new)] == impacts


def with_length(length, *conditions):
    return kept(outputs={"y": tensor("batch", length)}, conditions=conditions)


def test_formulas_are_compared_by_value():
    assert changes(with_length("(n + 1) // 2"), with_length("n - n // 2")) == []
    assert changes(with_length("(n + 1) // 2", "n % 2 == 0"), with_length("n // 2", "n % 2 == 0")) == []
    assert only_breaking(with_length("n"), with_length("min(n, 300)")).example == {"x": [1, 301]}


def test_an_output_is_compared_only_where_both_versions_answer():
    change = only_breaking(with_length("(n + 1) // 2"), with_length("n // 2", "n % 2 == 0"))
    assert "must now meet" in change.message


def test_a_size_that_is_no_longer_known_is_a_warning():
    assert [impact for impact, _ in changes(with_length("n"), with_length(None))] == ["warning"]
    assert changes(with_length(None), with_length("_3")) == []


def test_a_new_unproved_node_is_a_warning_and_a_renamed_one_is_not():
    first, second = ({"node": name, "function": None, "reason": "it decodes data"} for name in "ab")
    assert changes(kept(), kept(unproved=[first])) == [("warning", "a request may now fail at 'a' (it decodes data)")]
    assert changes(kept(unproved=[first]), kept(unproved=[second])) == []


def test_the_release_and_the_cost_are_listed():
    def version(release, multiply_adds):
        return kept(oldest_release=release, costs={"serve": {"parameters": 5, "multiply_adds": multiply_adds}})

    assert changes(version("2.3", "10 * batch * n"), version("2.8", "batch * max(20 * n, 7)")) == [
        ("compatible", "the number of multiply-adds at batch=1, n=128 was 1.28 k, and is now 2.56 k (+100.0%)"),
        ("compatible", "the oldest TensorFlow release that loads it was 2.3, and is now 2.8"),
    ]


def test_every_one_of_many_linked_inputs_is_answered():
    inputs = {f"x{index}": tensor(f"n{index}") for index in range(500)}
    ordered = [f"n{index} >= n{index - 1}" for index in range(1, 500)]
    new = kept(inputs, conditions=[*ordered, "n499 <= 7", "n3 <= 7"])
    impacts = [impact for impact, _ in changes(kept(inputs, conditions=ordered), new)]
    assert impacts == ["breaking", "breaking"]


def classifier(width=4, with_softmax=False):
    g = Graph()
    logits = g.op("MatMul", g.placeholder("x", [None, 4]), g.const(0.0, shape=[width, 3]), name="logits")
    if with_softmax:
        g.op("Softmax", logits, name="scores")
    return g.proto


def test_a_tensor_that_can_still_be_fetched_is_not_gone():
    assert changes(classifier(), classifier(with_softmax=True)) == [("compatible", "output 'scores:0' is new")]
    assert only_breaking(classifier(with_softmax=True), classifier()).message == "output 'scores:0' is gone"


def test_a_model_that_now_has_an_error_breaks_every_request():
    assert changes(classifier(), classifier(width=5))[0] == (
        "breaking",
        "every request now fails: inner sizes differ: 4 against 5",
    )
    assert changes(classifier(width=5), classifier(width=5)) == []


def test_a_side_may_be_a_report_or_its_plain_form():
    report = shapelint.analyze(classifier())
    assert changes(report, report.to_dict()) == []


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (["schema"], 2, "has schema 2, and this shapelint reads schema 1"),
        (["contracts"], [], "contracts: expected an object"),
        (["contracts", "serve", "inputs", "x", "shape"], [True], "x: shape: expected an integer"),
        (["contracts", "serve", "inputs", "x", "shape"], [-1], "cannot be negative"),
        (["contracts", "serve", "inputs", "x", "shape"], ["n + 1"], "a number, a name or null"),
        (["contracts", "serve", "inputs", "x", "range"], [0], "the least and the greatest"),
        (["contracts", "serve", "conditions"], ["m >= 1 + n"], "'m' is no input's size"),
        (["contracts", "serve", "conditions"], ["print(n)"], "cannot read 'print\\(n\\)'"),
        (["contracts", "serve", "conditions"], ["n ** 9 >= 1"], "is not made of"),
        (["contracts", "serve", "conditions"], ["(" * 5000], "cannot read"),
        (["oldest_release"], "latest", "expected a release"),
    ],
)
def test_a_damaged_contract_is_refused_with_the_place(path, value, complaint):
    damaged = table = copy.deepcopy(kept())
    for key in path[:-1]:
        table = table[key]
    table[path[-1]] = value
    with pytest.raises(LoadError, match=complaint):
        shapelint.diff(damaged, kept())


def test_hard_searches_share_one_budget_and_easy_ones_go_on(monkeypatch):
    monkeypatch.setattr(sys.modules["shapelint.compatibility.compare"], "_SEARCH_TRIALS", 1000)
    inputs = {f"x{index}": tensor(f"a{index}", f"b{index}") for index in range(50)}
    always_true = [f"a{index} * a{index} != 2 * b{index} * b{index}" for index in range(49)]
    found = shapelint.diff(kept(inputs), kept(inputs, conditions=[*always_true, "a49 <= 512"]))
    assert [each.impact.value for each in found.changes] == ["breaking"] + ["warning"] * 49
    assert found.changes[0].example["x49"] == [513, 1]
    assert "some conditions on sizes" in [each.part for each in found.not_compared]
