"""One call from a source to its report."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from shapelint.api.arrays import FedArrays
from shapelint.api.assets import asset_pins
from shapelint.api.collector import collector_paused
from shapelint.api.declarations import registry_for
from shapelint.api.tensor_names import InputShapes, InputSpec, ShapeSpec, TensorNames, require_fitting, require_ports
from shapelint.checks import CheckContext, Finding, run_checks, run_lints
from shapelint.checks.libraries import library_warnings
from shapelint.checks.options import Options, bytes_named, library_named
from shapelint.diagnostics import format_list
from shapelint.errors import UsageError
from shapelint.fit import Fit
from shapelint.formats import Source
from shapelint.formats.loader import naming
from shapelint.formats.sources import built, read_source
from shapelint.graph import CONTROL, Model
from shapelint.graph.signatures import loading_nodes, read_signatures
from shapelint.refiner import Program, Settings, infer
from shapelint.registry import Registry, kernels, releases
from shapelint.report import Report
from shapelint.report.report import hold_to_memory_limit
from shapelint.targets import runtime_named, target_for


@collector_paused
def analyze(
    source: Source,
    *,
    inputs: Mapping[str, InputSpec] | None = None,
    outputs: Iterable[str] | None = None,
    tf_version: str | None = None,
    device: str | None = None,
    tags: Iterable[str] | None = None,
    signature: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    registry: Registry | None = None,
    runtime: str | None = None,
    libraries: Iterable[str] | None = None,
    feeds: Mapping[str, ShapeSpec] | None = None,
    max_memory: int | str | None = None,
) -> Report:
    """Infer the type of every tensor in a graph, and report what would fail.

    Args:
        source: A path, bytes, or a GraphDef, MetaGraphDef or SavedModel message. Or a live object: a tf.function, a
            Keras model, a module, a dataset, a graph or a `Fit`. Or a function without arguments that returns any
            of those.
        inputs: Shapes of fed tensors, by signature input, node or tensor name. A string in a shape names a size.
            The name ``"*"`` stands for all other inputs of that shape's rank. A `TensorType` can also say what a
            handle holds.
        outputs: Limits the analysis to what these tensors or nodes need.
        tf_version: The TensorFlow release that will load the model, such as ``"2.8"``.
        device: ``"CPU"``, or ``"GPU"`` for a machine that has both.
        tags: Selects one MetaGraph. By default all are checked, and the report has the tensors of the serving one.
        signature: Limits the analysis to what this signature needs.
        checkpoint: The checkpoint to check the variables against, instead of the one beside the model.
        registry: Custom ops and their shape functions.
        runtime: ``"serving"`` for TF Serving and the C++ loader, ``"xla"`` if all of the graph is compiled, or
            ``"tflite"`` if it is to be converted for TensorFlow Lite.
        libraries: The packages of custom ops that the runtime has, such as ``"tensorflow-text"``. A name that is not
            known gives a `UserWarning`.
        feeds: Like ``inputs``, for a real request: a shape that contradicts the model's is an error. It also takes
            arrays and tensors, whose dtypes and integers are checked too.
        max_memory: A limit on one run's memory, in bytes or as text like ``"8GB"``. A higher estimate is an error.

    Raises:
        LoadError: The source cannot be read. A graph that is merely faulty gives a report.
        UsageError: An argument does not fit the model.
    """
    options = Options(
        release=None if tf_version is None else releases.named(tf_version),
        device=None if device is None else kernels.device_named(device),
        signature=signature,
        checkpoint=None if checkpoint is None else Path(checkpoint),
        runtime=None if runtime is None else runtime_named(runtime),
        libraries=frozenset(map(library_named, _strings(libraries))),
        max_memory=None if max_memory is None else bytes_named(max_memory),
    )
    for message in library_warnings(options.libraries):
        warnings.warn(message, stacklevel=3)  # past the decorator, to the caller's line
    registry, fetched = registry or Registry(), _strings(outputs)
    if isinstance(source := built(source), Fit):
        if inputs or feeds or fetched or tags or signature or checkpoint:
            raise UsageError(
                "a Fit has its own data: it takes no inputs, feeds, outputs, tags, signature or checkpoint"
            )
        from shapelint.fit.job import check_fit

        return _within_memory(check_fit(source, options, partial(infer_model, registry=registry, outputs=())), options)
    name, models, _ = read_source(source, InputShapes(inputs, feeds).of)
    chosen, *others = select_models(models, _strings(tags), signature)
    with naming(chosen.path) if chosen.path else nullcontext():  # damage in an attr shows only when it is decoded
        context = infer_model(chosen, registry, options, inputs or {}, fetched, feeds)
        findings = run_checks(context)
        if feeds:
            findings += FedArrays(context.inference.program, TensorNames(chosen, signature).arrays(feeds)).findings()
        for model in () if fetched or signature or checkpoint else others:
            other = infer_model(model, registry, options, {}, [])
            findings += [_tagged(found, model) for found in run_checks(other) + run_lints(other)]
    return _within_memory(Report(context, findings, name), options)


def _within_memory(report: Report, options: Options) -> Report:
    if options.max_memory is not None:
        hold_to_memory_limit(report, options.max_memory)
    return report


def _strings(given: Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def select_models(models: list[Model], tags: Sequence[str], signature: str | None) -> list[Model]:
    """The MetaGraphs that match ``tags`` and ``signature``. The one that a server would load comes first."""
    fitting = [model for model in models if not tags or set(model.tags) == set(tags)]
    if not fitting:
        known = format_list([",".join(model.tags) for model in models if model.tags], len(models))
        raise UsageError(f"no MetaGraph has the tags '{','.join(tags)}'; the model has {known or 'no tags'}")
    if signature is not None:
        keys = [key for model in fitting for key in read_signatures(model)]
        if signature not in keys:
            raise UsageError(
                f"there is no signature '{signature}'; the model has {format_list(keys, len(keys)) or 'none'}"
            )
        fitting = [model for model in fitting if read_signatures(model, signature)]
    return sorted(fitting, key=lambda model: (model.tags != ("serve",), "serve" not in model.tags))


def infer_model(
    model: Model,
    registry: Registry,
    options: Options,
    inputs: Mapping[str, InputSpec],
    outputs: Sequence[str],
    requests: Mapping[str, ShapeSpec] | None = None,
) -> CheckContext:
    names = TensorNames(model, options.signature)
    feeds, fetches = names.feeds(inputs, requests), names.fetches(outputs)
    target = target_for(model, options.runtime)
    registry, borrowed = registry_for(model, registry, target.loader, options.release, options.libraries)
    program = Program(model.graph, registry)
    fed = [(feed.node, feed.port) for feed in feeds]
    require_ports(fed + fetches, program.main)
    pins = names.pins({**inputs, **(requests or {})})
    all_feeds = tuple(names.with_signature_feeds(feeds))
    all_pins = (*pins, *asset_pins(model, program), *FedArrays(program, names.arrays(requests or {})).pins())
    settings = Settings(all_feeds, all_pins, names.used(fetches, program))
    inference = infer(program, settings)
    require_fitting(pins, inference.main)
    roots = [node for node, _ in fetches]
    if options.signature is not None:
        signature = names.signatures[options.signature]
        fed += [entry.port for entry in signature.inputs]
        roots = roots or [*(entry.port[0] for entry in signature.outputs), *loading_nodes(model).values()]
    options = options._replace(outputs=tuple(node if port == CONTROL else f"{node}:{port}" for node, port in fetches))
    needed = inference.needed_by(roots, set(fed)) if roots else None
    return CheckContext(model, inference, options, target, needed, borrowed)


def _tagged(finding: Finding, model: Model) -> Finding:
    """``finding`` with its MetaGraph's tags in the message, since the report's tensors are from another one."""
    message = f"{finding.diagnostic.message} (in the MetaGraph tagged '{','.join(model.tags)}')"
    return finding._replace(diagnostic=finding.diagnostic.with_message(message))
