"""A model's signatures against its graph."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import Finding, Subject, listed
from shapelint.diagnostics import Code, Fault, Severity, counted, refusal
from shapelint.graph import split_tensor_name
from shapelint.proto import wire
from shapelint.refiner import Inference
from shapelint.signatures import Entry, Signature, loading_nodes, read_signatures

_MUST_BE_FED = ("Placeholder", "PlaceholderV2")
_VARIABLE_COLLECTIONS = ("variables", "trainable_variables", "local_variables")


def check_signatures(subject: Subject) -> Iterator[Finding]:
    """TensorFlow.js takes only names from a signature, and feeds the placeholders that it leaves out by itself."""
    inference, is_binding = subject.inference, subject.model.format != "tfjs"
    if subject.options.outputs and subject.options.signature is None:  # those are wanted instead
        return
    for key, signature in read_signatures(subject.model, subject.options.signature).items():
        faults = [_entry_fault(entry, "input", inference, is_binding) for entry in signature.inputs]
        faults += [_entry_fault(entry, "output", inference, False) for entry in signature.outputs]
        is_misnamed = any(entry.port[0] not in inference.plan.steps for entry in signature.inputs)
        if is_binding and not is_misnamed:
            faults.append(_unfed(signature, inference))
        yield from (Finding(fault, key) for fault in faults if fault)


def check_loading_nodes(subject: Subject) -> Iterator[Finding]:
    if subject.model.format == "saved_model":
        for purpose, name in loading_nodes(subject.model).items():
            if name not in subject.inference.plan.steps:
                yield Finding(refusal(Code.MISSING_INPUT, f"the model's {purpose} '{name}' names no node", name))
        name = split_tensor_name(subject.model.meta.saver_def.filename_tensor_name)[0]
        if name and name not in subject.inference.plan.steps:
            yield Finding(refusal(Code.MISSING_INPUT, f"the saver's filename tensor '{name}' names no node", name))


def check_collections(subject: Subject) -> Iterator[Finding]:
    """Python looks up each member of a collection when it imports a MetaGraph."""
    steps, loading = subject.inference.plan.steps, loading_nodes(subject.model).values()
    reported = loading if subject.model.format == "saved_model" else ()
    for key, collection in sorted(subject.model.meta.collection_def.items()):
        members = list(collection.node_list.value)
        if key in _VARIABLE_COLLECTIONS:
            members += [name for encoded in collection.bytes_list.value for name in _names_of_variable(encoded)]
        nodes = [split_tensor_name(member)[0] for member in members]
        if missing := [name for name in nodes if name not in steps and name not in reported]:
            message = f"collection '{key}' lists {listed(missing)}, which the graph lacks"
            hint = "when nodes are removed or renamed, the MetaGraph's collections must follow"
            yield Finding(refusal(Code.MISSING_INPUT, message, missing[0])._replace(hint=hint))


def _names_of_variable(encoded: bytes) -> list[str]:
    """The first two fields of a ``VariableDef``, which name the variable's node and its initializer."""
    try:
        spans = [(start, stop) for number, _, _, start, stop in wire.fields(encoded, 0, len(encoded)) if number <= 2]
    except wire.WireError:
        return []
    return [encoded[start:stop].decode(errors="replace") for start, stop in spans if stop > start]


def _entry_fault(entry: Entry, side: str, inference: Inference, is_binding: bool) -> Fault | None:
    """A wrong input makes every call fail. A wrong output only misleads the client, so it is a warning."""
    node, port = entry.port
    what = f"{side} '{entry.label}'"
    if (step := inference.plan.steps.get(node)) is None:
        return Fault(Code.SIGNATURE_MISMATCH, f"{what} is '{entry.tensor}', which names no node", subject=node)
    outputs = inference.main.outcomes[node].outputs
    if not 0 <= port < len(outputs):
        if step.op.outputs is None or (side == "output" and entry.tensor.lstrip("^") == node):  # a node to run
            return None
        message = f"{what} is '{entry.tensor}', but {step.op.name} has {counted(len(outputs), 'output')}"
        return Fault(Code.SIGNATURE_MISMATCH, message)
    tensor = outputs[port]
    if entry.dtype and tensor.dtype and entry.dtype.base is not tensor.dtype.base:
        declared, actual, fails = str(entry.dtype), str(tensor.dtype), is_binding
    elif tensor.shape.merge(entry.shape) is None and not _is_reshaped(entry, inference):
        declared, actual, fails = str(entry.shape), str(tensor.shape), is_binding and not step.sources
    else:
        return None
    message = f"{what} is declared {declared}, but '{entry.tensor}' is {actual}"
    return Fault(Code.SIGNATURE_MISMATCH, message, Severity.ERROR if fails else Severity.WARNING)


def _is_reshaped(entry: Entry, inference: Inference) -> bool:
    """Whether the shapes that the user gave may be why the signature's does not hold."""
    given = [(feed.node, feed.port) for feed in inference.feeds if feed.shape.rank is not None]
    return not inference.engine.trust_records or entry.port in given


def _unfed(signature: Signature, inference: Inference) -> Fault | None:
    steps = inference.plan.steps
    fed = {entry.port for entry in signature.inputs}
    needed = inference.needed_by([entry.port[0] for entry in signature.outputs if entry.port not in fed], fed)
    unfed = sorted(name for name in needed if steps[name].op.name in _MUST_BE_FED and (name, 0) not in fed)
    if not unfed:
        return None
    may_be_skipped = all(steps[name].controls for name in unfed)  # as one that was made inside a branch is
    idle = [entry.tensor for entry in signature.inputs if entry.port[0] not in needed]
    return Fault(
        Code.UNFED_INPUT,
        f"the outputs need the placeholder{'s' * (len(unfed) > 1)} {listed(unfed)}, which the signature does not feed",
        Severity.WARNING if may_be_skipped else Severity.ERROR,
        hint=f"it feeds {listed(idle)}, which no output needs" if idle else "",
    )
