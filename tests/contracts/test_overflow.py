"""Where arithmetic may wrap around or round, a contract says so, unless no tensor could be that large."""

import pytest

from tests.contracts.test_arithmetic import codes
from tests.contracts.test_proofs import contract, ones, rows_of, unproved
from tests.graphs import Graph

GREATEST = 2**31 - 1


def zeros(g, length):
    return g.op("Fill", g.op("Pack", [length]), g.const(0.0))


def conditions(g, **inputs):
    found = contract(g, inputs=inputs)
    assert not found["unproved"]
    return found["conditions"]


def range_of_ids(g):
    found = contract(g)
    assert not found["unproved"]
    return found["inputs"]["i:0"].get("range")


def resampling(dtype="int32", rate=16000):
    g = Graph()
    samples = g.op("Cast", rows_of(g, g.placeholder("x", [None])), DstT=dtype)
    zeros(g, g.op("FloorDiv", g.op("Mul", samples, g.const(rate, dtype)), g.const(44100, dtype)))
    return g


# Sizes


def test_a_product_that_no_tensor_has_is_limited():
    assert conditions(resampling(), x=["n"]) == [f"n <= {GREATEST // 16000}"]


def test_the_same_product_fits_an_int64():
    assert conditions(resampling("int64"), x=["n"]) == []


def test_a_size_that_a_tensor_has_is_no_condition():
    g = Graph()
    x = g.placeholder("x", [None, None])
    count = g.op("Prod", g.op("Shape", x), g.const(0))
    g.op("Reshape", x, g.op("Pack", [count]))
    zeros(g, g.op("AddV2", g.op("Mul", count, g.const(3)), g.const(1)))
    assert conditions(g, x=["b", "n"]) == []


@pytest.mark.parametrize(("shape", "expected"), [(["n"], [f"n <= {GREATEST - 7}"]), (["n", 3], [])])
def test_rounding_up_may_overflow_only_in_a_vector(shape, expected):
    g = Graph()
    rows = rows_of(g, g.placeholder("x"))
    zeros(g, g.op("FloorDiv", g.op("AddV2", rows, g.const(7)), g.const(8)))
    assert conditions(g, x=shape) == expected


def test_a_tensor_on_a_branch_that_may_be_skipped_bounds_nothing():
    g = Graph()
    many = g.op("Mul", rows_of(g, g.placeholder("x", [None])), g.const(1000))
    zeros(g, g.op("FloorDiv", many, g.const(2000)))
    large, small = g.function("large", "int32"), g.function("small", "int32")
    large.returns(large.op("Sum", zeros(large, large.args[0]), large.const(0)))
    small.returns(small.const(0.0))
    flag = g.placeholder("flag", [], "bool")
    g.op("StatelessIf", flag, [many], then_branch=large, else_branch=small, Tout=["float32"])
    assert conditions(g, x=["n"]) == [f"n <= {GREATEST // 1000}"]


def test_a_size_is_followed_out_of_a_function():
    g = Graph()
    scaled = g.function("scaled", "int32")
    scaled.returns(scaled.op("Mul", scaled.args[0], scaled.const(1000)))
    (many,) = g.op("PartitionedCall", [rows_of(g, g.placeholder("x", [None]))], f=scaled, Tout=["int32"])
    zeros(g, g.op("FloorDiv", many, g.const(2000)))
    assert conditions(g, x=["n"]) == [f"n <= {GREATEST // 1000}"]


@pytest.mark.parametrize(("divisor", "most"), [(512.0, 2**24), (3.0, 2**21 - 1)])
def test_a_size_is_held_to_what_a_float_keeps_exactly(divisor, most):
    g = Graph()
    samples = g.op("Cast", rows_of(g, g.placeholder("x", [None])), DstT="float32")
    zeros(g, g.op("Cast", g.op("Ceil", g.op("RealDiv", samples, g.const(divisor))), DstT="int32"))
    assert conditions(g, x=["n"]) == [f"n <= {most}"]


def test_a_size_that_only_scales_floats_may_be_rounded():
    g = Graph()
    x = g.placeholder("x", [None])
    count = g.op("Cast", g.op("Mul", rows_of(g, x), g.const(5)), DstT="float32")
    g.op("Gather", x, g.op("ArgMax", g.op("RealDiv", x, count), g.const(0)))
    assert conditions(g, x=["n"]) == []


def test_a_size_is_followed_through_floats_that_a_rule_looks_back_through():
    g = Graph()
    many = g.op("Mul", rows_of(g, g.placeholder("x", [None])), g.const(1000))
    zeros(g, g.op("Cast", g.op("Sqrt", g.op("Cast", many, DstT="float64")), DstT="int32"))
    assert conditions(g, x=["n"]) == [f"n <= {GREATEST // 1000}"]


# Fed integers


def test_the_least_integer_has_no_absolute_value():
    g = Graph()
    distances = g.op("Abs", g.placeholder("i", [None], "int32"))
    g.op("Gather", ones(g, 2), g.op("Minimum", distances, g.const(1)))
    assert range_of_ids(g) == [-GREATEST, None]


def test_a_narrowing_cast_limits_the_ids_that_are_clipped_after_it():
    g = Graph()
    narrow = g.op("Cast", g.placeholder("i", [None], "int64"), DstT="int32")
    g.op("Gather", ones(g, 10), g.op("Minimum", narrow, g.const(9)))
    assert range_of_ids(g) == [0, GREATEST]


def test_a_total_of_fed_lengths_leaves_each_its_share():
    g = Graph()
    total = g.op("Sum", g.placeholder("i", [None], "int32"), g.const(0))
    g.op("Gather", ones(g, 10), g.op("Minimum", total, g.const(9)))
    assert contract(g, inputs={"i": ["n"]})["inputs"]["i:0"]["range"][1] == f"{GREATEST} // n"


def test_a_hash_may_wrap_around():
    g = Graph()
    mixed = g.op("AddV2", g.op("Mul", g.placeholder("i", [None], "int32"), g.const(31)), g.const(7))
    g.op("Gather", ones(g, 1000), g.op("FloorMod", mixed, g.const(1000)))
    assert range_of_ids(g) is None


def test_integers_that_are_only_returned_may_wrap_around():
    g = Graph()
    g.op("AddV2", g.placeholder("i", [None], "int32"), g.const(1))
    assert range_of_ids(g) is None


def test_a_divisor_must_not_wrap_around_to_zero():
    g = Graph()
    positive = g.op("Maximum", g.placeholder("i", [None], "int32"), g.const(1))
    g.op("FloorDiv", g.const(7), g.op("Mul", positive, g.const(65536)))
    assert range_of_ids(g) == [None, 32767]


def test_one_past_the_least_of_no_positions_overflows():
    g = Graph()
    x = g.placeholder("x", [None])
    first = g.op("Min", g.op("Where", g.op("Greater", x, g.const(0.5))), g.const([0, 1]))
    following = g.op("AddV2", first, g.const(1, "int64"), name="following")
    g.op("Gather", ones(g, 6), g.op("Minimum", following, g.const(5, "int64")))
    assert unproved(g) == ["following"]


# The warning


def test_four_seconds_of_sound_that_overflow_are_a_warning():
    (found,) = resampling().analyze(inputs={"x": ["n"]}).diagnostics
    assert (str(found.code), found.message) == ("size-overflow", "the size 16000 * n overflows int32 if n is 192000")


@pytest.mark.parametrize("g", [resampling("int64"), resampling(rate=160)])
def test_an_overflow_that_takes_minutes_of_sound_is_none(g):
    assert codes(g) == []


@pytest.mark.parametrize(("factor", "expected"), [(255, ["size-overflow"]), (4, [])])
def test_a_4k_image_is_ordinary(factor, expected):
    g = Graph()
    count = g.op("Prod", g.op("Shape", g.placeholder("x", [None, None, None, 3])), g.const(0))
    g.op("Mul", count, g.const(factor))
    assert codes(g) == expected


def test_sizes_are_not_ordinary_if_a_tensor_would_be_as_large():
    g = Graph()
    rows = rows_of(g, g.placeholder("x", [None]))
    zeros(g, g.op("Mul", rows, rows))
    assert codes(g) == []


def test_a_counter_that_steps_by_two_leaves_no_odd_remainder():
    g = Graph()
    goes_on, step = g.function("goes_on", "int32", "bool"), g.function("step", "int32", "bool")
    goes_on.returns(goes_on.op("Identity", goes_on.args[1]))
    row = step.op("Gather", ones(step, 5), step.op("FloorMod", step.args[0], step.const(6)))
    step.returns(step.op("AddV2", step.args[0], step.const(2)), step.op("Less", row, step.const(0.5)))
    g.op("While", [g.const(0), g.placeholder("flag", [], "bool")], cond=goes_on, body=step)
    assert codes(g) == []
