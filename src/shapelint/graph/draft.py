"""A body while it is edited: its nodes by name, and an index of who reads whom."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from attrs import evolve

from shapelint.graph.attrs import decode_attrs
from shapelint.graph.graph import Function
from shapelint.graph.node import Node, split_tensor_name

Use = tuple[str, int]
"""A node's name, and a position among its inputs as they are written."""

_COLOCATION = b"\n\x06_class\x12"
"""How the encoding of attr ``_class`` begins."""


class Draft:
    """The top-level graph, or the body of ``function``."""

    def __init__(self, nodes: Iterable[Node], function: Function | None = None) -> None:
        self.nodes: dict[str, Node] = {}
        self.duplicates: list[Node] = []
        """Nodes that an earlier one has the name of."""
        self.function = function
        """As it was given. `as_function` has the edits."""
        self.returns: dict[str, str] = {}
        self._returned: dict[str, dict[str, str]] = {}
        """For each node or argument, the part of `returns` that names it."""
        for output, text in function.returns.items() if function else ():
            self.set_return(output, text)
        self._awaited = frozenset(function.control_returns.values() if function else ())
        self._uses: dict[str, dict[str, dict[Use, None]]] = {}
        """For each name that an input mentions, and each way of writing that input, where it stands."""
        self.colocations: Counter[str] = Counter()
        """For each name, how many other nodes are to be placed with it."""
        for node in nodes:
            if node.name in self.nodes:
                self.duplicates.append(node)
            else:
                self.put(node)
        self._is_edited = False

    def all_nodes(self) -> list[Node]:
        return [*self.nodes.values(), *self.duplicates]

    def as_function(self) -> Function:
        function = self.function
        assert function is not None
        if not self._is_edited and self.returns == function.returns:
            return function
        return evolve(
            function, nodes=self.all_nodes(), returns=dict(self.returns), original=function.original or function
        )

    # Reading

    def producer(self, text: str) -> str:
        """The node or the argument that an input names, whether or not it exists."""
        if self.function:
            return text.removeprefix("^").partition(":")[0]
        return text if text in self.nodes else split_tensor_name(text)[0]

    def producers(self, name: str) -> Iterator[str]:
        """The nodes that a node reads or waits for, with repeats."""
        return filter(self.nodes.__contains__, map(self.producer, self.nodes[name].inputs))

    def uses(self, name: str) -> dict[str, dict[Use, None]]:
        """Each input that names a node or an argument, as it is written, and where it stands."""
        return {text: uses for text, uses in self._uses.get(name, {}).items() if self.producer(text) == name}

    def readers(self, name: str) -> Iterator[str]:
        """The nodes that read or wait for a node, with repeats."""
        for text, uses in self._uses.get(name, {}).items():
            if self.producer(text) == name:
                for reader, _ in uses:
                    yield reader

    def returns_of(self, name: str) -> dict[str, str]:
        """The outputs of the function that return a tensor of a node or an argument."""
        return dict(self._returned.get(name, ()))

    def is_result(self, name: str) -> bool:
        """Whether the function returns a tensor of a node, or waits for it."""
        return bool(self._returned.get(name)) or name in self._awaited

    def is_mentioned(self, name: str) -> bool:
        return name in self._uses

    # Editing

    def put(self, node: Node) -> None:
        """Add a node, or replace the one of its name."""
        if old := self.nodes.get(node.name):
            self._forget_node(old)
        self.nodes[node.name] = node
        for position, text in enumerate(node.inputs):
            self._note(text, (node.name, position))
        self.colocations.update(colocated_with(node))
        self._is_edited = True

    def remove(self, name: str) -> None:
        self._forget_node(self.nodes.pop(name))
        self.duplicates = [node for node in self.duplicates if node.name != name]
        self._is_edited = True

    def rewire(self, name: str, changes: dict[int, str]) -> None:
        """Change some inputs of a node, without a look at its others."""
        node = self.nodes[name]
        inputs = list(node.inputs)
        for position, text in changes.items():
            self._forget(inputs[position], (name, position))
            self._note(text, (name, position))
            inputs[position] = text
        self.nodes[name] = node.with_inputs(inputs)
        self._is_edited = True

    def set_return(self, output: str, text: str) -> None:
        if output in self.returns:
            del self._returned[self.producer(self.returns[output])][output]
        self.returns[output] = text
        self._returned.setdefault(self.producer(text), {})[output] = text

    def _mentioned(self, text: str) -> set[str]:
        """At top level, ``a:1`` is a port of ``a`` unless some node has that very name."""
        return {self.producer(text)} if self.function else {text, split_tensor_name(text)[0]}

    def _note(self, text: str, use: Use) -> None:
        for name in self._mentioned(text):
            self._uses.setdefault(name, {}).setdefault(text, {})[use] = None

    def _forget(self, text: str, use: Use) -> None:
        for name in self._mentioned(text):
            by_text = self._uses[name]
            del by_text[text][use]
            if not by_text[text]:
                del by_text[text]
            if not by_text:
                del self._uses[name]

    def _forget_node(self, node: Node) -> None:
        for position, text in enumerate(node.inputs):
            self._forget(text, (node.name, position))
        self.colocations.subtract(colocated_with(node))


def colocated_with(node: Node) -> list[str]:
    """The other nodes that a node is to be placed with."""
    attr = decode_attrs(entry for entry in node.encoded_attrs if entry.startswith(_COLOCATION)).get("_class")
    groups = attr.value if attr and attr.type == "list(string)" else ()
    return [group.removeprefix("loc:@") for group in groups if group != f"loc:@{node.name}"]
