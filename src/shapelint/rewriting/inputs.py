"""Carrying the shape of a placeholder to all else that states it: its record, the signatures and the object graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce

from shapelint.checks.recorded import RECORD
from shapelint.checks.ways_in import called_function
from shapelint.errors import UsageError
from shapelint.graph import decode_shape, split_tensor_name
from shapelint.graph.objects import tensor_specs
from shapelint.proto import Message
from shapelint.refiner import ARGUMENTS, Port, ResolvedGraph
from shapelint.registry import Trait
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.shapes import INPUT_SHAPES, write_shape
from shapelint.types import Shape

_Arguments = dict[tuple[str, int], Shape]
"""A shape for some arguments, each given by its function and its position."""


def declared_shapes(edition: Edition) -> dict[str, Shape]:
    """The shape that each placeholder declares."""
    inputs = (node for node in edition.program.main.nodes.values() if Trait.INPUT in node.traits)
    return {node.name: shape for node in inputs if isinstance(shape := node.op.attrs.get("shape"), Shape)}


def with_input_shapes(edition: Edition, shapes: Mapping[str, Shape]) -> Edition:
    """Declare the shapes of some placeholders. The records downstream are still to be renewed."""
    if not shapes:
        return edition
    declared, nodes = declared_shapes(edition), []
    for node in edition.graph.nodes:
        if node.name in shapes and (declared[node.name] != shapes[node.name] or RECORD in node.attrs):
            message = edition.message(node)
            for proto in (message.attr["shape"].shape, *_records_in(message.attr)):
                write_shape(proto, shapes[node.name])
            node = edition.node(message)
        nodes.append(node)
    resized = edition.with_graph(nodes, edition.graph.functions)
    if not edition.signatures:
        return resized

    metadata = edition.metadata()
    for key in edition.signatures:
        _resize_signature(key, metadata.signature_def[key], shapes)
    arguments = _signature_arguments(edition, shapes)
    arguments |= _wrapped_arguments(edition, arguments)
    headers = {name: edition.archive.header(edition.program.own_functions[name]) for name, _ in arguments}
    for (name, position), shape in arguments.items():
        write_argument_shape(headers[name], position, shape)
        for spec in _specs_of(metadata.object_graph_def, name, position):
            write_shape(spec.shape, shape)
    functions = {
        name: edition.function(each, edition.program.own_functions[name].nodes) for name, each in headers.items()
    }
    return resized.with_functions(functions).with_metadata(metadata)


def write_argument_shape(header: Message, position: int, shape: Shape) -> None:
    """A function records the shape of an argument in two places."""
    for proto in argument_records(header, position):
        write_shape(proto, shape)


def argument_records(header: Message, position: int) -> list[Message]:
    listed = header.attr[INPUT_SHAPES].list.shape[position : position + 1] if INPUT_SHAPES in header.attr else []
    return [*listed, *(_records_in(header.arg_attr[position].attr) if position in header.arg_attr else [])]


def _records_in(attrs: Message) -> list[Message]:
    return list(attrs[RECORD].list.shape[:1]) if RECORD in attrs else []


def _resize_signature(key: str, signature: Message, shapes: Mapping[str, Shape]) -> None:
    for label, info in signature.inputs.items():
        if (shape := shapes.get(split_tensor_name(info.name)[0])) is None:
            continue
        if label in signature.defaults and shape.merge(decode_shape(signature.defaults[label].tensor_shape)) is None:
            raise UsageError(f"signature '{key}' has a default for '{label}', which does not fit the shape {shape}")
        write_shape(info.tensor_shape, shape)


def _signature_arguments(edition: Edition, shapes: Mapping[str, Shape]) -> _Arguments:
    """The arguments that the placeholders stand for. Two signatures that share a function must stay alike."""
    arguments: _Arguments = {}
    untouched = set()
    for key, function in edition.signature_functions.items():
        if key not in edition.signatures or function.name not in edition.program.own_functions:
            continue
        for entry in edition.signatures[key].inputs:
            shape = shapes.get(entry.port[0])
            argument = function.name, function.inputs.index(entry.key) if entry.key in function.inputs else -1
            if shape is None:
                untouched.add(argument)
            elif not _specs_of(edition.objects, *argument):
                raise UsageError(f"the object graph has no plain spec for '{entry.label}', so it cannot be resized")
            elif arguments.setdefault(argument, shape) != shape:
                untouched.add(argument)
    if shared := sorted(untouched & arguments.keys()):
        raise UsageError(f"several signatures run function '{shared[0][0]}', so their inputs must be resized alike")
    return arguments


def _wrapped_arguments(edition: Edition, resized: _Arguments) -> _Arguments:
    """A signature wraps a function that Python clients can call too. That one takes what all its wrappers take."""
    offered: dict[tuple[str, int], list[Shape | None]] = {}
    for wrapper in {each.name for each in edition.signature_functions.values()} & edition.program.own_functions.keys():
        for argument, (source, position) in _operands(edition.body(wrapper)):
            offered.setdefault(argument, []).append(resized.get((wrapper, position)) if source == ARGUMENTS else None)
    wrapped = {}
    for argument, shapes in offered.items():
        specs = _specs_of(edition.objects, *argument) if argument[0] in edition.program.own_functions else []
        if specs and argument not in resized and any(shape is not None for shape in shapes):
            declared = decode_shape(specs[0].shape)
            wrapped[argument] = reduce(Shape.relax, [declared if shape is None else shape for shape in shapes])
    return wrapped


def _operands(graph: ResolvedGraph) -> Iterable[tuple[tuple[str, int], Port]]:
    for node in graph.nodes.values():
        if called := called_function(node):
            yield from (((called.name, position), port) for position, port in enumerate(node.sources))


def _specs_of(objects: Message, function: str, position: int) -> list[Message]:
    """Each place in the object graph that states the shape of an argument."""
    if function not in objects.concrete_functions:
        return []
    own = list(tensor_specs(objects.concrete_functions[function].canonicalized_input_signature))
    if not 0 <= position < len(own):
        return []
    nests = [own]
    for saved in objects.nodes:
        if function in saved.function.concrete_functions:
            nests.append(list(tensor_specs(saved.function.function_spec.input_signature)))
        elif function == saved.bare_concrete_function.concrete_function_name:
            nests.append(list(tensor_specs(saved.bare_concrete_function.function_spec.input_signature)))
    return [spec for nest in nests if len(nest) == len(own) and (spec := nest[position]) is not None]
