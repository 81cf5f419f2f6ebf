"""The shapes that were recorded in the graph, against the inferred ones.

TensorFlow's importer refuses a record that contradicts what *it* infers, which is less than we do. So a contradiction
is judged again by what the importer can see, and is an error only if it stands. Any other record it believes, and
``Session.run`` then holds each feed against it.
"""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import group_duplicates
from shapelint.diagnostics import (
    Code,
    import_error,
    note,
    pluralize,
    run_error,
    warning,
)
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import ImporterView, Inference, Port, ResolvedNode, Settings, is_misjudged
from shapelint.registry import Trait
from shapelint.types import UNKNOWN_SHAPE, Shape, TensorType, dtypes

_ATTR = "_output_shapes"
_HINT = f"records go stale when a graph is edited: remove the '{_ATTR}' attrs, or renew them with `shapelint annotate`"


def check_recorded_shapes(context: CheckContext) -> Iterator[Finding]:
    """Only top-level records count: TensorFlow does not hold a function's body to them."""
    inference = context.inference
    if not any(_ATTR in op.stated for op in inference.program.bound_ops):
        return iter(())
    if inference.trusts_records and not _any_contradiction(inference):
        return iter(())
    return group_duplicates(_stale_records(inference.with_settings(Settings()) if inference.feeds else inference))


def _any_contradiction(inference: Inference) -> bool:
    results = inference.main.results
    distinct = {(node.op, id(results[name])): node for name, node in inference.graph.nodes.items()}
    return any(_contradiction(node, results[node.name].outputs) for node in distinct.values())


def _stale_records(inference: Inference) -> Iterator[Finding]:
    importer = ImporterView(inference)
    stale: set[str] = set()  # nodes at or after a false record; the first of them is the one to report
    for node in inference.graph.in_order():
        result = inference.main.results[node.name]
        follows_stale = any(source in stale for source, _ in node.sources)
        diagnostic = None
        if message := _contradiction(node, importer.results[node.name].outputs):
            diagnostic = import_error(Code.RECORDED_SHAPE, message, hint=_HINT)
        elif not (follows_stale or result.dead) and (message := _contradiction(node, result.outputs)):
            diagnostic = note(Code.RECORDED_SHAPE, message, hint=_HINT)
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
        return f"attr '{_ATTR}' has {pluralize(len(record), 'shape')}, but {node.op.name} has {has}"
    for port, (recorded, tensor) in enumerate(zip(record, outputs)):
        if _contradicts(recorded, tensor):
            return f"attr '{_ATTR}' records {recorded} for output {port}, but its shape is {tensor.shape}"
    return None


def _contradicts(recorded: Shape, tensor: TensorType) -> bool:
    """TensorFlow records ``[2]`` for some resources that are scalars when it runs, so none is compared."""
    return tensor.shape.merge(recorded) is None and tensor.dtype is not dtypes.RESOURCE


def feed_limit(inference: Inference, port: Port) -> Shape:
    """What a tensor's record lets a session feed to it. No record counts once the user overrides a declaration."""
    return _record_of(inference, port) if inference.trusts_records else UNKNOWN_SHAPE


def _record_of(inference: Inference, port: Port) -> Shape:
    name, index = port
    record = inference.graph.nodes[name].op.recorded_shapes or ()
    if index >= len(record) or not inference.has_tensor(port) or inference.main.tensor(port).dtype is dtypes.RESOURCE:
        return UNKNOWN_SHAPE
    return record[index]


def check_recorded_inputs(context: CheckContext) -> Iterator[Finding]:
    """A record that is narrower than its placeholder's declaration, or than the request that the user describes."""
    inference = context.inference
    if not any(_ATTR in op.stated for op in inference.program.bound_ops):
        return
    refused = dict(_refused_requests(context))
    yield from refused.values()
    entries = [entry for signature in read_signatures(context.model).values() for entry in signature.inputs]
    for name, node in inference.graph.nodes.items():
        if Trait.INPUT not in node.op.traits or name in refused:
            continue
        if context.needed is not None and name not in context.needed:
            continue
        declared, recorded = node.op.attrs.get("shape"), _record_of(inference, (name, 0))
        if not isinstance(declared, Shape) or not _narrows(recorded, declared):
            continue
        promises = [declared.merge(entry.shape) for entry in entries if entry.port == (name, 0)]
        if promises and all(each is not None and each.merge(recorded) == each for each in promises):  # clients know
            continue
        message = f"attr 'shape' is {declared}, but '{_ATTR}' records {recorded}, and Session.run refuses other feeds"
        yield Finding(warning(Code.RECORDED_SHAPE, message, hint=_HINT), node.definition)


def _refused_requests(context: CheckContext) -> Iterator[tuple[str, Finding]]:
    """Only Python's session looks at the record. A request that the declaration refuses has its error already."""
    inference = context.inference
    for feed in inference.feeds if context.options.runtime != "serving" else ():
        port = feed.node, feed.port
        if not feed.is_request or not inference.has_tensor(port):
            continue
        recorded = feed_limit(inference, port)
        if feed.shape.merge(recorded) is None and inference.main.tensor(port).shape.merge(recorded) is None:
            message = f"'{feed.label or feed.tensor}' is fed {feed.shape}, but attr '{_ATTR}' records {recorded}"
            diagnostic = run_error(Code.RECORDED_SHAPE, message, hint=_HINT)
            yield feed.node, Finding(diagnostic, inference.graph.nodes[feed.node].definition)


def _narrows(recorded: Shape, declared: Shape) -> bool:
    return declared.merge(recorded) not in (None, declared)
