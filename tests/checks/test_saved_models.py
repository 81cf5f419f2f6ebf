"""What stops TensorFlow's loaders and TF Serving. The loaders' verdicts are those of TensorFlow 2.22."""

import gzip
import os

import pytest

import shapelint
from shapelint.formats.annotate import Annotator
from shapelint.formats.checkpoint import find_prefix
from shapelint.proto import message_class
from shapelint.types import dtypes
from tests.checks.models import block, meta_graph, save, saved_model, shape_proto, table, write_checkpoint
from tests.graphs import Graph, findings

POINTER = "version https://git-lfs.github.com/spec/v1\n"


def served(g, output="y", tags=("serve",)):
    return meta_graph(g, tags, serving_default=({"x": "x:0"}, {"y": f"{output}:0"}))


def simple(tags=("serve",)):
    g = Graph()
    g.op("Relu", g.placeholder("x", [None, 3]), name="y")
    return served(g, tags=tags)


def check(*metas, **options):
    return findings(shapelint.analyze(saved_model(*metas), **options))


def tf2_export(restores):
    """A variable that a signature reads, and the restore op may assign, each through a call."""
    g = Graph()
    variable = g.op("VarHandleOp", dtype="float32", shape=[3], shared_name="w", name="w")
    inner, outer, restore = (g.function(name, "resource") for name in ("inner", "outer", "restore"))
    inner.returns(inner.op("ReadVariableOp", inner.args[0], dtype="float32"))
    outer.returns(*outer.op("StatefulPartitionedCall", outer.args, f=inner, Tout=["float32"]))
    if restores:
        restore.op("AssignVariableOp", restore.args[0], restore.const([1.0, 2.0, 3.0]))
    g.placeholder("x")
    g.op("StatefulPartitionedCall", [variable], f=outer, Tout=["float32"], name="y")
    g.op("StatefulPartitionedCall", [variable], f=restore, Tout=[], name="load")
    meta = served(g)
    meta.saver_def.restore_op_name = "load"
    meta.object_graph_def.nodes.add().function.concrete_functions.append("outer")
    return meta


def test_a_variable_is_followed_into_calls():
    assert check(tf2_export(restores=True), runtime="serving") == []
    assert check(tf2_export(restores=False)) == [("warning", "checkpoint-mismatch", "w")]
    assert check(tf2_export(restores=False), runtime="serving") == [("error", "checkpoint-mismatch", "w")]


def test_only_python_makes_up_for_a_missing_saver():
    meta = tf2_export(restores=True)
    meta.ClearField("saver_def")
    assert check(meta) == [("warning", "checkpoint-mismatch", "w")]
    meta.ClearField("object_graph_def")
    assert check(meta) == []
    assert check(meta, runtime="serving") == [("error", "checkpoint-mismatch", "w")]


def test_the_object_graph_must_find_its_functions():
    meta = tf2_export(restores=True)
    meta.object_graph_def.nodes.add().bare_concrete_function.concrete_function_name = "gone"
    assert check(meta) == [("error", "missing-function", None)]
    assert check(meta, runtime="serving") == [("warning", "missing-function", None)]


def with_vocabulary(path=None, asset=None):
    g = Graph()
    file = g.placeholder("path", [], "string") if path is None else g.const(path, name="path")
    words = g.op("HashTableV2", key_dtype="string", value_dtype="int64")
    g.op("InitializeTableFromTextFileV2", words, file, key_index=-2, value_index=-1, name="fill")
    g.op("LookupTableFindV2", words, g.placeholder("x", [None], "string"), g.const(0, "int64"), name="y")
    meta = served(g)
    meta.collection_def["saved_model_main_op"].node_list.value.append("fill")
    if asset:
        meta.asset_file_def.add(filename="words.txt", tensor_info={"name": asset})
    return meta


@pytest.mark.parametrize(
    ("path", "asset", "expected"),
    [
        (None, "path:0", []),
        ("/train/words.txt", "path:0", []),
        ("gs://bucket/words.txt", None, []),
        ("/train/words.txt", None, [("warning", "missing-file", "path")]),
        (None, None, [("error", "unfed-input", "path")]),
        (None, "gone:0", [("warning", "missing-input", None)]),
    ],
)
def test_where_a_table_gets_its_file(path, asset, expected):
    assert check(with_vocabulary(path, asset)) == expected


def test_a_model_has_one_main_op():
    meta = with_vocabulary(asset="path:0")
    meta.collection_def["legacy_init_op"].node_list.value.append("fill")
    assert check(meta) == []
    meta.collection_def["saved_model_main_op"].node_list.value.append("fill")
    assert check(meta) == [("error", "signature-mismatch", None)]


@pytest.mark.parametrize(
    ("encode", "severity"),
    [
        (lambda model: str(model).encode(), "error"),
        (lambda model: gzip.compress(model.SerializeToString()), "error"),
        (lambda model: model.meta_graphs[0].graph_def.SerializeToString(), "warning"),
    ],
)
def test_saved_model_pb_must_hold_what_its_name_says(tmp_path, encode, severity):
    (tmp_path / "saved_model.pb").write_bytes(encode(saved_model(simple())))
    assert findings(shapelint.analyze(tmp_path)) == [(severity, "damaged-file", None)]


def test_a_pointer_as_the_debug_file(tmp_path):
    (save(tmp_path, simple()) / "debug").mkdir()
    (tmp_path / "debug" / "saved_model_debug_info.pb").write_text(POINTER)
    assert findings(shapelint.analyze(tmp_path)) == [("warning", "missing-file", None)]


def test_a_server_needs_a_tag_and_a_signature():
    refused = [("error", "not-servable", None)]
    assert check(simple(), simple(["train"]), runtime="serving") == []
    assert check(simple(["train"])) == []
    assert check(simple(["train"]), runtime="serving") == refused
    assert check(simple(["serve", "gpu"]), runtime="serving") == [("warning", "not-servable", None)]
    unsigned = simple()
    unsigned.ClearField("signature_def")
    assert check(unsigned, runtime="serving") == refused
    assert findings(shapelint.analyze(unsigned.graph_def, runtime="serving")) == refused


@pytest.mark.parametrize(
    ("make", "is_batched"),
    [
        (lambda g, x: g.op("Reshape", x, g.const([-1, 3, 1]), name="y"), True),
        (lambda g, x: g.op("Reshape", x, g.const([-1]), name="y"), False),
        (lambda g, x: g.op("Sum", x, g.const(0), name="y"), False),
        (lambda g, x: g.op("L2Loss", x, name="y"), False),
        (lambda g, x: g.op("Where", x, name="y"), False),
    ],
)
def test_a_batching_server_splits_each_output(make, is_batched):
    g = Graph()
    make(g, g.placeholder("x", [None, 3]))
    expected = [] if is_batched else [("warning", "unbatched-output", "serving_default")]
    assert check(served(g), runtime="serving") == expected
    assert check(served(g)) == []


def restoring(spec=""):
    g = Graph()
    variable = g.op("VarHandleOp", dtype="float32", shape=[2 if spec else 6], name="w")
    prefix = g.placeholder("prefix", [], "string")
    (value,) = g.op("RestoreV2", prefix, g.const(["w"]), g.const([spec]), dtypes=["float32"])
    g.op("AssignVariableOp", variable, value, name="load")
    meta = meta_graph(g)
    meta.saver_def.restore_op_name = "load"
    return meta


@pytest.mark.parametrize(("spec", "is_stored"), [("6 0,2", True), ("6 2,2", True), ("6 3,2", False), ("", False)])
def test_every_slice_that_is_read_must_be_stored(tmp_path, spec, is_stored):
    slices = [{"extent": [{"start": 0, "length": 3}]}, {"extent": [{"start": 3, "length": 1}]}]
    entry = message_class("BundleEntryProto")(dtype=1, shape=shape_proto([6]), slices=slices)
    header = message_class("BundleHeaderProto")(num_shards=1)
    (tmp_path / "c.index").write_bytes(
        table(block([(b"", header.SerializeToString()), (b"w", entry.SerializeToString())]))
    )
    found = findings(shapelint.analyze(restoring(spec), checkpoint=tmp_path / "c"))
    assert found == ([] if is_stored else [("error", "checkpoint-mismatch", "w")])


@pytest.fixture
def snapshot(tmp_path):
    """A model whose checkpoint does not fit it, and whose files are links into a store."""
    folder, store = tmp_path / "snapshots" / "main", tmp_path / "blobs"
    folder.mkdir(parents=True)
    store.mkdir()
    write_checkpoint(save(folder, restoring()) / "variables" / "variables", {"w": ("float32", [5])})
    for number, file in enumerate([path for path in folder.rglob("*") if path.is_file()]):
        blob = file.rename(store / str(number))
        try:
            file.symlink_to(os.path.relpath(blob, file.parent))
        except OSError:
            pytest.skip("no symbolic links here")
    return folder


def test_links_to_a_models_own_files_are_followed(snapshot):
    assert findings(shapelint.analyze(snapshot)) == [("error", "checkpoint-mismatch", "w")]


def test_a_copy_has_the_models_own_files_and_no_others(snapshot, tmp_path):
    (tmp_path / "private").write_text("secret")
    (snapshot / "notes").symlink_to("../../private")
    Annotator(snapshot).write(tmp_path / "copy", {})
    assert [path.name for path in (tmp_path / "copy").rglob("*") if path.is_symlink()] == ["notes"]
    assert (tmp_path / "copy" / "notes").samefile(tmp_path / "private")
    assert findings(shapelint.analyze(tmp_path / "copy")) == [("error", "checkpoint-mismatch", "w")]


@pytest.mark.parametrize(
    ("spelt", "found"),
    [
        (r"caf\303\251-1", "café-1"),
        ("best/ckpt-1", "best/ckpt-1"),
        ("/old/run/best/ckpt-1", "best/ckpt-1"),
        (r"C:\\run\\ckpt-1", "ckpt-1"),
        ("../ckpt-1", "ckpt-1"),
    ],
)
def test_the_state_file_names_the_latest_checkpoint(tmp_path, spelt, found):
    run = tmp_path.resolve() / "run"
    for prefix in (run / "ckpt-1", run / "café-1", run / "best" / "ckpt-1", tmp_path / "ckpt-1"):
        write_checkpoint(prefix, {})
    (run / "checkpoint").write_text(f'model_checkpoint_path: "{spelt}"\nall_model_checkpoint_paths: "other"\n')
    assert find_prefix(run) == run / found


def test_callbacks_of_an_input_pipeline_are_one_warning(tmp_path):
    g = Graph()
    queue = g.op("FIFOQueueV2", component_types=["float32"])
    for index in range(3):
        example = g.op("PyFunc", [], token=f"pyfunc_{index}", Tout=["float32"], name=f"read{index}")
        g.op("QueueEnqueueV2", queue, example)
    g.op("Relu", *g.op("QueueDequeueV2", queue, component_types=["float32"]))
    (tmp_path / "model.meta").write_bytes(meta_graph(g, ()).SerializeToString())
    assert findings(shapelint.analyze(tmp_path / "model.meta")) == [("warning", "python-callback", "read0")]


@pytest.mark.parametrize(
    ("device", "is_there"), [("/replica:0/task:0", True), ("/replica:3", False), ("/task:10", False)]
)
def test_one_machine_is_one_replica(device, is_there):
    g = Graph()
    g.const(1, device=device, name="c")
    assert findings(g.analyze(device="CPU")) == ([] if is_there else [("error", "unavailable-device", "c")])


@pytest.mark.parametrize(
    ("dtype", "content"), [("complex64", bytes(16)), ("qint32", bytes(8)), ("int4", bytes(2)), ("string", b"\1\2abc")]
)
def test_packed_content_has_the_size_that_its_dtype_needs(dtype, content):
    def holding(packed):
        g = Graph()
        number = dtypes.named(dtype).number
        tensor = message_class("TensorProto")(dtype=number, tensor_shape=shape_proto([2]), tensor_content=packed)
        g.op("Const", dtype=dtype, value=tensor, name="c")
        return findings(g.analyze())

    assert holding(content) == []
    assert holding(content[:-1]) == [("error", "invalid-attr", "c")]


def test_an_argument_needs_a_dtype():
    meta = simple()
    meta.graph_def.library.function.add(signature={"name": "f", "input_arg": [{"name": "a"}]})
    assert check(meta) == [("error", "function-mismatch", None)]
