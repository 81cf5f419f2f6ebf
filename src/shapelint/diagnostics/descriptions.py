"""What each code means, for the formats that carry their own help."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from shapelint.diagnostics.codes import Code

DESCRIPTIONS = Path(__file__).with_name("descriptions.tsv")
"""A line for each code: its name, then a few sentences in Markdown. ``tools/describe_codes.py`` writes it."""


@cache
def _by_code() -> dict[str, str]:
    return dict(line.partition("\t")[::2] for line in DESCRIPTIONS.read_text("utf-8").splitlines())


def describe(code: Code) -> str:
    return _by_code()[code.value]
