"""The batches of arrays, tensors and data frames that are in memory."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.util import nest

from shapelint.diagnostics import Code, join_words, pluralize
from shapelint.fit.batches import Batches, Component, Data, Path, declared_shape, is_tensor_spec, leaves, static_sizes
from shapelint.fit.dialects import Dialect
from shapelint.fit.refusals import refusal, refusing
from shapelint.fit.values import values_of
from shapelint.types import Shape

_DEFAULT_BATCH_SIZE = 32
_MAX_LISTED = 6


def array_batches(dialect: Dialect, data: Data) -> Batches:
    """The batches of in-memory data.

    Keras gets only the first row, which shows the structure and dtypes it will use.
    """
    if dialect.takes_lists_of_numbers and _is_list_of_numbers(data.x):
        with refusing(f"{data.noun} is no array"):
            x, y, weights = (None if each is None else np.asarray(each) for each in data[:3])
        data = data._replace(x=x, y=y, sample_weight=weights)
    arrays = {path: leaf for path, leaf in leaves(data[:3]) if leaf is not None}
    for path, array in arrays.items():
        _require_array(data, path, array)
    rows = _rows_used(data, _common_length(data, arrays))
    x, y, weights = nest.map_structure(_first_row, data[:3])
    with refusing(f"Keras cannot take {data.noun}, {_summary(data, arrays)}"):
        structure = dialect.dataset(data._replace(x=x, y=y, sample_weight=weights, steps=None)).element_spec

    length = rows.stop - rows.start
    full = data.batch_size or (math.ceil(length / data.steps) if data.steps else _DEFAULT_BATCH_SIZE)
    sizes = list(dict.fromkeys([min(full, length), length % full or full]))
    components = [
        _component(path, spec, sizes, arrays.get(path), rows)
        for path, spec in leaves(structure)
        if is_tensor_spec(spec)
    ]
    return Batches(data, structure, tuple(components), math.ceil(length / full), "arrays", len(sizes))


def _component(path: Path, spec: Any, sizes: list[int], array: Any, rows: slice) -> Component:
    shapes = tuple(Shape(size) + declared_shape(spec)[1:] for size in sizes)
    values = None if array is None else values_of(array, rows)
    if isinstance(spec, tf.TensorSpec):
        spec = tf.TensorSpec(static_sizes(shapes[0].relax(shapes[-1])), spec.dtype)
    else:
        spec = spec._unbatch()._batch(None)
    return Component(path, spec, shapes, values)


def _is_list_of_numbers(x: Any) -> bool:
    while isinstance(x, list | tuple) and x:
        x = x[0]
    return isinstance(x, int | float | str | bytes)


def _require_array(data: Data, path: Path, array: Any) -> None:
    if not hasattr(array, "shape") or not len(array.shape):
        message = f"{data.label(path)} is of type {type(array).__name__}, where Keras takes an array of examples"
        raise refusal(message, "a list stands for several inputs or outputs: turn a list of examples into one array")
    for name, column in array.items() if hasattr(array, "columns") else [(None, array)]:
        if getattr(getattr(column, "dtype", None), "kind", "") == "O":
            _require_strings(np.asarray(column), data.label(path) + ("" if name is None else f", in column {name!r},"))


def _require_strings(array: Any, label: str) -> None:
    """Refuse an object array unless it holds only strings. Keras sees just the first row, so all are scanned here."""
    strays = ((index, each) for index, each in enumerate(array.flat) if not isinstance(each, str | bytes))
    if stray := next(strays, None):
        index, element = stray
        what = "NaN" if isinstance(element, float) and math.isnan(element) else f"a {type(element).__name__}"
        message = f"{label} has the dtype object, and holds {what} in row {index * len(array) // array.size}"
        hint = "only strings can be objects: fill the gaps, pad rows to one length, or convert with astype('float32')"
        raise refusal(message, hint, Code.DTYPE_MISMATCH)


def _common_length(data: Data, arrays: Mapping[Path, Any]) -> int:
    by_length: dict[int, Path] = {}
    for path, array in arrays.items():
        by_length.setdefault(int(array.shape[0]), path)
    if len(by_length) > 1:
        lengths = [f"{data.label(path)} has {pluralize(length, 'row')}" for length, path in by_length.items()]
        hint = "give each array a row for each example; a list of arrays stands for several inputs or outputs"
        raise refusal(join_words(lengths[:_MAX_LISTED]), hint, Code.SHAPE_MISMATCH)
    if not (length := min(by_length, default=0)):
        raise refusal(f"{data.noun} has no examples", code=Code.EMPTY_DATASET)
    return length


def _rows_used(data: Data, length: int) -> slice:
    start, stop = (math.floor(length * end) for end in data.share)
    if not 0 <= start < stop <= length:
        message = f"validation_split leaves none of the {pluralize(length, 'example')} to {data.noun}"
        raise refusal(message, "it is the share that is held out, between 0 and 1", Code.EMPTY_DATASET)
    return slice(start, stop)


def _first_row(array: Any) -> Any:
    if array is None:
        return None
    if isinstance(array, tf.SparseTensor):
        return tf.sparse.slice(array, [0] * len(array.shape), [1, *array.shape[1:]])
    if hasattr(array, "tocsr"):
        return array.tocsr()[:1]
    return getattr(array, "iloc", array)[:1]


def _summary(data: Data, arrays: Mapping[Path, Any]) -> str:
    def dtypes(array: Any) -> str:
        found = array.dtypes if hasattr(array, "columns") else [array.dtype]
        return " and ".join(dict.fromkeys(getattr(each, "name", None) or str(each) for each in found))

    described = [f"{data.label(path)} is {dtypes(array)}" for path, array in arrays.items()]
    return f"in which {join_words(described[:_MAX_LISTED])}"
