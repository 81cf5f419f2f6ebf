"""Workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shapelint.diagnostics import Severity, join_words, pluralize
from shapelint.render import wording
from shapelint.render.page import printable
from shapelint.render.result import FileResult

_KINDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_SHOWN_OF_A_KIND = 10
"""GitHub shows this many annotations of each kind for a step, and silently leaves the rest in the log."""


class Annotation(NamedTuple):
    kind: str
    properties: dict[str, object]
    lines: Sequence[str]


def render(results: Sequence[FileResult]) -> str:
    annotations = []
    for result in results:
        file = result.path.replace(os.sep, "/")  # as the repository spells it
        if result.failure is not None:
            annotations.append(Annotation("error", {"file": file, "title": "shapelint"}, [result.failure]))
        for diagnostic in result.diagnostics:
            properties: dict[str, object] = {"file": file}
            if excerpt := result.excerpt(diagnostic):
                properties = {"file": excerpt.path, "line": excerpt.line}
            elif position := diagnostic.position:
                properties.update(line=position.line, col=position.column)
            properties["title"] = f"shapelint ({diagnostic.code})"
            lines = list(wording.sentences(diagnostic))
            annotations.append(Annotation(_KINDS[diagnostic.severity], properties, lines))
    return workflow_commands(annotations)


def workflow_commands(annotations: Iterable[Annotation]) -> str:
    """Errors come first. If GitHub will not show all, the first notice says how many it leaves out."""
    ordered = list(annotations)
    counts = Counter(each.kind for each in ordered)
    if max(counts.values(), default=0) > _SHOWN_OF_A_KIND:
        counts["notice"] += 1
        excess = {kind: counts[kind] - _SHOWN_OF_A_KIND for kind in _KINDS.values()}
        left_out = join_words([pluralize(count, f"more {kind}") for kind, count in excess.items() if count > 0])
        message = f"GitHub shows {_SHOWN_OF_A_KIND} annotations of each kind. The log of this step has {left_out}."
        ordered.insert(0, Annotation("notice", {"title": "shapelint"}, [message]))
    ordered.sort(key=lambda each: list(_KINDS.values()).index(each.kind))
    return "".join(map(_command, ordered))


def _command(annotation: Annotation) -> str:
    kind, properties, lines = annotation
    values = {key: _escaped(str(value)).replace(":", "%3A").replace(",", "%2C") for key, value in properties.items()}
    spelt = ",".join(f"{key}={value}" for key, value in values.items())
    return f"::{kind} {spelt}::{'%0A'.join(map(_escaped, lines))}\n"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
