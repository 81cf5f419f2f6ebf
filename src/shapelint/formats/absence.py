"""Telling a model that lacks its graph from a file that never was one. Only the second may be passed over."""

from __future__ import annotations

import os
import re
from pathlib import Path

from shapelint.errors import AbsentGraphError, LoadError, NotAGraphError
from shapelint.formats.foreign import LFS_POINTER
from shapelint.formats.paths import (
    SAVED_MODEL_FILES,
    TFJS_FILE,
    has_variables,
    is_named_like_graph,
    is_served_version,
    names_in,
)
from shapelint.proto.wire import Buffer

_MODELS_NAME = r"(?i)frozen|(?:graph|graph_?def|model)\.\w+(?:\.gz)?$"


def is_meant_as_graph(path: Path, data: Buffer) -> bool:
    """Whether a file should hold a graph, going by its name and its neighbours, although ``data`` is none."""
    name, siblings = path.name, names_in(path.parent)
    if name in SAVED_MODEL_FILES or name.endswith(".graphdef"):
        return True
    if not is_named_like_graph(name, siblings):
        return False
    if data[: len(LFS_POINTER)] == LFS_POINTER:  # what it stands for cannot be told
        return True
    if name.endswith(".meta") and any(each.startswith(f"{path.stem}.data-") for each in siblings):
        return True
    if name == TFJS_FILE and any(re.match(r"group\d+-shard", each) for each in siblings):
        return not re.search(rb'"(?:layers-model|modelTopology|class_name)"', data)
    # A message of any type may be empty, so there the name decides. A failed copy may leave zeros.
    return not re.search(rb"[^\s\0]", data) and bool(re.search(_MODELS_NAME, name))


def missing_file_error(path: Path) -> LoadError:
    """What to say of a graph's file that is not there."""
    if link := next((each for each in (path, path.parent) if os.path.islink(each) and not each.exists()), None):
        message = f"{'it' if link == path else 'its folder'} is a link to {os.readlink(link)}, which does not exist"
        is_graph = is_named_like_graph(path.name, ()) or is_served_version(path)
        return LoadError(message) if is_graph else NotAGraphError(message)
    if path.name == SAVED_MODEL_FILES[0]:
        if is_served_version(path.parent):
            return AbsentGraphError(
                "the newest version has no such file, and TF Serving takes it all the same; "
                "finish the export, or remove its folder"
            )
        if has_variables(path.parent):
            return LoadError("this SavedModel has its variables, but has lost its saved_model.pb")
    return LoadError("no such file or directory")
