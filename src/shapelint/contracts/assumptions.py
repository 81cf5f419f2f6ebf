"""Optional restrictions on a request. A contract adopts each only if that leaves fewer nodes unproved."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import frozen

from shapelint.contracts.contract import Contract
from shapelint.contracts.floors import floors_for
from shapelint.contracts.provenance import Steps, sources_behind
from shapelint.contracts.request import takes_a_range
from shapelint.contracts.vocabularies import table_keys
from shapelint.refiner import Inference, NodeInstance
from shapelint.registry import Trait
from shapelint.types import Condition, Symbol
from shapelint.types.fed import FedSource, Search
from shapelint.types.limits import Key

_MAX_TRACED = 256
_MAX_TRIED_APART = 4


class Assumptions(NamedTuple):
    masks: tuple[str, ...] = ()
    """The inputs that hold nothing but 0 and 1."""
    orders_floats: bool = False
    """Whether an input's range may decide a float comparison. That is for assertions, not to avoid a branch."""
    vocabularies: Mapping[Search, frozenset[Key]] = {}
    """The table lookups that are assumed to find every key, each with its table's keys."""
    floors: Mapping[Symbol, int] = {}
    """Minimum values for some input sizes. They may exclude smaller sizes that work."""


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
    """The table lookups whose keys come from the request."""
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
    """The integer inputs named like masks that have no range yet.

    Models often sum a mask to get positions, and only the name identifies one.
    """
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


def _sources_behind(instances: Iterable[NodeInstance]) -> set[FedSource]:
    steps: Steps = {}
    return {source for each in list(instances)[:_MAX_TRACED] for source in sources_behind(each, steps)}


def _with_vocabularies(start: Attempt, derive: Derive, general: Inference) -> Attempt:
    """``start`` with inputs restricted to a table's keys, but only for the lookups where that proves a node."""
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
