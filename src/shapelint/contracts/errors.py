"""The errors of a model, as the nodes that they leave unproved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attrs import evolve

from shapelint.checks import CheckContext, Finding
from shapelint.checks.devices import check_placement
from shapelint.contracts.contract import Unproved
from shapelint.diagnostics import Code, Severity, Stage
from shapelint.graph import Node


class Errors:
    """They are found once, for all of a model's entry points."""

    def __init__(self, context: CheckContext, findings: Iterable[Finding]) -> None:
        self._reported = [each for each in findings if each.diagnostic.severity is Severity.ERROR]
        self._lacks_kernels = bool(_missing_kernels(context._replace(needed=None)))

    def met_by(self, run: CheckContext) -> Iterator[Unproved]:
        """What keeps the model from loading, and what stops one of the nodes that ``run`` needs."""
        errors = [each for each in self._reported if _concerns(each, run)]
        if self._lacks_kernels:
            errors += _missing_kernels(run)
        for diagnostic, node, function, _ in errors:
            yield Unproved(node.name if isinstance(node, Node) else None, function, diagnostic.message)


def _missing_kernels(context: CheckContext) -> list[Finding]:
    """What no kernel of a CPU runs, unless another device is named."""
    if context.model.format == "tfjs":
        return []
    options = evolve(context.options, device=context.options.device or "CPU")
    findings = check_placement(context._replace(options=options))
    return [each for each in findings if each.diagnostic.code is Code.NO_KERNEL]


def _concerns(error: Finding, run: CheckContext) -> bool:
    if error.diagnostic.stage is not Stage.RUN:
        return True
    if error.instance:
        return run.needs(error.instance)
    if error.function is None and isinstance(error.node, Node) and run.needed is not None:
        return error.node.name in run.needed
    return True
