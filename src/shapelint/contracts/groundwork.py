"""What the proofs of a model's entry points have in common, worked out once for them all."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from shapelint.checks import CheckContext, Finding
from shapelint.checks.constraints import input_constraints
from shapelint.contracts.obstacles import Obstacles
from shapelint.contracts.scouting import may_have_lost_a_broadcast
from shapelint.contracts.summaries import Summary, summarize
from shapelint.contracts.ties import may_tie
from shapelint.diagnostics import Severity
from shapelint.refiner import Inference, NodeIndex, Reach
from shapelint.registry import Trait
from shapelint.types import Condition


class Groundwork:
    def __init__(self, context: CheckContext, findings: Iterable[Finding], entry_count: int) -> None:
        self.context = context
        self.errors = Obstacles(_errors_among(findings), context.inference)
        self.judges_together = entry_count > 1
        """Whether the target is asked once the proofs are done, and not of each attempt at one."""
        self.symbols = context.inference.copy_of_symbols() if self.judges_together else None
        """Proofs that are judged together must not have one name for two sizes."""
        self._trunks: dict[int, frozenset[str]] = {}
        """What proofs have inherited, by identity. Keeping a set keeps another from coming by its identity."""
        self._summaries: dict[int, Summary] = {}

    @cached_property
    def tying(self) -> NodeIndex[Condition]:
        """The conditions of the general view that a top-level node is sure to need, and that may tie sizes."""
        constraints = input_constraints(self.context._replace(needed=self.context.inference.graph.nodes.keys()))
        sure = (each for each in constraints if each.instance.reach < Reach.MAYBE and may_tie(each.condition))
        return NodeIndex((each.instance.outermost.node.name, each.condition) for each in sure)

    @cached_property
    def needs_scouting(self) -> bool:
        return may_have_lost_a_broadcast(self.context.inference)

    @cached_property
    def parses_examples(self) -> bool:
        return self.context.inference.program.has(Trait.EXAMPLE_PARSER)

    def focused(self, proof: Inference) -> tuple[Inference, Summary]:
        """A proof without the nodes that the summary of its trunk stands for, and that summary.

        Under dataflow control, whether an inherited node runs may depend on a revised one, so none is left out.
        """
        if proof.lineage is None or proof.graph.control_flow_nodes:
            return proof, Summary()
        trunk = proof.lineage.inherited
        if id(trunk) not in self._trunks:  # a summary pays only if it is used more than once
            self._trunks[id(trunk)] = trunk
            return proof, Summary()
        if id(trunk) not in self._summaries:
            self._summaries[id(trunk)] = summarize(self.context._replace(inference=proof), trunk)
        summary = self._summaries[id(trunk)]
        return proof.focused_on(proof.lineage.revised | summary.nodes), summary


def _errors_among(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A finding is the gravest of its duplicates."""
    return (each._replace(duplicates=tuple(filter(_is_error, each.duplicates))) for each in filter(_is_error, findings))


def _is_error(finding: Finding) -> bool:
    return finding.diagnostic.severity is Severity.ERROR
