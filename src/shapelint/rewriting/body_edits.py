"""Many edits to one body at once, in terms of ports. The inputs are spelt only when all the edits are known."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

from shapelint.graph import Node
from shapelint.graph.draft import colocated_with
from shapelint.proto import Message, message_class
from shapelint.refiner import ARGUMENTS, Port, ResolvedGraph, ResolvedNode
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.reach import closure

Use = tuple[ResolvedNode, int]
"""A node, and the position of one of its operands."""

_PER_OUTPUT = ("_output_shapes", "output_shapes")


def uses_in(graph: ResolvedGraph) -> dict[Port, list[Use]]:
    uses: dict[Port, list[Use]] = {}
    for node in graph.nodes.values():
        for position, port in enumerate(node.sources):
            uses.setdefault(port, []).append((node, position))
    return uses


def argument_name(graph: ResolvedGraph, position: int) -> str:
    """For a function without attrs, whose arguments are one tensor each."""
    assert graph.function is not None
    return str(graph.function.signature.input_arg[position].name)


def delete_at(repeated: Any, positions: Collection[int]) -> None:
    for position in sorted(positions, reverse=True):
        del repeated[position : position + 1]


class BodyEdits:
    """Ports and positions are always those of the body as it was."""

    def __init__(self, edition: Edition, graph: ResolvedGraph) -> None:
        self._edition = edition
        self.graph = graph
        self.erased: set[str] = set()
        """What waited for one of these waits for what that one waited for."""
        self._messages: dict[str, Message] = {}
        self._with_new_op: set[str] = set()
        self._operands: dict[str, list[Port]] = {}
        self._waits: dict[str, list[str]] = {}
        self._moved: dict[Port, Port] = {}

    @cached_property
    def uses(self) -> dict[Port, list[Use]]:
        return uses_in(self.graph)

    # Editing

    def edit(self, name: str) -> Message:
        """The message to change, but for its inputs."""
        if name not in self._messages:
            self._messages[name] = self._edition.message(self.graph.nodes[name].definition)
        return self._messages[name]

    def add(self, name: str, op: str) -> Message:
        self._messages[name] = message_class("NodeDef")(name=name, op=op)
        self._with_new_op.add(name)
        return self._messages[name]

    def become(self, name: str, op: str, operands: list[Port], keeps: Collection[str] = ()) -> Message:
        """Give a node another op. It keeps its device, its origins, its control inputs and the attrs in ``keeps``."""
        message = self.edit(name)
        message.op = op
        message.ClearField("experimental_type")
        for attr in set(message.attr) - {"_class", *keeps}:
            del message.attr[attr]
        self._with_new_op.add(name)
        self._operands[name] = operands
        return message

    def drop_operands(self, node: ResolvedNode, positions: Collection[int]) -> None:
        self._operands[node.name] = [port for at, port in enumerate(node.sources) if at not in positions]

    def drop_outputs(self, node: ResolvedNode, positions: Collection[int]) -> None:
        """Of a node whose outputs are one list."""
        message = self.edit(node.name)
        message.ClearField("experimental_type")
        for attr in filter(message.attr.__contains__, _PER_OUTPUT):
            delete_at(message.attr[attr].list.shape, positions)
        kept = [index for index in range(node.output_count) if index not in positions]
        self._moved |= {(node.name, old): (node.name, new) for new, old in enumerate(kept) if new != old}

    def move(self, port: Port, replacement: Port) -> None:
        self._moved[port] = self.place_of(replacement)

    def wait_for(self, name: str, other: str) -> None:
        self._waits.setdefault(name, []).append(other)

    # The result

    def place_of(self, port: Port) -> Port:
        return self._moved.get(port, port)

    def operands(self, node: ResolvedNode) -> list[Port]:
        """What a node reads now."""
        return list(map(self.place_of, self._operands.get(node.name, node.sources)))

    def unused_name(self, name: str) -> str:
        while name in self.graph.nodes or name in self._messages:
            name += "_"
        return name

    def nodes(self, pinned: Collection[str]) -> list[Node]:
        """An erased node that is ``pinned``, as by a signature, stays as one that does nothing."""
        for name in self.erased.intersection(pinned):
            self.become(name, "NoOp", [])
            self.erased.remove(name)
        for node in self.graph.nodes.values() if self.erased else ():
            if node.name not in self.erased and not self.erased.isdisjoint(colocated_with(node.definition)):
                del self.edit(node.name).attr["_class"]
        added = [self._rebuilt[name] for name in self._messages if self._is_added(name)]
        return added + [self._wired(node) for node in self.graph.nodes.values() if node.name not in self.erased]

    def spell(self, port: Port) -> str | None:
        """How an input names what was ``port``; ``None`` if it does so as before."""
        name, index = now = self.place_of(port)
        if now == port and name not in self._with_new_op:
            return None
        if self.graph.function is None:
            return f"{name}:{index}" if index else name
        if name == ARGUMENTS:
            return argument_name(self.graph, index)
        op = self.graph.bind(self._rebuilt[name]) if name in self._with_new_op else self.graph.nodes[name].op
        assert op.outputs is not None
        return f"{name}:{op.outputs.spell(index)}"

    def _is_added(self, name: str) -> bool:
        return name not in self.graph.nodes and name not in self.erased

    @cached_property
    def _rebuilt(self) -> dict[str, Node]:
        return {name: self._edition.node(each) for name, each in self._messages.items() if name not in self.erased}

    def _wired(self, node: ResolvedNode) -> Node:
        written = node.definition.inputs
        is_read_as_before = node.name not in self._operands and not any(map(self.spell, node.sources))
        if is_read_as_before and not self.erased and node.name not in self._waits:
            return self._rebuilt.get(node.name, node.definition)
        texts = dict(zip(node.sources, written))
        operands = [self.spell(port) or texts[port] for port in self._operands.get(node.name, node.sources)]
        inputs = (*operands, *(f"^{name}" for name in self._controls(node.name)))
        result = self._rebuilt.get(node.name, node.definition)
        return result if inputs == written else result.with_inputs(inputs)

    def _controls(self, name: str) -> list[str]:
        def direct(name: str) -> list[str]:
            inputs = self.graph.nodes[name].definition.inputs if name in self.graph.nodes else ()
            return [*(text[1:] for text in inputs if text[:1] == "^"), *self._waits.get(name, ())]

        if self.erased.isdisjoint(controls := direct(name)):
            return list(dict.fromkeys(controls))
        return sorted(closure(controls, lambda each: direct(each) if each in self.erased else ()) - self.erased)
