"""What a contract asks of a request only where that leaves fewer nodes unproved."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import frozen

from shapelint.contracts.contract import Contract
from shapelint.contracts.floors import floors_for
from shapelint.contracts.provenance import sources_behind
from shapelint.contracts.request import takes_a_range
from shapelint.contracts.vocabularies import table_keys
from shapelint.refiner import Inference, NodeInstance
from shapelint.registry import Trait
from shapelint.types import Condition, Symbol
from shapelint.types.fed import Search, Source
from shapelint.types.limits import Key

_MAX_TRACED = 256
_MAX_TRIED_APART = 4


class Assumptions(NamedTuple):
    masks: tuple[str, ...] = ()
    """The inputs that hold nothing but 0 and 1."""
    orders_floats: bool = False
    """Whether a range may decide a comparison of floats. It must not, merely to keep a run off one of two branches."""
    vocabularies: Mapping[Search, frozenset[Key]] = {}
    """The searches that find every key, and the keys of their tables."""
    floors: Mapping[Symbol, int] = {}
    """The least value of some input sizes, where that gives up smaller ones that might work."""


@frozen
class Attempt:
    """A contract that was worked out under some assumptions."""

    assumptions: Assumptions
    contract: Contract
    inference: Inference
    """The last walk."""
    left: Sequence[NodeInstance]
    """The nodes that the walk left unproved."""
    searches: Sequence[Search]
    """Where it looked up a request's elements."""
    conditions: Sequence[Condition]

    def is_better_than(self, other: Attempt) -> bool:
        return len(self.contract.unproved) < len(other.contract.unproved)


Derive = Callable[[Assumptions], Attempt]


def best_attempt(derive: Derive, general: Inference) -> Attempt:
    """Each assumption is tried on top of those that have helped."""
    best = derive(Assumptions())
    if best.left and (floors := floors_for(best.conditions)):
        best = _better(best, derive(Assumptions(floors=floors)))
    if best.contract.unproved and (masks := _masks_without_a_range(best.contract)):
        best = _better(best, derive(best.assumptions._replace(masks=masks)))
    if _asserts_on_floats(best):
        best = _better(best, derive(best.assumptions._replace(orders_floats=True)))
    return _with_vocabularies(best, derive, general) if best.left and best.searches else best


def _better(best: Attempt, other: Attempt) -> Attempt:
    return other if other.is_better_than(best) else best


def _masks_without_a_range(contract: Contract) -> tuple[str, ...]:
    """Positions are often summed from a mask. Nothing in a graph tells one from other integers, but its name."""
    free = [label for label, each in contract.inputs.items() if not (each.range or each.ranges)]
    candidates = [label for label in free if takes_a_range(contract.inputs[label].dtype)]
    return tuple(label for label in candidates if "mask" in re.findall("[a-z]+", label.lower()))


def _asserts_on_floats(attempt: Attempt) -> bool:
    for source in _sources_behind(each for each in attempt.left if Trait.ASSERTION in each.node.traits):
        given = attempt.contract.inputs[source.input]
        feature = (given.features or {}).get(source.feature or "")
        if (dtype := (feature or given).dtype) and dtype.kind == "float":
            return True
    return False


def _sources_behind(instances: Iterable[NodeInstance]) -> set[Source]:
    return {source for each in list(instances)[:_MAX_TRACED] for source in sources_behind(each)}


def _with_vocabularies(start: Attempt, derive: Derive, general: Inference) -> Attempt:
    """A vocabulary is closed only for the searches that lead to a node which that proves."""
    tables = table_keys(general)

    def closing(searches: Iterable[Search]) -> Attempt:
        return derive(start.assumptions._replace(vocabularies={each: tables[each[1]] for each in searches}))

    suspects = _sources_behind(start.left)
    searches = [(source, table) for source, table in start.searches if source in suspects and table in tables]
    if not searches or not (best := closing(searches)).is_better_than(start):
        return start
    still_left = {(each.node.name, each.function_name) for each in best.left}
    helping = _sources_behind(each for each in start.left if (each.node.name, each.function_name) not in still_left)
    spares = [[each for each in searches if each[0] not in helping]]
    spares += [[each] for each in searches] if len(searches) <= _MAX_TRIED_APART else []
    for spare in spares:
        fewer = [each for each in best.assumptions.vocabularies if each not in spare]
        if 0 < len(fewer) < len(best.assumptions.vocabularies) and not best.is_better_than(other := closing(fewer)):
            best = other
    return best
