"""Bodies as chains of calls enter them, and the tensors in them as `Upstream` values."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve, field, frozen

from shapelint.refiner.resolved import ARGUMENTS, Port, ResolvedNode
from shapelint.refiner.results import Call, Specialization
from shapelint.registry import Role, Trait, Traits
from shapelint.registry.traits import NO_TRAITS
from shapelint.rules import Reach
from shapelint.types import UNKNOWN, Symbol, TensorType, is_data_dependent

_MAX_COPIES = 10_000
"""A chain of copies and calls is followed this far. Only a faulty graph has a cycle of them."""


@frozen(cache_hash=True)
class Frame:
    """A specialization, as entered by one particular chain of calls."""

    specialization: Specialization
    caller: Frame | None = None
    call: ResolvedNode | None = None
    on_crossing: Callable[[Frame], None] | None = field(default=None, eq=False)
    """Told of each frame that a value is followed into, or out of."""

    def enter(self, call: ResolvedNode, callee: Specialization) -> Frame:
        return Frame(callee, self, call, self.on_crossing)

    def tensor(self, port: Port) -> TensorType:
        return self.specialization.tensor(port)

    def inputs(self, node: ResolvedNode) -> tuple[TensorType, ...]:
        return self.specialization.inputs_of(node)

    def calls(self, node: ResolvedNode) -> tuple[Call, ...]:
        """The bodies that a node runs and that were followed. It has none until it has been inferred."""
        result = self.specialization.results.get(node.name)
        return tuple(call for call in result.calls if call.callee.results) if result else ()

    def value(self, port: Port) -> GraphValue:
        """The tensor at ``port``, with the type that it has there, as the start of its chain of copies and calls."""
        value = self.tensor_at(port)
        tensor = value.type
        for _ in range(_MAX_COPIES):
            if (source := value.copied_from()) is None:
                break
            value = source
        return evolve(value, type=tensor)

    def operands(self, node: ResolvedNode) -> list[GraphValue]:
        return [self.value(port) for port in node.sources]

    def tensor_at(self, port: Port) -> GraphValue:
        """A loop's back edge may have no type yet."""
        is_inferred = port[0] in self.specialization.results
        return GraphValue(self, port, self._as_own(self.tensor(port)) if is_inferred else TensorType())

    def _as_own(self, tensor: TensorType) -> TensorType:
        """A body that was inferred for another call has that call's data-dependent sizes, which say nothing here."""
        sizes = [name for name in tensor.symbols if is_data_dependent(name)] if self.caller else []
        if not sizes or not self._is_reused():
            return tensor
        return tensor.substitute({name: UNKNOWN for name in sizes if name not in self._given_sizes()})

    def _is_reused(self) -> bool:
        if self.caller is None or self.call is None:
            return False
        own = (call for call in self.caller.calls(self.call) if call.callee is self.specialization)
        return any(call.is_reused for call in own) or self.caller._is_reused()

    def _given_sizes(self) -> frozenset[Symbol]:
        """Those in the arguments of the outermost body that is reused, which are the same for all of its calls."""
        if self.caller and self.caller._is_reused():
            return self.caller._given_sizes()
        return frozenset[Symbol]().union(*[argument.symbols for argument in self.specialization.arguments])


@frozen
class GraphValue:
    """One tensor of one frame. `Frame.value` gives one."""

    frame: Frame
    port: Port
    type: TensorType = field(eq=False)

    @property
    def node(self) -> ResolvedNode | None:
        """The node that gives it; ``None`` if it is fed, for a function's argument, and past a broken edge."""
        body = self.frame.specialization
        return None if self.port in body.fed else body.graph.nodes.get(self.port[0])

    @property
    def function_name(self) -> str | None:
        return self.frame.specialization.graph.function_name

    @property
    def traits(self) -> Traits:
        return node.traits if (node := self.node) else NO_TRAITS

    @property
    def attrs(self) -> Mapping[str, Any]:
        return node.op.attrs if (node := self.node) else {}

    @property
    def index(self) -> int:
        return self.port[1]

    @property
    def operands(self) -> list[GraphValue]:
        return self.frame.operands(node) if (node := self.node) else []

    def copied_from(self) -> GraphValue | None:
        """What it is a plain copy of, one step upstream. A copy of a reference is a read, and no plain one."""
        frame, node = self.frame, self.node
        if node is None:
            return self._argument() if frame.call and Trait.INLINED in frame.call.traits else None
        if Trait.COPY in node.traits and self.index < len(node.sources):
            source = frame.tensor_at(node.sources[self.index])
            is_read = source.type.dtype is not None and source.type.dtype.is_ref
            return None if is_read else source
        results = self._results(node) if Trait.INLINED in node.traits else []
        return results[0] if len(results) == 1 else None

    def sources(self) -> list[GraphValue]:
        """What it is computed from, in loops and branches too. Functions that may be skipped are left out."""
        if (node := self.node) is None:
            found = [argument] if (argument := self._argument()) else []
        elif node.traits.first_operand is None:
            return self.operands
        else:
            found = [*self._results(node), *self.operands]
        return [each.frame.value(each.port) for each in found]

    def outside_loops(self) -> GraphValue:
        """The tensor that enters dataflow loops to become this one, or else this one."""
        value = self
        for _ in range(self.frame.specialization.graph.loop_depth):
            if Role.ENTER in value.traits:
                value = value.operands[0]
        return value

    def _argument(self) -> GraphValue | None:
        """What the caller passes, if this is a function's argument."""
        caller, call = self.frame.caller, self.frame.call
        if self.port[0] != ARGUMENTS or caller is None or call is None:
            return None
        operand = call.traits.operand_of(self.index)
        if operand is None or operand >= len(call.sources):
            return None
        self._cross(self.frame)
        return caller.tensor_at(call.sources[operand])

    def _results(self, node: ResolvedNode) -> list[GraphValue]:
        """What the functions that ``node`` surely runs return in this place."""
        callees = [call.callee for call in self.frame.calls(node) if call.reach < Reach.MAYBE]
        frames = [self.frame.enter(node, each) for each in callees if len(each.graph.returns) == node.output_count]
        for frame in frames:
            self._cross(frame)
        return [frame.tensor_at(frame.specialization.graph.returns[self.index]) for frame in frames]

    @staticmethod
    def _cross(frame: Frame) -> None:
        if frame.on_crossing:
            frame.on_crossing(frame)
