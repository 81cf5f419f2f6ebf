"""The necessary conditions on a graph's input sizes, simplified and without repeats."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from attrs import frozen

from shapelint.checks import CheckContext
from shapelint.checks.constraints import NodeConstraint, conjunction, distinct, input_constraints
from shapelint.refiner import Reach
from shapelint.types.facts import Facts, is_tautology
from shapelint.types.parsing import parse_condition


@frozen
class Requirement:
    """Something that must be true of the input sizes for a node to succeed."""

    condition: str
    """A Python expression over the names of sizes."""
    node: str
    function: str | None
    conditional: bool
    """Whether the node may be skipped, on a branch or in a loop. An advisory requirement is conditional too."""
    advisory: bool
    """Whether only some kernels enforce it. The others give an empty result, as for a window larger than its input."""

    def holds(self, sizes: Mapping[str, int]) -> bool | None:
        """Whether the condition is true of ``sizes``. ``None`` if that depends on a size that they lack."""
        truth = parse_condition(self.condition)
        truth = truth if isinstance(truth, bool) else truth.substitute(sizes)
        return truth if isinstance(truth, bool) else None


def requirements_of(context: CheckContext) -> list[Requirement]:
    constraints = [each for each in input_constraints(context) if not is_tautology(each.condition)]
    certain = distinct(each for each in constraints if each.is_certain)
    always = conjunction(certain)
    guarded: defaultdict[object, list[NodeConstraint]] = defaultdict(list)
    for each in constraints:
        if each.is_certain or _follows_from_its_guard(each):
            continue
        if always.is_contradictory or not always.decide(each.condition):
            guarded[_guard_key(each)].append(each)
    first: dict[str, Requirement] = {}
    for group in (certain, *guarded.values()):
        for requirement in _simplified(distinct(group)):
            first.setdefault(requirement.condition, requirement)
    return list(first.values())


def _follows_from_its_guard(constraint: NodeConstraint) -> bool:
    """Whether a constraint holds whenever its node runs.

    For example, iteration 2 of a loop over rows needs two rows, but runs only if there are two.
    """
    guard = constraint.instance.guard
    return bool(guard) and _facts(guard).proves(constraint.condition)


_facts = lru_cache(maxsize=64)(Facts)


def _guard_key(constraint: NodeConstraint) -> object:
    """A key that is equal for constraints whose nodes always run together."""
    instance = constraint.instance
    if instance.reach is Reach.ALWAYS:
        return constraint.is_soft
    is_own_branch = instance.reach is Reach.MAYBE and (
        instance.caller is None or instance.specialization.graph.has_switches
    )
    return instance.specialization, instance.reach, constraint.is_soft, instance.node if is_own_branch else None


def _simplified(constraints: list[NodeConstraint]) -> Iterator[Requirement]:
    together = conjunction(constraints)
    if not together.is_contradictory:
        yield from (_requirement(constraints[index], text) for index, text in together.simplified())
    elif len(constraints) == 1:
        yield _requirement(constraints[0], str(constraints[0].condition))
    else:  # different outputs accept different sizes, so nothing may be combined
        for constraint in constraints:
            yield from _simplified([constraint])


def _requirement(constraint: NodeConstraint, text: str) -> Requirement:
    instance = constraint.instance
    return Requirement(text, instance.node.name, instance.function_name, not constraint.is_certain, constraint.is_soft)
