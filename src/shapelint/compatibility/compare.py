"""Comparing two inventories: MetaGraphs are paired by their tags, and signatures by their keys."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from attrs import evolve

from shapelint.compatibility.changes import Change, Diff, Impact, NotCompared, Outcome
from shapelint.compatibility.findings import Faults, compare_opaque_parts
from shapelint.compatibility.inventory import Inventory, MetaGraph
from shapelint.compatibility.ledger import compares, unaccounted, unrecorded
from shapelint.compatibility.loading import (
    Example,
    compare_callables,
    compare_files,
    compare_formats,
    compare_releases,
    spell_tags,
)
from shapelint.compatibility.requests import Requests
from shapelint.compatibility.signatures import compare_signature
from shapelint.diagnostics import format_list
from shapelint.errors import UsageError
from shapelint.types.region import SearchBudget

_LEFT_OUT = "the settings leave that out"
_SEARCH_TRIALS = 500_000
"""For all of a comparison's hard searches. It is a count and no time, so that the result is the same everywhere."""


class Selection(NamedTuple):
    """The user's limits on a comparison. The tags and the signature need exist on only one side."""

    tags: frozenset[str] = frozenset()
    signature: str | None = None
    given_shapes_only: bool = False
    """Whether clients send no other shapes than those that were given for inputs."""


def compare(old: Inventory | None, new: Inventory | None, scope: Selection) -> Diff:
    """``None`` stands for a model that is not there."""
    sides = [side for side in (old, new) if side]
    meta_graphs = [each for side in sides for each in side.meta_graphs]
    if scope.tags and not any(each.tags in (None, scope.tags) for each in meta_graphs):
        raise UsageError(f"neither version has a MetaGraph with the tags '{','.join(sorted(scope.tags))}'")
    if scope.signature is not None and not any(scope.signature in (each.contracts or ()) for each in meta_graphs):
        raise UsageError(f"neither version has a signature '{scope.signature}'")
    if old is None:
        return Diff.of([Change(Impact.COMPATIBLE, "the model is new")])
    budget = SearchBudget(_SEARCH_TRIALS)
    if new is None:
        return Diff.of(_gone(old.meta_graphs[0], "the model is gone", budget))
    return Diff.of(_compare_inventories(old, new, scope, budget))


@compares(Inventory, "meta_graphs", "written_by")
@compares(MetaGraph, "tags")
def _compare_inventories(old: Inventory, new: Inventory, scope: Selection, budget: SearchBudget) -> Iterator[Outcome]:
    yield from compare_formats(old, new, _any_request(old.meta_graphs[0], budget))
    pairs = _pair_by_tags(old, new) if old.format == new.format == "saved_model" else _pair_the_served(old, new, scope)
    has_several = len(old.meta_graphs) > 1 or len(new.meta_graphs) > 1
    for before, after in pairs:
        known = next((each for each in (before, after) if each and each.tags is not None), None)
        subject = f"the MetaGraph tagged '{spell_tags(known)}'" if known else "a MetaGraph"
        if scope.tags and known and known.tags != scope.tags:
            yield NotCompared(subject, _LEFT_OUT)
        elif before and after and (before.contracts is None or after.contracts is None):
            yield unrecorded(subject, before.contracts, after.contracts)
        elif before and after:
            tags = tuple(sorted(known.tags or ())) if known and has_several else None
            outcomes = _compare_meta_graphs(before, after, scope, old.written_by == new.written_by, budget)
            yield from (evolve(each, tags=tags) for each in outcomes)
        elif (old if after else new).format is None:
            yield unrecorded(subject, before, after)
        elif before:
            others = format_list(map(spell_tags, new.meta_graphs), len(new.meta_graphs))
            example = _any_request(before, budget)
            yield Change(Impact.BREAKING, f"{subject} is gone; the model has {others}", example=example)
        elif len(old.meta_graphs) == 1 < len(new.meta_graphs):
            yield Change(Impact.WARNING, f"{subject} is new, so tf.saved_model.load must now be given tags")
        else:
            yield Change(Impact.COMPATIBLE, f"{subject} is new")
    if old.format is None or new.format is None:
        yield unrecorded("the tags", old.format, new.format)
    for side in (old, new):
        yield from unaccounted(side._replace(meta_graphs=[]))
        yield from unaccounted(side.meta_graphs)


_Pairs = list[tuple[MetaGraph | None, MetaGraph | None]]


def _pair_by_tags(old: Inventory, new: Inventory) -> _Pairs:
    """A loader takes the first MetaGraph that has exactly the tags that it is given."""
    before, after = ({each.tags: each for each in reversed(side.meta_graphs)} for side in (old, new))
    tag_sets = dict.fromkeys(each.tags for each in (*old.meta_graphs, *new.meta_graphs))
    return [(before.get(tags), after.get(tags)) for tags in tag_sets]


def _pair_the_served(old: Inventory, new: Inventory, scope: Selection) -> _Pairs:
    """Pair the requested or served MetaGraphs of the two sides. This is for a side that has no tags to match."""
    (before, *others_before), (after, *others_after) = (
        sorted(side.meta_graphs, key=lambda each: bool(scope.tags) and each.tags != scope.tags) for side in (old, new)
    )
    return [(before, after), *((each, None) for each in others_before), *((None, each) for each in others_after)]


@compares(MetaGraph, "contracts")
def _compare_meta_graphs(
    old: MetaGraph, new: MetaGraph, scope: Selection, is_same_release: bool, budget: SearchBudget
) -> Iterator[Outcome]:
    before, after = old.contracts or {}, new.contracts or {}
    faults, example = Faults(old, new), _any_request(old, budget)
    yield from compare_files(old, new, example)
    for key in dict.fromkeys([*before, *after]):
        if scope.signature not in (None, key):
            yield NotCompared(f"signature '{key}'", _LEFT_OUT)
        elif key not in after:
            yield Change(Impact.BREAKING, "the signature is gone", key, Requests(before[key], budget).example())
        elif key not in before:
            yield Change(Impact.COMPATIBLE, "the signature is new", key)
        else:
            outcomes = compare_signature(key, old, new, faults, scope.given_shapes_only, is_same_release, budget)
            yield from (evolve(each, signature=key) for each in outcomes)
    yield from faults.outcomes(example)
    yield from compare_opaque_parts(old, new)
    yield from compare_callables(old, new)
    yield from compare_releases(old, new)


def _gone(meta_graph: MetaGraph, message: str, budget: SearchBudget) -> Iterable[Change]:
    examples = {key: Requests(each, budget).example() for key, each in (meta_graph.contracts or {}).items()}
    changes = [Change(Impact.BREAKING, message, key, example) for key, example in examples.items()]
    return changes or [Change(Impact.BREAKING, message)]


def _any_request(meta_graph: MetaGraph, budget: SearchBudget) -> Example:
    return next((Requests(each, budget).example() for each in (meta_graph.contracts or {}).values()), None)
