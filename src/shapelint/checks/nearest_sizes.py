"""For a graph that fails at its given input sizes, the nearest at which it does not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.inferred import check_nodes, is_failure
from shapelint.checks.requirements import Conjunction, Demand, certain, demands_of
from shapelint.refiner import Feed, Inference
from shapelint.types import Condition, Dim, Shape, symbol

_MAX_SIZES = 64


def check_nodes_at_given_sizes(subject: Subject) -> Iterator[Finding]:
    """What `check_nodes` finds, with the sizes that would work as a hint on the first failure."""
    findings = list(check_nodes(subject))
    first = next(filter(is_failure, findings), None)
    hint = _nearest_sizes(subject) if first else ""
    for finding in findings:
        if hint and finding is first:
            finding = finding._replace(
                fault=finding.fault._replace(hint="; ".join(filter(None, (finding.fault.hint, hint))))
            )
        yield finding


def _fails(subject: Subject) -> bool:
    return any(map(is_failure, check_nodes(subject)))


def _nearest_sizes(subject: Subject) -> str:
    """A hint that names them, or nothing.

    The graph is inferred again with a symbol for each number among its inputs' sizes. The requirements that the
    numbers break say which must change, and to what. A last inference confirms the suggestion.
    """
    given: dict[str, int] = {}
    places: dict[str, str] = {}
    feeds = []
    for feed in _inputs(subject.inference):
        dims: list[Dim] = list(feed.shape)
        for axis, size in enumerate(dims):
            if isinstance(size, int):
                name = f"_given_{len(given)}"
                given[name], places[name], dims[axis] = (
                    size,
                    f"dim {axis} of '{feed.label or feed.tensor}'",
                    symbol(name),
                )
        feeds.append(feed._replace(shape=Shape.of(dims)))
    if not 0 < len(given) <= _MAX_SIZES or _fails(general := _with_feeds(subject, feeds)):
        return ""

    demands, sizes, advice = certain(demands_of(general)), dict(given), []
    for name in given:
        if choices := _alternatives(name, sizes, demands):
            sizes[name] = min(choices, key=lambda size: abs(size - given[name]))
            advice.append(f"{' or '.join(map(str, choices))} for {places[name]} (now {given[name]})")
    suggested = [feed._replace(shape=feed.shape.substitute(sizes)) for feed in feeds]
    if not advice or _fails(_with_feeds(subject, suggested)):
        return ""
    return f"the nearest input sizes that work are {', and '.join(advice)}"


def _inputs(inference: Inference) -> list[Feed]:
    """The tensors of known rank that come from outside, with the shapes that they have now."""
    placeholders = [Feed(name, 0) for name, step in inference.plan.steps.items() if step.op.name == "Placeholder"]
    feeds = {(feed.node, feed.port): feed for feed in (*placeholders, *inference.feeds)}
    outputs = {port: inference.main.outcomes[port[0]].outputs[port[1] :][:1] for port in feeds}
    return [
        feeds[port]._replace(shape=t.shape)
        for port, found in outputs.items()
        for t in found
        if t.shape.rank is not None
    ]


def _with_feeds(subject: Subject, feeds: list[Feed]) -> Subject:
    inference = subject.inference
    return subject._replace(inference=Inference(inference.graph, inference.library.registry, feeds))


def _alternatives(name: str, sizes: Mapping[str, int], demands: list[Demand]) -> list[int]:
    """The values next below and above that one size could have while the others stay, if its own is not allowed."""
    others = {other: size for other, size in sizes.items() if other != name}
    own = [
        demand._replace(condition=condition)
        for demand in demands
        if name in demand.condition.symbols and isinstance(condition := demand.condition.substitute(others), Condition)
    ]
    together = Conjunction(own)
    allowed = together.sets.get(name)
    if together.contradiction or allowed is None or allowed.at_least(sizes[name]) == sizes[name]:
        return []
    return [size for size in (allowed.at_most(sizes[name]), allowed.at_least(sizes[name])) if size]
