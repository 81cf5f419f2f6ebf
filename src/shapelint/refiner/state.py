"""What the parts of the engine share during a walk."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Set
from typing import TYPE_CHECKING, NamedTuple

from shapelint.refiner.budget import Budget
from shapelint.refiner.frames import Frame
from shapelint.refiner.guards import Branches, branches_of
from shapelint.refiner.memo import Memo
from shapelint.refiner.program import Program
from shapelint.refiner.resolved import ResolvedGraph, ResolvedNode
from shapelint.refiner.results import Specialization
from shapelint.refiner.store import Store
from shapelint.refiner.symbols import Extent, Origin, SymbolTable
from shapelint.types import UNKNOWN, Dim, Symbol, SymbolKind, symbol

if TYPE_CHECKING:
    from shapelint.types.facts import Facts


class Walk:
    """One pass over a program."""

    def __init__(
        self, program: Program, symbols: SymbolTable, store: Store, trusts_records: bool,
        assumptions: Facts | None = None, running: Set[str] = frozenset(), memo: Memo | None = None,
        *, has_request: bool = False, has_signatures: bool = False,
    ) -> None:  # fmt: skip
        self.program = program
        self.symbols = symbols
        self.store = store
        self.trusts_records = trusts_records
        self.has_request = has_request
        self.has_signatures = has_signatures
        self.assumptions = assumptions
        """What the contract says of the input sizes, if the walk is to prove that a run succeeds."""
        self.running = running
        """The top-level nodes of that run."""
        self.budget = Budget(program.node_count, is_proving=assumptions is not None)
        self.memo = memo or program.memos[trusts_records, store.tracks_variables, has_request]
        """A proof brings its own, since its results rest on its assumptions."""
        self.extents: dict[Symbol, Extent] = {}
        self.estimates: dict[Hashable, Dim] = {}
        """Those that have one value in a run, by their node and what it computes."""
        self.limits_reached: dict[str, None] = {}
        """Each limit that cut the walk short, in words."""
        self.lookers: defaultdict[ResolvedGraph, set[str]] = defaultdict(set)
        """The nodes whose rules have looked upstream, and so depend on more than their inputs' types."""
        self.has_looked_across_calls = False
        self.depth = 0
        """How many bodies and dataflow loops may lie around the node that is being inferred."""

    def note_crossing(self, frame: Frame) -> None:
        self.has_looked_across_calls = True
        frame.specialization.depends_on_caller = True

    def data_size(self, origin: Origin, extent: Extent, *, is_invariant: bool = False) -> Dim:
        """Only a proof makes use of a size's extent, unless that is attained. No loop changes an invariant size."""
        if self.assumptions is not None and self.budget.is_spent:
            return UNKNOWN  # a proof names every unknown size, which would keep the types from settling
        if self.assumptions is None and not extent.is_attained:
            extent = Extent()
        kind = SymbolKind.ITERATION if self.budget.loop_depth and not is_invariant else SymbolKind.DATA
        name = self.symbols.data_size(origin, kind, extent)
        self.extents[name] = extent
        return symbol(name)


class Site(NamedTuple):
    """The plain call that a body is being inferred for."""

    scope: Scope
    node: ResolvedNode

    @property
    def runs_once(self) -> bool:
        return self.node.name not in self.scope.specialization.graph.looped


class Scope:
    """A body while it is being inferred."""

    def __init__(self, specialization: Specialization, call: Origin | None = None, site: Site | None = None) -> None:
        self.specialization = specialization
        self.call = call
        self._site = site
        self._branches: dict[str, Branches] | None = None
        self.origins_made: defaultdict[str, int] = defaultdict(int)
        """By node. One in a dataflow loop goes on counting from one iteration to the next."""
        self.common_sizes: dict[Hashable, Dim] = site.scope.common_sizes if site and site.runs_once else {}

    def frame(self, walk: Walk) -> Frame:
        if self._site is None:
            return Frame(self.specialization, on_crossing=walk.note_crossing)
        return self._site.scope.frame(walk).enter(self._site.node, self.specialization)

    @property
    def branches(self) -> dict[str, Branches]:
        if self._branches is None:
            self._branches = branches_of(self.specialization.graph)
        return self._branches

    def next_origin(self, node: str) -> Origin:
        origin = Origin(self.call, node, self.origins_made[node])
        self.origins_made[node] += 1
        return origin
