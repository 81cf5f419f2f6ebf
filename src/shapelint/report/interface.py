"""What goes into a graph and what comes out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import frozen

from shapelint.checks import Subject
from shapelint.diagnostics.plain import plain_type
from shapelint.graph import split_tensor_name
from shapelint.refiner import Step
from shapelint.refiner.plan import Port
from shapelint.signatures import Entry, read_signatures
from shapelint.types import TensorType

_INPUT_OPS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault", "_Arg", "_DeviceArg")
_RESULT_OPS = ("_Retval", "_DeviceRetval")


@frozen
class Signature:
    """The inferred types of what a SavedModel's signature takes and gives, by the names that clients use."""

    inputs: Mapping[str, TensorType]
    outputs: Mapping[str, TensorType]

    def to_dict(self) -> dict[str, Any]:
        return {"inputs": plain_types(self.inputs), "outputs": plain_types(self.outputs)}


def plain_types(tensors: Mapping[str, TensorType]) -> dict[str, Any]:
    return {name: plain_type(tensor) for name, tensor in tensors.items()}


def needed_steps(subject: Subject) -> Iterable[Step]:
    steps = subject.inference.plan.steps.values()
    return steps if subject.needed is None else [step for step in steps if step.name in subject.needed]


def signatures(subject: Subject) -> dict[str, Signature]:
    def inferred(entries: list[Entry]) -> dict[str, TensorType]:
        return {entry.label: _type_at(subject, entry.port) or TensorType() for entry in entries}

    declared = read_signatures(subject.model, subject.options.signature)
    return {key: Signature(inferred(each.inputs), inferred(each.outputs)) for key, each in declared.items()}


def graph_inputs(subject: Subject) -> dict[str, TensorType]:
    """What the signatures feed, or without any, the placeholders; and what the user feeds."""
    declared = read_signatures(subject.model, subject.options.signature).values()
    ports = [entry.port for signature in declared for entry in signature.inputs]
    if not declared:
        ports = [(step.name, 0) for step in needed_steps(subject) if step.op.name in _INPUT_OPS]
    return _types_at(subject, [*ports, *((feed.node, feed.port) for feed in subject.inference.feeds)])


def graph_outputs(subject: Subject) -> dict[str, TensorType]:
    """What the user asked for; else what the signatures give; else the results of the nodes that nothing uses."""
    if subject.options.outputs:
        return _types_at(subject, map(split_tensor_name, subject.options.outputs))
    declared = read_signatures(subject.model, subject.options.signature).values()
    if promised := _types_at(subject, [entry.port for signature in declared for entry in signature.outputs]):
        return promised
    steps = needed_steps(subject)
    used = {name for step in steps for name, _ in step.sources}.union(*(step.controls for step in steps))
    outcomes = subject.inference.main.outcomes
    ports: list[Port] = []
    for step in steps:
        if step.op.name in _RESULT_OPS:
            ports += step.sources
        elif step.name not in used and step.sources:
            ports += [(step.name, port) for port in range(len(outcomes[step.name].outputs))]
    return _types_at(subject, ports)


def _type_at(subject: Subject, port: Port) -> TensorType | None:
    """A faulty signature may name a tensor that is not there."""
    node, index = port
    outputs = subject.inference.main.outcomes[node].outputs if node in subject.inference.plan.steps else ()
    return outputs[index] if 0 <= index < len(outputs) else None


def _types_at(subject: Subject, ports: Iterable[Port]) -> dict[str, TensorType]:
    needed = [port for port in ports if subject.needed is None or port[0] in subject.needed]
    return {f"{node}:{index}": tensor for node, index in needed if (tensor := _type_at(subject, (node, index)))}
