"""Nodes, as a file states them, and the names of their outputs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mypy_extensions import mypyc_attr

from shapelint.graph.attrs import Attr, decode_attrs
from shapelint.graph.columns import read_columns

CONTROL = -1
"""The port at both ends of a control edge."""
_NODES_AT_ONCE = 256
"""More would take more memory while they are decoded, and no less time."""


class Position(NamedTuple):
    """A place in a text file, counted from 1."""

    line: int
    column: int


@mypyc_attr(weakrefs=True)
class Node:
    __slots__ = (
        "__weakref__", "device", "encoded_attrs", "encoded_origins", "inputs", "name", "op", "original", "position",
    )  # fmt: skip

    def __init__(
        self, name: str, op: str, inputs: tuple[str, ...] = (), device: str = "", encoded_attrs: tuple[bytes, ...] = (),
        encoded_origins: bytes = b"",
    ) -> None:  # fmt: skip
        self.name = name
        self.op = op
        self.inputs = inputs
        """As written: ``node``, ``node:1`` or ``^node``, and in a function ``arg`` or ``node:out:0``."""
        self.device = device
        self.encoded_attrs = encoded_attrs
        self.encoded_origins = encoded_origins
        """The node's ``experimental_debug_info``."""
        self.position: Position | None = None
        self.original: Node | None = None
        """The node as it was read, if this is a copy with other inputs."""

    def with_inputs(self, inputs: Iterable[str]) -> Node:
        copy = Node(self.name, self.op, tuple(inputs), self.device, self.encoded_attrs, self.encoded_origins)
        copy.position, copy.original = self.position, self.original or self
        return copy

    @property
    def attrs(self) -> dict[str, Attr]:
        return decode_attrs(self.encoded_attrs)


def split_tensor_name(name: str) -> tuple[str, int]:
    """The node and port that ``node``, ``node:1`` or ``^node`` refers to."""
    if name.startswith("^"):
        return name[1:], CONTROL
    node, _, port = name.rpartition(":")
    return (node, int(port)) if node and port.isascii() and port.isdigit() and len(port) < 19 else (name, 0)


def read_nodes(encoded: Sequence[bytes]) -> list[Node]:
    """The nodes of some encoded NodeDefs. Equal ops and attrs become one object, which saves memory."""
    nodes: list[Node] = []
    shared: dict[Any, Any] = {}
    share = shared.setdefault
    for start in range(0, len(encoded), _NODES_AT_ONCE):
        names, ops, inputs, devices, attrs, origins = read_columns(encoded[start : start + _NODES_AT_ONCE])
        nodes += map(Node, names, map(share, ops, ops), inputs, devices, map(share, attrs, attrs), origins)
    return nodes
