"""Searches among the values upstream, once a walk is done."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from shapelint.refiner import Frame, GraphValue, Port, Reach, ResolvedNode, Specialization
from shapelint.types import TensorType, range_of

_MAX_HOPS = 1000


def upstream(values: Iterable[GraphValue], passes: Callable[[GraphValue], bool]) -> Iterator[GraphValue]:
    """``values`` and all that they are computed from, but not what lies behind a tensor that ``passes`` refuses.

    A body that several calls share is searched only for the first call, which keeps the time linear. For the other
    calls, the search goes straight to their operands.
    """
    pending = list(values)
    seen: dict[tuple[Specialization, Port], Frame] = {}
    skipped: set[Frame] = set()
    while pending:
        value = pending.pop()
        frame, key = value.frame, (value.frame.specialization, value.port)
        if key not in seen:
            seen[key] = frame
            yield value
            if passes(value):
                pending += value.sources()
        elif seen[key] != frame and frame not in skipped and frame.caller and frame.call and passes(value):
            skipped.add(frame)
            pending += frame.caller.operands(frame.call)


def nodes_under(
    frame: Frame, nodes: Iterable[ResolvedNode], reach: Reach = Reach.NEVER
) -> Iterator[tuple[Frame, ResolvedNode]]:
    """``nodes``, and those of each function that they call at least as surely as ``reach``. Each body comes once."""
    bodies, seen = [(frame, nodes)], set()
    for frame, nodes in bodies:
        for node in nodes:
            yield frame, node
            for call in frame.calls(node):
                if call.reach <= reach and call.callee not in seen:
                    seen.add(call.callee)
                    bodies.append((frame.enter(node, call.callee), call.callee.graph.nodes.values()))


def range_origin(value: GraphValue) -> GraphValue:
    """Where the range of an integer tensor starts: at a hash, a lookup, a constant, a `Range` or the like."""
    for _ in range(_MAX_HOPS):
        data = [source for source in value.sources() if _is_data_with_a_range(source.type, value.type)]
        if not data:
            break
        value = max(data, key=lambda source: source.type.shape.rank or 0)
    return value


def _is_data_with_a_range(source: TensorType, result: TensorType) -> bool:
    """Whether ``source`` is integer data with a range, and not a parameter such as an axis or a `Range`'s limit."""
    is_integer = source.dtype is not None and source.dtype.is_integer
    return is_integer and not range_of(source).is_open and (source.value is None or result.value is not None)
