"""A model's signatures against its graph."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.unfed import unfed_placeholders
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    format_list,
    import_error,
    pluralize,
    run_error,
    warning,
)
from shapelint.graph import split_tensor_name
from shapelint.graph.signatures import Entry, loading_nodes, names_of_variable, read_signatures
from shapelint.refiner import Inference

_VARIABLE_COLLECTIONS = ("variables", "trainable_variables", "local_variables")


def check_signatures(context: CheckContext) -> Iterator[Finding]:
    inference, is_binding = context.inference, context.target.loader.binds_signatures
    if context.options.outputs and context.options.signature is None:  # those are wanted instead
        return
    signatures = read_signatures(context.model, context.options.signature)
    for key, signature in signatures.items():
        diagnostics = [_entry_mismatch(entry, "input", inference, is_binding) for entry in signature.inputs]
        diagnostics += [_entry_mismatch(entry, "output", inference, False) for entry in signature.outputs]
        yield from (Finding(diagnostic, key) for diagnostic in diagnostics if diagnostic)
    if is_binding:
        well_named = {
            key: signature
            for key, signature in signatures.items()
            if all(entry.port[0] in inference.graph.nodes for entry in signature.inputs)
        }
        yield from unfed_placeholders(inference.graph, well_named)


def check_collections(context: CheckContext) -> Iterator[Finding]:
    """Python looks up each member of a collection when it imports a MetaGraph."""
    nodes, loading = context.inference.graph.nodes, loading_nodes(context.model).values()
    reported = loading if context.model.format == "saved_model" else ()
    for key, collection in sorted(context.model.meta.collection_def.items()):
        members = list(collection.node_list.value)
        if key in _VARIABLE_COLLECTIONS:
            members += [name for encoded in collection.bytes_list.value for name in names_of_variable(encoded)]
        names = [split_tensor_name(member)[0] for member in members]
        if missing := [name for name in names if name not in nodes and name not in reported]:
            message = f"collection '{key}' lists {format_list(missing)}, which the graph lacks"
            hint = "when nodes are removed or renamed, the MetaGraph's collections must follow"
            yield Finding(import_error(Code.MISSING_INPUT, message, subject=missing[0], hint=hint))


def _entry_mismatch(entry: Entry, side: str, inference: Inference, is_binding: bool) -> Diagnostic | None:
    """A wrong input makes every call fail. A wrong output only misleads the client, so it is a warning."""
    name, port = entry.port
    what = f"{side} '{entry.label}'"
    if (node := inference.graph.nodes.get(name)) is None:
        return run_error(Code.SIGNATURE_MISMATCH, f"{what} is '{entry.tensor}', which names no node", subject=name)
    outputs = inference.main.results[name].outputs
    if not 0 <= port < len(outputs):
        if node.op.outputs is None or (side == "output" and entry.tensor.lstrip("^") == name):  # a node to run
            return None
        message = f"{what} is '{entry.tensor}', but {node.op.name} has {pluralize(len(outputs), 'output')}"
        return run_error(Code.SIGNATURE_MISMATCH, message)
    tensor = outputs[port]
    if entry.dtype and tensor.dtype and entry.dtype.base is not tensor.dtype.base:
        declared, actual, fails = str(entry.dtype), str(tensor.dtype), is_binding
    elif tensor.shape.merge(entry.shape) is None and not _is_reshaped(entry, inference):
        declared, actual, fails = str(entry.shape), str(tensor.shape), is_binding and not node.sources
    else:
        return None
    message = f"{what} is declared {declared}, but '{entry.tensor}' is {actual}"
    return (run_error if fails else warning)(Code.SIGNATURE_MISMATCH, message)


def _is_reshaped(entry: Entry, inference: Inference) -> bool:
    """Whether the shapes that the user gave may be why the signature's does not hold."""
    given = [(feed.node, feed.port) for feed in inference.feeds if feed.shape.rank is not None]
    return not inference.trusts_records or entry.port in given
