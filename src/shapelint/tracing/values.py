"""Following a tensor upstream, into the functions that give it and out of those that take it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from weakref import WeakValueDictionary

from shapelint.refiner import ARGUMENTS, Port, Reach, ResolvedNode, Specialization
from shapelint.registry import Role, Trait
from shapelint.types import TensorType, range_of

_COPIES = ("Identity", "Snapshot", "StopGradient")
_MAX_HOPS = 1000


class Frame:
    """A specialization, as entered by one particular chain of calls."""

    __slots__ = ("__weakref__", "_callees", "call", "caller", "specialization")

    def __init__(
        self, specialization: Specialization, caller: Frame | None = None, call: ResolvedNode | None = None
    ) -> None:
        self.specialization = specialization
        self.caller = caller
        self.call = call
        self._callees: WeakValueDictionary[tuple[ResolvedNode, Specialization], Frame] = WeakValueDictionary()
        """Weak, since each refers back to its caller, and a cycle would keep the whole program alive."""

    def enter(self, call: ResolvedNode, callee: Specialization) -> Frame:
        return self._callees.setdefault((call, callee), Frame(callee, self, call))

    def tensor(self, port: Port) -> TensorType:
        return self.specialization.tensor(port)

    def inputs(self, node: ResolvedNode) -> tuple[TensorType, ...]:
        return self.specialization.inputs_of(node)


class Value(NamedTuple):
    """One tensor of one frame."""

    frame: Frame
    port: Port

    @property
    def type(self) -> TensorType:
        return self.frame.tensor(self.port)

    @property
    def node(self) -> ResolvedNode | None:
        """The node that gives it; ``None`` for a function's argument, and past a broken edge."""
        return self.frame.specialization.graph.nodes.get(self.port[0])

    @property
    def op(self) -> str:
        """The name of that node's op, or else nothing."""
        return self.node.op.name if self.node else ""

    def operands(self) -> list[Value]:
        return [Value(self.frame, port) for port in self.node.sources] if self.node else []

    def sources(self) -> list[Value]:
        """What it is computed from, one step upstream. Functions that may be skipped are left out."""
        frame, node, index = self.frame, self.node, self.port[1]
        if node is None:
            operand = frame.call.op.traits.operand_of(index) if frame.call and self.port[0] == ARGUMENTS else None
            if frame.caller is None or frame.call is None or operand is None or operand >= len(frame.call.sources):
                return []
            return [Value(frame.caller, frame.call.sources[operand])]
        result = frame.specialization.results[node.name]
        if not result.calls or node.op.traits.first_operand is None:
            return self.operands()
        callees = [call.callee for call in result.calls if call.reach < Reach.MAYBE and call.callee.results]
        giving = [callee for callee in callees if len(callee.graph.returns) == len(result.outputs)]
        results = [Value(frame.enter(node, callee), callee.graph.returns[index]) for callee in giving]
        return results if Trait.INLINED in node.op.traits else results + self.operands()

    def copied_from(self) -> Value | None:
        """What this is a plain copy of: by an identity, a call, or the entry of a dataflow loop."""
        call = self.node or self.frame.call
        is_passed = call is not None and (Trait.INLINED in call.op.traits or call.op.role is Role.ENTER)
        sources = self.sources() if is_passed or self.op in _COPIES else []
        return sources[0] if len(sources) == 1 else None

    def original(self) -> Value:
        """The tensor at the start of a chain of plain copies."""
        value = self
        for _ in range(_MAX_HOPS):
            if (source := value.copied_from()) is None:
                break
            value = source
        return value

    def range_origin(self) -> Value:
        """Where the range of an integer tensor starts: at a hash, a lookup, a constant, a `Range` or the like."""
        value = self
        for _ in range(_MAX_HOPS):
            data = [source for source in value.sources() if _is_data_with_a_range(source.type, value.type)]
            if not data:
                break
            value = max(data, key=lambda source: source.type.shape.rank or 0)
        return value


def _is_data_with_a_range(source: TensorType, result: TensorType) -> bool:
    """As opposed to a parameter, such as an axis, a new shape or the limit of a `Range`."""
    is_integer = source.dtype is not None and source.dtype.is_integer
    return is_integer and not range_of(source).is_open and (source.value is None or result.value is not None)


def upstream(values: Iterable[Value], passes: Callable[[Value], bool]) -> Iterator[Value]:
    """``values`` and all that they are computed from, but not what lies behind a tensor that ``passes`` refuses.

    A function's body is gone through for only the first of its like calls, which keeps the time linear.
    """
    pending = list(values)
    seen: set[tuple[Specialization, Port]] = set()
    while pending:
        value = pending.pop()
        if (key := (value.frame.specialization, value.port)) not in seen:
            seen.add(key)
            yield value
            if passes(value):
                pending += value.sources()
