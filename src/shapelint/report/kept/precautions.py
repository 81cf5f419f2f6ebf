"""Telling the conditions that only a proof needs from those without which a run is sure to fail."""

from __future__ import annotations

import math
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from shapelint.checks import CheckContext
from shapelint.contracts import Derivation
from shapelint.report.kept.sizes import general_sizes, required_conditions
from shapelint.types import Condition, Truth, ge, symbol
from shapelint.types.conditions import conjuncts
from shapelint.types.facts import Facts
from shapelint.types.parsing import parse_condition
from shapelint.types.region import FittingSizes

_OVERFLOWING = 2**24
"""At this size or above, a failure is likely to be an overflow."""
_MANY_LINKED = 24
"""With this many conditions linked by their sizes, a search under all the others for each one takes too long."""
_MAX_PREMISES = 8


def precautions(context: CheckContext, proof: Derivation) -> list[str]:
    """The conditions that only the proof needs: the first request found that breaks one is not sure to fail."""
    conditions = {text: parse_condition(text) for text in proof.contract.conditions}
    if not conditions:
        return []
    tied_to = {name: size for name, _, size in general_sizes(context, proof)}
    general = (each for each in required_conditions(context, proof) if each.symbols <= tied_to.keys())
    names = [name for each in proof.contract.inputs.values() for name in sorted(each.shape.symbols)]
    needs = _Needs(names, conditions.values(), (each.substitute(tied_to) for each in general))
    return [text for text, truth in conditions.items() if not needs.include(truth)]


class _Needs:
    """What a run is sure to need, in the names of a contract."""

    def __init__(self, names: Sequence[str], stated: Iterable[Truth], required: Iterable[Truth]) -> None:
        self._positions = {name: position for position, name in enumerate(dict.fromkeys(names))}
        self._region = FittingSizes(names, stated)
        self._about: defaultdict[str, list[Condition]] = defaultdict(list)
        for condition in dict.fromkeys(each for each in required if isinstance(each, Condition)):
            for name in condition.symbols:
                self._about[name].append(condition)

    def include(self, stated: Truth) -> bool:
        """Whether a request that meets all the stated conditions but this one is sure to fail."""
        if not isinstance(stated, Condition):
            return False
        _, nearest = self._region.neighbourhood(sorted(stated.symbols), _MANY_LINKED)
        return (len(nearest) == _MANY_LINKED and self._imply(stated)) or self._fail_without(stated)

    def _imply(self, stated: Condition) -> bool:
        rarest = min(sorted(stated.symbols), key=lambda name: len(self._about[name]))
        plain = {name: symbol(str(name)) for name in stated.symbols}
        premises = (each for each in islice(self._about[rarest], _MAX_PREMISES) if each.symbols <= stated.symbols)
        positive = Facts(ge(size, 1) for size in plain.values())
        return positive.assuming(*(each.substitute(plain) for each in premises)).proves(stated)

    def _fail_without(self, stated: Condition) -> bool:
        """The sizes that no conditions link to those of ``stated`` have no part in the search."""
        names, linked = self._region.neighbourhood(sorted(stated.symbols), math.inf)
        others = [each for each in linked if each not in conjuncts(stated)]
        region = FittingSizes(sorted(names, key=self._positions.__getitem__), others)
        if (changed := region.refute(stated)) is None:
            return False
        own = {**(region.smallest or {}), **changed}
        point = ChainMap(own, self._region.smallest or {})
        needs = dict.fromkeys(each for name in own for each in self._about[name])
        return max(own.values(), default=1) < _OVERFLOWING and any(_fails_at(point, each) for each in needs)


def _fails_at(point: Mapping[str, int], condition: Condition) -> bool:
    return condition.substitute({name: point[name] for name in condition.symbols if name in point}) is False
