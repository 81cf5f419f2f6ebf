"""How a shape function reaches beyond its node: to functions, to resources, and for new names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shapelint.diagnostics import Code, refusal
from shapelint.graph import FunctionRef
from shapelint.refiner.context import RuleFailure
from shapelint.refiner.outcome import Activation, Reach
from shapelint.types import UNKNOWN, Dim, Handle, TensorType, Undetermined, is_made_up

if TYPE_CHECKING:
    from shapelint.refiner.engine import Engine
    from shapelint.refiner.plan import Plan, Step

_MAX_ANCESTORS = 32


class Effects:
    """One node's dealings with the rest of the analysis. An outcome that needed none can be shared by like nodes."""

    __slots__ = ("_engine", "_plan", "_step", "calls", "has_read", "used")

    def __init__(self, engine: Engine, plan: Plan, step: Step) -> None:
        self._engine = engine
        self._plan = plan
        self._step = step
        self.calls: tuple[tuple[Activation, Reach], ...] = ()
        self.used = self.has_read = False

    @property
    def engine(self) -> Engine:
        self.used = True
        return self._engine

    @property
    def producer(self) -> int:
        """The GraphDef version of whatever wrote the graph."""
        return self._engine.library.producer

    @property
    def trusts_records(self) -> bool:
        """Whether the shapes that were recorded in the graph still describe it, with the inputs that it is given."""
        return self.engine.trust_records

    def is_plain_to_importer(self) -> bool:
        """Whether TensorFlow's importer knows this node's input shapes as well as we do.

        It does where they follow from what the top level declares, with no feed, call or control flow on the way.
        """
        self.used = True
        steps, pending, seen = self._plan.steps, [self._step], {self._step.name}
        while pending and len(seen) <= _MAX_ANCESTORS:
            step = pending.pop()
            if (
                step.overrides
                or step.op.role
                or len(step.op.functions()) > 1
                or step.op.name in self._engine.library.functions
            ):
                return False
            sources = {name for name, _ in step.sources} - seen
            if not sources <= steps.keys():
                return False
            seen |= sources
            pending += [steps[name] for name in sources]
        return not pending and self._plan.function is None

    @property
    def leads_to_result(self) -> bool:
        """Whether this node is in a function, and needed for what that returns."""
        self.used = True
        return self._step.name in self._plan.returned

    # Names

    @property
    def node_name(self) -> str:
        self.used = True
        return self._step.name

    def fresh(self) -> Dim:
        return self.engine.symbols.fresh()

    def input_size(self, axis: int) -> Dim:
        """The named size that this node's output has when the user feeds it."""
        symbols = self.engine.symbols
        return UNKNOWN if self._plan.function else symbols.input_size(self._step.name, axis)

    # Resources

    def resource(self, shared_name: str = "") -> frozenset[str]:
        """The identity of the resource that this node makes, or looks up under a name that others may share."""
        if shared_name:
            return frozenset([shared_name])
        self.used = True
        function = self._plan.function_name
        return frozenset([f"{self._step.name}@{function}" if function else self._step.name])

    def read(self, handle: Handle) -> Handle | None:
        """The relaxation of all that any node, earlier or later, writes through ``handle``.

        ``None`` if none does, and a handle without parts if nothing can be said.
        """
        self.has_read = True
        return self.engine.store.read(handle)

    def write(self, handle: Handle, content: Handle, *, outlives_run: bool = True) -> None:
        """Record what this node puts in a resource.

        Sizes that may differ by the time it is read are forgotten: those that depend on data, since the node may run
        again, and in a resource that ``outlives_run``, the input sizes too.
        """
        boxed = TensorType(handle=content)
        passing = {name: UNKNOWN for name in boxed.symbols if outlives_run or is_made_up(name)}
        self.engine.store.write(handle, (boxed.substitute(passing).handle if passing else None) or content)

    # Functions

    def call(
        self, function: FunctionRef, arguments: Sequence[TensorType], reach: Reach = Reach.ALWAYS
    ) -> tuple[TensorType, ...]:
        """The results of calling ``function``. What is found in its body is reported as far as ``reach`` allows."""
        activation, results = self.try_call(function, arguments)
        self.attach(activation, reach)
        return results

    def try_call(
        self, function: FunctionRef, arguments: Sequence[TensorType]
    ) -> tuple[Activation, tuple[TensorType, ...]]:
        """Like `call`, but nothing in the body is reported unless its activation is passed to `attach`."""
        library = self.engine.library
        if function.name not in library.functions:
            message = f"function '{function.name}' is not in the graph's library"
            raise RuleFailure(refusal(Code.MISSING_FUNCTION, message, function.name))
        plan, signature = library.instantiate(function)
        arguments = tuple(arguments)
        for fault in (*signature.faults, *signature.input_faults(arguments)):
            message = f"the call does not fit function '{function.name}': {fault.message}"
            raise RuleFailure(fault._replace(code=Code.FUNCTION_MISMATCH, message=message, at_load=False))
        if signature.inputs is None or signature.outputs is None:
            raise Undetermined("the function's attrs are not all known")
        return self.engine.calls.call(plan, signature, arguments)

    def attach(self, activation: Activation, reach: Reach) -> None:
        self.calls += ((activation, reach),)
