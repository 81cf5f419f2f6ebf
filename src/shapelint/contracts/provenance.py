"""Finding nodes in all the bodies that run, and the parts of a request that they depend on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from shapelint.refiner import Frame, GraphValue, Inference, NodeInstance, Port, Reach, Specialization
from shapelint.registry import Trait, Traits
from shapelint.types.fed import Fed, Source

_MAX_TENSORS = 2000
"""How far upstream of one node the search goes."""


def instances_where(inference: Inference, test: Callable[[Traits], object]) -> Iterator[NodeInstance]:
    """The nodes whose traits pass ``test``, in each body that may run. The walk itself lists only the notable ones."""
    bodies: dict[Specialization, NodeInstance | None] = {inference.main: None}
    for caller in inference.instances:
        for call in caller.result.calls if caller.reach is not Reach.NEVER else ():
            bodies.setdefault(call.callee, caller)
    for body, called_by in bodies.items():
        for name, node in body.graph.nodes.items():
            if test(node.traits) and name in body.results:
                yield NodeInstance(body, node, body.results[name], Reach.MAYBE, called_by)


def frame_of(instance: NodeInstance) -> Frame:
    caller = instance.caller
    return frame_of(caller).enter(caller.node, instance.specialization) if caller else Frame(instance.specialization)


def sources_behind(instance: NodeInstance) -> set[Source]:
    """The inputs and the features whose elements lead to a node or to its being run."""
    return {value.type.range.source.whole for value in _behind(instance) if isinstance(value.type.range, Fed)}


def names_behind(instance: NodeInstance, inputs: Mapping[str, Port]) -> list[str]:
    """The same in words, with the inputs whose elements are not followed."""
    labels = {port: label for label, port in inputs.items()}
    names = set()
    for value in _behind(instance):
        if isinstance(fed := value.type.range, Fed):
            source = fed.source
            names.add(f"'{source.input}'" if source.feature is None else f"feature '{source.feature}'")
        elif value.frame.caller is None and value.port in labels:
            names.add(f"'{labels[value.port]}'")
    return sorted(names)


def _behind(instance: NodeInstance) -> list[GraphValue]:
    """The tensors upstream of a node, as far as what a client sent. A tensor that is only measured does not count."""
    starts = frame_of(instance).operands(instance.node)
    caller = instance.caller
    while caller:
        if Trait.CONDITIONAL in caller.node.traits:
            starts += frame_of(caller).operands(caller.node)[:1]
        caller = caller.caller
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for value in found:
        if len(found) < _MAX_TENSORS and not isinstance(value.type.range, Fed) and Trait.MEASURE not in value.traits:
            further = [each for each in dict.fromkeys(value.sources()) if each not in seen]
            seen.update(further)
            found += further
    return found
