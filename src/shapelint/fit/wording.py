"""Telling what the engine finds, and what tracing raises, in terms of the user's data, layers and losses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attrs import evolve

from shapelint.checks import Finding
from shapelint.diagnostics import Code, Diagnostic, join_words, pluralize, run_error
from shapelint.fit.batches import Batches
from shapelint.fit.parts import Part
from shapelint.fit.refusals import TraceFailure
from shapelint.fit.runs import Run
from shapelint.fit.steps import LossCall
from shapelint.graph import Node
from shapelint.refiner import frame_of
from shapelint.report.places import input_name
from shapelint.types import UNKNOWN, Shape

_ABOUT_SHAPES = (Code.SHAPE_MISMATCH, Code.RANK_MISMATCH, Code.INVALID_ARGUMENT, Code.FAILED_ASSERTION)
_MAX_LISTED = 8
_SHORT_BATCH_HINT = (
    "take the batch size from tf.shape(...)[0]; or use a batch size that divides the number of examples, "
    "or a dataset with drop_remainder=True"
)


def retell_failure(failure: TraceFailure, batches: Batches, inputs: Sequence[Shape]) -> Diagnostic:
    """``inputs`` are the shapes that the model declares."""
    part, step = failure.part, "validation" if batches.data.is_validation else "training"
    if part and part.labels.rank is not None and part.predictions.rank is not None:
        what = f"{part} fails on labels of shape {part.labels} and predictions of shape {part.predictions}"
        what = f"in validation, {what}" if batches.data.is_validation else what
    else:
        what = f"the {step} step fails in {part}" if part else f"the {step} step fails"
    hints = (*_remedies(batches, part, inputs), _batch_summary(batches, 0))
    return _with_hints(run_error(Code.FIT_REFUSED, f"{what}: {failure.reason}", source=failure.line), hints)


def on_later_batch(diagnostic: Diagnostic, batches: Batches, kind: int) -> Diagnostic:
    """Reword ``diagnostic`` for a fault that only a later batch has."""
    full, rows = batches.rows(0), batches.rows(kind)
    if rows == full:
        return diagnostic.with_message(f"on a batch of another shape than the first, {diagnostic.message}")
    message = f"a full batch of {full} runs, but the last one, of {rows}, does not: {diagnostic.message}"
    hints = _SHORT_BATCH_HINT, _batch_summary(batches, kind)
    return _with_hints(evolve(diagnostic, code=Code.SHORT_BATCH, message=message), hints)


def retell(finding: Finding, run: Run, inputs: Sequence[Shape]) -> Finding:
    diagnostic = finding.diagnostic
    name = top_level_node(finding)
    part = run.step.parts.get(name)
    if diagnostic.code is Code.INDEX_OUT_OF_RANGE and (retold := _out_of_range(finding, run, part)):
        return finding._replace(diagnostic=retold)
    places = ["in validation"] if run.batches.data.is_validation else []
    places += [f"in {owner}"] if (owner := run.step.describe(name)) else []
    diagnostic = diagnostic.with_message(", ".join([*places, diagnostic.message]))
    if diagnostic.code in _ABOUT_SHAPES:
        hints = (*_remedies(run.batches, part, inputs), _batch_summary(run.batches, run.kind))
        diagnostic = _with_hints(diagnostic, hints)
        if part and part.is_built_in and part.kind in ("loss", "metric"):  # the user cannot mend its nodes
            finding = finding._replace(instance=None)
    elif diagnostic.code in (Code.NO_KERNEL, Code.NOT_COMPILABLE) and run.context.options.runtime == "xla":
        diagnostic = diagnostic.with_hint("compile the model with jit_compile=False to train without XLA")
    return finding._replace(diagnostic=diagnostic)


def top_level_node(finding: Finding) -> str:
    node = finding.instance.outermost.node.definition if finding.instance else finding.node
    return node.name if isinstance(node, Node) else ""


def predictions_of(loss: LossCall | None) -> str:
    return f"the predictions of {loss.last_layer}" if loss and loss.last_layer else "the predictions"


def label_remedy(labels: Shape, predictions: Shape, takes_classes: bool) -> str:
    """What would make labels and predictions fit, where a loss does not pair them as they are."""
    if not labels.rank or not predictions.rank or labels[:1].merge(predictions[:1]) is None:
        return ""
    each, units = labels[1:], predictions[-1]
    if each == predictions[1:]:
        is_one_hot = takes_classes and labels.rank > 1 and units != 1
        sparse = "the labels have a number for each class, and a sparse loss or metric takes one label for each example"
        return f"{sparse}: use the categorical one, or the argmax of the labels" if is_one_hot else ""
    if predictions[1:-1] in (each, each[:-1] if each.rank and each[-1] == 1 else None) and units != 1:
        if takes_classes:
            return (
                f"there is one label for {units} predictions: for classes use a sparse loss or metric, or one-hot "
                "labels; for yes or no, give the last layer 1 unit"
            )
        return f"there is one label for {units} predictions: give the last layer 1 unit, or use a loss for classes"
    if labels.rank == predictions.rank and labels[1:-1] == predictions[1:-1] and labels[-1] is not UNKNOWN:
        return f"give the last layer {labels[-1]} units in place of {units}, or the labels a last axis of {units}"
    if labels.rank < predictions.rank:
        return (
            "the predictions have an axis that the labels lack: flatten or pool before the last layer, or end a "
            "recurrent stack with return_sequences=False"
        )
    return "make the model's output and the labels agree in every axis but that of the classes"


def _remedies(batches: Batches, part: Part | None, inputs: Sequence[Shape]) -> Iterator[str]:
    given = [each.shapes[0] for each in batches.components if each.path[0] == 0]
    are_examples = len(given) == len(inputs) and all(a.merge(b[1:]) is not None for a, b in zip(given, inputs))
    if batches.form != "arrays" and (are_examples or (batches.lacks_batching and not inputs)):
        yield f"{batches.data.noun} gives single examples, and fit takes batches: batch them, as with .batch(32)"
    elif (part is None or part.kind == "loss") and all(each.path[0] == 0 for each in batches.components):
        yield f"{batches.data.noun} has no labels: if the loss needs them, give `y`, or batches that are (x, y) pairs"
    elif part and part.kind in ("loss", "metric"):
        yield _weights_remedy(batches, part) or label_remedy(part.labels, part.predictions, _takes_classes(part))
    elif inputs and (len(given) != len(inputs) or any(a[1:].merge(b[1:]) is None for a, b in zip(given, inputs))):
        yield f"the model takes {join_words([str(each) for each in inputs[:_MAX_LISTED]])}: change its Input, or `x`"


def _takes_classes(part: Part) -> bool:
    return part.from_logits is not None or part.kind == "metric"


def _weights_remedy(batches: Batches, part: Part) -> str:
    """A hint for sample weights of the wrong shape. They must match the predictions without their last axis."""
    weights = [each.shapes[0][1:] for each in batches.components if each.path[0] == 2]
    losses = part.predictions[1:-1]
    if not weights or any(each.merge(losses) is not None or each.size == losses.size == 1 for each in weights):
        return ""
    given = "class_weight gives one weight" if batches.data.class_weight else f"the weights are {weights[0]}"
    return f"{given} for each example, and its losses are {losses}: give a sample_weight with a number for each"


def _batch_summary(batches: Batches, kind: int) -> str:
    described = [
        f"{batches.data.label(each.path)} is {each.spec.dtype.name}{each.shapes[kind]}"
        for each in batches.components[:_MAX_LISTED]
        if hasattr(each.spec, "dtype")
    ]
    return f"in a batch, {join_words(described)}" if described else ""


def _out_of_range(finding: Finding, run: Run, part: Part | None) -> Diagnostic | None:
    diagnostic, instance = finding.diagnostic, finding.instance
    if instance is None or part is None or part.kind not in ("layer", "loss", "metric"):
        return None
    names = [input_name(instance.node, port) for port in range(len(instance.node.sources))]
    frame = frame_of(instance)
    indices = frame.value(instance.node.sources[names.index(diagnostic.subject)])
    sources, (index, limit) = run.components_upstream(indices), diagnostic.sizes
    if len(sources) != 1 or not isinstance(index, int) or not isinstance(limit, int):
        return None
    label, values = run.label(sources[0]), sources[0].values
    is_held = values is not None and any(index in (each.least, each.greatest) for each in (values, *values.columns))
    found = f"{label} holds {index}" if is_held else f"{label} can lead to the index {index}"
    if part.kind == "layer":
        message = f"{found}, but {part} has {pluralize(limit, 'row')}, 0 to {limit - 1}"
        hint = f"give it {index + 1} rows or more (an Embedding's input_dim), or number the ids from 0 without gaps"
    else:
        loss = next((each for each in run.step.losses if each.part is part), None)
        owner = f"the last layer, '{loss.last_layer.name}'," if loss and loss.last_layer else str(part)
        message = f"{found}, but {owner} has {limit} class{'es' * (limit != 1)}, 0 to {limit - 1}"
        hint = f"number the classes from 0, or have {index + 1} of them"
    if index < 0:
        hint = "number them from 0; a label that stands for none needs the loss's ignore_class"
    return evolve(diagnostic, message=message, hints=(hint,))


def _with_hints(diagnostic: Diagnostic, hints: Sequence[str]) -> Diagnostic:
    """Replace the engine's hints. They are about a graph's inputs, which the user of ``fit`` never sees."""
    return evolve(diagnostic, hints=tuple(filter(None, hints)))
