"""The batches of a ``PyDataset`` or a ``Sequence``. It declares no shapes, so a few batches are read, as in Keras."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf
from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.fit.batches import Batches, Component, Data, Path, declared_shape, is_tensor_spec, leaves
from shapelint.fit.dialects import Dialect
from shapelint.fit.refusals import refusal, refusing
from shapelint.fit.values import ArrayValues, together, values_of
from shapelint.types import Shape

_Samples = dict[int, dict[Path, Any]]
"""The arrays of some batches, by the index of the batch."""


def sequence_batches(dialect: Dialect, data: Data) -> Batches:
    """The first two batches, from which Keras learns the shapes, and the last, which may be short."""
    sequence = data.x
    name = type(sequence).__name__
    with refusing(f"Keras cannot take batches from the {name}"):
        count = sequence.num_batches if hasattr(type(sequence), "num_batches") else len(sequence)
        structure = dialect.dataset(data).element_spec
    samples: _Samples = {}
    for index in [0] if count is None else sorted({0, min(1, count - 1), count - 1}):
        with refusing(f"the {name} fails to give batch {index}"):
            batch = sequence[index]
        samples[index] = dict(leaves(tuple(batch) if isinstance(batch, list) else batch))

    specs = {path: spec for path, spec in leaves(structure) if is_tensor_spec(spec)}
    kinds = list(dict.fromkeys(_shapes(data, specs, index, arrays) for index, arrays in samples.items()))
    components = [
        Component(path, spec, shapes, _values(samples, path))
        for (path, spec), shapes in zip(specs.items(), zip(*kinds))
    ]
    count = tf.data.INFINITE_CARDINALITY if count is None else count
    return Batches(data, structure, tuple(components), count, "sequence", len(kinds))


def _shapes(data: Data, specs: dict[Path, Any], index: int, arrays: dict[Path, Any]) -> tuple[Shape, ...]:
    shapes = []
    for path, spec in specs.items():
        shape = declared = declared_shape(spec)
        if path in arrays and isinstance(spec, tf.TensorSpec):
            shape = Shape.of(np.shape(arrays[path]))
        if shape.merge(declared) is None:
            message = f"{data.label(path)} is {shape} in batch {index}, but the first batches have {declared}"
            hint = "give every batch the same rank and sizes, and no more batches than there are examples for"
            raise refusal(message, hint, Code.SHAPE_MISMATCH)
        shapes.append(shape)
    return tuple(shapes)


def _values(samples: _Samples, path: Path) -> ArrayValues | None:
    found = {index: values_of(arrays.get(path)) for index, arrays in samples.items()}
    return together(
        evolve(each, flaw=each.flaw and f"{each.flaw} of batch {index}") for index, each in found.items() if each
    )
