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


def dump(document: dict[str, Any]) -> str:
    """ASCII, with a line for each entry of the second level: that reads well in a diff, and is quick to write."""
    members = ",\n".join(f"  {json.dumps(key)}: {_entries(value)}" for key, value in document.items())
    return without_commands(f"{{\n{members}\n}}\n", r"\u005b")


def _entries(value: Any) -> str:
    if value and isinstance(value, dict):
        return "{\n" + ",\n".join(f"    {json.dumps(key)}: {json.dumps(each)}" for key, each in value.items()) + "\n  }"
    if value and isinstance(value, list):
        return "[\n" + ",\n".join(f"    {json.dumps(each)}" for each in value) + "\n  ]"
    return json.dumps(value)
