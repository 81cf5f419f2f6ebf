import pytest

import shapelint
from tests.checks.models import meta_graph, saved_model
from tests.graphs import Graph, findings


def mod(body, x, **options):
    return body.op("Mod", x, x, name="mod", **options)


def mod_graph(dtype, **options):
    g = Graph()
    mod(g, g.placeholder("x", [2], dtype), **options)
    return g


def test_an_unknown_device_is_refused():
    with pytest.raises(shapelint.UsageError, match="CPU, GPU"):
        mod_graph("int32").analyze(device="TPU")


def test_a_dtype_without_a_kernel():
    assert findings(mod_graph("float16").analyze()) == []
    assert findings(mod_graph("float32").analyze(device="cpu")) == []
    [missing] = mod_graph("float16").analyze(device="CPU").diagnostics
    assert (missing.code, missing.message) == ("no-kernel", "Mod has no CPU kernel for T=float16")


@pytest.mark.parametrize(
    ("attrs", "expected"), [({}, [("error", "no-kernel", "mod")]), ({"_XlaMustCompile": ("bool", True)}, [])]
)
def test_a_function_needs_kernels_unless_xla_compiles_it(attrs, expected):
    g = Graph()
    f = g.function("f", "float16")
    f.returns(mod(f, f.args[0]))
    g.op("PartitionedCall", [g.placeholder("x", [2], "float16")], f=f, Tout=["float16"], **attrs)
    assert findings(g.analyze(device="CPU")) == expected


def test_a_pin_in_a_saved_models_function_is_only_a_wish():
    g = Graph()
    f = g.function("f", "int32")
    f.returns(mod(f, f.args[0], device="/gpu:0"))
    g.op("PartitionedCall", [g.const(1)], f=f, Tout=["int32"])
    assert findings(g.analyze(device="CPU")) == [("error", "unavailable-device", "mod")]
    saved = shapelint.analyze(saved_model(meta_graph(g)), device="CPU")
    assert findings(saved) == [("warning", "unavailable-device", "mod")]


def test_an_op_that_is_rewritten_needs_no_kernel():
    g = Graph()
    g.op("AccumulateNV2", [g.placeholder("x", [2])] * 2, shape=[2])
    assert findings(g.analyze(device="CPU")) == []


@pytest.mark.parametrize(
    ("dtype", "pin", "device", "severity"),
    [
        ("int32", "/device:GPU:0", "CPU", "error"),
        ("int32", "/device:GPU:0", "GPU", None),
        ("float32", "", "GPU", None),
        ("float32", "/gpu:0", "GPU", "error"),
        ("float32", "/job:localhost/cpu:0", "GPU", None),
        ("float32", "/job:ps/task:0", "CPU", "error"),
    ],
)
def test_pins(dtype, pin, device, severity):
    expected = [(severity, "unavailable-device", "mod")] if severity else []
    assert findings(mod_graph(dtype, device=pin).analyze(device=device)) == expected


@pytest.mark.parametrize(
    ("dtype", "target", "severity"),
    [
        ("float64", {"device": "CPU"}, "error"),
        ("float32", {"device": "CPU"}, "warning"),
        ("float32", {"device": "CPU", "tf_version": "2.8"}, "error"),
        ("float32", {"device": "GPU"}, None),
    ],
)
def test_channels_first(dtype, target, severity):
    g = Graph()
    x = g.placeholder("x", [1, 3, 4, 4], dtype)
    g.op("MaxPool", x, ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2], padding="SAME", data_format="NCHW", name="pool")
    assert findings(g.analyze(**target)) == ([(severity, "no-kernel", "pool")] if severity else [])


def test_a_python_callback_is_an_error_once_it_is_saved(tmp_path):
    g = Graph()
    g.op("PyFunc", [g.placeholder("x")], token="pyfunc_0", Tout=["float32"], name="callback")
    path = tmp_path / "graph.pb"
    path.write_bytes(g.proto.SerializeToString())
    assert findings(g.analyze()) == []
    assert findings(shapelint.analyze(path)) == [("error", "python-callback", "callback")]
    assert findings(shapelint.analyze(path, outputs=["x"])) == []
