"""Matching the tensors that a user names to a model's own."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from shapelint.api.arguments import to_type
from shapelint.api.arrays import as_array, dtype_of, is_array
from shapelint.diagnostics import format_list
from shapelint.errors import UsageError
from shapelint.graph import CONTROL, Model, Node, split_tensor_name
from shapelint.graph.signatures import DEFAULT, Entry, read_signatures
from shapelint.refiner import Feed, Pin, Port, Program, ResolvedGraph, Specialization, describe, is_valid_name
from shapelint.registry import Trait, catalogue
from shapelint.registry.built_in import built_in
from shapelint.types import MAX_INT, MAX_RANK, UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Expr, Shape, TensorType, symbol

ShapeSpec: TypeAlias = Iterable[object] | None
"""A shape as a user writes it: numbers, names of sizes, and ``None`` for what the graph should decide.

A type checker takes ``["batch", 3]`` for a list of objects, so the dims are checked when they are read.
"""
InputSpec: TypeAlias = ShapeSpec | TensorType
"""A shape, or a whole type, which can also give a value or the content of a handle."""

_MAX_LISTED = 20


def to_shape(spec: ShapeSpec) -> Shape:
    if spec is None or isinstance(spec, Shape):
        return UNKNOWN_SHAPE if spec is None else spec
    if isinstance(spec, str | bytes) or not isinstance(spec, Iterable):
        raise UsageError(f"a shape is a list of numbers, names and None, not {spec!r}")
    shape = Shape.of(map(_to_dim, spec))
    if len(shape) > MAX_RANK:
        raise UsageError(f"the shape has {len(shape)} dims, and a tensor can have at most {MAX_RANK}")
    return shape


def _to_dim(spec: Any) -> Dim:
    if isinstance(spec, str):
        if not is_valid_name(spec):
            raise UsageError(f"{spec!r} cannot name a size: use an identifier such as 'batch'")
        return symbol(spec)
    if spec is None or isinstance(spec, Expr):
        return UNKNOWN if spec is None else spec
    is_scalar = hasattr(spec, "__index__") and not getattr(spec, "shape", None)
    if isinstance(spec, bool) or not is_scalar or not -1 <= (size := operator.index(spec)) <= MAX_INT:
        raise UsageError(f"{spec!r} is not a size")
    return UNKNOWN if size == -1 else size


class InputShape(NamedTuple):
    name: str
    shape: Shape
    is_request: bool
    dtype: DType | None = None
    """That of an array or of a whole type."""


class InputShapes:
    """The arguments ``inputs`` and ``feeds``. A name made of ``*``s matches all inputs of its shape's rank."""

    def __init__(self, inputs: Mapping[str, InputSpec] | None, feeds: Mapping[str, ShapeSpec] | None) -> None:
        self.named: list[InputShape] = []
        self.wildcards: list[InputShape] = []
        for argument, shapes in (("inputs", inputs or {}), ("feeds", feeds or {})):
            if not isinstance(shapes, Mapping):
                raise UsageError(f"{argument} must map names to shapes, as in {{'image': ['batch', 224, 224, 3]}}")
            for name, spec in shapes.items():
                is_wildcard = isinstance(name, str) and set(name) == {"*"}
                group = self.wildcards if is_wildcard else self.named
                is_request = argument == "feeds"
                if is_request and is_array(spec):
                    array = as_array(spec)
                    group.append(InputShape(name, to_shape(array.shape), is_request, dtype_of(array)))
                elif isinstance(spec, TensorType):
                    whole = to_type(spec)
                    group.append(InputShape(name, whole.shape, is_request, whole.dtype))
                else:
                    group.append(InputShape(name, to_shape(spec), is_request))

    def of(self, name: str, rank: int | None) -> TensorType | None:
        """The shape and any dtype that the user gave for an input. One of unknown rank matches any wildcard."""
        matches = [each for each in self.named if each.name == name]
        matches += [each for each in self.wildcards if rank in (None, each.shape.rank)]
        return TensorType(matches[0].dtype, matches[0].shape) if matches else None


class TensorNames:
    """The names by which a user can refer to one model's tensors.

    A name in a signature comes before a node of the same name, which stays within reach as ``name:0``.
    """

    def __init__(self, model: Model, signature: str | None) -> None:
        self._model = model
        self.signatures = read_signatures(model, signature)

    @cached_property
    def _nodes(self) -> set[str]:
        return {node.name for node in self._model.graph.nodes}

    def feeds(self, inputs: Mapping[str, InputSpec], requests: Mapping[str, ShapeSpec] | None = None) -> list[Feed]:
        """The tensors that the user gave shapes. An explicit name takes precedence over a wildcard."""
        shapes = InputShapes(inputs, requests)
        named = _distinct((port, each) for each in shapes.named for port in self._find(each.name, "input"))
        matched = _distinct((port, each) for each in shapes.wildcards for port in self._inputs_like(each))
        return list((matched | named).values())

    def pins(self, inputs: Mapping[str, InputSpec]) -> tuple[Pin, ...]:
        """Pins for the inputs that are given as a whole `TensorType`, which may say more than a shape."""
        types = {name: to_type(spec) for name, spec in inputs.items() if isinstance(spec, TensorType)}
        return tuple(Pin(*port, tensor) for name, tensor in types.items() for port in self._find(name, "input"))

    def arrays(self, requests: Mapping[str, object]) -> dict[Port, tuple[str, Any]]:
        """The feeds that are arrays, with their names. An array for a wildcard gives only its shape."""
        named = {name: as_array(each) for name, each in requests.items() if is_array(each) and set(name) != {"*"}}
        return {port: (name, array) for name, array in named.items() for port in self._find(name, "input")}

    def _inputs_like(self, wildcard: InputShape) -> list[Port]:
        """The dense inputs that have a wildcard's rank."""
        declared = {(node.name, 0): _declared_rank(node) for node in self._model.graph.nodes if _is_input(node)}
        entries = [entry for each in self.signatures.values() for entry in each.inputs if entry.port[0] in self._nodes]
        ranks = declared
        if self.signatures:
            ranks = {
                entry.port: declared.get(entry.port) if entry.shape.rank is None else entry.shape.rank
                for entry in entries
                if not entry.part
            }
        if ports := [port for port, rank in ranks.items() if rank is not None and rank == wildcard.shape.rank]:
            return ports
        raise UsageError(f"'*' is given the shape {wildcard.shape}, but no input is declared with that rank")

    def with_signature_feeds(self, feeds: Sequence[Feed]) -> list[Feed]:
        """``feeds``, plus the tensors that signatures feed, since a fed value replaces what the graph computes."""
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
        chosen = [key for key in found if self._is_like_default(key, side)] if found.get(DEFAULT) else found
        ports = [port for key in chosen for port in found[key]]
        if ports := [port for port in dict.fromkeys(ports) if port[0] in self._nodes and port[1] != CONTROL]:
            return ports
        if name in self._nodes:
            return [(name, 0 if side == "input" else CONTROL)]
        if (port := split_tensor_name(name))[0] in self._nodes and (side == "output" or port[1] != CONTROL):
            return [port]
        raise UsageError(f"the graph has no {side} called '{name}'{self._choices(name, side)}")

    def _is_like_default(self, key: str, side: str) -> bool:
        """Keras exports one function under two keys, and a shape for the input of one is meant for both."""

        def described(key: str) -> list[object]:
            return [[(entry.label, entry.dtype, entry.shape) for entry in entries] for entries in self.signatures[key]]

        return key == DEFAULT or (side == "input" and described(key) == described(DEFAULT))

    def _entries(self, side: str) -> dict[str, list[Entry]]:
        return {key: each.inputs if side == "input" else each.outputs for key, each in self.signatures.items()}

    def _choices(self, name: str, side: str) -> str:
        from difflib import get_close_matches

        graph = self._model.graph
        usual = [entry.label for entries in self._entries(side).values() for entry in entries]
        if not usual and side == "input":
            usual = [node.name for node in graph.nodes if _is_input(node)]
        elif not usual:
            used = {edge.src for edge in graph.edges()}
            usual = [node.name for node in graph.nodes if node.name not in used]
        close = get_close_matches(name, usual, 1) or get_close_matches(name, self._nodes, 1, 0.85)
        guess = f" (did you mean '{close[0]}'?)" if close else ""
        return f"{guess}; its {side}s are {format_list(usual, _MAX_LISTED)}" if usual else guess


def _distinct(shapes: Iterable[tuple[Port, InputShape]]) -> dict[Port, Feed]:
    feeds: dict[Port, Feed] = {}
    for port, given in shapes:
        feed = Feed(*port, given.shape, is_request=given.is_request)
        if (earlier := feeds.setdefault(port, feed)) != feed:
            problem = "two different shapes" if earlier.is_request == feed.is_request else "both as an input and a feed"
            raise UsageError(f"'{port[0]}:{port[1]}' is given {problem}")
    return feeds


def _is_input(node: Node) -> bool:
    definition = built_in(node.op) if node.op in catalogue.lines() else None
    return definition is not None and Trait.INPUT in definition.traits


def _declared_rank(node: Node) -> int | None:
    attr = node.attrs.get("shape")
    return attr.value.rank if attr and isinstance(attr.value, Shape) else None


def require_fitting(pins: Iterable[Pin], main: Specialization) -> None:
    """Refuse a type whose dtype or handle contradicts the graph's. Only a shape can be overridden."""
    for pin in pins:
        if pin.merged(tensor := main.tensor((pin.node, pin.port))) is None:
            raise UsageError(f"'{pin.node}:{pin.port}' is {describe(tensor)}, so it cannot be {describe(pin.type)}")


def require_ports(ports: Iterable[Port], graph: ResolvedGraph) -> None:
    """Refuse a port that its node lacks, which shows only once the node is bound to its op."""
    for node, port in ports:
        op = graph.nodes[node].op
        if op.outputs and port >= (count := len(op.outputs.dtypes)):
            has = format_list([f"{node}:{index}" for index in range(count)], _MAX_LISTED) if count else "no outputs"
            raise UsageError(f"the graph has no tensor '{node}:{port}': that {op.name} node has {has}")
