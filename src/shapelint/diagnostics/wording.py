"""Counts and lists in the sentences of messages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_TRACE_NUMBER = re.compile(r"\b(__(?:inference|forward|backward)_\w*?|\w*?(?:body|cond|true|false))_\d+(?:_\d+)*\b")
"""TensorFlow numbers functions by a counter that runs through the whole exporting process."""


def pluralize(number: int, noun: str) -> str:
    """``1 tensor``, or ``2 tensors``."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def join_words(words: Sequence[str]) -> str:
    """``a, b and c``."""
    if len(words) <= 1:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def format_list(names: Iterable[str], limit: int = 3) -> str:
    """``'a', 'b' and 'c'``, or past the limit, ``'a', 'b', 'c' and 9 more``."""
    quoted = [f"'{name}'" for name in dict.fromkeys(names)]
    if len(quoted) > limit:
        quoted[limit:] = [f"{len(quoted) - limit} more"]
    return join_words(quoted)


def untraced(text: str) -> str:
    """``text`` without the numbers in the names of functions, which differ from one export to the next."""
    return _TRACE_NUMBER.sub(r"\1", text)
