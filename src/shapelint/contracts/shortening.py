"""A last effort to shorten a long formula: try something simpler for each part, and keep what proves to be the same.

This is too slow for every tensor. Sample sizes refute nearly all of the candidates, so few need a proof.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from shapelint.types import MAYBE, UNKNOWN, Dim, Truth, any_of, eq, negation
from shapelint.types.dims import Atom
from shapelint.types.facts import Facts
from shapelint.types.rewriting import atoms_of, comparisons_of, map_differences, replace_atom

SHORT_FORMULA = 40
"""A formula of up to this many characters is left as it is."""
_HOPELESS_FORMULA = 500
_MAX_TRIALS = 80
_Formula = TypeVar("_Formula", Dim, Truth)


def shortened_dim(dim: Dim, facts: Facts) -> Dim:
    def is_same(candidate: Dim) -> bool:
        return candidate is not UNKNOWN and facts.proves(eq(candidate, dim))

    return _shortened(dim, lambda each: list(atoms_of(each)), replace_atom, is_same)


def shortened_condition(truth: Truth, facts: Facts) -> Truth:
    def atoms(each: Truth) -> list[Atom]:
        return [atom for comparison in comparisons_of(each) for atom in atoms_of(comparison.difference)]

    def replaced(each: Truth, atom: Atom, new: Dim) -> Truth:
        return map_differences(each, lambda difference: replace_atom(difference, atom, new))

    def is_same(candidate: Truth) -> bool:
        implications = (any_of(negation(a), b) for a, b in ((truth, candidate), (candidate, truth)))
        return candidate is not MAYBE and all(map(facts.proves, implications))

    return _shortened(truth, atoms, replaced, is_same)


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
    if atom.operator != "symbol":
        yield from (0, 1)
