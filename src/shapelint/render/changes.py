"""What ``diff`` found, in each of its formats. Changes come in the plain form of ``docs/diff.md``."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from shapelint.diagnostics import format_list, join_words, pluralize
from shapelint.diagnostics.plain import SCHEMA
from shapelint.render.github import Annotation, workflow_commands
from shapelint.render.json import dump
from shapelint.render.page import Page

Plain = Mapping[str, Any]

_COLOURS = {"breaking": "bold red", "warning": "bold yellow", "compatible": "bold green"}
_COMMANDS = {"breaking": "error", "warning": "warning", "compatible": "notice"}
_NOUNS = {"breaking": "breaking change", "warning": "warning", "compatible": "compatible change"}
_FRAME = "bold blue"


class Compared(NamedTuple):
    path: str | None
    changes: Sequence[Plain] = ()
    not_compared: Sequence[Plain] = ()
    failure: str | None = None
    """Why the model could not be compared, in a sentence that names it."""

    @classmethod
    def of(cls, path: str | None, diff: Plain) -> Compared:
        return cls(path, diff["changes"], diff["not_compared"])


def text(models: Sequence[Compared]) -> Page:
    page = Page()
    for model in models:
        for change, signatures in _distinct(model.changes):
            page.line((change["impact"], _COLOURS[change["impact"]]), (f": {change['message']}", "bold"))
            if place := ": ".join(filter(None, [model.path, signatures])):
                page.line((" --> ", _FRAME), place)
            for example in _example(change):
                page.line(("  = ", _FRAME), ("example: ", "bold"), example)
            page.line()
        for sentence in _omissions(model):
            page.line(("not compared", "bold cyan"), f": {sentence}")
        if model.not_compared:
            if model.path:
                page.line((" --> ", _FRAME), model.path)
            page.line()
    if len(models) != 1 or models[0].failure is None:
        page.line(_summary(models))
    return page


def json(models: Sequence[Compared]) -> str:
    files = [{"path": model.path, "status": _status(model), "failure": model.failure} for model in models]
    changes = [{"path": model.path, **change} for model in models for change in model.changes]
    omitted = [{"path": model.path, **part} for model in models for part in model.not_compared]
    return dump({"schema": SCHEMA, "files": files, "changes": changes, "not_compared": omitted})


def github(models: Sequence[Compared]) -> str:
    annotations = []
    for model in models:
        file = (model.path or "").replace(os.sep, "/")
        if model.failure is not None:
            annotations.append(Annotation("error", {"file": file, "title": "shapelint"}, [model.failure]))
        for change, signatures in _distinct(model.changes):
            lines = [": ".join(filter(None, [signatures, change["message"]]))]
            lines += [f"example: {example}" for example in _example(change)]
            properties: dict[str, object] = {"file": file, "title": f"shapelint ({_NOUNS[change['impact']]})"}
            annotations.append(Annotation(_COMMANDS[change["impact"]], properties, lines))
        if omissions := list(_omissions(model)):
            annotations.append(Annotation("notice", {"file": file, "title": "shapelint (not compared)"}, omissions))
    return workflow_commands(annotations)


def _distinct(entries: Sequence[Plain]) -> Iterator[tuple[Plain, str]]:
    """Each entry once, with the MetaGraph and signatures that have it. Keras exports one function under two keys."""
    alike: dict[str, list[Plain]] = {}
    for entry in entries:
        alike.setdefault(repr({**entry, "signature": None}), []).append(entry)
    for group in alike.values():
        keys = [each["signature"] for each in group if each["signature"] not in (None, "graph")]
        noun = "signature" if len(keys) == 1 else "signatures"
        places = [f"MetaGraph '{','.join(tags)}'"] if (tags := group[0]["tags"]) else []
        places += [f"{noun} {format_list(keys, len(keys))}"] if keys else []
        yield group[0], ", ".join(places)


def _omissions(model: Compared) -> Iterator[str]:
    """A sentence for each reason why parts were not compared."""
    parts: dict[tuple[str, str], list[str]] = {}
    for entry, place in _distinct(model.not_compared):
        parts.setdefault((entry["reason"], place), []).append(entry["part"])
    for (reason, place), alike in parts.items():
        yield f"{join_words(alike)}{f' ({place})' if place else ''}, since {reason}"


def _example(change: Plain) -> Iterator[str]:
    if change["example"] is not None:
        shapes = ", ".join(f"{name}={shape}" for name, shape in change["example"].items()) or "no inputs"
        yield f"{shapes}, where {change['content']}" if change["content"] else shapes


def _status(model: Compared) -> str:
    if model.failure is not None:
        return "failed"
    if any(change["breaking"] for change in model.changes):
        return "breaking"
    return "incomplete" if model.not_compared else "compatible"


def _summary(models: Sequence[Compared]) -> str:
    impacts = [change["impact"] for model in models for change, _ in _distinct(model.changes)]
    found = [pluralize(impacts.count(impact), noun) for impact, noun in _NOUNS.items() if impact in impacts]
    if omitted := sum(1 for model in models for _ in _distinct(model.not_compared)):
        found.append(f"{pluralize(omitted, 'part')} not compared")
    failed = sum(model.failure is not None for model in models)
    read = len(models) - failed
    summary = f"{', '.join(found) or 'no changes'} in {pluralize(read, 'model')}" if read else "no model was compared"
    return (
        f"{summary}; {pluralize(failed, 'model')} could not be {'compared' if read else 'read'}" if failed else summary
    )
