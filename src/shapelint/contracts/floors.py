"""The least input sizes from which a long condition always holds.

A model may shrink a window to fit a small input. Every later size is then a formula of that window, and they soon
grow too long to prove anything of. From some size on, the window is a number.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping

from shapelint.types import Condition, Symbol, ge, symbol
from shapelint.types.facts import Facts

_MAX_FLOOR = 1024
_LONG_CONDITION = 100
"""A floor may exclude small sizes that work, so it is used only for a condition of more characters than this."""


def floors_for(conditions: Iterable[Condition]) -> dict[Symbol, int]:
    """The minimum sizes that make the long conditions hold. A size that is not listed keeps the minimum 1."""
    floors: dict[Symbol, int] = {}
    for condition in conditions:
        if len(str(condition)) > _LONG_CONDITION and not _follows(condition, floors):
            floors |= _raised(floors, condition)
    return {name: floor for name, floor in floors.items() if floor > 1}


def _raised(floors: Mapping[Symbol, int], condition: Condition) -> dict[Symbol, int]:
    """Floors for the condition's sizes, each as low as the others allow. Empty if no floors imply the condition.

    The condition must be false just below each, or the floor would shut out sizes only for want of a proof.
    """
    raised = dict.fromkeys(sorted(condition.symbols), _MAX_FLOOR)
    if not _follows(condition, raised):
        return {}
    for name in raised:
        raised[name] = _lowest(name, floors.get(name, 1), raised, condition)
    higher = [name for name, floor in raised.items() if floor > floors.get(name, 1)]
    are_tight = all(condition.substitute({**raised, name: raised[name] - 1}) is False for name in higher)
    return raised if are_tight else {}


def _lowest(name: Symbol, least: int, floors: Mapping[Symbol, int], condition: Condition) -> int:
    return bisect_left(range(_MAX_FLOOR), True, least, key=lambda floor: _follows(condition, {**floors, name: floor}))


def _follows(condition: Condition, floors: Mapping[Symbol, int]) -> bool:
    return Facts(ge(symbol(name), floor) for name, floor in floors.items()).proves(condition)
