"""A last effort to shorten a long formula: try something simpler for each part, and keep what proves to be the same.

This is too slow for every tensor. Sample sizes refute nearly all of the candidates, so few need a proof.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

from shapelint.types import MAYBE, UNKNOWN, Dim, Truth, any_of, eq, negation
from shapelint.types.choices import shortest_choice
from shapelint.types.dims import Atom, apply_operator, as_division, ceil_div
from shapelint.types.facts import Facts, alternatives
from shapelint.types.rewriting import atoms_of, comparisons_of, map_differences, replace_atom

SHORT_FORMULA = 40
"""A formula of up to this many characters is left as it is."""
_LONG_FORMULA = 70
_HOPELESS_FORMULA = 500
_MAX_TRIALS = 80
_MAX_CHOICES = 6
_Formula = TypeVar("_Formula", Dim, Truth)


def shortened_dim(dim: Dim, facts: Facts) -> Dim:
    def is_same(candidate: Dim) -> bool:
        return candidate is not UNKNOWN and facts.proves(eq(candidate, dim))

    return _respelt(_shortened(dim, lambda each: list(atoms_of(each)), replace_atom, is_same), facts)


def shortened_condition(truth: Truth, facts: Facts) -> Truth:
    def atoms(each: Truth) -> list[Atom]:
        return [atom for comparison in comparisons_of(each) for atom in atoms_of(comparison.difference)]

    def replaced(each: Truth, atom: Atom, new: Dim) -> Truth:
        return map_differences(each, lambda difference: replace_atom(difference, atom, new))

    def is_same(candidate: Truth) -> bool:
        implications = (any_of(negation(a), b) for a, b in ((truth, candidate), (candidate, truth)))
        return candidate is not MAYBE and all(map(facts.proves, implications))

    short = _shortened(truth, atoms, replaced, is_same)
    return min(short, map_differences(short, lambda difference: _respelt(difference, facts)), key=_length)


def _length(formula: Dim | Truth) -> float:
    return math.inf if formula is UNKNOWN or formula is MAYBE else len(str(formula))


def _respelt(dim: Dim, facts: Facts) -> Dim:
    """The shortest form of ``dim`` that is reached by rewrites which keep its value, and so need no proof."""
    while _LONG_FORMULA < _length(dim) < _HOPELESS_FORMULA:
        atoms = dict.fromkeys(atoms_of(dim))
        choices = [atom for atom in atoms if atom.operator in ("min", "max")]
        candidates = [_by_cases(dim, atom, facts) for atom in choices[:_MAX_CHOICES]]
        candidates += [replace_atom(dim, atom, other) for atom in atoms if (other := _complement(atom)) is not None]
        if (shortest := min([dim, *candidates], key=_length)) is dim:
            break
        dim = shortest
    return dim


def _complement(atom: Atom) -> Dim | None:
    """A quotient written as a difference: ``n // 3`` is ``n - (2 * n + 2) // 3``."""
    if (division := as_division((atom,))) is None:
        return None
    whole, parts = division
    return whole - ceil_div((parts - 1) * whole, parts)


def _by_cases(dim: Dim, atom: Atom, facts: Facts) -> Dim:
    """Simplify ``dim`` separately for each operand of a minimum or a maximum, and combine the two results."""
    cases = alternatives(atom)
    first, second = (facts.assuming(holds).simplify(replace_atom(dim, atom, value)) for holds, value in cases)
    takes_first = facts.simplify_condition(cases[0][0])
    if isinstance(takes_first, bool):
        return first if takes_first else second
    if takes_first is MAYBE or UNKNOWN in (first, second):
        return dim
    return facts.simplify(shortest_choice(takes_first, first, second))


def _shortened(
    formula: _Formula,
    atoms: Callable[[_Formula], list[Atom]],
    replaced: Callable[[_Formula, Atom, Dim], _Formula],
    is_same: Callable[[_Formula], bool],
) -> _Formula:
    tried: set[tuple[Atom, Dim]] = set()
    while SHORT_FORMULA < len(str(formula)) < _HOPELESS_FORMULA and len(tried) < _MAX_TRIALS:
        trials = ((atom, new) for atom in reversed(atoms(formula)) for new in _stand_ins(atom))
        if (trial := next((each for each in trials if each not in tried), None)) is None:
            break
        tried.add(trial)
        candidate = replaced(formula, *trial)
        if len(str(candidate)) < len(str(formula)) and is_same(candidate):
            formula = candidate
    return formula


def _stand_ins(atom: Atom) -> Iterator[Dim]:
    if atom.operator in ("min", "max", "broadcast"):
        yield from atom.args
    if atom.operator in ("min", "max"):
        yield from _without_rounding(atom)
    if atom.operator != "symbol":
        yield from (0, 1)


def _without_rounding(extreme: Atom) -> Iterator[Dim]:
    """Candidates for a minimum or a maximum without its rounding.

    For example, the greater of the last even and the last odd position is just the last position.
    """
    unrounded = [operand for operand in extreme.args if _unrounded(operand) == operand]
    for operand in extreme.args:
        if operand not in unrounded:
            yield apply_operator(extreme.operator, [_unrounded(operand), *unrounded])


def _unrounded(dim: Dim) -> Dim:
    """``dim`` with ``n`` for each ``k * (n // k)``."""
    for monomial, coefficient in () if isinstance(dim, int) else dim.terms:
        if (division := as_division(monomial)) and not coefficient % division[1]:
            dim += coefficient // division[1] * (division[0] % division[1])
    return dim
