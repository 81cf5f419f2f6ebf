"""Calls, branches and loops, in functional and in dataflow form."""

import pytest

from property_tests.programs import Lowering, Scope
from shapelint import analyze
from tests.graphs import Graph, findings, shape

FORMS = pytest.mark.parametrize("form", ["functional", "dataflow"])


def doubled(body, x):
    return body.op("ConcatV2", [x, x], body.const(0))


def call(body, function, *arguments, **options):
    return body.op("PartitionedCall", list(arguments), f=function, Tout=["float32"], **options)[0]


def test_each_call_has_its_own_shapes():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(doubled(f, f.args[0]))
    a, b = call(g, f, g.placeholder("x", [None, 3])), g.op("f", g.placeholder("y", [5]))
    report = g.analyze()
    assert (shape(report, a), shape(report, b)) == ("[2 * x_0, 3]", "[10]")


def test_like_calls_do_not_share_their_data_dependent_sizes():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Unique", f.args[0])[0])
    a, b = (call(g, f, g.placeholder(name, [9])) for name in "xy")
    report = g.analyze()
    assert (shape(report, a), shape(report, b)) == ("[_1]", "[_2]")


def test_attr_placeholders_take_the_values_of_the_call():
    text = b"""
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_HALF } }
           attr { key: "shape" value { shape { dim { size: 7 } } } } }
    node { name: "y" op: "Stack3" input: "x" attr { key: "E" value { type: DT_HALF } } }
    library { function {
      signature { name: "Stack3" input_arg { name: "a" type_attr: "E" } output_arg { name: "b" type_attr: "E" }
                  attr { name: "E" type: "type" } }
      node_def { name: "p" op: "Pack" input: ["a", "a", "a"] attr { key: "N" value { i: 3 } }
                 attr { key: "T" value { placeholder: "E" } } }
      ret { key: "b" value: "p:output:0" } } }
    """
    report = analyze(text)
    assert (str(report["y"]), findings(report)) == ("float16[3, 7]", [])


def test_a_missing_or_misfitting_function_is_an_error():
    g = Graph()
    f = g.function("f", "int32")
    f.returns(f.args[0])
    x = g.placeholder("x", [])
    call(g, "absent", x, name="a")
    call(g, f, x, name="b")
    assert findings(g.analyze()) == [("error", "missing-function", "a"), ("error", "function-mismatch", "b")]


def test_a_function_that_nothing_calls_is_still_checked():
    g = Graph()
    g.placeholder("x")
    f = g.function("f", "int32")
    f.op("Relu", f.args[0], T="float32", name="ill_typed")
    f.returns(f.op("AddV2", f.const([1, 2]), f.const([1, 2, 3]), name="ill_shaped"))
    assert findings(g.analyze()) == [
        ("warning", "dtype-mismatch", "ill_typed"),
        ("warning", "shape-mismatch", "ill_shaped"),
    ]


def test_recursion_keeps_what_every_level_agrees_on():
    g = Graph()
    f = g.function("f", "float32")
    call(f, f, doubled(f, f.args[0]))
    f.returns(f.args[0])
    y = call(g, f, g.placeholder("x", [1, 4]))
    assert shape(g.analyze(), y) == "[1, 4]"


class Construct(Lowering):
    """Lowers Python functions of a scope, in place of the random programs' expressions."""

    def lower(self, expression, s):
        return expression(s)

    def start(self, *shapes):
        return Scope(self.graph, [self.graph.placeholder(name, dims) for name, dims in zip("xy", shapes)])


def first(s):
    return s.variables[0]


def second(s):
    return s.variables[1]


def grown(s):
    return s.body.op("ConcatV2", s.variables[:2], s.const(0))


def product(s):
    return s.body.op("MatMul", *s.variables[:2], name="product")


@FORMS
@pytest.mark.parametrize(("selector", "expected"), [(0, "[5, 4]"), (3, "[2, 4]"), ("random", "[?, 4]")])
def test_a_branch_is_picked_or_both_are_covered(form, selector, expected):
    c = Construct()
    result = c.branch(c.start([2, 4], [3, 4]), form, selector, first, grown, first)
    assert shape(c.graph.analyze(), result) == expected


@FORMS
@pytest.mark.parametrize(("selector", "severities"), [(0, ["error"]), ("random", ["warning"]), (3, [])])
def test_a_fault_is_as_severe_as_its_branch_is_certain(form, selector, severities):
    c = Construct()
    c.branch(c.start([2, None], [3, 4]), form, selector, first, product, first)
    report = c.graph.analyze(inputs={"x": [2, 4]})
    assert findings(report) == [(severity, "shape-mismatch", "product") for severity in severities]


@FORMS
@pytest.mark.parametrize(("selector", "found"), [(0, [("error", "failed-assertion", "refuse")]), ("random", [])])
def test_a_branch_that_asserts_false_is_a_guard_unless_it_is_certain(form, selector, found):
    def refuse(s):
        s.body.op("Assert", s.const(False), [first(s)], name="refuse")
        return first(s)

    c = Construct()
    c.branch(c.start([2, 4], [3, 4]), form, selector, first, refuse, first)
    assert findings(c.graph.analyze()) == found


def test_a_choice_among_branches_that_all_fail_is_an_error():
    c = Construct()
    c.branch(c.start([2, 4], [3, 4]), "functional", "random", first, product, product)
    (error,) = [each for each in c.graph.analyze().diagnostics if each.severity == "error"]
    assert (error.op, error.message) == (
        "If",
        "every branch fails, and the first because inner sizes differ: 4 against 3",
    )


@FORMS
def test_what_a_branch_demands_stays_inside_it(form):
    c = Construct()
    c.branch(c.start([2, None], [3, 4]), form, "random", first, product, first)
    report = c.graph.analyze()
    assert shape(report, "x") == "[2, x_1]"
    assert [(each.condition, each.conditional) for each in report.requirements] == [("x_1 == 3", True)]


@FORMS
@pytest.mark.parametrize(("trips", "expected"), [(0, "[2, x_1]"), (3, "[11, x_1]"), ("random", "[?, x_1]")])
def test_a_loop_keeps_what_its_body_keeps(form, trips, expected):
    c = Construct()
    result = c.loop(c.start([2, None], [3, None]), form, trips, first, grown, second)
    assert shape(c.graph.analyze(inputs={"y": [3, "x_1"], "x": [2, "x_1"]}), result) == expected


@FORMS
@pytest.mark.parametrize(
    ("columns", "trips", "severities"),
    [(5, "random", ["error"]), (5, 0, []), (4, 2, ["error"]), (4, "random", ["warning"]), (4, 1, [])],
)
def test_faults_of_the_first_and_second_iterations(form, columns, trips, severities):
    c = Construct()
    c.loop(c.start([2, columns], [4, 3]), form, trips, first, product, second)
    assert findings(c.graph.analyze()) == [(severity, "shape-mismatch", "product") for severity in severities]


@FORMS
def test_deep_nesting_is_not_exponential(form):
    c = Construct()

    def nest(depth):
        return lambda s: c.loop(s, form, "random", first, nest(depth - 1) if depth else grown, second)

    result = nest(25)(c.start([2, 4], [3, 4]))
    assert shape(c.graph.analyze(), result) == "[?, 4]"


def test_an_edge_may_not_skip_enter():
    c = Construct()
    scope = c.start([2, 4], [2, 4])
    c.loop(scope, "dataflow", 3, first, lambda s: s.body.op("AddV2", first(s), first(scope), name="stray"), second)
    assert findings(c.graph.analyze()) == [("error", "frame-mismatch", "stray")]


@pytest.mark.parametrize(("index", "expected"), [(0, "[3]"), (1, "[6]"), (-1, "[6]"), (None, "[?]")])
def test_case_falls_back_on_its_last_branch(index, expected):
    g = Graph()
    same, twice = g.function("same", "float32"), g.function("twice", "float32")
    branches = [same.returns(same.args[0]), twice.returns(doubled(twice, twice.args[0]))]
    selector = g.placeholder("i", [], "int32") if index is None else g.const(index)
    (result,) = g.op(
        "Case", selector, [g.placeholder("x", [3])], branches=branches, Tout=["float32"], output_shapes=[[3]]
    )
    assert shape(g.analyze(), result) == expected


def test_recorded_output_shapes_fill_in_what_no_one_can_tell():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.args[0])
    test, x = g.placeholder("test", [], "bool"), g.placeholder("x")
    (result,) = g.op("If", test, [x], then_branch=f, else_branch=f, Tout=["float32"], output_shapes=[[None, 3]])
    assert shape(g.analyze(), result) == "[?, 3]"


def test_for_counts_its_iterations():
    g = Graph()
    f = g.function("f", "int32", "float32")
    f.returns(doubled(f, f.args[1]))
    (result,) = g.op("For", g.const(6), g.const(0), g.const(-2), [g.placeholder("x", [None])], body=f)
    assert shape(g.analyze(), result) == "[8 * x_0]"


def test_ops_that_map_a_function_over_rows():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("ConcatV2", [f.args[0]] * 2, f.const(-1)))
    x = g.placeholder("x", [5, 3])
    (mapped,) = g.op("MapDefun", [x], [], f=f, output_types=["float32"], output_shapes=[None])
    limits = {"num_batch_threads": 1, "max_batch_size": 8, "batch_timeout_micros": 1}
    (batched,) = g.op("BatchFunction", [x], [], f=f, Tout=["float32"], **limits)
    (gradient,) = g.op("SymbolicGradient", [x, mapped], f=f, Tout=["float32"])
    report = g.analyze()
    assert [shape(report, tensor) for tensor in (mapped, batched, gradient)] == ["[5, 6]", "[5, 6]", "[5, 3]"]


def test_a_branch_that_the_input_sizes_decide_gives_a_formula():
    g = Graph()
    twice, once = g.function("twice", "float32"), g.function("once", "float32")
    twice.returns(doubled(twice, twice.args[0]))
    once.returns(once.args[0])
    x = g.placeholder("x", [None])
    is_short = g.op("Less", g.op("Size", x), g.const(3))
    g.op("If", is_short, [x], then_branch=twice, else_branch=once, Tout=["float32"], name="y")
    formula = g.analyze()["y"].shape
    assert [formula.substitute({"x_0": size})[0] for size in range(5)] == [0, 2, 4, 3, 4]
