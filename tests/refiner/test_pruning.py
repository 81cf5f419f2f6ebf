"""A node that TensorFlow prunes from a function never runs."""

import pytest

from tests.graphs import Graph, findings

FAULT = [("error", "invalid-argument", "row")]


def with_a_row(g):
    """A function, and its node that takes row 3 of the argument."""
    f = g.function("f", "float32")
    row = f.op("StridedSlice", f.args[0], *map(f.const, ([3], [4], [1])), shrink_axis_mask=1, name="row")
    return f, row


def call(g, f, rows, **attrs):
    results = len(f.proto.signature.output_arg)
    return g.op("PartitionedCall", [g.placeholder("x", [rows])], f=f, Tout=["float32"] * results, name="call", **attrs)


def test_a_dropped_value_gives_no_error_and_no_requirement():
    for rows in (2, None):
        g = Graph()
        f, _ = with_a_row(g)
        call(g, f.returns(f.args[0]), rows)
        report = g.analyze()
        assert (findings(report), report.requirements) == ([], ())


@pytest.mark.parametrize("keeper", ["control output", "stateful node"])
def test_what_is_run_for_its_effects_is_kept(keeper):
    g = Graph()
    f, row = with_a_row(g)
    if keeper == "control output":
        f.proto.control_ret["done"] = "row"
    else:
        f.op("Assert", f.const(True), [row])
    call(g, f.returns(f.args[0]), 2)
    assert findings(g.analyze()) == FAULT


@pytest.mark.parametrize(
    ("used", "options", "attrs", "expected"),
    [
        (0, {}, {}, []),
        (1, {}, {}, FAULT),
        (None, {}, {}, FAULT),
        (0, {"outputs": ["call:1"]}, {}, FAULT),
        (0, {"outputs": ["call"]}, {}, FAULT),
        (0, {}, {"_noinline": ("bool", True)}, FAULT),
    ],
)
def test_a_result_counts_if_the_caller_uses_it(used, options, attrs, expected):
    g = Graph()
    f, row = with_a_row(g)
    results = call(g, f.returns(f.args[0], row), 2, **attrs)
    if used is not None:
        g.op("Identity", results[used])
    assert findings(g.analyze(**options)) == expected
