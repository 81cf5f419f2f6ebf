"""The faults that show only when the constraints of several nodes are taken together."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from shapelint.checks.constraints import NodeConstraint, conjunction, distinct, input_constraints, sizes_in
from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import (
    Code,
    run_error,
    warning,
)
from shapelint.types import Condition

_MAX_COMBINATIONS = 200
"""How many distinct sets of constraints are tried, in search of one that contradicts itself."""
_USUAL_SIZES = (960, 1920, 64, 32, 2, 1)
_PAST_A_CONTRADICTION = -1
"""A set of constraints is a bit mask. This one has them all, so it absorbs any other."""


def check_satisfiability(context: CheckContext) -> Iterator[Finding]:
    constraints = [each for each in input_constraints(context) if each.is_certain]
    if _leaves_room({each.condition for each in constraints}):
        return
    for group in _related(constraints):
        if not _leaves_room({each.condition for each in group}):
            yield from _check_group(context, group)


def _related(constraints: list[NodeConstraint]) -> list[list[NodeConstraint]]:
    """The constraints in groups that share no size, so that one group's number does not hide another's fault."""
    classes = {name: {name} for name in sizes_in(each.condition for each in constraints)}
    for constraint in constraints:
        sizes = constraint.condition.symbols
        first = next(iter(sizes))
        for other in sizes - classes[first]:
            smaller, larger = sorted((classes[first], classes[other]), key=len)
            if smaller is not larger:
                larger |= smaller
                classes |= dict.fromkeys(smaller, larger)
    groups: dict[int, list[NodeConstraint]] = {}
    for constraint in constraints:
        groups.setdefault(id(classes[next(iter(constraint.condition.symbols))]), []).append(constraint)
    return list(groups.values())


def _check_group(context: CheckContext, constraints: list[NodeConstraint]) -> Iterator[Finding]:
    unique = distinct(constraints)
    together = conjunction(unique)
    if together.is_contradictory:
        yield from _contradictions(context, constraints)
        return
    for name, sizes in together.sets.items():
        size, step = sizes.progression()
        if not step:
            message = f"size '{name}' is declared dynamic, but this node works only if it is {size}"
            hint = f"declare the size as {size}, or take the fixed size out of the graph if it is meant to vary"
            last_to_narrow = unique[together.narrowings[name][-1][0]]
            yield Finding.at(last_to_narrow.instance, warning(Code.FIXED_SIZE, message, hint=hint))


def _leaves_room(conditions: set[Condition]) -> bool:
    """Whether two usual sizes each satisfy everything. Then there is no fault, and nothing has to be solved."""
    names = sizes_in(conditions)
    trials = (dict.fromkeys(names, size) for size in _USUAL_SIZES)
    successes = (sizes for sizes in trials if all(condition.substitute(sizes) is True for condition in conditions))
    return len(list(islice(successes, 2))) == 2


def _contradictions(context: CheckContext, constraints: list[NodeConstraint]) -> Iterator[Finding]:
    """The first node on each way through the graph that needs constraints which cannot all hold."""
    own: dict[str, int] = {}
    for index, constraint in enumerate(constraints):
        name = constraint.instance.outermost.node.name
        own[name] = own.get(name, 0) | 1 << index
    needs: dict[str, int] = {}
    tried = {0: 0, _PAST_A_CONTRADICTION: _PAST_A_CONTRADICTION}
    for node in context.inference.graph.in_order():
        if context.needed is not None and node.name not in context.needed:
            continue
        mask = own.get(node.name, 0)
        producers = [name for name, port in node.sources if (name, port) not in context.inference.fed]
        for name in (*producers, *node.controls):
            mask |= needs.get(name, 0)
        if mask not in tried and len(tried) < _MAX_COMBINATIONS:
            tried[mask] = mask
            on_the_way = distinct(each for index, each in enumerate(constraints) if mask >> index & 1)
            if conjunction(on_the_way).is_contradictory:
                tried[mask] = _PAST_A_CONTRADICTION
                reasons = [f"'{each.instance.node.name}' needs {each.condition}" for each in _core(on_the_way)]
                message = f"no input sizes let this node run: {', and '.join(reasons)}"
                yield Finding(run_error(Code.UNSATISFIABLE, message), node.definition)
        needs[node.name] = tried.get(mask, mask)


def _core(constraints: list[NodeConstraint]) -> list[NodeConstraint]:
    """Contradictory constraints, less each that the contradiction can do without."""
    for spare in constraints[:_MAX_COMBINATIONS]:
        fewer = [each for each in constraints if each is not spare]
        if conjunction(fewer).is_contradictory:
            constraints = fewer
    return constraints
