"""Finding nodes in all the bodies that run, and the parts of a request that they depend on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from shapelint.refiner import GraphValue, Inference, NodeInstance, Port, Reach, Specialization, frame_of
from shapelint.registry import Trait, Traits
from shapelint.types.fed import Fed, FedSource

_MAX_TENSORS = 2000
"""How far upstream of one node the search goes."""

Steps: TypeAlias = dict[GraphValue, list[GraphValue]]
"""The sources of the tensors that earlier searches met. Searches in one walk share them, as they mostly overlap."""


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


def sources_behind(instance: NodeInstance, steps: Steps) -> set[FedSource]:
    """The inputs and the features whose elements lead to a node or to its being run."""
    return {value.type.range.source.whole for value in _behind(instance, steps) if isinstance(value.type.range, Fed)}


def names_behind(instance: NodeInstance, inputs: Mapping[str, Port], steps: Steps) -> list[str]:
    """The names of the inputs and features that a node depends on, even if their elements are not tracked."""
    labels = {port: label for label, port in inputs.items()}
    names = set()
    for value in _behind(instance, steps):
        if isinstance(fed := value.type.range, Fed):
            source = fed.source
            names.add(f"'{source.input}'" if source.feature is None else f"feature '{source.feature}'")
        elif value.frame.caller is None and value.port in labels:
            names.add(f"'{labels[value.port]}'")
    return sorted(names)


def _behind(instance: NodeInstance, steps: Steps) -> list[GraphValue]:
    """The tensors upstream of a node, up to the request's inputs. The search stops at ops that only read a shape."""
    starts = frame_of(instance).operands(instance.node)
    caller = instance.caller
    while caller:
        if Trait.CONDITIONAL in caller.node.traits:
            starts += frame_of(caller).operands(caller.node)[:1]
        caller = caller.caller
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for value in found:
        if len(found) >= _MAX_TENSORS:
            break
        if isinstance(value.type.range, Fed):
            continue
        if (sources := steps.get(value)) is None:
            sources = steps[value] = [] if Trait.MEASURE in value.traits else list(dict.fromkeys(value.sources()))
        further = [each for each in sources if each not in seen]
        seen.update(further)
        found += further
    return found
