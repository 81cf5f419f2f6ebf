"""From what is wrong with an op or a string to the nodes that have it.

Checks judge each distinct op or string once, and come here only when one is at fault.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import chain

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import (
    Diagnostic,
    Severity,
    pluralize,
)
from shapelint.graph import Graph, Node
from shapelint.refiner import ResolvedGraph, ResolvedNode
from shapelint.rules import BoundOp


def all_nodes(graph: Graph) -> Iterator[Node]:
    return chain(graph.nodes, *[function.nodes for function in graph.functions])


def nodes_in_use(
    context: CheckContext, needed: Set[str] | None = None, passed_over: Callable[[ResolvedNode], bool] | None = None
) -> Iterator[tuple[str | None, ResolvedNode]]:
    """The top-level nodes, or the ``needed`` ones, then those of every function that they may call.

    TensorFlow instantiates these whichever branches are taken. Each comes with the name of its function.
    """
    waiting: dict[str | None, list[ResolvedGraph]] = {}
    program = context.inference.program
    for graph in program.function_graphs():
        waiting.setdefault(graph.function_name, []).append(graph)
    graphs, seen = [context.inference.graph], set()
    for graph in graphs:
        function = graph.function_name
        for node in graph.nodes.values():
            if (needed is not None and not function and node.name not in needed) or (passed_over and passed_over(node)):
                continue
            yield function, node
            if waiting and node.op not in seen:
                seen.add(node.op)
                graphs += [callee for name in program.functions_of(node.op) for callee in waiting.pop(name, ())]


def nodes_with(
    diagnostics: Mapping[BoundOp, Sequence[Diagnostic]], nodes: Iterable[tuple[str | None, ResolvedNode]]
) -> Iterator[Finding]:
    """The faults of some ops, at each of ``nodes`` that has one of those ops."""
    if diagnostics:
        for function, node in nodes:
            yield from (Finding(diagnostic, node.definition, function) for diagnostic in diagnostics.get(node.op, ()))


def nodes_at_load(context: CheckContext, diagnostics: Mapping[BoundOp, Sequence[Diagnostic]]) -> Iterator[Finding]:
    """Like `nodes_with` for the whole library."""
    nodes = ((graph.function_name, node) for graph in context.inference.graphs() for node in graph.nodes.values())
    return as_loaded(context, nodes_with(diagnostics, nodes))


def as_loaded(context: CheckContext, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Loading a SavedModel in Python imports every function.

    Importing a graph looks only at those in use, so a fault in any other is no error.
    """
    in_use = cache(lambda: {function for function, _ in nodes_in_use(context)})
    for found in findings:
        is_loaded = found.function is None or context.model.format == "saved_model" or found.function in in_use()
        if is_loaded or found.diagnostic.severity is not Severity.ERROR:
            yield found
        else:
            yield found._replace(diagnostic=found.diagnostic.with_severity(Severity.WARNING))


def group_duplicates(findings: Iterable[Finding]) -> Iterator[Finding]:
    """One finding for all that say the same: the first of the gravest, which counts the other nodes."""
    groups: dict[object, list[Finding]] = {}
    for found in findings:
        groups.setdefault((found.diagnostic.code, found.diagnostic.subject, found.diagnostic.message), []).append(found)
    for group in groups.values():
        first = min(group, key=lambda found: list(Severity).index(found.diagnostic.severity))
        if others := len({(found.function, found.node) for found in group}) - 1:
            message = f"{first.diagnostic.message} (here and at {pluralize(others, 'other node')})"
            duplicates = tuple(found for found in group if found is not first)
            first = first._replace(diagnostic=first.diagnostic.with_message(message), duplicates=duplicates)
        yield first
