"""The files that loading a model reads: its checkpoint and its assets."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import (
    Code,
    format_list,
    pluralize,
    warning,
)
from shapelint.errors import UsageError
from shapelint.formats.paths import inside, present
from shapelint.graph.signatures import read_assets


def check_checkpoint(context: CheckContext) -> Iterator[Finding]:
    if (location := locate_checkpoint(context)) is None or has_old_checkpoint(context):
        return
    from shapelint.checks.stored_variables import check_stored_variables

    yield from check_stored_variables(context, *location)


def locate_checkpoint(context: CheckContext) -> tuple[Path, str] | None:
    """The folder that the checkpoint's files must be in, and how their names begin."""
    model = context.model
    if given := context.options.checkpoint:
        from shapelint.formats.checkpoint import find_prefix, index_path

        prefix = find_prefix(given)
        if present(prefix.parent, index_path(prefix).name) is None:
            raise UsageError(f"there is no checkpoint at '{given}': '{index_path(prefix)}' is missing")
        return prefix.parent, prefix.name
    if model.path and model.format == "saved_model" and model.meta.HasField("saver_def"):
        return model.path.parent, "variables/variables"
    if model.path and model.format == "meta_graph" and model.path.suffix == ".meta":
        return model.path.parent, model.path.stem
    return None


def has_old_checkpoint(context: CheckContext) -> bool:
    """Whether the model's variables are in the format of 2016, which has no index."""
    if context.options.checkpoint or (location := locate_checkpoint(context)) is None:
        return False
    folder, prefix = location
    has_values = (folder / prefix).is_file() or any(folder.glob(f"{glob.escape(prefix)}-*-of-*"))
    return has_values and present(folder, f"{prefix}.index") is None


def check_assets(context: CheckContext) -> Iterator[Finding]:
    model = context.model
    if model.path is None or model.format != "saved_model":
        return
    paths = {
        name: inside(model.path.parent, f"assets/{name}") for name in (asset.filename for asset in read_assets(model))
    }
    if outside := [name for name, path in paths.items() if path is None]:
        message = f"the model names assets outside its own folder, which are not looked for: {format_list(outside)}"
        yield Finding(warning(Code.MISSING_FILE, message, subject=outside[0]))
    if missing := [f"assets/{name}" for name, path in paths.items() if path and not os.path.exists(path)]:
        message = f"{pluralize(len(missing), 'asset')} cannot be found: {format_list(missing)}"
        yield Finding(warning(Code.MISSING_FILE, message, subject=missing[0]))
