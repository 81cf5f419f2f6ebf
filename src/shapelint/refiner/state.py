"""What the parts of the engine share during a walk."""

from __future__ import annotations

from collections import Counter

from attrs import Factory, define

from shapelint.refiner.budget import Budget
from shapelint.refiner.memo import Memo
from shapelint.refiner.program import Program
from shapelint.refiner.results import Specialization
from shapelint.refiner.store import Store
from shapelint.refiner.symbols import Origin, SymbolTable
from shapelint.types import Dim, SymbolKind


@define
class Walk:
    """One pass over a program."""

    program: Program
    symbols: SymbolTable
    store: Store
    trusts_records: bool
    budget: Budget = Factory(lambda self: Budget(self.program.node_count), takes_self=True)
    memo: Memo = Factory(
        lambda self: self.program.memos[self.trusts_records, self.store.tracks_variables], takes_self=True
    )
    depth: int = 0
    """How many bodies and dataflow loops may lie around the node that is being inferred."""

    def data_size(self, origin: Origin) -> Dim:
        return self.symbols.data_size(origin, SymbolKind.ITERATION if self.budget.loop_depth else SymbolKind.DATA)


@define
class Scope:
    """A body while it is being inferred."""

    specialization: Specialization
    call: Origin | None = None
    origins_made: Counter[str] = Factory(Counter)
    """By node. One in a dataflow loop goes on counting from one iteration to the next."""

    def next_origin(self, node: str) -> Origin:
        origin = Origin(self.call, node, self.origins_made[node])
        self.origins_made[node] += 1
        return origin
