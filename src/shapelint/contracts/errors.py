"""The nodes that are unproved because of an error, or because the target is not known to run them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from shapelint.checks import CheckContext, Finding
from shapelint.contracts.contract import Unproved
from shapelint.contracts.entry_points import GRAPH
from shapelint.diagnostics import Severity, Stage
from shapelint.graph import Node
from shapelint.refiner import Inference, Port


class Errors:
    """A model's errors, collected once for all its entry points."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._reported = [each for each in findings if each.diagnostic.severity is Severity.ERROR]

    def met_by(self, run: CheckContext, key: str) -> Iterator[Unproved]:
        """The errors that keep the model from loading, or that stop a node which ``run`` needs."""
        return (_unproved(each) for each in self._reported if _concerns(each, run, key))


def unvouched(run: CheckContext, key: str, proving: Inference) -> Iterator[Unproved]:
    """The nodes of ``run`` that its target finds illegal or does not know, with the types of the ``proving`` walk."""
    context, target = run._replace(inference=proving, proved_signature=None if key == GRAPH else key), run.target
    findings = (*target.illegal_nodes(context), *target.unknown_nodes(context))
    return (_unproved(each) for each in findings if _concerns(each, context, key))


def diverging(run: CheckContext, proving: Inference, outputs: Mapping[str, Port]) -> list[str]:
    """The ``outputs`` that the target may compute otherwise than TensorFlow. A node in a function may affect any."""
    findings = list(run.target.diverging_nodes(run._replace(inference=proving)))
    if any(each.function for each in findings):
        return list(outputs)
    names = {each.node.name for each in findings if isinstance(each.node, Node)}
    return [label for label, (node, _) in outputs.items() if names and not names.isdisjoint(proving.needed_by([node]))]


def _unproved(finding: Finding) -> Unproved:
    node = finding.node.name if isinstance(finding.node, Node) else None
    return Unproved(node, finding.function, finding.diagnostic.message)


def _concerns(error: Finding, run: CheckContext, key: str) -> bool:
    """Whether ``error`` affects ``run``, which runs the signature ``key``."""
    if error.diagnostic.stage is not Stage.RUN:
        return True
    if isinstance(error.node, str):
        return key in (error.node, GRAPH)
    if error.instance:
        return run.needs(error.instance)
    if error.function is None and isinstance(error.node, Node) and run.needed is not None:
        return error.node.name in run.needed
    return True
