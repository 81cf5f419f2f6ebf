"""What TF Serving asks of a model, as its source says."""

import gzip

import pytest

import shapelint
from shapelint.formats.checkpoint import checksum
from shapelint.formats.foreign import LFS_POINTER
from shapelint.formats.paths import WARM_UP_FILE
from shapelint.proto import message_class
from shapelint.targets.serving import warm_up
from shapelint.types import dtypes
from tests.checks.models import info, meta_graph, save
from tests.graphs import Graph, findings
from tests.targets.test_xla import COMPILED, call

SPARSE = {"coo_sparse": {"indices_tensor_name": "i:0", "values_tensor_name": "v:0", "dense_shape_tensor_name": "s:0"}}


def served(folder, meta, **options):
    return shapelint.analyze(save(folder, meta), runtime="serving", **options)


def relu():
    g = Graph()
    g.op("Relu", g.placeholder("x", [None, 3]), name="y")
    return meta_graph(g, serving_default=({"x": info("x:0")}, {"y": "y:0"}))


def framed(*records):
    lengths = [len(record).to_bytes(8, "little") for record in records]
    return b"".join(length + checksum(length) + data + checksum(data) for length, data in zip(lengths, records))


def predict(signature="", outputs=(), **inputs):
    tensors = {name: {"dtype": dtypes.named(dtype).number} for name, dtype in inputs.items()}
    request = {"model_spec": {"signature_name": signature}, "inputs": tensors, "output_filter": outputs}
    return message_class("PredictionLog")(predict_log={"request": request}).SerializeToString()


GOOD = predict(x="float32")


def warmed(folder, content, meta=None):
    (folder / WARM_UP_FILE).parent.mkdir()
    (folder / WARM_UP_FILE).write_bytes(content)
    return served(folder, meta or relu())


def test_records_are_framed_as_tensorflow_frames_them():
    assert framed(b"hello").hex() == "0500000000000000eab2043e68656c6c6fbb1f1c19"


@pytest.mark.parametrize("content", [b"", framed(GOOD), framed(GOOD) * 1000, framed(GOOD) + b"\n"], ids=len)
def test_a_sound_warm_up_file_is_passed(tmp_path, content):
    assert findings(warmed(tmp_path, content)) == []


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (b'{"instances": [[1, 2, 3]]}', "damaged-file", "length does not match"),
        (gzip.compress(framed(GOOD)), "damaged-file", "length does not match"),
        (framed(GOOD, GOOD)[:-1], "damaged-file", "record 2 of"),
        (framed(GOOD)[:-4] + bytes(4), "damaged-file", "data does not match"),
        (framed(b"\xff"), "damaged-file", "no PredictionLog"),
        (framed(GOOD) * 1001, "not-servable", "more than 1000"),
        (framed(GOOD, predict("other", x="float32")), "not-servable", "request 2 calls the signature 'other'"),
        (framed(predict(image="float32")), "not-servable", "feeds 'image'"),
        (framed(predict()), "not-servable", "does not feed 'x'"),
        (framed(predict(x="float64")), "not-servable", "as float64"),
        (framed(predict(outputs=["z"], x="float32")), "not-servable", "asks for 'z'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_warm_up_file_stops_the_load(tmp_path, content, code, words):
    report = warmed(tmp_path, content)
    assert findings(report) == [("error", code, None)]
    assert words in report.diagnostics[0].message
    assert report.contracts["serving_default"].unproved
    assert shapelint.analyze(tmp_path).ok


def test_a_warm_up_request_may_leave_out_an_input_that_has_a_default(tmp_path):
    meta = relu()
    meta.signature_def["serving_default"].defaults["x"].dtype = dtypes.FLOAT32.number
    assert findings(warmed(tmp_path, framed(predict()), meta)) == []


def test_what_is_not_read_of_a_warm_up_file_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(warm_up, "MAX_BYTES", len(GOOD))
    report = warmed(tmp_path, framed(GOOD, GOOD, GOOD))
    assert findings(report) == [("note", "limit-exceeded", None)]
    assert "2 requests of 3" in report.diagnostics[0].message


def test_a_pointer_is_no_damaged_warm_up_file(tmp_path):
    assert findings(warmed(tmp_path, LFS_POINTER + b"\n")) == [("warning", "missing-file", None)]


@pytest.mark.parametrize(("device", "flag"), [(None, "xla_cpu_compilation"), ("GPU", "xla_gpu_compilation")])
def test_xla_is_off(tmp_path, device, flag):
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Relu", f.args[0]))
    x = g.placeholder("x", [None, 3])
    call(g, f, x, name="fast", **COMPILED)
    call(g, f, x, name="plain")
    meta = meta_graph(g, **{key: ({"x": "x:0"}, {"y": f"{key}:0"}) for key in ("fast", "plain")})
    report = served(tmp_path, meta, device=device)
    assert findings(report) == [("warning", "not-servable", "fast")]
    assert flag in report.diagnostics[0].message
    assert {key: len(each.unproved) for key, each in report.contracts.items()} == {"fast": 1, "plain": 0}


@pytest.mark.parametrize(
    ("inputs", "outputs", "severity"),
    [
        ({"a": SPARSE}, {"y": "v:0"}, "error"),
        ({name: f"{name}:0" for name in "ivs"}, {"a": SPARSE}, "error"),
        ({name: f"{name}:0" for name in "ivs"}, {"a": SPARSE, "y": "v:0"}, "warning"),
    ],
)
def test_predict_has_no_sparse_tensors(tmp_path, inputs, outputs, severity):
    g = Graph()
    g.placeholder("i", [None, 2], "int64"), g.placeholder("v", [None]), g.placeholder("s", [2], "int64")
    report = served(tmp_path, meta_graph(g, sparse=(inputs, outputs), dense=({"v": "v:0"}, {"y": "v:0"})))
    assert [each for each in findings(report) if each[1] == "not-servable"] == [(severity, "not-servable", "sparse")]
    assert {key: bool(each.unproved) for key, each in report.contracts.items()} == {"sparse": True, "dense": False}


@pytest.mark.parametrize(
    ("first", "second", "is_refused"),
    [([None, 3], [], True), ([None, 3], [3], True), ([None, 3], [None, 3], False), ([], [], False)],
)
def test_batching_needs_a_row_in_every_input(tmp_path, first, second, is_refused):
    g = Graph()
    g.placeholder("a", first), g.placeholder("b", second)
    report = served(tmp_path, meta_graph(g, serving_default=({"a": "a:0", "b": "b:0"}, {"y": "a:0"})))
    assert findings(report) == [("warning", "unbatched-input", "serving_default")] * is_refused


@pytest.mark.parametrize(
    ("op", "release", "is_linked"),
    [("CaseFoldUTF8", None, True), ("SimpleMLCreateModelResource", None, True), ("SimpleMLModelTrainer", None, False),
     ("SimpleMLCreateModelResource", "2.8", False), ("Addons>Resampler", None, False)],
)  # fmt: skip
def test_a_server_links_some_libraries(tmp_path, op, release, is_linked):
    meta = relu()
    meta.graph_def.node.add(name="custom", op=op, input=["text"] * (op == "CaseFoldUTF8"))
    meta.graph_def.node.add(name="text", op="Placeholder").attr["dtype"].type = dtypes.STRING.number
    assert (("error", "unknown-op", "custom") not in findings(served(tmp_path, meta, tf_version=release))) == is_linked
