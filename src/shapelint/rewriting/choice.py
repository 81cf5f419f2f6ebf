"""Which variables can be frozen, and where in the checkpoint their values are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from shapelint.checks.restores import Restore
from shapelint.checks.ways_in import called_function
from shapelint.errors import UsageError
from shapelint.formats.checkpoint_values import CheckpointValues
from shapelint.formats.slices import part_name
from shapelint.registry import Makes
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.reach import closure, saver_roots, serving_roots
from shapelint.rewriting.variables import Readers, housekeeping, is_linked, shared_variables

_T = TypeVar("_T")


class Choice(NamedTuple):
    keys: dict[str, str]
    """The checkpoint's keys of all that is frozen, each with the one that it and its twins go by."""
    variables: dict[str, str]
    """The key for each such node at top level."""
    objects: dict[int, str]
    """The key for each such variable of the object graph."""
    idle: set[str]
    """The top-level nodes that are there only to look after variables."""


def choose(edition: Edition, restores: list[Restore], values: CheckpointValues) -> Choice:
    if not is_linked(edition.program.main):
        raise UsageError("the graph has a missing input or a duplicate name, so what writes a variable cannot be told")
    variables = _restored_variables(edition, restores, values)
    objects = _keys_of_objects(edition, values)
    idle = housekeeping(edition)
    keys = {*variables.values(), *objects.values()}
    staying = {key for key in keys if not values.is_readable(key)}
    restored = ((each.node.name, part_name(each.key, each.extents)) for each in restores)
    staying.update(key for name, key in restored if variables.get(name) != key)
    staying.update(_written(edition, variables, objects, idle))

    twins: dict[str, list[str]] = {}
    for in_session, loaded in _twins(edition, variables, objects):
        twins.setdefault(in_session, []).append(loaded)
        twins.setdefault(loaded, []).append(in_session)
        if staying.isdisjoint([in_session, loaded]) and not _are_equal(values, in_session, loaded):
            staying.add(loaded)
    keys -= closure(staying, lambda key: twins.get(key, ()))
    # Twins go by one key, so that both ways in go on sharing one copy of each function.
    common = {key: min(closure([key], lambda each: twins.get(each, ()))) for key in keys}
    return Choice(common, _renamed(variables, common), _renamed(objects, common), idle)


def _renamed(keys_of: Mapping[_T, str], new_keys: Mapping[str, str]) -> dict[_T, str]:
    return {holder: new_keys[key] for holder, key in keys_of.items() if key in new_keys}


def _twins(edition: Edition, variables: Mapping[str, str], objects: Mapping[int, str]) -> set[tuple[str, str]]:
    """Keras 3 saves a variable under two keys. A session may read one, and ``tf.saved_model.load`` the other."""
    pairs: set[tuple[str, str]] = set()
    for node in edition.program.main.nodes.values():
        if (called := called_function(node)) and (concrete := edition.objects.concrete_functions.get(called.name)):
            captured = zip(reversed(node.sources), reversed(concrete.bound_inputs))
            pairs.update((variables[a], objects[b]) for (a, _), b in captured if a in variables and b in objects)
    return {(first, second) for first, second in pairs if first != second}


def _are_equal(values: CheckpointValues, first: str, second: str) -> bool:
    a, b = values.tensors[first], values.tensors[second]
    return (a.dtype, a.shape) == (b.dtype, b.shape) and values.read(first) == values.read(second)


def _restored_variables(edition: Edition, restores: list[Restore], values: CheckpointValues) -> dict[str, str]:
    """The key from which each top-level variable gets its value. That of a partition says which part it is."""
    found = {}
    for restore in restores:
        node = edition.program.main.nodes.get(restore.node.name) if restore.function is None else None
        if node is None or Makes.VARIABLE not in node.traits:
            continue
        stored = values.tensors.get(restore.key)
        if stored is None and not saver_roots(edition):  # it need not be one of those that were saved
            continue
        if stored is None or stored.dtype is not restore.dtype or stored.shape.merge(restore.shape) is None:
            held = f"{stored.dtype}{stored.shape}" if stored else "missing"
            raise UsageError(
                f"'{restore.key}' is {restore.dtype}{restore.shape} in the graph, but {held} in the checkpoint"
            )
        found[node.name] = values.add_part(restore.key, restore.extents)
    return found


def _keys_of_objects(edition: Edition, values: CheckpointValues) -> dict[int, str]:
    """The key from which each variable of the object graph gets its value."""
    objects = edition.objects.nodes
    if not objects:
        return {}
    saved = values.object_graph().nodes
    return {
        index: attribute.checkpoint_key
        for index, (described, each) in enumerate(zip(objects, saved))
        for attribute in each.attributes
        if described.HasField("variable") and attribute.name == "VARIABLE_VALUE"
        if attribute.checkpoint_key in values.tensors
    }


def captures(edition: Edition, objects: Mapping[int, str]) -> Iterator[tuple[str, int, str]]:
    """Each exported function that captures one of some variables, the position of that argument, and the key."""
    for name, concrete in edition.objects.concrete_functions.items():
        if function := edition.program.own_functions.get(name):
            first = len(function.signature.input_arg) - len(concrete.bound_inputs)
            yield from (
                (name, at, objects[each]) for at, each in enumerate(concrete.bound_inputs, first) if each in objects
            )


def _written(
    edition: Edition, variables: Mapping[str, str], objects: Mapping[int, str], idle: set[str]
) -> Iterator[str]:
    readers, shared, fetched = Readers(edition), shared_variables(edition), serving_roots(edition)
    for name, key in variables.items():
        if name in shared or not readers.only_read_variable(edition.program.main.nodes[name], idle, fetched):
            yield key
    yield from (key for name, at, key in captures(edition, objects) if not readers.only_read_argument(name, at))
