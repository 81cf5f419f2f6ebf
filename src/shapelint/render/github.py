"""Workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from shapelint.diagnostics import Severity
from shapelint.render import wording
from shapelint.render.page import printable
from shapelint.render.result import FileResult

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def render(results: Sequence[FileResult]) -> str:
    commands = []
    for result in results:
        file = result.path.replace(os.sep, "/")  # as the repository spells it
        if result.failure is not None:
            commands.append(workflow_command("error", {"file": file, "title": "shapelint"}, [result.failure]))
        for diagnostic in result.diagnostics:
            properties: dict[str, object] = {"file": file}
            if excerpt := result.excerpt(diagnostic):
                properties = {"file": excerpt.path, "line": excerpt.line}
            elif position := diagnostic.position:
                properties.update(line=position.line, col=position.column)
            properties["title"] = f"shapelint ({diagnostic.code})"
            commands.append(workflow_command(_COMMANDS[diagnostic.severity], properties, wording.sentences(diagnostic)))
    return "".join(commands)


def workflow_command(name: str, properties: dict[str, object], lines: Iterable[str]) -> str:
    values = {key: _escaped(str(value)).replace(":", "%3A").replace(",", "%2C") for key, value in properties.items()}
    return (
        f"::{name} {','.join(f'{key}={value}' for key, value in values.items())}::{'%0A'.join(map(_escaped, lines))}\n"
    )


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
