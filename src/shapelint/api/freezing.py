"""Freezing a model: finding its checkpoint, and replacing its variables with constants."""

from __future__ import annotations

from pathlib import Path

from attrs import evolve

from shapelint.api.workspace import Workspace
from shapelint.checks.checkpoint import locate_checkpoint
from shapelint.checks.restores import restores
from shapelint.errors import UsageError
from shapelint.formats.checkpoint_values import CheckpointValues
from shapelint.formats.slices import part_name
from shapelint.registry import Makes
from shapelint.rewriting.choice import choose
from shapelint.rewriting.freeze import frozen


def freeze(workspace: Workspace, checkpoint: Path | None) -> list[str]:
    edition, origin = workspace.consistent(), workspace.archive.origin
    model = edition.model
    if not any(Makes.VARIABLE in node.traits for node in edition.program.main.nodes.values()):
        return []
    if checkpoint and edition.objects.nodes:
        raise UsageError("a SavedModel with an object graph is frozen with its own checkpoint, and takes no other")
    if not checkpoint and model.format == "saved_model" and not model.meta.HasField("saver_def"):
        return []  # its loader restores nothing
    context = workspace.context_of(edition)
    location = locate_checkpoint(context._replace(options=context.options._replace(checkpoint=checkpoint)))
    if location is None:
        raise UsageError("the values of the variables are not known: give a checkpoint, or the path of a saved model")
    if origin:
        origin.require_same_files()
    values = CheckpointValues(Path(*location), None if checkpoint else model.path)
    restored = restores(context)
    choice = choose(edition, restored, values)
    if not choice.keys:
        return []
    result, held = frozen(edition, choice, values)
    if model.format == "saved_model" and not checkpoint:
        still_read = {each.key for each in restored if part_name(each.key, each.extents) not in choice.keys}
        result = evolve(result, frozen_keys=edition.frozen_keys | (values.keys_covered_by(held) - still_read))
    workspace.adopt(result, is_consistent=True)
    return sorted({choice.keys[key] for key in held})
