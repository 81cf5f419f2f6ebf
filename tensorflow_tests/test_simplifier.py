"""What the passes and the simplifier write gives the original's results, to both loaders."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from tensorflow.python.distribute.sharded_variable import ShardedVariable

from shapelint import ShapeRefiner, UsageError, analyze
from shapelint.simplify import simplify

v1 = tf.compat.v1
IMAGES = tf.random.stateless_normal([3, 8, 8, 4], [1, 2]).numpy()
SERIES = IMAGES[:, :5, 0]
IDS = np.arange(15, dtype=np.int32).reshape(3, 5) % 7


def in_session(path, x, runs=1):
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.load(session, ["serve"], str(path)).signature_def["serving_default"]
        (fed,), (fetched,) = signature.inputs.values(), signature.outputs.values()
        return [session.run(fetched.name, {fed.name: x}) for _ in range(runs)][-1]


def when_loaded(path, x, runs=1):
    loaded = tf.saved_model.load(path)
    function = loaded.signatures["serving_default"]
    (key,) = function.structured_input_signature[1]
    return [next(iter(function(**{key: tf.constant(x)}).values())) for _ in range(runs)][-1]


def assert_both_give(path, x, expected, runs=1):
    for loader in (in_session, when_loaded):
        np.testing.assert_allclose(loader(path, x, runs), expected, rtol=1e-4, atol=1e-4)
    # A mean over masked steps is NaN for a row of padding, in the original too.
    assert {each.code.value for each in analyze(path).diagnostics} <= {"not-finite"}


def ops(refiner):
    return [body.op(name) for body in (refiner, *map(refiner.function, refiner.functions)) for name in body]


def simplified(source, target, **options):
    refiner = ShapeRefiner(source)
    simplify(refiner, **options)
    refiner.save(target)
    return refiner


def attention(layers, x):
    return layers.LayerNormalization()(layers.MultiHeadAttention(2, 2)(x, x) + x)


def chain(*makers):
    def apply(layers, x):
        for make in makers:
            x = make(layers)(x)
        return x

    return apply


MODELS = {
    "dense": (SERIES, chain(lambda k: k.Dense(3), lambda k: k.Dropout(0.5), lambda k: k.Flatten())),
    "conv": (IMAGES, chain(lambda k: k.Conv2D(2, 3), lambda k: k.BatchNormalization(), lambda k: k.Reshape([-1]))),
    "transposed": (IMAGES, chain(lambda k: k.Conv2DTranspose(2, 2, 2), lambda k: k.UpSampling2D())),
    "embedding": (IDS, chain(lambda k: k.Embedding(7, 3, mask_zero=True), lambda k: k.GlobalAveragePooling1D())),
    "recurrent": (SERIES, chain(lambda k: k.SimpleRNN(2, return_sequences=True))),
    "attention": (SERIES, attention),
}


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras", "tf_keras"])
@pytest.mark.parametrize("name", MODELS)
def test_keras_models(name, library, tmp_path):
    x, build = MODELS[name]
    inputs = library.Input(x.shape[1:], dtype=x.dtype.name, name="x")
    model = library.Model(inputs, build(library.layers, inputs))
    (model.export if library is keras else model.save)(str(tmp_path / "old"))
    expected = model(x)
    simplified(tmp_path / "old", tmp_path / "plain")
    assert_both_give(tmp_path / "plain", x, expected)
    simplified(tmp_path / "old", tmp_path / "fixed", inputs={"x": x.shape}, freeze=True)
    assert_both_give(tmp_path / "fixed", x, expected)
    loaded = tf.saved_model.load(tmp_path / "fixed")
    assert loaded.signatures["serving_default"].structured_input_signature[1]["x"].shape == x.shape
    np.testing.assert_allclose((loaded.serve if library is keras else loaded)(x), expected, rtol=1e-4, atol=1e-4)


def test_a_copy_with_fixed_sizes_leaves_the_loaded_source_alone(tmp_path):
    """TensorFlow picks a GRU's implementation from the functions of all the models that it has loaded."""
    model = tf_keras.Sequential([tf_keras.Input([None, 4], name="x"), tf_keras.layers.GRU(2)])
    model.save(str(tmp_path / "old"))
    expected = model(SERIES)
    simplified(tmp_path / "old", tmp_path / "fixed", inputs={"x": [3, 2, 4]})
    fixed = tf.saved_model.load(tmp_path / "fixed")
    (short,) = fixed.signatures["serving_default"](x=SERIES[:, :2]).values()
    np.testing.assert_allclose(short, model(SERIES[:, :2]), rtol=1e-4)
    for _ in range(3):  # the choice depends on the order of the functions' generated names
        np.testing.assert_allclose(when_loaded(tmp_path / "old", SERIES), expected, rtol=1e-4)


@pytest.mark.parametrize("batch", [1, 4])
@pytest.mark.parametrize(
    "compute",
    [
        lambda x: tf.reshape(x, [tf.shape(x)[0], -1]),
        lambda x: tf.reduce_sum(x, 0) / x.shape[0],
        lambda x: (x, tf.zeros_like(x)),
        lambda x: tf.map_fn(tf.tanh, x),
    ],
)
def test_a_batch_that_tracing_baked_in_is_not_opened(compute, batch):
    traced = tf.function(compute, input_signature=[tf.TensorSpec([batch, 5, 8], name="x")])
    with pytest.raises(UsageError, match=f"the size {batch} may have been traced into the model"):
        ShapeRefiner(traced).resize_inputs({"x": [None, 5, 8]})


class Stateful(tf.Module):
    def __init__(self):
        self.scales = [tf.Variable(2.0), tf.Variable(3.0)]
        self.rows = tf.Variable(np.arange(14, dtype=np.float32).reshape(7, 2))
        self.words = tf.Variable(["a", "bcd"])
        self.calls = tf.Variable(0.0)
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1, 2], [5, 6]), 0)

    @tf.function(input_signature=[tf.TensorSpec([None, 5], tf.int32, "x")])
    def serve(self, x):
        scaled = tf.function(lambda y, scale: y * scale)
        y = tf.gather(self.rows, self.table.lookup(x))
        for step in tf.range(3):
            y = scaled(y, self.scales[0]) if step > 0 else scaled(y, self.scales[1])
            self.calls.assign_add(1.0)
        if tf.shape(x)[1] > 9:
            y = -y
        return y + self.calls + tf.cast(tf.strings.length(self.words[1]), tf.float32)


def test_freezing_goes_through_calls_and_loops_and_leaves_what_is_written(tmp_path):
    module = Stateful()
    tf.saved_model.save(module, tmp_path / "old", signatures=module.serve)
    refiner = simplified(tmp_path / "old", tmp_path / "new", freeze=True)
    assert ops(refiner).count("VarHandleOp") == 1
    assert "Neg" not in ops(refiner)
    assert_both_give(tmp_path / "new", IDS, [module.serve(IDS) for _ in range(2)][-1], runs=2)


def export_doubling(path, shape):
    module = tf.Module()
    module.serve = tf.function(lambda x: 2 * x, input_signature=[tf.TensorSpec(shape, name="x")])
    tf.saved_model.save(module, path, signatures=module.serve)
    return ShapeRefiner(path)


def test_an_opened_placeholder_is_open_for_every_loader(tmp_path):
    refiner = export_doubling(tmp_path / "old", [1, 5, 4])
    placeholder = refiner.node("serving_default_x")
    placeholder.attr["shape"].shape.dim[0].size = -1
    refiner.replace_node(placeholder)
    refiner.save(tmp_path / "new")
    assert_both_give(tmp_path / "new", SERIES, 2 * SERIES)
    loaded = tf.saved_model.load(tmp_path / "new")
    assert loaded.serve(SERIES).shape == SERIES.shape


def test_a_loop_that_was_traced_for_one_size_is_opened(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([1, 5, 4], name="x")])
    def serve(x):
        for step in tf.range(3):
            x = -x if step > 1 else tf.function(tf.tanh)(x)
        return x

    module = tf.Module()
    module.serve = serve
    tf.saved_model.save(module, tmp_path / "old", signatures=serve)
    simplified(tmp_path / "old", tmp_path / "new", inputs={"x": [None, 5, 4]})
    assert_both_give(tmp_path / "new", SERIES, -np.tanh(np.tanh(SERIES)))


def test_the_top_level_call_may_be_inlined_but_not_replaced(tmp_path):
    refiner = export_doubling(tmp_path / "old", [None, 5, 4])
    refiner.inline("PartitionedCall")
    refiner.prune()
    refiner.save(tmp_path / "new")
    assert_both_give(tmp_path / "new", SERIES, 2 * SERIES)
    refiner.replace_node(
        'name: "PartitionedCall" op: "Neg" input: "serving_default_x" attr { key: "T" value { type: 1 } }'
    )
    with pytest.raises(UsageError, match=refiner.signature_function("serving_default")):
        refiner.save(tmp_path / "new")


def test_a_signature_is_renamed_for_both_loaders(tmp_path):
    refiner = export_doubling(tmp_path / "old", [None])
    refiner.set_signature("twice", refiner.signature_def("serving_default"))
    refiner.remove_signature("serving_default")
    refiner.save(tmp_path / "renamed")
    assert list(tf.saved_model.load(tmp_path / "renamed").signatures) == ["twice"]
    refiner.remove_signature("twice")
    refiner.prune()
    refiner.save(tmp_path / "none")
    loaded = tf.saved_model.load(tmp_path / "none")
    assert (list(loaded.signatures), loaded.serve([1.0]).numpy()) == ([], 2)


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_training_graph_with_dataflow_control_flow(use_resource, tmp_path):
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [None, 5, 4], "x")
            bias = v1.get_variable("bias", [4, 4], use_resource=use_resource)

            def step(i, y):
                width = tf.cast(tf.shape(y * 2)[2], tf.float32)
                return i + 1, tf.cond(i > 0, lambda: tf.reshape(y, tf.shape(y)) + width, lambda: tf.gather(bias, i) - y)

            y = tf.while_loop(lambda i, _: i < 3, step, [0, x])[1]
            v1.train.Saver()
            v1.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(bias * bias))
            session.run(v1.global_variables_initializer())
            expected = session.run(y, {x: SERIES})
            v1.saved_model.simple_save(session, str(tmp_path / "old"), {"x": x}, {"y": y})
    finally:
        v1.enable_control_flow_v2()
    refiner = simplified(tmp_path / "old", tmp_path / "new", freeze=True)
    assert not {"VarHandleOp", "VariableV2", "RestoreV2", "Reshape"} & set(ops(refiner))
    assert_both_give(tmp_path / "new", SERIES, expected)


def test_a_live_function_is_written_as_a_meta_graph():
    weights = tf.constant(IMAGES)  # a capture, which is too large for the analysis to read
    refiner = ShapeRefiner(tf.function(lambda x: x + weights, input_signature=[tf.TensorSpec(IMAGES.shape, name="x")]))
    meta = v1.MetaGraphDef.FromString(refiner.serialize())
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(meta.graph_def, name="")
        result = session.run(meta.signature_def["serving_default"].outputs["output_0"].name, {"x:0": IMAGES})
    np.testing.assert_allclose(result, 2 * IMAGES)


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_a_frozen_copy_holds_each_weight_once(tmp_path):
    model = tf_keras.Sequential([tf_keras.Input([5, 4], name="x"), *(tf_keras.layers.Dense(400) for _ in range(2))])
    model.save(tmp_path / "old")
    simplified(tmp_path / "old", tmp_path / "for_keras", freeze=True)
    np.testing.assert_allclose(tf_keras.models.load_model(tmp_path / "for_keras")(SERIES), model(SERIES))
    (tmp_path / "old" / "keras_metadata.pb").unlink()
    simplified(tmp_path / "old", tmp_path / "new", freeze=True)
    assert bytes_in(tmp_path / "new") < 1.05 * bytes_in(tmp_path / "old")
    assert_both_give(tmp_path / "new", SERIES, model(SERIES))
    assert list(tf.saved_model.load(tmp_path / "new").variables) == []
    assert tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "new")).convert()


@pytest.mark.parametrize("axis", [0, 1])
def test_partitioned_variables_are_frozen(axis, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.int32, [None, 5], "x")
        table = v1.get_variable("table", [200, 300], partitioner=v1.fixed_size_partitioner(3, axis))
        y = tf.gather(tf.convert_to_tensor(table), x * 33)
        session.run(v1.global_variables_initializer())
        expected = session.run(y, {x: IDS})
        v1.saved_model.simple_save(session, str(tmp_path / "old"), {"x": x}, {"y": y})
    refiner = simplified(tmp_path / "old", tmp_path / "new", freeze=True)
    assert "VarHandleOp" not in ops(refiner)
    assert tf.train.list_variables(str(tmp_path / "new/variables/variables")) == []
    assert_both_give(tmp_path / "new", IDS, expected)


def test_a_sharded_variable_is_frozen(tmp_path):
    module = tf.Module()
    shards = [tf.Variable(each) for each in np.split(IMAGES, 3)]
    module.table = ShardedVariable(shards)
    signature = [tf.TensorSpec([None, 5], tf.int32, "x")]
    module.serve = tf.function(lambda x: tf.nn.embedding_lookup(module.table, x % 3), signature)
    tf.saved_model.save(module, tmp_path / "old", signatures=module.serve)
    assert "VarHandleOp" not in ops(simplified(tmp_path / "old", tmp_path / "new", freeze=True))
    assert_both_give(tmp_path / "new", IDS, IMAGES[IDS % 3])
