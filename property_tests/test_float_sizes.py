"""A size that passes through floats gets a formula, or bounds, that real float32 and float64 arithmetic meets."""

import math
import struct

from hypothesis import given
from hypothesis import strategies as st

from shapelint.ops.math import rounding
from shapelint.types import UNKNOWN, dtypes, substitute, symbol
from tests.graphs import Graph
from tests.ops.test_folding import operation

SIZES = [*range(130), 210, 300, 990, 1000, 3 * 7 * 11 * 13, 4096, 10_000, 30_030, 65_520, 65_535, 65_536]
FLOATS = st.sampled_from([dtypes.FLOAT32, dtypes.FLOAT64])
FACTORS = st.builds(lambda a, b: a / b, st.integers(1, 30), st.sampled_from([1, 1, 2, 3, 7, 10, 10, 100]))
TO_WHOLE = {"Floor": math.floor, "Ceil": math.ceil, "Round": round, "Cast": math.trunc}


def rounded(number, dtype):
    """One operation on float32s, done in float64 and then rounded, gives what it does in float32."""
    return struct.unpack("f", struct.pack("f", number))[0] if dtype is dtypes.FLOAT32 else float(number)


def results(op, x, y, dtype):
    """Grappler may replace a division with a product by the reciprocal."""
    if op == "RealDiv":
        return {rounded(x / y, dtype), rounded(x * rounded(1 / y, dtype), dtype)}
    return {rounded({"Mul": x * y, "AddV2": x + y, "Sub": x - y, "Maximum": max(x, y)}[op], dtype)}


def formula_of(steps, whole, dtype):
    element = symbol("n")
    for op, number in steps:
        element = operation(op, dtype)(element, number)
    return rounding.truncated(element if whole == "Cast" else operation(whole, dtype)(element))


SCALINGS = st.tuples(st.sampled_from(["Mul", "RealDiv"]), FACTORS)
SHIFTS = st.tuples(st.sampled_from(["AddV2", "Sub"]), st.sampled_from([0.5, 1.0, 1.5, 2.0, 7.0, 0.25]))


@given(FLOATS, st.lists(SHIFTS, max_size=1), st.lists(SCALINGS, min_size=1, max_size=2), st.lists(SHIFTS, max_size=2))
def test_a_scaled_size_has_the_value_of_its_formula(dtype, before, scalings, after):
    steps = [(op, rounded(number, dtype)) for op, number in (*before, *scalings, *after)]
    formulas = {whole: formula_of(steps, whole, dtype) for whole in TO_WHOLE}
    for size in SIZES:
        values = {float(size)}
        for op, number in steps:
            values = {result for value in values for result in results(op, value, number, dtype)}
        for whole, formula in formulas.items():
            if formula is not UNKNOWN:
                assert set(map(TO_WHOLE[whole], values)) == {substitute(formula, {"n": size})}, (whole, size)


def test_the_usual_scalings_have_formulas():
    assert str(formula_of([("RealDiv", 2.0)], "Ceil", dtypes.FLOAT32)) == "(n + 1) // 2"
    assert str(formula_of([("RealDiv", 3.0)], "Floor", dtypes.FLOAT32)) == "n // 3"
    assert formula_of([("Mul", rounded(0.3, dtypes.FLOAT32))], "Floor", dtypes.FLOAT64) is not UNKNOWN


# Estimates, which only a contract shows

OPERANDS = st.sampled_from(["h", "w"]) | FACTORS
STEPS = st.lists(st.tuples(st.sampled_from(["Mul", "RealDiv", "AddV2", "Maximum", "Sqrt"]), OPERANDS), max_size=3)


def needing_size(steps, whole, wanted):
    """A graph that fails unless a size that is computed from ``h`` and ``w`` in float32 is at least ``wanted``."""
    g = Graph()
    sizes = g.op("Cast", g.op("Shape", g.placeholder("x", [None, None])), DstT="float32")
    named = dict(zip("hw", g.op("Unpack", sizes, num=2)))
    value = named["h"]
    for op, operand in steps:
        value = g.op(op, value) if op == "Sqrt" else g.op(op, value, named.get(operand) or g.const(operand))
    count = g.op("Cast", value if whole == "Cast" else g.op(whole, value), DstT="int32")
    g.op("TopKV2", g.op("Fill", g.op("Pack", [count]), g.const(0.0)), g.const(wanted))
    return g.analyze(inputs={"x": ["h", "w"]}).contracts["graph"]


@given(STEPS, st.sampled_from(list(TO_WHOLE)), st.integers(1, 12))
def test_an_estimated_size_is_enough_wherever_the_contract_says_so(steps, whole, wanted):
    contract, dtype = needing_size(steps, whole, wanted), dtypes.FLOAT32
    conditions = compile(" and ".join(f"({each})" for each in contract.conditions) or "True", "", "eval")
    wanted_shape = contract.inputs["x:0"].shape
    for sizes in ({"h": h, "w": w} for h in (*range(1, 25), 49, 1000) for w in (1, 2, 3, 7, 10, 49)):
        has_shape = list(wanted_shape.substitute(sizes)) == list(sizes.values())
        if contract.unproved or not has_shape or not eval(conditions, dict(sizes)):
            continue
        values = {float(sizes["h"])}
        for op, operand in steps:
            number = rounded(sizes.get(operand, operand), dtype)
            if op == "Sqrt":
                values = {rounded(math.sqrt(value), dtype) for value in values}
            else:
                values = {result for value in values for result in results(op, value, number, dtype)}
        assert min(map(TO_WHOLE[whole], values)) >= wanted, sizes


def test_a_resize_that_keeps_the_aspect_ratio_is_proved():
    assert not needing_size([("RealDiv", "w"), ("Mul", 7.0)], "Cast", 3).unproved
