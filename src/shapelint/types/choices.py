"""One formula for a size that is one of two, as a condition on sizes decides."""

from __future__ import annotations

from functools import lru_cache, reduce

from shapelint.types.conditions import Comparison, Condition, Junction, eq, negation
from shapelint.types.dims import Dim, maximum, minimum
from shapelint.types.facts import Facts
from shapelint.types.rewriting import with_total_divisions
from shapelint.types.shape import simpler


@lru_cache(maxsize=1024)
def shortest_choice(condition: Condition, t: Dim, e: Dim) -> Dim:
    """One side's formula often serves for the other side too, or their minimum or maximum does for both."""
    if_true, if_false = Facts([condition]), Facts([negation(condition)])
    t, e = with_total_divisions(if_true.simplify(t)), with_total_divisions(if_false.simplify(e))
    for candidate in (simpler(t, e), t, e, maximum(t, e), minimum(t, e)):
        if if_true.proves(eq(candidate, t)) and if_false.proves(eq(candidate, e)):
            return candidate
    return e + (t - e) * _indicator(condition)


def _indicator(condition: Condition) -> Dim:
    """1 where ``condition`` holds, and 0 elsewhere."""
    if isinstance(condition, Junction):
        return reduce(minimum if condition.word == "and" else maximum, map(_indicator, condition.parts))
    assert isinstance(condition, Comparison)
    if condition.relation == ">=":
        return minimum(maximum(condition.difference + 1, 0), 1)
    differs = minimum(maximum(condition.difference, -condition.difference), 1)
    return differs if condition.relation == "!=" else 1 - differs
