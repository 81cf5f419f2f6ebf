import collections
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow import TensorSpec

from shapelint import UsageError, analyze
from shapelint.testing import assert_runs

KERNEL = tf.Variable(tf.zeros([1568, 10]), name="kernel")
TABLE = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), -1)


def types(tensors):
    return {name: str(tensor) for name, tensor in tensors.items()}


def traced(function, *specs, **options):
    return tf.function(function, input_signature=specs, **options)


def classify(image):
    flat = tf.reshape(image, [tf.shape(image)[0], -1])
    return {"logits": tf.matmul(flat, KERNEL)}


CLASSIFY = traced(classify, TensorSpec([None, None, None, 8]))


@pytest.mark.parametrize("source", [CLASSIFY, CLASSIFY.get_concrete_function(), CLASSIFY.get_concrete_function().graph])
def test_a_captured_variable_has_its_shape_and_is_no_input(source, code_at):
    report = assert_runs(source, inputs={"image": ["batch", 14, 14, 8]})
    assert types(report.inputs) == {"image:0": "float32[batch, 14, 14, 8]"}
    assert types(report.outputs) == {"logits:0": "float32[batch, 10]"}

    (fault,) = analyze(source, inputs={"image": ["batch", 16, 16, 8]}).diagnostics
    assert fault.message == "inner sizes differ: 2048 against 1568"
    assert "tf.matmul(flat, KERNEL)" in code_at(fault)
    assert fault.sides[1].origin.node == "kernel"


def test_weights_are_not_read(monkeypatch):
    weights = tf.zeros([2000, 3])
    function = traced(lambda x: x @ KERNEL @ weights[:10], TensorSpec([4, 1568])).get_concrete_function()
    for kind in (type(weights), type(KERNEL)):
        monkeypatch.setattr(kind, "numpy", lambda _: pytest.fail("a weight was copied"))
    assert str(assert_runs(function)["output_0"]) == "float32[4, 3]"


def test_a_small_captured_tensor_keeps_its_value():
    sizes = tf.range(200)  # too large for TensorFlow to put in the graph
    report = assert_runs(traced(lambda n: tf.zeros(sizes[n : n + 2]), TensorSpec([], tf.int32)))
    assert any(tensor.value == tuple(range(200)) for tensor in report.tensors.values())


def test_tables_keep_their_types_and_count_as_filled():
    vectors = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, [0.0, 0.0, 0.0])
    report = analyze(traced(lambda words: (TABLE.lookup(words), vectors.lookup(words)), TensorSpec([None], tf.string)))
    assert types(report.outputs) == {"output_0:0": "int32[words_0]", "output_1:0": "float32[words_0, 3]"}
    assert not report.diagnostics


def test_structures_have_the_users_names():
    pair = collections.namedtuple("pair", "second first")

    def function(features, labels, scale, rows, weight, *, mask):
        return {"pair": pair(features["z"], features["age"]), "none": None, "w": weight * scale}

    features = {"z": TensorSpec([1]), "age": TensorSpec([2]), "x": TensorSpec([3], name="Mine")}
    concrete = tf.function(function).get_concrete_function(
        features, {"z": TensorSpec([4])}, 2.0, tf.RaggedTensorSpec([5, None]), KERNEL, mask=TensorSpec([7])
    )
    signature = assert_runs(concrete).signatures["serving_default"]
    assert {name: tensor.shape[0] for name, tensor in signature.inputs.items() if name != "rows.0"} == {
        "features/z": 1, "age": 2, "Mine": 3, "labels/z": 4, "rows.1": 6, "mask": 7,
    }  # fmt: skip
    assert types(signature.outputs) == {
        "pair/second": "float32[1]",
        "pair/first": "float32[2]",
        "w": "float32[1568, 10]",
    }


def test_only_results_and_side_effects_count(code_at):
    total = tf.Variable(tf.zeros([3]))

    def function(x):
        tf.reshape(x, [7])
        total.assign_add(x)

    assert not analyze(traced(function, TensorSpec([None])), inputs={"x": [3]}).diagnostics
    (fault,) = analyze(traced(function, TensorSpec([None])), inputs={"x": [7]}).diagnostics
    assert code_at(fault) == "total.assign_add(x)"
    (contract,) = analyze(traced(function, TensorSpec([None]))).contracts.values()
    assert (contract.inputs["x"].shape, contract.unproved) == ((3,), ())


@pytest.mark.parametrize("jit_compile", [False, True])
def test_lines_lead_through_calls_and_loops(jit_compile, code_at):
    @tf.function
    def cell(state, x):
        return state + x

    def unroll(xs):
        state = tf.zeros([4])
        for step in tf.range(3):
            state = cell(state, xs[step])
        return state

    (fault,) = analyze(traced(unroll, TensorSpec([3, None]), jit_compile=jit_compile), feeds={"xs": [3, 5]}).diagnostics
    assert code_at(fault) == "return state + x"
    assert list(map(code_at, fault.call_path[-2:])) == ["for step in tf.range(3):", "state = cell(state, xs[step])"]
    assert (fault.call_path[0].op == "StatefulPartitionedCall") == jit_compile


class Lookup(tf.Module):
    def __init__(self):
        self.kernel, self.table = KERNEL, TABLE

    @tf.function(input_signature=[TensorSpec([None, None])])
    def __call__(self, x):
        return x @ self.kernel

    @tf.function(input_signature=[TensorSpec([None], tf.string)])
    def ids(self, words):
        return {"ids": self.table.lookup(words)}

    @tf.function
    def helper(self, x):
        return x


def test_a_module_by_its_signatures():
    report = assert_runs(Lookup(), inputs={"x": ["n", 1568]})
    assert {key: types(each.outputs) for key, each in report.signatures.items()} == {
        "__call__": {"output_0": "float32[n, 10]"},
        "ids": {"ids": "int32[words_0]"},
    }


def test_a_loaded_model_by_its_signatures(tmp_path):
    module = Lookup()
    tf.saved_model.save(module, tmp_path, signatures={"dense": module.__call__, "ids": module.ids})
    loaded = tf.saved_model.load(tmp_path)
    assert types(assert_runs(loaded, signature="ids").signatures["ids"].outputs) == {"ids": "int32[words_0]"}
    (fault,) = analyze(loaded, feeds={"x": [1, 2048]}).diagnostics
    assert fault.message == "inner sizes differ: 2048 against 1568"


@pytest.mark.parametrize("as_text", [False, True])
def test_a_graph_and_its_export_have_lines(as_text, tmp_path, code_at):
    path = str(tmp_path / "model.meta")
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, None], name="x")
        tf.matmul(x, tf.zeros([3, 4]))
        tf.compat.v1.train.export_meta_graph(path, as_text=as_text, save_debug_info=True)
    for source in (graph, path):
        (fault,) = analyze(source, feeds={"x": [2, 5]}).diagnostics
        assert code_at(fault) == "tf.matmul(x, tf.zeros([3, 4]))"


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (tf.function(classify), "give it an input_signature"),
        (Lookup().helper, "give it an input_signature"),
        (classify, "pass a tf.function with an input_signature"),
        (tf.Module(), "the module has no signature"),
        (KERNEL, "has no graph: pass a tf.function"),
        (
            traced(classify, TensorSpec([1, 16, 16, 8])),
            r"traced at .*test_functions.py:\d+: ValueError: .*2048 and 1568",
        ),
    ],
)
def test_what_cannot_be_traced_is_told_what_to_pass(source, advice):
    with pytest.raises(UsageError, match=advice):
        analyze(source)


def test_files_are_checked_without_importing_tensorflow():
    code = "import shapelint, sys; print(shapelint.analyze(sys.argv[1])); assert 'tensorflow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, "docs/examples/classifier.pbtxt"], check=True)


def test_the_manuals_examples(tmp_path):
    page = Path("docs/python.md").read_text("utf-8")
    code = "\n".join(re.findall(r"^```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    (tmp_path / "example.py").write_text(code)
    printed = subprocess.run([sys.executable, tmp_path / "example.py"], check=True, capture_output=True, text=True)
    assert printed.stdout.splitlines() == re.findall(r"^print\(.*\) +# (.*)$", code, re.MULTILINE)
