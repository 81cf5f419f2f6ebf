"""Graphs, functions and edges, as a file states them. Nothing here judges whether they are valid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import define, field, frozen

from shapelint.graph.attrs import decode_attrs
from shapelint.graph.node import CONTROL, Node, read_nodes, split_tensor_name
from shapelint.proto import Message

IMPLEMENTS = "api_implements"
"""TensorFlow may run any function in the place of another that has the same value of this attr."""


class Edge(NamedTuple):
    src: str
    src_output: int
    dst: str
    dst_input: int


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
