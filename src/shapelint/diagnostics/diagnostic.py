"""A finding as the user gets it."""

from __future__ import annotations

from typing import Any

from attrs import frozen

from shapelint.diagnostics.codes import Code, Severity
from shapelint.diagnostics.plain import plain_dim, plain_type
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
        return _plain_place(self)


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


@frozen(kw_only=True)
class Diagnostic:
    """One fault, however many calls or iterations reach it."""

    code: Code
    severity: Severity
    message: str
    node: str | None = None
    """The node's name inside ``function``; for a signature's fault, the signature's key."""
    function: str | None = None
    op: str | None = None
    position: Position | None = None
    """Where the node stands in a text graph."""
    source: SourceLine | None = None
    """The line of the user's code that made the node."""
    inputs: tuple[Operand, ...] = ()
    sides: tuple[Side, ...] = ()
    call_path: tuple[Place, ...] = ()
    """The calls that lead to ``function``, outermost first."""
    originals: tuple[Place, ...] = ()
    """The nodes that were fused or inlined into this one."""
    hints: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code.value,
            "severity": self.severity.value,
            "message": self.message,
            **_plain_place(self),
            "inputs": [operand.to_dict() for operand in self.inputs],
            "sides": [side.to_dict() for side in self.sides],
            "call_path": [place.to_dict() for place in self.call_path],
            "originals": [place.to_dict() for place in self.originals],
            "hints": list(self.hints),
        }


def _plain_place(place: Place | Diagnostic) -> dict[str, Any]:
    return {
        "node": place.node,
        "function": place.function,
        "op": place.op,
        "position": place.position._asdict() if place.position else None,
        "source": str(place.source) if place.source else None,
    }
