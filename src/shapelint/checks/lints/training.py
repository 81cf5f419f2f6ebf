"""A model that was exported for inference while it was in training mode."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, warning
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import Frame, GraphValue, Inference, Port, Reach, ResolvedNode, guarded_nodes
from shapelint.registry import Access, Makes, Operator, Trait
from shapelint.rules.matching import behind, either, match, op, such_that
from shapelint.tracing.values import nodes_under, upstream

_UPDATES = (Access.ASSIGN, Access.ADJUST)
_ARITHMETIC = (Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY, Operator.CAST, Trait.RESHAPE)
GRADIENT_SCOPE = re.compile(r"(^|/)gradient(s|_tape)(_\d+)?/")
_HINT = "export it with training=False; if that is meant, as in Monte Carlo dropout, ignore this code"


def check_training_mode(context: CheckContext) -> Iterator[Finding]:
    program = context.inference.program
    may_drop = program.has(Trait.UNIFORM)
    may_update = program.has(*_UPDATES) and program.has(Operator.MEAN, Trait.BATCH_NORMALIZATION)
    if not (may_drop or may_update) or not (outputs := _inference_outputs(context)):
        return
    if may_drop:
        message = "dropout is applied on the way to an output, so the same request gets different answers"
        yield from _first(_dropouts(context.inference, outputs), message)
        message = "the input is augmented at random, so the same request gets different answers"
        yield from _first(_augmentations(context.inference, outputs), message)
    if may_update:
        message = "every request updates the statistics of a batch normalization, which then uses the request's own"
        yield from _first(_statistics_updates(context.inference, outputs), message)


def _first(nodes: Iterable[tuple[Frame, ResolvedNode]], message: str) -> Iterator[Finding]:
    """One wrong flag causes them all, so one is reported."""
    for frame, node in islice(nodes, 1):
        function = frame.specialization.graph.function_name
        yield Finding(warning(Code.TRAINING_MODE, message, hint=_HINT), node.definition, function)


def _inference_outputs(context: CheckContext) -> list[Port]:
    """What the serving signatures give, or else the results of a frozen graph. Training steps are left out."""
    inference = context.inference
    if signatures := read_signatures(context.model, context.options.signature):
        is_served = "serve" in context.model.tags
        ports = [entry.port for key, each in signatures.items() if "train" not in key for entry in each.outputs]
        ports = [port for port in ports if is_served and inference.has_tensor(port)]
    elif not inference.program.has(Makes.VARIABLE) and _has_inputs_and_weights(inference):
        ports = list(inference.settings.fetches) or inference.unused_tensors()
    else:
        return []
    training = _training_nodes(inference)
    return [port for port in ports if port[0] not in training and (context.needed is None or port[0] in context.needed)]


def _has_inputs_and_weights(inference: Inference) -> bool:
    nodes = inference.graph.nodes.values()
    everywhere = nodes_under(Frame(inference.main), nodes)
    constants = (frame.tensor((node.name, 0)) for frame, node in everywhere if Trait.CONSTANT in node.traits)
    has_weights = any((each.shape.rank or 0) >= 2 and each.dtype and each.dtype.kind == "float" for each in constants)
    return has_weights and any(Trait.INPUT in node.op.traits for node in nodes)


def _training_nodes(inference: Inference) -> set[str]:
    """The top-level nodes that compute gradients, or that come after one which does."""
    graphs = {graph for graph in inference.graphs() if any(map(GRADIENT_SCOPE.search, graph.nodes))}
    if not graphs:
        return set()
    calls = (each for each in inference.instances if any(call.callee.graph in graphs for call in each.result.calls))
    found = {each.outermost.node.name for each in calls}
    for node in inference.graph.in_order():
        producers = [*(name for name, _ in node.sources), *node.controls]
        if GRADIENT_SCOPE.search(node.name) or not found.isdisjoint(producers):
            found.add(node.name)
    return found


def _unconditional(inference: Inference) -> Callable[[GraphValue], bool]:
    """The test of whether every run computes a value."""
    root, guarded = Frame(inference.main), guarded_nodes(inference.main)

    def always_runs(value: GraphValue) -> bool:
        is_guarded = value.frame == root and value.port[0] in guarded
        return not is_guarded and not value.type.dead

    return always_runs


def _dropouts(inference: Inference, outputs: list[Port]) -> Iterator[tuple[Frame, ResolvedNode]]:
    always_runs = _unconditional(inference)
    for value in upstream(map(Frame(inference.main).value, outputs), always_runs):
        if value.node and always_runs(value) and match(value, _DROPOUT):
            yield value.frame, value.node


def _augmentations(inference: Inference, outputs: list[Port]) -> Iterator[tuple[Frame, ResolvedNode]]:
    from shapelint.checks.lints.augmentation import augmentations

    for value in augmentations(map(Frame(inference.main).value, outputs), _unconditional(inference)):
        if value.node and not match(value, _DROPOUT):
            yield value.frame, value.node


def _is_rate(value: GraphValue) -> bool:
    elements = value.type.value or ()
    return len(elements) == 1 and isinstance(elements[0], float) and 0 < elements[0] < 1


def _is_drawn(value: GraphValue) -> bool:
    return any(Trait.UNIFORM in term.traits for term in _terms(value))


def _terms(value: GraphValue) -> Iterator[GraphValue]:
    """What a value is computed from by arithmetic alone."""
    return upstream([value], lambda term: not term.traits.isdisjoint(_ARITHMETIC))


_DRAWN, _RATE = such_that(_is_drawn), such_that(_is_rate)
_MASKING = (Operator.GREATER_OR_EQUAL, Operator.GREATER, Operator.LESS, Operator.LESS_OR_EQUAL, Operator.ADD)
_RANDOM_MASK = behind([Operator.CAST, Operator.FLOOR], either(*(op(each, _DRAWN, _RATE) for each in _MASKING)))
"""``uniform >= rate``, or in TensorFlow 1 ``floor(keep + uniform)``, for a constant between 0 and 1."""
_SCALED = either(op(Operator.MULTIPLY), op(Operator.DIVIDE))
_DROPOUT = either(
    op(Operator.MULTIPLY, _RANDOM_MASK, _SCALED),
    op(Operator.SELECT, _RANDOM_MASK, _SCALED),
    op(Operator.SELECT, _RANDOM_MASK, such_that(lambda dropped: dropped.type.value == (0,)), _SCALED),
)
"""A scaled tensor, of which a random mask keeps some elements. A sampler draws without scaling."""


def _statistics_updates(inference: Inference, outputs: list[Port]) -> Iterator[tuple[Frame, ResolvedNode]]:
    running = inference.needed_by(name for name, _ in outputs) - guarded_nodes(inference.main)
    top_level = [node for name, node in inference.graph.nodes.items() if name in running]
    for frame, node in nodes_under(Frame(inference.main), top_level, Reach.LOOP):
        is_update = not node.traits.isdisjoint(_UPDATES) and not frame.specialization.results[node.name].dead
        if is_update and _is_moving_statistic(frame.value(node.sources[1])):
            yield frame, node


def _is_moving_statistic(new: GraphValue) -> bool:
    return new.type.shape.rank == 1 and any(map(_is_statistic, _terms(new)))


def _is_statistic(value: GraphValue) -> bool:
    return Operator.MEAN in value.traits or (Trait.BATCH_NORMALIZATION in value.traits and value.index > 0)
