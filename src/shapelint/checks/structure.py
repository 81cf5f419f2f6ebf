"""What TensorFlow's importer refuses although it does not stand in the way of inference."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import all_nodes, as_loaded, group_duplicates, nodes_in_use, nodes_with
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    format_list,
    import_error,
    warning,
)
from shapelint.graph import Function, FunctionRef, Versions, decode_attrs
from shapelint.graph.devices import parse_device
from shapelint.registry import catalogue
from shapelint.rules import BoundOp

_NAME = r"[A-Za-z0-9.][A-Za-z0-9_./-]*"
_NAME_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./-"
_VALID_NAME = rf"{_NAME}(?:>{_NAME})*"
_RUNTIME_NAME = r"[\w.][\w./>:-]*"
"""TensorFlow's runtime gives such names to the nodes that it adds, and they show in the graphs that it dumps."""
_COLOCATION = "loc:@"
_NO_SUCH_COLOCATION = "attr '_class' colocates the node with '{}', which names no node"


def check_names(context: CheckContext) -> Iterator[Finding]:
    graph = context.model.graph
    if _are_plain([node.name for node in all_nodes(graph)]):
        return
    dumped = []
    for function, node in nodes_in_use(context):
        name = node.name
        if re.fullmatch(_VALID_NAME, re.sub("^_", "x", name) if function else name):
            continue
        if re.fullmatch(_RUNTIME_NAME, name, re.ASCII) and (name[0] == "_" or ":" in name):
            dumped.append((node.definition, function))
        else:
            hint = "a name starts with a letter, a digit or '.', and goes on with those, '_', '-' and '/'"
            diagnostic = import_error(Code.INVALID_NAME, f"{name!r} is not a valid name for a node")
            yield Finding(diagnostic.with_hint(hint), node.definition, function)
    if dumped:
        names = format_list([node.name for node, _ in dumped], 2)
        message = f"only TensorFlow's runtime may use names like {names}, so this graph cannot be imported"
        hint = "that is to be expected of a graph that the runtime dumped; otherwise, rename the nodes"
        yield Finding(warning(Code.INVALID_NAME, message, hint=hint), *dumped[0])


def _are_plain(names: list[str]) -> bool:
    """Whether all of ``names`` are valid and of the usual kind, found without a look at each."""
    text = "\n".join(["", *names, ""])
    others = text.encode(errors="replace").translate(None, _NAME_CHARACTERS)
    return len(others) == len(names) + 1 and not re.search(r"\n[^A-Za-z0-9.]", text)


def check_colocation(context: CheckContext) -> Iterator[Finding]:
    """In a function's body, TensorFlow lets a colocation with no node pass."""
    nodes = context.inference.graph.nodes
    candidates = [entry for entry in context.inference.program.binder.colocations if not _names_one_of(entry, nodes)]
    errors = {
        entry: import_error(Code.INVALID_COLOCATION, _NO_SUCH_COLOCATION.format(name), subject=name)
        for entry in candidates
        for name in _colocated_with(entry)
        if name not in nodes
    }
    return group_duplicates(
        Finding(errors[entry], node.definition)
        for node in (nodes.values() if errors else ())
        for entry in node.definition.encoded_attrs
        if entry in errors
    )


def _names_one_of(encoded_attr: bytes, nodes: Container[str]) -> bool:
    """Whether all that follows the first colocation's prefix is a node's name. That is usual, and needs no decoding."""
    return encoded_attr.partition(_COLOCATION.encode())[2].decode(errors="replace") in nodes


def _colocated_with(encoded_attr: bytes) -> list[str]:
    attr = decode_attrs([encoded_attr]).get("_class")
    groups = attr.value if attr and attr.type == "list(string)" else ()
    return [group.removeprefix(_COLOCATION) for group in groups if group.startswith(_COLOCATION)]


def check_device_strings(context: CheckContext) -> Iterator[Finding]:
    devices = {node.device for node in all_nodes(context.model.graph)}
    hint = "a device is written like '/device:GPU:0' or '/job:worker/replica:0/task:1/device:CPU:0'"
    diagnostics = {
        device: import_error(Code.INVALID_DEVICE, f"{device!r} is not a valid device", hint=hint)
        for device in devices
        if parse_device(device) is None
    }
    nodes = nodes_in_use(context) if diagnostics else ()
    return group_duplicates(
        Finding(diagnostic, node.definition, name)
        for name, node in nodes
        if (diagnostic := diagnostics.get(node.definition.device))
    )


def check_versions(context: CheckContext) -> Iterator[Finding]:
    versions, release = context.model.graph.versions, context.options.release
    consumer = release.graph_def_version if release else catalogue.GRAPH_DEF_VERSION
    reader = release or "the newest known TensorFlow"
    if versions.producer < 0:
        yield Finding(
            import_error(
                Code.GRAPH_VERSION, f"the producer version {versions.producer} is negative", subject="producer"
            )
        )
    if not admits(versions, consumer):
        needs = f"{versions.min_consumer} or later" if consumer < versions.min_consumer else f"other than {consumer}"
        message = f"the graph needs a GraphDef version {needs}, and {reader} has version {consumer}"
        yield Finding(import_error(Code.GRAPH_VERSION, message, subject="consumer"))


def admits(versions: Versions, consumer: int) -> bool:
    """Whether a TensorFlow whose GraphDef version is ``consumer`` may read a graph."""
    return consumer >= versions.min_consumer and consumer not in versions.bad_consumers


def check_library(context: CheckContext) -> Iterator[Finding]:
    """Functions whose names are taken."""
    first: dict[str, Function] = {}
    for function in context.model.graph.functions:
        name = function.name
        if name in catalogue.lines():
            yield Finding(import_error(Code.DUPLICATE_NAME, f"function '{name}' has the name of an op"), None, name)
        elif first.setdefault(name, function) is not function and _content(first[name]) != _content(function):
            yield Finding(import_error(Code.DUPLICATE_NAME, f"two different functions are called '{name}'"), None, name)


def check_argument_names(context: CheckContext) -> Iterator[Finding]:
    """A function's arguments and its nodes share one space of names."""
    found = []
    for graph in context.inference.program.function_graphs():
        assert graph.function is not None
        for name, count in Counter(arg.name for arg in graph.function.signature.input_arg).items():
            if (node := graph.nodes.get(name)) or count > 1:
                diagnostic = import_error(Code.DUPLICATE_NAME, f"an argument is already called '{name}'")
                found.append(Finding(diagnostic, node.definition if node else None, graph.function_name))
    return as_loaded(context, found)


def check_argument_types(context: CheckContext) -> Iterator[Finding]:
    found = []
    for function in context.model.graph.functions:
        for side, args in (("argument", function.signature.input_arg), ("result", function.signature.output_arg)):
            for arg in args:
                if not (arg.type or arg.type_attr or arg.type_list_attr):
                    message = f"{side} '{arg.name}' of function '{function.name}' has no dtype"
                    found.append(Finding(import_error(Code.FUNCTION_MISMATCH, message), None, function.name))
    return as_loaded(context, found)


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


def check_function_attrs(context: CheckContext) -> Iterator[Finding]:
    """Functions that a kernel looks up when it is made, whether or not it comes to call them."""
    program = context.inference.program
    diagnostics: dict[BoundOp, list[Diagnostic]] = {}
    op_defs = {op.name: op.op_def for op in program.bound_ops if op.name not in context.borrowed_ops}
    declared = {name: [a for a in op_def.attrs if "func" in a.type] for name, op_def in op_defs.items() if op_def}
    for op in program.bound_ops:
        for attr in declared.get(op.name, ()):
            value = op.attrs.get(attr.name)
            for name, _ in [value] if isinstance(value, FunctionRef) else value or ():
                if name and name not in program.functions and name not in program.registry:
                    message = f"function '{name}' is not in the graph's library"
                    diagnostics.setdefault(op, []).append(import_error(Code.MISSING_FUNCTION, message, subject=name))
    return nodes_with(diagnostics, nodes_in_use(context, context.needed))
