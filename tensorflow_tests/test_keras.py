import subprocess
import sys

import keras
import pytest
import tensorflow as tf
import tf_keras

from shapelint import UsageError, analyze, diff
from shapelint.testing import assert_runs


@pytest.fixture(params=[keras, tf_keras], ids=["keras", "tf_keras"])
def k(request):
    return request.param


def convnet(k):
    return k.Sequential(
        [
            k.Input((28, 28, 1), name="image"),
            k.layers.Conv2D(8, 3, strides=2, padding="same"),
            k.layers.BatchNormalization(),
            k.layers.Flatten(),
            k.layers.Dense(10, name="logits"),
        ]
    )


def recurrent(k):
    class Recurrent(k.Model):
        def __init__(self):
            super().__init__()
            self.cell = k.layers.Dense(4)

        @(tf.function if k is keras else lambda call: call)
        def call(self, x):
            state = tf.zeros([tf.shape(x)[0], 4])
            for step in tf.range(tf.shape(x)[1]):
                state += self.cell(x[:, step])
            return state

    return Recurrent()


def test_a_convnet_has_exact_shapes(k):
    image = k.Input((None, None, 3), name="image")
    model = k.Model(image, k.layers.Conv2D(7, 3, strides=2, padding="same", name="maps")(image))
    report = assert_runs(model, inputs={"image": ["n", "h", "w", 3]})
    assert list(report.inputs) == ["image:0"]
    assert str(report["maps"]) == "float32[n, (h + 1) // 2, (w + 1) // 2, 7]"


def test_a_fault_in_a_built_in_layer_names_the_line_that_made_it(k, code_at):
    fault = analyze(lambda: convnet(k), inputs={"image": [1, 32, 32, 1]}).diagnostics[0]
    assert code_at(fault) == "k.layers.Flatten(),"
    assert any(side.origin.source and "Conv2D(8" in code_at(side.origin) for side in fault.sides)


def test_so_does_one_in_an_operator(k, code_at):
    def build():
        a, b = k.Input((None,), name="a"), k.Input((None,), name="b")
        total = a + b
        return k.Model([a, b], total)

    (fault,) = analyze(build, feeds={"a": [1, 2], "b": [1, 3]}).diagnostics
    assert code_at(fault) == "total = a + b"


def test_a_request_must_fit_the_declared_input_but_for_its_batch(k):
    (fault,) = analyze(convnet(k), feeds={"image": [1, 224, 224, 1]}).diagnostics
    assert fault.message == "'image' is fed [1, 224, 224, 1], but the graph takes [?, 28, 28, 1]"
    model = k.Sequential([k.layers.Dense(3, name="out")])
    model(tf.zeros([2, 4]))
    assert assert_runs(model, feeds={"*": [5, 4]})["out"].shape.static == model(tf.zeros([5, 4])).shape


def test_several_inputs_and_outputs_have_their_names(k):
    ids, extra = k.Input((None,), dtype="int32", name="ids"), k.Input((None,), name="extra")
    states = k.layers.LSTM(5, return_sequences=True)(k.layers.Embedding(100, 8)(ids))
    model = k.Model([ids, extra], {"states": states, "doubled": extra * 2})
    signature = assert_runs(model, inputs={"*": ["b", "s"]}).signatures["serving_default"]
    assert set(signature.inputs) == {"ids", "extra"}
    assert str(signature.outputs["states"]) == "float32[b, s, 5]"
    assert str(signature.outputs["doubled"]) == "float32[b, s]"


def test_a_subclass_with_a_loop(k, code_at):
    model = recurrent(k)
    with pytest.raises(UsageError, match="is not built: call it once"):
        analyze(model)
    model(tf.zeros([2, 5, 6]))
    assert str(assert_runs(model)["output_0"]) == "float32[x_0, 4]"
    assert str(assert_runs(model, feeds={"x": [3, 9, 6]})["output_0"]) == "float32[3, 4]"
    (fault,) = analyze(model, feeds={"x": [3, 9, 7]}).diagnostics
    assert code_at(fault) == "state += self.cell(x[:, step])"


def test_a_subclass_that_needs_static_sizes_is_traced_for_the_given_ones(k):
    class Unrolled(k.Model):
        def call(self, x):
            return tf.concat([x[:, step] for step in range(x.shape[1])], 1)

    model = Unrolled()
    model(tf.zeros([2, 5, 3]))
    assert str(assert_runs(model, inputs={"x": ["n", 7, 3]})["output_0"]) == "float32[n, 21]"


def test_a_training_step(k, code_at):
    model, optimizer = convnet(k), k.optimizers.Adam()

    @tf.function(input_signature=[tf.TensorSpec([None, 28, 28, 1]), tf.TensorSpec([None], tf.int32)])
    def step(images, labels):
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, model(images, training=True))
        optimizer.apply_gradients(zip(tape.gradient(losses, model.trainable_variables), model.trainable_variables))
        return {"losses": losses}

    report = assert_runs(step, inputs={"images": ["n", 28, 28, 1], "labels": ["n"]})
    assert list(report.inputs) == ["images:0", "labels:0"]
    assert str(report["losses"]) == "float32[n]"
    (fault,) = analyze(step, feeds={"images": [8, 28, 28, 1], "labels": [4]}).diagnostics
    assert code_at(fault).startswith("losses = ")


def test_the_command_line_names_the_layers_of_a_module_level_model(tmp_path):
    (tmp_path / "net.py").write_text(
        "import keras\n"
        "image = keras.Input((28, 28, 1), name='image')\n"
        "flat = keras.layers.Flatten()(image)\n"
        "model = keras.Model(image, keras.layers.Dense(10)(flat))\n"
    )
    line = [sys.executable, "-m", "shapelint", "check", "--python", "net:model", "--input", "image=1,32,32,1"]
    process = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 1
    assert "3 | flat = keras.layers.Flatten()(image)" in process.stdout


def built_on(example, call):
    model = type("Subclass", (keras.Model,), {"call": lambda self, x: call(x)})()
    model(tf.constant(example))
    return model


def test_a_subclass_is_traced_for_a_dtype_that_its_code_takes():
    on_ids = built_on([[1, 2]], lambda x: tf.gather(tf.ones([5, 3]), x))
    assert str(assert_runs(on_ids).inputs["x:0"]) == "int32[x_0, 2]"
    on_words = built_on([["a", "b"]], keras.layers.StringLookup(vocabulary=["a"]))
    assert str(assert_runs(on_words).inputs["x:0"]) == "string[x_0, 2]"
    on_floats = built_on([[1.0, 2.0]], tf.abs)
    assert str(assert_runs(on_floats).inputs["x:0"]) == "float32[x_0, 2]"


def dtypes_of(model):
    return {name: str(each.dtype) for name, each in assert_runs(model).contracts["serving_default"].inputs.items()}


@pytest.mark.parametrize("wrap", [lambda call: call, tf.function])
def test_a_subclass_that_only_casts_an_input_to_ids_takes_integers(wrap):
    embedding = keras.layers.Embedding(10, 3, mask_zero=True)
    assert dtypes_of(built_on([[1, 2]], wrap(lambda x: embedding(x[:, 1:])))) == {"x": "int32"}


@pytest.mark.parametrize(
    "call",
    [lambda x: tf.cast(x * 10, tf.int32), lambda x: (tf.cast(x, tf.int32), x), lambda x: tf.not_equal(x, 0)],
)
def test_a_subclass_that_uses_an_input_as_floats_takes_floats(call):
    assert dtypes_of(built_on([[0.1, 0.2]], call)) == {"x": "float32"}


def test_each_input_of_a_subclass_has_its_own_dtype():
    embedding = keras.layers.Embedding(10, 3)
    model = type("Subclass", (keras.Model,), {"call": lambda self, x: embedding(x["words"]) * x["scale"]})()
    model({"words": tf.constant([[1]]), "scale": tf.ones([1, 1, 3])})
    assert dtypes_of(model) == {"words": "int32", "scale": "float32"}


def test_a_subclass_that_was_built_on_a_symbolic_input_has_its_dtype():
    model = type("Subclass", (keras.Model,), {"call": lambda self, x: x * 2})()
    model(keras.Input([2], dtype="int64"))
    assert dtypes_of(model) == {"x": "int64"}


def test_a_subclass_is_traced_for_the_dtype_that_it_is_fed():
    model = built_on([[1, 2]], lambda x: tf.gather(tf.ones([5, 3]), tf.cast(x, tf.int32)))
    assert str(assert_runs(model, feeds={"x": tf.constant([[1, 4]], tf.int64)}).inputs["x:0"]) == "int64[1, 2]"
    (fault,) = analyze(model, feeds={"x": tf.constant([[1, 5]])}).diagnostics
    assert "out of range" in fault.message


def test_a_subclass_is_compared_at_the_dtype_of_its_export(tmp_path):
    model = built_on([[1, 2]], lambda x: x * 2)
    model.export(str(tmp_path), input_signature=[tf.TensorSpec([None, 2], tf.int64)], verbose=False)
    assert diff(tmp_path, model).changes == ()
