"""Finding the name that was meant."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable

_NEIGHBOURS = 8
_MIN_SIMILARITY = 0.75
_MAX_LENGTH = 300


class Spelling:
    """Suggests among any number of names in logarithmic time.

    A slip leaves the start of a name or its end intact, so only neighbours in those two orders are compared.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name.lower(): name for name in names if len(name) <= _MAX_LENGTH}
        self._by_start = sorted(self._names)
        self._by_end = sorted(name[::-1] for name in self._names)

    def nearest(self, word: str) -> str | None:
        """The name most like ``word``, if there is one that is much like it and yet another."""
        from difflib import get_close_matches

        key = word.lower()
        near = {*_around(self._by_start, key), *(name[::-1] for name in _around(self._by_end, key[::-1]))}
        others = [name for name in near if self._names[name] != word]
        return next((self._names[name] for name in get_close_matches(key, others, 1, _MIN_SIMILARITY)), None)

    def suggestion(self, word: str) -> str:
        """The end of a message about ``word``: a question that offers the nearest name, or nothing."""
        meant = self.nearest(word)
        return f"; did you mean '{meant}'?" if meant else ""


def _around(ordered: list[str], key: str) -> list[str]:
    index = bisect_left(ordered, key)
    return ordered[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]
