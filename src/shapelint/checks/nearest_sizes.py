"""For a graph that fails at its given input sizes, the nearest at which it does not."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

from attrs import evolve

from shapelint.checks.constraints import NodeConstraint, input_constraints
from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.inferred import check_nodes, is_failure
from shapelint.refiner import Feed, Inference, Reach
from shapelint.types import Condition, Dim, Shape, symbol
from shapelint.types.size_set import SizeSet, solve

_MAX_SIZES = 64
_MAX_CANDIDATES = 512


def check_nodes_at_given_sizes(context: CheckContext) -> Iterator[Finding]:
    """What `check_nodes` finds, with the sizes that would work as a hint on the first failure."""
    findings = list(check_nodes(context))
    first = next(filter(is_failure, findings), None)
    hint = _nearest_sizes(context) if first else ""
    for finding in findings:
        if hint and finding is first:
            finding = finding._replace(diagnostic=finding.diagnostic.with_hint(hint))
        yield finding


def _fails(context: CheckContext) -> bool:
    return any(map(is_failure, check_nodes(context)))


def _nearest_sizes(context: CheckContext) -> str:
    """A hint that names them, or nothing.

    The graph is inferred again with a symbol for each number among its inputs' sizes. The requirements that the
    numbers break say which must change, and to what. A last inference confirms the suggestion.
    """
    given: dict[str, int] = {}
    places: dict[str, tuple[str, int]] = {}
    squares: list[list[str]] = []
    feeds = []
    for feed in _inputs(context.inference):
        dims: list[Dim] = list(feed.shape)
        for axis, size in enumerate(dims):
            if isinstance(size, int):
                name = f"_given_{len(given)}"
                given[name], places[name] = size, (feed.label or feed.tensor, axis)
                dims[axis] = symbol(name)
        pairs = zip(pairwise(feed.shape), pairwise(dims))
        squares += [list(map(str, names)) for (a, b), names in pairs if isinstance(a, int) and a == b]
        feeds.append(feed._replace(shape=Shape.of(dims)))
    if not 0 < len(given) <= _MAX_SIZES or _fails(general := _with_feeds(context, feeds)):
        return ""

    constraints = [constraint for constraint in input_constraints(general) if constraint.instance.reach < Reach.MAYBE]
    sizes, advice = dict(given), []
    for names in (*([name] for name in given), *squares):
        if choices := _alternatives(names, sizes, constraints):
            old = given[names[0]]
            sizes.update(dict.fromkeys(names, min(choices, key=lambda size: abs(size - old))))
            tensor, axes = places[names[0]][0], " and ".join(str(places[name][1]) for name in names)
            where = f"{'dim' if len(names) == 1 else 'dims'} {axes} of '{tensor}'"
            advice.append(f"{' or '.join(map(str, choices))} for {where} (now {old})")
    suggested = [feed._replace(shape=feed.shape.substitute(sizes)) for feed in feeds]
    if not advice or _fails(_with_feeds(context, suggested)):
        return ""
    return f"the nearest input sizes that work are {', and '.join(advice)}"


def _inputs(inference: Inference) -> list[Feed]:
    """The tensors of known rank that come from outside, with the shapes that they have now."""
    placeholders = [Feed(name, 0) for name, node in inference.graph.nodes.items() if node.op.traits.must_be_fed]
    feeds = {(feed.node, feed.port): feed for feed in (*placeholders, *inference.feeds)}
    ranked = []
    for (node, port), feed in feeds.items():
        outputs = inference.main.results[node].outputs
        if port < len(outputs) and outputs[port].shape.rank is not None:
            ranked.append(feed._replace(shape=outputs[port].shape))
    return ranked


def _with_feeds(context: CheckContext, feeds: list[Feed]) -> CheckContext:
    """The pins still hold, but for those on the inputs themselves, which are part of the sizes that are varied."""
    inference, varied = context.inference, {(feed.node, feed.port) for feed in feeds}
    pins = tuple(pin for pin in inference.settings.pins if (pin.node, pin.port) not in varied)
    return context._replace(
        inference=inference.with_settings(evolve(inference.settings, feeds=tuple(feeds), pins=pins))
    )


def _alternatives(names: list[str], sizes: Mapping[str, int], constraints: list[NodeConstraint]) -> list[int]:
    """The values next below and above that some equal sizes could have while the others stay, if theirs is wrong."""
    name, size = names[0], sizes[names[0]]
    fixed: dict[str, Dim] = {**sizes, **dict.fromkeys(names, symbol(name))}
    truths = [
        constraint.condition.substitute(fixed)
        for constraint in constraints
        if not constraint.condition.symbols.isdisjoint(names)
    ]
    conditions = [truth for truth in truths if isinstance(truth, Condition) and truth.symbols == {name}]
    if any(truth is False for truth in truths) or not any(
        each.substitute({name: size}) is False for each in conditions
    ):
        return []
    allowed = SizeSet()
    for solutions in filter(None, map(solve, conditions)):
        allowed = allowed.intersection(solutions)

    def search(step: Callable[[int], int | None], direction: int) -> int | None:
        """The conditions that could not be solved, such as those on an area, are tried on each candidate."""
        candidate: int | None = size
        for _ in range(_MAX_CANDIDATES):
            candidate = candidate and step(candidate + direction)
            if not candidate or all(each.substitute({name: candidate}) is True for each in conditions):
                return candidate
        return None

    return [found for found in (search(allowed.at_most, -1), search(allowed.at_least, 1)) if found]
