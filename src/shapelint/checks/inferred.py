"""The faults that the refiner met on its walk."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import Finding, Subject
from shapelint.diagnostics import Code, Severity, refusal
from shapelint.refiner import Reach, Site


def check_links(subject: Subject) -> Iterator[Finding]:
    """Edges and names that no plan could be made from."""
    for plan in subject.inference.plans():
        function = plan.function_name
        yield from (Finding(fault, None, function) for fault in plan.faults)
        for node in plan.duplicates:
            yield Finding(refusal(Code.DUPLICATE_NAME, f"an earlier node is also called '{node.name}'"), node, function)
        for step in plan.steps.values():
            if step.faults:
                yield from (Finding(fault, step.node, function) for fault in step.faults)


def check_nodes(subject: Subject) -> Iterator[Finding]:
    """What signatures and shape functions found, as severe as the node is sure to run."""
    for site in subject.inference.sites():
        for fault in site.outcome.faults:
            if not fault.at_load:
                if site.reach is Reach.NEVER or not is_needed(site, subject):
                    continue
                if site.reach is Reach.MAYBE and fault.severity is Severity.ERROR:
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
