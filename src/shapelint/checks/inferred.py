"""The faults that the refiner met on its walk."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.importer import importer_refusals
from shapelint.checks.locating import steps_in_use
from shapelint.checks.runtimes import runtime_of
from shapelint.diagnostics import Code, Severity, refusal
from shapelint.graph import Node
from shapelint.refiner import Reach, Site


def check_links(subject: Subject) -> Iterator[Finding]:
    """Edges and names that no plan could be made from."""
    callers = cache(lambda: _first_callers(subject))
    for plan in subject.inference.plans():
        function = plan.function_name
        for fault in plan.faults:
            if caller := callers().get(function):
                yield Finding(fault._replace(message=f"in function '{function}', {fault.message}"), *caller)
            else:
                yield Finding(fault, None, function)
        for node in plan.duplicates:
            yield Finding(refusal(Code.DUPLICATE_NAME, f"an earlier node is also called '{node.name}'"), node, function)
        for step in plan.steps.values():
            if step.faults:
                yield from (Finding(fault, step.node, function) for fault in step.faults)


def _first_callers(subject: Subject) -> dict[str | None, tuple[Node, str | None]]:
    """A function has no place in a graph, so what is wrong with it as a whole is shown at a node that uses it."""
    callers: dict[str | None, tuple[Node, str | None]] = {}
    for function, step in steps_in_use(subject):
        for name in step.op.functions():
            callers.setdefault(name, (step.node, function))
    return callers


def check_nodes(subject: Subject) -> Iterator[Finding]:
    """What signatures and shape functions found, as severe as the node is sure to run."""
    inference = subject.inference
    refusals = cache(lambda: {} if subject.model.format == "tfjs" else importer_refusals(inference))
    for site in inference.sites:
        faults = site.outcome.faults
        if faults and site.reach >= Reach.MAYBE and site.activation is inference.main and site.step in refusals():
            faults = (refusals()[site.step],)
        for fault in faults:
            if not fault.at_load:
                if site.reach is Reach.NEVER or not is_needed(site, subject):
                    continue
                if site.reach is Reach.MAYBE and fault.code is Code.FAILED_ASSERTION:  # the branch is there to refuse
                    continue
                is_accepted = fault.accepted_by is not None and runtime_of(site, subject) >= fault.accepted_by
                if (site.reach is Reach.MAYBE or is_accepted) and fault.severity is Severity.ERROR:
                    fault = fault._replace(severity=Severity.WARNING)
            yield Finding(fault, site.step.node, site.activation.plan.function_name, site)


def is_failure(finding: Finding) -> bool:
    """Whether a node fails when it runs, which other input sizes may cure."""
    return finding.fault.severity is Severity.ERROR and not finding.fault.at_load


def is_needed(site: Site, subject: Subject) -> bool:
    """Whether the requested outputs depend on ``site``."""
    if subject.needed is None:
        return True
    while site.caller:
        site = site.caller
    return site.activation is subject.inference.main and site.step.name in subject.needed
