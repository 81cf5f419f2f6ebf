"""One call from a source to its report."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from shapelint.checks import CHECKS, Finding, Subject
from shapelint.checks.finding import listed
from shapelint.errors import UsageError
from shapelint.formats import Source, load
from shapelint.graph import Model
from shapelint.inputs import Names, ShapeSpec, require_ports
from shapelint.options import Options
from shapelint.refiner import Inference
from shapelint.registry import Registry
from shapelint.report import Report
from shapelint.signatures import loading_nodes, read_signatures


def analyze(
    source: Source,
    *,
    inputs: Mapping[str, ShapeSpec] | None = None,
    outputs: Iterable[str] | None = None,
    tf_version: str | None = None,
    device: str | None = None,
    tags: Iterable[str] | None = None,
    signature: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    registry: Registry | None = None,
    source_root: str | os.PathLike[str] | None = None,
) -> Report:
    """Infer the type of every tensor in a graph, and report what would fail.

    Args:
        source: A path, bytes, or a GraphDef, MetaGraphDef or SavedModel message. It is never changed.
        inputs: Shapes of fed tensors, by signature input, node or tensor name. A string in a shape names a size.
        outputs: Limits the analysis to what these tensors or nodes need.
        tf_version: The release that is to load the model, such as ``"2.8"``.
        device: ``"CPU"``, or ``"GPU"`` for a machine that has both.
        tags: Selects one MetaGraph. By default all are checked, and the tensors are the serving one's.
        signature: Limits the analysis to what this signature needs.
        checkpoint: The checkpoint to hold the variables against, instead of the one beside the model.
        registry: Custom ops and their shape functions.
        source_root: The folder with the source files that the model's debug info names.

    Raises:
        LoadError: The source cannot be read. A graph that is merely faulty gives a report.
        UsageError: An argument does not fit the model.
    """
    options = Options(tf_version, device, signature, _path(checkpoint), _path(source_root))
    registry, fetched = registry or Registry(), _strings(outputs)
    chosen, *others = _select(load(source), _strings(tags), signature)
    subject = _infer(chosen, registry, options, inputs or {}, fetched)
    findings = _check(subject)
    if not (fetched or signature or checkpoint):
        for model in others:
            findings += [_tagged(found, model) for found in _check(_infer(model, registry, options, {}, []))]
    return Report(subject, findings)


def _path(given: str | os.PathLike[str] | None) -> Path | None:
    return None if given is None else Path(given)


def _strings(given: Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _select(models: list[Model], tags: Sequence[str], signature: str | None) -> list[Model]:
    """The models that fit, with the one that a server would load first."""
    fitting = [model for model in models if not tags or set(model.tags) == set(tags)]
    if not fitting:
        known = listed([",".join(model.tags) for model in models if model.tags], len(models))
        raise UsageError(f"no MetaGraph has the tags '{','.join(tags)}'; the model has {known or 'no tags'}")
    if signature is not None:
        keys = [key for model in fitting for key in read_signatures(model)]
        if signature not in keys:
            raise UsageError(f"there is no signature '{signature}'; the model has {listed(keys, len(keys)) or 'none'}")
        fitting = [model for model in fitting if read_signatures(model, signature)]
    return sorted(fitting, key=lambda model: (model.tags != ("serve",), "serve" not in model.tags))


def _infer(
    model: Model, registry: Registry, options: Options, inputs: Mapping[str, ShapeSpec], outputs: Sequence[str]
) -> Subject:
    names = Names(model, options.signature)
    feeds, fetches = names.feeds(inputs), names.fetches(outputs)
    inference = Inference(model.graph, registry.extended(), names.with_signature_feeds(feeds))
    fed = [(feed.node, feed.port) for feed in feeds]
    require_ports(fed + fetches, inference.plan)
    roots = [node for node, _ in fetches]
    if options.signature is not None:
        signature = names.signatures[options.signature]
        fed += [entry.port for entry in signature.inputs]
        roots = roots or [*(entry.port[0] for entry in signature.outputs), *loading_nodes(model).values()]
    return Subject(model, inference, options, inference.needed_by(roots) if roots else None)


def _check(subject: Subject) -> list[Finding]:
    return [finding for check in CHECKS for finding in check(subject)]


def _tagged(finding: Finding, model: Model) -> Finding:
    """A finding in another MetaGraph than the one whose tensors the report has."""
    message = f"{finding.fault.message} (in the MetaGraph tagged '{','.join(model.tags)}')"
    return finding._replace(fault=finding.fault._replace(message=message))
