"""The driver, with intervals of scalars as its client."""

import math

import pytest

from shapelint.passes import Execution, ForwardAnalysis, forward
from shapelint.refiner import Reach
from shapelint.report.report import context_of
from tests.graphs import Graph, Tensor

ANY = (-math.inf, math.inf)


class Intervals(ForwardAnalysis):
    def __init__(self, graph):
        super().__init__(Execution(context_of(graph.analyze()).inference))
        self.transfers = []
        self.top = self.solve()

    def of(self, tensor):
        return self.fact(self.top, (tensor.node, int(tensor.name.partition(":")[2] or 0)))

    def inputs_at(self, name):
        return [step.inputs for step in self.steps(self.top) if step.instance.node.name == name]

    def unknown(self, tensor):
        return ANY

    def join(self, a, b):
        return min(a[0], b[0]), max(a[1], b[1])

    def widen(self, before, after):
        return before[0] if after[0] >= before[0] else -math.inf, before[1] if after[1] <= before[1] else math.inf

    def transfer(self, step):
        node = step.instance.node
        self.transfers.append(node.name)
        if node.op.name == "Const":
            return [(node.op.attrs["value"].elements(1)[0],) * 2]
        if node.op.name in ("AddV2", "Minimum"):
            return [tuple(map(sum if node.op.name == "AddV2" else min, zip(*step.inputs)))]
        return step.inputs if node.op.name == "Identity" else ()


class WithoutWidening(Intervals):
    widen = ForwardAnalysis.widen


class Guarded(Intervals):
    def on_branch(self, step, side, operands):
        return [(side, side) for _ in operands]


def adding(g, name, amount):
    f = g.function(name, "float32")
    return f.returns(f.op("AddV2", f.args[0], f.const(amount), name="add"))


def call(body, f, x):
    return body.op("PartitionedCall", [x], f=f, Tout=["float32"])[0]


def count_up(body, x):
    return body.op("AddV2", x, body.const(1.0), name="add")


def count_to_two(body, x):
    return body.op("Minimum", count_up(body, x), body.const(2.0))


def functional_loop(g, step):
    condition, body = g.function("cond", "bool", "float32"), g.function("body", "bool", "float32")
    condition.returns(condition.args[0])
    body.returns(body.op("LogicalNot", body.args[0]), step(body, body.args[1]))
    return g.op("StatelessWhile", [g.placeholder("go", [], "bool"), g.const(0.0)], cond=condition, body=body)[1]


def counted_loop(g, step):
    body = g.function("body", "int32", "float32")
    body.returns(step(body, body.args[1]))
    return g.op("For", g.const(0), g.placeholder("n", [], "int32"), g.const(1), [g.const(0.0)], body=body)[0]


class InFrame:
    """A constant of a dataflow loop must enter its frame."""

    def __init__(self, g):
        self.op, self._g = g.op, g

    def const(self, value):
        return self.op("Enter", self._g.const(value), frame_name="loop", is_constant=True)


def dataflow_loop(g, step):
    entry = g.op("Enter", g.const(0.0), frame_name="loop")
    go = g.op("Enter", g.placeholder("go", [], "bool"), frame_name="loop", is_constant=True)
    head, _ = g.op("Merge", [entry, Tensor("next", entry.dtype)])
    done, going = g.op("Switch", head, g.op("LoopCond", go))
    g.op("NextIteration", step(InFrame(g), going), name="next")
    return g.op("Exit", done)


LOOPS = [functional_loop, counted_loop, dataflow_loop]


def test_calls_with_equal_arguments_share_a_solution():
    g = Graph()
    f = adding(g, "f", 10.0)
    results = [call(g, f, g.const(value)) for value in (1.0, 2.0, 1.0)]
    analysis = Intervals(g)
    assert list(map(analysis.of, results)) == [(11, 11), (12, 12), (11, 11)]
    assert analysis.transfers.count("add") == 2


def test_a_result_that_no_one_uses_is_pruned():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Identity", f.args[0], name="used"), f.op("Identity", f.args[0], name="unused"))
    g.op("Identity", g.op("PartitionedCall", [g.const(1.0)], f=f, Tout=["float32"] * 2)[0])
    transfers = Intervals(g).transfers
    assert "used" in transfers and "unused" not in transfers


def test_recursion_gives_unknown():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(call(f, f, f.args[0]))
    result = call(g, f, g.const(1.0))
    assert Intervals(g).of(result) == ANY


@pytest.mark.parametrize(
    ("kind", "condition", "expected"),
    [(Intervals, None, (11, 21)), (Intervals, False, (21, 21)), (Guarded, None, (10, 21))],
)
def test_a_conditional_joins_the_branches_that_may_run(kind, condition, expected):
    g = Graph()
    predicate = g.placeholder("p", [], "bool") if condition is None else g.const(condition)
    branches = {"then_branch": adding(g, "then", 10.0), "else_branch": adding(g, "else", 20.0)}
    [result] = g.op("StatelessIf", predicate, [g.const(1.0)], Tout=["float32"], **branches)
    assert kind(g).of(result) == expected


@pytest.mark.parametrize(("condition", "expected", "reaches"), [(None, (1, 2), [Reach.MAYBE]), (False, (1, 1), [])])
def test_a_merge_joins_the_inputs_that_may_be_alive(condition, expected, reaches):
    g = Graph()
    predicate = g.placeholder("p", [], "bool") if condition is None else g.const(condition)
    otherwise, then = g.op("Switch", g.const(1.0), predicate)
    merged, _ = g.op("Merge", [otherwise, count_up(g, then)])
    analysis = Intervals(g)
    assert analysis.of(merged) == expected
    assert [step.instance.reach for step in analysis.steps(analysis.top) if step.instance.node.name == "add"] == reaches


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize(
    ("kind", "step", "expected"),
    [(Intervals, count_to_two, (0, 2)), (Intervals, count_up, (0, math.inf)), (WithoutWidening, count_up, ANY)],
)
def test_a_loop_reaches_a_fixpoint_and_keeps_only_that_round(loop, kind, step, expected):
    g = Graph()
    result = loop(g, step)
    analysis = kind(g)
    assert analysis.of(result) == expected
    assert set(analysis.inputs_at("add")) == {(expected, (1, 1))}


@pytest.mark.parametrize("loop", LOOPS)
def test_past_the_budget_a_loop_gives_unknown(loop, monkeypatch):
    monkeypatch.setattr(forward, "MAX_VISITS", 1)
    g = Graph()
    result = loop(g, count_to_two)
    analysis = Intervals(g)
    assert analysis.is_spent and analysis.of(result) == ANY
