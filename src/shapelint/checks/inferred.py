"""The faults that the refiner met on its walk."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import nodes_in_use
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    Severity,
    Stage,
    import_error,
)
from shapelint.graph import Node
from shapelint.refiner import NodeInstance, Reach


def check_links(context: CheckContext) -> Iterator[Finding]:
    """Edges and names that could not be resolved."""
    callers = cache(lambda: _first_callers(context))
    for graph in context.inference.graphs():
        function = graph.function_name
        for diagnostic in graph.diagnostics:
            if caller := callers().get(function):
                yield Finding(diagnostic.with_message(f"in function '{function}', {diagnostic.message}"), *caller)
            else:
                yield Finding(diagnostic, None, function)
        for duplicate in graph.duplicates:
            message = f"an earlier node is also called '{duplicate.name}'"
            yield Finding(import_error(Code.DUPLICATE_NAME, message), duplicate, function)
        for node in graph.nodes.values():
            if node.diagnostics:
                yield from (Finding(diagnostic, node.definition, function) for diagnostic in node.diagnostics)


def _first_callers(context: CheckContext) -> dict[str | None, tuple[Node, str | None]]:
    """A function has no place in a graph, so what is wrong with it as a whole is shown at a node that uses it."""
    callers: dict[str | None, tuple[Node, str | None]] = {}
    for function, node in nodes_in_use(context):
        for name in node.op.functions():
            callers.setdefault(name, (node.definition, function))
    return callers


def check_nodes(context: CheckContext) -> Iterator[Finding]:
    """What signatures and shape functions found, as severe as the node is sure to run."""
    inference = context.inference
    suspects = [instance for instance in inference.instances if instance.result.diagnostics]
    if not suspects:
        return
    import_refusal = context.target.importer(inference)
    for instance in suspects:
        if refusal := import_refusal(instance):
            yield Finding.at(instance, refusal)
            continue
        for diagnostic in instance.result.diagnostics:
            if diagnostic.stage is Stage.IMPORT:
                yield Finding.at(instance, diagnostic)
            elif diagnostic.stage is Stage.RUN and (reached := _as_reached(diagnostic, instance, context)):
                yield Finding.at(instance, reached)


def _as_reached(diagnostic: Diagnostic, instance: NodeInstance, context: CheckContext) -> Diagnostic | None:
    """A run-time diagnostic, weakened to how surely the node runs, and on which runtime."""
    if instance.reach is Reach.NEVER or not context.needs(instance):
        return None
    may_be_skipped = instance.reach is Reach.MAYBE
    if may_be_skipped and diagnostic.code is Code.FAILED_ASSERTION:  # the branch is there to refuse bad input
        return None
    if diagnostic.severity is not Severity.ERROR:
        return diagnostic
    if may_be_skipped or context.target.tolerates(diagnostic, instance, context):
        return diagnostic.with_severity(Severity.WARNING)
    return diagnostic


def is_failure(finding: Finding) -> bool:
    """Whether a node fails for the types of its inputs, which other input sizes may cure."""
    return finding.diagnostic.severity is Severity.ERROR and finding.diagnostic.stage is not Stage.IMPORT
