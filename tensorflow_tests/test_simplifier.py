"""What the example in the docs writes gives the original's results."""

import runpy
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from shapelint import ShapeRefiner

simplify = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "examples" / "simplifier.py"))["simplify"]
IMAGES = tf.random.stateless_normal([3, 16, 16, 4], [1, 2]).numpy()
SPEC = tf.TensorSpec([None, 16, 16, 4], name="x")


def run(graph_def, fetch, feed="x:0"):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(fetch, {feed: IMAGES})


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-4)


def test_a_large_frozen_convnet(tmp_path):
    layers = tf_keras.layers
    conv = layers.Conv2D(64, 3, activation="relu", bias_initializer="normal")
    model = tf_keras.Sequential([conv, layers.Reshape([14, 14, 64]), layers.Flatten(), layers.Dense(128)])
    frozen = convert_variables_to_constants_v2(tf.function(model).get_concrete_function(SPEC))
    path = tmp_path / "frozen.pb"
    assert path.write_bytes(frozen.graph.as_graph_def().SerializeToString()) > 6_000_000
    refiner = ShapeRefiner(path)
    assert simplify(refiner) == {"fused": 1, "removed": 1}
    refiner.save(path)
    assert_close(run(tf.compat.v1.GraphDef.FromString(path.read_bytes()), "Identity:0"), model(IMAGES))


class Repeated(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(tf.random.stateless_normal([3, 3, 4, 4], [3, 4], stddev=0.2))
        self.bias = tf.Variable([0.1, -0.2, 0.3, 0.0])

    @tf.function(input_signature=[SPEC])
    def serve(self, x):
        for _ in tf.range(3):
            y = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, self.kernel, 1, "SAME"), self.bias))
            x = tf.reshape(y, tf.shape(x))
        return self.scaled(x)

    @tf.function(input_signature=[tf.TensorSpec([None] * 4)])
    def scaled(self, x):
        return x / tf.cast(tf.shape(x)[1], tf.float32)


def test_a_saved_model_with_a_loop_and_an_exported_function(tmp_path):
    module = Repeated()
    tf.saved_model.save(module, tmp_path / "old", signatures=module.serve)
    refiner = ShapeRefiner(tmp_path / "old")
    counts = simplify(refiner)
    assert (counts["fused"], counts["removed"]) == (1, 1)
    refiner.save(tmp_path / "new")
    loaded = tf.saved_model.load(tmp_path / "new")
    assert_close(loaded.signatures["serving_default"](x=IMAGES)["output_0"], module.serve(IMAGES))
    assert_close(loaded.scaled(IMAGES[:, :5]), IMAGES[:, :5] / 5)


def test_a_live_graph_with_dataflow_control_flow():
    tf.compat.v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            x = tf.compat.v1.placeholder(tf.float32, SPEC.shape, "x")

            def step(i, y):
                width = tf.cast(tf.shape(y * 2)[2], tf.float32)
                return i + 1, tf.cond(i > 0, lambda: tf.reshape(y, tf.shape(y)) + width, lambda: -y)

            tf.identity(tf.while_loop(lambda i, _: i < 3, step, [0, x])[1], "y")
    finally:
        tf.compat.v1.enable_control_flow_v2()
    refiner = ShapeRefiner(graph)
    assert simplify(refiner) == {"folded": 1, "removed": 1}
    assert_close(run(tf.compat.v1.GraphDef.FromString(refiner.serialize()), "y:0"), 32 - IMAGES)


def test_a_live_function_is_written_as_a_meta_graph():
    weights = tf.constant(IMAGES)  # a capture, which is too large for the analysis to read
    refiner = ShapeRefiner(tf.function(lambda x: x + weights, input_signature=[SPEC]))
    meta = tf.compat.v1.MetaGraphDef.FromString(refiner.serialize())
    assert_close(run(meta.graph_def, meta.signature_def["serving_default"].outputs["output_0"].name), 2 * IMAGES)
