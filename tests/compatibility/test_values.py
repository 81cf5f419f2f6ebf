"""Changes to what inputs may hold, and to what the release that wrote a contract knew."""

import pytest

import shapelint
from tests.contracts import test_requests
from tests.contracts.test_requests import tensor


def document(conditions=(), parameters=1, **inputs):
    return test_requests.document(conditions, **inputs) | {"costs": {"f": {"parameters": parameters}}}


def changes(old, new):
    found = shapelint.diff(old, new).changes
    return [(each.impact.value, each.content or each.message) for each in found if "parameters" not in each.message]


def impacts(old, new):
    return [impact for impact, _ in changes(old, new)]


def words(*keys):
    return tensor("string", "n", vocabulary={"size": len(keys), "keys": list(keys)})


def records(**feature):
    return tensor("string", "n", features={"id": tensor("int64", required=True, **feature)})


NARROWINGS = [
    (tensor("float32", range=[0, 255]), tensor("float32", range=[0, 0.5]), "'x' holds 255"),
    (tensor("float32"), tensor("float32", range=[None, 0.5]), "'x' holds 1.5"),
    (tensor("int32", 2, range=[0, 9]), tensor("int32", 2, ranges=[[0, 9], [0, 4]]), "'x' holds 9 in column 1"),
    (words("a", "b"), words("a"), "'x' holds 'b'"),
    (tensor("string", "n"), words("a"), "'x' holds 'unknown 0'"),
    (records(range=[0, 9]), records(range=[0, 4]), "in a record of 'x', 'id' holds 9"),
]


@pytest.mark.parametrize("wide, narrow, content", NARROWINGS)
def test_fewer_values_break_and_more_do_not(wide, narrow, content):
    assert changes(document(x=wide), document(x=narrow)) == [("breaking", content)]
    assert impacts(document(x=narrow), document(x=wide)) == ["compatible"]


def later(conditions=(), precautions=(), parameters=2, **inputs):
    written = document(conditions, parameters, **inputs) | {"written_by": "shapelint 9.0"}
    written["contracts"]["f"]["precautions"] = list(precautions)
    return written


@pytest.mark.parametrize(
    "old, new, impact",
    [
        (tensor("float32"), tensor("float32", range=[0, 9]), "warning"),
        (tensor("int32"), tensor("int32", range=[-46340, 46340]), "warning"),
        (tensor("int32", range=[0, None]), tensor("int32", range=[0, 2**24]), "warning"),
        (tensor("string", "n"), words("a"), "warning"),
        (records(), records(range=[0, 4]), "warning"),
        (tensor("int32"), tensor("int32", range=[0, 9]), "breaking"),
        (tensor("int32", range=[0, 9]), tensor("int32", range=[0, 4]), "breaking"),
    ],
)
def test_a_range_that_an_earlier_release_may_have_missed_is_no_break(old, new, impact):
    assert set(impacts(document(x=old), later(x=new))) == {impact}


def test_a_new_precaution_is_a_break_only_within_one_release():
    x = tensor("float32", "n")
    careful = later(["n <= 2048"], ["n <= 2048"], x=x)
    assert impacts(document(x=x), careful) == ["warning"]
    assert impacts(later(x=x), careful) == ["breaking"]
    assert impacts(document(["n <= 4096"], x=x), careful) == ["breaking"]
    assert impacts(document(x=x), later(["n % 2 == 0"], x=x)) == ["breaking"]


def test_a_condition_may_take_the_place_of_an_unproved_node():
    old = document(x=tensor("float32", "n"))
    old["contracts"]["f"]["unproved"] = [{"node": "module", "reason": "it is opaque"}]
    assert impacts(old, later(["n % 2 == 0"], x=tensor("float32", "n"))) == ["warning"]


def test_what_is_new_in_a_model_that_may_be_the_same_is_no_break():
    x, ids = tensor("float32", "n"), tensor("int32", range=[0, 9])
    assert impacts(document(x=x), later(["n % 2 == 0"], parameters=1, x=x)) == ["warning"]
    assert set(impacts(document(x=tensor("int32")), later(parameters=1, x=ids))) == {"warning"}
    assert impacts(document(["n % 2 == 0"], x=x), later(["n % 4 == 0"], parameters=1, x=x)) == ["breaking"]


@pytest.mark.parametrize("code, impact", [("invalid-attr", "warning"), ("shape-mismatch", "breaking")])
def test_an_error_that_an_earlier_release_may_have_missed(code, impact):
    faulty = later(parameters=1) | {"errors": {"f": ["no"]}}
    faulty["findings"] = [{"severity": "error", "code": code, "message": "no"}]
    assert impacts(document(), faulty) == [impact]
