"""What grows in a loop whose number of iterations follows from the input sizes."""

import pytest

from tests.graphs import Graph, shape


def pluralize(step, grow, limit=lambda f, x: f.op("Size", x)):
    """The shape of ``y`` after ``for i in range(0, limit(x), step): y = concat(y, grow(i, x, y))``."""
    g = Graph()
    cond, body = (g.function(name, "int32", "float32", "float32") for name in ("cond", "body"))
    cond.returns(cond.op("Less", cond.args[0], limit(cond, cond.args[1])))
    i, x, y = body.args
    body.returns(body.op("AddV2", i, body.const(step)), x, body.op("ConcatV2", [y, grow(body, i, x, y)], body.const(0)))
    state = [g.const(0), g.placeholder("x", [None]), g.placeholder("y", [2])]
    result = g.op("While", state, cond=cond, body=body, name="loop")[2]
    return shape(g.analyze(inputs={"x": ["n"]}), result)


def one(f, i, x, y):
    return f.const([1.0])


def distinct(f, x):
    return f.op("Unique", x)[0]


@pytest.mark.parametrize(
    ("step", "grow", "expected"),
    [
        (1, one, "[n + 2]"),
        (2, one, "[(n + 1) // 2 + 2]"),
        (1, lambda f, i, x, y: x, "[n * n + 2]"),
        (1, lambda f, i, x, y: y, "[?]"),
        (1, lambda f, i, x, y: distinct(f, x), "[?]"),
        (1, lambda f, i, x, y: f.op("Fill", f.op("Pack", [f.op("AddV2", i, f.const(1))]), f.const(0.0)), "[?]"),
        (0, one, "[?]"),
    ],
)
def test_only_steady_growth_gets_a_formula(step, grow, expected):
    assert pluralize(step, grow) == expected


def test_a_limit_that_depends_on_data_may_differ_from_one_iteration_to_the_next():
    assert pluralize(1, one, lambda f, x: f.op("Size", distinct(f, x))) == "[?]"
