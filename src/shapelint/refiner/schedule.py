"""Ordering a plan's steps, and gathering those of each dataflow loop.

A dataflow (v1) loop is a *frame*: tensors come in through Enter nodes, go round from NextIteration to Merge, and
leave through Exit nodes. Each becomes one `Loop` in the schedule of its surroundings, so loops nest as they do in code.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from shapelint.diagnostics import Code, Fault
from shapelint.refiner.plan import NOWHERE, Plan, Port, Step
from shapelint.registry import Role

MAX_LOOP_DEPTH = 64
_MAX_CYCLE_SHOWN = 12
_T = TypeVar("_T")


class Loop:
    """The steps of one frame."""

    def __init__(self, name: str, parent: Loop | None) -> None:
        self.name = name
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.heads: list[tuple[Step, list[Port], list[Port]]] = []
        """Each loop variable's Merge, with where its first value comes from and where its later ones do."""
        self.schedule: list[Step | Loop] = []
        """All of one iteration but the heads."""
        self.exits: list[Step] = []
        self.own_steps: list[Step] = []
        """Every step that runs in this frame itself."""


def schedule(plan: Plan) -> None:
    """Fill in ``plan.schedule``, cutting the edges that no order can satisfy."""
    steps = plan.steps
    back_edges = {
        step: ports
        for step in plan.routers
        if step.op.role is Role.MERGE and (ports := _sources_with_role(step, Role.NEXT_ITERATION, plan))
    }

    def producers(step: Step) -> list[Step]:
        back = back_edges.get(step, ())
        names = [port[0] for port in step.sources if port not in back]
        return [steps[name] for name in (*names, *step.controls) if name in steps]

    order = list(steps.values())
    if not _is_sorted(order, back_edges):
        order = _sort(order, producers, _cut_cycle)
    plan.schedule = list(order)
    if back_edges or any(step.op.role in (Role.ENTER, Role.EXIT) for step in plan.routers):
        needs = {step: producers(step) for step in order}
        frames = _assign_frames(order, needs)
        nested = _nest(plan, frames, back_edges, needs) if frames else None
        if nested is None:
            for step, ports in back_edges.items():
                step.sources = tuple(NOWHERE if port in ports else port for port in step.sources)
        else:
            plan.schedule = nested
            plan.loop_depth = max(frame.depth for frame in frames.values()) if frames else 0
        plan.looped = {step.name for step, frame in frames.items() if frame.parent} if frames else set(steps)


def in_order(schedule: list[Step | Loop]) -> Iterator[Step]:
    """Every step of a schedule, each after those that it needs but for the back edges of loops."""
    for unit in schedule:
        if isinstance(unit, Loop):
            yield from (head for head, _, _ in unit.heads)
            yield from in_order(unit.schedule)
        else:
            yield unit


def _sources_with_role(step: Step, role: Role, plan: Plan) -> list[Port]:
    return [port for port in step.sources if (producer := plan.steps.get(port[0])) and producer.op.role is role]


def _is_sorted(order: list[Step], back_edges: dict[Step, list[Port]]) -> bool:
    """The usual case, and much quicker to confirm than to bring about."""
    seen: set[str] = set()
    for step in order:
        for port in step.sources:
            if port[0] not in seen and port[0][:1] != "\0" and port not in back_edges.get(step, ()):
                return False
        if step.controls and not seen.issuperset(step.controls):
            return False
        seen.add(step.name)
    return True


def _sort(items: Iterable[_T], needs: Callable[[_T], Iterable[_T]], on_cycle: Callable[[list[_T]], None]) -> list[_T]:
    """A depth-first topological order. A cycle is passed on as a list in which each item needs the next."""
    done: dict[_T, None] = {}
    for root in items:
        if root in done:
            continue
        path: list[_T] = [root]
        depth: dict[_T, int] = {root: 0}
        pending: list[Iterator[_T]] = [iter(needs(root))]
        while pending:
            for needed in pending[-1]:
                if needed in depth:
                    start = depth[needed]
                    on_cycle(path[start:] if len(path) - start <= 1000 else [needed, *path[-1000:]])
                elif needed not in done:
                    depth[needed] = len(path)
                    path.append(needed)
                    pending.append(iter(needs(needed)))
                    break
            else:
                pending.pop()
                del depth[path[-1]]
                done[path.pop()] = None
    return list(done)


def _cut_cycle(cycle: list[Step]) -> None:
    producer, consumer = cycle[0], cycle[-1]
    consumer.sources = tuple(NOWHERE if port[0] == producer.name else port for port in consumer.sources)
    consumer.controls = tuple(name for name in consumer.controls if name != producer.name)
    if not any(fault.code is Code.CYCLE for step in cycle for fault in step.faults):
        names = [step.name for step in reversed(cycle)]
        if len(names) > _MAX_CYCLE_SHOWN:
            names[_MAX_CYCLE_SHOWN - 2 : -1] = ["..."]
        consumer.refuse(Code.CYCLE, f"the node depends on itself: {' -> '.join([*names, consumer.name])}")


def _assign_frames(order: list[Step], producers: dict[Step, list[Step]]) -> dict[Step, Loop] | None:
    """The frame that each step runs in; ``None`` if some edge crosses frames wrongly."""
    outermost = Loop("", None)
    children: dict[tuple[Loop, str], Loop] = {}
    runs_in: dict[Step, Loop] = {}
    feeds: dict[Step, Loop | None] = {}  # None downstream of a fault, to report it once
    for step in order:
        known = {where: producer for producer in producers[step] if (where := feeds[producer])}
        frame: Loop | None = next(iter(known), outermost)
        if len(known) > 1:
            sides = " and ".join(f"'{source.name}' is {_describe(where)}" for where, source in known.items())
            hint = "a tensor comes into a loop through an Enter node, and leaves it through an Exit node"
            step.faults += (Fault(Code.FRAME_MISMATCH, f"inputs are in different frames: {sides}", hint=hint),)
        if len(known) > 1 or step.faults or not all(feeds[producer] for producer in producers[step]):
            frame = None
        if frame:
            runs_in[step] = frame
            if step.op.role is Role.ENTER:
                name = step.op.attrs.get("frame_name", "")
                frame = children.get((frame, name)) or children.setdefault((frame, name), Loop(name, frame))
            elif step.op.role is Role.EXIT and not (frame := frame.parent):
                step.faults += (Fault(Code.FRAME_MISMATCH, "the node leaves a loop, but its input is in none"),)
        feeds[step] = frame if frame and frame.depth <= MAX_LOOP_DEPTH else None
    return runs_in if all(feeds.values()) else None


def _describe(frame: Loop) -> str:
    return f"in loop '{frame.name}'" if frame.parent else "outside every loop"


def _nest(
    plan: Plan,
    frames: dict[Step, Loop],
    back_edges: dict[Step, list[Port]],
    producers: dict[Step, list[Step]],
) -> list[Step | Loop] | None:
    """The outermost frame's schedule; ``None`` if some loop is not one that can be run as a unit."""
    needs: dict[Step | Loop, list[Step | Loop]] = {}
    for step, frame in frames.items():
        if back := back_edges.get(step):
            entries = _sources_with_role(step, Role.ENTER, plan)
            if stray := [name for name, _ in back if frames[plan.steps[name]] is not frame]:
                message = (
                    f"the node is {_describe(frame)}, but '{stray[0]}' is {_describe(frames[plan.steps[stray[0]]])}"
                )
                step.faults += (Fault(Code.FRAME_MISMATCH, message),)
            if stray or not entries or len(entries) + len(back) != len(step.sources) or step.controls:
                return None
            frame.heads.append((step, entries, back))
        else:
            frame.schedule.append(step)
        if step.op.role is Role.EXIT:
            frame.exits.append(step)
        if frame.parent and not frame.own_steps:
            frame.parent.schedule.append(frame)
        frame.own_steps.append(step)
        for producer in producers[step]:
            if producer not in back_edges:
                consumer, needed = _siblings(step, producer, frames)
                needs.setdefault(consumer, []).append(needed)
    cycles: list[list[Step | Loop]] = []
    loops = set(frames.values())
    for loop in loops:
        loop.schedule = _sort(loop.schedule, lambda unit: needs.get(unit, ()), cycles.append)
    return None if cycles else next(loop for loop in loops if not loop.parent).schedule


def _siblings(a: Step, b: Step, frames: dict[Step, Loop]) -> tuple[Step | Loop, Step | Loop]:
    """What stands for each of two steps in the schedule of the innermost frame that holds both."""
    units: list[Step | Loop] = [a, b]
    within = [frames[a], frames[b]]
    while within[0] is not within[1]:
        deeper = within[1].depth > within[0].depth
        units[deeper] = loop = within[deeper]
        assert loop.parent is not None
        within[deeper] = loop.parent
    return units[0], units[1]
