"""What the ranges of arithmetic let a lint report and a contract prove."""

import pytest

from tests.contracts.test_proofs import contract, ones, unproved
from tests.graphs import Graph


def codes(g, **options):
    return [str(each.code) for each in g.analyze(**options).diagnostics]


def ids(g):
    return g.placeholder("i", [None], "int32")


def hashes(g):
    buckets = g.op("StringToHashBucketFast", g.placeholder("s", [None], "string"), num_buckets=1000)
    return g.op("Cast", buckets, DstT="int32")


def looked_up_modulo_six(g, dividends):
    g.op("Gather", ones(g, 5, 2), g.op("FloorMod", dividends, g.const(6)))
    return g


@pytest.mark.parametrize("source", [ids, hashes])
def test_data_reaches_every_remainder(source):
    g = Graph()
    assert codes(looked_up_modulo_six(g, g.op("AddV2", source(g), g.const(1)))) == ["index-out-of-range"]


@pytest.mark.parametrize("source", [ids, hashes])
@pytest.mark.parametrize(
    "even",
    [
        lambda g, i: g.op("Mul", g.const(2), i),
        lambda g, i: g.op("AddV2", i, i),
        lambda g, i: g.op("LeftShift", i, g.const(1)),
        lambda g, i: g.op("Reshape", g.op("AddV2", g.op("Mul", i, g.const(2)), g.const(4)), g.const([-1, 1])),
    ],
)
def test_even_numbers_never_leave_the_remainder_five(source, even):
    g = Graph()
    assert codes(looked_up_modulo_six(g, even(g, source(g)))) == []


def test_a_clipped_product_still_reaches_its_limit():
    g = Graph()
    g.op("Gather", ones(g, 5, 2), g.op("ClipByValue", g.op("Mul", ids(g), g.const(2)), g.const(0), g.const(5)))
    assert codes(g) == ["index-out-of-range"]


def test_an_index_that_is_ignored_gives_a_divisor_of_zero():
    g = Graph()
    divisors = g.op("GatherNd", g.const([2, 3]), g.placeholder("i", [None, 1], "int32"), bad_indices_policy="IGNORE")
    g.op("FloorDiv", g.const(12), divisors, name="quotient")
    assert unproved(g) == ["quotient"]


def test_the_least_of_no_positions_is_no_position():
    g = Graph()
    x = g.placeholder("x", [None])
    first = g.op("Min", g.op("Where", g.op("Greater", x, g.const(0.5))), g.const([0, 1]))
    g.op("Gather", x, first, name="element")
    assert unproved(g) == ["element"]


def test_the_gradient_of_a_sparse_lookup_holds_its_indices_to_the_table():
    g = Graph()
    segments = g.const([0, 0, 1])
    g.op("SparseSegmentSumGrad", ones(g, 2, 4), g.placeholder("i", [3], "int32"), segments, g.const(10))
    found = contract(g)
    assert (found["inputs"]["i:0"]["range"], found["unproved"]) == ([0, 9], [])


def test_a_histogram_of_floats_may_meet_a_nan():
    g = Graph()
    g.op("HistogramFixedWidth", g.placeholder("x", [None]), g.const([0.0, 1.0]), g.const(4))
    assert [each["reason"] for each in contract(g)["unproved"]] == ["a value may not be a number"]
