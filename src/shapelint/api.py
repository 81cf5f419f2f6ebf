"""One call from a source to its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from shapelint.checks import CHECKS, Subject
from shapelint.formats import Source, load
from shapelint.inputs import ShapeSpec, resolve_feeds, resolve_outputs
from shapelint.options import Options
from shapelint.refiner import Inference
from shapelint.registry import Registry
from shapelint.report import Report


def analyze(
    source: Source,
    *,
    inputs: Mapping[str, ShapeSpec] | None = None,
    outputs: Sequence[str] | None = None,
    tf_version: str | None = None,
    device: str | None = None,
    registry: Registry | None = None,
) -> Report:
    """Infer the type of every tensor in a graph, and report what would fail."""
    model = load(source)[0]
    inference = Inference(model.graph, (registry or Registry()).extended(), resolve_feeds(model, inputs or {}))
    needed = inference.needed_by(resolve_outputs(model, outputs)) if outputs else None
    subject = Subject(model, inference, Options(tf_version, device), needed)
    return Report(subject, [finding for check in CHECKS for finding in check(subject)])
