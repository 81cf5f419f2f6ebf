"""The `Effects` of a node of the walk."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from attrs import evolve

from shapelint.diagnostics import Code, Stage, import_error
from shapelint.graph import FunctionRef
from shapelint.refiner.calls import Specializer
from shapelint.refiner.guards import branches_at, guard_of
from shapelint.refiner.ordering import previous_use
from shapelint.refiner.resolved import ResolvedNode
from shapelint.refiner.results import Call, Specialization
from shapelint.refiner.state import Scope, Site, Walk
from shapelint.refiner.symbols import Extent
from shapelint.registry import Trait
from shapelint.rules import Callee, Guard, Reach, RuleFailure
from shapelint.rules.effects import Popped, SomeLibrary, Use
from shapelint.rules.reach import Trips
from shapelint.rules.upstream import Upstream
from shapelint.types import UNKNOWN, Dim, Handle, Shape, TensorType, Undetermined, is_data_dependent

if TYPE_CHECKING:
    from shapelint.rules.loops import Iteration, LoopSolution, State, Trace


class WalkEffects:
    """Acts on the walk, and notes whether the node's result has come to depend on more than its op and inputs."""

    __slots__ = (
        "_calls",
        "_label",
        "_node",
        "_reused",
        "_scope",
        "_walk",
        "calls",
        "has_read",
        "has_unfollowed_call",
        "is_proving",
        "is_shareable",
    )

    def __init__(self, walk: Walk, calls: Specializer, scope: Scope, node: ResolvedNode, label: str = "") -> None:
        self._walk = walk
        self._calls = calls
        self._scope = scope
        self._node = node
        self._label = label
        self._reused: tuple[Specialization, ...] = ()
        self.calls: tuple[Call, ...] = ()
        self.is_shareable = True
        self.is_proving = walk.assumptions is not None
        self.has_read = False
        self.has_unfollowed_call = False

    @property
    def producer(self) -> int:
        return self._walk.program.producer

    @property
    def trusts_records(self) -> bool:
        return self._walk.trusts_records

    @property
    def has_request(self) -> bool:
        return self._walk.has_request

    @property
    def tracks_variables(self) -> bool:
        return self._walk.store.tracks_variables

    # The node

    @property
    def node_name(self) -> str:
        self.is_shareable = False
        return self._node.name

    @property
    def is_in_function(self) -> bool:
        self.is_shareable = False
        return self._scope.specialization.graph.function is not None

    @property
    def has_signatures(self) -> bool:
        self.is_shareable = False
        return self._walk.has_signatures

    def node_attr(self, name: str) -> Any:
        self.is_shareable = False
        return self._node.definition.attrs[name].value

    def graph_has(self, trait: object) -> bool:
        self.is_shareable = False
        return any(trait in op.traits for op in self._walk.program.bound_ops)

    def sources(self) -> Sequence[Upstream]:
        self.is_shareable = False
        self._walk.lookers[self._scope.specialization.graph].add(self._node.name)
        return self._scope.frame(self._walk).operands(self._node)

    def guards_of_inputs(self) -> list[Guard]:
        self.is_shareable = False
        graph, branches = self._scope.specialization.graph, self._scope.branches
        common = branches.get(self._node.name, frozenset())
        own = [branches_at(port, graph, branches) - common for port in self._node.sources]
        return [guard_of(each, self._scope.specialization.results) for each in own]

    # Symbols

    def fresh(self, least: Dim = 0, most: Dim = UNKNOWN, *, attains_bounds: bool = False) -> Dim:
        return self._walk.data_size(self._scope.next_origin(self.node_name), Extent(least, most, attains_bounds))

    def common_size(self, key: Hashable, make: Callable[[], Dim]) -> Dim:
        self.is_shareable = False
        scope = self._scope
        if self._node.name in scope.specialization.graph.looped:  # one scope serves all the iterations
            return make()
        if key not in scope.common_sizes:
            scope.common_sizes[key] = make()
        return scope.common_sizes[key]

    def estimate(self, least: Dim, most: Dim, computation: Hashable = None) -> Dim:
        origin, extent = self._scope.next_origin(self.node_name), Extent(least, most, is_estimate=True)
        if computation is None:
            return self._walk.data_size(origin, extent)
        estimates, key = self._walk.estimates, (origin.path, computation)
        if key not in estimates:
            estimates[key] = self._walk.data_size(origin, extent, is_invariant=True)
        return estimates[key]

    def input_size(self, axis: int) -> Dim:
        if self.is_in_function or self.is_proving:  # a proof has named all that is fed
            return UNKNOWN
        return self._walk.symbols.input_size(self.node_name, axis, self._label)

    # Resources

    def resource(self, shared_name: str = "") -> frozenset[str]:
        if shared_name:
            return frozenset([shared_name])
        function = self._scope.specialization.graph.function_name
        return frozenset([f"{self.node_name}@{function}" if function else self.node_name])

    def read(self, handle: Handle) -> Handle | None:
        self.is_shareable = False
        self.has_read = True
        return self._walk.store.read(handle)

    def write(self, handle: Handle, content: Handle, *, outlives_run: bool = True) -> None:
        self.is_shareable = False
        invariant = Shape.of(self._walk.estimates.values()).symbols
        forgotten: dict[str, Dim] = {
            name: UNKNOWN
            for name in content.symbols
            if outlives_run or (is_data_dependent(name) and name not in invariant)
        }
        self._walk.store.write(handle, content.substitute(forgotten) if forgotten else content)

    def previous_use(self, port: int, harmless: Collection[object]) -> Use | None:
        self.is_shareable = False
        body, running = self._scope.specialization, self._walk.running
        found = None if body.graph.function else previous_use(body.graph, running, self._node, port, harmless)
        return Use(found.traits, body.results[found.name].inputs) if found else None

    def popped(self) -> Popped | None:
        from shapelint.refiner.stacks import popped_by

        self.is_shareable = False
        return popped_by(self._scope.frame(self._walk), self._node)

    def track_variables(self) -> None:
        self.is_shareable = False
        self._walk.store.track_variables()

    # Functions

    def link(self, key: Hashable, make: Callable[[str], SomeLibrary]) -> SomeLibrary:
        program = self._walk.program
        library = program.link(self._node.op, key, make)
        self._walk.budget.allow_for(program.node_count)
        return library

    def parameter_count(self, function: FunctionRef) -> int | None:
        known = self._walk.program.functions.get(function.name)
        return len(known.signature.input_arg) if known else None

    def call(
        self, function: FunctionRef, arguments: Sequence[TensorType], reach: Reach = Reach.ALWAYS
    ) -> tuple[TensorType, ...]:
        body, results = self.try_call(function, arguments)
        self.attach(body, reach)
        return results

    def try_call(self, function: FunctionRef, arguments: Sequence[TensorType]) -> tuple[Callee, tuple[TensorType, ...]]:
        origin = self._scope.next_origin(self.node_name)
        if function.name not in self._walk.program.functions:
            message = f"function '{function.name}' is not in the graph's library"
            raise RuleFailure(import_error(Code.MISSING_FUNCTION, message, subject=function.name))
        graph, signature = self._walk.program.instantiate(function)
        arguments = tuple(arguments)
        for misfit in (*signature.diagnostics, *signature.input_diagnostics(arguments)):
            message = f"the call does not fit function '{function.name}': {misfit.message}"
            raise RuleFailure(evolve(misfit, code=Code.FUNCTION_MISMATCH, message=message, stage=Stage.RUN))
        if signature.inputs is None or signature.outputs is None:
            raise Undetermined("the function's attrs are not all known")
        site = Site(self._scope, self._node) if Trait.INLINED in self._node.op.traits else None
        body, results, is_reused = self._calls.call(graph, signature, arguments, origin, site)
        if is_reused:
            self._reused += (body,)
        return body, results

    def attach(self, body: Callee, reach: Reach, guard: Guard = (), trips: Trips | None = None) -> None:
        assert isinstance(body, Specialization)
        self.calls += (Call(body, reach, guard, trips, body in self._reused),)
        if not body.results and reach is not Reach.NEVER:
            self.has_unfollowed_call = True

    def solve_loop(self, entry: State, iterate: Callable[[State], Iteration[Trace]]) -> LoopSolution[Trace]:
        from shapelint.refiner.loops import solve_loop  # most graphs have no loop, and start sooner without it

        return solve_loop(entry, iterate, self._walk, partial(self._scope.next_origin, self.node_name))
