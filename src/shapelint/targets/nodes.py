"""Questions about a node or a body that several targets ask."""

from __future__ import annotations

from shapelint.refiner import NodeResult, Port, ResolvedGraph, ResolvedNode


def is_well_formed(node: ResolvedNode, result: NodeResult) -> bool:
    """Whether the node has the attrs and the inputs of a known op. What it lacks is reported elsewhere."""
    return node.is_sound and len(result.inputs) == len(node.sources)


def returned_tensor(body: ResolvedGraph, port: int) -> Port:
    """What a function returns at ``port``, from before any Identity nodes."""
    source = body.returns[port]
    while (producer := body.nodes.get(source[0])) and producer.op.name == "Identity" and producer.sources:
        source = producer.sources[0]
    return source
