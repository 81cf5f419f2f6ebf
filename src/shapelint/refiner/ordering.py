"""Which use of a resource comes last before a node, where the graph's edges leave no doubt about it."""

from __future__ import annotations

from collections.abc import Collection

from shapelint.refiner.resolved import ResolvedGraph, ResolvedNode
from shapelint.registry import Role
from shapelint.rules.binding import ANONYMOUS


def previous_use(
    graph: ResolvedGraph, running: Collection[str], node: ResolvedNode, port: int, harmless: Collection[object]
) -> ResolvedNode | None:
    """Of the ``running`` nodes that take the handle in one input of ``node``, the last to run before it.

    Nodes with a ``harmless`` trait do not count. ``None`` if any other may run in between, or has its own handle.
    """
    handle = node.sources[port]
    maker = graph.nodes.get(handle[0])
    if maker is None or maker.sources or _has_a_namesake(graph, maker):
        return None
    users = [graph.nodes[name] for name in running if handle in graph.nodes[name].sources]
    users = [user for user in users if user.traits.isdisjoint(harmless)]
    before = {user: _ancestors(graph, user) for user in (node, *users)}
    earlier = [user for user in users if user.name in before[node]]
    last = max(earlier, key=lambda user: len(before[user]), default=None)
    if last is None or not graph.looped.isdisjoint(user.name for user in before):
        return None
    is_ordered = all(user is last or user.name in before[last] or node.name in before[user] for user in users)
    return last if is_ordered else None


def _has_a_namesake(graph: ResolvedGraph, maker: ResolvedNode) -> bool:
    name = maker.definition.attrs.get("shared_name")
    others = (each for each in graph.nodes.values() if each is not maker and each.op.name == maker.op.name)
    is_shared = name is not None and name.value not in ("", ANONYMOUS)
    return is_shared and any(each.definition.attrs.get("shared_name") == name for each in others)


def _ancestors(graph: ResolvedGraph, node: ResolvedNode) -> set[str]:
    """The nodes that have run before ``node`` does. A Merge waits for only one of its inputs, so it ends the search."""
    found: set[str] = set()
    pending = [node]
    while pending:
        current = pending.pop()
        for name in (*(name for name, _ in current.sources), *current.controls):
            if name not in found and name in graph.nodes:
                found.add(name)
                pending += [graph.nodes[name]] if graph.nodes[name].op.role is not Role.MERGE else []
    return found
