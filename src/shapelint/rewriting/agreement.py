"""Whether a session and ``tf.saved_model.load`` still run one model.

That two graphs compute the same cannot be told in general. So this notes what the agreement rests on while it is known
to hold, and an edit that changes any of that counts as breaking it.
"""

from __future__ import annotations

from shapelint.checks.ways_in import called_function
from shapelint.graph import split_tensor_name
from shapelint.graph.objects import SignatureFunction
from shapelint.graph.signatures import SignatureDef, loading_nodes
from shapelint.refiner import Port, ResolvedGraph
from shapelint.registry import Trait
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.reach import ancestors, closure

Grounds = dict[str, tuple[object, str]]
"""For each part that both ways in have: what their agreement rests on, and what to say if that changes."""


def grounds_of(edition: Edition) -> Grounds:
    grounds: Grounds = {}
    if not edition.objects.nodes:
        return grounds
    for name, concrete in edition.objects.concrete_functions.items():
        grounds[f"function {name}"] = (
            _interface(edition, name, len(concrete.bound_inputs)),
            f"tf.saved_model.load calls function '{name}', which is gone or has other arguments or results now",
        )
    for body, names in edition.looked_up.items():
        nodes = edition.body(body).nodes if body is None or body in edition.program.own_functions else {}
        for name in names:
            is_there = name in nodes and (body is not None or Trait.CONSTANT in nodes[name].traits)
            grounds[f"node {name} {body}"] = is_there, f"tf.saved_model.load takes a value from node '{name}'"
    for key, function in edition.signature_functions.items():
        if signature := edition.signatures.get(key):
            grounds[f"signature {key}"] = (
                _call_of(edition, signature, function) or _computation(edition, signature, function),
                f"a session would compute signature '{key}' otherwise than tf.saved_model.load, which runs function "
                f"'{function.name}'; edit that function, and leave its call at top level as it was",
            )
    for purpose, name in loading_nodes(edition.model).items():
        grounds[purpose] = (
            _top_level(edition, [name]),
            f"the {purpose} '{name}' has been edited, but tf.saved_model.load does not run it; edit the functions that "
            "it calls instead",
        )
    return grounds


def broken(vouched: Grounds, now: Grounds) -> list[str]:
    """The parts whose agreement is no longer known."""
    return [part for part, (ground, _) in now.items() if part not in vouched or vouched[part][0] != ground]


def _interface(edition: Edition, name: str, captures: int) -> object:
    if (function := edition.program.own_functions.get(name)) is None:
        return None
    return [argument.type for argument in function.signature.input_arg], len(function.signature.output_arg), captures


def _call_of(edition: Edition, signature: SignatureDef, function: SignatureFunction) -> object:
    """If the top level does nothing but call the signature's function, what it passes and which results it gives."""
    graph = edition.program.main
    outputs = {entry.label: _copied(graph, entry.port) for entry in signature.outputs}
    calls = {name for name, _ in outputs.values()}
    call = graph.nodes.get(calls.pop()) if len(calls) == 1 else None
    if call is None or call.controls or (called := called_function(call)) is None or called.name != function.name:
        return None
    keys = {entry.port: entry.label for entry in signature.inputs}
    sources = [_copied(graph, port) for port in call.sources]
    operands = [keys.get(port) or (port, _top_level(edition, [port[0]])) for port in sources]
    return operands, {label: index for label, (_, index) in outputs.items()}


def _copied(graph: ResolvedGraph, port: Port) -> Port:
    """The tensor that ``port`` is a plain copy of."""
    for _ in graph.nodes:  # copies may form a cycle
        node = graph.nodes.get(port[0])
        if node is None or Trait.COPY not in node.traits or node.controls or port[1] >= len(node.sources):
            break
        port = node.sources[port[1]]
    return port


def _computation(edition: Edition, signature: SignatureDef, function: SignatureFunction) -> object:
    """Where the top level has its own copy of the computation, an edit to either copy leaves the other behind."""
    functions = edition.program.own_functions

    def callees(name: str) -> list[str]:
        return [callee for node in functions[name].nodes for callee in edition.functions_named_by(node)]

    reached = closure({function.name} & functions.keys(), callees)
    bodies = {name: (list(functions[name].nodes), functions[name].returns) for name in reached}
    tensors = [(entry.label, entry.port) for entry in (*signature.inputs, *signature.outputs)]
    return tensors, _top_level(edition, [split_tensor_name(entry.tensor)[0] for entry in signature.outputs]), bodies


def _top_level(edition: Edition, names: list[str]) -> object:
    """Nodes lack their weights, so they go by identity. An edit to an input or a shared constant reaches both ways."""
    graph, shared = edition.program.main, edition.looked_up[None]
    nodes = (graph.nodes[name] for name in ancestors(graph, names))
    return {node.name if node.name in shared or Trait.INPUT in node.traits else node.definition for node in nodes}
