import keras
import pytest

import shapelint


@pytest.mark.parametrize(
    ("name", "parameters", "multiply_adds"), [("ResNet50", 25_636_712, 3.8e9), ("MobileNetV2", 3_538_984, 300e6)]
)
def test_published_counts(name, parameters, multiply_adds, tmp_path):
    """The parameters are those that Keras counts, and the multiply-adds the round numbers of the models' papers."""
    model = getattr(keras.applications, name)(weights=None)
    model.export(tmp_path, verbose=False)
    cost = shapelint.analyze(tmp_path, feeds={"*": [1, 224, 224, 3]}).cost().to_dict()
    assert cost["parameters"] == model.count_params() == parameters
    assert cost["multiply_adds"] == pytest.approx(multiply_adds, rel=0.02)


def test_a_recurrent_layer_counts_each_step():
    model = keras.Sequential([keras.Input([None, 3]), keras.layers.LSTM(5)])
    cost = shapelint.analyze(model, inputs={"*": ["batch", "steps", 3]}).cost().to_dict()
    assert (cost["parameters"], cost["multiply_adds"]) == (model.count_params(), "160 * batch * steps")
