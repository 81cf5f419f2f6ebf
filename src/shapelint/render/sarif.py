"""SARIF 2.1.0, for code scanning services and editors."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from shapelint.diagnostics import Code, Diagnostic
from shapelint.diagnostics.descriptions import describe
from shapelint.diagnostics.places import Place
from shapelint.diagnostics.wording import untraced
from shapelint.render import wording
from shapelint.render.json import dump
from shapelint.render.page import printable
from shapelint.render.result import FileResult
from shapelint.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(results: Sequence[FileResult]) -> str:
    fingerprints = _Fingerprints()
    entries: list[dict[str, Any]] = []
    notifications = []
    for result in results:
        for each in result.diagnostics:
            # The message of a fault in a node changes with its sizes, and would make an old alert look new.
            identity = (each.function, each.node) if each.node else (each.function, each.message)
            entries.append(_result(each, result) | fingerprints.of(result.path, each.code.value, *identity))
        if result.failure is not None:
            failure = {"level": "error", "message": _message([result.failure])}
            notifications.append({**failure, "locations": [_in_file(result.path)]})
            # Code scanning shows results alone, so a file that cannot be read must be one too.
            entry = {"ruleId": Code.DAMAGED_FILE.value, **failure, "locations": [_in_file(result.path, startLine=1)]}
            entries.append(entry | fingerprints.of(result.path))
    rules = [_rule(Code(code)) for code in sorted({entry["ruleId"] for entry in entries})]
    run = {
        "tool": {"driver": {"name": "shapelint", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}],
        "results": entries,
    }
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


class _Fingerprints:
    """Code scanning uses only ``primaryLocationLineHash``, which must be the same for an alert in every run.

    Left to itself it hashes the line, and all the alerts in a binary file have the same one.
    """

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def of(self, path: str, *identity: str | None) -> dict[str, Any]:
        file = Path(path)
        if file.is_relative_to(Path.cwd()):  # the checkout may be elsewhere next time
            file = file.relative_to(Path.cwd())
        stable = tuple(part and untraced(part) for part in identity)
        digest = hashlib.sha256(ascii((file.as_posix(), stable)).encode()).hexdigest()[:16]
        self._seen[digest] += 1
        return {"partialFingerprints": {"primaryLocationLineHash": f"{digest}:{self._seen[digest]}"}}


def _rule(code: Code) -> dict[str, Any]:
    description = describe(code)
    summary = re.split(r"(?<=\.) ", description)[0]
    advice = f"{description} To leave out findings of this kind, pass `--ignore {code}`."
    return {
        "id": code.value,
        "name": code.name.title().replace("_", ""),
        "shortDescription": _message([summary]),
        "fullDescription": _message([description]),
        "help": {**_message([advice]), "markdown": advice},
    }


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
