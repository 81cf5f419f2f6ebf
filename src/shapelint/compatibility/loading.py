"""Changes to what a loader relies on: the format, the tags, the files beside the graph and the saved functions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from shapelint.compatibility.changes import Change, Impact, NotCompared, Outcome
from shapelint.compatibility.inventory import (
    DAMAGED,
    INDEX,
    MISSING,
    SHARDS,
    UNFETCHED,
    VALUES,
    WHOLE,
    Inventory,
    MetaGraph,
    decides_shapes,
)
from shapelint.compatibility.ledger import compares, unrecorded
from shapelint.diagnostics import format_list

Example = Mapping[str, list[int]] | None
"""The example for a loading failure. Any request will do, since all of them fail."""

_FORMATS = {
    "saved_model": "a SavedModel",
    "meta_graph": "a MetaGraphDef",
    "graph_def": "a GraphDef",
    "tfjs": "a TF.js model",
}
_FILES = {INDEX: "the index of the variables", VALUES: "the data of the variables", SHARDS: "a weight shard"}
_STATES = {MISSING: "is missing", UNFETCHED: "is only a Git LFS pointer", DAMAGED: "is damaged"}


@compares(Inventory, "format")
def compare_formats(old: Inventory, new: Inventory, example: Example) -> Iterator[Outcome]:
    if old.format is None or new.format is None:
        yield unrecorded("the format", old.format, new.format)
    elif old.format == new.format:
        return
    elif old.format in _FORMATS and new.format in _FORMATS:
        message = f"the model was {_FORMATS[old.format]}, and is now {_FORMATS[new.format]}"
        yield Change(Impact.BREAKING, message, example=example)
    else:
        yield NotCompared("the format and the tags", "one side is not saved yet")


def spell_tags(meta_graph: MetaGraph) -> str:
    return ",".join(sorted(meta_graph.tags or ()))


@compares(MetaGraph, "files")
def compare_files(old: MetaGraph, new: MetaGraph, example: Example) -> Iterator[Outcome]:
    """Compare the states of the model's files. A newly damaged file is left to its own finding."""
    if old.files is None or new.files is None:
        yield unrecorded("the files beside the graph", old.files, new.files)
        return
    for file in dict.fromkeys([*old.files, *new.files]):
        had, has = old.files.get(file), new.files.get(file)
        name = _FILES.get(file, f"'{file}'")
        if has == MISSING and had is None:
            # If other files were missing before, they are probably kept out of git, and so is this one.
            impact = Impact.WARNING if MISSING in old.files.values() else Impact.BREAKING
            message = f"the model now needs {name}, which is missing"
            yield Change(impact, message, example=example if impact is Impact.BREAKING else None)
        elif has == MISSING and had != MISSING:
            yield Change(Impact.BREAKING, f"{name} is gone", example=example)
        elif not {had, has} <= {WHOLE, None} and (had, has) != (WHOLE, DAMAGED):
            yield NotCompared(f"what depends on {name}" if decides_shapes(file) else name, _why_unread(had, has))


def _why_unread(had: str | None, has: str | None) -> str:
    states = {"both versions": had} if had == has else {"the old version": had, "the new version": has}
    unread = {side: state for side, state in states.items() if state and state != WHOLE}
    return " and ".join(f"that {_STATES.get(state, 'is not read')} in {side}" for side, state in unread.items())


@compares(MetaGraph, "callables", "callables_computation")
def compare_callables(old: MetaGraph, new: MetaGraph) -> Iterator[Outcome]:
    """A missing function is only a warning, since Keras also saves internal functions that no client calls."""
    if new.tags == frozenset():  # not a SavedModel, which `compare_formats` reports
        return
    if old.callables is None or new.callables is None:
        if old.callables or new.callables or old.callables is new.callables:
            yield unrecorded("the functions for Python", old.callables, new.callables)
        return
    if gone := [name for name in old.callables if name not in new.callables]:
        yield Change(Impact.WARNING, f"what tf.saved_model.load gives no longer has {format_list(gone)}")
    kept = [name for name in old.callables if name in new.callables]
    if kept and "graph" in (old.contracts or ()):
        yield NotCompared(f"the calls of {format_list(kept)} from Python", "only signatures have contracts")
    elif old.callables_computation and old.callables_computation != new.callables_computation:
        reason = "their nodes or arguments differ, and only signatures have contracts"
        yield NotCompared("the functions that only Python can call", reason)


@compares(MetaGraph, "oldest_release")
def compare_releases(old: MetaGraph, new: MetaGraph) -> Iterator[Change]:
    """Compare the oldest releases. A live model is not compared with a saved one, since saving adds ops."""
    before, after = old.oldest_release, new.oldest_release
    is_one_saved = (old.tags == frozenset()) != (new.tags == frozenset())
    if before and after and before != after and not is_one_saved:
        yield Change(Impact.COMPATIBLE, f"the oldest TensorFlow release that loads it was {before}, and is now {after}")
