"""What the user calls the inputs and outputs of a traced function."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any, TypeAlias

import tensorflow as tf
from tensorflow.python.util import nest

Named: TypeAlias = dict[str, list[Any]]
"""Tensors by name: one for a dense value, and the components of a sparse or ragged one."""


class Namespace:
    """Gives out each name once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def claim(self, wanted: str) -> str:
        name, copies = wanted, 0
        while name in self._taken:
            copies += 1
            name = f"{wanted}_{copies}"
        self._taken.add(name)
        return name


def leaf_names(structure: Any, defaults: Sequence[str] = (), skip: int = 0) -> list[str]:
    """A name for each leaf: its keys and fields, past the first ``skip``; else its default; else its position."""
    namespace, names = Namespace(), []
    for index, path in enumerate(nest.yield_flat_paths(structure)):
        if any(isinstance(step, str) for step in path[skip:]):
            name = "/".join(map(str, path[skip:]))
        else:
            name = defaults[index] if index < len(defaults) else f"output_{index}"
        names.append(namespace.claim(name))
    return names


def named_outputs(graph: Any) -> Named:
    structure = graph.outputs if graph.structured_outputs is None else graph.structured_outputs
    tensors = iter(graph.outputs)
    named = {
        name: list(islice(tensors, len(_components(leaf))))
        for name, leaf in zip(leaf_names(structure), nest.flatten(structure))
    }
    return {name: components for name, components in named.items() if components}


def named_inputs(graph: Any) -> Named:
    """The placeholders that a caller fills with tensors. Variables and iterators are state, even as arguments."""
    captured = {id(tensor) for tensor in (*graph.internal_captures, *graph.deferred_internal_captures)}
    placeholders = [each for each in graph.inputs if id(each) not in captured and each.dtype != tf.resource]
    leaves = [
        (path, spec, count)
        for path, spec in nest.flatten_with_tuple_paths(graph.structured_input_signature)
        if (count := sum(each.dtype != tf.resource for each in _components(spec)))
    ]
    if sum(count for _, _, count in leaves) != len(placeholders):  # as in a function that was cut out of a v1 graph
        return {each.op.name: [each] for each in placeholders}
    keys = [path[2:] for path, _, _ in leaves]
    namespace, named, remaining = Namespace(), {}, iter(placeholders)
    for path, spec, count in leaves:
        components = list(islice(remaining, count))
        key = path[2:]  # past the choice of args or kwargs, and of one argument
        named[namespace.claim(_input_name(key, spec, components[0].op, keys.count(key) > 1))] = components
    return named


def _input_name(key: tuple[Any, ...], spec: Any, placeholder: Any, is_shared: bool) -> str:
    """The name in the spec, if the user wrote it; else the key within the argument; else the argument's name."""
    stated = placeholder.node_def.attr["_user_specified_name"].s.decode() or placeholder.name
    name = getattr(spec, "name", None)
    if name != stated and any(isinstance(step, str) for step in key):
        return "/".join(map(str, (stated, *key) if is_shared else key))
    return str(name or stated)


def _components(leaf: Any) -> list[Any]:
    """The tensors, or their specs, that a value consists of. A Python value has none."""
    return [each for each in nest.flatten(leaf, expand_composites=True) if isinstance(each, tf.Tensor | tf.TensorSpec)]
