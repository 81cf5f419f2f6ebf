"""The faults that the refiner met on its walk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial

from attrs import evolve

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import nodes_in_use
from shapelint.checks.runtimes import runtime_of
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    Severity,
    Stage,
    import_error,
)
from shapelint.graph import Node
from shapelint.refiner import ImporterView, NodeInstance, Reach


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
    importer = cache(partial(ImporterView, inference))
    for instance in inference.instances:
        if not instance.result.diagnostics:
            continue
        is_imported = instance.specialization is inference.main and context.model.format != "tfjs"
        if is_imported and (refusal := _importer_refusal(instance, importer)):
            yield Finding.at(instance, refusal)
            continue
        for diagnostic in instance.result.diagnostics:
            if diagnostic.stage is Stage.IMPORT:
                yield Finding.at(instance, diagnostic)
            elif diagnostic.stage is Stage.RUN and (reached := _as_reached(diagnostic, instance, context)):
                yield Finding.at(instance, reached)


def _importer_refusal(instance: NodeInstance, importer: Callable[..., ImporterView]) -> Diagnostic | None:
    """Why the importer refuses a top-level node that the kernel would accept, or that may never run."""
    name = instance.node.name
    if any(each.stage is Stage.IMPORT_IF_VISIBLE for each in instance.result.diagnostics):
        for seen in importer().results[name].diagnostics:
            if seen.stage is Stage.IMPORT_IF_VISIBLE:
                return seen
    if instance.reach >= Reach.MAYBE and (mismatch := importer(confirmed_only=True).mismatch_at(name)):
        hint = "TensorFlow checks this node when it loads the graph, whether or not the node runs"
        return evolve(mismatch, stage=Stage.IMPORT, hints=mismatch.hints or (hint,))
    return None


def _as_reached(diagnostic: Diagnostic, instance: NodeInstance, context: CheckContext) -> Diagnostic | None:
    """A run-time diagnostic, weakened to how surely the node runs, and on which runtime."""
    if instance.reach is Reach.NEVER or not context.needs(instance):
        return None
    may_be_skipped = instance.reach is Reach.MAYBE
    if may_be_skipped and diagnostic.code is Code.FAILED_ASSERTION:  # the branch is there to refuse bad input
        return None
    is_accepted = diagnostic.restriction is not None and runtime_of(instance, context).lifts(diagnostic.restriction)
    if diagnostic.severity is Severity.ERROR and (may_be_skipped or is_accepted):
        return diagnostic.with_severity(Severity.WARNING)
    return diagnostic


def is_failure(finding: Finding) -> bool:
    """Whether a node fails for the types of its inputs, which other input sizes may cure."""
    return finding.diagnostic.severity is Severity.ERROR and finding.diagnostic.stage is not Stage.IMPORT
