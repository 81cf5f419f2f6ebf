"""The ranges of integer vectors hold in every run, and a request that fits the contract of a lookup with them runs.

`lower` writes a random expression as a graph. `evaluate` runs it on lists, and shares no code with shapelint.
"""

import operator
from itertools import accumulate, product

from hypothesis import example, given
from hypothesis import strategies as st

from shapelint.types import UNKNOWN, substitute
from tests.graphs import Graph
from tools.differential.claims import Actual, fits, holds, range_problem

BINARY = {
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "FloorMod": operator.mod,
    "TruncateDiv": lambda a, b: int(a / b),
    "TruncateMod": lambda a, b: a - b * int(a / b),
    "Maximum": max,
    "Minimum": min,
    "BitwiseAnd": operator.and_,
}
COMPARISONS = {
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
}
UNARY = {
    "Neg": lambda x: [-each for each in x],
    "Abs": lambda x: list(map(abs, x)),
    "Relu": lambda x: [max(each, 0) for each in x],
    "Cumsum": lambda x: list(accumulate(x)),
    "ReverseV2": lambda x: x[::-1],
    "Sum": lambda x: [sum(x)],
    "Max": lambda x: [max(x, default=-(2**31))],
    "Min": lambda x: [min(x, default=2**31 - 1)],
    "tail": lambda x: x[1:],
    "pad": lambda x: [0, *x],
}
LEAVES = st.sampled_from(["ids", "positions", "positions", "countdown", "n", "m"]) | st.integers(-3, 6)
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.tuples(st.sampled_from(list(UNARY)), inner),
        st.tuples(st.sampled_from([*BINARY, *COMPARISONS, "concat"]), inner, inner | LEAVES),
        st.tuples(st.just("select"), inner, LEAVES, inner, st.sampled_from(list(COMPARISONS))),
    ),
    max_leaves=6,
)


class Failure(Exception):
    """The run fails, as it would in TensorFlow."""


def elementwise(function, *vectors):
    lengths = set(map(len, vectors)) - {1} or {1}
    if len(lengths) > 1:
        raise Failure
    (length,) = lengths
    try:
        return [int(function(*row)) for row in zip(*(x * length if len(x) == 1 else x for x in vectors))]
    except ZeroDivisionError:
        raise Failure from None


def evaluate(expression, ids, m, seen):
    if isinstance(expression, tuple):
        kind, *parts = expression
        operands = [evaluate(part, ids, m, seen) for part in parts[:3]]
        if kind in UNARY:
            result = UNARY[kind](*operands)
        elif kind == "concat":
            result = operator.add(*operands)
        elif kind == "select":
            result = elementwise(lambda x, bound, other: x if COMPARISONS[parts[3]](x, bound) else other, *operands)
        else:
            result = elementwise((BINARY | COMPARISONS)[kind], *operands)
    else:
        n = len(ids)
        leaves = {"ids": ids, "positions": list(range(n)), "countdown": list(range(m, 0, -2)), "n": [n], "m": [m]}
        result = leaves.get(expression, [expression])
    seen[expression] = result = [(each + 2**31) % 2**32 - 2**31 for each in result]
    return result


class Lowering:
    def __init__(self):
        self.g = g = Graph()
        self.ids, self.table = g.placeholder("ids", [None], "int32"), g.placeholder("table", [None])
        self.n, self.m = g.op("Size", self.ids), g.op("Size", self.table)
        self.tensors = {}

    def lower(self, expression):
        if expression not in self.tensors:
            is_leaf = not isinstance(expression, tuple)
            self.tensors[expression] = self.leaf(expression) if is_leaf else self.compound(*expression)
        return self.tensors[expression]

    def leaf(self, name):
        op, const = self.g.op, self.g.const
        if name == "positions":
            return op("Range", const(0), self.n, const(1))
        if name == "countdown":
            return op("Range", self.m, const(0), const(-2))
        if name in ("n", "m"):
            return op("Pack", [getattr(self, name)])
        return self.ids if name == "ids" else const([name])

    def compound(self, kind, *parts):
        op, const = self.g.op, self.g.const
        x, *others = map(self.lower, parts[:3])
        if kind in COMPARISONS:
            return op("Cast", op(kind, x, *others), DstT="int32")
        if kind in ("Sum", "Max", "Min"):
            return op(kind, x, const(0), keep_dims=True)
        special = {
            "Cumsum": lambda: op(kind, x, const(0)),
            "ReverseV2": lambda: op(kind, x, const([0])),
            "tail": lambda: op("StridedSlice", x, const([1]), const([0]), const([1]), end_mask=1),
            "pad": lambda: op("Pad", x, const([[1, 0]])),
            "concat": lambda: op("ConcatV2", [x, *others], const(0)),
            "select": lambda: op("SelectV2", op(parts[3], x, others[0]), x, others[1]),
        }
        return special[kind]() if kind in special else op(kind, x, *others)


def vectors(n, low, high):
    """Some with both ends of a range, in either order, and some with only one."""
    return [[low] * n, [high] * n, ([low, high] * n)[:n], ([high, (low + high) // 2, low] * n)[:n]]


@given(EXPRESSIONS)
@example(("FloorDiv", "positions", "n"))
def test_ranges_and_requirements_hold_in_every_run(expression):
    lowering = Lowering()
    indices = lowering.lower(expression)
    lowering.g.op("Gather", lowering.table, indices)
    report = lowering.g.analyze(inputs={"ids": ["n"], "table": ["m"]})
    for n, m in product((0, 1, 2, 3, 5), (0, 1, 2, 4, 9)):
        for ids in vectors(n, -2, 3):
            seen, sizes = {}, {"n": n, "m": m}
            try:
                result = evaluate(expression, ids, m, seen)
            except Failure:
                continue
            for part, elements in seen.items():
                actual = Actual.of([len(elements)], elements)
                assert range_problem(report[lowering.tensors[part].name], actual, sizes) is None, (part, ids, m)
            if all(0 <= index < m for index in result):
                assert report.ok
                assert all(each.conditional or holds(each.condition, sizes) for each in report.requirements)


@given(EXPRESSIONS)
def test_a_request_that_fits_the_contract_runs(expression):
    lowering = Lowering()
    lowering.g.op("Gather", lowering.table, lowering.lower(expression), name="rows")
    contract = lowering.g.analyze(inputs={"ids": ["n"], "table": ["m"]}).contracts["graph"]
    for n, m in product((1, 2, 3, 5), (1, 2, 4, 9)) if not contract.unproved else ():
        ends = contract.inputs["ids:0"].range or (UNKNOWN, UNKNOWN)
        low, high = (substitute(end, {"n": n, "m": m}) for end in ends)
        for ids in vectors(n, -20 if low is UNKNOWN else low, 20 if high is UNKNOWN else high):
            if (sizes := fits(contract, {"ids:0": Actual.of([n], ids), "table:0": Actual((m,))})) is not None:
                result = evaluate(expression, ids, m, {})
                assert all(0 <= index < m for index in result), (ids, m)
                assert substitute(contract.outputs["rows:0"].shape[0], sizes) in (UNKNOWN, len(result))
