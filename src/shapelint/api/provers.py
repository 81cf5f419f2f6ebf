"""The provers for the nodes of a model. Nodes with the same known conditions share a prover."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from functools import partial

from shapelint.contracts import Derivation
from shapelint.refiner import Demands, Feed, Met, Specialization, conditions_in
from shapelint.report.proofs import Prover
from shapelint.types import Condition, Dim, ge, symbol
from shapelint.types.parsing import parse_condition


class Provers:
    def __init__(
        self, sizes: Container[str], feeds: Iterable[Feed], assumed: Iterable[Condition] = (),
        renaming: Mapping[str, Dim] | None = None,
    ) -> None:  # fmt: skip
        """``sizes`` has the names that a question may use."""
        self._sizes = sizes
        self._fed = {(feed.node, feed.port) for feed in feeds}
        self._assumed = list(assumed)
        self._renaming = renaming or {}
        self._demands: dict[Specialization, Demands] = {}
        self._provers: dict[int, tuple[Met, Prover]] = {}

    @classmethod
    def under(cls, derivation: Derivation) -> Provers:
        """Provers that assume a contract. A question's symbols have no bounds, so the bounds become conditions."""
        contract, inference = derivation.contract, derivation.inference
        plain = {str(name): symbol(str(name)) for each in contract.inputs.values() for name in each.shape.symbols}
        truths = [*(ge(size, 1) for size in plain.values()), *map(parse_condition, contract.conditions)]
        assumed = [each for each in truths if isinstance(each, Condition)]
        return cls(plain, inference.feeds, assumed, plain)

    def at(self, run: Specialization | None, node: str | None) -> Prover:
        """The prover for the moment before ``node`` runs. Without a node, for the moment when the function returns."""
        met: Met = {}
        if run and run.results:
            met = self._demands_in(run).before(node) if node else self._demands_in(run).of_results()
        key = id(met) if met else 0
        if key not in self._provers:
            self._provers[key] = met, Prover(partial(self._conditions, met), self._sizes)
        return self._provers[key][1]

    def _demands_in(self, run: Specialization) -> Demands:
        if run not in self._demands:
            self._demands[run] = Demands(run, () if run.graph.function else self._fed, self._demands_in)
        return self._demands[run]

    def _conditions(self, met: Met) -> list[Condition]:
        truths = [each.substitute(self._renaming) if self._renaming else each for each in conditions_in(met)]
        return [*self._assumed, *(each for each in truths if isinstance(each, Condition))]
