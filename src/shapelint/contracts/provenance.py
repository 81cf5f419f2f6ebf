"""Which of a request's elements a node depends on."""

from __future__ import annotations

from collections.abc import Iterable

from shapelint.refiner import Frame, GraphValue, NodeInstance
from shapelint.registry import Trait
from shapelint.types.fed import Fed, Source

_MAX_TENSORS = 2000
"""How far upstream of one node the search goes."""


def frame_of(instance: NodeInstance) -> Frame:
    caller = instance.caller
    return frame_of(caller).enter(caller.node, instance.specialization) if caller else Frame(instance.specialization)


def sources_behind(instance: NodeInstance) -> set[Source]:
    """The inputs and the features that lead to a node or to its being run."""
    starts = frame_of(instance).operands(instance.node)
    caller = instance.caller
    while caller:
        if Trait.CONDITIONAL in caller.node.traits:
            starts += frame_of(caller).operands(caller.node)[:1]
        caller = caller.caller
    return _fed_upstream(starts)


def _fed_upstream(starts: Iterable[GraphValue]) -> set[Source]:
    found = set()
    queue = list(dict.fromkeys(starts))
    seen = set(queue)
    for value in queue:
        if isinstance(value.type.range, Fed):
            found.add(value.type.range.source.whole)
        elif len(queue) < _MAX_TENSORS:
            further = [each for each in dict.fromkeys(value.sources()) if each not in seen]
            seen.update(further)
            queue += further
    return found
