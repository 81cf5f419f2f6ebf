"""A model that was exported for inference while it was in training mode."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, warning
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import Inference, Port, Reach, guarded_nodes
from shapelint.registry import Trait
from shapelint.tracing.origins import Tracer
from shapelint.tracing.values import Value, upstream

_UNIFORM = frozenset(["RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2"])
_VARIABLES = frozenset(["Variable", "VariableV2", "VarHandleOp", "ReadVariableOp"])
_UPDATES = frozenset(["Assign", "AssignSub", "AssignVariableOp", "AssignSubVariableOp"])
_FUSED_NORMS = frozenset(["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"])
_STATISTICS = _FUSED_NORMS | {"Mean"}
_ARITHMETIC = frozenset(["Add", "AddV2", "Cast", "Identity", "Mul", "Reshape", "Squeeze", "Sub"])
_GRADIENT_SCOPE = re.compile(r"(^|/)gradient(s|_tape)(_\d+)?/")
_HINT = "export it with training=False; if that is meant, as in Monte Carlo dropout, ignore this code"


def check_training_mode(context: CheckContext) -> Iterator[Finding]:
    ops = {op.name for op in context.inference.program.bound_ops}
    may_drop = not ops.isdisjoint(_UNIFORM)
    may_update = not ops.isdisjoint(_UPDATES) and not ops.isdisjoint(_STATISTICS)
    if not (may_drop or may_update) or not (outputs := _inference_outputs(context, ops)):
        return
    tracer = Tracer(context.inference)
    if may_drop:
        message = "dropout is applied on the way to an output, so the same request gets different answers"
        yield from _first(_dropouts(context.inference, tracer, outputs), message)
    if may_update:
        message = "every request updates the statistics of a batch normalization, which then uses the request's own"
        yield from _first(_statistics_updates(context.inference, tracer, outputs), message)


def _first(values: Iterable[Value], message: str) -> Iterator[Finding]:
    """One wrong flag causes them all, so one is reported."""
    for value in values:
        assert value.node is not None
        function = value.frame.specialization.graph.function_name
        yield Finding(warning(Code.TRAINING_MODE, message, hint=_HINT), value.node.definition, function)
        return


def _inference_outputs(context: CheckContext, ops: set[str]) -> list[Port]:
    """What the serving signatures give, or else the results of a frozen graph. Training steps are left out."""
    inference = context.inference
    if signatures := read_signatures(context.model, context.options.signature):
        is_served = "serve" in context.model.tags
        ports = [entry.port for key, each in signatures.items() if "train" not in key for entry in each.outputs]
        ports = [port for port in ports if is_served and inference.has_tensor(port)]
    elif ops.isdisjoint(_VARIABLES) and _has_inputs_and_weights(inference):
        ports = list(inference.settings.fetches) or inference.unused_tensors()
    else:
        return []
    training = _training_nodes(inference)
    return [port for port in ports if port[0] not in training and (context.needed is None or port[0] in context.needed)]


def _has_inputs_and_weights(inference: Inference) -> bool:
    nodes, results = inference.graph.nodes.values(), inference.main.results
    constants = (results[node.name].outputs[0] for node in nodes if node.op.name == "Const")
    has_weights = any((each.shape.rank or 0) >= 2 and each.dtype and each.dtype.kind == "float" for each in constants)
    return has_weights and any(Trait.INPUT in node.op.traits for node in nodes)


def _training_nodes(inference: Inference) -> set[str]:
    """The top-level nodes that compute gradients, or that come after one which does."""
    graphs = {graph for graph in inference.graphs() if any(map(_GRADIENT_SCOPE.search, graph.nodes))}
    if not graphs:
        return set()
    calls = (each for each in inference.instances if any(call.callee.graph in graphs for call in each.result.calls))
    found = {each.outermost.node.name for each in calls}
    for node in inference.graph.in_order():
        producers = [*(name for name, _ in node.sources), *node.controls]
        if _GRADIENT_SCOPE.search(node.name) or not found.isdisjoint(producers):
            found.add(node.name)
    return found


def _dropouts(inference: Inference, tracer: Tracer, outputs: list[Port]) -> Iterator[Value]:
    root, guarded = tracer.root(inference.main), guarded_nodes(inference.main)

    def always_runs(value: Value) -> bool:
        is_guarded = value.frame is root and value.port[0] in guarded
        return not is_guarded and not value.type.dead

    def is_computed(value: Value) -> bool:
        return always_runs(value) and not (value.frame is root and value.port in inference.fed)

    on_the_way = upstream([Value(root, port) for port in outputs], is_computed)
    return (value for value in on_the_way if is_computed(value) and _is_dropout(value))


def _is_dropout(value: Value) -> bool:
    """A scaled tensor, of which a random mask keeps some elements. A sampler draws without scaling."""
    if value.op not in ("Mul", "Select", "SelectV2"):
        return False
    first, second = (operand.original() for operand in value.operands()[:2])
    pairs = ((first, second), (second, first))
    return any(_is_random_mask(mask) and kept.op in ("Mul", "RealDiv", "Div") for mask, kept in pairs)


def _is_random_mask(mask: Value) -> bool:
    """``uniform >= rate``, or in TensorFlow 1 ``floor(keep + uniform)``, for a constant between 0 and 1."""
    if mask.op in ("Cast", "Floor"):
        mask = mask.operands()[0].original()
    if mask.op not in ("GreaterEqual", "Less", "Add", "AddV2"):
        return False
    rates = [element for operand in mask.operands() for element in operand.type.value or ()]
    if len(rates) != 1 or not isinstance(rates[0], float) or not 0 < rates[0] < 1:
        return False
    drawn = upstream(mask.operands(), lambda value: value.op in _ARITHMETIC)
    return any(value.op in _UNIFORM for value in drawn)


def _statistics_updates(inference: Inference, tracer: Tracer, outputs: list[Port]) -> Iterator[Value]:
    """An update has no output, so the value that stands for it is only good for naming its node."""
    running = inference.needed_by(name for name, _ in outputs)
    root = tracer.root(inference.main)
    frames = {inference.main: root}
    for instance in inference.instances:
        if instance.reach < Reach.MAYBE and instance.outermost.specialization is inference.main:
            calls = instance.result.calls if instance.outermost.node.name in running else ()
            for call in (call for call in calls if call.reach < Reach.MAYBE and call.callee.results):
                frames.setdefault(call.callee, tracer.frame(instance).enter(instance.node, call.callee))
    skipped = guarded_nodes(inference.main)
    for body, frame in frames.items():
        for node in body.graph.nodes.values():
            if node.op.name not in _UPDATES or body.results[node.name].dead or len(node.sources) != 2:
                continue
            if frame is root and (node.name not in running or node.name in skipped):
                continue
            if _is_moving_statistic(Value(frame, node.sources[1])):
                yield Value(frame, (node.name, 0))


def _is_moving_statistic(new: Value) -> bool:
    if new.type.shape.rank != 1:
        return False
    terms = upstream([new], lambda value: value.op in _ARITHMETIC)
    return any(term.op == "Mean" or (term.op in _FUSED_NORMS and term.port[1] > 0) for term in terms)
