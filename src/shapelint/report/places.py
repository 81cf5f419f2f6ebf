"""Naming nodes and tensors as the user knows them."""

from __future__ import annotations

from shapelint.checks import CheckContext
from shapelint.diagnostics.places import Place
from shapelint.graph import Node
from shapelint.graph.debug_info import StackTraces, original_nodes, users_line
from shapelint.refiner import ARGUMENTS, GraphValue, Port, ResolvedGraph, ResolvedNode
from shapelint.tracing.origins import DimRef


class Places:
    def __init__(self, context: CheckContext) -> None:
        self._traces = StackTraces(context.model.graph.encoded_debug_info)
        self._libraries = context.inference.program.libraries

    def of(self, node: Node, function: str | None) -> Place:
        sources = (each.source for each in self.originals(node, function) if each.source)
        source = next(sources, None) or self._traces.source(node.name, function)
        if function in self._libraries:
            source = users_line(self._libraries[function].stack(function, node.name))
        return Place(node=node.name, function=function, op=node.op, position=node.position, source=source)

    def originals(self, node: Node, function: str | None) -> tuple[Place, ...]:
        pairs = original_nodes(node, function) if node.encoded_origins else []
        if pairs == [(node.name, function)]:
            return ()
        return tuple(Place(node=name, function=owner, source=self._traces.source(name, owner)) for name, owner in pairs)

    def of_ref(self, ref: DimRef | GraphValue) -> Place:
        """The node that gives a ref's tensor. An argument counts as a node without an op."""
        graph = ref.frame.specialization.graph
        if node := ref.node:
            return self.of(node.definition, graph.function_name)
        return Place(node=tensor_name(graph, ref.port), function=graph.function_name)


def tensor_name(graph: ResolvedGraph, port: Port) -> str:
    """``node:index``, an argument's name, or ``?`` for the far end of a broken edge."""
    if port[0] == ARGUMENTS and graph.arguments:
        return graph.arguments.name(port[1])
    return f"{port[0]}:{port[1]}" if port[0] in graph.nodes else "?"


def input_name(node: ResolvedNode, port: int) -> str:
    """What a node's op calls one of its inputs, or else that input's position."""
    ports = node.op.inputs
    return ports.name(port) if ports and len(ports.dtypes) == len(node.sources) else str(port)
