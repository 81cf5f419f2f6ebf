"""Which nodes of a function TensorFlow keeps. It prunes the others before the function runs."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from shapelint.graph import decode_attrs
from shapelint.refiner.resolved import Port, ResolvedGraph, ResolvedNode
from shapelint.registry import Trait

_KEEP_AS_A_CALL = ("_noinline", "_XlaMustCompile")


class Live(NamedTuple):
    nodes: set[str]
    tensors: set[Port]
    """Those that a live node reads, or that the function returns to a caller that uses them."""


def live_part(graph: ResolvedGraph, used_results: Collection[int] | None = None) -> Live:
    """What the used results, the control outputs and the stateful nodes of a function need. By default all are used."""
    assert graph.function is not None
    tensors = {port for index, port in enumerate(graph.returns) if used_results is None or index in used_results}
    pending = [name for name, _ in tensors]
    pending += graph.function.control_returns.values()
    pending += [name for name, node in graph.nodes.items() if node.op.op_def is None or node.op.op_def.is_stateful]
    nodes: set[str] = set()
    while pending:
        name = pending.pop()
        if name not in nodes and (node := graph.nodes.get(name)):
            nodes.add(name)
            tensors.update(node.sources)
            pending += [source for source, _ in node.sources]
            pending += node.controls
    return Live(nodes, tensors)


def is_inlined(call: ResolvedNode, callee: ResolvedGraph) -> bool:
    """Whether the callee's body takes the call's place, so that a result that nothing uses is not computed."""
    if Trait.INLINED not in call.op.traits or callee.function is None:
        return False
    owners = call.op.stated, decode_attrs(callee.function.encoded_attrs)
    return not any(name in attrs and attrs[name].value for attrs in owners for name in _KEEP_AS_A_CALL)
