"""The shapes that were recorded for the inputs. The importer believes them, and ``Session.run`` holds feeds to them."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import (
    Code,
    run_error,
    warning,
)
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import Inference, Port
from shapelint.registry import Trait
from shapelint.types import UNKNOWN_SHAPE, Shape, dtypes

RECORD = "_output_shapes"
STALE_HINT = (
    f"records go stale when a graph is edited: remove the '{RECORD}' attrs, or renew them with `shapelint annotate`"
)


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
    if not any(RECORD in op.stated for op in inference.program.bound_ops):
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
        message = f"attr 'shape' is {declared}, but '{RECORD}' records {recorded}, and Session.run refuses other feeds"
        yield Finding(warning(Code.RECORDED_SHAPE, message, hint=STALE_HINT), node.definition)


def _refused_requests(context: CheckContext) -> Iterator[tuple[str, Finding]]:
    """Only Python's session looks at the record. A request that the declaration refuses has its error already."""
    inference = context.inference
    for feed in inference.feeds if context.target.loader.is_python else ():
        port = feed.node, feed.port
        if not feed.is_request or not inference.has_tensor(port):
            continue
        recorded = feed_limit(inference, port)
        if feed.shape.merge(recorded) is None and inference.main.tensor(port).shape.merge(recorded) is None:
            message = f"'{feed.label or feed.tensor}' is fed {feed.shape}, but attr '{RECORD}' records {recorded}"
            diagnostic = run_error(Code.RECORDED_SHAPE, message, hint=STALE_HINT)
            yield feed.node, Finding(diagnostic, inference.graph.nodes[feed.node].definition)


def _narrows(recorded: Shape, declared: Shape) -> bool:
    return declared.merge(recorded) not in (None, declared)
