"""Sets of top-level nodes that share a trunk, so that each of many signatures costs only as much as its own head."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from itertools import chain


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


def first_met(sets: Iterable[NodeSet]) -> Iterator[frozenset[str]]:
    """For each set, its nodes that are in no earlier one."""
    met: set[str] = set()
    last = NodeSet()
    for nodes in sets:
        new = nodes.without(last) - met
        met |= new
        last = nodes
        yield new
