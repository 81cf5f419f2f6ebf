"""Renewing the shapes that a file records, after edits. TensorFlow believes them, and folds constants by them.

A record may be the only trace of a ``set_shape``, so it is given up only downstream of a tensor that has changed, and
only if it does not follow from what is inferred now.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import TypeAlias

from shapelint.checks.recorded import RECORD
from shapelint.graph import Function, Node, decode_shape, split_tensor_name
from shapelint.graph.objects import tensor_specs
from shapelint.proto import Message
from shapelint.refiner import ARGUMENTS, Inference, ResolvedGraph, ResolvedNode, runs_by_function
from shapelint.registry import Calls, Trait
from shapelint.rewriting.edition import Edition, with_nodes
from shapelint.rewriting.inputs import argument_records, write_argument_shape
from shapelint.rewriting.reach import closure
from shapelint.rewriting.shapes import INPUT_SHAPES, implies, write_shape
from shapelint.types import UNKNOWN_SHAPE, Shape, TensorType, dtypes, relax_all
from shapelint.types.shape import numbers_only

Place: TypeAlias = tuple[str | None, str]
"""A function, or ``None`` for the top level, and a node in it. `ARGUMENTS` counts as a node."""
Types: TypeAlias = Mapping[Place, tuple[TensorType, ...]]

_DECLARED = "output_shapes"
"""The attr in which a branch or a loop records its results."""


def types_in(inference: Inference) -> Types:
    """The outputs of every node, as they are in all calls."""
    runs = runs_by_function(inference.uncalled, inference.instances) if inference.program.own_functions else {}
    types: dict[Place, tuple[TensorType, ...]] = {}
    for body, specializations in ((None, [inference.main]), *runs.items()):
        if all(each.results for each in specializations):  # a call that was not followed may bring anything
            for name in specializations[0].results:
                outputs = [each.results[name].outputs for each in specializations]
                types[body, name] = reduce(relax_all, outputs) if len(set(map(len, outputs))) == 1 else ()
    return types


def states_shapes(edition: Edition) -> bool:
    """Whether the model has anything that could go stale."""
    functions = edition.graph.functions
    bodies = [edition.graph.nodes, *(function.nodes for function in functions)]
    attrs = {attr for nodes in bodies for node in nodes for attr in node.encoded_attrs}
    attrs.update(attr for function in functions for attr in function.encoded_attrs)
    names = _DECLARED.encode(), INPUT_SHAPES.encode()  # the first is part of the name of a node's record too
    return bool(edition.signatures or edition.objects.nodes) or any(name in attr for attr in attrs for name in names)


class Renewal:
    def __init__(self, before: Edition, old: Types, after: Edition, new: Types) -> None:
        """The types must have been inferred without a look at the records."""
        self._before, self._old = before, old
        self._edition, self._new = after, new
        successors = self._successors()
        self._suspects = closure(self._changed(), lambda place: successors.get(place, ()))

    def renewed(self) -> Edition:
        edition = self._edition
        renewed = edition.with_graph(self._nodes(None), map(self._function, edition.graph.functions))
        if not edition.signatures and not edition.objects.nodes:
            return renewed
        metadata = edition.metadata()
        for key in edition.signatures:
            for info in metadata.signature_def[key].outputs.values():
                self._renew_info(info)
            for info in metadata.signature_def[key].inputs.values():
                self._renew_info(info, is_input=True)
        for name, concrete in metadata.object_graph_def.concrete_functions.items():
            self._renew_specs(name, list(tensor_specs(concrete.output_signature)))
        return renewed.with_metadata(metadata)

    # What may be stale

    def _bodies(self) -> Iterator[tuple[str | None, ResolvedGraph]]:
        return ((name, self._edition.body(name)) for name in (None, *self._edition.program.own_functions))

    def _changed(self) -> Iterator[Place]:
        for body, graph in self._bodies():
            for name in (ARGUMENTS, *graph.nodes):
                old, new = self._old.get((body, name)), self._new.get((body, name))
                if old is None and name in graph.nodes:  # a new node may bring a record along
                    recorded = zip(graph.nodes[name].op.recorded_shapes or (), new or ())
                    has_changed = any(_is_dense(now) and now.shape.merge(shape) is None for shape, now in recorded)
                else:
                    has_changed = bool(old) and (new is None or not all(map(_refines, new, old or ())))
                if has_changed:
                    yield body, name

    def _successors(self) -> dict[Place, list[Place]]:
        found: dict[Place, list[Place]] = {}
        interchangeable: dict[str, list[Place]] = {}
        for body, graph in self._bodies():
            for node in graph.nodes.values():
                place = body, node.name
                for source, _ in node.sources:
                    found.setdefault((body, source), []).append(place)
                for callee in self._edition.functions_named_by(node.definition):
                    found.setdefault(place, []).append((callee, ARGUMENTS))
                    for result, _ in self._edition.body(callee).returns:
                        found.setdefault((callee, result), []).append(place)
            if graph.function and (interface := graph.function.implements):
                interchangeable.setdefault(interface, []).append((body, ARGUMENTS))
        for places in interchangeable.values():
            for place in places:
                found.setdefault(place, []).extend(places)
        return found

    def _type(self, place: Place, index: int) -> TensorType:
        """Which arguments an interchangeable function gets is decided at run time, so its own types say nothing."""
        outputs = self._new.get(place, ())
        tensor = outputs[index] if 0 <= index < len(outputs) else TensorType()
        function = self._edition.program.own_functions.get(place[0] or "")
        return TensorType(tensor.dtype) if function and place in self._suspects and function.implements else tensor

    # Nodes and functions

    def _nodes(self, body: str | None) -> list[Node]:
        graph = self._edition.body(body)
        nodes = graph.function.nodes if graph.function else self._edition.graph.nodes
        return [self._node(body, graph.nodes[n.name]) if (body, n.name) in self._suspects else n for n in nodes]

    def _node(self, body: str | None, node: ResolvedNode) -> Node:
        stale: dict[tuple[str, int], Shape] = {}
        for index, recorded in enumerate(node.op.recorded_shapes or ()):
            tensor = self._type((body, node.name), index)
            if _is_dense(tensor) and not implies(tensor.shape, recorded):
                stale[RECORD, index] = tensor.shape
        for index, recorded in enumerate(node.op.attrs.get(_DECLARED, ()) if node.traits.get(Calls) else ()):
            places = [(body, node.name)]
            if Trait.LOOP in node.traits:  # whose record holds in every iteration
                places += [(callee, ARGUMENTS) for callee in self._edition.functions_named_by(node.definition)]
            tensors = [self._type(place, index) for place in places]
            covering = reduce(Shape.relax, [tensor.shape for tensor in tensors])
            if _is_dense(tensors[0]) and not implies(covering, recorded):
                stale[_DECLARED, index] = covering
        if not stale:
            return node.definition
        message = self._edition.message(node.definition)
        for (attr, index), shape in stale.items():
            write_shape(message.attr[attr].list.shape[index], shape)
        return self._edition.node(message)

    def _function(self, function: Function) -> Function:
        """An argument that was narrowed for one caller is widened again if there are others."""
        nodes, place = self._nodes(function.name), (function.name, ARGUMENTS)
        earlier = self._before.program.own_functions.get(function.name)
        is_redeclared = earlier is not None and earlier.encoded_attrs != function.encoded_attrs
        if place not in self._suspects and not is_redeclared:
            return with_nodes(function, nodes)
        header = self._edition.archive.header(function)
        for position in range(len(header.signature.input_arg)):
            tensor, records = self._type(place, position), argument_records(header, position)
            if _is_dense(tensor) and not all(implies(tensor.shape, decode_shape(record)) for record in records):
                write_argument_shape(header, position, tensor.shape)
        return self._edition.function(header, nodes)

    # What clients are told

    def _renew_info(self, info: Message, *, is_input: bool = False) -> None:
        """The shape of an input is the client's to choose, and is no result of an edit."""
        for component in info.composite_tensor.components:
            self._renew_info(component, is_input=is_input)
        if info.name:
            name, index = split_tensor_name(info.name)
            self._renew_dtype(info, (None, name), index)
            if not is_input and info.HasField("tensor_shape"):
                self._renew_shape(info.tensor_shape, (None, name), index)
        elif info.HasField("coo_sparse") and not is_input:
            place = None, split_tensor_name(info.coo_sparse.dense_shape_tensor_name)[0]
            if place in self._suspects:
                write_shape(info.tensor_shape, UNKNOWN_SHAPE)

    def _renew_specs(self, function: str, specs: Sequence[Message | None]) -> None:
        returns = self._edition.body(function).returns if function in self._edition.program.own_functions else ()
        for spec, (name, index) in zip(specs, returns) if len(specs) == len(returns) else ():
            if spec is not None:
                self._renew_dtype(spec, (function, name), index)
                self._renew_shape(spec.shape, (function, name), index)

    def _renew_dtype(self, described: Message, place: Place, index: int) -> None:
        if place in self._suspects and (dtype := self._type(place, index).dtype):
            described.dtype = dtype.base.number

    def _renew_shape(self, proto: Message, place: Place, index: int) -> None:
        """It is also made more exact where the edits have fixed a size."""
        stated, now = decode_shape(proto), numbers_only(self._type(place, index).shape)
        earlier = self._old.get(place, ())[index : index + 1]
        if earlier and place not in self._suspects and numbers_only(earlier[0].shape) == now:
            return
        merged = None if place in self._suspects else stated.merge(now)
        if (shape := now if merged is None else merged) != stated:
            write_shape(proto, shape)


def _is_dense(tensor: TensorType) -> bool:
    """The record of a resource may be that of what it holds."""
    return tensor.dtype is not dtypes.RESOURCE


def _refines(new: TensorType, old: TensorType) -> bool:
    """Whether all the numbers that were known of a tensor still hold."""
    if new == old:
        return True
    numbers = [(at, element) for at, element in enumerate(old.value or ()) if isinstance(element, int)]
    keeps_value = all((new.value or ())[at : at + 1] == (element,) for at, element in numbers)
    return new.dtype is old.dtype and implies(new.shape, old.shape) and keeps_value
