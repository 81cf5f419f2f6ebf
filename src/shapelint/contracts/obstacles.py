"""The nodes that are unproved because of a finding: an error, or a doubt of the target's."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import field, frozen

from shapelint.checks import Finding
from shapelint.contracts.contract import Unproved
from shapelint.contracts.entry_points import GRAPH, EntryPoint
from shapelint.diagnostics import Stage
from shapelint.graph import Node
from shapelint.refiner import Inference, NodeIndex


@frozen(order=True)
class _Member:
    """A finding or one of its duplicates. They are all equal, so that a contract lists only one."""

    position: int
    finding: Finding = field(eq=False)


class Obstacles:
    """The findings of one walk, filed by the runs that meet them."""

    def __init__(self, findings: Iterable[Finding], inference: Inference) -> None:
        self._everywhere: list[_Member] = []
        self._by_signature: dict[str, list[_Member]] = {}
        at_nodes: list[tuple[str, _Member]] = []
        for position, first in enumerate(findings):
            for found in (first, *first.duplicates):
                member = _Member(position, found)
                if found.diagnostic.stage is not Stage.RUN:
                    self._everywhere.append(member)
                elif isinstance(found.node, str):
                    self._by_signature.setdefault(found.node, []).append(member)
                elif found.instance:
                    if (outermost := found.instance.outermost).specialization is inference.main:
                        at_nodes.append((outermost.node.name, member))
                elif found.function is None and found.node:
                    at_nodes.append((found.node.name, member))
                else:
                    self._everywhere.append(member)
        self._by_node = NodeIndex(at_nodes)

    @property
    def are_all_placed(self) -> bool:
        """Whether each is known to concern only the runs of some node or signature."""
        return not self._everywhere

    def met_by(self, entry: EntryPoint) -> list[Unproved]:
        """Those that keep the model from loading, or that stop a node which ``entry`` needs."""
        keys = self._by_signature if entry.key == GRAPH else [entry.key]
        of_signatures = [member for key in keys for member in self._by_signature.get(key, ())]
        met = dict.fromkeys([*self._by_node.among(entry.nodes), *of_signatures, *self._everywhere])
        return [_unproved(member.finding) for member in sorted(met)]


def _unproved(finding: Finding) -> Unproved:
    node = finding.node.name if isinstance(finding.node, Node) else None
    return Unproved(node, finding.function, finding.diagnostic.message)
