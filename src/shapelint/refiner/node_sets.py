"""Sets of top-level nodes that share a trunk, so that each of many signatures costs only as much as its own head."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Set
from itertools import chain
from operator import itemgetter
from typing import Generic, TypeVar

_Item = TypeVar("_Item", bound=Hashable)


class NodeSet(Set[str]):
    """Two of them share a trunk if that is the same object."""

    def __init__(self, trunk: frozenset[str] = frozenset(), head: Iterable[str] = ()) -> None:
        self._trunk = trunk
        self._head = frozenset(head) - trunk

    def __contains__(self, name: object) -> bool:
        return name in self._head or name in self._trunk

    def __iter__(self) -> Iterator[str]:
        return chain(self._trunk, self._head)

    def __len__(self) -> int:
        return len(self._trunk) + len(self._head)

    @classmethod
    def _from_iterable(cls, names: Iterable[str]) -> frozenset[str]:  # type: ignore[override]
        """What the inherited operators give."""
        return frozenset(names)

    def including(self, *names: Iterable[str]) -> NodeSet:
        return NodeSet(self._trunk, self._head.union(*names))

    def without(self, other: NodeSet) -> frozenset[str]:
        """The difference. It does not look at a trunk that both share."""
        own = self._head if self._trunk is other._trunk else self._head | self._trunk
        return own - other._head - other._trunk


class NodeIndex(Generic[_Item]):
    """Items that belong to top-level nodes. Those of a trunk are gathered once."""

    def __init__(self, items: Iterable[tuple[str, _Item]]) -> None:
        self._by_node: dict[str, list[tuple[int, _Item]]] = {}
        self._by_trunk: dict[frozenset[str], list[tuple[int, _Item]]] = {}
        for position, (node, item) in enumerate(items):
            self._by_node.setdefault(node, []).append((position, item))

    def among(self, nodes: NodeSet) -> list[_Item]:
        """The distinct items of ``nodes``, in the order in which they were given."""
        if nodes._trunk not in self._by_trunk:
            self._by_trunk[nodes._trunk] = self._gathered(nodes._trunk, [])
        return [item for _, item in self._gathered(nodes._head, self._by_trunk[nodes._trunk])]

    def _gathered(self, nodes: frozenset[str], others: list[tuple[int, _Item]]) -> list[tuple[int, _Item]]:
        entries = [entry for node in nodes for entry in self._by_node.get(node, ())]
        first: dict[_Item, int] = {}
        for position, item in sorted(entries + others, key=itemgetter(0)):
            first.setdefault(item, position)
        return [(position, item) for item, position in first.items()]


def first_met(sets: Iterable[NodeSet]) -> Iterator[frozenset[str]]:
    """For each set, its nodes that are in no earlier one."""
    met: set[str] = set()
    last = NodeSet()
    for nodes in sets:
        new = nodes.without(last) - met
        met |= new
        last = nodes
        yield new
