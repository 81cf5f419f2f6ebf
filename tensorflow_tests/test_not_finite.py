"""Each function that is warned of does give a NaN or an infinity, and its guarded twin is quiet."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import shapelint

RANDOM = np.random.default_rng(0)
W = RANDOM.normal(size=(6, 4)).astype("float32")
SIGNATURE = [tf.TensorSpec([None, 6]), tf.TensorSpec([None], tf.int32)]
log, exp, sqrt, relu, total = tf.math.log, tf.exp, tf.sqrt, tf.nn.relu, tf.reduce_sum
INF = float("inf")


def gradient(function):
    def differentiated(h, y):
        with tf.GradientTape() as tape:
            tape.watch(h)
            result = function(h, y)
        return tape.gradient(result, h)

    return differentiated


def half(x):
    return tf.cast(x, tf.float16)


def mask(y):
    return tf.cast(y > 0, tf.float32)


def softmax_by_hand(h):
    e = exp(h)
    return e / total(e, -1, keepdims=True)


def shifted(h):
    return h - tf.reduce_max(h, -1, keepdims=True)


def summed_in_a_loop(h, term):
    return tf.while_loop(lambda i, s: i < tf.shape(h)[0], lambda i, s: (i + 1, s + total(term(h[i]))), (0, 0.0))[1]


def mean_if_any(h, y):
    count = total(mask(y))
    return tf.cond(count > 0, lambda: total(h) / count, lambda: 0.0)


def causal(h):
    return tf.linalg.band_part(tf.ones((4, 4)), -1, 0)


TWINS = {
    "picked probability": (
        lambda h, y: log(total(tf.nn.softmax(h) * tf.one_hot(y, 4), -1)),
        lambda h, y: total(tf.nn.log_softmax(h) * tf.one_hot(y, 4), -1),
    ),
    "gathered probability": (
        lambda h, y: log(tf.gather(tf.nn.softmax(h), y, batch_dims=1)),
        lambda h, y: log(tf.gather(tf.nn.softmax(h), y, batch_dims=1) + 1e-9),
    ),
    "softmax by hand": (lambda h, y: softmax_by_hand(h), lambda h, y: softmax_by_hand(shifted(h))),
    "shifted softmax": (
        lambda h, y: log(softmax_by_hand(shifted(h))),
        lambda h, y: tf.reduce_logsumexp(h, -1),
    ),
    "logsumexp by hand": (lambda h, y: log(total(exp(h), -1)), lambda h, y: log(total(exp(shifted(h)), -1))),
    "sigmoid by hand": (lambda h, y: exp(h) / (1 + exp(h)), lambda h, y: 1 / (1 + exp(-h))),
    "its logarithm": (lambda h, y: log(1 / (1 + exp(-h))), lambda h, y: log(1e-9 + 1 / (1 + exp(-h)))),
    "no steps": (
        lambda h, y: total(h) / total(tf.sequence_mask(y, 4, tf.float32)),
        lambda h, y: total(h) / total(tf.sequence_mask(tf.maximum(y, 1), 4, tf.float32)),
    ),
    "joined": (
        lambda h, y: log(tf.concat([relu(h), 1 + relu(h)], -1)),
        lambda h, y: log(tf.concat([relu(h), 1 + relu(h)], -1)[:, 4:]),
    ),
    "tanh by hand": (lambda h, y: (exp(h) - exp(-h)) / (exp(h) + exp(-h)), lambda h, y: h / exp(h) + log(exp(h))),
    "squashed action": (lambda h, y: log(1 - tf.tanh(h) ** 2), lambda h, y: log(1 - tf.tanh(h) ** 2 + 1e-6)),
    "atanh": (lambda h, y: tf.atanh(tf.tanh(h)), lambda h, y: tf.atanh(0.999 * tf.tanh(h))),
    "acos": (lambda h, y: tf.acos(2 * tf.tanh(h)), lambda h, y: tf.acos(tf.clip_by_value(h, -1, 1))),
    "acos gradient": (
        gradient(lambda h, y: tf.acos(tf.tanh(h))),
        gradient(lambda h, y: tf.acos(tf.clip_by_value(tf.tanh(h), -0.999, 0.999))),
    ),
    "acosh": (lambda h, y: tf.acosh(tf.sigmoid(h)), lambda h, y: tf.acosh(1 + relu(h))),
    "acosh slope": (
        gradient(lambda h, y: tf.acosh(1 + tf.sigmoid(h))),
        gradient(lambda h, y: tf.acosh(2 + relu(h))),
    ),
    "log1p": (lambda h, y: tf.math.log1p(-tf.sigmoid(h)), lambda h, y: tf.math.log_sigmoid(-h)),
    "rsqrt": (lambda h, y: tf.math.rsqrt(relu(h)), lambda h, y: tf.math.rsqrt(h * h + 1e-6)),
    "lgamma": (lambda h, y: tf.math.lgamma(relu(h)), lambda h, y: tf.math.lgamma(relu(h) + 1)),
    "digamma": (lambda h, y: tf.math.digamma(relu(h)), lambda h, y: tf.math.digamma(tf.nn.softplus(h) + 0.1)),
    "erfinv": (lambda h, y: tf.math.erfinv(tf.tanh(h)), lambda h, y: tf.math.erfinv(tf.tanh(h) / 2)),
    "remainder": (lambda h, y: h % relu(h), lambda h, y: h % (1 + relu(h))),
    "xlogy": (
        lambda h, y: tf.math.xlogy(tf.one_hot(y, 4), tf.nn.softmax(h)),
        lambda h, y: tf.math.xlogy(p := tf.nn.softmax(h), p),
    ),
    "half epsilon": (lambda h, y: log(half(relu(h)) + 1e-8), lambda h, y: log(half(relu(h)) + 1e-4)),
    "bfloat clip": (
        lambda h, y: log(1 - tf.clip_by_value(tf.sigmoid(tf.cast(h, tf.bfloat16)), 1e-4, 1 - 1e-4)),
        lambda h, y: log(1 - tf.clip_by_value(tf.sigmoid(tf.cast(h, tf.bfloat16)), 1e-2, 1 - 1e-2)),
    ),
    "temperature": (lambda h, y: exp(half(tf.tanh(h)) / 0.05), lambda h, y: exp(tf.tanh(h) / 0.05)),
    "empty mask": (
        lambda h, y: total(h[:, 0] * mask(y)) / total(mask(y)),
        lambda h, y: total(h[:, 0] * mask(y)) / tf.maximum(total(mask(y)), 1),
    ),
    "branch": (lambda h, y: tf.cond(y[0] < 5, lambda: total(h) / total(mask(y)), lambda: 0.0), mean_if_any),
    "masked row": (
        lambda h, y: tf.nn.softmax(tf.where(y[:, None] > 0, h, -INF)),
        lambda h, y: tf.nn.softmax(tf.where(causal(h) > 0, tf.matmul(h, h, transpose_a=True), -INF)),
    ),
    "mask times infinity": (
        lambda h, y: tf.nn.softmax(h[0] + (1 - causal(h)) * -INF),
        lambda h, y: tf.nn.softmax(h + log(tf.one_hot(y, 4))),
    ),
    "masked entropy": (
        lambda h, y: tf.nn.softmax(s := tf.where(tf.one_hot(y, 4) > 0, -INF, h)) * tf.nn.log_softmax(s),
        lambda h, y: tf.nn.softmax(h) * tf.nn.log_softmax(h),
    ),
    "where around a log": (
        gradient(lambda h, y: tf.where((p := tf.sigmoid(h)) > 0, log(p), 0.0)),
        gradient(lambda h, y: tf.where((p := tf.sigmoid(h)) > 0, log(tf.where(p > 0, p, 1.0)), 0.0)),
    ),
    "where around a root": (
        gradient(lambda h, y: tf.where(h > 0, h**0.3, 0.0)),
        gradient(lambda h, y: tf.where(h > 0, sqrt(h), 0.0)),
    ),
    "mean of a selection": (
        lambda h, y: tf.reduce_mean(tf.square(tf.boolean_mask(h, y > 0))),
        lambda h, y: tf.cond(tf.size(s := tf.boolean_mask(h, y > 0)) > 0, lambda: tf.reduce_mean(s), lambda: 0.0),
    ),
    "mean distance": (
        gradient(lambda h, y: tf.reduce_mean((sqrt(total((h[:, None] - h[None]) ** 2, -1)) - 1) ** 2)),
        gradient(lambda h, y: tf.reduce_mean(sqrt(tf.maximum(total((h[:, None] - h[None]) ** 2, -1), 1e-12)))),
    ),
    "where around an exp": (
        gradient(lambda h, y: tf.where(h > 0, h, exp(h) - 1)),
        gradient(lambda h, y: tf.where(h > 0, h, exp(tf.minimum(h, 0)) - 1)),
    ),
    "deviation": (
        gradient(lambda h, y: tf.math.reduce_std(tf.maximum(h, 0) * mask(y)[:, None], -1)),
        gradient(lambda h, y: tf.math.reduce_std(h, -1) + tf.norm(h, axis=-1)),
    ),
    "feature norm": (
        gradient(lambda h, y: sqrt(total(relu(h) ** 2, -1))),
        gradient(lambda h, y: tf.norm(relu(h) + 1)),
    ),
    "loop": (
        lambda h, y: summed_in_a_loop(h, lambda row: log(tf.sigmoid(row))),
        lambda h, y: log(summed_in_a_loop(h, lambda row: 1 + relu(row))),
    ),
    "map": (lambda h, y: tf.map_fn(lambda row: log(tf.sigmoid(row[None] @ W[:4])), h), lambda h, y: tf.map_fn(exp, h)),
    "call": (lambda h, y: tf.function(log)(tf.function(relu)(h)), lambda h, y: tf.function(log)(tf.function(exp)(h))),
    "cleaned": (
        lambda h, y: tf.where(h < 1, log(relu(h)), 0.0),
        lambda h, y: tf.where(tf.math.is_finite(z := log(relu(h))), z, 0.0),
    ),
    "gaussian": (
        gradient(lambda h, y: log(s := relu(h[:, 2:])) + tf.square(h[:, :2] / s)),
        gradient(lambda h, y: log(s := exp(h[:, 2:])) + tf.square(h[:, :2] / s) + exp(h[:, :2])),
    ),
    "focal": (
        gradient(lambda h, y: (1 - tf.sigmoid(h)) ** 0.5),
        gradient(lambda h, y: (1 - tf.sigmoid(h)) ** 2.0),
    ),
}


def traced(function):
    return tf.function(lambda x, y: function(x @ W, y), input_signature=SIGNATURE, autograph=False)


def warnings(source):
    return [each.message for each in shapelint.analyze(source).diagnostics if each.code == "not-finite"]


@pytest.mark.parametrize("name", TWINS)
def test_a_fault_is_real_and_is_reported(name):
    function = traced(TWINS[name][0])
    requests = [(RANDOM.normal(size=(8, 6)) * scale, [label] * 8) for scale in (1, 200) for label in (0, 1)]
    results = [function(tf.constant(x, tf.float32), y).numpy().astype("float32") for x, y in requests]
    assert not all(np.isfinite(each).all() for each in results)
    assert 1 <= len(warnings(function.get_concrete_function())) <= 2


@pytest.mark.parametrize("name", TWINS)
def test_its_twin_is_quiet(name):
    assert warnings(traced(TWINS[name][1]).get_concrete_function()) == []


LOSSES = """
    binary_crossentropy binary_focal_crossentropy categorical_crossentropy categorical_focal_crossentropy
    categorical_hinge cosine_similarity dice huber kl_divergence log_cosh mean_absolute_percentage_error
    mean_squared_logarithmic_error poisson squared_hinge tversky
"""


@pytest.mark.parametrize("name", LOSSES.split())
def test_the_losses_of_keras_are_quiet(name):
    loss = getattr(keras.losses, name)

    def both(h, y):
        labels = tf.one_hot(y, 4)
        losses = [lambda h, y, f=f: loss(labels, f(h)) for f in (tf.sigmoid, tf.nn.softmax)]
        return [each(h, y) for function in losses for each in (function, gradient(function))]

    assert warnings(traced(both).get_concrete_function()) == []


@pytest.mark.parametrize("policy", ["float32", "mixed_float16"])
def test_the_layers_and_optimizers_of_keras_are_quiet(policy):
    layers = keras.layers
    x = inputs = keras.Input((3, 4))
    for layer in (layers.BatchNormalization, layers.LayerNormalization, layers.RMSNormalization):
        x = layer(dtype=policy)(layers.Dense(4, "relu", dtype=policy)(x))
    x = layers.GroupNormalization(2, dtype=policy)(layers.Dense(4, "relu", dtype=policy)(x))
    x = layers.MultiHeadAttention(1, 2, dtype=policy)(x, x, use_causal_mask=True)
    model = keras.Model(inputs, layers.Dense(4, "relu", dtype="float32")(x))
    names = "Adadelta Adafactor Adagrad Adam Adamax Ftrl Lamb Lion Nadam RMSprop"
    optimizers = [getattr(keras.optimizers, name)(clipnorm=1.0) for name in names.split()]
    optimizers.append(keras.optimizers.SGD(global_clipnorm=1.0))
    for optimizer in optimizers:
        optimizer.build(model.trainable_variables[-1:])

    @tf.function(input_signature=[tf.TensorSpec([None, 3, 4])], autograph=False)
    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(layers.UnitNormalization()(model(x, training=True)))
        gradients = tape.gradient(loss, model.trainable_variables)
        for optimizer in optimizers:
            optimizer.apply(gradients[-1:])
        return loss, gradients

    assert warnings(step.get_concrete_function()) == []


@pytest.mark.parametrize("policy", ["float32", "mixed_float16"])
@pytest.mark.parametrize(("epsilon", "count"), [(0.0, 1), (1e-4, 0)])
def test_a_fit_is_looked_at_with_its_loss(policy, epsilon, count):
    model = keras.Sequential([keras.Input((6,)), keras.layers.Dense(4, "sigmoid", dtype=policy)])
    model.compile("adam", lambda labels, p: -total(labels * log(p + epsilon), -1))
    assert len(warnings(shapelint.Fit(model, np.ones((8, 6), "float32"), np.ones((8, 4), "float32")))) == count
