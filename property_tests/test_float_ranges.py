"""Float ranges against real arithmetic: every result is within the bounds, and every witness is a result."""

import math
import operator
import struct
from types import SimpleNamespace

from hypothesis import assume, given
from hypothesis import strategies as st

from shapelint.registry import Registry
from shapelint.rules.float_node import FloatNode
from shapelint.types import DType, TensorType
from shapelint.types.float_formats import FORMATS
from shapelint.types.float_ranges import FloatRange, Witness, chosen

REGISTRY = Registry()
DTYPES = st.sampled_from(["float16", "bfloat16", "float32"])
OPS = {
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "RealDiv": lambda x, y: x / y if y else x * math.copysign(math.inf, y),
    "Maximum": max,
    "Minimum": min,
    "SquaredDifference": None,
    "Neg": operator.neg,
    "Abs": abs,
    "Square": lambda x: x * x,
    "Relu": lambda x: max(x, 0.0),
    "Sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "Exp": lambda x: math.exp(min(x, 700)),
    "Log": lambda x: math.log(x) if x > 0 else math.nan if x else -math.inf,
    "Tanh": math.tanh,
    "Sigmoid": lambda x: 1 / (1 + math.exp(min(-x, 700))),
}
NUMBERS = st.one_of(st.floats(width=32, allow_nan=False), st.floats(-100, 100, width=32), st.sampled_from([0.0, 1.0]))
STEPS = st.lists(st.tuples(st.sampled_from(list(OPS)), st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=5)


def stored(number, dtype):
    """By the machine's own conversions. A bfloat16 is the upper half of a float32."""
    code = "e" if dtype == "float16" else "f"
    try:
        packed = struct.pack(f"<{code}", number)
    except OverflowError:
        return math.copysign(math.inf, number)
    if dtype == "bfloat16" and not math.isnan(number):
        (bits,) = struct.unpack("<I", packed)
        beyond = abs(number) - abs(struct.unpack("<f", packed)[0])
        tie_break = (bits >> 16) & 1 if not abs(beyond) > 0 else beyond > 0
        packed = struct.pack("<I", (bits + 0x7FFF + tie_break) & 0xFFFF0000)
    return struct.unpack(f"<{code}", packed)[0]


def operands_of(name, positions, count):
    return [position % count for position in positions[: len(REGISTRY.lookup(name).inputs)]]


def run(steps, values, dtype):
    """Every value up to the first NaN."""
    values = list(values)
    for name, *positions in steps:
        operands = [values[each] for each in operands_of(name, positions, len(values))]
        if name == "SquaredDifference":
            name, operands = "Square", [stored(operands[0] - operands[1], dtype)]
        values.append(stored(OPS[name](*operands), dtype))
        if math.isnan(values[-1]):
            break
    return values


def analyse(steps, ranges, dtype):
    ranges, tensor = list(ranges), TensorType(DType.named(dtype))
    for name, *positions in steps:
        places = operands_of(name, positions, len(ranges))
        sources = [SimpleNamespace(place=each, traits=frozenset()) for each in places]
        value = SimpleNamespace(operands=sources, traits=frozenset())
        operands = [ranges[each] for each in places]
        node = FloatNode(name, {}, operands, [tensor] * len(places), tensor, lambda value=value: value)
        ranges.append(REGISTRY.definition(name).floats.apply(node))
    return ranges


@given(st.floats(allow_nan=False) | NUMBERS, DTYPES)
def test_rounding_is_the_machines(number, dtype):
    assert FORMATS[DType.named(dtype)].rounded(number) == stored(number, dtype)


@given(STEPS, st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), min_size=2, max_size=2), DTYPES)
def test_results_lie_within_the_bounds(steps, inputs, dtype):
    triples = [sorted(stored(x, dtype) for x in each) for each in inputs]
    ranges = analyse(steps, [FloatRange(low, high) for low, _, high in triples], dtype)
    for pick in range(9):
        for value, found in zip(run(steps, [triples[0][pick % 3], triples[1][pick // 3]], dtype), ranges):
            assert math.isnan(value) or found.least <= value <= found.greatest


@given(STEPS, st.lists(st.tuples(NUMBERS, NUMBERS), min_size=2, max_size=2), DTYPES)
def test_a_witness_is_what_its_scenario_gives(steps, inputs, dtype):
    samples = [[stored(x, dtype) + 0.0 for x in each] for each in inputs]
    assume(all(math.isfinite(x) for each in samples for x in each))
    witnesses = [tuple(Witness(x, chosen(name, x)) for x in each) for name, each in enumerate(samples)]
    ranges = analyse(steps, [FloatRange(witnesses=each) for each in witnesses], dtype)
    for place, found in enumerate(ranges):
        for witness in found.witnesses:
            values = run(steps, [dict(witness.scenario).get(name, samples[name][0]) for name in (0, 1)], dtype)
            if place < len(values) and all(map(math.isfinite, values[:place])):
                assert values[place] == witness.value or not (witness.is_finite or math.isfinite(values[place]))
