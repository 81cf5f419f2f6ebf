"""What follows from the one assumption about sizes: that no tensor has 2**31 elements or more."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from shapelint.refiner import Inference, NodeInstance, Reach, Specialization, guarded_nodes, live_part
from shapelint.types import UNKNOWN, Dim, Expr, Symbol, bounds, le, symbol
from shapelint.types.dims import as_dim
from shapelint.types.facts import Facts

MAX_ELEMENTS = 2**31 - 1
_FAR_BEYOND = 2**32
_SMALL = 64
"""A trial bound. A negated size is below it, and for a plain size the samples refute it quickly."""
_MAX_PROOFS = 12


class TensorSizes:
    """Formulas that are at most `MAX_ELEMENTS`, since each is a dim of some tensor or the number of its elements."""

    def __init__(self, sizes: Iterable[Expr]) -> None:
        self._by_symbol: dict[Symbol, list[Expr]] = defaultdict(list)
        for size in sizes:
            for name in size.symbols:
                self._by_symbol[name].append(size)

    def cover(self, formula: Dim) -> bool:
        """Whether some size is plainly no less than ``formula``."""
        if isinstance(formula, int):
            return formula <= MAX_ELEMENTS
        return any(bounds(size - formula)[0] >= 0 for size in self._related(formula))

    def provably_cover(self, formula: Dim, facts: Facts) -> bool:
        """Like `cover`, but by a proof, which is slower. It also uses the fact that no size is negative."""
        if isinstance(formula, int):
            return self.cover(formula)
        related = self._related(formula)
        if any(bounds(formula + size)[1] <= MAX_ELEMENTS for size in related) or facts.proves(le(formula, _SMALL)):
            return True
        nearest = sorted((size for size in related if size.symbols >= formula.symbols), key=_effort)[:_MAX_PROOFS]
        return any(facts.proves(le(formula, size)) for size in nearest)

    def _related(self, formula: Expr) -> set[Expr]:
        return {size for name in formula.symbols for size in self._by_symbol[name]}

    def greatest_product(self, names: tuple[Symbol, ...]) -> float:
        """The most that the product of ``names`` can be, by the sizes that have it as a factor."""
        factors = [_multiple_of(size, names) for size in self._by_symbol[names[0]]]
        if any(factors):
            return MAX_ELEMENTS // max(factors)
        return _FAR_BEYOND if len(names) == 1 and self.rule_out(names[0], _FAR_BEYOND) else math.inf

    def rule_out(self, name: Symbol, least: int) -> bool:
        """Whether some tensor is too large wherever ``name`` is ``least`` or more."""
        large = {name: symbol(Symbol(name, name.kind, least))}
        return any(bounds(size.substitute(large))[0] > MAX_ELEMENTS for size in self._by_symbol[name])


def _effort(size: Expr) -> tuple[int, str]:
    return size.weight, str(size)


def _multiple_of(size: Expr, names: tuple[Symbol, ...]) -> int:
    """A number ``k`` such that ``size`` is at least ``k`` times the product of ``names``; 0 if none is found."""
    wanted, found = Counter(names), 0
    for atoms, factor in size.terms:
        missing, floors = wanted.copy(), []
        for atom in atoms:
            if atom.symbol is not None and missing[atom.symbol] > 0:
                missing[atom.symbol] -= 1
            else:
                floors.append(bounds(as_dim(atom))[0])
        if factor < 0 or size.constant < 0 or min(floors, default=0) < 0:
            return 0
        found += 0 if missing.total() else factor * int(math.prod(floors))
    return found


class SizesInRun:
    """The tensors that are sure to exist if a node runs. Those of a branch that may be skipped say nothing."""

    def __init__(self, inference: Inference, of_trunk: frozenset[Expr] = frozenset()) -> None:
        """``of_trunk`` has the sizes at the top-level nodes that are sure to run, and are out of the proof's focus."""
        self._inference = inference
        self._of_trunk = of_trunk
        self._of_body: dict[Specialization, frozenset[Expr]] = {}
        self._of_calls: dict[tuple[Specialization, ...], TensorSizes] = {}

    def around(self, instance: NodeInstance) -> TensorSizes:
        bodies = tuple(_bodies_around(instance))
        if bodies not in self._of_calls:
            self._of_calls[bodies] = TensorSizes(self._of_trunk.union(*map(self.of_body, bodies)))
        return self._of_calls[bodies]

    def of_body(self, body: Specialization) -> frozenset[Expr]:
        if body in self._of_body:
            return self._of_body[body]
        self._of_body[body] = frozenset()  # in case it calls itself
        results = [body.results[name] for name in self._sure_to_run(body) if name in body.results]
        shapes = {tensor.shape for result in results if not result.dead for tensor in (*result.inputs, *result.outputs)}
        dims = {dim for shape in shapes if shape.rank for dim in (*shape, shape.size)}
        callees = [call.callee for result in results for call in result.calls if call.reach is Reach.ALWAYS]
        own = frozenset(dim for dim in dims if isinstance(dim, Expr) and dim is not UNKNOWN)
        self._of_body[body] = own.union(*[self.of_body(callee) for callee in callees if callee.results])
        return self._of_body[body]

    def _sure_to_run(self, body: Specialization) -> set[str]:
        focus = self._inference.focus
        live = live_part(body.graph).nodes if body.graph.function or focus is None else focus
        return set(live).difference(guarded_nodes(body), body.graph.looped)


def _bodies_around(instance: NodeInstance | None) -> Iterator[Specialization]:
    while instance:
        yield instance.specialization
        instance = instance.caller
