"""What mutable resources hold.

Side effects have no order that a graph must state, so the store has none either: a resource holds the relaxation of
everything that any node writes to it. A read may come before a write in the walk. Each answer is therefore kept, and
held against the writes when the walk ends; if one fell short, the graph is walked again with what was learnt.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from shapelint.types import Handle

_MAX_WALKS = 6

_Cell = tuple[str, str]
"""A kind of resource, and one resource's name or `_ANY`."""
_ANY = ""


def _join(a: Handle | None, b: Handle | None) -> Handle | None:
    if a is None or b is None:
        return a or b
    return a if a == b else a.relax(b) or Handle(a.kind)


class Store:
    def __init__(self) -> None:
        self.write_count = 0
        self.tracks_variables = False
        """Variables are told apart only once one is seen to change shape. Until then, like variables share results."""
        self._must_track = False
        self._walks = 1
        self._is_blind = self._is_muted = False
        self._assumed: dict[_Cell, Handle] = {}
        self._written: dict[_Cell, Handle] = {}
        self._answers: set[tuple[_Cell, Handle | None]] = set()

    def write(self, handle: Handle, content: Handle) -> None:
        """Record a write through ``handle``, which may reach any resource of its kind if it names none."""
        self.write_count += 1
        if self._is_muted:
            return
        for resource in handle.resources or (_ANY,):
            cell = (handle.kind, resource)
            self._written[cell] = _join(self._written.get(cell), content) or content

    def read(self, handle: Handle) -> Handle | None:
        """All that is written through any alias of ``handle``; ``None`` if nothing ever is."""
        if not handle.resources or self._is_blind:
            return Handle(handle.kind)
        content = None
        for resource in (*handle.resources, _ANY):
            cell = (handle.kind, resource)
            answer = _join(self._assumed.get(cell), self._written.get(cell))
            self._answers.add((cell, answer))
            content = _join(content, answer)
        return content

    @contextmanager
    def muted(self, really: bool = True) -> Iterator[None]:
        """Pass over the writes of nodes that never run, or whose every run has been seen already."""
        before, self._is_muted = self._is_muted, really
        try:
            yield
        finally:
            self._is_muted = before

    def track_variables(self) -> None:
        self.write_count += 1
        self._must_track = True

    def give_up(self) -> None:
        """Tell nothing from now on, because some writes may have gone unseen."""
        self._is_blind = True

    @property
    def is_consistent(self) -> bool:
        """Whether every answer of this walk covers all that was written during it."""
        if self._must_track and not self.tracks_variables:
            return False
        if self._is_blind:
            return not self._answers
        return all(_join(answer, self._written.get(cell)) == answer for cell, answer in self._answers)

    @property
    def limits_reached(self) -> list[str]:
        return [f"what resources hold does not settle in {_MAX_WALKS} walks"] if self._walks >= _MAX_WALKS else []

    def restart(self) -> None:
        """Prepare for another walk. The last one allowed reads nothing from the store, so it is consistent."""
        self._walks += 1
        self.tracks_variables = self._must_track
        if self._walks >= _MAX_WALKS:
            self.give_up()
        self._assumed, self._written, self._answers = self._written, {}, set()
