"""What a call of a traced function needs. Tracing leaves behind much that never runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any


def needed_operations(graph: Any) -> set[str]:
    """The names of the operations that a function's results and side effects depend on."""
    pending = [tensor.op for tensor in graph.outputs]
    pending += [getattr(each, "op", each) for each in graph.control_outputs]
    needed: set[str] = set()
    while pending:
        operation = pending.pop()
        if operation.name not in needed:
            needed.add(operation.name)
            pending += [tensor.op for tensor in operation.inputs]
            pending += operation.control_inputs
    return needed


def needed_functions(nodes: Iterable[Any], library: Mapping[str, Any]) -> list[Any]:
    """The FunctionDefs that ``nodes`` may call, directly or not."""
    needed: dict[str, Any] = {}
    bodies = [nodes]
    for body in bodies:
        for name in (name for node in body for name in _references(node)):
            if name in library and name not in needed:
                needed[name] = library[name]
                bodies.append(library[name].node_def)
    return list(needed.values())


def _references(node: Any) -> Iterator[str]:
    yield node.op
    for value in node.attr.values():
        yield value.func.name
        yield from (function.name for function in value.list.func)
