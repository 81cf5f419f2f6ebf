"""What a rule sees of its node."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from shapelint.diagnostics import Code
from shapelint.registry import REQUIRED
from shapelint.rules.binding import PER_NODE
from shapelint.rules.checker import Checker
from shapelint.rules.inputs import Input, Inputs
from shapelint.rules.reach import Reach
from shapelint.types import MAX_RANK, UNKNOWN, Dim, Element, Handle, Shape, TensorType, Value

Key: TypeAlias = str | int | Input
"""An input, its name in the op's declaration, or its position among the node's inputs."""


class InferenceContext(Checker):
    """The first argument of every rule.

    A rule's parameters give it its inputs and attrs. The methods here that take a name do the same for a shape function
    that has none, and are as those of `Input`.
    """

    __slots__ = ()

    # Attrs

    def attr(self, name: str, default: Any = REQUIRED) -> Any:
        """An attr's value. ``default`` serves a function shared by ops of which only some declare the attr."""
        value = self.op.attrs[name] if default is REQUIRED else self.op.attrs.get(name, default)
        return self.effects.node_attr(name) if value is PER_NODE else value

    def attr_list(self, name: str, length: int) -> tuple[Any, ...]:
        """A list attr, which must have ``length`` elements."""
        items: tuple[Any, ...] = self.op.attrs[name]
        if len(items) != length:
            self.fail("attr '{}' must have {} elements, but has {}", name, length, len(items), code=Code.INVALID_ATTR)
        return items

    # Inputs

    def operand(self, key: Key) -> Input:
        """An input by its name or position, where a rule's parameters cannot name it."""
        if isinstance(key, Input):
            return key
        assert self.op.inputs is not None
        return Input(self, self.op.inputs.spans[key][0] if isinstance(key, str) else range(len(self.arguments))[key])

    @property
    def operands(self) -> Inputs:
        """All the inputs, in order."""
        return tuple([Input(self, port) for port in range(len(self.arguments))])

    def has_input(self, name: str) -> bool:
        return self.op.inputs is not None and name in self.op.inputs.spans

    def ports(self, name: str) -> range:
        """The positions of the tensors of a list input."""
        assert self.op.inputs is not None
        return range(*self.op.inputs.spans[name])

    def label(self, key: Key) -> str:
        """An input's name, for a message."""
        return key if isinstance(key, str) else self.operand(key).name

    def tensor(self, key: Key) -> TensorType:
        return self.operand(key).type

    def tensors(self, name: str) -> tuple[TensorType, ...]:
        ports = self.ports(name)
        return self.arguments[ports.start : ports.stop]

    def input(self, key: Key, rank: int | None = None, *, min_rank: int = 0, max_rank: int = MAX_RANK) -> Shape:
        return self.operand(key).ranked(rank, min_rank=min_rank, max_rank=max_rank)

    def inputs(self, name: str, rank: int | None = None, *, min_rank: int = 0) -> list[Shape]:
        """The shapes of a list input."""
        return [self.input(port, rank, min_rank=min_rank) for port in self.ports(name)]

    def scalars(self, *keys: Key) -> None:
        """Check that each of these inputs has rank 0."""
        for key in keys:
            self.input(key, 0)

    @property
    def output_count(self) -> int:
        assert self.op.outputs is not None
        return len(self.op.outputs.dtypes)

    def value(self, key: Key) -> Value | None:
        return self.operand(key).value()

    def element(self, key: Key) -> Element:
        return self.operand(key).element()

    def scalar(self, key: Key) -> Element:
        return self.operand(key).scalar()

    def constant(self, key: Key) -> int | None:
        return self.operand(key).constant()

    def constants(self, key: Key) -> tuple[int, ...] | None:
        return self.operand(key).constants()

    def shape_from(self, key: Key, *, min_rank: int = 1) -> Shape:
        return self.operand(key).as_shape(min_rank=min_rank)

    # Results

    def fresh(self, least: Dim = 0, most: Dim = UNKNOWN) -> Dim:
        """A new size that depends on the data. Use the one result in every output that shares that size.

        A contract can make use of its bounds.
        """
        return self.effects.fresh(least, most)

    # Functions and resources, for custom ops

    def call(self, attr: str, arguments: Sequence[TensorType], *, certain: bool = True) -> tuple[TensorType, ...]:
        """The results of the function in an attr. Unless the call is ``certain``, faults in its body are warnings."""
        return self.effects.call(self.attr(attr), arguments, Reach.ALWAYS if certain else Reach.MAYBE)

    def resource(self, kind: str, parts: Sequence[TensorType] = ()) -> Handle:
        """A handle to the resource that this node makes, which is declared to hold ``parts``."""
        shared_name = self.attr("shared_name", "")
        identity = self.effects.resource(shared_name and f"{self.attr('container', '')}/{shared_name}")
        return Handle(kind, tuple(parts), resources=identity)

    def store(self, key: Key, kind: str, parts: Sequence[TensorType]) -> None:
        """Record that the node puts ``parts`` in the resource of an input."""
        handle = self._resource_in(key, kind)
        if kind == "variable" and any(held.shape.merge(part.shape) is None for held, part in zip(handle.parts, parts)):
            self.effects.track_variables()
        self.effects.write(handle, Handle(kind, tuple(TensorType(part.dtype, part.shape) for part in parts)))

    def load(self, key: Key, kind: str) -> tuple[TensorType, ...] | None:
        """The types in the resource of an input, from its declaration and from all that any node stores in it."""
        handle = self._resource_in(key, kind)
        stored = self.effects.read(handle)
        if kind == "variable" or stored is None or not stored.parts:  # a variable's handle already covers its writes
            return handle.parts or None
        if len(handle.parts) != len(stored.parts):
            return stored.parts
        return tuple(part.merge(declared) or part for part, declared in zip(stored.parts, handle.parts))

    def _resource_in(self, key: Key, kind: str) -> Handle:
        handle = self.tensor(key).handle or Handle(kind)
        if handle.kind != kind:
            message = "input '{}' must be a handle of kind '{}', but is of kind '{}'"
            self.fail(message, self.label(key), kind, handle.kind, code=Code.HANDLE_MISMATCH)
        return handle
