"""Writing a sum of rounded quotients as one, as ``(3 * n + 2) // 4 - n // 2`` is ``(n + 3) // 4``.

Padding to a multiple and then dividing gives such sums, and each further stage doubles their length. A sum of
quotients of one size is a *staircase*: it rises by the same amount in each period. So two of them that agree for
one period, and in that amount, agree everywhere.
"""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction
from functools import lru_cache

from shapelint.types.dims import Atom, Dim, Expr, as_dim, as_division, product, total

_MAX_PERIOD = 256


@lru_cache(maxsize=16384)
def with_fused_quotients(dim: Dim) -> Dim:
    """A dim of the same value, with one quotient for each staircase where that is shorter."""
    if isinstance(dim, int) or len(dim.terms) < 2:
        return dim
    quotients = (atom for monomial, _ in dim.terms for atom in monomial if as_division((atom,)))
    for base in dict.fromkeys(filter(None, map(_base, quotients))):
        if _weight(fused := _fused_over(dim, base)) < dim.weight:
            return with_fused_quotients(fused)
    return dim


def _weight(dim: Dim) -> float:
    return 0 if isinstance(dim, int) else dim.weight or math.inf


@lru_cache(maxsize=16384)
def _base(atom: Atom) -> Atom | None:
    """The one atom that sums and divisions by numbers make this one of."""
    if (division := as_division((atom,))) is None:
        return atom
    numerator = division[0]
    assert isinstance(numerator, Expr)
    bases = {_base(monomial[0]) if len(monomial) == 1 else None for monomial, _ in numerator.terms}
    return bases.pop() if len(bases) == 1 else None


def _fused_over(dim: Expr, base: Atom) -> Dim:
    """The terms that have the same other factors make up one staircase."""
    staircases: defaultdict[Dim, Dim] = defaultdict(int)
    rest: Dim = dim.constant
    for monomial, coefficient in dim.terms:
        steps = [atom for atom in monomial if _base(atom) is base]
        if len(steps) == 1:
            cofactor = product(as_dim(atom) for atom in monomial if atom not in steps)
            staircases[cofactor] += coefficient * as_dim(steps[0])
        else:
            rest += coefficient * product(map(as_dim, monomial))
    return rest + total(cofactor * _fused(staircase, base) for cofactor, staircase in staircases.items())


def _fused(staircase: Dim, base: Atom) -> Dim:
    if isinstance(staircase, int) or len(staircase.terms) < 2 or (period := _period(staircase)) > _MAX_PERIOD:
        return staircase
    heights = [_value(staircase, at) for at in range(period + 1)]
    step = math.gcd(*(height - heights[0] for height in heights))
    if not step:
        return heights[0]
    step = step if heights[-1] >= heights[0] else -step
    counts = [(height - heights[0]) // step for height in heights]
    rise, run = Fraction(counts[-1], period).as_integer_ratio()
    offset = max(run * count - rise * at for at, count in enumerate(counts))
    if any((rise * at + offset) // run != count for at, count in enumerate(counts)):
        return staircase
    fused = heights[0] + step * ((rise * as_dim(base) + offset) // run)
    return fused if _weight(fused) < staircase.weight else staircase


def _period(staircase: Dim) -> int:
    terms = () if isinstance(staircase, int) else staircase.terms
    divisions = filter(None, (as_division(monomial) for monomial, _ in terms))
    return math.lcm(*(_period(numerator) * divisor for numerator, divisor in divisions))


def _value(staircase: Dim, base: int) -> int:
    if isinstance(staircase, int):
        return staircase
    value = staircase.constant
    for monomial, coefficient in staircase.terms:
        division = as_division(monomial)
        value += coefficient * (_value(division[0], base) // division[1] if division else base)
    return value
