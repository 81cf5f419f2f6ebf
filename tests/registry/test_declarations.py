import pytest

from shapelint import DeclarationError, Registry, Shape
from shapelint.registry import catalogue
from shapelint.registry.spec import parse_attr, spell_attr
from shapelint.testing import assert_fails, assert_infers
from shapelint.types import UNKNOWN, dtypes
from tests.graphs import Graph, findings, shape


@pytest.mark.parametrize(
    ("spec", "type_name", "default"),
    [
        ("n: int >= 2 = 3", "int", 3),
        ("rate:float=0.5", "float", 0.5),
        ("on: bool = true", "bool", True),
        ("""mode: {'a, b', "c}"} = 'a, b'""", "string", "a, b"),
        ("T: {numbertype, bool} = DT_HALF", "type", dtypes.FLOAT16),
        ("T: realnumbertype = DT_INT8", "type", dtypes.INT8),
        ("Ts: list({float, quantizedtype}) >= 1 = [DT_QINT8]", "list(type)", (dtypes.QINT8,)),
        ("strides: list(int) = []", "list(int)", ()),
        ("shape: shape = { dim { size: -1 } dim { size: 3 } }", "shape", Shape(UNKNOWN, 3)),
        ("while: list(string) = ['x', 'y']", "list(string)", ("x", "y")),
    ],
)
def test_attr_specs(spec, type_name, default):
    attr = parse_attr(spec)
    assert (attr.type, attr.default) == (type_name, default)
    assert set(parse_attr(spell_attr(attr)).allowed) == set(attr.allowed)
    assert parse_attr(spell_attr(attr)).default == default


@pytest.mark.parametrize(
    ("declare", "complaint"),
    [
        (lambda op: op.attr("n int"), "expected 'name: type'"),
        (lambda op: op.attr("n: integer"), "'integer' is not one of"),
        (lambda op: op.attr("n: int >= 2 = 1"), "must be at least 2"),
        (lambda op: op.attr("n: float >= 2"), "only an int or a list"),
        (lambda op: op.attr("n: int = 'two'"), "not a valid int"),
        (lambda op: op.attr("T: {flaot}"), "'flaot' is not a dtype"),
        (lambda op: op.attr("T: {float, 'a'}"), "dtypes, or else quoted strings"),
        (lambda op: op.attr("T: {float} = DT_INT32"), "must be one of float32"),
        (lambda op: op.input("x: T"), "neither a dtype nor an attr"),
        (lambda op: op.input("x: N * float").attr("N: float"), "not an int attr"),
        (lambda op: op.input("x: N * Ts").attr("N: int").attr("Ts: list(type)"), "where a type is needed"),
        (lambda op: op.input("x: Ref(float"), "cannot read"),
        (lambda op: op.input("x: float").attr("x: int"), "'x' is declared 2 times"),
        (lambda op: op.input("x: N * float").attr("N: int = 0"), "must be at least 1"),
    ],
)
def test_a_bad_declaration_is_refused(declare, complaint):
    with pytest.raises(DeclarationError, match=f"op Bad: .*{complaint}"):
        declare(Registry().op("Bad")).build()


@pytest.mark.parametrize("name", ["lower", "Has Space", "MatMul"])
def test_an_op_needs_a_new_and_proper_name(name):
    with pytest.raises(DeclarationError):
        Registry().op(name)


def test_any_word_may_name_an_input_or_attr():
    registry = Registry()
    op = registry.op("Keywords").input("for: float").input("node: N * Ts").output("scope: float").doc(" Words. ")
    op.attr("while: int = 2").attr("N: int").attr("Ts: type")
    registry.shape_fn("Keywords")(lambda c: c.input("for") + Shape(c.attr("while"), len(c.inputs("node"))))
    assert_infers("Keywords", "[n]; []; []; []", "[n,2,3]", registry=registry)
    assert registry.lookup("Keywords").doc == "Words."


def test_registries_are_independent():
    mine, other = Registry(), Registry()
    mine.op("Mine")
    mine.shape_fn("Relu")(lambda c: c.fail("not here"))
    assert "Mine" not in other
    assert_fails("Relu", "[2]", "not here", registry=mine)
    assert_infers("Relu", "[2]", "[2]", registry=other)


def test_a_bug_in_a_rule_is_reported_and_the_walk_goes_on():
    registry = Registry()
    registry.op("Buggy").input("x: float").output("y: float")
    registry.shape_fn("Buggy")(lambda c: 1 / 0)
    g = Graph(registry)
    x = g.placeholder("x", [2])
    g.op("Buggy", x, name="buggy")
    g.op("Relu", x, name="fine")
    report = g.analyze()
    assert findings(report) == [("error", "internal-error", "buggy")]
    assert shape(report, "fine") == "[2]"


def test_the_catalogue_reads_back_as_it_was_written():
    for name, line in catalogue.lines().items():
        assert catalogue.format_line(catalogue.lookup(name)) == line


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: assert_infers("MatMul", "[m,3]; [3,n]", "[n,m]"),
        lambda: assert_infers("MatMul", "[m,3]; [4,n]", "[m,n]"),
        lambda: assert_infers("Shape", "[m,3]", "={m,4}"),
        lambda: assert_infers("Shape", "[m,3]", "int64[2]"),
        lambda: assert_infers("Unique", "[n]", "[n]; [n]"),
        lambda: assert_fails("MatMul", "[m,3]; [3,n]", "inner"),
        lambda: assert_fails("MatMul", "[m,3]; [4,n]", "outer"),
    ],
)
def test_the_testing_helpers_can_fail(wrong):
    with pytest.raises(AssertionError):
        wrong()
