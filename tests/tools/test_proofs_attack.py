"""The parts of the attack on proofs that need no TensorFlow."""

import math
from random import Random

import pytest

from shapelint import DType, Registry
from tests.graphs import Graph
from tools.differential.cases import Array, Case
from tools.differential.claims import Actual
from tools.differential.judging import Finding
from tools.differential.proofs import extremes, requests
from tools.differential.proofs.judging import claims_of, problems
from tools.differential.proofs.running import Ending, Outcome, Seen
from tools.differential.proofs.summary import grouped
from tools.differential.proofs.variations import variations


def varied(op, attrs, *inputs):
    case = Case(Registry().lookup(op), attrs, inputs)
    return [variation(case) for variation in variations(case.op, Random(0))]


def test_every_attr_is_varied():
    cases = varied("EncodeJpeg", {}, Array((1, 1, 3), (1, 2, 3)))
    tried = {attr.name: {case.attrs.get(attr.name) for case in cases} for attr in cases[0].op.attrs}
    assert all(len(values) > 2 for values in tried.values())
    assert {"", "grayscale", "rgb"} <= tried["format"]
    assert {-1, 0, 101} <= tried["quality"]


def test_dtypes_and_shapes_are_varied():
    attrs = {"Tparams": DType.named("float32"), "Tindices": DType.named("int32"), "Taxis": DType.named("int32")}
    cases = varied("GatherV2", attrs, Array((2,), (0.5, 1.0)), Array((), (1,)), Array((), (0,)))
    assert {case.dtypes[0] for case in cases} == set(extremes.DTYPES)
    assert {(0,), (1,)} <= {case.inputs[0].shape for case in cases}
    assert max(len(array.shape) for case in cases for array in case.inputs) > 8
    assert any(case.dtypes[1].name == "int16" and case.inputs[0].shape == (2**15 + 1,) for case in cases)


def test_inputs_follow_the_attr_that_counts_them():
    cases = varied("AddN", {"N": 1, "T": DType.named("float32")}, Array((1,), (0.5,)))
    assert {len(case.inputs) for case in cases} == {0, 1, 2, 3, 9}


def test_requests_reach_the_ends_of_a_contract_and_stay_inside():
    g = Graph()
    ids = g.placeholder("ids", [None], "int32")
    g.op("Gather", g.const(0.5, shape=[7]), ids)
    g.op("Slice", g.const(0.5, shape=[40]), g.const([0]), g.op("Shape", ids))
    g.op("Neg", g.placeholder("x", []))
    typical = {"ids:0": Array((2,), (3, 9)), "x:0": Array((), (0.5,))}
    drawn = [request for request, _ in requests.draw(claims_of(g).contract, typical, 200, Random(0))]
    lengths = [request["ids:0"].shape[0] for request in drawn]
    elements = [element for request in drawn for element in request["ids:0"].elements]
    assert (min(lengths), max(lengths)) == (1, 40)
    assert (min(elements), max(elements)) == (0, 6)
    assert any(math.isnan(request["x:0"].elements[0]) for request in drawn)


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (Outcome(Ending.RAN, outputs=(Seen(Actual((2,), (0, 2))),)), []),
        (Outcome(Ending.RAN, outputs=(Seen(Actual((3,), (0, 2))),)), ["unsound shape"]),
        (Outcome(Ending.RAN, outputs=(Seen(Actual((2,), (0, 3))),)), ["unsound range"]),
        (Outcome(Ending.FAILED, "no"), ["fails"]),
        (Outcome(Ending.KILLED, "SIGABRT"), ["kills the process"]),
        (Outcome(Ending.EXCUSED), []),
    ],
)
def test_an_outcome_is_held_against_the_claims(outcome, expected):
    g = Graph()
    g.op("ArgMax", g.placeholder("x", [2, 3]), g.const(1), name="op")
    found = problems(claims_of(g), {"x:0": Array((2, 3), (0.5,))}, {}, outcome)
    assert [kind for kind, _ in found] == expected


def test_like_findings_are_one_paragraph_with_the_shortest_examples():
    findings = {
        "Min": [
            Finding("fails", "Min refuses int8 of 3", "a long one"),
            Finding("fails", "Min refuses half of 4", "a"),
        ],
        "Max": [Finding("fails", "Max refuses int16 of 5", "b"), Finding("hangs", "no answer", "c")],
    }
    assert list(grouped(findings)) == ["fails: Min refuses half of 4\n    a\n    b", "hangs: no answer\n    c"]
