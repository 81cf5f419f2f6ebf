"""The other nodes and the tensors that a diagnostic points to."""

from __future__ import annotations

from typing import Any

from attrs import frozen

from shapelint.diagnostics.plain import plain_dim, plain_place, plain_type
from shapelint.graph import Position, SourceLine
from shapelint.types import Dim, TensorType


@frozen(kw_only=True)
class Place:
    """A node other than the faulty one: a call that leads to it, a node that it was made from, or a size's origin."""

    node: str
    function: str | None = None
    op: str | None = None
    position: Position | None = None
    source: SourceLine | None = None

    def to_dict(self) -> dict[str, Any]:
        return plain_place(self.node, self.function, self.op, self.position, self.source)


@frozen(kw_only=True)
class Operand:
    """One input of the faulty node."""

    name: str
    """What the op calls it: ``filter``, or ``values[1]``."""
    tensor: str
    """What feeds it: ``node:index``, a function's argument, or ``?`` if the edge is broken."""
    op: str | None
    """The op that computes it; ``None`` if no node does."""
    type: TensorType

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "tensor": self.tensor, "op": self.op, **plain_type(self.type)}


@frozen(kw_only=True)
class Side:
    """One of the sizes that disagree."""

    size: Dim
    input: str
    """The name of the `Operand` that brings it."""
    part: str
    """Where in that input it is: ``dim 1``, or ``element 0``."""
    origin: Place
    """The node that declares or computes it. The nodes in between only pass it on."""

    def to_dict(self) -> dict[str, Any]:
        return {"size": plain_dim(self.size), "input": self.input, "part": self.part, "origin": self.origin.to_dict()}
