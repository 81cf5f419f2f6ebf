"""A model's variables against its checkpoint."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.restores import Restore, restores
from shapelint.diagnostics import Code, format_list, import_error, pluralize, warning
from shapelint.errors import LoadError
from shapelint.formats.checkpoint import Index, read_index
from shapelint.formats.paths import present

_MAX_MISMATCHES = 10


def check_stored_variables(context: CheckContext, folder: Path, prefix: str) -> Iterator[Finding]:
    name = f"{prefix}.index"
    if (path := present(folder, name)) is None:
        if context.model.format == "saved_model" and (wanted := restores(context)):
            message = f"'{name}' is missing, so {pluralize(len(wanted), 'tensor')} cannot be restored"
            yield Finding(warning(Code.MISSING_FILE, message, subject=name))
        return
    try:
        index = read_index(path.read_bytes())
    except (LoadError, OSError) as error:
        yield Finding(import_error(Code.DAMAGED_FILE, f"'{name}' is damaged: {error}", subject=name))
    else:
        yield from _check_shards(index, folder, prefix)
        wanted = restores(context)
        yield from _check_variables(index, wanted)
        yield from _check_slices(index, wanted)


def _check_shards(index: Index, folder: Path, prefix: str) -> Iterator[Finding]:
    missing = []
    for shard, needed in sorted(index.shard_sizes.items()):
        name = prefix + index.shard_suffix(shard)
        if (path := present(folder, name)) is None:
            missing.append(name)
        elif (size := path.stat().st_size) < needed:
            message = f"'{name}' is cut short: it has {pluralize(size, 'byte')}, and its index needs {needed}"
            yield Finding(import_error(Code.DAMAGED_FILE, message, subject=name))
    if missing:
        message = f"the values of variables are missing: there is no {format_list(missing)}"
        yield Finding(warning(Code.MISSING_FILE, message, subject=missing[0]))


def _check_variables(index: Index, wanted: list[Restore]) -> Iterator[Finding]:
    by_key = {restore.key: restore for restore in reversed(wanted)}  # the parts of a partitioned variable share a key
    wanted = list(reversed(by_key.values()))
    if absent := [restore for restore in wanted if restore.key not in index.tensors]:
        unused = [key for key in index.tensors if key not in by_key]
        message = f"the checkpoint lacks {format_list(restore.key for restore in absent)}"
        hint = f"it has {format_list(unused)}, which the graph does not restore" if unused else ""
        yield _mismatch(absent[0], message, hint)
    differing = [
        (restore, stored)
        for restore in wanted
        if (stored := index.tensors.get(restore.key))
        and (stored.dtype is not restore.dtype or stored.shape.merge(restore.shape) is None)
    ]
    for count, (restore, stored) in enumerate(differing[:_MAX_MISMATCHES], 1):
        message = f"'{restore.key}' is {restore.dtype}{restore.shape} in the graph"
        message += f", but {stored.dtype}{stored.shape} in the checkpoint"
        if count == _MAX_MISMATCHES < len(differing):
            message += f" (and {len(differing) - count} more differ)"
        yield _mismatch(restore, message)


def _check_slices(index: Index, wanted: list[Restore]) -> Iterator[Finding]:
    """A partitioned variable may be split otherwise than it was saved, as long as all that it reads is there."""
    for restore in wanted:
        stored = index.tensors.get(restore.key)
        if stored and stored.slices and (sizes := stored.shape.static) and stored.shape.merge(restore.shape):
            extents = restore.extents or tuple((0, size) for size in sizes)
            if not stored.has(extents):
                part = ", ".join(f"{start}:{stop}" for start, stop in extents)
                yield _mismatch(
                    restore, f"the checkpoint has only some slices of '{restore.key}', and not all of [{part}]"
                )


def _mismatch(restore: Restore, message: str, hint: str = "") -> Finding:
    diagnostic = import_error(Code.CHECKPOINT_MISMATCH, message, subject=restore.key, hint=hint)
    return Finding(diagnostic, restore.node, restore.function)
