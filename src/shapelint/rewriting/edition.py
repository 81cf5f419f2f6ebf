"""One state of a model that is being rewritten."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from attrs import evolve, frozen

from shapelint.formats.archive import Archive, Edits
from shapelint.graph import Attr, Function, FunctionRef, Graph, Model, Node
from shapelint.graph.objects import SignatureFunction, nodes_looked_up, object_graph, signature_functions
from shapelint.graph.signatures import SignatureDef, read_signatures
from shapelint.proto import Message, message_class
from shapelint.refiner import Program, ResolvedGraph
from shapelint.registry import Registry


@frozen(eq=False, slots=False)
class Edition:
    """It never changes. The messages that it hands out are copies, from which the next one is made."""

    archive: Archive
    registry: Registry
    source: Model
    graph: Graph
    edited_metadata: Message | None = None
    frozen_keys: frozenset[str] = frozenset()
    """Those of the SavedModel's own checkpoint whose values the graph now holds."""

    # Reading

    @property
    def edits(self) -> Edits:
        return Edits(self.source, self.graph, self.edited_metadata)

    @cached_property
    def model(self) -> Model:
        if self.edited_metadata is None:
            return evolve(self.source, graph=self.graph)
        view = message_class("MetaGraphView").FromString(self.edited_metadata.SerializeToString())
        return evolve(self.source, graph=self.graph, meta=view)

    @cached_property
    def program(self) -> Program:
        return Program(self.graph, self.registry)

    def body(self, function: str | None) -> ResolvedGraph:
        return self.program.main if function is None else self.program.instantiate(FunctionRef(function))[0]

    @cached_property
    def signatures(self) -> dict[str, SignatureDef]:
        return read_signatures(self.model)

    @cached_property
    def objects(self) -> Message:
        """The object graph, to be read only."""
        return object_graph(self.model)

    @cached_property
    def signature_functions(self) -> dict[str, SignatureFunction]:
        return signature_functions(self.objects)

    @cached_property
    def looked_up(self) -> dict[str | None, set[str]]:
        """For each body, the nodes that the object graph names."""
        return nodes_looked_up(self.objects)

    def functions_named_by(self, node: Node) -> list[str]:
        op = self.program.binder.bind(node)
        return [name for name in (op.name, *names_in(op.stated.values())) if name in self.program.own_functions]

    # Taking apart and putting together

    def metadata(self) -> Message:
        """The ``MetaGraphDef`` without its graph."""
        if self.edited_metadata is None:
            return self.archive.metadata(self.source)
        return message_class("MetaGraphDef").FromString(self.edited_metadata.SerializeToString())

    def message(self, node: Node) -> Message:
        return message_class("NodeDef").FromString(self.archive.node(node))

    def node(self, message: Message) -> Node:
        return self.archive.add_node(message.SerializeToString(deterministic=True))

    def function(self, header: Message, nodes: Iterable[Node]) -> Function:
        """A function from its `Archive.header` and its nodes."""
        empty = self.archive.add_function(header.SerializeToString(deterministic=True))
        return evolve(empty, nodes=list(nodes), original=empty)

    def with_graph(self, nodes: Iterable[Node], functions: Iterable[Function]) -> Edition:
        return evolve(self, graph=evolve(self.graph, nodes=list(nodes), functions=list(functions)))

    def with_functions(self, replacements: Mapping[str, Function]) -> Edition:
        return self.with_graph(self.graph.nodes, (replacements.get(each.name, each) for each in self.graph.functions))

    def with_metadata(self, metadata: Message) -> Edition:
        return evolve(self, edited_metadata=metadata)


def with_nodes(function: Function, nodes: list[Node]) -> Function:
    return (
        function if nodes == function.nodes else evolve(function, nodes=nodes, original=function.original or function)
    )


def names_in(attrs: Iterable[Attr]) -> Iterator[str]:
    """What some attrs may call a function. A string counts, since some ops and optimizers name one that way."""
    for attr in attrs:
        for value in attr.value if attr.type.startswith("list(") else [attr.value]:
            if isinstance(value, FunctionRef):
                yield value.name
                yield from names_in(value.attrs)
            elif isinstance(value, str):
                yield value
