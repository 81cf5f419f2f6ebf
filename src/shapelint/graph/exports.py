"""What the outside may ask of a model: the functions that it exports, and the nodes that its metadata names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from shapelint.graph.constant import decode_shape
from shapelint.graph.model import Model
from shapelint.graph.node import Node, split_tensor_name
from shapelint.graph.objects import object_graph, tensor_specs
from shapelint.proto import Message, wire
from shapelint.types import Handle, TensorType, dtypes

_MAX_NESTING = 8


class Export(NamedTuple):
    """A function that a client can call once it has loaded the SavedModel."""

    function: str
    captures: tuple[Handle | None, ...] = ()
    """The last arguments, which are the model's own and not the client's to give: a variable, or something else."""


def exported_functions(model: Model) -> tuple[Export, ...]:
    """The functions of the object graph, less the signatures, for whose clients the top level stands."""
    objects = object_graph(model)
    bare = {node.bare_concrete_function.concrete_function_name for node in objects.nodes}
    nodes = {node.name: node for node in model.graph.nodes} if bare else {}
    calls = ((node, node.attrs.get("f")) for node in nodes.values() if node.op.endswith("PartitionedCall"))
    called = ((node, attr.value.name) for node, attr in calls if attr and attr.type == "func")
    signatures = {name for call, name in called if name in bare and not _is_narrower(call, nodes, objects, name)}
    variables = {index: _variable(node.variable) for index, node in enumerate(objects.nodes) if node.variable.dtype}
    return tuple(
        Export(name, tuple(map(variables.get, function.bound_inputs)))
        for name, function in sorted(objects.concrete_functions.items())
        if name not in signatures
    )


def _is_narrower(call: Node, nodes: Mapping[str, Node], objects: Message, function: str) -> bool:
    """Whether a placeholder has another shape than its function's spec, so that it does not stand for all clients."""
    concrete = objects.concrete_functions.get(function)
    specs = tensor_specs(concrete.canonicalized_input_signature) if concrete else ()
    declared = (nodes[name].attrs.get("shape") if name in nodes else None for name in call.inputs)
    return any(spec and attr and attr.value != decode_shape(spec.shape) for spec, attr in zip(specs, declared))


def _variable(saved: Message) -> Handle:
    return Handle("variable", (TensorType(dtypes.BY_NUMBER.get(saved.dtype), decode_shape(saved.shape)),))


def nodes_named_by(model: Model) -> set[str]:
    """What the signatures, the saver, the assets and the collections may call a node.

    A collection holds encoded messages of any type, such as variables and loops, so each string in one counts.
    """
    meta = model.meta
    parts = [meta.saver_def, *meta.asset_file_def, *meta.collection_def.values()]
    for signature in meta.signature_def.values():
        parts += [*signature.inputs.values(), *signature.outputs.values()]
    return {name for part in parts for name in nodes_named_in(part.SerializeToString())}


def nodes_named_in(encoded: bytes) -> set[str]:
    """What a message of any type may call a node."""
    return {split_tensor_name(text)[0] for text in _strings(encoded, 0)}


def _strings(data: bytes, depth: int) -> Iterator[str]:
    """Without its type, a field may be a string or a message, and is read as both."""
    with suppress(wire.WireError):
        for _, wire_type, _, start, end in wire.fields(data, 0, len(data)):
            if wire_type == wire.DELIMITED and end <= len(data):
                yield data[start:end].decode(errors="replace")
                if depth < _MAX_NESTING:
                    yield from _strings(data[start:end], depth + 1)
