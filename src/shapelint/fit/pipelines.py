"""The batches of a ``tf.data`` pipeline, as far as they can be told without running it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from shapelint.checks import CheckContext
from shapelint.diagnostics import Code
from shapelint.errors import UsageError
from shapelint.fit.batches import Batches, Component, Data, declared_shape, is_tensor_spec, leaves
from shapelint.fit.dialects import Dialect
from shapelint.fit.lineage import Lineage, bytes_held, lacks_batching, lineages
from shapelint.fit.refusals import refusal, refusing
from shapelint.fit.values import values_of
from shapelint.formats.live.names import leaf_names
from shapelint.formats.sources import read_source
from shapelint.graph import Model
from shapelint.graph.signatures import DEFAULT, read_signatures
from shapelint.registry import Trait
from shapelint.types import UNKNOWN, Attained, Expr, Shape, Symbol, TensorType, ValueRange, known_range, range_of
from shapelint.types.shape import numbers_only

_MAX_COPIED_BYTES = 128 << 20
"""TensorFlow gives a pipeline's graph only with a copy of its arrays."""


class Pipeline(NamedTuple):
    batches: Batches
    context: CheckContext | None
    """Its inferred graph, if that can be had."""
    may_end_short: bool
    uneven_axes: Sequence[tuple[Component, int]]
    """The axes whose size may differ between examples, and which the pipeline batches without padding."""


def read_pipeline(dialect: Dialect, data: Data, infer: Callable[[Model], CheckContext]) -> Pipeline:
    if data.x.cardinality() == 0:
        hint = "a batch with drop_remainder=True, a take() or a skip() may ask for more examples than there are"
        raise refusal(f"{data.noun} gives no batch at all", hint, Code.EMPTY_DATASET)
    with refusing(f"Keras cannot take {data.noun}"):
        dataset = dialect.dataset(data)
    structure, histories = dataset.element_spec, lineages(dataset)
    context = _inferred(dataset, infer)
    types = _element_types(structure, context)
    kinds = _batch_sizes(types, histories)
    components, uneven = [], []
    for (path, spec), tensor, lineage in zip(leaves(structure), types, histories):
        if not is_tensor_spec(spec):
            continue
        values = None if lineage.array is None else values_of(lineage.array)
        component = Component(
            path,
            spec,
            shapes=tuple(_shape(tensor.shape, lineage, kind, sizes) for kind, sizes in enumerate(kinds)),
            values=values if values is None or lineage.is_whole else values.partly_used(),
            bounds=_bounds(tensor),
        )
        components.append(component)
        if context and not context.inference.program.has(Trait.CALLBACK):
            uneven += [(component, axis) for axis in _open_axes(component, lineage)]

    count = int(dataset.cardinality())
    known_count = None if count == tf.data.UNKNOWN_CARDINALITY else count
    batches = Batches(data, structure, tuple(components), known_count, "dataset", len(kinds), lacks_batching(data.x))
    return Pipeline(batches, context, len(kinds) == 1 and _may_end_short(components, histories), uneven)


def _inferred(dataset: Any, infer: Callable[[Model], CheckContext]) -> CheckContext | None:
    if bytes_held(dataset) > _MAX_COPIED_BYTES:
        return None
    try:
        (model,) = read_source(dataset).models
    except UsageError:  # TensorFlow cannot write every step into a graph
        return None
    return infer(model)


def _element_types(structure: Any, context: CheckContext | None) -> list[TensorType]:
    """What the specs declare, with what the engine adds."""
    outputs = read_signatures(context.model)[DEFAULT].outputs if context else []
    inferred = {entry.label: context.inference.main.tensor(entry.port) for entry in outputs if context}
    types = []
    for name, (_, spec) in zip(leaf_names(structure), leaves(structure)):
        declared = TensorType(shape=declared_shape(spec))
        types.append(inferred.get(name, declared).merge(declared) or declared)
    return types


def _batch_sizes(types: Sequence[TensorType], histories: Sequence[Lineage]) -> list[dict[Symbol, int]]:
    """For each kind of batch, the value of each size that stands for a number of rows."""
    sizes: dict[Symbol, Sequence[int]] = {}
    for tensor, lineage in zip(types, histories):
        batches = (name for name in tensor.shape.symbols if name.attains_bounds)
        sizes |= {name: (int(name.greatest), int(name.least or name.greatest)) for name in batches}
        rows = tensor.shape[0] if tensor.shape.rank else UNKNOWN
        if lineage.sizes and isinstance(rows, Expr) and rows.atom and rows.atom.symbol:
            sizes[rows.atom.symbol] = lineage.sizes
    count = max(map(len, [*sizes.values(), *(each.sizes for each in histories)]), default=0) or 1
    return [{name: each[min(kind, len(each) - 1)] for name, each in sizes.items()} for kind in range(count)]


def _shape(inferred: Shape, lineage: Lineage, kind: int, sizes: Mapping[Symbol, int]) -> Shape:
    shape = numbers_only(inferred.substitute(sizes))
    if shape.rank and shape[0] is UNKNOWN and kind < len(lineage.sizes):
        return Shape(lineage.sizes[kind]) + shape[1:]
    return shape


def _bounds(tensor: TensorType) -> ValueRange | None:
    """A component's range, with its minimum only as a bound.

    A lookup's least id is often its default for an unknown key, which labels should not have.
    """
    low, high = elements = range_of(tensor)
    if elements.symbols or not tensor.range:
        return None
    return known_range(ValueRange(low.weakened(Attained.UNKNOWN), high))


def _may_end_short(components: Sequence[Component], histories: Sequence[Lineage]) -> bool:
    has_open_rows = any(each.shapes[0].rank and each.shapes[0][0] is UNKNOWN for each in components)
    return has_open_rows or any(each.may_end_short for each in histories)


def _open_axes(component: Component, lineage: Lineage) -> list[int]:
    shape = component.shapes[0]
    if not isinstance(lineage.stacked, tf.TensorSpec) or not shape.rank:
        return []
    return [axis for axis in range(1, shape.rank) if shape[axis] is UNKNOWN]
