"""A SavedModel's object graph, from which ``tf.saved_model.load`` builds the Python object that clients call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from google.protobuf.message import DecodeError

from shapelint.graph.model import Model
from shapelint.graph.node import split_tensor_name
from shapelint.proto import Message, message_class

_MAX_COMPONENTS = 1 << 16
_LOADERS_OWN = ("_create_resource", "_initialize", "_destroy_resource")
"""The functions that every table or other resource is saved with."""


def object_graph(model: Model) -> Message:
    """It is blank if the model has none, or one that no client can load."""
    try:
        return message_class("SavedObjectGraph").FromString(model.meta.object_graph_def)
    except (DecodeError, UnicodeDecodeError):
        return message_class("SavedObjectGraph")()


def python_functions(objects: Message) -> Iterator[tuple[str, Sequence[str]]]:
    """The attribute path of each function that a client can reach from the root, and the names of its traces."""
    nodes = objects.nodes
    reached = [(0, "")] if nodes else []
    seen = {0}
    for index, path in reached:
        saved = nodes[index]
        if saved.HasField("bare_concrete_function"):
            yield path, [saved.bare_concrete_function.concrete_function_name]
        elif saved.HasField("function"):
            yield path, saved.function.concrete_functions
        for child in saved.children:
            if child.local_name not in _LOADERS_OWN and child.node_id not in seen and 0 <= child.node_id < len(nodes):
                seen.add(child.node_id)
                reached.append((child.node_id, f"{path}.{child.local_name}" if path else child.local_name))


class SignatureFunction(NamedTuple):
    """What ``tf.saved_model.load`` runs for a signature."""

    name: str
    inputs: tuple[str, ...]
    """The signature's key for each of the first arguments."""
    outputs: tuple[str, ...]
    """Its key for each result. There are none if that cannot be told."""
    captures: tuple[int, ...]
    """The object that each of the last arguments is."""


def signature_map(objects: Message) -> Message | None:
    """The object whose children are the signatures."""
    children = objects.nodes[0].children if objects.nodes else ()
    index = next((child.node_id for child in children if child.local_name == "signatures"), -1)
    return objects.nodes[index] if 0 <= index < len(objects.nodes) else None


def signature_functions(objects: Message) -> dict[str, SignatureFunction]:
    found = {}
    signatures = signature_map(objects)
    for child in signatures.children if signatures else ():
        if not 0 <= child.node_id < len(objects.nodes):
            continue
        bare = objects.nodes[child.node_id].bare_concrete_function
        if concrete := objects.concrete_functions.get(bare.concrete_function_name):
            results = concrete.output_signature.dict_value.fields
            outputs = tuple(key for key in sorted(results) for _ in tensor_specs(results[key]))
            inputs, captures = tuple(bare.argument_keywords), tuple(concrete.bound_inputs)
            found[child.local_name] = SignatureFunction(bare.concrete_function_name, inputs, outputs, captures)
    return found


def tensor_specs(structure: Message) -> Iterator[Message | None]:
    """The spec of each tensor of a nest, in the order of a function's arguments. A composite's parts have none."""
    if structure.HasField("tensor_spec_value"):
        yield structure.tensor_spec_value
    yield from [None] * min(structure.type_spec_value.num_flat_components, _MAX_COMPONENTS)
    fields = structure.dict_value.fields
    parts = [*structure.list_value.values, *structure.tuple_value.values]
    parts += [fields[key] for key in sorted(fields)]
    parts += [pair.value for pair in structure.named_tuple_value.values]
    for part in parts:
        yield from tensor_specs(part)


def nodes_looked_up(objects: Message) -> dict[str | None, set[str]]:
    """The constants that the loader takes from the top level, and the tensors that it takes from each function."""
    found: dict[str | None, set[str]] = {None: set()}
    for saved in objects.nodes:
        if saved.HasField("constant"):
            found[None].add(saved.constant.operation)
        if saved.HasField("captured_tensor"):
            tensor = saved.captured_tensor
            found.setdefault(tensor.concrete_function, set()).add(split_tensor_name(tensor.name)[0])
    return found
