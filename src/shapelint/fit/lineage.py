"""Following each component of a ``tf.data`` pipeline back to the array that it is cut from.

A pipeline's graph lacks the content of large arrays, and does not show whether every element reaches a batch. The
Python objects have both. The search stops at a transformation that is not listed here, and then claims nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import tensorflow as tf
from attrs import evolve, frozen
from tensorflow.python.util import nest

_KEEPING_ALL = frozenset(["CacheDataset", "OptionsDataset", "PrefetchDataset", "RepeatDataset", "ShuffleDataset"])
_KEEPING_SOME = frozenset(["ShardDataset", "SkipDataset", "TakeDataset"])
_MAPPING = frozenset(["MapDataset", "ParallelMapDataset"])
_STACKING = frozenset(["BatchDataset", "ParallelBatchDataset"])
_BATCHING = _STACKING | {"PaddedBatchDataset"}
_SLICING = "TensorSliceDataset"
_ELEMENTWISE = _KEEPING_ALL | _KEEPING_SOME | _MAPPING | {_SLICING, "FilterDataset", "ZipDataset"}


@frozen
class Lineage:
    array: Any = None
    """The tensor whose elements the component has."""
    is_whole: bool = True
    """Whether every element of the array reaches a batch."""
    sizes: tuple[int, ...] = ()
    """The size of its first axis: in a full batch, then in a short last batch if there is sure to be one."""
    may_end_short: bool = False
    """The number of examples is not known, so neither is the size of the last batch."""
    stacked: Any = None
    """The spec of the examples, if several are put into a batch without padding."""


def lineages(dataset: Any) -> list[Lineage]:
    """One for each leaf of the dataset's ``element_spec``."""
    kind, specs = _kind(dataset), nest.flatten(dataset.element_spec)
    if kind == _SLICING and len(dataset._tensors) == len(specs):
        return [Lineage(tensor) for tensor in dataset._tensors]
    if kind in _KEEPING_ALL:
        return lineages(dataset._input_dataset)
    if kind in _KEEPING_SOME:
        return [_thinned(each) for each in lineages(dataset._input_dataset)]
    if kind == "FilterDataset":  # which may be there to remove the very values that would fail
        return [evolve(_thinned(each), array=None) for each in lineages(dataset._input_dataset)]
    if kind in _BATCHING:
        return _batched(dataset)
    if kind in _MAPPING and (mapped := _mapped(dataset)):
        return mapped
    if kind == "ZipDataset":
        is_even = len({int(each.cardinality()) for each in dataset._inputs()}) == 1
        return [each if is_even else _thinned(each) for source in dataset._inputs() for each in lineages(source)]
    return [Lineage()] * len(specs)


def lacks_batching(dataset: Any) -> bool:
    return all(_kind(step) in _ELEMENTWISE for step in _steps(dataset))


def bytes_held(dataset: Any) -> int:
    """The size of the arrays that the pipeline starts from."""
    tensors = [tensor for step in _steps(dataset) for tensor in getattr(step, "_tensors", ())]
    return sum(tensor.shape.num_elements() * tensor.dtype.size for tensor in tensors)


def _steps(dataset: Any) -> Iterator[Any]:
    yield dataset
    for source in dataset._inputs():
        yield from _steps(source)


def _kind(dataset: Any) -> str:
    return type(dataset).__name__.lstrip("_")


def _thinned(lineage: Lineage) -> Lineage:
    may_end_short = lineage.may_end_short or len(lineage.sizes) > 1
    return evolve(lineage, is_whole=False, sizes=lineage.sizes[:1], may_end_short=may_end_short)


def _batched(dataset: Any) -> list[Lineage]:
    source = dataset._input_dataset
    full, drops, length = int(dataset._batch_size), bool(dataset._drop_remainder), int(source.cardinality())
    is_unknown = length == tf.data.UNKNOWN_CARDINALITY
    rest = length % full if length > 0 else 0
    sizes = (full,) if drops or not rest else tuple(dict.fromkeys([min(full, length), rest]))
    is_stacked = _kind(dataset) in _STACKING and full > 1
    return [
        Lineage(
            array=each.array,
            is_whole=each.is_whole and not (drops and (rest or is_unknown)),
            sizes=sizes,
            may_end_short=is_unknown and not drops and full > 1,
            stacked=spec if is_stacked else None,
        )
        for each, spec in zip(lineages(source), nest.flatten(source.element_spec))
    ]


def _mapped(dataset: Any) -> list[Lineage] | None:
    """A component that the function hands on as it is keeps its lineage."""
    graph, source = dataset._map_func.function.graph, dataset._input_dataset
    specs = [*nest.flatten(dataset.element_spec), *nest.flatten(source.element_spec)]
    if not all(isinstance(spec, tf.TensorSpec) for spec in specs):
        return None
    arguments = {tensor.name: lineage for tensor, lineage in zip(graph.inputs, lineages(source))}
    return [arguments.get(_copied(tensor).name, Lineage()) for tensor in graph.outputs]


def _copied(tensor: Any) -> Any:
    """Labels are often cast, and integers keep their values in the wider dtypes."""
    while tensor.op.type == "Identity" or (tensor.op.type == "Cast" and _keeps_values(tensor.op.inputs[0], tensor)):
        tensor = tensor.op.inputs[0]
    return tensor


def _keeps_values(source: Any, cast: Any) -> bool:
    return bool(source.dtype.is_integer and cast.dtype in (tf.int32, tf.int64, tf.float32, tf.float64))
