"""The shapes that were recorded in the graph, against the inferred ones.

TensorFlow's importer refuses a record that contradicts its own inference, which is weaker than shapelint's. So each
contradiction is checked again with what the importer knows, and is an error only if the importer would see it.
"""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext, Finding
from shapelint.checks.locating import group_duplicates
from shapelint.checks.recorded import RECORD, STALE_HINT
from shapelint.diagnostics import Code, import_error, note, pluralize
from shapelint.refiner import Inference, ResolvedNode, Settings
from shapelint.types import Shape, TensorType, dtypes


def check_recorded_shapes(context: CheckContext) -> Iterator[Finding]:
    """Only top-level records are checked, since TensorFlow ignores those in functions."""
    inference = context.inference
    if not any(RECORD in op.stated for op in inference.program.bound_ops):
        return iter(())
    if inference.trusts_records and not _any_contradiction(inference):
        return iter(())
    return group_duplicates(_stale_records(inference.with_settings(Settings()) if inference.feeds else inference))


def _any_contradiction(inference: Inference) -> bool:
    results = inference.main.results
    distinct = {(node.op, id(results[name])): node for name, node in inference.graph.nodes.items()}
    return any(_contradiction(node, results[node.name].outputs) for node in distinct.values())


def _stale_records(inference: Inference) -> Iterator[Finding]:
    from shapelint.targets.tensorflow.importer import Importer, is_misjudged

    importer = Importer(inference)
    stale: set[str] = set()  # nodes at or after a false record; the first of them is the one to report
    for node in inference.graph.in_order():
        result = inference.main.results[node.name]
        follows_stale = any(source in stale for source, _ in node.sources)
        diagnostic = None
        if message := _contradiction(node, importer.results[node.name].outputs):
            diagnostic = import_error(Code.RECORDED_SHAPE, message, hint=STALE_HINT)
        elif not (follows_stale or result.dead) and (message := _contradiction(node, result.outputs)):
            diagnostic = note(Code.RECORDED_SHAPE, message, hint=STALE_HINT)
        if diagnostic and not is_misjudged(node.op):
            yield Finding(diagnostic, node.definition)
        if diagnostic or follows_stale:
            stale.add(node.name)


def _contradiction(node: ResolvedNode, outputs: tuple[TensorType, ...]) -> str | None:
    """How a node's record contradicts these outputs, if it does."""
    record = node.op.recorded_shapes
    if record is None or node.op.outputs is None:
        return None
    if len(record) < len(outputs):
        has = pluralize(len(outputs), "output")
        return f"attr '{RECORD}' has {pluralize(len(record), 'shape')}, but {node.op.name} has {has}"
    for port, (recorded, tensor) in enumerate(zip(record, outputs)):
        if _contradicts(recorded, tensor):
            return f"attr '{RECORD}' records {recorded} for output {port}, but its shape is {tensor.shape}"
    return None


def _contradicts(recorded: Shape, tensor: TensorType) -> bool:
    """TensorFlow records ``[2]`` for some resources that are scalars when it runs, so none is compared."""
    return tensor.shape.merge(recorded) is None and tensor.dtype is not dtypes.RESOURCE
