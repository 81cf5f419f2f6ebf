"""Diagnostics as JSON, in the form that ``docs/json.md`` describes."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from shapelint.diagnostics.plain import SCHEMA
from shapelint.render.page import without_commands
from shapelint.render.result import FileResult


def render(results: Sequence[FileResult]) -> str:
    files = [
        {"path": result.path, "status": _status(result), "failure": result.failure, "unchecked": result.unchecked}
        for result in results
    ]
    diagnostics = [{"path": result.path, **each.to_dict()} for result in results for each in result.diagnostics]
    return dump({"schema": SCHEMA, "files": files, "diagnostics": diagnostics})


def _status(result: FileResult) -> str:
    if result.failure is not None:
        return "failed"
    return "skipped" if result.skipped else "errors" if result.has_errors else "ok"


def dump(document: dict[str, Any], levels: int = 2) -> str:
    """ASCII, with a line for each entry of the first levels: that reads well in a diff, and is quick to write."""
    return without_commands(f"{_spread(document, levels, '')}\n", r"\u005b")


def _spread(value: Any, levels: int, indent: str) -> str:
    if not levels or not value or not isinstance(value, dict | list):
        return json.dumps(value)
    inner = f"{indent}  "
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}: {_spread(each, levels - 1, inner)}" for key, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _spread(each, levels - 1, inner) for each in value) + f"\n{indent}]"
