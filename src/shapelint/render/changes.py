"""What ``diff`` found, in each of its formats. Changes come in the plain form of ``docs/diff.md``."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from shapelint.diagnostics import format_list, pluralize
from shapelint.diagnostics.plain import SCHEMA
from shapelint.render.github import workflow_command
from shapelint.render.json import dump
from shapelint.render.page import Page

PlainChange = Mapping[str, Any]

_COLOURS = {"breaking": "bold red", "warning": "bold yellow", "compatible": "bold green"}
_COMMANDS = {"breaking": "error", "warning": "warning", "compatible": "notice"}
_NOUNS = {"breaking": "breaking change", "warning": "warning", "compatible": "compatible change"}
_FRAME = "bold blue"


class Compared(NamedTuple):
    path: str | None
    changes: Sequence[PlainChange] = ()
    failure: str | None = None
    """Why the model could not be compared, in a sentence that names it."""


def text(models: Sequence[Compared]) -> Page:
    page = Page()
    for model in models:
        for change, signatures in _distinct(model):
            page.line((change["impact"], _COLOURS[change["impact"]]), (f": {change['message']}", "bold"))
            if place := ": ".join(filter(None, [model.path, signatures])):
                page.line((" --> ", _FRAME), place)
            for example in _example(change):
                page.line(("  = ", _FRAME), ("example: ", "bold"), example)
            page.line()
    if len(models) != 1 or models[0].failure is None:
        page.line(_summary(models))
    return page


def json(models: Sequence[Compared]) -> str:
    files = [{"path": model.path, "status": _status(model), "failure": model.failure} for model in models]
    changes = [{"path": model.path, **change} for model in models for change in model.changes]
    return dump({"schema": SCHEMA, "files": files, "changes": changes})


def github(models: Sequence[Compared]) -> str:
    commands = []
    for model in models:
        file = (model.path or "").replace(os.sep, "/")
        if model.failure is not None:
            commands.append(workflow_command("error", {"file": file, "title": "shapelint"}, [model.failure]))
        for change, signatures in _distinct(model):
            lines = [": ".join(filter(None, [signatures, change["message"]]))]
            lines += [f"example: {example}" for example in _example(change)]
            properties: dict[str, object] = {"file": file, "title": f"shapelint ({_NOUNS[change['impact']]})"}
            commands.append(workflow_command(_COMMANDS[change["impact"]], properties, lines))
    return "".join(commands)


def _distinct(model: Compared) -> Iterator[tuple[PlainChange, str]]:
    """Each change once, with the signatures that have it. Keras exports one function under two keys."""
    alike: dict[str, list[PlainChange]] = {}
    for change in model.changes:
        alike.setdefault(repr({**change, "signature": None}), []).append(change)
    for changes in alike.values():
        keys = [each["signature"] for each in changes if each["signature"] not in (None, "graph")]
        noun = "signature" if len(keys) == 1 else "signatures"
        yield changes[0], f"{noun} {format_list(keys, len(keys))}" if keys else ""


def _example(change: PlainChange) -> Iterator[str]:
    if change["example"] is not None:
        shapes = ", ".join(f"{name}={shape}" for name, shape in change["example"].items()) or "no inputs"
        yield f"{shapes}, where {change['content']}" if change["content"] else shapes


def _status(model: Compared) -> str:
    if model.failure is not None:
        return "failed"
    return "breaking" if any(change["breaking"] for change in model.changes) else "compatible"


def _summary(models: Sequence[Compared]) -> str:
    impacts = [change["impact"] for model in models for change, _ in _distinct(model)]
    found = [pluralize(impacts.count(impact), noun) for impact, noun in _NOUNS.items() if impact in impacts]
    failed = sum(model.failure is not None for model in models)
    summary = f"{', '.join(found) or 'no changes'} in {pluralize(len(models) - failed, 'model')}"
    return f"{summary}; {pluralize(failed, 'model')} could not be compared" if failed else summary
