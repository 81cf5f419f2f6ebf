"""Which nodes reach XLA, once TensorFlow has folded constants and pruned what no result and no effect needs."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from attrs import frozen


class Folding(enum.Enum):
    NONE = enum.auto()
    CONSTANT = enum.auto()
    """The node is replaced by its value, and so are the nodes that it needs, back to any `SHAPE`."""
    SHAPE = enum.auto()
    """The node is replaced by the shape that it asks for, but what it asks about is still compiled."""


@frozen(eq=False)
class Vertex:
    """A vertex of the dependence graph: an inlined node, or a point where several dependences join."""

    needs: Sequence[Vertex] = ()
    folding: Folding = Folding.NONE


def needed_vertices(root: Vertex) -> tuple[set[Vertex], set[Vertex]]:
    """The vertices that ``root`` needs: those that stay live, and those that only a folded node needs."""
    seen = {(root, False)}
    pending = list(seen)
    while pending:
        vertex, is_folded = pending.pop()
        if vertex.folding is not Folding.NONE:
            is_folded = vertex.folding is Folding.CONSTANT
        fresh = {(need, is_folded) for need in vertex.needs} - seen
        seen |= fresh
        pending += fresh
    live = {vertex for vertex, is_folded in seen if not is_folded}
    return live, {vertex for vertex, _ in seen} - live
