"""Steps that run, and are almost surely wrong."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import Finding
from shapelint.checks.constraints import all_constraints
from shapelint.diagnostics import Code, Diagnostic, warning
from shapelint.fit.batches import Component
from shapelint.fit.runs import Run
from shapelint.fit.steps import LossCall
from shapelint.fit.wording import label_remedy, predictions_of
from shapelint.refiner import GraphValue, ResolvedNode
from shapelint.registry import Access, Operator, Trait
from shapelint.rules.matching import behind, either, match, op
from shapelint.tracing.values import nodes_under, upstream
from shapelint.types import Shape, TensorType, eq, ge, lt, range_of

_CONVERSIONS = (Operator.CAST, Trait.RESHAPE)
_PROBABILITIES = behind(_CONVERSIONS, either(op(Operator.SOFTMAX), op(Operator.LOGISTIC)))
_ROUNDING = 1e-3
_USUAL_SIZE = 1920
"""A trial size, which any model that takes sequences or images of many sizes should accept."""


def lint_step(run: Run) -> Iterator[Finding]:
    for loss in run.step.losses:
        yield from _check_broadcasting(run, loss)
        for diagnostic in (_check_logits(run, loss), _check_classes(run, loss), _check_label_range(run, loss)):
            if diagnostic:
                yield Finding(diagnostic)
    for component in run.batches.components:
        if component.values and component.values.flaw and _spoils_the_step(run, component):
            message = f"{run.label(component)} holds {component.values.flaw}, and the loss will not be finite"
            yield Finding(warning(Code.NON_FINITE_DATA, message, hint="drop such rows, or fill in the values"))


def _check_broadcasting(run: Run, loss: LossCall) -> Iterator[Finding]:
    """Find labels that broadcast against predictions.

    A custom loss may broadcast one side on purpose, as a loss over several quantiles does.
    """
    labels, predictions = run.output(loss.labels), run.output(loss.predictions)
    for node in run.nodes_of(loss.part):
        operands = run.root.operands(node)
        if Trait.ELEMENTWISE not in node.traits or len(operands) != 2:
            continue
        result = run.root.tensor((node.name, 0)).shape
        stretched = [_is_stretched(each.type.shape, result) for each in operands]
        if not any(stretched):
            continue
        sources = [_sources_among(run, loss, each, {labels, predictions}) for each in operands]
        if sources not in ([{labels}, {predictions}], [{predictions}, {labels}]):
            continue
        shapes = labels.type.shape, predictions.type.shape
        is_as_given = {each.type.shape for each in operands} == set(shapes)
        is_misaligned = all(stretched) or shapes[0].rank != shapes[1].rank
        if loss.part.is_built_in or (is_as_given and is_misaligned):
            message = (
                f"{loss.part} broadcasts {run.label_of(labels)} {shapes[0]} against {predictions_of(loss)} {shapes[1]} "
                f"to {result}, instead of pairing them one to one"
            )
            hint = label_remedy(*shapes, takes_classes=False)
            yield Finding(warning(Code.ACCIDENTAL_BROADCAST, message, hint=hint), node.definition)
            return


def _is_stretched(operand: Shape, result: Shape) -> bool:
    if operand.rank is None or result.rank is None:
        return False
    padded = [1] * (result.rank - operand.rank) + list(operand)
    return any(size == 1 and eq(wanted, 1) is False for size, wanted in zip(padded, result))


def _sources_among(run: Run, loss: LossCall, value: GraphValue, candidates: set[GraphValue]) -> set[GraphValue]:
    """The ``candidates`` whose numbers go into ``value``. A mask or a size that is taken from one does not count."""

    def passes(each: GraphValue) -> bool:
        is_inside = run.step.parts.get(each.port[0]) is loss.part
        return is_inside and each not in candidates and not _is_mask(each.type) and Trait.MEASURE not in each.traits

    return candidates.intersection(upstream([value], passes))


def _is_mask(tensor: TensorType) -> bool:
    return tensor.dtype is not None and tensor.dtype.kind == "bool"


def _check_logits(run: Run, loss: LossCall) -> Diagnostic | None:
    part, predictions = loss.part, run.output(loss.predictions)
    entropies = [node for node in run.nodes_of(part) if Trait.CROSS_ENTROPY in node.traits]
    takes_logits = part.from_logits or any(run.root.operands(node)[0] == predictions for node in entropies)
    if takes_logits and match(predictions, _PROBABILITIES):
        message = f"{part} takes logits, but {predictions_of(loss)} are probabilities"
        hint = "remove the last activation, or use a loss with from_logits=False"
        return warning(Code.LOSS_MISMATCH, message, hint=hint)
    if part.from_logits is False and loss.last_layer and loss.last_layer.is_linear:
        message = f"{part} takes probabilities, but {loss.last_layer} has no activation, and so gives logits"
        hint = "give the loss from_logits=True, or end the model with a softmax or a sigmoid"
        return warning(Code.LOSS_MISMATCH, message, hint=hint)
    return None


def _check_classes(run: Run, loss: LossCall) -> Diagnostic | None:
    """Find a categorical loss over one class. It normalizes the predictions, so the last activation does not matter."""
    shape = run.output(loss.predictions).type.shape
    if not loss.part.is_categorical or not shape.rank or shape[1:].size != 1:
        return None
    message = f"{loss.part} has a single class to choose from, in {predictions_of(loss)}"
    return warning(Code.SINGLE_CLASS, message, hint="use a binary loss, or give the last layer a unit for each class")


def _check_label_range(run: Run, loss: LossCall) -> Diagnostic | None:
    """A cross-entropy that has a label for each prediction takes them as probabilities."""
    labels, predictions = run.output(loss.labels), run.output(loss.predictions)
    is_sparse = labels.type.shape.size != predictions.type.shape.size or not isinstance(labels.type.shape.size, int)
    component = run.component_behind(labels, _CONVERSIONS)
    if loss.part.from_logits is None or is_sparse or not component or not (values := component.values):
        return None
    if values.least >= -_ROUNDING and values.greatest <= 1 + _ROUNDING:
        return None
    stray = values.greatest if values.greatest > 1 + _ROUNDING else values.least
    message = f"{run.label(component)} holds {stray:g}, but {loss.part} takes labels from 0 to 1"
    hint = "number two classes 0 and 1, and scale other targets; more classes need a unit each and a sparse loss"
    return warning(Code.LOSS_MISMATCH, message, hint=hint)


def _spoils_the_step(run: Run, component: Component) -> bool:
    """Whether the component's floats reach a variable, and the step does not look for those that are not finite."""
    spoilt = {run.input_node(component)}
    reaches_variable = False
    for node in run.context.inference.graph.in_order():
        if not any(source[0] in spoilt and _may_hold_floats(run.root.tensor(source)) for source in node.sources):
            continue
        if _looks_for_flaws(run, node):
            return False
        spoilt.add(node.name)
        reaches_variable = reaches_variable or Access.ASSIGN in node.traits or Access.ADJUST in node.traits
    return reaches_variable


def _may_hold_floats(tensor: TensorType) -> bool:
    return tensor.dtype is None or not (tensor.dtype.is_integer or tensor.dtype.kind in ("bool", "string"))


def _looks_for_flaws(run: Run, node: ResolvedNode) -> bool:
    """Whether a node tests for NaN or infinity.

    A loss-scaling optimizer's test does not count, since it would skip every such batch.
    """
    part = run.step.parts.get(node.name)
    if part and part.kind == "optimizer":
        return False
    for frame, each in nodes_under(run.root, [node]):
        is_comparison = Operator.EQUAL in each.traits or Operator.NOT_EQUAL in each.traits
        if Trait.FINITENESS_TEST in each.traits or (is_comparison and len(set(frame.operands(each))) == 1):
            return True
    return False


def unchecked_indices(run: Run) -> Iterator[str]:
    """Labels and ids in memory whose range is lost on the way to the node that they index."""
    for node in run.context.inference.graph.nodes.values():
        part, is_entropy = run.step.parts.get(node.name), Trait.CROSS_ENTROPY in node.traits
        may_index = is_entropy or Operator.GATHER in node.traits or Access.READ in node.traits
        if not part or part.kind == "optimizer" or not may_index or len(node.sources) < 2:
            continue
        table, indices = run.root.operands(node)[:2]
        handle = table.type.handle
        if not (indices.type.dtype and indices.type.dtype.is_integer) or (handle and handle.kind != "variable"):
            continue
        held = handle.parts[0] if handle and handle.parts else table.type
        low, high = range_of(indices.type)
        is_inside = ge(low.value, 0) is True and lt(high.value, held.shape[-1 if is_entropy else 0]) is True
        if not is_inside and not high.attained:
            sources = [each for each in run.components_upstream(indices) if each.values]
            yield from (f"whether {run.label(each)} is in range for {part}" for each in sources)


def check_uneven_axis(run: Run, component: Component, axis: int, declared: Shape | None) -> Diagnostic | None:
    """Warn of examples that differ along ``axis``, unless the model fixes that size and so expects them to agree."""
    size = run.root.tensor((run.input_node(component), 0)).shape[axis : axis + 1].symbols
    is_fixed = declared is not None and axis < (declared.rank or 0) and isinstance(declared[axis], int)
    conditions = [each.condition for each in all_constraints(run.context) if each.condition.symbols & size]
    samples = [dict.fromkeys(each.symbols, _USUAL_SIZE) for each in conditions]
    is_tied = any(each.substitute(sample) is False for each, sample in zip(conditions, samples))
    if is_fixed or is_tied or component.path[0] != 0:
        return None
    message = (
        f"the examples of {run.label(component)} each get their own size along axis {axis}, "
        "but batch() fails on examples that differ in shape"
    )
    return warning(Code.UNEVEN_BATCH, message, hint="use padded_batch(), or cut or resize them to one shape first")


def needs_a_batch_of_padding(finding: Finding, run: Run) -> bool:
    """Whether a `not-finite` finding needs a batch that is all padding.

    A Keras loss divides by the batch's count of unmasked steps, which is never 0 for real data.
    """
    instance, code = finding.instance, finding.diagnostic.code
    if code is not Code.NOT_FINITE or instance is None or Operator.DIVIDE not in instance.node.traits:
        return False
    part = run.step.parts.get(instance.outermost.node.name)
    return part is not None and part.kind == "loss" and part.is_built_in and instance.result.inputs[1].shape.rank == 0
