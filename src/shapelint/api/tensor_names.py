"""Matching the tensors that a user names to a model's own."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from shapelint.diagnostics import format_list
from shapelint.errors import UsageError
from shapelint.graph import CONTROL, Model, split_tensor_name
from shapelint.graph.signatures import DEFAULT, Entry, read_signatures
from shapelint.refiner import Feed, Port, Program, ResolvedGraph, is_valid_name
from shapelint.registry.traits import traits_of
from shapelint.types import MAX_INT, UNKNOWN, UNKNOWN_SHAPE, Dim, Expr, Shape, symbol

ShapeSpec: TypeAlias = Iterable[int | str | Expr | None] | None
"""A shape as a user writes it: numbers, names of sizes, and ``None`` for what the graph should decide."""

_MAX_LISTED = 20


def to_shape(spec: ShapeSpec) -> Shape:
    if spec is None or isinstance(spec, Shape):
        return UNKNOWN_SHAPE if spec is None else spec
    if isinstance(spec, str | bytes) or not isinstance(spec, Iterable):
        raise UsageError(f"a shape is a list of numbers, names and None, not {spec!r}")
    return Shape.of(map(_to_dim, spec))


def _to_dim(spec: Any) -> Dim:
    if isinstance(spec, str):
        if not is_valid_name(spec):
            raise UsageError(f"{spec!r} cannot name a size: use an identifier such as 'batch'")
        return symbol(spec)
    if spec is None or isinstance(spec, Expr):
        return UNKNOWN if spec is None else spec
    if isinstance(spec, bool) or not hasattr(spec, "__index__") or not -1 <= (size := operator.index(spec)) <= MAX_INT:
        raise UsageError(f"{spec!r} is not a size")
    return UNKNOWN if size == -1 else size


class Names:
    """What a user may call the tensors of one model.

    A name in a signature comes before a node of the same name, which stays within reach as ``name:0``.
    """

    def __init__(self, model: Model, signature: str | None) -> None:
        self._model = model
        self.signatures = read_signatures(model, signature)

    @cached_property
    def _nodes(self) -> set[str]:
        return {node.name for node in self._model.graph.nodes}

    def feeds(self, inputs: Mapping[str, ShapeSpec]) -> list[Feed]:
        """The tensors that ``inputs`` gives shapes to."""
        if not isinstance(inputs, Mapping):
            raise UsageError("inputs must map names to shapes, as in {'image': ['batch', 224, 224, 3]}")
        feeds: dict[Port, Feed] = {}
        for name, spec in inputs.items():
            shape = to_shape(spec)
            for port in self._find(name, "input"):
                if feeds.setdefault(port, Feed(*port, shape)).shape != shape:
                    raise UsageError(f"'{port[0]}:{port[1]}' is given two different shapes")
        return list(feeds.values())

    def with_signature_feeds(self, feeds: Sequence[Feed]) -> list[Feed]:
        """``feeds``, and the tensors that signatures feed: whatever the graph computes for those may not hold."""
        given = {(feed.node, feed.port): feed for feed in feeds}
        entries = [entry for signature in self.signatures.values() for entry in signature.inputs]
        labels = {entry.port: entry.label for entry in reversed(entries) if entry.port[0] in self._nodes}
        promised: dict[Port, Shape] = {}
        for entry in entries:
            promised[entry.port] = promised.get(entry.port, entry.shape).relax(entry.shape)
        return [
            given.get(port, Feed(*port))._replace(
                label=labels.get(port, ""), promised=promised.get(port, UNKNOWN_SHAPE)
            )
            for port in dict.fromkeys([*reversed(labels), *given])
            if port[1] != CONTROL
        ]

    def fetches(self, outputs: Sequence[str]) -> list[Port]:
        """The tensors that ``outputs`` name. A bare node, which may have no outputs, has the port `CONTROL`."""
        return [port for name in outputs for port in self._find(name, "output")]

    def used(self, fetches: Sequence[Port], program: Program) -> tuple[Port, ...]:
        """The tensors that a run may give: the signatures' and ``fetches``. A bare node stands for all its outputs."""
        ports = [entry.port for signature in self.signatures.values() for entry in signature.outputs]
        for node, port in fetches:
            outputs = range(program.main.nodes[node].output_count) if port == CONTROL else [port]
            ports += [(node, index) for index in outputs]
        return tuple(ports)

    def _find(self, name: str, side: str) -> list[Port]:
        if not isinstance(name, str):
            raise UsageError(f"an {side} is named by a string, not by {name!r}")
        found = {
            key: [entry.port for entry in entries if name == entry.label or (name == entry.key and side == "output")]
            for key, entries in self._entries(side).items()
        }
        ports = found.get(DEFAULT) or [port for ports in found.values() for port in ports]
        if ports := [port for port in dict.fromkeys(ports) if port[0] in self._nodes and port[1] != CONTROL]:
            return ports
        if name in self._nodes:
            return [(name, 0 if side == "input" else CONTROL)]
        if (port := split_tensor_name(name))[0] in self._nodes and (side == "output" or port[1] != CONTROL):
            return [port]
        raise UsageError(f"the graph has no {side} called '{name}'{self._choices(name, side)}")

    def _entries(self, side: str) -> dict[str, list[Entry]]:
        return {key: each.inputs if side == "input" else each.outputs for key, each in self.signatures.items()}

    def _choices(self, name: str, side: str) -> str:
        from difflib import get_close_matches

        graph = self._model.graph
        usual = [entry.label for entries in self._entries(side).values() for entry in entries]
        if not usual and side == "input":
            usual = [node.name for node in graph.nodes if traits_of(node.op).is_input]
        elif not usual:
            used = {edge.src for edge in graph.edges()}
            usual = [node.name for node in graph.nodes if node.name not in used]
        close = get_close_matches(name, usual, 1) or get_close_matches(name, self._nodes, 1, 0.85)
        guess = f" (did you mean '{close[0]}'?)" if close else ""
        return f"{guess}; its {side}s are {format_list(usual, _MAX_LISTED)}" if usual else guess


def require_ports(ports: Iterable[Port], graph: ResolvedGraph) -> None:
    """Refuse a port that its node lacks, which shows only once the node is bound to its op."""
    for node, port in ports:
        op = graph.nodes[node].op
        if op.outputs and port >= (count := len(op.outputs.dtypes)):
            has = format_list([f"{node}:{index}" for index in range(count)], _MAX_LISTED) if count else "no outputs"
            raise UsageError(f"the graph has no tensor '{node}:{port}': that {op.name} node has {has}")
