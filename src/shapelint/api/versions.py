"""Comparing two versions of a model, each of which may be given as a model, a report or a kept contract."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shapelint.api.analyze import analyze
from shapelint.compatibility import (
    Diff,
    Inventory,
    NotCompared,
    Selection,
    compare,
    is_kept,
    keep,
    read_inventory,
    read_kept,
)
from shapelint.compatibility.inventory import WHOLE, MetaGraph, decides_shapes
from shapelint.contracts import GRAPH
from shapelint.formats import Source, load
from shapelint.formats.live import is_keras_layer
from shapelint.formats.live.export_names import ExportNames, NamedLike, is_made_up
from shapelint.formats.paths import graph_file
from shapelint.formats.sources import built, is_live
from shapelint.report import Report
from shapelint.report.kept import Mentioned, format_of, plain_meta_graph
from shapelint.report.report import context_of, has_graph

Keywords = Mapping[str, Any]
"""Keyword arguments of `analyze`."""

_ABOUT_ONE_META_GRAPH = ("inputs", "feeds", "outputs", "checkpoint", "signature", "max_memory")


def diff(old: Source, new: Source, **options: Any) -> Diff:
    """Compare two versions of a model: what changes for the clients of ``old``, and what could not be compared.

    Args:
        old: Any source that `analyze` takes, a `Report`, or a kept contract as a path or as parsed JSON.
        new: The new version, in any of the same forms.
        options: Arguments of `analyze`, for each side that is a model.

    Raises:
        LoadError: A side cannot be read.
        UsageError: An option does not fit a model.
    """
    return diff_with(old, new, options, given_shapes_only=bool(options.get("inputs") or options.get("feeds")))


def diff_with(old: Source | None, new: Source | None, options: Keywords, given_shapes_only: bool) -> Diff:
    """``None`` stands for a model that is not there."""
    scope = Selection(_tags_in(options), options.get("signature"), given_shapes_only)
    options = {**options, "signature": None}
    old, new = built(old), built(new)
    has_keras_model = is_keras_layer(old) != is_keras_layer(new) and old is not None and new is not None
    if has_keras_model and is_keras_layer(old):
        old = _named_like(old, _inventory_of(new, options, Mentioned()))
    before = None if old is None else _inventory_of(old, options, Mentioned())
    if has_keras_model and before and is_keras_layer(new):
        new = _named_like(new, before)
    mentioned = _mentioned_in(before) if before else Mentioned()
    after = None if new is None else _inventory_of(new, options, mentioned)
    # Assets and shards make a contract more precise. If one side lacks them, both are derived without them.
    if before and after:
        old_lacks, new_lacks = _lacks_what_was_read(before, after), _lacks_what_was_read(after, before)
        if new_lacks or (old_lacks and _is_model_file(new)):
            before = _from_graph_alone(before, old, options, Mentioned())
        if old_lacks or (new_lacks and _is_model_file(old)):
            after = _from_graph_alone(after, new, options, mentioned)
    found = compare(before, after, scope)
    return _with_open_names(found, old, new)


def _named_like(model: Source, other: Inventory) -> NamedLike:
    contracts = other.meta_graphs[0].contracts or {}
    served = contracts.get(ExportNames(contracts).signature_keys[0])
    if served is None:
        return NamedLike(model, ExportNames())
    inputs = {name: each.dtype for name, each in served.inputs.items()}
    return NamedLike(model, ExportNames(contracts, inputs, served.outputs))


def _with_open_names(found: Diff, *sides: Source) -> Diff:
    """``found``, with generated input names listed as not compared. Keras may generate others next time."""
    inputs = [name for side in sides if isinstance(side, NamedLike) for name in side.names.inputs if is_made_up(name)]
    omitted = [NotCompared(f"the name of input '{name}'", "Keras makes it up when it saves") for name in inputs]
    return Diff.of([*found.changes, *found.not_compared, *omitted])


def document_of(
    source: Source, options: Keywords, report: Report, mentioned: Mentioned | None = None
) -> dict[str, Any]:
    """The plain inventory of a source, whose analysis under ``options`` gave ``report``.

    If the options pick one MetaGraph, or there is no ``source`` to go back to, the others have only their tags.
    """
    model, mentioned = context_of(report).model, mentioned or Mentioned()
    others: list[dict[str, Any]] = [{"tags": sorted(tags)} for tags in model.sibling_tags]
    if others and source is not None and not _tags_in(options):
        if model.tags:  # without tags, the report has the other MetaGraphs' findings too
            report = analyze(source, **{**options, "tags": model.tags})
        shared = {name: value for name, value in options.items() if name not in _ABOUT_ONE_META_GRAPH}
        for other in others:
            if other["tags"]:
                other |= plain_meta_graph(analyze(source, **{**shared, "tags": other["tags"]}), mentioned)
    return keep(format_of(model), [plain_meta_graph(report, mentioned), *others])


def _inventory_of(source: Source, options: Keywords, mentioned: Mentioned) -> Inventory:
    if isinstance(source, Mapping):
        return read_inventory(dict(source))
    if isinstance(source, Report):
        return read_inventory(document_of(None, {}, source, mentioned) if has_graph(source) else source.to_dict())
    if isinstance(source, str | os.PathLike) and is_kept(Path(source)):
        return read_kept(Path(source))
    if (tags := _tags_in(options)) and not _has_tags(source, tags):  # that is a change, not a usage error
        options = {name: value for name, value in options.items() if name not in ("tags", *_ABOUT_ONE_META_GRAPH)}
    return read_inventory(document_of(source, options, analyze(source, **options), mentioned))


def _tags_in(options: Keywords) -> frozenset[str]:
    tags = options.get("tags") or ()
    return frozenset([tags] if isinstance(tags, str) else tags)


def _has_tags(source: Source, tags: frozenset[str]) -> bool:
    """Whether a MetaGraph has these tags. For a live object this is true, and `analyze` checks them."""
    if is_live(source) or isinstance(source, NamedLike):
        return True
    return any(frozenset(model.tags) == tags for model in load(source))


def _mentioned_in(inventory: Inventory) -> Mentioned:
    graphs = [each.contracts[GRAPH] for each in inventory.meta_graphs if each.contracts and GRAPH in each.contracts]
    fed = {name for graph in graphs for name in (*graph.inputs, *(graph.options or ()))}
    return Mentioned(fed, [name for graph in graphs for name in graph.outputs])


def _is_model_file(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and not is_kept(Path(source))


def _lacks_what_was_read(inventory: Inventory, other: Inventory) -> bool:
    """Whether a file that may decide shapes is whole in ``other`` and could not be read in ``inventory``."""
    read = {file for each in other.meta_graphs for file, state in (each.files or {}).items() if state == WHOLE}
    lacking = {file for each in inventory.meta_graphs for file, state in (each.files or {}).items() if state != WHOLE}
    return any(map(decides_shapes, read & lacking))


def _from_graph_alone(inventory: Inventory, source: Source, options: Keywords, mentioned: Mentioned) -> Inventory:
    """``inventory`` with contracts derived from the graph alone, without its assets and shards."""
    if not _is_model_file(source):
        return inventory
    alone = _inventory_of(graph_file(Path(source)).read_bytes(), options, mentioned)
    return inventory._replace(meta_graphs=list(map(_with_files_of, alone.meta_graphs, inventory.meta_graphs)))


def _with_files_of(alone: MetaGraph, whole: MetaGraph) -> MetaGraph:
    if alone.findings is None or whole.findings is None:
        return alone
    findings = [each for each in alone.findings if not each.stops_loading]
    findings += [each for each in whole.findings if each.stops_loading]
    return alone._replace(files=whole.files, findings=findings)
