"""How a shape function reaches beyond its node: to functions, to resources, and for new symbols."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from shapelint.diagnostics import Diagnostic
from shapelint.graph import Function, FunctionRef, SourceLine
from shapelint.registry import OpDef, Traits
from shapelint.rules.binding import BoundOp
from shapelint.rules.reach import Guard, Reach, Trips
from shapelint.rules.upstream import Upstream
from shapelint.types import UNKNOWN, Dim, Handle, TensorType

if TYPE_CHECKING:
    from shapelint.rules.loops import Iteration, LoopSolution, State, Trace


class Callee(Protocol):
    """A function as it was inferred for one call."""

    @property
    def certain_failure(self) -> Diagnostic | None:
        """A run-time error that every run of it meets, on any device, if one is plain to see."""

    @property
    def ops(self) -> Iterable[BoundOp]:
        """The op of each of its nodes."""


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
    def has_request(self) -> bool:
        """Whether some input sizes are those of a real request, which the importer never sees. Not so in a proof."""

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

    @property
    def has_signatures(self) -> bool:
        """Whether signatures say what clients feed, so that they feed no other placeholder. Not so in a proof."""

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
