"""What the parts of the engine share during a walk."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from attrs import Factory, define

from shapelint.refiner.budget import Budget
from shapelint.refiner.guards import Branches, branches_of
from shapelint.refiner.memo import Memo
from shapelint.refiner.program import Program
from shapelint.refiner.results import Specialization
from shapelint.refiner.store import Store
from shapelint.refiner.symbols import Extent, Origin, SymbolTable
from shapelint.types import Dim, Symbol, SymbolKind, symbol
from shapelint.types.facts import Facts


@define
class Walk:
    """One pass over a program."""

    program: Program
    symbols: SymbolTable
    store: Store
    trusts_records: bool
    assumptions: Facts | None = None
    """What the contract says of the input sizes, if the walk is to prove that a run succeeds."""
    running: frozenset[str] = frozenset()
    """The top-level nodes of that run."""
    budget: Budget = Factory(lambda self: Budget(self.program.node_count), takes_self=True)
    memo: Memo = Factory(lambda self: self.shared_memo() if self.assumptions is None else Memo(), takes_self=True)
    extents: dict[Symbol, Extent] = Factory(dict)
    limits_reached: dict[str, None] = Factory(dict)
    """Each limit that cut the walk short, in words."""
    depth: int = 0
    """How many bodies and dataflow loops may lie around the node that is being inferred."""

    def shared_memo(self) -> Memo:
        return self.program.memos[self.trusts_records, self.store.tracks_variables]

    def data_size(self, origin: Origin, extent: Extent) -> Dim:
        """Only a proof makes use of a size's extent, unless that is attained."""
        if self.assumptions is None and not extent.is_attained:
            extent = Extent()
        name = self.symbols.data_size(
            origin, SymbolKind.ITERATION if self.budget.loop_depth else SymbolKind.DATA, extent
        )
        self.extents[name] = extent
        return symbol(name)


@define(slots=False)
class Scope:
    """A body while it is being inferred."""

    specialization: Specialization
    call: Origin | None = None
    origins_made: Counter[str] = Factory(Counter)
    """By node. One in a dataflow loop goes on counting from one iteration to the next."""

    @cached_property
    def branches(self) -> dict[str, Branches]:
        return branches_of(self.specialization.graph)

    def next_origin(self, node: str) -> Origin:
        origin = Origin(self.call, node, self.origins_made[node])
        self.origins_made[node] += 1
        return origin
