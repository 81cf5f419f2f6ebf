"""The two ways into a SavedModel of TensorFlow 2, against each other.

A session runs the top-level graph. ``tf.saved_model.load`` runs the functions of the object graph, by its specs.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, warning
from shapelint.graph import FunctionRef, decode_shape
from shapelint.graph.objects import SignatureFunction, object_graph, signature_functions, tensor_specs
from shapelint.graph.signatures import SignatureDef, read_signatures
from shapelint.proto import Message
from shapelint.refiner import ARGUMENTS, Port, Program, ResolvedGraph, ResolvedNode
from shapelint.registry import Trait
from shapelint.types import Shape

_MAX_STEPS = 200_000
"""Calls can nest so that a small file stands for a vast graph. What is not compared by then is not reported."""


def check_ways_in(context: CheckContext) -> Iterator[Finding]:
    if not context.model.meta.object_graph_def or (context.options.outputs and context.options.signature is None):
        return
    objects, program = object_graph(context.model), context.inference.program
    functions = signature_functions(objects)
    for key, signature in read_signatures(context.model, context.options.signature).items():
        function = functions.get(key)
        if function is None or function.name not in program.functions:
            continue
        specs = list(tensor_specs(objects.concrete_functions[function.name].canonicalized_input_signature))
        problems = list(_differing_inputs(program.main, signature, function, specs))
        if (output := _Comparison(program, signature, function).differing_output()) is not None:
            problems.append(f"a session computes output '{output}' otherwise than tf.saved_model.load does")
        hint = f"tf.saved_model.load runs function '{function.name}' and not the top level, so edit that function"
        yield from (Finding(warning(Code.SIGNATURE_MISMATCH, problem, hint=hint), key) for problem in problems)


def _differing_inputs(
    graph: ResolvedGraph, signature: SignatureDef, function: SignatureFunction, specs: list[Message | None]
) -> Iterator[str]:
    """A placeholder may be narrower than the spec, as it is in an annotated copy."""
    by_key = dict(zip(function.inputs, specs)) if len(specs) == len(function.inputs) else {}
    for entry in signature.inputs:
        spec, node = by_key.get(entry.label), graph.nodes.get(entry.port[0])
        if spec is None or node is None:
            continue
        loaded, shape = decode_shape(spec.shape), entry.shape
        declared = node.op.attrs.get("shape") if Trait.INPUT in node.traits else None
        if isinstance(declared, Shape) and declared.merge(loaded) != declared:
            shape = declared
        if shape != loaded:
            yield f"input '{entry.label}' is {shape} for a session, but {loaded} for tf.saved_model.load"


def called_function(node: ResolvedNode) -> FunctionRef | None:
    """The function that a plain call runs."""
    if Trait.INLINED not in node.traits:
        return None
    called = node.op.attrs.get("f")
    return called if isinstance(called, FunctionRef) else FunctionRef(node.op.name, tuple(node.op.stated.values()))


class _Scope(NamedTuple):
    """A body, as one chain of calls reaches it."""

    graph: ResolvedGraph
    call: ResolvedNode | None = None
    caller: _Scope | None = None
    depth: int = 0


_Tensor = tuple[_Scope, Port]


class _Comparison:
    """Goes upstream on both sides in step. Copies do not show, and a call shows only if the other side makes it too."""

    def __init__(self, program: Program, signature: SignatureDef, function: SignatureFunction) -> None:
        self._program = program
        self._signature = signature
        self._function = function
        self._inputs = {entry.label: entry.port for entry in signature.inputs}
        self._fed = set(self._inputs.values())
        self._compared: set[tuple[_Tensor, _Tensor]] = set()
        self._steps = 0

    def differing_output(self) -> str | None:
        top_level = _Scope(self._program.main)
        body = _Scope(self._program.instantiate(FunctionRef(self._function.name))[0])
        if len(self._function.outputs) != len(body.graph.returns):
            return None
        results = dict(zip(self._function.outputs, body.graph.returns))
        for entry in self._signature.outputs:
            if entry.label in results and self._differ((top_level, entry.port), (body, results[entry.label])):
                return entry.label
        return None

    def _differ(self, in_session: _Tensor, in_function: _Tensor) -> bool:
        pending = [(in_session, in_function)]
        while pending and self._steps < _MAX_STEPS:
            ours, theirs = pending.pop()
            if self._is_own_result(ours := self._source(ours, enters_calls=False), theirs):
                operands = ours[0].graph.nodes[ours[1][0]].sources
                pending += [((ours[0], port), (theirs[0], (ARGUMENTS, at))) for at, port in enumerate(operands)]
                continue
            pair = self._source(ours), self._source(theirs)
            if pair in self._compared or self._steps >= _MAX_STEPS:
                continue
            self._compared.add(pair)
            (our_scope, our_port), (their_scope, their_port) = pair
            if their_port[0] == ARGUMENTS:
                if not self._is_argument(pair[0], their_port[1]):
                    return True
                continue
            our_node, their_node = our_scope.graph.nodes.get(our_port[0]), their_scope.graph.nodes.get(their_port[0])
            if our_node is None or their_node is None:  # which is a fault of its own
                continue
            if our_port[1] != their_port[1] or _operation(our_node) != _operation(their_node):
                return True
            pending += [((our_scope, a), (their_scope, b)) for a, b in zip(our_node.sources, their_node.sources)]
        return False

    def _is_own_result(self, ours: _Tensor, theirs: _Tensor) -> bool:
        """Whether the session gets this result by a call of the very function, as it does in every export."""
        (scope, (name, index)), (body, result) = ours, theirs
        called = called_function(node) if (node := scope.graph.nodes.get(name)) else None
        is_called = called is not None and body.call is None and called.name == self._function.name
        return is_called and body.graph.returns[index : index + 1] == (result,)

    def _is_argument(self, ours: _Tensor, position: int) -> bool:
        """The top level does not say which object a capture is, so any will do that the client does not give."""
        scope, port = ours
        if position >= len(self._function.inputs):
            return scope.call is not None or port not in self._fed
        fed = self._inputs.get(self._function.inputs[position])
        return fed is None or (scope.call is None and port == fed)

    def _source(self, tensor: _Tensor, *, enters_calls: bool = True) -> _Tensor:
        scope, port = tensor
        while self._steps < _MAX_STEPS and not (scope.graph.function is None and port in self._fed):
            self._steps += 1
            (name, index), node, call = port, scope.graph.nodes.get(port[0]), scope.call
            if name == ARGUMENTS and call and scope.caller and index < len(call.sources):
                scope, port = scope.caller, call.sources[index]
            elif node and Trait.COPY in node.traits and 0 <= index < len(node.sources):
                port = node.sources[index]
            elif node and enters_calls and (callee := self._callee(node, scope)) and 0 <= index < len(callee.returns):
                scope, port = _Scope(callee, node, scope, scope.depth + 1), callee.returns[index]
            else:
                break
        return scope, port

    def _callee(self, node: ResolvedNode, scope: _Scope) -> ResolvedGraph | None:
        called, functions = called_function(node), self._program.functions
        is_recursive = scope.depth > len(functions)
        return (
            self._program.instantiate(called)[0] if called and called.name in functions and not is_recursive else None
        )


def _operation(node: ResolvedNode) -> object:
    """What a node computes from its inputs. The shapes that it records have no part in that."""
    attrs = {name: getattr(value, "proto", value) for name, value in node.op.attrs.items() if name != "output_shapes"}
    return node.op.name, len(node.sources), attrs
