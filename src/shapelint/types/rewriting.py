"""Going through the atoms of a dim or a condition, and rebuilding it from others."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from shapelint.types.conditions import Comparison, Junction, Truth, all_of, any_of, compare
from shapelint.types.dims import Atom, Dim, apply_operator, as_dim, bounds, maximum


def atoms_of(dim: Dim) -> Iterator[Atom]:
    """Every atom of ``dim``, each after those inside it."""
    for monomial, _ in () if isinstance(dim, int) else dim.terms:
        for atom in monomial:
            for argument in atom.args:
                yield from atoms_of(argument)
            yield atom


def divides_by_a_size(dim: Dim) -> bool:
    return any(atom.operator == "//" and not isinstance(atom.args[1], int) for atom in atoms_of(dim))


def comparisons_of(truth: Truth) -> Iterator[Comparison]:
    if isinstance(truth, Comparison):
        yield truth
    elif isinstance(truth, Junction):
        for part in truth.parts:
            yield from comparisons_of(part)


def map_atoms(dim: Dim, change: Callable[[Atom], Dim]) -> Dim:
    """The same polynomial over what ``change`` makes of each of its outermost atoms."""
    if isinstance(dim, int) or not dim.terms:
        return dim
    result: Dim = dim.constant
    for monomial, coefficient in dim.terms:
        term: Dim = coefficient
        for atom in monomial:
            term *= change(atom)
        result += term
    return result


def replace_atom(dim: Dim, old: Atom, new: Dim) -> Dim:
    """``dim`` with ``new`` wherever it has ``old``, at any depth."""

    def change(atom: Atom) -> Dim:
        if atom is old:
            return new
        if atom.weight <= old.weight:
            return as_dim(atom)
        return apply_operator(atom.operator, [map_atoms(argument, change) for argument in atom.args])

    return map_atoms(dim, change)


def with_total_divisions(dim: Dim) -> Dim:
    """``dim``, with a value also where a size that it divides by is 0. Elsewhere it is the same."""

    def change(atom: Atom) -> Dim:
        if atom.symbol:
            return as_dim(atom)
        operands = list(map(with_total_divisions, atom.args))
        if atom.operator == "//" and bounds(operands[1])[0] == 0:
            operands[1] = maximum(operands[1], 1)
        return apply_operator(atom.operator, operands)

    return map_atoms(dim, change) if divides_by_a_size(dim) else dim


def map_differences(truth: Truth, change: Callable[[Dim], Dim]) -> Truth:
    """The same condition, with ``change`` applied to what each of its comparisons holds against 0."""
    if isinstance(truth, Comparison):
        return compare(change(truth.difference), truth.relation)
    if isinstance(truth, Junction):
        return (all_of if truth.word == "and" else any_of)(*(map_differences(part, change) for part in truth.parts))
    return truth
