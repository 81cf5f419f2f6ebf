"""Following a tensor back through identities and calls, to the node that makes it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapelint.graph import Node
from shapelint.refiner import ARGUMENTS, Port, ResolvedNode, Specialization
from shapelint.registry import Trait


class CalledBody(NamedTuple):
    """The top level or a called function, with the way back to what its arguments are."""

    specialization: Specialization
    nodes: Sequence[ResolvedNode]
    call: tuple[CalledBody, ResolvedNode] | None = None


def bodies_under(top: CalledBody) -> list[CalledBody]:
    """``top`` and every function that it may call, each once."""
    bodies, seen = [top], set()
    for body in bodies:
        for node in body.nodes:
            for callee in (call.callee for call in body.specialization.results[node.name].calls):
                if callee.results and callee not in seen:
                    seen.add(callee)
                    bodies.append(CalledBody(callee, list(callee.graph.nodes.values()), (body, node)))
    return bodies


def origin(body: CalledBody, port: Port) -> Port:
    nodes = body.specialization.graph.nodes
    while (node := nodes.get(port[0])) and node.op.name == "Identity" and node.sources:
        port = node.sources[0]
    return port


def producer(body: CalledBody, port: Port) -> tuple[Node, str | None] | None:
    """The node that makes a tensor, and the name of the function that it is in."""
    name, index = origin(body, port)
    while name == ARGUMENTS and body.call:
        body, call = body.call
        if len(call.sources) <= index or Trait.INLINED not in call.op.traits:
            return None
        name, index = origin(body, call.sources[index])
    graph = body.specialization.graph
    return (graph.nodes[name].definition, graph.function_name) if name in graph.nodes else None
