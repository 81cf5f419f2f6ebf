"""Pairing the findings or the nodes of two versions, although names and wording may change at any export."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

_T = TypeVar("_T")


class Matching(Generic[_T]):
    """``before`` and ``after`` have the items that are not paired yet."""

    def __init__(self, before: Sequence[_T], after: Sequence[_T]) -> None:
        self.before = list(before)
        self.after = list(after)

    def pair_by(self, key: Callable[[_T], Hashable]) -> list[tuple[_T, _T]]:
        """Take out the items that have the same key, in their order."""
        waiting: defaultdict[Hashable, deque[_T]] = defaultdict(deque)
        for item in self.before:
            waiting[key(item)].append(item)
        pairs, unpaired = [], []
        for item in self.after:
            if alike := waiting[key(item)]:
                pairs.append((alike.popleft(), item))
            else:
                unpaired.append(item)
        self.before = [item for alike in waiting.values() for item in alike]
        self.after = unpaired
        return pairs


def without_names(message: str) -> str:
    return re.sub(r"'[^']*'|_\d+", "", message)


def without_names_or_numbers(message: str) -> str:
    return re.sub(r"\d+", "", without_names(message))
