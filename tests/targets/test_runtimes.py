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
def test_pooling_across_the_batch_needs_xla(is_compiled, severity):
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("MaxPool", f.args[0], ksize=[2, 1, 1, 1], strides=[1, 1, 1, 1], padding="VALID"))
    x = g.placeholder("x", [4, 2, 2, 1])
    [y] = g.op("PartitionedCall", [x], f=f, Tout=["float32"], _XlaMustCompile=("bool", is_compiled))
    report = g.analyze(device="GPU")
    assert severities(report) == [severity]
    assert shape(report, y) == "[3, 2, 2, 1]"


@pytest.mark.parametrize(
    ("dtype", "runtime", "severity"),
    [("float32", None, "warning"), ("float64", None, "error"), ("float64", "xla", "warning")],
)
def test_unequal_depthwise_strides_need_onednn_or_xla(dtype, runtime, severity):
    g = Graph()
    x, kernel = g.placeholder("x", [4, 2, 2, 1], dtype), g.placeholder("kernel", [1, 1, 1, 1], dtype)
    y = g.op("DepthwiseConv2dNative", x, kernel, strides=[1, 1, 2, 1], padding="VALID")
    report = g.analyze(runtime=runtime)
    assert (severities(report), shape(report, y)) == ([severity], "[4, 2, 1, 1]")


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


@pytest.mark.parametrize(("name", "count", "severity"), [("", 10, "error"), ("loop", 0, "warning")])
def test_a_frame_has_a_name_and_room_for_an_iteration(name, count, severity):
    g = Graph()
    g.op("Enter", g.placeholder("x"), name="enter", frame_name=name, parallel_iterations=count)
    assert findings(g.analyze()) == [(severity, "invalid-attr", "enter")]


@pytest.mark.parametrize(("trips", "expected"), [(4, []), (5, [("error", "invalid-argument", "item")])])
def test_a_counter_may_not_run_past_the_end(trips, expected):
    g = Graph()
    test, body = g.function("test", "int32", "float32"), g.function("body", "int32", "float32")
    test.returns(test.op("Less", test.args[0], test.const(trips)))
    item = body.op("Gather", body.args[1], body.args[0], name="item")
    body.returns(body.op("AddV2", body.args[0], body.const(1)), body.op("AddV2", body.args[1], item))
    g.op("While", [g.const(0), g.placeholder("x", [4])], cond=test, body=body)
    assert findings(g.analyze()) == expected


@pytest.mark.parametrize(("channels", "release", "ok"), [(4, "2.4", False), (4, "2.5", True), (2, "2.4", True)])
def test_old_releases_cannot_convolve_in_groups_on_a_cpu(channels, release, ok):
    g = Graph()
    x, kernel = g.placeholder("x", [1, 4, 4, channels]), g.placeholder("kernel", [1, 1, 2, 4])
    g.op("Conv2D", x, kernel, strides=[1] * 4, padding="SAME")
    assert g.analyze(device="CPU", tf_version=release).ok is ok


@pytest.mark.parametrize(("other", "ok"), [([1, 2, 1, 2, 1, 2], False), ([1, 2, 1, 2, 1, 1], True)])
def test_a_broadcast_may_alternate_only_so_often(other, ok):
    g = Graph()
    g.op("AddV2", g.placeholder("x", [2, 1, 2, 1, 2, 1]), g.placeholder("y", other))
    assert g.analyze().ok is ok


def test_the_indices_of_empty_slices_are_not_looked_at():
    g = Graph()
    g.op("Gather", g.placeholder("x", [3, 0]), g.const([5]))
    assert findings(g.analyze()) == []


def test_a_branch_records_a_shape_for_each_output_or_none():
    g = Graph()
    f = g.function("f")
    g.op("If", g.placeholder("p"), [], Tout=[], then_branch=f, else_branch=f, output_shapes=[[2]], name="if")
    assert findings(g.analyze()) == [("error", "invalid-attr", "if")]


def test_a_map_declares_the_dtypes_that_its_function_returns():
    g = Graph()
    f = g.function("f", "float32")
    data = g.op("TensorDataset", [g.placeholder("x", [])], output_shapes=[[]])
    g.op("MapDataset", data, [], f=f.returns(*f.args), output_types=["int32"], output_shapes=[[]], name="map")
    assert findings(g.analyze()) == [("error", "handle-mismatch", "map")]
