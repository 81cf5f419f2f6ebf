"""Graphs, functions, nodes and edges, as a file states them. Nothing here judges whether they are valid."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from attrs import define, field, frozen

from shapelint.graph.attrs import Attr, decode_attrs
from shapelint.graph.columns import read_columns
from shapelint.proto import Message

CONTROL = -1
"""The port at both ends of a control edge."""
IMPLEMENTS = "api_implements"
"""TensorFlow may run any function in the place of another that has the same value of this attr."""
_NODES_AT_ONCE = 256
"""More would take more memory while they are decoded, and no less time."""


class Position(NamedTuple):
    """A place in a text file, counted from 1."""

    line: int
    column: int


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


class Edge(NamedTuple):
    src: str
    src_output: int
    dst: str
    dst_input: int


def split_tensor_name(name: str) -> tuple[str, int]:
    """The node and port that ``node``, ``node:1`` or ``^node`` refers to."""
    if name.startswith("^"):
        return name[1:], CONTROL
    node, _, port = name.rpartition(":")
    return (node, int(port)) if node and port.isascii() and port.isdigit() and len(port) < 19 else (name, 0)


def read_nodes(encoded: Sequence[bytes]) -> list[Node]:
    """The nodes of some encoded NodeDefs. Equal names, ops and attrs become one object, which saves memory."""
    nodes: list[Node] = []
    shared: dict[Any, Any] = {}
    for start in range(0, len(encoded), _NODES_AT_ONCE):
        nodes += map(Node, *read_columns(encoded[start : start + _NODES_AT_ONCE], shared.setdefault))
    return nodes


@frozen(eq=False)
class Function:
    name: str
    signature: Message
    """An ``OpDef`` message."""
    nodes: list[Node]
    returns: dict[str, str]
    """The tensor that each output returns."""
    control_returns: dict[str, str]
    encoded_attrs: tuple[bytes, ...]
    original: Function | None = None
    """The function as it was read, if this is a copy with other nodes or returns."""

    @property
    def implements(self) -> str | None:
        """The name of the interface that it shares with its alternatives, as an LSTM for CPUs does with cuDNN's."""
        attr = decode_attrs(entry for entry in self.encoded_attrs if IMPLEMENTS.encode() in entry).get(IMPLEMENTS)
        return attr.value if attr and attr.type == "string" else None

    @classmethod
    def from_view(cls, view: Message) -> Function:
        return cls(
            view.signature.name,
            view.signature,
            read_nodes(view.node_def),
            dict(view.ret),
            dict(view.control_ret),
            tuple(view.attr),
        )


class Versions(NamedTuple):
    producer: int = 0
    min_consumer: int = 0
    bad_consumers: tuple[int, ...] = ()


@define(eq=False)
class Graph:
    nodes: Sequence[Node] = ()
    """In the file's order, which need not be topological."""
    functions: Sequence[Function] = ()
    versions: Versions = field(factory=Versions)
    encoded_debug_info: bytes = b""
    """A ``GraphDebugInfo`` message."""

    @classmethod
    def from_view(cls, view: Message) -> Graph:
        """The graph in a ``GraphView`` message."""
        versions = view.versions
        return cls(
            read_nodes(view.node),
            [Function.from_view(function) for function in view.library.function],
            Versions(versions.producer, versions.min_consumer, tuple(versions.bad_consumers)),
            view.debug_info,
        )

    def edges(self) -> Iterator[Edge]:
        """The edges between top-level nodes."""
        for node in self.nodes:
            for index, name in enumerate(node.inputs):
                src, port = split_tensor_name(name)
                yield Edge(src, port, node.name, CONTROL if port == CONTROL else index)
