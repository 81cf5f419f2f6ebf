"""SARIF 2.1.0, for code scanning services and editors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from shapelint.diagnostics import Diagnostic, Place
from shapelint.render import wording
from shapelint.render.json import dump
from shapelint.render.page import printable
from shapelint.render.result import FileResult
from shapelint.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(results: Sequence[FileResult]) -> str:
    codes = sorted({each.code.value for result in results for each in result.diagnostics})
    failures = [
        {"level": "error", "message": _message([each.failure]), "locations": [_in_file(each.path)]}
        for each in results
        if each.failure is not None
    ]
    run = {
        "tool": {"driver": {"name": "shapelint", "version": __version__, "rules": [{"id": code} for code in codes]}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "results": [_result(each, result) for result in results for each in result.diagnostics],
    }
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _result(diagnostic: Diagnostic, result: FileResult) -> dict[str, Any]:
    related = [(side.origin, f"{side.size} comes from") for side in diagnostic.sides]
    related += [(call, "called by") for call in reversed(diagnostic.call_path)]
    return {
        "ruleId": diagnostic.code.value,
        "level": diagnostic.severity.value,
        "message": _message(wording.sentences(diagnostic)),
        "locations": [_location(diagnostic, result)],
        "relatedLocations": [
            {"id": index, "message": _message([f"{role} {wording.describe(place)}"]), **_location(place, result)}
            for index, (place, role) in enumerate(related)
        ],
    }


def _location(place: Place | Diagnostic, result: FileResult) -> dict[str, Any]:
    """The user's own line if it is at hand, and otherwise the graph."""
    if place.source and (excerpt := result.excerpts.get(place.source)):
        location = _in_file(excerpt.path, startLine=excerpt.line)
    elif place.position:
        location = _in_file(result.path, startLine=place.position.line, startColumn=place.position.column)
    else:
        location = _in_file(result.path, startLine=1)  # code scanning drops a result without a line
    if names := [name for name in (place.function, place.node) if name]:
        location["logicalLocations"] = [{"name": names[-1], "fullyQualifiedName": "/".join(names)}]
    return location


def _in_file(name: str, **region: int) -> dict[str, Any]:
    path = Path(name)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **({"region": region} if region else {})}}


def _message(lines: Iterable[str]) -> dict[str, str]:
    """Even in plain text, SARIF reads ``{0}`` as a placeholder and ``[text](target)`` as a link."""
    text = "\n".join(map(printable, lines))
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", r"]\x28")}
