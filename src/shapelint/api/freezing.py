"""Finding the checkpoint that a model is to be frozen with."""

from __future__ import annotations

from pathlib import Path

from attrs import evolve

from shapelint.api.workspace import Workspace
from shapelint.checks.checkpoint import locate_checkpoint
from shapelint.checks.restores import restores
from shapelint.errors import UsageError
from shapelint.formats.checkpoint_values import CheckpointValues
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
    location = locate_checkpoint(context._replace(options=evolve(context.options, checkpoint=checkpoint)))
    if location is None:
        raise UsageError("the values of the variables are not known: give a checkpoint, or the path of a saved model")
    if origin:
        origin.require_same_files()
    values = CheckpointValues(Path(*location), None if checkpoint else model.path)
    choice = choose(edition, restores(context), values)
    if choice.keys:
        workspace.adopt(frozen(edition, choice, values), is_consistent=True)
    return sorted({*choice.variables.values(), *choice.objects.values()})
