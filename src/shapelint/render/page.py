"""Lines of text with styles, for a terminal or a pipe."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TextIO, TypeAlias

Span: TypeAlias = str | tuple[str, str]
"""Some text, perhaps with a style as rich spells it."""

_COMMAND_PREFIXES = ("##", "##vso", "##teamcity")
_MAX_COLUMN = 60
"""A cell wider than this does not widen its column. It only shifts the rest of its own row."""


def printable(text: str) -> str:
    """``text`` with all that a terminal or a CI runner would act on spelt out as escapes."""
    if not text.isprintable():
        text = "".join([char if char.isprintable() else ascii(char)[1:-1] for char in text])
    return without_commands(text, r"\x5b")


def without_commands(text: str, bracket: str) -> str:
    """``text`` with another spelling of the bracket that opens a command to a CI runner, anywhere in a line."""
    for prefix in _COMMAND_PREFIXES:
        text = text.replace(f"{prefix}[", prefix + bracket)
    return text


class Page:
    """Everything that is added is made `printable`, so a name can neither start a line nor change a colour."""

    def __init__(self) -> None:
        self._spans: list[tuple[str, str]] = []

    def line(self, *spans: Span) -> None:
        pairs = [(printable(span), "") if isinstance(span, str) else (printable(span[0]), span[1]) for span in spans]
        if "".join([text for text, _ in pairs]).lstrip().startswith("::"):  # a workflow command
            first = next(index for index, (text, _) in enumerate(pairs) if ":" in text)
            pairs[first] = (pairs[first][0].replace(":", r"\x3a", 1), pairs[first][1])
        self._spans += [*pairs, ("\n", "")]

    def table(self, rows: Iterable[Sequence[str]], indent: str = "  ") -> None:
        for row in aligned(rows):
            self.line(indent + row)

    def __str__(self) -> str:
        return "".join([text for text, _ in self._spans])

    def write(self, stream: TextIO) -> None:
        """In colour on a terminal, unless ``NO_COLOR`` is set."""
        if not (stream.isatty() and not os.environ.get("NO_COLOR") and any(style for _, style in self._spans)):
            stream.write(str(self))
            return
        from rich.console import Console
        from rich.segment import Segment, Segments
        from rich.style import Style

        segments = [Segment(text, Style.parse(style) if style else None) for text, style in self._spans]
        Console(file=stream).print(Segments(segments), end="", crop=False)


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """Rows of equally many cells, as lines with columns."""
    rows = list(rows)
    widths = [max([len(cell) for cell in column if len(cell) <= _MAX_COLUMN], default=0) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
