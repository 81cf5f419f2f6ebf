"""From what is wrong with an op or a string to the nodes that have it.

Checks judge each distinct op or string once, and come here only when one is at fault.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from shapelint.checks.finding import Finding, Subject
from shapelint.diagnostics import Fault, Severity, counted
from shapelint.graph import Graph, Node
from shapelint.refiner import Plan, Step
from shapelint.refiner.binding import BoundOp


def all_nodes(graph: Graph) -> Iterator[Node]:
    return chain(graph.nodes, *[function.nodes for function in graph.functions])


def steps_in_use(
    subject: Subject, needed: set[str] | None = None, passed_over: Callable[[Step], bool] | None = None
) -> Iterator[tuple[str | None, Step]]:
    """The top-level nodes, or the ``needed`` ones, then those of every function that they may call.

    TensorFlow instantiates these whichever branches are taken. Each comes with the name of its function.
    """
    waiting: dict[str | None, list[Plan]] = {}
    for plan in subject.inference.library.function_plans():
        waiting.setdefault(plan.function_name, []).append(plan)
    plans, seen = [subject.inference.plan], set()
    for plan in plans:
        function = plan.function_name
        for step in plan.steps.values():
            if (needed is not None and not function and step.name not in needed) or (passed_over and passed_over(step)):
                continue
            yield function, step
            if waiting and step.op not in seen:
                seen.add(step.op)
                plans += [callee for name in step.op.functions() for callee in waiting.pop(name, ())]


def nodes_with(
    faults: Mapping[BoundOp, Sequence[Fault]], steps: Iterable[tuple[str | None, Step]]
) -> Iterator[Finding]:
    """The faults of some ops, at each of ``steps`` that has one of those ops."""
    if faults:
        for function, step in steps:
            yield from (Finding(fault, step.node, function) for fault in faults.get(step.op, ()))


def refusals_at_load(subject: Subject, faults: Mapping[BoundOp, Sequence[Fault]]) -> Iterator[Finding]:
    """Like `nodes_with` for the whole library."""
    steps = ((plan.function_name, step) for plan in subject.inference.plans() for step in plan.steps.values())
    return as_loaded(subject, nodes_with(faults, steps))


def as_loaded(subject: Subject, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Loading a SavedModel in Python imports every function.

    Importing a graph looks only at those in use, so a fault in any other is no error.
    """
    in_use = cache(lambda: {function for function, _ in steps_in_use(subject)})
    for found in findings:
        is_loaded = found.function is None or subject.model.format == "saved_model" or found.function in in_use()
        if is_loaded or found.fault.severity is not Severity.ERROR:
            yield found
        else:
            yield found._replace(fault=found.fault._replace(severity=Severity.WARNING))


def folded(findings: Iterable[Finding]) -> Iterator[Finding]:
    """One finding for all that say the same: the first of the gravest, which counts the other nodes."""
    groups: dict[object, list[Finding]] = {}
    for found in findings:
        groups.setdefault((found.fault.code, found.fault.subject, found.fault.message), []).append(found)
    for group in groups.values():
        first = min(group, key=lambda found: list(Severity).index(found.fault.severity))
        if others := len({(found.function, found.node) for found in group}) - 1:
            message = f"{first.fault.message} (here and at {counted(others, 'other node')})"
            first = first._replace(fault=first.fault._replace(message=message))
        yield first
