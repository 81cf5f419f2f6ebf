"""Comparing two versions of a model, signature by signature."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from attrs import evolve

from shapelint.compatibility.changes import Change, Diff, Impact
from shapelint.compatibility.costs import compare_costs
from shapelint.compatibility.inputs import compare_inputs, narrowed_sizes, unmet_demands, widened_sizes
from shapelint.compatibility.interface import Interface
from shapelint.compatibility.kept import Version
from shapelint.compatibility.outputs import compare_outputs
from shapelint.compatibility.requests import Requests, Translation
from shapelint.diagnostics import pluralize

_T = TypeVar("_T")


def compare(old: Version | None, new: Version | None) -> Diff:
    """``None`` stands for a model that is not there."""
    changes = sorted(_changes(old, new), key=lambda change: list(Impact).index(change.impact))
    return Diff(tuple(changes))


def _changes(old: Version | None, new: Version | None) -> Iterator[Change]:
    if old is None:
        yield Change(Impact.COMPATIBLE, "the model is new")
        return
    for key, before in old.contracts.items():
        requests = Requests(before)
        if new is None:
            yield Change(Impact.BREAKING, "the model is gone", key, requests.example())
        elif key not in new.contracts:
            yield Change(Impact.BREAKING, "the signature is gone", key, requests.example())
        else:
            yield from (evolve(change, signature=key) for change in _compare_signature(key, requests, old, new))
    if new is not None:
        yield from (
            Change(Impact.COMPATIBLE, "the signature is new", key) for key in new.contracts if key not in old.contracts
        )
        yield from _compare_releases(old.oldest_release, new.oldest_release)


def _compare_signature(key: str, requests: Requests, old: Version, new: Version) -> Iterator[Change]:
    before, after = old.contracts[key], new.contracts[key]
    translation = Translation(before, after)
    demands = unmet_demands(requests, translation)
    common = Requests(before, [demand.claim for demand in demands]) if demands else requests
    yield from compare_inputs(requests, after, translation)
    yield from narrowed_sizes(requests, demands)
    yield from widened_sizes(Requests(after), before)
    yield from compare_outputs(requests, common, after, translation)
    errors = _added(old.errors.get(key, []), new.errors.get(key, []), str)
    for message in errors[:1]:
        yield Change(Impact.BREAKING, f"every request now fails: {message}", example=requests.example())
    if not errors:
        yield from _compare_proofs(before, after)
    if key in old.costs and key in new.costs:
        yield from compare_costs(common, old.costs[key], new.costs[key], translation)


def _compare_proofs(before: Interface, after: Interface) -> Iterator[Change]:
    if added := _added(before.unproved, after.unproved, lambda each: each.reason):
        place = f" at '{added[0].node}'" if added[0].node else ""
        more = f", and at {pluralize(len(added) - 1, 'more node')}" if len(added) > 1 else ""
        yield Change(Impact.WARNING, f"a request may now fail{place} ({added[0].reason}){more}")


def _added(before: Iterable[_T], after: Iterable[_T], text: Callable[[_T], str]) -> list[_T]:
    """Nodes and sizes may be renamed at any export, so texts are matched without their quotations and numbers."""

    def kind(item: _T) -> str:
        return re.sub(r"'[^']*'|\d+", "", text(item))

    left = Counter(map(kind, before))
    added = []
    for item in after:
        left[kind(item)] -= 1
        if left[kind(item)] < 0:
            added.append(item)
    return added


def _compare_releases(before: str | None, after: str | None) -> Iterator[Change]:
    if before and after and before != after:
        yield Change(Impact.COMPATIBLE, f"the oldest TensorFlow release that loads it was {before}, and is now {after}")
