"""What TensorFlow's importer refuses although it does not stand in the way of inference."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from shapelint.checks.finding import Finding, Subject, listed
from shapelint.checks.locating import all_nodes, as_loaded, folded, nodes_with, steps_in_use
from shapelint.diagnostics import Code, Fault, Severity, refusal
from shapelint.graph import Function, FunctionRef, Versions, decode_attrs
from shapelint.graph.devices import parse_device
from shapelint.refiner.binding import BoundOp
from shapelint.registry import catalogue

_NAME = r"[A-Za-z0-9.][A-Za-z0-9_./-]*"
_NAME_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./-"
_VALID_NAME = rf"{_NAME}(?:>{_NAME})*"
_RUNTIME_NAME = r"[\w.][\w./>:-]*"
"""TensorFlow's runtime gives such names to the nodes that it adds, and they show in the graphs that it dumps."""
_COLOCATION = "loc:@"


def check_names(subject: Subject) -> Iterator[Finding]:
    graph = subject.model.graph
    if _are_plain([node.name for node in all_nodes(graph)]):
        return
    dumped = []
    for function, step in steps_in_use(subject):
        name = step.name
        if re.fullmatch(_VALID_NAME, re.sub("^_", "x", name) if function else name):
            continue
        if re.fullmatch(_RUNTIME_NAME, name, re.ASCII) and (name[0] == "_" or ":" in name):
            dumped.append((step.node, function))
        else:
            hint = "a name starts with a letter, a digit or '.', and goes on with those, '_', '-' and '/'"
            fault = refusal(Code.INVALID_NAME, f"{name!r} is not a valid name for a node")
            yield Finding(fault._replace(hint=hint), step.node, function)
    if dumped:
        names = listed([node.name for node, _ in dumped], 2)
        message = f"only TensorFlow's runtime may use names like {names}, so this graph cannot be imported"
        hint = "that is to be expected of a graph that the runtime dumped; otherwise, rename the nodes"
        yield Finding(Fault(Code.INVALID_NAME, message, Severity.WARNING, at_load=True, hint=hint), *dumped[0])


def _are_plain(names: list[str]) -> bool:
    """Whether all of ``names`` are valid and of the usual kind, found without a look at each."""
    text = "\n".join(["", *names, ""])
    others = text.encode(errors="replace").translate(None, _NAME_CHARACTERS)
    return len(others) == len(names) + 1 and not re.search(r"\n[^A-Za-z0-9.]", text)


def check_colocation(subject: Subject) -> Iterator[Finding]:
    """In a function's body, TensorFlow lets a colocation with no node pass."""
    steps = subject.inference.plan.steps
    faults: dict[BoundOp, list[Fault]] = {}
    for op in subject.inference.library.bound.values():
        for group in op.extra("_class", "list(string)") or ():
            if group.startswith(_COLOCATION) and (name := group.removeprefix(_COLOCATION)) not in steps:
                message = f"attr '_class' colocates the node with '{name}', which names no node"
                faults.setdefault(op, []).append(refusal(Code.INVALID_COLOCATION, message, name))
    return folded(nodes_with(faults, ((None, step) for step in steps.values())))


def check_device_strings(subject: Subject) -> Iterator[Finding]:
    devices = {node.device for node in all_nodes(subject.model.graph)}
    hint = "a device is written like '/device:GPU:0' or '/job:worker/replica:0/task:1/device:CPU:0'"
    faults = {
        device: Fault(Code.INVALID_DEVICE, f"{device!r} is not a valid device", at_load=True, hint=hint)
        for device in devices
        if parse_device(device) is None
    }
    steps = steps_in_use(subject) if faults else ()
    return folded(Finding(fault, step.node, name) for name, step in steps if (fault := faults.get(step.node.device)))


def check_versions(subject: Subject) -> Iterator[Finding]:
    versions, release = subject.model.graph.versions, subject.options.release
    consumer = release.graph_def_version if release else catalogue.GRAPH_DEF_VERSION
    reader = release or "the newest known TensorFlow"
    if versions.producer < 0:
        yield Finding(refusal(Code.GRAPH_VERSION, f"the producer version {versions.producer} is negative", "producer"))
    if not admits(versions, consumer):
        needs = f"{versions.min_consumer} or later" if consumer < versions.min_consumer else f"other than {consumer}"
        message = f"the graph needs a GraphDef version {needs}, and {reader} has version {consumer}"
        yield Finding(refusal(Code.GRAPH_VERSION, message, "consumer"))


def admits(versions: Versions, consumer: int) -> bool:
    """Whether a TensorFlow whose GraphDef version is ``consumer`` may read a graph."""
    return consumer >= versions.min_consumer and consumer not in versions.bad_consumers


def check_library(subject: Subject) -> Iterator[Finding]:
    """Functions whose names are taken."""
    first: dict[str, Function] = {}
    for function in subject.model.graph.functions:
        name = function.name
        if name in catalogue.lines():
            yield Finding(refusal(Code.DUPLICATE_NAME, f"function '{name}' has the name of an op"), None, name)
        elif first.setdefault(name, function) is not function and _content(first[name]) != _content(function):
            yield Finding(refusal(Code.DUPLICATE_NAME, f"two different functions are called '{name}'"), None, name)


def check_argument_names(subject: Subject) -> Iterator[Finding]:
    """A function's arguments and its nodes share one space of names."""
    found = []
    for plan in subject.inference.library.function_plans():
        assert plan.function is not None
        for name, count in Counter(arg.name for arg in plan.function.signature.input_arg).items():
            if (step := plan.steps.get(name)) or count > 1:
                fault = refusal(Code.DUPLICATE_NAME, f"an argument is already called '{name}'")
                found.append(Finding(fault, step.node if step else None, plan.function_name))
    return as_loaded(subject, found)


def _content(function: Function) -> object:
    """What TensorFlow compares of two functions. The order of nodes, attrs and control inputs does not matter."""

    def attrs(encoded: tuple[bytes, ...]) -> object:
        return {name: getattr(attr.value, "proto", attr.value) for name, attr in decode_attrs(encoded).items()}

    nodes = {
        node.name: (
            node.op, node.device, attrs(node.encoded_attrs), set(node.inputs),
            [name for name in node.inputs if not name.startswith("^")],
        )
        for node in function.nodes
    }  # fmt: skip
    return function.signature, nodes, function.returns, function.control_returns, attrs(function.encoded_attrs)


def check_function_attrs(subject: Subject) -> Iterator[Finding]:
    """Functions that a kernel looks up when it is made, whether or not it comes to call them."""
    library = subject.inference.library
    faults: dict[BoundOp, list[Fault]] = {}
    op_defs = {op.name: op.op_def for op in library.bound.values() if op.name not in subject.borrowed_ops}
    declared = {name: [a for a in op_def.attrs if "func" in a.type] for name, op_def in op_defs.items() if op_def}
    for op in library.bound.values():
        for attr in declared.get(op.name, ()):
            value = op.attrs.get(attr.name)
            for name, _ in [value] if isinstance(value, FunctionRef) else value or ():
                if name and name not in library.functions and name not in library.registry:
                    message = f"function '{name}' is not in the graph's library"
                    faults.setdefault(op, []).append(refusal(Code.MISSING_FUNCTION, message, name))
    return nodes_with(faults, steps_in_use(subject, subject.needed))
