"""Ordering a graph's nodes, and gathering those of each dataflow loop.

A dataflow (v1) loop is a *frame*: tensors come in through Enter nodes, go round from NextIteration to Merge, and
leave through Exit nodes. Each becomes one unit in the schedule of its surroundings, so loops nest as in code.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from shapelint.diagnostics import Code, run_error
from shapelint.refiner.resolved import ARGUMENTS, NOWHERE, DataflowLoop, Port, ResolvedGraph, ResolvedNode, Schedule
from shapelint.registry import Role

MAX_LOOP_DEPTH = 64
_MAX_CYCLE_SHOWN = 12
_MAX_CYCLE_KEPT = 1000
_T = TypeVar("_T")


class _LoopFrame:
    """A loop, and its place among the others. The outermost frame has no parent, and runs once."""

    def __init__(self, name: str, parent: _LoopFrame | None) -> None:
        self.name = name
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.loop = DataflowLoop()


def schedule(graph: ResolvedGraph) -> None:
    """Fill in ``graph.schedule``, cutting the edges that no order can satisfy."""
    nodes = graph.nodes
    back_edges = {
        node: ports
        for node in graph.control_flow_nodes
        if node.op.role is Role.MERGE and (ports := _sources_with_role(node, Role.NEXT_ITERATION, graph))
    }

    def producers(node: ResolvedNode) -> list[ResolvedNode]:
        found, back = [], back_edges.get(node, ())
        for port in node.sources:
            if port[0] in nodes and port not in back:
                found.append(nodes[port[0]])
        for name in node.controls:
            if name in nodes:
                found.append(nodes[name])
        return found

    order = list(nodes.values())
    if not _is_sorted(order, back_edges):
        order = _sort(order, producers, _cut_cycle)
    graph.schedule = list(order)
    if back_edges or any(node.op.role in (Role.ENTER, Role.EXIT) for node in graph.control_flow_nodes):
        needs = {node: producers(node) for node in order}
        frames = _assign_frames(order, needs)
        nested = _nest(graph, frames, back_edges, needs) if frames else None
        if nested is None:
            for node, ports in back_edges.items():
                node.sources = tuple(NOWHERE if port in ports else port for port in node.sources)
        else:
            graph.schedule = nested
            graph.loop_depth = max(frame.depth for frame in set(frames.values())) if frames else 0
        graph.looped = {node.name for node, frame in frames.items() if frame.parent} if frames else set(nodes)


def _sources_with_role(node: ResolvedNode, role: Role, graph: ResolvedGraph) -> list[Port]:
    return [port for port in node.sources if (producer := graph.nodes.get(port[0])) and producer.op.role is role]


def _is_sorted(order: list[ResolvedNode], back_edges: dict[ResolvedNode, list[Port]]) -> bool:
    """The usual case, and much quicker to confirm than to bring about."""
    seen = {ARGUMENTS, NOWHERE[0]}
    for node in order:
        for port in node.sources:
            if port[0] not in seen and port not in back_edges.get(node, ()):
                return False
        if node.controls and not seen.issuperset(node.controls):
            return False
        seen.add(node.name)
    return True


def _sort(items: Iterable[_T], needs: Callable[[_T], Sequence[_T]], on_cycle: Callable[[list[_T]], None]) -> list[_T]:
    """A depth-first topological order. A cycle is passed on as a list in which each item needs the next."""
    order: list[_T] = []
    path: list[_T] = []
    is_done: dict[_T, bool] = {}
    pending: list[_T | None] = [*items]  # last first; a None marks where the end of the path is complete
    pending.reverse()
    while pending:
        if (item := pending.pop()) is None:
            order.append(path.pop())
            is_done[order[-1]] = True
        elif item not in is_done:
            is_done[item] = False
            path.append(item)
            pending.append(None)
            for needed in reversed(needs(item)):
                if not is_done.get(needed):
                    pending.append(needed)
        elif not is_done[item]:
            recent = path[-_MAX_CYCLE_KEPT:]
            on_cycle(recent[recent.index(item) :] if item in recent else [item, *recent])
    return order


def _cut_cycle(cycle: list[ResolvedNode]) -> None:
    producer, consumer = cycle[0], cycle[-1]
    consumer.sources = tuple(NOWHERE if port[0] == producer.name else port for port in consumer.sources)
    consumer.controls = tuple(name for name in consumer.controls if name != producer.name)
    if not any(diagnostic.code is Code.CYCLE for node in cycle for diagnostic in node.diagnostics):
        names = [node.name for node in reversed(cycle)]
        if len(names) > _MAX_CYCLE_SHOWN:
            names[_MAX_CYCLE_SHOWN - 2 : -1] = ["..."]
        consumer.refuse(Code.CYCLE, f"the node depends on itself: {' -> '.join([*names, consumer.name])}")


def _assign_frames(
    order: list[ResolvedNode], producers: dict[ResolvedNode, list[ResolvedNode]]
) -> dict[ResolvedNode, _LoopFrame] | None:
    """The frame that each node runs in; ``None`` if some edge crosses frames wrongly."""
    outermost = _LoopFrame("", None)
    children: dict[tuple[_LoopFrame, str], _LoopFrame] = {}
    runs_in: dict[ResolvedNode, _LoopFrame] = {}
    feeds: dict[ResolvedNode, _LoopFrame | None] = {}  # None downstream of a fault, to report it once
    for node in order:
        arriving = set(map(feeds.get, producers[node])) or {outermost}
        if len(arriving) > 1:
            _refuse_mixed_frames(node, {where: source for source in producers[node] if (where := feeds[source])})
        frame = arriving.pop() if len(arriving) == 1 and not node.diagnostics else None
        if frame:
            runs_in[node] = frame
        if frame and (role := node.op.role):
            if role is Role.ENTER:
                name = node.op.attrs.get("frame_name", "")
                frame = children.get((frame, name)) or children.setdefault((frame, name), _LoopFrame(name, frame))
            elif role is Role.EXIT and not (frame := frame.parent):
                message = "the node leaves a loop, but its input is in none"
                node.diagnostics += (run_error(Code.FRAME_MISMATCH, message),)
        feeds[node] = frame if frame and frame.depth <= MAX_LOOP_DEPTH else None
    return runs_in if all(feeds.values()) else None


def _refuse_mixed_frames(node: ResolvedNode, sources: dict[_LoopFrame, ResolvedNode]) -> None:
    if len(sources) > 1:
        sides = " and ".join(f"'{source.name}' is {_describe(where)}" for where, source in sources.items())
        hint = "a tensor comes into a loop through an Enter node, and leaves it through an Exit node"
        node.diagnostics += (run_error(Code.FRAME_MISMATCH, f"inputs are in different frames: {sides}", hint=hint),)


def _describe(frame: _LoopFrame) -> str:
    return f"in loop '{frame.name}'" if frame.parent else "outside every loop"


def _nest(
    graph: ResolvedGraph,
    frames: dict[ResolvedNode, _LoopFrame],
    back_edges: dict[ResolvedNode, list[Port]],
    producers: dict[ResolvedNode, list[ResolvedNode]],
) -> Schedule | None:
    """The outermost frame's schedule; ``None`` if some loop is not one that can be run as a unit."""
    needs: defaultdict[ResolvedNode | DataflowLoop, Schedule] = defaultdict(list)
    for node, frame in frames.items():
        loop = frame.loop
        if back := back_edges.get(node):
            entries = _sources_with_role(node, Role.ENTER, graph)
            if stray := [name for name, _ in back if frames[graph.nodes[name]] is not frame]:
                message = (
                    f"the node is {_describe(frame)}, but '{stray[0]}' is {_describe(frames[graph.nodes[stray[0]]])}"
                )
                node.diagnostics += (run_error(Code.FRAME_MISMATCH, message),)
            if stray or not entries or len(entries) + len(back) != len(node.sources) or node.controls:
                return None
            loop.heads.append((node, entries, back))
        else:
            loop.schedule.append(node)
        if node.op.role is Role.EXIT:
            loop.exits.append(node)
        if frame.parent and not loop.own_nodes:
            frame.parent.loop.schedule.append(loop)
        loop.own_nodes.append(node)
        for producer in producers[node]:
            if producer not in back_edges:
                consumer, needed = (node, producer) if frames[producer] is frame else _siblings(node, producer, frames)
                needs[consumer].append(needed)
    cycles: list[Schedule] = []
    distinct = set(frames.values())
    for outer in {frame.parent for frame in distinct if frame.parent}:  # an innermost loop is in order already
        outer.loop.schedule = _sort(outer.loop.schedule, needs.__getitem__, cycles.append)
    return None if cycles else next(frame for frame in distinct if not frame.parent).loop.schedule


def _siblings(
    a: ResolvedNode, b: ResolvedNode, frames: dict[ResolvedNode, _LoopFrame]
) -> tuple[ResolvedNode | DataflowLoop, ResolvedNode | DataflowLoop]:
    """What stands for each of two nodes in the schedule of the innermost frame that holds both."""
    units: Schedule = [a, b]
    within = [frames[a], frames[b]]
    while within[0] is not within[1]:
        deeper = 1 if within[1].depth > within[0].depth else 0
        frame = within[deeper]
        assert frame.parent is not None
        units[deeper], within[deeper] = frame.loop, frame.parent
    return units[0], units[1]
