"""Contracts of integer arithmetic, held against arithmetic that wraps around, at the very ends of what they admit."""

import math
from fractions import Fraction
from itertools import accumulate, product

from hypothesis import example, given
from hypothesis import strategies as st

from shapelint.contracts.magnitudes import Bounder
from shapelint.types import UNKNOWN, Symbol, SymbolKind, dtypes, floor_div, maximum, minimum, substitute, symbol
from tests.graphs import Graph

# Bounds

NAMES = [Symbol("m", least=1), Symbol("n", least=1), Symbol("v", SymbolKind.VALUE, -math.inf)]
LEAVES = st.sampled_from(list(map(symbol, NAMES))) | st.integers(-9, 9)
COMBINE = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: floor_div(a, maximum(b, 1)),
    lambda a, b: floor_div(a, maximum(b, 1)) * maximum(b, 1),
    maximum,
    minimum,
]
FORMULAS = st.recursive(
    LEAVES, lambda inner: st.builds(lambda f, a, b: f(a, b), st.sampled_from(COMBINE), inner, inner), max_leaves=8
)


@given(FORMULAS)
def test_a_bound_is_never_below_its_formula(formula):
    bound = [] if formula is UNKNOWN else Bounder().above(formula)
    for m, n, v in product([1, 2, 7, 100], [1, 3, 50], [-40, -1, 0, 1, 13]) if bound else ():
        point = {"m": m, "n": n, "v": v}

        def value(term, point=point):
            return math.prod(max(-point[name] if is_negated else point[name], 0) for name, is_negated in term)

        greatest = max(sum((factor * value(term) for term, factor in each.items()), Fraction(0)) for each in bound)
        assert substitute(formula, point) <= greatest


# Programs

ROWS = 1000
BINARY = {
    "AddV2": lambda a, b: a + b,
    "Sub": lambda a, b: a - b,
    "Mul": lambda a, b: a * b,
    "Maximum": max,
    "Minimum": min,
}
UNARY = {"Neg": lambda a: -a, "Abs": abs, "Square": lambda a: a * a}
BY_NUMBER = {"FloorDiv": lambda a, b: a // b, "FloorMod": lambda a, b: a % b}
NUMBERS = st.sampled_from([1, 2, 7, 999, 44100, 2**20, 2**30])
STEPS = st.one_of(
    st.tuples(st.sampled_from(list(BINARY)), NUMBERS | st.sampled_from([0, -1, -5, "n", "k"])),
    st.tuples(st.sampled_from(list(BY_NUMBER)), NUMBERS),
    st.tuples(st.sampled_from([*UNARY, "Cumsum", "Cast"]), st.none()),
)


def other_than(dtype):
    return dtypes.INT64 if dtype is dtypes.INT32 else dtypes.INT32


def contract_of(start, dtype, steps):
    """The result is an index, which only its lower end can put outside the table."""
    g = Graph()
    size = g.op("Gather", g.op("Shape", g.placeholder("x", [None])), g.const(0))
    named = {"n": size, "k": g.placeholder("k", [], "int32"), "i": g.placeholder("i", [2], dtype.name)}
    g.op("IdentityN", list(named.values()))
    value = g.op("Cast", named[start], DstT=dtype.name)
    for op, operand in steps:
        if op == "Cast":
            dtype = other_than(dtype)
            value = g.op(op, value, DstT=dtype.name)
        elif op == "Cumsum":
            value = g.op(op, g.op("Reshape", value, g.const([-1])), g.const(0))
        elif operand is None:
            value = g.op(op, value)
        elif operand in named:
            value = g.op(op, value, g.op("Cast", named[operand], DstT=dtype.name))
        else:
            value = g.op(op, value, g.const(operand, dtype.name))
    g.op("Gather", g.const(1.0, shape=[ROWS]), g.op("Minimum", value, g.const(ROWS - 1, dtype.name)))
    return g.analyze(inputs={"x": ["n"]}).contracts["graph"]


def run(start, dtype, steps, request):
    values = request["i"] if start == "i" else [request[start]]
    for op, operand in steps:
        if op == "Cast":
            dtype = other_than(dtype)
        elif op == "Cumsum":
            values = list(accumulate(values))
        elif operand is None:
            values = list(map(UNARY[op], values))
        else:
            values = [{**BINARY, **BY_NUMBER}[op](each, request.get(operand, operand)) for each in values]
        values = list(map(dtype.wrap, values))
    return values


def admitted_sizes(contract):
    """The small ones, and those next to a number in a condition."""
    numbers = [int(word) for each in contract.conditions for word in each.split() if word.isdigit()]
    candidates = {1, 2, 46341, 2**31 - 1, *(number + step for number in numbers for step in (-1, 0, 1))}
    return [n for n in candidates if 0 < n < 2**31 and all(eval(each, {"n": n}) for each in contract.conditions)]


def admitted_ends(described, n):
    ends = [substitute(end, {"n": n}) for end in described.range or (UNKNOWN, UNKNOWN)]
    least, greatest = described.dtype.limits
    low = least if ends[0] is UNKNOWN else max(ends[0], least)
    high = greatest if ends[1] is UNKNOWN else min(ends[1], greatest)
    return [each for each in {low, high, 0, -1} if low <= each <= high]


@given(st.sampled_from("nki"), st.sampled_from([dtypes.INT32, dtypes.INT64]), st.lists(STEPS, min_size=1, max_size=4))
@example("i", dtypes.INT32, [("Abs", None)])
@example("n", dtypes.INT32, [("Mul", 44100), ("FloorDiv", 7)])
@example("k", dtypes.INT64, [("Maximum", 0), ("Square", None), ("Cast", None)])
def test_no_admitted_request_wraps_an_index_around(start, dtype, steps):
    contract = contract_of(start, dtype, steps)
    for n in [] if contract.unproved else admitted_sizes(contract):
        ids = admitted_ends(contract.inputs["i:0"], n)
        for k, first, second in product(admitted_ends(contract.inputs["k:0"], n), ids, ids):
            request = {"n": n, "k": k, "i": [first, second]}
            assert min(run(start, dtype, steps, request)) >= 0, (request, contract)
