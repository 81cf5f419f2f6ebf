"""Names are resolved when an op is defined, and what a proof forgets is unproved."""

import subprocess
import sys

import pytest

from shapelint import DeclarationError, DType, Registry, Shape, ge
from shapelint.definitions import ALL, Attained, Proof, Unprovable, ValueRange, any_value, checked, derived, named
from shapelint.registry import ReadsTableFile, define
from shapelint.registry.built_in import resolve_names
from shapelint.registry.definition import Definition
from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, findings

FLOAT32 = [DType.named("float32")]


def declared():
    registry = Registry()
    op = registry.op("Take").input("x: T").input("axis: int32").output("y: T")
    op.attr("T: type").attr("mode: string = 'fast'")
    return registry


def take(c, x, axis):
    return x.shape if axis.constant() is None else x.shape.replaced(c.axis(axis.constant(), x.shape.rank), 1)


def reasons(proof, *, shape=(None, 3), dtype="float32", axis=lambda g: g.const(1), rule=take, **attrs):
    registry = declared()
    registry.defines("Take", proof=proof)(rule)
    g = Graph(registry)
    g.op("Take", g.placeholder("x", shape, dtype), axis(g), name="take", **attrs)
    return [each.reason for each in g.analyze().contracts["graph"].unproved]


PROOF = Proof(data="x", covers={"T": FLOAT32})


def test_what_a_proof_covers_is_proved():
    assert reasons(PROOF) == []
    assert reasons(Proof(data="x", covers={"T": any_value, "mode": ("exact",)}), dtype="int64", mode="exact") == []


@pytest.mark.parametrize(
    ("proof", "node", "reason"),
    [
        (None, {}, "what Take checks of its data is not modelled"),
        (Unprovable("a row may be singular"), {}, "a row may be singular"),
        (Proof(covers={"T": FLOAT32}), {}, "the content of input 'x' is not known"),
        (Proof(data="x"), {}, "Take is not proved to run with float32 in attr 'T'"),
        (PROOF, {"dtype": "int64"}, "Take is not proved to run with int64 in attr 'T'"),
        (PROOF, {"mode": "exact"}, "Take is not proved to run with 'exact' in attr 'mode'"),
        (PROOF, {"shape": None, "rule": lambda c: Shape(1)}, "the shape of input 'x' is not known"),
        (PROOF, {"rule": lambda c: Shape.unknown(2)}, "the shape of its result does not follow from its inputs"),
    ],
)
def test_what_a_proof_leaves_out_is_unproved(proof, node, reason):
    assert reasons(proof, **node) == [reason]


def test_a_rule_that_asks_for_a_constant_and_gets_a_formula_leaves_an_obligation():
    def size(g):
        return g.op("Size", g.placeholder("other", [None]))

    assert reasons(PROOF, axis=size) == ["the content of input 'axis' is not known"]
    assert reasons(PROOF, axis=size, rule=lambda c, x: x.shape) == []


def test_a_rule_that_asks_for_a_rank_and_gets_none_leaves_an_obligation():
    proof = Proof(data="x", any_shape=ALL, covers={"T": FLOAT32})
    assert reasons(proof, shape=None, rule=lambda c, x: x.shape) == []
    assert reasons(proof, shape=None, rule=lambda c, x: x.ranked(2)) == ["the shape of input 'x' is not known"]


def test_a_rule_that_asks_for_a_range_and_gets_none_leaves_an_obligation():
    def check(c, results, axis):
        if ge(axis.least(), 0) is False:
            c.fail("the axis is negative")

    def hashed(g):
        return g.op("Bitcast", g.placeholder("noise", []), type="int32")

    proof = Proof(data=ALL, covers={"T": FLOAT32}, check=check)
    assert reasons(proof, axis=hashed) == ["the range of input 'axis' is not known"]


def misspelt(c, x, axes):
    return x.shape


@pytest.mark.parametrize(
    ("rule", "parts"),
    [
        (misspelt, {}),
        (lambda c, axes=None: None, {}),
        (lambda c, x=named("axes"): None, {}),  # noqa: B008
        (lambda c, shape=derived(misspelt): None, {}),  # noqa: B008
        (take, {"ranges": lambda c, results, axes: None}),
        (take, {"cost": lambda c, results, axes: 0}),
        (take, {"proof": Proof(data="x axes")}),
        (take, {"proof": Proof(any_shape="axes")}),
        (take, {"proof": Proof(covers={"axes": any_value})}),
        (take, {"proof": Proof(check=lambda c, results, axes: None)}),
        (take, {"traits": [ReadsTableFile("axes")]}),
    ],
)
def test_a_wrong_name_is_refused_when_the_op_is_defined(rule, parts):
    with pytest.raises(DeclarationError, match="'axes'"):
        declared().defines("Take", **parts)(rule)


def test_a_wrong_name_is_refused_at_first_use_if_the_op_is_declared_later():
    registry = Registry()
    registry.defines("Late")(misspelt)
    registry.op("Late").input("x: float").output("y: float")
    g = Graph(registry)
    g.placeholder("x")
    with pytest.raises(DeclarationError, match="op Late has no input or attr 'axes', which misspelt names"):
        g.analyze()


@pytest.mark.parametrize(
    ("rule", "parts"), [(lambda c, indicez: None, {}), (lambda c: None, {"proof": Proof(data="indicez")})]
)
def test_a_built_in_definition_is_held_to_the_same(rule, parts):
    with pytest.raises(DeclarationError, match="op GatherV2 has no input or attr 'indicez'"):
        resolve_names({Definition(rule, **parts): ["GatherV2"]})


def test_loading_all_ops_checks_the_names_in_their_definitions():
    script = """
from shapelint.registry.built_in import define, load_all
define("Misspelt", None)
load_all()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "there is no op Misspelt to define" in result.stderr


def test_an_op_has_one_definition():
    with pytest.raises(DeclarationError, match="op Mul is defined twice"):
        define("Mul", None)


def test_parameters_by_position_under_other_names_checked_and_derived():
    def fast(c, name, value):
        c.require(value == "fast", "attr '{}' is {}", name, value)
        return 2

    def rows(c, first, /):
        return first.shape[0]

    registry = declared()

    @registry.defines("Take")
    def mended(c, count=derived(rows), dtype=named("T"), mode=checked(fast)):  # noqa: B008
        return Shape(count, dtype.bits, mode)

    assert_infers("Take", "[n,3]; =0", "[n,32,2]", registry=registry)
    assert_fails("Take", "[n,3]; =0", "attr 'mode' is slow", registry=registry, mode="slow")


def test_a_custom_range_reaches_the_checks():
    registry = Registry()
    registry.op("Hash").input("x: float").output("id: int64").attr("buckets: int")

    def hashes(c, results, buckets):
        return ValueRange.between(0, buckets - 1, Attained.SOMETIMES)

    registry.defines("Hash", ranges=hashes)(lambda c, x: x.shape)
    g = Graph(registry)
    ids = g.op("Hash", g.placeholder("x", [None]), buckets=10)
    g.op("GatherV2", g.const(0.0, shape=[9, 4]), ids, g.const(0), name="lookup")
    assert findings(g.analyze()) == [("warning", "index-out-of-range", "lookup")]
