"""For a graph that fails at its given input sizes, the nearest at which it does not."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from shapelint.checks.constraints import NodeConstraint, input_constraints
from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.inferred import check_nodes, is_failure
from shapelint.checks.lints.suspicions import confirmed
from shapelint.diagnostics import Code, join_words
from shapelint.refiner import Feed, Inference, Reach
from shapelint.registry import Trait
from shapelint.types import Condition, Dim, Shape, symbol
from shapelint.types.size_set import SizeSet, solve

_MAX_SIZES = 64
_MAX_CANDIDATES = 512
_OF_NO_USE = (Code.BATCH_RESHAPED, Code.ONLY_EMPTY)


def with_nearest_sizes(context: CheckContext, findings: list[Finding]) -> Iterator[Finding]:
    """``findings``, with the sizes that would work as a hint on the first failure."""
    first = next(filter(is_failure, findings), None)
    hint = _nearest_sizes(context) if first else ""
    for finding in findings:
        if hint and finding is first:
            finding = finding._replace(diagnostic=finding.diagnostic.with_hint(hint))
        yield finding


def _works(context: CheckContext) -> bool:
    """A size at which a flatten merely happens to divide evenly would hide the fault."""
    findings = confirmed(context, check_nodes(context))
    return not any(is_failure(each) or each.diagnostic.code in _OF_NO_USE for each in findings)


class _Given(NamedTuple):
    """A number among the inputs' sizes, and the symbol that stands in for it."""

    name: str
    size: int
    tensor: str
    axis: int


def _nearest_sizes(context: CheckContext) -> str:
    """A hint that names them, or nothing.

    The graph is inferred again with a symbol for each number among its inputs' sizes. The requirements that the
    numbers break say which must change, and to what. Further inferences confirm each size that is suggested.
    """
    numbers: dict[tuple[str, int, int], _Given] = {}  # twin signatures feed two tensors under one name
    feeds, inputs = [], _inputs(context.inference)
    for feed in inputs:
        dims: list[Dim] = list(feed.shape)
        for axis, size in enumerate(dims):
            if isinstance(size, int):
                new = _Given(f"_given_{len(numbers)}", size, feed.label or feed.tensor, axis)
                dims[axis] = symbol(numbers.setdefault((new.tensor, axis, size), new).name)
        feeds.append(feed._replace(shape=Shape.of(dims), is_request=False))
    given = list(numbers.values())
    if not 0 < len(given) <= _MAX_SIZES:
        return ""
    general = _with_feeds(context, feeds)
    if any(map(is_failure, check_nodes(general))):
        return ""

    constraints = [constraint for constraint in input_constraints(general) if constraint.instance.reach < Reach.MAYBE]

    def works(sizes: Mapping[str, int]) -> bool:
        """A request is still one, so it must fit what the model declares."""
        tried = [old._replace(shape=feed.shape.substitute(sizes)) for old, feed in zip(inputs, feeds)]
        return _works(_with_feeds(context, tried))

    for groups in _ways_to_vary(given):
        sizes, choices = {each.name: each.size for each in given}, []
        for group in groups:
            if choice := _alternatives([each.name for each in group], sizes, constraints):
                sizes |= {each.name: choice.nearest for each in group}
                choices.append((group, choice))
        if choices and works(sizes):
            advice = [_advice(group, choice, sizes, works) for group, choice in choices]
            return f"the nearest input sizes that work are {', and '.join(advice)}"
    return ""


def _advice(
    group: list[_Given], choice: _Choice, sizes: Mapping[str, int], works: Callable[[Mapping[str, int]], bool]
) -> str:
    """More than the nearest size is offered only if the others that it names work too."""
    others = (size for size in choice.samples if size != choice.nearest)
    all_work = all(works({**sizes, **{each.name: size for each in group}}) for size in others)
    return f"{choice.text if all_work else choice.nearest} for {_describe(group)} (now {group[0].size})"


def _ways_to_vary(given: list[_Given]) -> list[list[list[_Given]]]:
    """Lists of the groups of sizes that change together: first with an image's equal sides as one, then each alone.

    Leading sizes come last, since another batch size is rarely the cure. Inputs that agree along an axis must often go
    on agreeing, so that is the third way.
    """
    ordered = sorted(given, key=lambda each: each.axis == 0)
    squares = groupby(ordered, key=lambda each: (each.tensor, each.size, each.axis == 0))
    shared: dict[tuple[int, int], list[_Given]] = {}
    for each in ordered:
        shared.setdefault((each.axis, each.size), []).append(each)
    ways = [[list(group) for _, group in squares], [[each] for each in ordered], list(shared.values())]
    return [way for index, way in enumerate(ways) if way not in ways[:index]]


def _describe(group: list[_Given]) -> str:
    axes = list(dict.fromkeys(str(each.axis) for each in group))
    tensors = list(dict.fromkeys(f"'{each.tensor}'" for each in group))
    return f"{'dim' if len(axes) == 1 else 'dims'} {join_words(axes)} of {join_words(tensors)}"


def _inputs(inference: Inference) -> list[Feed]:
    """The tensors of known rank that come from outside, with the shapes that they have now."""
    placeholders = [
        Feed(name, 0) for name, node in inference.graph.nodes.items() if Trait.MUST_BE_FED in node.op.traits
    ]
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
        inference=inference.with_settings(inference.settings._replace(feeds=tuple(feeds), pins=pins))
    )


class _Choice(NamedTuple):
    nearest: int
    text: str
    samples: list[int]
    """The sizes that ``text`` names, and one past the nearest if it is an interval."""


def _alternatives(names: list[str], sizes: Mapping[str, int], constraints: list[NodeConstraint]) -> _Choice | None:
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
        return None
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

    nearby = [found for found in (search(allowed.at_most, -1), search(allowed.at_least, 1)) if found]
    if not nearby:
        return None
    is_exact = all(solve(each) is not None for each in conditions)
    nearest = min(nearby, key=lambda found: abs(found - size))
    if is_exact and (interval := _describe_interval(allowed)):
        samples = [allowed.at_least(1), allowed.greatest, nearest + (1 if nearest > size else -1)]
        return _Choice(nearest, interval, [each for each in dict.fromkeys(samples) if each])
    return _Choice(nearest, " or ".join(map(str, nearby)), nearby)


def _describe_interval(allowed: SizeSet) -> str:
    """All the sizes that work, if they are several and have no gaps."""
    first, last = allowed.at_least(1), allowed.greatest
    if first is None or first == last:
        return ""
    interval = SizeSet.between(first, math.inf if last is None else last)
    if allowed.intersection(interval).cardinality != interval.cardinality:
        return ""
    if last is None:
        return f"{first} or more"
    return f"{last} or less" if first == 1 else f"{first} to {last}"
