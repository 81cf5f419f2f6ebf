"""How a shape function reaches beyond its node: to functions, to resources, and for new symbols."""

from __future__ import annotations

import enum
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from attrs import frozen

from shapelint.diagnostics import Diagnostic
from shapelint.graph import Function, FunctionRef, SourceLine
from shapelint.registry import OpDef, Traits
from shapelint.rules.binding import BoundOp
from shapelint.rules.upstream import Upstream
from shapelint.types import MAYBE, UNKNOWN, Condition, Dim, Handle, Symbol, TensorType, Truth
from shapelint.types.conditions import conjuncts

State: TypeAlias = tuple[TensorType, ...]
"""The types of a loop's variables."""
Guard: TypeAlias = tuple[Condition, ...]
"""Conditions that all hold whenever something runs. If it may be skipped even so, `MAYBE` is among them."""
Trace = TypeVar("Trace")


class Reach(enum.IntEnum):
    """How sure it is that something runs, given that its surroundings do. Nesting takes the maximum."""

    ALWAYS = 0
    LOOP = 1
    """In a loop body, which is taken to run: its faults are errors, but what it requires is conditional."""
    MAYBE = 2
    """On a branch that may be skipped: its faults are warnings."""
    NEVER = 3
    """Dead or pruned: only what TensorFlow would refuse to load counts."""


class Trips(NamedTuple):
    """How many of a loop's iterations one inferred iteration stands for, so that a cost counts each just once."""

    times: Dim = UNKNOWN
    is_exact: bool = True
    """Otherwise ``times`` is the most, and the data may end the loop sooner."""
    counter: Symbol | None = None
    """What the iteration's types call the number of those before it."""

    @property
    def of_condition(self) -> Trips:
        """A counted loop tests its condition once more than it runs its body."""
        return self._replace(times=self.times + 1) if self.counter else self


_NO_TRIPS = Trips(0)


class Callee(Protocol):
    """A function as it was inferred for one call."""

    @property
    def certain_failure(self) -> Diagnostic | None:
        """A run-time error that every run of it meets, on any device, if one is plain to see."""

    @property
    def ops(self) -> Iterable[BoundOp]:
        """The op of each of its nodes."""


@frozen
class Iteration(Generic[Trace]):
    """One test of a loop's condition and one run of its body, from some state."""

    condition: Truth
    next_state: State
    outputs: State
    """What the loop gives if it ends here."""
    trace: Trace
    """Whatever the caller needs to report on this iteration."""

    @property
    def proceeds(self) -> bool | None:
        """What the condition gives, if that is decided."""
        return self.condition if isinstance(self.condition, bool) else None


@frozen
class Visit(Generic[Trace]):
    """An iteration, with what it takes for its condition to be tested."""

    iteration: Iteration[Trace]
    reach: Reach
    guard: Guard
    trips: Trips = _NO_TRIPS
    """By default none: an iteration that was unrolled is also among those that a later visit covers."""

    @property
    def body_guard(self) -> Guard:
        """What it takes for the body to run."""
        return guard_with(self.guard, self.iteration.condition)


def guard_with(guard: Guard, *truths: Truth) -> Guard:
    """``guard`` with more conditions. One that is decided adds nothing: a false one is for the reach to state."""
    added = [part for truth in truths if isinstance(truth, Condition) for part in conjuncts(truth)]
    return tuple(dict.fromkeys((*guard, *added))) if added else guard


def shared_guard(a: Guard, b: Guard) -> Guard:
    """A guard for something that runs under either of two."""
    common = tuple(condition for condition in a if condition in b)
    return common if len(common) in (len(a), len(b)) else guard_with(common, MAYBE)


@frozen
class LoopSolution(Generic[Trace]):
    outputs: State
    invariant: State
    """A state that covers the start of every iteration."""
    last_state: State
    """The state that the body was last inferred from."""
    iterations: list[Visit[Trace]]
    """Those to report on. Together they cover all."""
    ends: bool = False
    """The loop provably comes to an end."""


class Library(Protocol):
    """Functions that a node brings with it, in another form than the graph's."""

    @property
    def functions(self) -> Sequence[Function]: ...

    @property
    def ops(self) -> Iterable[OpDef]:
        """The signatures of the ops that only these functions use."""

    @property
    def entry(self) -> str:
        """The function that the node calls."""

    @property
    def versioned_ops(self) -> Collection[str]:
        """The ops as they were stored. A runtime must know them all to read the library."""

    @property
    def foreign_routines(self) -> Collection[str]:
        """What it calls for the CPU that only its exporter registers."""

    def stack(self, function: str, node: str) -> Sequence[SourceLine]:
        """The lines that made a node, outermost first."""


SomeLibrary = TypeVar("SomeLibrary", bound=Library)


class Use(NamedTuple):
    traits: Traits
    inputs: tuple[TensorType, ...]


class Popped(NamedTuple):
    """The element that a node takes from a stack."""

    position: Dim
    """How many lie below it. The stack is empty if that is negative."""
    type: TensorType | None


class Effects(Protocol):
    """One node's access to the rest of the analysis.

    Nodes with the same op, attrs and input types share a result, unless their shape function uses a member below the
    first group.
    """

    # The same for every node

    @property
    def producer(self) -> int:
        """The GraphDef version of whatever wrote the graph."""

    @property
    def trusts_records(self) -> bool:
        """Whether the shapes that were recorded in the graph still describe it, with the inputs that it is given."""

    @property
    def tracks_variables(self) -> bool:
        """Whether variables are told apart, which they are only once one is seen to change shape."""

    @property
    def is_proving(self) -> bool:
        """Whether the walk is for a contract, so that what cannot be decided must be recorded."""

    # The node

    @property
    def node_name(self) -> str: ...

    @property
    def is_in_function(self) -> bool: ...

    def node_attr(self, name: str) -> Any:
        """An attr as this very node states it."""

    def graph_has(self, trait: object) -> bool:
        """Whether the op of any node has the trait."""

    def sources(self) -> Sequence[Upstream]:
        """This node's inputs, with the way to what computes them. None if the node is in no graph."""

    def guards_of_inputs(self) -> list[Guard]:
        """In a proof, what it takes for each input of this dataflow node to be alive, beyond what they all need."""

    # Symbols

    def fresh(self, least: Dim = 0, most: Dim = UNKNOWN, *, attains_bounds: bool = False) -> Dim:
        """A new size that depends on data. Its bounds count in a proof, and anywhere if they are attained."""

    def common_size(self, key: Hashable, make: Callable[[], Dim]) -> Dim:
        """The one size that a body and its plain calls get for an equal key. Only a proof asks for one."""

    def estimate(self, least: Dim, most: Dim, computation: Hashable = None) -> Dim:
        """A new size that the input sizes decide, but for which there are only these bounds and no formula.

        A node that states an equal ``computation`` in each iteration of a loop gets one size for them all.
        """

    def input_size(self, axis: int) -> Dim:
        """The named size that this node's output has when the user feeds it."""

    # Resources

    def resource(self, shared_name: str = "") -> frozenset[str]:
        """The identity of the resource that this node makes, or looks up under a name that others may share."""

    def read(self, handle: Handle) -> Handle | None:
        """The relaxation of all that any node, earlier or later, writes through ``handle``.

        ``None`` if none does, and a handle without parts if nothing can be said.
        """

    def write(self, handle: Handle, content: Handle, *, outlives_run: bool = True) -> None:
        """Record what this node puts in a resource.

        Sizes that may differ by the time it is read are forgotten: those that depend on data, since the node may run
        again, and in a resource that ``outlives_run``, the input sizes too.
        """

    def previous_use(self, port: int, harmless: Collection[object]) -> Use | None:
        """In a proof, the top-level node that is sure to be the last before this one to take the handle in an input.

        Nodes with a ``harmless`` trait do not count.
        """

    def popped(self) -> Popped | None:
        """In a proof, what this node takes from the stack in its first input, if it undoes a loop's pushes in turn.

        The caller must see to it that the stack has no users but these two nodes.
        """

    def track_variables(self) -> None:
        """Have the graph walked again with `tracks_variables` set."""

    # Functions

    def link(self, key: Hashable, make: Callable[[str], SomeLibrary]) -> SomeLibrary:
        """Make further functions fit to be called. They are made once for each ``key``, and given a free prefix."""

    def parameter_count(self, function: FunctionRef) -> int | None:
        """The number of a function's parameters; ``None`` if the library lacks it."""

    def call(
        self, function: FunctionRef, arguments: Sequence[TensorType], reach: Reach = Reach.ALWAYS
    ) -> tuple[TensorType, ...]:
        """The results of calling ``function``. What is found in its body is reported as far as ``reach`` allows."""

    def try_call(self, function: FunctionRef, arguments: Sequence[TensorType]) -> tuple[Callee, tuple[TensorType, ...]]:
        """Like `call`, but nothing in the body is reported unless that is passed to `attach`."""

    def attach(self, body: Callee, reach: Reach, guard: Guard = (), trips: Trips | None = None) -> None:
        """Report on a body that this node runs, if ``guard`` holds. A loop says how often in ``trips``."""

    def solve_loop(self, entry: State, iterate: Callable[[State], Iteration[Trace]]) -> LoopSolution[Trace]:
        """The types of a loop that starts from ``entry``. ``iterate`` infers one iteration, and must not `attach`."""
