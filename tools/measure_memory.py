"""Hold the estimate of peak memory against what TensorFlow's allocator counts. It needs TensorFlow and Keras 3.

    python tools/measure_memory.py [MODEL ...]

Each model is exported with random weights, and run on the CPU in a process of its own. The measured figure is the
allocator's peak during one request, less what it held before, plus the variables.
"""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import shapelint


def transformer(keras: Any) -> Any:
    tokens = keras.Input([256], dtype="int32")
    x = keras.layers.Embedding(8000, 256)(tokens)
    for _ in range(4):
        x = keras.layers.LayerNormalization()(x + keras.layers.MultiHeadAttention(8, 32)(x, x))
        x = keras.layers.LayerNormalization()(x + keras.layers.Dense(256)(keras.layers.Dense(1024, "gelu")(x)))
    return keras.Model(tokens, x)


def unet(keras: Any) -> Any:
    x = image = keras.Input([256, 256, 3])
    skips = []
    for width in (16, 32, 64):
        skips.append(keras.layers.Conv2D(width, 3, padding="same", activation="relu")(x))
        x = keras.layers.MaxPool2D()(skips[-1])
    for skip in reversed(skips):
        x = keras.layers.Concatenate()([keras.layers.Conv2DTranspose(skip.shape[-1], 2, 2)(x), skip])
        x = keras.layers.Conv2D(skip.shape[-1], 3, padding="same", activation="relu")(x)
    return keras.Model(image, x)


def lstm(keras: Any) -> Any:
    layers = [keras.layers.LSTM(256, return_sequences=True) for _ in range(2)]
    return keras.Sequential([keras.Input([200, 128]), *layers, keras.layers.Dense(64)])


def perceptron(keras: Any) -> Any:
    return keras.Sequential([keras.Input([1024]), *(keras.layers.Dense(2048, "relu") for _ in range(4))])


MODELS: dict[str, tuple[Callable[[Any], Any], int]] = {
    "ResNet-50": (lambda keras: keras.applications.ResNet50(weights=None), 16),
    "MobileNetV2": (lambda keras: keras.applications.MobileNetV2(weights=None), 16),
    "transformer": (transformer, 16),
    "U-Net": (unet, 8),
    "LSTM": (lstm, 64),
    "perceptron": (perceptron, 4096),
}
"""How to build each, and its batch size."""


def measure(name: str) -> None:
    os.environ.update(TF_CPU_ALLOCATOR_USE_BFC="true", TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3")
    import keras
    import tensorflow as tf

    build, batch = MODELS[name]
    model = build(keras)
    shape = [batch, *model.inputs[0].shape[1:]]
    with TemporaryDirectory() as folder:
        model.export(folder, verbose=False)
        cost = shapelint.analyze(folder, feeds={"*": shape}).cost().to_dict()
        loaded = tf.saved_model.load(folder)
    serve, dtype = loaded.signatures["serving_default"], model.inputs[0].dtype
    serve(tf.zeros(shape, dtype))  # the first request also optimizes the graph
    tf.config.experimental.reset_memory_stats("CPU:0")
    held = tf.config.experimental.get_memory_info("CPU:0")["current"]
    serve(tf.zeros(shape, dtype))
    weights = sum(variable.numpy().nbytes for variable in model.weights)
    measured = tf.config.experimental.get_memory_info("CPU:0")["peak"] - held + weights
    estimated = cost["peak_bytes"]
    print(f"| {name} | {batch} | {estimated / 1e6:.0f} MB | {measured / 1e6:.0f} MB | {estimated / measured:.2f} |")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        measure(sys.argv[1])
    else:
        for each in sys.argv[1:] or MODELS:
            subprocess.run([sys.executable, __file__, each], check=True)
