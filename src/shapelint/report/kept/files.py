"""The files that a loader reads beside a graph, and whether each is whole."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from shapelint.checks import CheckContext
from shapelint.checks.checkpoint import locate_checkpoint
from shapelint.checks.restores import restores
from shapelint.compatibility.inventory import DAMAGED, INDEX, MISSING, SHARDS, UNFETCHED, UNREAD, VALUES, WHOLE
from shapelint.diagnostics import Code, Diagnostic
from shapelint.formats.paths import WARM_UP_FILE, inside, is_lfs_pointer
from shapelint.graph.signatures import read_assets

_OWN_CHECKPOINT = "variables/variables"
_WORST_FIRST = (DAMAGED, MISSING, UNFETCHED, UNREAD, WHOLE)


class Files(NamedTuple):
    states: dict[str, str]
    names: set[str]
    """The files that the states cover, by the names that diagnostics use."""


def survey_files(context: CheckContext, diagnostics: Sequence[Diagnostic]) -> Files:
    model, files = context.model, Files({}, set())
    folder = model.path and model.path.parent
    faults = {
        each.subject: DAMAGED if each.code is Code.DAMAGED_FILE else MISSING
        for each in diagnostics
        if each.code in (Code.DAMAGED_FILE, Code.MISSING_FILE)
    }
    _add_checkpoint(files, context, faults)
    if model.format == "saved_model":
        for name in sorted({f"assets/{asset.filename}" for asset in read_assets(model)}):
            files.states[name] = _presence(folder, name)
            files.names.add(name)
        if folder and (folder / WARM_UP_FILE).exists():
            files.states[WARM_UP_FILE] = UNREAD
    if model.format == "tfjs" and model.weight_names:
        files.states[SHARDS] = WHOLE if folder else UNREAD
    for kind, name, _ in model.file_problems:
        if kind == "missing" or model.format == "tfjs":
            key = SHARDS if model.format == "tfjs" else name
            state = DAMAGED if kind == "damaged" else _why_absent(folder, name)
            files.states[key] = _worst([state, files.states.get(key, WHOLE)])
            files.names.add(name)
    return files


def _add_checkpoint(files: Files, context: CheckContext, faults: dict[str, str]) -> None:
    model = context.model
    location = locate_checkpoint(context)
    has_own = model.format == "saved_model" and model.meta.HasField("saver_def")
    if not (location or has_own) or not restores(context):
        return
    if has_own and (location is None or context.options.checkpoint):
        # The model's own checkpoint was not read, so only its presence is recorded.
        state = _presence(model.path and model.path.parent, f"{_OWN_CHECKPOINT}.index")
        files.states[INDEX] = UNREAD if state == WHOLE else state
        return
    assert location
    folder, prefix = location
    index, shards = f"{prefix}.index", [name for name in faults if name.startswith(f"{prefix}.data-")]
    state = _presence(folder, index)
    if state == MISSING and has_own and index not in faults:  # the format of 2016, which has no index
        state = UNREAD
    files.states[INDEX] = faults.get(index, WHOLE) if state == WHOLE else state
    if files.states[INDEX] == WHOLE:
        files.states[VALUES] = _worst(
            DAMAGED if faults[name] == DAMAGED else _why_absent(folder, name) for name in shards
        )
    elif state == UNFETCHED:
        files.states[VALUES] = UNREAD
    files.names.update([index, *shards])


def _presence(folder: Path | None, name: str) -> str:
    """A file outside the model's folder is not looked for."""
    if (path := folder and inside(folder, name)) is None:
        return UNREAD
    return UNFETCHED if is_lfs_pointer(path) else WHOLE if os.path.exists(path) else MISSING


def _why_absent(folder: Path | None, name: str) -> str:
    """The state of a file that a reader had to do without."""
    state = _presence(folder, name)
    return UNREAD if state == WHOLE else state


def _worst(states: Iterable[str]) -> str:
    return min(states, key=_WORST_FIRST.index, default=WHOLE)
