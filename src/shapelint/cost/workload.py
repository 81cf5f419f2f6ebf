"""The run that a cost is about, and the places in it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from shapelint.passes import Execution
from shapelint.refiner import Inference, Port, ResolvedGraph, ResolvedNode
from shapelint.registry import Storage
from shapelint.types import Symbol

NOT_FOLLOWED = "the call is recursive or nested too deeply, so it is not followed"


class NodeKey(NamedTuple):
    """A node, whichever call reaches it."""

    node: str
    op: str
    function: str | None

    @staticmethod
    def of(node: ResolvedNode, graph: ResolvedGraph) -> NodeKey:
        return NodeKey(node.name, node.op.name, graph.function_name)


class Workload(Execution):
    """One run of a signature."""

    def __init__(
        self, inference: Inference, running: Collection[str], fed: Iterable[Port], fetched: Iterable[Port],
        sizes: Iterable[str],
    ) -> None:  # fmt: skip
        super().__init__(inference, running, fed, fetched)
        self.sizes = frozenset(sizes)
        """The names that the client chooses numbers for."""

    def is_counter(self, name: Symbol) -> bool:
        extent = self.inference.extents.get(name)
        return extent is not None and extent.is_counter


def storage_of(node: ResolvedNode) -> Storage | None:
    return node.op.traits.get(Storage)
