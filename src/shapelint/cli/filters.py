"""The entries of ``select`` and ``ignore``."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import NamedTuple

from shapelint.diagnostics import Code, Diagnostic
from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import UsageError


class Filter(NamedTuple):
    """A code and a pattern of nodes. A part that is ``None`` matches everything."""

    code: Code | None
    nodes: str | None

    def matches(self, diagnostic: Diagnostic) -> bool:
        if self.code not in (None, diagnostic.code):
            return False
        if self.nodes is None:
            return True
        name = diagnostic.node or ""
        return fnmatchcase(f"{name}@{diagnostic.function or ''}" if "@" in self.nodes else name, self.nodes)


def parse_filter(text: str) -> Filter:
    """``CODE``, ``CODE:NODES`` or ``CODE:NODES@FUNCTIONS``, where the code may be ``*``."""
    word, colon, nodes = text.partition(":")
    known = {code.value: code for code in Code}
    if word != "*" and word not in known:
        advice = Spelling(known).suggestion(word) or f"; the codes are {', '.join(sorted(known))}"
        raise UsageError(f"there is no code '{word}'{advice}")
    if colon and not nodes:
        raise UsageError(f"'{text}' has no pattern of nodes after its colon")
    return Filter(known.get(word), nodes or None)
