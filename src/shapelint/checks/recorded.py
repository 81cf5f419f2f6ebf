"""The shapes that were recorded in the graph, against the inferred ones.

TensorFlow's importer refuses a record that contradicts what *it* infers, which is less than we do. So a contradiction
is judged again by what the importer can see, and is an error only if it stands.
"""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.locating import folded
from shapelint.diagnostics import Code, Fault, Severity, counted, refusal
from shapelint.refiner import Inference, Step
from shapelint.refiner.binding import BoundOp
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Condition, Expr, Shape, TensorType, dtypes, known_value
from shapelint.types.shape import numbers_only

_ATTR = "_output_shapes"
_HINT = f"records go stale when a graph is edited: remove the '{_ATTR}' attrs, or renew them with `shapelint annotate`"
_MISJUDGED = frozenset([
    "AccumulateNV2", "ApproxTopK", "DebugNanCount", "DecodeWebP", "Eig", "ExtractVolumePatches", "FractionalAvgPool",
    "FractionalMaxPool", "MatrixDiagV2", "MatrixDiagV3", "QuantizedMaxPool", "RaggedTensorToVariant",
    "SelfAdjointEigV2", "SoftmaxCrossEntropyWithLogits", "Svd", "TensorListGather", "TensorListGetItem",
])  # fmt: skip


def check_recorded_shapes(subject: Subject) -> Iterator[Finding]:
    """Only top-level records count: TensorFlow does not hold a function's body to them."""
    inference = subject.inference
    records = {op: _record(op) for op in inference.library.bound.values() if _ATTR in op.stated}
    if not records or (inference.engine.trust_records and not _any_contradiction(inference, records)):
        return iter(())
    if inference.feeds:
        inference = Inference(inference.graph, inference.library.registry)
    return folded(_judge_as_importer(inference))


def _record(op: BoundOp) -> tuple[Shape, ...] | None:
    attr = op.stated.get(_ATTR)
    return attr.value if attr and attr.type in ("list(shape)", "list") else None


def _any_contradiction(inference: Inference, records: dict[BoundOp, tuple[Shape, ...] | None]) -> bool:
    outcomes = inference.main.outcomes
    pairs = {(step.op, outcomes[name].outputs) for name, step in inference.plan.steps.items()}
    return any(
        len(record) < len(outputs) or any(map(_contradicts, record, outputs))
        for op, outputs in pairs
        if (record := records.get(op)) is not None
    )


def _contradicts(recorded: Shape, tensor: TensorType) -> bool:
    """TensorFlow records ``[2]`` for some resources that are scalars when it runs, so none is compared."""
    return tensor.shape.merge(recorded) is None and tensor.dtype is not dtypes.RESOURCE


def _judge_as_importer(inference: Inference) -> Iterator[Finding]:
    """Go through the graph as the importer does: believing each record that it cannot refute."""
    seen: dict[str, tuple[TensorType, ...]] = {}
    stale: set[str] = set()  # nodes at or after a false record; the first of them is the one to report
    for name, outcome in inference.main.outcomes.items():
        if (step := inference.plan.steps.get(name)) is None:
            continue
        outputs, record = _as_importer_infers(step, seen, inference), _record(step.op)
        follows_stale = any(source in stale for source, _ in step.sources)
        fault = None
        if record is not None and step.op.outputs:
            if len(record) < len(outputs):
                has = counted(len(outputs), "output")
                message = f"attr '{_ATTR}' has {counted(len(record), 'shape')}, but {step.op.name} has {has}"
                fault = refusal(Code.RECORDED_SHAPE, message)
            elif not (fault := _contradiction(record, outputs)) and not (follows_stale or outcome.dead):
                fault = _contradiction(record, outcome.outputs)
                fault = fault and fault._replace(severity=Severity.NOTE)
            padded = (*record, *[UNKNOWN_SHAPE] * len(outputs))
            outputs = tuple(map(_believing, padded, outputs))
        if fault and not is_misjudged(step.op):
            yield Finding(fault._replace(hint=_HINT), step.node)
        if fault or follows_stale:
            stale.add(name)
        seen[name] = outputs


def is_misjudged(op: BoundOp) -> bool:
    """Whether TensorFlow's own static shapes for ``op`` can be wrong. Those are what it records and accepts."""
    is_odd_gather = op.name == "GatherV2" and op.attrs.get("batch_dims", 0) < 0
    return op.name in _MISJUDGED or op.name.startswith(("_MklQuantizedDepthwise", "_MklConcat")) or is_odd_gather


def _contradiction(record: tuple[Shape, ...], outputs: tuple[TensorType, ...]) -> Fault | None:
    for port, (recorded, tensor) in enumerate(zip(record, outputs)):
        if _contradicts(recorded, tensor):
            message = f"attr '{_ATTR}' records {recorded} for output {port}, but its shape is {tensor.shape}"
            return refusal(Code.RECORDED_SHAPE, message)
    return None


def _believing(recorded: Shape, tensor: TensorType) -> TensorType:
    """After a contradiction nothing is known, so that a fault is not reported again downstream."""
    merged = tensor.shape.merge(recorded)
    return TensorType(tensor.dtype) if merged is None else tensor._replace(shape=merged)


def _as_importer_infers(
    step: Step, seen: dict[str, tuple[TensorType, ...]], inference: Inference
) -> tuple[TensorType, ...]:
    """A node's outputs without symbols, and without a look into functions, resources or the next iteration."""
    outcome = inference.main.outcomes[step.name]
    if step.sources and outcome.inputs in step.memo:
        inputs = tuple(
            seen[source][port] if source in seen else TensorType(given.dtype)
            for (source, port), given in zip(step.sources, outcome.inputs)
        )
        outcome = step.memo.get(inputs) or inference.engine.infer(step, inputs, inference.plan)
    elif step.sources:
        return tuple(TensorType(tensor.dtype) for tensor in outcome.outputs)
    return tuple(map(without_symbols, outcome.outputs))


def without_symbols(tensor: TensorType) -> TensorType:
    shape = numbers_only(tensor.shape)
    value = tensor.value and known_value([UNKNOWN if isinstance(x, Expr | Condition) else x for x in tensor.value])
    return TensorType(tensor.dtype, shape, value, tensor.handle if tensor.dtype is dtypes.RESOURCE else None)
