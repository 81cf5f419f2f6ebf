"""Putting live graphs together into one MetaGraph, in which nothing is captured any more."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from shapelint.formats.live import captures
from shapelint.formats.live.names import Named, Namespace, named_inputs, named_outputs
from shapelint.formats.live.pruning import needed_functions, needed_operations
from shapelint.formats.live.stack_traces import StackTraceCollector
from shapelint.formats.loader import load
from shapelint.graph import Model

_COMPILED = "_XlaMustCompile"


class Assembler:
    """A function's body becomes top-level nodes, so that a report has their tensors."""

    def __init__(self) -> None:
        self.untraced: list[str] = []
        self._meta = tf.compat.v1.MetaGraphDef()
        self._nodes = self._meta.graph_def.node
        self._library: dict[str, Any] = {}
        self._namespace = Namespace()
        self._traces = StackTraceCollector()
        self._captured: dict[int, tuple[Any, str]] = {}
        """By ``id``, each captured value, which this keeps alive, with the tensor that stands for it."""

    def model(self) -> Model:
        functions = needed_functions(self._nodes, self._library)
        self._meta.graph_def.library.function.extend(functions)
        for function in functions:
            self._traces.add_function(function.signature.name)
        ops = {node.op for body in (self._nodes, *(each.node_def for each in functions)) for node in body}
        op_defs = filter(None, map(op_def_registry.get, sorted(ops)))
        self._meta.meta_info_def.stripped_op_list.op.extend(op_defs)  # for the custom ops that the process has loaded
        (model,) = load(self._meta)
        model.graph.encoded_debug_info = self._traces.encoded()
        model.untraced = self.untraced
        return model

    def whole_message(self) -> Any:
        """What `model` was read from, with the values of large captures too. Without signatures it is a bare graph."""
        values = {name: value for value, name in self._captured.values()}
        for node in self._nodes:
            if node.op == "Const" and node.name in values:
                node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(values[node.name]))
        return self._meta if self._meta.signature_def else self._meta.graph_def

    def add_graph(self, graph: Any) -> None:
        self.add_graph_def(graph.as_graph_def())
        for operation in graph.get_operations():
            self._traces.add_node(operation.name, operation)

    def add_graph_def(self, graph_def: Any) -> None:
        """Its nodes keep their names, so this must come first."""
        self._add_library(graph_def)
        self._nodes.extend(graph_def.node)
        for node in graph_def.node:
            self._namespace.claim(node.name)

    def add_signature(self, key: str, function: Any, scope: str = "", arguments: Mapping[str, str] = {}) -> None:
        """Add a concrete function or its graph. ``arguments`` binds inputs to tensors; the client feeds the rest."""
        graph = getattr(function, "graph", function)
        inputs = named_inputs(graph)
        bound = {inputs.pop(name)[0].name: tensor for name, tensor in arguments.items()}
        for name, placeholders in inputs.items():
            for each in placeholders:
                node = self._nodes.add(name=self._name(scope, name), op="Placeholder")
                node.attr["dtype"].type = each.dtype.as_datatype_enum
                node.attr["shape"].shape.CopyFrom(_declared_shape(each))
                bound[each.name] = f"{node.name}:0"

        outputs = named_outputs(graph)
        wanted = [(each, self._name(scope, name)) for name, tensors in outputs.items() for each in tensors]
        first_node = len(self._nodes)
        results = self._add_call(function, scope, bound)
        if not wanted:  # a result would have control edges from the side effects
            self._add_group(
                self._name(scope, "effects"), [*bound.values(), *(n.name for n in self._nodes[first_node:])]
            )
        exposed = {each.name: self._add_result(name, results[each.name], each.dtype) for each, name in wanted}
        _describe(self._meta.signature_def[key].inputs, inputs, bound)
        _describe(self._meta.signature_def[key].outputs, outputs, exposed)

    def add_alias(self, alias: str, key: str) -> None:
        self._meta.signature_def[alias].CopyFrom(self._meta.signature_def[key])

    def _name(self, scope: str, wanted: str) -> str:
        """A valid name that no node has yet."""
        return self._namespace.claim(_scoped(scope, wanted))

    def _add_library(self, graph_def: Any) -> None:
        self._meta.graph_def.versions.CopyFrom(graph_def.versions)
        self._library.update({function.signature.name: function for function in graph_def.library.function})

    def _add_result(self, name: str, tensor: str, dtype: Any) -> str:
        """A `_Retval` also marks the graph as one step of a program, whose tables were filled by an earlier one."""
        self._nodes.add(name=name, op="Identity", input=[tensor]).attr["T"].type = dtype.as_datatype_enum
        mark = self._nodes.add(name=self._name(name, "result"), op="_Retval", input=[name])
        mark.attr["T"].type = dtype.as_datatype_enum
        mark.attr["index"].i = 0
        return f"{name}:0"

    def _add_group(self, name: str, tensors: list[str]) -> None:
        self._nodes.add(name=name, op="NoOp", input=[f"^{tensor.partition(':')[0]}" for tensor in tensors])

    def _add_call(self, function: Any, scope: str, bound: Mapping[str, str]) -> dict[str, str]:
        """The tensor for each output of ``function``, given those for the placeholders that are ``bound``."""
        graph = getattr(function, "graph", function)
        graph_def = graph.as_graph_def(add_shapes=True)  # the only trace of a `set_shape`
        self._add_library(graph_def)
        is_compiled = _COMPILED in getattr(function, "_attrs", ()) and function.function_def.attr[_COMPILED].b
        needed = {each.op.name for each in graph.inputs} if is_compiled else needed_operations(graph)
        values = {placeholder.name: value for value, placeholder in graph.captures}
        variables = {id(each.handle): each.name.removesuffix(":0") for each in graph.variables}
        tensors = dict(bound)
        for each in graph.inputs:
            if each.name not in bound and each.op.name in needed:
                value = values.get(each.name)
                tensors[each.name] = self._capture(variables.get(id(value), each.op.name), each, value)
        if is_compiled:
            return self._add_compiled(function, scope, [tensors[each.name] for each in graph.inputs])
        nodes = [node for node in graph_def.node if node.name in needed and f"{node.name}:0" not in tensors]
        return self._inline(graph, nodes, scope, tensors)

    def _inline(self, graph: Any, nodes: list[Any], scope: str, arguments: Mapping[str, str]) -> dict[str, str]:
        # A node whose name is taken comes last, or it would in turn take another's.
        in_turn = sorted(nodes, key=lambda node: _scoped(scope, node.name) in self._namespace)
        names = {node.name: self._namespace.claim(_scoped(scope, node.name)) for node in in_turn}
        names |= {
            placeholder.removesuffix(":0"): tensor.removesuffix(":0") for placeholder, tensor in arguments.items()
        }

        def renamed(reference: str) -> str:
            if reference.startswith("^"):
                return "^" + names[reference[1:]].partition(":")[0]
            node, _, port = reference.partition(":")
            return names[node] if port in ("", "0") else f"{names[node]}:{port}"

        for node in nodes:
            self._traces.add_node(names[node.name], graph.get_operation_by_name(node.name))
            node.name = names[node.name]
            node.input[:] = map(renamed, list(node.input))
            node.attr.pop("_class", None)  # it may name a node that is gone
        self._nodes.extend(nodes)
        return {each.name: renamed(each.name) for each in graph.outputs}

    def _add_compiled(self, function: Any, scope: str, arguments: list[str]) -> dict[str, str]:
        """XLA accepts other things than the kernels do, and only a call can say that it compiles a body."""
        graph, definition = function.graph, function.function_def
        self._library[definition.signature.name] = definition
        node = self._nodes.add(name=self._name(scope, graph.name), op="StatefulPartitionedCall", input=arguments)
        node.attr["f"].func.name = definition.signature.name
        node.attr["Tin"].list.type[:] = [each.type for each in definition.signature.input_arg]
        node.attr["Tout"].list.type[:] = [each.type for each in definition.signature.output_arg]
        node.attr[_COMPILED].b = True
        return {each.name: f"{node.name}:{port}" for port, each in enumerate(graph.outputs)}

    def _capture(self, name: str, placeholder: Any, value: Any) -> str:
        """The tensor that stands for a captured value, which all functions share."""
        if value is not None and id(value) in self._captured:
            return self._captured[id(value)][1]
        name = self._name("", name)
        self._captured[id(value)] = value, name
        is_opaque = value is not None and value.dtype == tf.resource and not captures.variable_type(placeholder)
        if is_opaque and (owner := self._resource_owners.get(id(value))) is not None:
            (handle,) = self._add_call(captures.creator_of(owner), name, {}).values()
            self._add_result(name, handle, tf.resource)
            if initializer := captures.initializer_of(owner):
                self._add_call(initializer, f"{name}/initializer", {})
        else:
            self._nodes.append(captures.stand_in(name, placeholder, value))
        return name

    @cached_property
    def _resource_owners(self) -> dict[int, Any]:
        return captures.resource_owners()


def _scoped(scope: str, name: str) -> str:
    return re.sub(r"[^\w./-]", "_", f"{scope}/{name}", flags=re.ASCII).lstrip("_/-") or "node"


def _describe(infos: Any, named: Named, tensors: Mapping[str, str]) -> None:
    """Fill one side of a SignatureDef."""
    for key, components in named.items():
        for each in components:
            info = infos[key] if len(components) == 1 else infos[key].composite_tensor.components.add()
            info.name = tensors[each.name]
            info.dtype = each.dtype.as_datatype_enum
            info.tensor_shape.CopyFrom(_declared_shape(each))


def _declared_shape(tensor: Any) -> Any:
    """A ``set_shape`` on an argument changes its static shape, but not what a caller may pass."""
    return tensor.op.get_attr("shape") if tensor.op.type == "Placeholder" else tensor.shape.as_proto()
