"""Faults that kernels find, some of them only on some devices."""

import pytest

from tests.graphs import Graph, findings, shape

LOWERED = {"_lower_using_switch_merge": ("bool", True)}


def severities(report):
    return [severity for severity, _, _ in findings(report)]


@pytest.mark.parametrize(
    ("pin", "device", "severity"),
    [("", None, "error"), ("", "CPU", "error"), ("", "GPU", "warning"), ("/gpu:0", None, "warning"),
     ("/cpu:0", "GPU", "error")],
)  # fmt: skip
def test_a_gpu_passes_over_an_index_that_is_out_of_range(pin, device, severity):
    g = Graph()
    g.op("Gather", g.placeholder("x", [3]), g.const(3), device=pin)
    assert severities(g.analyze(device=device)) == [severity]


@pytest.mark.parametrize(("is_compiled", "severity"), [(False, "error"), (True, "warning")])
@pytest.mark.parametrize("op", ["MaxPool", "DepthwiseConv2dNative"])
def test_some_windows_need_xla(op, is_compiled, severity):
    g = Graph()
    f = g.function("f", "float32")
    if op == "MaxPool":
        f.returns(f.op(op, f.args[0], ksize=[2, 1, 1, 1], strides=[1, 1, 1, 1], padding="VALID"))
    else:
        f.returns(f.op(op, f.args[0], f.const(1.0, shape=[1, 1, 1, 1]), strides=[1, 1, 2, 1], padding="VALID"))
    x = g.placeholder("x", [4, 2, 2, 1])
    [y] = g.op("PartitionedCall", [x], f=f, Tout=["float32"], _XlaMustCompile=("bool", is_compiled))
    report = g.analyze(device="GPU")
    assert severities(report) == [severity]
    assert shape(report, y) == ("[3, 2, 2, 1]" if op == "MaxPool" else "[4, 2, 1, 1]")


def test_the_cpu_cannot_dilate_in_three_dimensions():
    g = Graph()
    x, kernel = (g.placeholder(name, dtype="float64") for name in ("x", "kernel"))
    g.op("Conv3D", x, kernel, strides=[1] * 5, dilations=[1, 2, 2, 2, 1], padding="SAME", name="conv")
    assert findings(g.analyze(device="CPU")) == [("error", "no-kernel", "conv")]
    assert g.analyze(device="GPU").ok


@pytest.mark.parametrize(("attrs", "expected"), [({}, []), (LOWERED, [("error", "rank-mismatch", "if")])])
def test_a_lowered_condition_is_a_scalar(attrs, expected):
    g = Graph()
    f = g.function("f")
    g.op("If", g.placeholder("p", [3], "bool"), [], Tout=[], then_branch=f, else_branch=f, name="if", **attrs)
    assert findings(g.analyze()) == expected


def test_a_string_cannot_be_cast():
    g = Graph()
    g.op("Cast", g.placeholder("x", [3], "string"), DstT="float32", name="cast")
    assert findings(g.analyze()) == [("error", "dtype-mismatch", "cast")]


@pytest.mark.parametrize("attrs", [{"frame_name": ""}, {"frame_name": "loop", "parallel_iterations": 0}])
def test_a_frame_has_a_name_and_room_for_an_iteration(attrs):
    g = Graph()
    g.op("Enter", g.placeholder("x"), name="enter", **attrs)
    assert findings(g.analyze()) == [("error", "invalid-attr", "enter")]


@pytest.mark.parametrize(("trips", "expected"), [(4, []), (5, [("error", "invalid-argument", "item")])])
def test_a_counter_may_not_run_past_the_end(trips, expected):
    g = Graph()
    test, body = g.function("test", "int32", "float32"), g.function("body", "int32", "float32")
    test.returns(test.op("Less", test.args[0], test.const(trips)))
    body.op("Gather", body.args[1], body.args[0], name="item")
    body.returns(body.op("AddV2", body.args[0], body.const(1)), body.args[1])
    g.op("While", [g.const(0), g.placeholder("x", [4])], cond=test, body=body)
    assert findings(g.analyze()) == expected
