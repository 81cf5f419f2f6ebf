"""Specializing a function for each distinct tuple of argument types, within bounds."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from shapelint.refiner.resolved import ResolvedGraph
from shapelint.refiner.results import Specialization
from shapelint.refiner.state import Site, Walk
from shapelint.refiner.symbols import Extent, Origin
from shapelint.rules import BoundOp
from shapelint.types import UNKNOWN, Dim, Shape, Symbol, TensorType, is_data_dependent, relax_all, substitute

MAX_CALL_DEPTH = 64
"""A call nested deeper than this gives unknown results. Each level of a body's dataflow loops counts as a call."""
MAX_SPECIALIZATIONS = 4096
"""Further calls of one function share a wider specialization."""

_Types = tuple[TensorType, ...]


class _Cached(NamedTuple):
    specialization: Specialization
    call: Origin
    """The call that it was inferred for."""
    data_sizes: list[Symbol]
    """The data-dependent sizes in its outputs."""


class Made(NamedTuple):
    """A specialization, with what it takes to infer one of its nodes again."""

    specialization: Specialization
    call: Origin | None
    loop_depth: int


class Called(NamedTuple):
    body: Specialization
    """As inferred for the arguments, or for something wider."""
    results: _Types
    """Those of this one call."""
    is_reused: bool = False


class _InfersBodies(Protocol):
    def infer_body(
        self, graph: ResolvedGraph, arguments: _Types, call: Origin, site: Site | None
    ) -> Specialization: ...


class Specializer:
    def __init__(self, walk: Walk, engine: _InfersBodies) -> None:
        self._walk = walk
        self._engine = engine
        self._cache: dict[ResolvedGraph, dict[tuple[int, ...] | Specialization, _Cached]] = {}
        self._made: dict[ResolvedGraph, list[Made]] = {}
        self._widest: dict[ResolvedGraph, _Types] = {}
        self._stack: list[tuple[ResolvedGraph, _Types]] = []
        self.called: set[str | None] = set()
        """The names of the functions that some node has called."""

    def specializations(self) -> list[Specialization]:
        return [cached.specialization for known in self._cache.values() for cached in known.values()]

    def made(self, graph: ResolvedGraph) -> list[Made]:
        """Every specialization of a body, whether a node called for it or not."""
        return self._made.get(graph, [])

    def forget(self, graph: ResolvedGraph) -> None:
        """Have further calls infer the body anew."""
        self._cache.pop(graph, None)
        self._made.pop(graph, None)

    def call(
        self, graph: ResolvedGraph, signature: BoundOp, arguments: _Types, origin: Origin, site: Site | None
    ) -> Called:
        assert signature.inputs is not None and signature.outputs is not None
        walk, known = self._walk, self._cache.setdefault(graph, {})
        self.called.add(graph.function_name)
        arguments = walk.memo.intern(
            given if given.dtype is dtype else given._replace(dtype=dtype or given.dtype)
            for given, dtype in zip(arguments, signature.inputs.dtypes)
        )
        if _key(arguments) not in known:
            arguments = walk.memo.intern(self._within_bounds(graph, arguments))
        if cached := known.get(_key(arguments)):
            walk.store.write_count += cached.specialization.writes
            return Called(cached.specialization, self._outputs_for(origin, cached), is_reused=True)

        is_too_deep = walk.depth + graph.loop_depth > MAX_CALL_DEPTH
        if is_too_deep:
            walk.store.give_up()
            walk.limits_reached[f"calls are nested more than {MAX_CALL_DEPTH} deep"] = None
        if is_too_deep or (graph, arguments) in self._stack:
            return Called(Specialization(graph, {}), tuple(map(TensorType, signature.outputs.dtypes)))

        # Past a limit the body must serve all further calls, so its rules are not shown this one.
        is_shared = walk.budget.is_spent or len(known) >= MAX_SPECIALIZATIONS
        specialization = self.specialize(graph, signature, arguments, origin, None if is_shared else site)
        symbols = frozenset[Symbol]().union(*[output.symbols for output in specialization.outputs])
        key = specialization if specialization.depends_on_caller else _key(arguments)
        known[key] = _Cached(specialization, origin, sorted(filter(is_data_dependent, symbols)))
        return Called(specialization, specialization.outputs)

    def specialize(
        self, graph: ResolvedGraph, signature: BoundOp, arguments: _Types, origin: Origin, site: Site | None = None
    ) -> Specialization:
        """Infer the body for exactly these arguments."""
        self._stack.append((graph, arguments))
        try:
            specialization = self._engine.infer_body(graph, arguments, origin, site)
        finally:
            self._stack.pop()
        self._made.setdefault(graph, []).append(Made(specialization, origin, self._walk.budget.loop_depth))
        if signature.outputs is not None:
            returned = map(specialization.tensor, graph.returns)
            specialization.outputs = tuple(
                tensor if tensor.dtype is dtype else tensor._replace(dtype=dtype)
                for tensor, dtype in zip(returned, signature.outputs.dtypes)
            )
        return specialization

    def _within_bounds(self, graph: ResolvedGraph, arguments: _Types) -> _Types:
        """``arguments``, or in recursion or past a limit, a type that only widens from one such call to the next."""
        outer = [running for caller, running in self._stack if caller is graph]
        if outer:
            self._walk.limits_reached[f"function '{graph.function_name}' is recursive"] = None
            return relax_all(outer[-1], arguments)
        if self._walk.budget.is_spent or len(self._cache[graph]) >= MAX_SPECIALIZATIONS:
            self._walk.limits_reached[f"function '{graph.function_name}' is inferred too often"] = None
            arguments = self._widest[graph] = relax_all(self._widest.get(graph, arguments), arguments)
        return arguments

    def _outputs_for(self, call: Origin, cached: _Cached) -> _Types:
        """The outputs of a cached specialization, in which each size that the body makes is this call's own."""
        renamed: dict[str, Dim] = {}
        for name in cached.data_sizes:
            origin = self._walk.symbols.origin_of(name)
            if origin and (moved := origin.moved(cached.call, call)):
                renamed[name] = self._walk.data_size(moved, self._extent_outside(name, cached))
        outputs = cached.specialization.outputs
        return tuple(output.substitute(renamed) for output in outputs) if renamed else outputs

    def _extent_outside(self, name: Symbol, cached: _Cached) -> Extent:
        """A size's extent, less an end that speaks of other sizes of the first call's."""
        extent = self._walk.extents.get(name, Extent())
        given = frozenset[Symbol]().union(*[argument.symbols for argument in cached.specialization.arguments])
        local = dict.fromkeys(filter(is_data_dependent, Shape(extent.least, extent.most).symbols - given), UNKNOWN)
        return extent._replace(least=substitute(extent.least, local), most=substitute(extent.most, local))


def _key(interned: _Types) -> tuple[int, ...]:
    return tuple(map(id, interned))
