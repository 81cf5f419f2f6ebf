"""Finding the input sizes to tie: those that a condition equates or broadcasts together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, product

from shapelint.types import Condition, Dim, Expr, Shape, Symbol, SymbolKind, Truth, eq, symbol
from shapelint.types.conditions import Comparison, Junction, broadcastable
from shapelint.types.dims import positive_part
from shapelint.types.facts import Facts
from shapelint.types.rewriting import atoms_of, comparisons_of

Tie = tuple[Dim, Dim]
_WIDE = 16
"""A broadcast of more sizes than this has too many cases for the simplifier."""


def ties_in(condition: Condition) -> Iterator[Tie]:
    """A size and the size or number that it equals, or two sizes that are broadcast together."""
    if any(name.kind is not SymbolKind.INPUT for name in condition.symbols):
        return
    sizes = [symbol(name) for name in sorted(condition.symbols)]
    if len(sizes) == 1 and isinstance(condition, Comparison):
        number = -condition.difference.constant
        if condition == eq(sizes[0], number):
            yield sizes[0], number
    elif len(sizes) == 2 and _lets_them_broadcast(condition, *sizes):
        yield sizes[0], sizes[1]
    else:
        for comparison in comparisons_of(condition):
            for atom in atoms_of(comparison.difference):
                if atom.operator == "broadcast" and set(atom.args) <= set(sizes):
                    yield from zip(atom.args, atom.args[1:])


def may_tie(condition: Condition) -> bool:
    """False if it gives no tie, whichever other sizes are tied."""
    return any(
        each.relation == "==" or any(atom.operator == "broadcast" for atom in atoms_of(each.difference))
        for each in comparisons_of(condition)
    )


def ties_in_wide_broadcasts(conditions: Iterable[Condition]) -> Iterator[Tie]:
    """Tie the input sizes in each wide broadcast.

    Other operands, which may stand for one too wide to state, are skipped.
    """
    wide = (condition for condition in conditions if len(condition.symbols) > _WIDE)
    comparisons = (each for condition in wide for each in comparisons_of(condition))
    atoms = dict.fromkeys(atom for each in comparisons for monomial, _ in each.difference.terms for atom in monomial)
    broadcasts = [atom.args for atom in atoms if atom.operator == "broadcast" and len(atom.args) > _WIDE]
    widest: dict[Dim, frozenset[Dim]] = {}
    for operands in sorted(broadcasts, key=len, reverse=True):
        # Each step of a running sum has a broadcast, and the last one ties all that the others would.
        if not widest.get(operands[0], frozenset()).issuperset(operands):
            widest |= dict.fromkeys(operands, frozenset(operands))
            yield from pairwise(filter(is_input_size, operands))


def is_input_size(dim: Dim) -> bool:
    name = dim.name if isinstance(dim, Expr) else None
    return name is not None and name.kind is SymbolKind.INPUT


def _lets_them_broadcast(condition: Condition, a: Dim, b: Dim) -> bool:
    """Whether ``condition`` is ``a == b``, perhaps with alternatives in which one of them is 1."""
    ways = _alternatives(condition)
    if eq(a, b) not in ways:
        return False
    goal = broadcastable(a, b)
    return all(Facts([way]).proves(goal) for way in ways - _alternatives(goal))


def _alternatives(truth: Truth) -> set[Truth]:
    return set(truth.parts) if isinstance(truth, Junction) and truth.word == "or" else {truth}


def ties_of_reshaped_inputs(conditions: Iterable[Condition], inputs: Iterable[Shape]) -> Iterator[Tie]:
    """The axes of two inputs of one rank that must have as many elements as each other.

    Such a condition comes from reshaping one to the other's shape, as many transformers do with their mask.
    """
    by_sizes: defaultdict[frozenset[Symbol], list[Shape]] = defaultdict(list)
    for shape in dict.fromkeys(inputs):
        by_sizes[shape.symbols].append(shape)
    for condition in conditions:
        if isinstance(condition, Comparison) and condition.relation == "==":
            left = positive_part(condition.difference)
            right = left - condition.difference
            for a, b in product(by_sizes[Shape(left).symbols], by_sizes[Shape(right).symbols]):
                if _are_alike(a, b) and condition == eq(a.size, b.size):
                    yield from zip(a, b)


def _are_alike(a: Shape, b: Shape) -> bool:
    """Whether they have one rank, and the same numbers in the same places."""
    if not a.rank or a.rank != b.rank:
        return False
    return all(x == y or (isinstance(x, Expr) and isinstance(y, Expr)) for x, y in zip(a, b))
