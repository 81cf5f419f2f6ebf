"""A topological order that is kept through edits: each node has a *level* above those of its producers.

Levels lie far apart, so a new node nearly always fits between its neighbours. When it does not, either its descendants
must rise or its ancestors must sink. Both are tried in step, and the first to finish wins, so the cost is that of the
smaller change.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Generator, Iterable

from shapelint.graph.draft import Draft

_GAP = 1 << 256
"""The room beside a node that has neighbours on one side only. Each node put between two others halves theirs."""
_STEP = 1 << 128
"""The room that a node gets when it is pushed aside. It is small enough for the next gap to absorb."""

_Search = Generator[None, None, dict[str, int] | None]


class Levels(dict[str, int]):
    def __init__(self, draft: Draft, order: Iterable[str], fixed: Collection[str]) -> None:
        """The nodes in ``fixed`` may lie on cycles, and are never moved."""
        super().__init__((name, index * _GAP) for index, name in enumerate(order))
        self._draft = draft
        self._fixed = fixed

    def place(self, name: str) -> bool:
        """Give a level to a node that is new or has new inputs. False if there is none, as on a cycle."""
        producers = set(self._draft.producers(name))
        if name in producers:
            return False
        floor = max(map(self.__getitem__, producers), default=None)
        if name in self and (floor is None or floor < self[name]):
            return True
        ceiling = min(map(self.__getitem__, self._draft.readers(name)), default=None)
        if ceiling is None:
            self[name] = (floor or 0) + _GAP
        elif floor is None:
            self[name] = ceiling - _GAP
        elif ceiling - floor > 1:
            self[name] = (floor + ceiling) // 2
        else:
            return self._make_room(
                self._push(name, floor + _STEP, self._draft.readers, 1),
                self._push(name, ceiling - _STEP, self._draft.producers, -1),
            )
        return True

    def link(self, producer: str, reader: str) -> bool:
        """Make way for one new edge, without a look at the reader's other inputs. False if it closes a cycle."""
        return self[producer] < self[reader] or self._make_room(
            self._push(reader, self[producer] + _STEP, self._draft.readers, 1),
            self._push(producer, self[reader] - _STEP, self._draft.producers, -1),
        )

    def _make_room(self, *searches: _Search) -> bool:
        running = list(searches)
        while running:
            search = running.pop(0)
            try:
                next(search)
                running.append(search)
            except StopIteration as finished:
                if finished.value is not None:
                    self.update(finished.value)
                    return True
        return False

    def _push(self, start: str, level: int, neighbours: Callable[[str], Iterable[str]], direction: int) -> _Search:
        """The levels that change if ``start`` gets ``level`` and pushes what is in its way. Pauses at each edge."""
        if start in self._fixed:
            return None
        moved = {start: level}
        queue = [(0, start)]
        while queue:
            name = heapq.heappop(queue)[1]
            for other in neighbours(name):
                yield
                if direction * (moved.get(other, self.get(other, 0)) - moved[name]) > 0:
                    continue
                if other == start or other in self._fixed:
                    return None
                if other not in moved:  # in the old order, so that a node has its last level before it pushes others
                    heapq.heappush(queue, (direction * self[other], other))
                moved[other] = moved[name] + direction * _STEP
        return moved
