"""What goes into a graph and what comes out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import frozen

from shapelint.checks import CheckContext
from shapelint.diagnostics.plain import plain_type
from shapelint.graph import split_tensor_name
from shapelint.graph.signatures import Entry, read_signatures
from shapelint.refiner import Port, ResolvedNode
from shapelint.registry import Trait
from shapelint.types import TensorType


@frozen
class Signature:
    """The inferred types of what a SavedModel's signature takes and gives, by the names that clients use."""

    inputs: Mapping[str, TensorType]
    outputs: Mapping[str, TensorType]

    def to_dict(self) -> dict[str, Any]:
        return {"inputs": plain_types(self.inputs), "outputs": plain_types(self.outputs)}


def plain_types(tensors: Mapping[str, TensorType]) -> dict[str, Any]:
    return {name: plain_type(tensor) for name, tensor in tensors.items()}


def needed_nodes(context: CheckContext) -> Iterable[ResolvedNode]:
    nodes = context.inference.graph.nodes.values()
    return nodes if context.needed is None else [node for node in nodes if node.name in context.needed]


def signatures(context: CheckContext) -> dict[str, Signature]:
    def inferred(entries: list[Entry]) -> dict[str, TensorType]:
        return {entry.label: _type_at(context, entry.port) or TensorType() for entry in entries}

    declared = read_signatures(context.model, context.options.signature)
    return {key: Signature(inferred(each.inputs), inferred(each.outputs)) for key, each in declared.items()}


def graph_inputs(context: CheckContext) -> dict[str, TensorType]:
    """What the signatures feed, or without any, the placeholders; and what the user feeds."""
    declared = read_signatures(context.model, context.options.signature).values()
    ports = [entry.port for signature in declared for entry in signature.inputs]
    if not declared:
        ports = [(node.name, 0) for node in needed_nodes(context) if Trait.INPUT in node.op.traits]
    return _types_at(context, [*ports, *((feed.node, feed.port) for feed in context.inference.feeds)])


def graph_outputs(context: CheckContext) -> dict[str, TensorType]:
    """What the user asked for; else what the signatures give; else the results of the nodes that nothing uses."""
    if context.options.outputs:
        return _types_at(context, map(split_tensor_name, context.options.outputs))
    declared = read_signatures(context.model, context.options.signature).values()
    if promised := _types_at(context, [entry.port for signature in declared for entry in signature.outputs]):
        return promised
    return _types_at(context, context.inference.unused_tensors(context.needed))


def _type_at(context: CheckContext, port: Port) -> TensorType | None:
    return context.inference.main.tensor(port) if context.inference.has_tensor(port) else None


def _types_at(context: CheckContext, ports: Iterable[Port]) -> dict[str, TensorType]:
    needed = [port for port in ports if context.needed is None or port[0] in context.needed]
    return {f"{node}:{index}": tensor for node, index in needed if (tensor := _type_at(context, (node, index)))}
