"""What a trunk asks of a request, worked out once for all the proofs that inherit its results.

Most of a trunk's obligations follow from a few of them, its *witnesses*. A proof that discharges those has discharged
the rest, and need not look at their nodes. Any other obligation is left to each proof.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from shapelint.checks import CheckContext
from shapelint.contracts.conditions import Conditions, complexity
from shapelint.contracts.discharge import is_about_sizes
from shapelint.contracts.obligations import Obligation, obligations_of
from shapelint.contracts.tensor_sizes import MAX_ELEMENTS, SizesInRun, TensorSizes
from shapelint.refiner import Inference
from shapelint.rules import Strength
from shapelint.types import Condition, Expr


class Summary(NamedTuple):
    """The default is that of no trunk."""

    nodes: frozenset[str] = frozenset()
    """The nodes of the trunk that each proof must still look at."""
    witnesses: frozenset[Condition] = frozenset()
    """Conditions that some of those nodes need. They imply all that the other nodes need."""
    sizes: frozenset[Expr] = frozenset()
    """The sizes of the trunk's tensors."""

    def is_upheld(self, left: Iterable[Obligation]) -> bool:
        """Whether it holds for a proof that has these obligations left open."""
        return self.witnesses.isdisjoint(each.condition for each in left)


def summarize(context: CheckContext, trunk: frozenset[str]) -> Summary:
    """The nodes of ``trunk`` must call nothing, and lie on no branch and in no loop."""
    inference = context.inference.focused_on(trunk)
    sizes = SizesInRun(inference).of_body(inference.main)
    obligations = list(obligations_of(context._replace(inference=inference, needed=trunk)))
    demanded = _demanded(obligations)
    witnesses = _unimplied(reversed(_unimplied(demanded)))  # a later condition may imply an earlier one too

    nodes = {demanded[each] for each in witnesses} | _readers_of_calls(inference, trunk)
    tensors = TensorSizes(sizes)
    for each in obligations:
        if ceiling := each.constraint.ceiling:
            is_met = ceiling.most >= MAX_ELEMENTS and tensors.cover(ceiling.formula)
        else:
            is_met = each.condition in demanded
        if not is_met:
            nodes.add(each.instance.node.name)
    return Summary(frozenset(nodes), frozenset(witnesses), sizes)


def _demanded(obligations: Iterable[Obligation]) -> dict[Condition, str]:
    """The conditions that go into a contract as they are, in the order of their discharge, each with its first node."""
    exact = [each for each in obligations if each.constraint.strength is not Strength.GOAL and not each.instance.guard]
    demanded: dict[Condition, str] = {}
    for each in sorted(exact, key=lambda each: (each.constraint.strength.value, complexity(each.condition))):
        if isinstance(each.condition, Condition) and is_about_sizes(each.condition) and not each.constraint.ceiling:
            demanded.setdefault(each.condition, each.instance.node.name)
    return demanded


def _unimplied(conditions: Iterable[Condition]) -> list[Condition]:
    """The conditions that do not follow from those before them."""
    known, unimplied = Conditions(), []
    for condition in conditions:
        if not known.implies(condition):
            known.add(condition)
            unimplied.append(condition)
    return unimplied


def _readers_of_calls(inference: Inference, trunk: frozenset[str]) -> set[str]:
    """Without these nodes, a result of a function would seem unused, and what computes it would seem not to run."""
    nodes, results = inference.graph.nodes, inference.main.results
    return {name for name in trunk if any(results[source].calls for source, _ in nodes[name].sources)}
