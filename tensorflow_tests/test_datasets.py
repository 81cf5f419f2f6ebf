import pytest
import tensorflow as tf

from shapelint import analyze
from shapelint.testing import assert_runs


def pipeline(batch):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), -1)
    scale = tf.Variable(2.0)

    def prepare(pixels, names):
        images = tf.reshape(pixels, [batch, 28, 28, 1])
        return {"image": images * scale, "label": table.lookup(names)}

    rows = tf.data.Dataset.from_tensor_slices((tf.zeros([100, 784]), ["a"] * 100))
    return rows.shuffle(8).batch(10).map(prepare).prefetch(1)


def test_the_outputs_are_an_element():
    report = assert_runs(pipeline(10))
    assert not report.inputs
    assert {name: str(each) for name, each in report.outputs.items()} == {
        "image:0": "float32[10, 28, 28, 1]",
        "label:0": "int32[10]",
    }


def test_a_fault_in_a_function_names_its_line(code_at):
    (fault,) = analyze(pipeline(32)).diagnostics
    assert code_at(fault) == "images = tf.reshape(pixels, [batch, 28, 28, 1])"


def test_a_generator_is_not_run():
    spec = tf.TensorSpec([3], tf.int32)
    data = tf.data.Dataset.from_generator(lambda: pytest.fail("the generator ran"), output_signature=spec)
    report = analyze(data.batch(4, drop_remainder=True))
    assert not report.diagnostics
    assert str(report["output_0"]) == "int32[4, 3]"


def test_a_python_function_keeps_a_valid_device():
    data = tf.data.Dataset.range(4).map(lambda x: tf.ensure_shape(tf.py_function(abs, [x], tf.int64), []))
    report = analyze(data.batch(2, drop_remainder=True), device="CPU")
    assert not report.diagnostics
    assert str(report["output_0"]) == "int64[2]"


def test_a_function_may_capture_an_iterator():
    batches = iter(pipeline(10))
    assert list(assert_runs(tf.function(lambda: next(batches)["image"]))["output_0"].shape) == [10, 28, 28, 1]
