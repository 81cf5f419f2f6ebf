"""Live tables and datasets, exports of live models, and `.keras` files."""

import keras
import pytest
import tensorflow as tf

import shapelint
from shapelint.cli import main

numbers = tf.data.Dataset.range


def codes(source):
    return [each.code for each in shapelint.analyze(source).diagnostics]


@pytest.mark.parametrize(("rows", "expected"), [(2000, ["index-out-of-range"]), (2001, [])])
def test_a_live_table_has_its_size(rows, expected):
    words = keras.Input([1], dtype="string")
    ids = keras.layers.StringLookup(vocabulary=[str(each) for each in range(2000)])(words)
    assert codes(keras.Model(words, keras.layers.Embedding(rows, 1)(ids))) == expected


def test_a_dataset_that_gives_nothing():
    assert codes(numbers(3).batch(8, drop_remainder=True)) == ["empty-dataset"]
    assert codes(numbers(3).batch(8)) == []


@pytest.mark.parametrize(("length", "size", "expected"), [(18, 8, ["shape-mismatch"]), (10, 4, [])])
def test_batch_sizes_that_disagree(length, size, expected):
    assert codes(tf.data.Dataset.zip(numbers(10).batch(4), numbers(length).batch(size)).map(tf.add)) == expected


def exported(function, folder):
    module = tf.Module()
    module.kernel = tf.Variable(tf.ones([3, 3]))
    module.serve = tf.function(lambda x: function(x, module.kernel), input_signature=[tf.TensorSpec([None, 4, 4, 3])])
    tf.saved_model.save(module, folder, signatures=module.serve)
    return folder


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x, kernel: tf.image.random_flip_left_right(x) @ kernel, ["training-mode"]),
        (lambda x, kernel: tf.image.random_brightness(x, 0.1) @ kernel, ["training-mode"]),
        (lambda x, kernel: (x @ kernel + tf.random.uniform([])) @ kernel, []),
        (lambda x, kernel: (x + tf.random.uniform(tf.shape(x))) @ kernel, []),
        (lambda x, kernel: tf.image.random_brightness(x, 0.1), []),
    ],
    ids=["flip", "brightness", "latent sample", "noise for each element", "nothing but augmentation"],
)
def test_augmentation_in_an_export(function, expected, tmp_path):
    assert codes(exported(function, tmp_path)) == expected


def two_heads(units=2, name=None):
    x = keras.Input([3], name=name)
    return keras.Model(x, [keras.layers.Dense(units, name="z")(x), keras.layers.Dense(5, name="a")(x)])


def test_a_live_model_against_its_export(tmp_path, capsys):
    two_heads().export(str(tmp_path / "old"), verbose=False)
    assert main(["diff", str(tmp_path / "old"), "--python", f"{__file__}:two_heads"]) == 0
    assert "the name of input 'keras_tensor" in capsys.readouterr().out
    assert shapelint.diff(tmp_path / "old", two_heads).changes == ()
    assert "output 'output_0' had the shape" in shapelint.diff(tmp_path / "old", two_heads(4)).changes[0].message
    assert shapelint.diff(tmp_path / "old", two_heads(name="chosen")).breaking


def test_a_keras_file_is_loaded_only_when_asked_and_only_safely(tmp_path, capsys):
    plain, unsafe = str(tmp_path / "plain.keras"), str(tmp_path / "unsafe.keras")
    two_heads().save(plain)
    keras.Sequential([keras.Input([3]), keras.layers.Lambda(lambda x: x + 1)]).save(unsafe)
    assert main(["check", "--python", plain]) == 0
    assert main(["check", plain]) == 2
    assert "--python FILE.keras" in capsys.readouterr().err
    assert main(["check", "--python", unsafe]) == 2
    assert "safe mode" in capsys.readouterr().err


def with_helper(rows):
    """A module whose signature stays the same, beside a function for Python that takes ``rows`` rows."""
    module = tf.Module()
    module.serve = tf.function(lambda x: {"y": x + 1}, input_signature=[tf.TensorSpec([None], name="x")])
    module.helper = tf.function(lambda x: x * 2, input_signature=rows and [tf.TensorSpec([rows])])
    return module


def test_a_function_that_is_not_traced_is_not_checked():
    (gap,) = shapelint.analyze(with_helper(None)).unchecked
    assert gap.startswith("'helper'")
    assert shapelint.analyze(with_helper(3)).unchecked == ()


def test_a_changed_function_for_python_is_not_taken_for_no_change(tmp_path):
    for name, rows in (("old", 3), ("same", 3), ("other", 4)):
        module = with_helper(rows)
        tf.saved_model.save(module, str(tmp_path / name), signatures=module.serve)
    assert str(shapelint.diff(tmp_path / "old", tmp_path / "same")).startswith("no changes")
    (omitted,) = shapelint.diff(tmp_path / "old", tmp_path / "other").not_compared
    assert omitted.part == "the functions that only Python can call"
