"""Calls of `fit` for the tests. Each takes the Keras to use, and gives a compiled model and the arguments."""

import itertools

import numpy as np
import pandas as pd
import tensorflow as tf

SPARSE, DENSE, BINARY = "sparse_categorical_crossentropy", "categorical_crossentropy", "binary_crossentropy"
X = np.linspace(0, 1, 60, dtype="float32").reshape(10, 6)
Y = np.arange(10) % 3
ONE_HOT = np.eye(3, dtype="float32")[Y]
STEPS = X.reshape(10, 3, 2)
IMAGES = np.ones((10, 4, 4, 1), "float32")
IDS = np.arange(30).reshape(10, 3) % 7
slices = tf.data.Dataset.from_tensor_slices

FAULTY, ORDINARY = [], []


def faulty(outcome, code, says, only=None):
    """Keras's own `outcome` for the faulty call, which the finding has the `code` for. Its twin trains."""
    return lambda job: FAULTY.append((job, outcome, code, says, only))


def ordinary(only=None):
    return lambda job: ORDINARY.append((job, only))


def compiled(k, shape, *layers, loss=SPARSE, dtype="float32", **options):
    model = k.Sequential([k.Input(shape, dtype=dtype), *layers])
    model.compile("sgd", loss, **options)
    return model


def head(k, units=3, activation="softmax"):
    return k.layers.Dense(units, activation, name="head")


def sequence(k, get, length):
    class Batches(k.utils.Sequence):
        def __len__(self):
            return length

        def __getitem__(self, index):
            return get(index)

    return Batches()


def subclassed(k, forward, *layers, loss=SPARSE, **options):
    class Net(k.Model):
        def __init__(self):
            super().__init__()
            self.stack = list(layers)

        def call(self, x):
            return forward(x, *self.stack)

    model = Net()
    model.compile("sgd", loss, **options)
    return model


# Labels against losses and metrics


@faulty("fails", "fit-refused", "use a sparse loss")
def class_numbers_into_dense_loss(k, bad):
    return compiled(k, [6], head(k), loss=DENSE), {"x": X, "y": Y if bad else ONE_HOT}


@faulty("fails", "index-out-of-range", "`y` holds 3, but the last layer, 'head', has 3 classes, 0 to 2")
def float_labels_in_a_column(k, bad):
    return compiled(k, [6], head(k)), {"x": X, "y": (Y + bad).astype("float64")[:, None]}


@faulty("fails", "index-out-of-range", "`y` holds -1")
def label_for_none(k, bad):
    loss = k.losses.SparseCategoricalCrossentropy(ignore_class=None if bad else -1)
    return compiled(k, [6], head(k), loss=loss), {"x": X, "y": Y - 1}


@faulty("fails", "index-out-of-range", "`y` holds 255")
def mask_with_a_border(k, bad):
    masks = np.where(np.eye(4), 255 if bad else 2, 0).astype("uint8") * np.ones((10, 1, 1), "uint8")
    data = slices((IMAGES, masks)).shuffle(10).map(lambda x, y: (x / 2, y)).batch(4).prefetch(1)
    return compiled(k, [4, 4, 1], head(k)), {"x": data}


@faulty("fails", "index-out-of-range", "the validation `y` holds 3")
def class_only_in_the_split(k, bad):
    return compiled(k, [6], head(k)), {"x": X, "y": np.append(Y[:9], 2 + bad), "validation_split": 0.2}


@faulty("fails", None, "metric")
def metric_for_other_labels(k, bad):
    metric = k.metrics.Precision() if bad else k.metrics.SparseCategoricalAccuracy()
    return compiled(k, [6], head(k), metrics=[metric]), {"x": X, "y": Y}


@faulty("fails", None, "string")
def labels_are_words(k, bad):
    return compiled(k, [6], head(k)), {"x": X, "y": np.array(["a", "b", "c"], object)[Y] if bad else Y}


@faulty("fails", "fit-refused", "has no labels")
def labels_left_out(k, bad):
    return compiled(k, [6], head(k)), {"x": slices(X if bad else (X, Y)).batch(4)}


@faulty("fails", "index-out-of-range", "class_weight", only="tf_keras")
def class_without_a_weight(k, bad):
    return compiled(k, [6], head(k)), {"x": X, "y": Y, "class_weight": dict.fromkeys(range(3 - bad), 2.0)}


@faulty("trains", "accidental-broadcast", "`y` [10, 1]")
def one_target_for_three_units(k, bad):
    return compiled(k, [6], head(k, 3 if bad else 1, None), loss="mse"), {"x": X, "y": X[:, :1]}


@faulty("trains", "accidental-broadcast", "[10, 10]")
def own_loss_pairs_all_with_all(k, bad):
    def error(labels, predictions):
        return tf.abs((labels[:, 0] if bad else labels) - predictions)

    return compiled(k, [6], head(k, 1, None), loss=error), {"x": X, "y": X[:, :1]}


@faulty("trains", "loss-mismatch", "takes logits")
def probabilities_as_logits(k, bad):
    loss = k.losses.SparseCategoricalCrossentropy(from_logits=True)
    return compiled(k, [6], head(k, 3, "softmax" if bad else None), loss=loss), {"x": X, "y": Y}


@faulty("trains", "loss-mismatch", "has no activation")
def logits_as_probabilities(k, bad):
    return compiled(k, [6], head(k, 3, None if bad else "softmax")), {"x": X, "y": Y}


@faulty("trains", "loss-mismatch", "`y` holds 2")
def binary_labels_one_and_two(k, bad):
    return compiled(k, [6], head(k, 1, "sigmoid"), loss=BINARY), {"x": X, "y": Y % 2 + bad}


@faulty("trains", "single-class", "a single class")
def categorical_loss_for_one_unit(k, bad):
    return compiled(k, [6], head(k, 1, "sigmoid"), loss=DENSE if bad else BINARY), {"x": X, "y": Y % 2}


@faulty("fails", "fit-refused", "the weights are [2]")
def weights_for_fewer_steps(k, bad):
    return compiled(k, [3, 2], head(k)), {"x": STEPS, "y": IDS % 3, "sample_weight": np.ones((10, 3 - bad))}


# Inputs against the model


@faulty("fails", "fit-refused", "the model takes [?, 4, 4, 3]")
def grey_images_into_colour_model(k, bad):
    model = compiled(k, [4, 4, 3 if bad else 1], k.layers.Conv2D(1, 1), k.layers.Flatten(), head(k))
    return model, {"x": IMAGES, "y": Y}


@faulty("fails", "fit-refused", "validation")
def validation_set_not_batched(k, bad):
    held_out = slices((X, Y))
    return compiled(k, [6], head(k)), {"x": X, "y": Y, "validation_data": held_out if bad else held_out.batch(4)}


@faulty("fails", "shape-mismatch", "`x` has 10 rows and `y` has 9 rows")
def fewer_labels_than_examples(k, bad):
    return compiled(k, [6], head(k)), {"x": X, "y": Y[bad:]}


@faulty("fails", "fit-refused", "left")
def input_under_another_name(k, bad):
    inputs = {name: k.Input([6], name=name) for name in ("left", "right")}
    model = k.Model(inputs, head(k)(inputs["left"] + inputs["right"]))
    model.compile("sgd", SPARSE)
    return model, {"x": {"lhs" if bad else "left": X, "right": X}, "y": Y}


@faulty("fails", "index-out-of-range", "`x` holds 9, but the layer 'items' has 9 rows")
def column_of_ids_past_its_table(k, bad):
    tables = k.layers.Embedding(3, 2, name="users"), k.layers.Embedding(10 - bad, 2, name="items")
    model = subclassed(k, lambda x, users, items, last: last(users(x[:, 0]) * items(x[:, 1])), *tables, head(k))
    return model, {"x": np.stack([Y, np.arange(10)], 1), "y": Y}


@faulty("fails", "index-out-of-range", "can lead to the index")
def vocabulary_outruns_embedding(k, bad):
    words = k.layers.TextVectorization(vocabulary=list("abcd"), output_sequence_length=2)
    layers = words, k.layers.Embedding(4 if bad else 6, 2), k.layers.Flatten(), head(k)
    return compiled(k, [1], *layers, dtype="string"), {"x": tf.constant([["a d"]] * 10), "y": Y}


@faulty("gives NaN", "non-finite-data", "NaN in row 7 of column 'age'")
def frame_with_a_gap(k, bad):
    frame = pd.DataFrame({"height": X[:, 0], "age": np.where(np.arange(10) == 7, np.nan, 1.0)})
    return compiled(k, [2], head(k)), {"x": frame if bad else frame.fillna(0), "y": pd.Series(Y)}


@faulty("gives NaN", "non-finite-data", "`y` holds infinity in row 0")
def logarithm_of_zero_as_target(k, bad):
    targets = np.where(X[:, 0] > 0, X[:, 0], -np.inf if bad else 0)
    return compiled(k, [6], head(k, 1, None), loss="mse"), {"x": slices((X, targets)).batch(4)}


@faulty("fails", "dtype-mismatch", "object")
def rows_of_unequal_length(k, bad):
    rows = np.array([[1.0] * (1 + i % 2) for i in range(10)], object)
    return compiled(k, [2], head(k)), {"x": rows if bad else X[:, :2], "y": Y}


@faulty("fails", "fit-refused", "singleton tf.Variables")
def layer_made_in_every_call(k, bad):
    model = subclassed(k, lambda x, last: head(k)(x) if bad else last(x), head(k))
    return model, {"x": X, "y": Y}


# Batches and steps


@faulty("fails", "short-batch", "the last one, of 2")
def batch_size_in_a_reshape(k, bad):
    model = subclassed(k, lambda x, last: last(tf.reshape(x, [4 if bad else -1, 6])), head(k))
    return model, {"x": STEPS, "y": Y, "batch_size": 4}


@faulty("fails", None, "None")
def static_batch_size_in_a_layer(k, bad):
    model = subclassed(k, lambda x, last: last(x + tf.zeros([x.shape[0], 6])), head(k))
    return model, {"x": X, "y": Y, "batch_size": 4 if bad else 5}


@faulty("fails", "short-batch", "`x` is float32[2, 6] and `y` is int64[4]")
def sequence_with_too_many_labels(k, bad):
    def get(index):
        rows = X[4 * index : 4 * index + 4]
        return rows, Y[: 4 if bad else len(rows)]

    return compiled(k, [6], head(k)), {"x": sequence(k, get, 3)}


@faulty("fails", "uneven-batch", "padded_batch")
def sentences_not_padded(k, bad):
    ids = slices((["a b", "c"] * 5, Y)).map(lambda s, y: (tf.strings.to_hash_bucket(tf.strings.split(s), 7), y))
    model = compiled(k, [None], k.layers.Embedding(7, 2), k.layers.GlobalMaxPooling1D(), head(k), dtype="int64")
    return model, {"x": ids.batch(4) if bad else ids.padded_batch(4)}


@faulty("runs out", "step-count", "in epoch 2")
def steps_that_last_one_epoch(k, bad):
    data = slices((X, Y)).batch(4)
    return compiled(k, [6], head(k)), {"x": data if bad else data.repeat(), "steps_per_epoch": 2, "epochs": 2}


@faulty("fails", "empty-dataset", "no batch")
def batch_larger_than_the_data(k, bad):
    return compiled(k, [6], head(k)), {"x": slices((X, Y)).batch(16, drop_remainder=bad)}


@faulty("fails", "fit-refused", "validation_split")
def split_of_a_dataset(k, bad):
    return compiled(k, [6], head(k)), {"x": slices((X, Y)).batch(4), "validation_split": 0.2 * bad}


# Scripts with nothing wrong


@ordinary()
def convolutions_with_augmentation(k):
    layers = k.layers
    stack = layers.Rescaling(1 / 255), layers.RandomFlip(), layers.Conv2D(2, 3), layers.BatchNormalization()
    model = compiled(k, [4, 4, 1], *stack, layers.MaxPooling2D(), layers.Flatten(), layers.Dropout(0.5), head(k))
    model.compile("adam", SPARSE, metrics=["accuracy"])
    return model, {"x": IMAGES.astype("uint8"), "y": Y, "batch_size": 7, "validation_split": 0.2}


@ordinary()
def masked_tagger(k):
    stack = k.layers.Embedding(7, 2, mask_zero=True), k.layers.LSTM(2, return_sequences=True), head(k, 7, None)
    loss = k.losses.SparseCategoricalCrossentropy(from_logits=True)
    return compiled(k, [None], *stack, loss=loss, dtype="int32"), {"x": IDS, "y": IDS, "batch_size": 9}


@ordinary()
def weighted_binary_classifier_on_a_frame(k):
    model = compiled(k, [6], head(k, 1, "sigmoid"), loss=BINARY, metrics=[k.metrics.AUC(), "accuracy"])
    return model, {"x": pd.DataFrame(X), "y": pd.Series(Y % 2), "class_weight": {0: 1.0, 1: 3.0}, "batch_size": 3}


@ordinary()
def two_inputs_and_two_outputs(k):
    ids, numbers = k.Input([3], dtype="int64", name="ids"), k.Input([6], name="numbers")
    both = k.layers.concatenate([k.layers.Flatten()(k.layers.Embedding(7, 2)(ids)), numbers])
    model = k.Model([ids, numbers], {"kind": head(k)(both), "price": k.layers.Dense(1)(both)})
    model.compile("sgd", {"kind": DENSE, "price": "mae"}, loss_weights={"kind": 1.0, "price": 0.5})
    return model, {"x": [IDS, X], "y": {"kind": ONE_HOT, "price": X[:, 0]}}


@ordinary()
def autoencoder_that_is_not_built(k):
    model = k.Sequential([k.layers.Dense(2, activity_regularizer="l1"), head(k, 6, "sigmoid")])
    model.compile("rmsprop", BINARY)
    return model, {"x": X, "y": X, "sample_weight": np.ones(10), "validation_data": (X[:1], X[:1])}


@ordinary()
def sampler_with_its_own_step(k):
    class Sampler(k.Model):
        def __init__(self):
            super().__init__()
            self.encode, self.decode, self.error = k.layers.Dense(2), k.layers.Dense(6), k.metrics.Mean("error")

        @tf.function
        def train_step(self, x):
            with tf.GradientTape() as tape:
                mean = self.encode(x)
                loss = tf.reduce_mean(tf.square(x - self.decode(mean + tf.random.normal(tf.shape(mean)))))
            self.optimizer.apply_gradients(zip(tape.gradient(loss, self.trainable_weights), self.trainable_weights))
            self.error.update_state(loss)
            return {"loss": self.error.result()}

    model = Sampler()
    model.compile("adam")
    return model, {"x": X, "batch_size": 4}


@ordinary()
def compiled_attention(k):
    attend = k.layers.MultiHeadAttention(1, 2)
    model = subclassed(k, lambda x, a, last: last(a(x, x)[:, 0]), attend, head(k), jit_compile=True)
    return model, {"x": slices((STEPS, Y)).repeat().batch(4), "steps_per_epoch": 1}


@ordinary()
def several_quantiles(k):
    def pinball(labels, predictions):
        error, quantiles = labels - predictions, tf.constant([0.1, 0.5, 0.9])
        return tf.maximum(quantiles * error, (quantiles - 1) * error)

    return compiled(k, [6], head(k, 3, None), loss=pinball), {"x": X, "y": X[:, :1]}


@ordinary()
def gaps_that_the_model_fills(k):
    fill = k.layers.Lambda(lambda x: tf.where(tf.math.is_nan(x), 0.0, x))
    return compiled(k, [6], fill, head(k)), {"x": np.where(X > 0.9, np.nan, X), "y": Y}


@ordinary()
def sequence_of_growing_batches(k):
    batches = sequence(k, lambda index: (np.ones((4 - index, 2 + index, 2)), Y[: 4 - index]), 3)
    return compiled(k, [None, 2], k.layers.GlobalAveragePooling1D(), head(k)), {"x": batches}


@ordinary()
def generated_windows(k):
    spec = tf.TensorSpec([None, 2]), tf.TensorSpec([], tf.int64)
    data = tf.data.Dataset.from_generator(lambda: zip(STEPS, Y), output_signature=spec).batch(5)
    return compiled(k, [3, 2], k.layers.Flatten(), head(k), steps_per_execution=2), {"x": data, "steps_per_epoch": 2}


@ordinary()
def labels_from_a_lookup(k):
    lookup = k.layers.StringLookup(vocabulary=list("abc"), num_oov_indices=0)
    data = slices((X, list("abcabcabca"))).map(lambda x, word: (x, lookup(word))).batch(4)
    return compiled(k, [6], head(k)), {"x": data}


@ordinary()
def python_generator(k):
    return compiled(k, [6], head(k)), {"x": (batch for batch in itertools.repeat((X, Y))), "steps_per_epoch": 2}


@ordinary()
def eager_model_that_reads_its_tensors(k):
    model = subclassed(k, lambda x, last: last(x * float(x.numpy().max())), head(k), run_eagerly=True)
    model(tf.constant(X))
    return model, {"x": X, "y": Y}


@ordinary()
def mixed_precision_under_a_strategy(k):
    with tf.distribute.MirroredStrategy(["CPU:0"]).scope():
        model = compiled(k, [6], k.layers.Dense(2, dtype="mixed_bfloat16"), head(k), metrics=["accuracy"])
    return model, {"x": X, "y": Y, "batch_size": 4}


@ordinary(only="keras")
def optional_input(k):
    class Add(k.Layer):
        def call(self, x, extra=None):
            return x if extra is None else x + extra

    inputs = {"main": k.Input([6], name="main"), "extra": k.Input([6], name="extra", optional=True)}
    model = k.Model(inputs, head(k)(Add()(inputs["main"], inputs["extra"])))
    model.compile("sgd", SPARSE)
    return model, {"x": {"main": X, "extra": None}, "y": Y}


@ordinary(only="keras")
def ranks_that_only_a_batch_tells(k):
    data = slices((X, Y)).batch(5).map(lambda x, y: (tf.numpy_function(np.sqrt, [x], tf.float32), y))
    return compiled(k, [6], head(k)), {"x": data}


@ordinary(only="tf_keras")
def ragged_sentences(k):
    ids = k.Input([None], dtype="int64", ragged=True)
    model = k.Model(ids, head(k)(tf.reduce_sum(k.layers.Embedding(7, 2)(ids), 1)))
    model.compile("sgd", SPARSE)
    return model, {"x": tf.ragged.constant([[1, 2], [3]] * 5, tf.int64), "y": Y, "batch_size": 4}


@ordinary(only="tf_keras")
def lists_of_numbers(k):
    return compiled(k, [1], head(k, 1, None), loss="mse"), {"x": [1.0, 2.0, 3.0], "y": [2.0, 4.0, 6.0]}
