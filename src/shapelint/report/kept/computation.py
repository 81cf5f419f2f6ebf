"""Digests of what an entry point computes. Names, the order of the file and the values of weights do not count.

Where one is the same in two versions, so is whatever their contracts leave open.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any

from shapelint.contracts import EntryPoint
from shapelint.formats.lfs import sha256_of
from shapelint.formats.paths import inside, is_stored_with
from shapelint.graph import Constant, Function, Model, Node
from shapelint.graph.attrs import Attr, FunctionRef
from shapelint.graph.constant import decode_shape
from shapelint.graph.objects import object_graph, python_functions, signature_functions, tensor_specs
from shapelint.graph.signatures import INIT_OP, loading_nodes, read_assets
from shapelint.proto import Message
from shapelint.refiner import NodeInstance
from shapelint.registry import Trait
from shapelint.types import dtypes

_LABELS = frozenset(["shared_name", "debug_name", "token", "seed", "seed2", "config_proto"])
"""Attrs that differ from one export to the next."""
_NO_WEIGHTS = (dtypes.INT32, dtypes.INT64, dtypes.BOOL, dtypes.STRING)
_DIGITS = 16


class Library:
    """The digests that all the entry points of a model share."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.functions = {each.name: each for each in model.graph.functions}

    @cached_property
    def function_digests(self) -> dict[str, str]:
        return _function_digests(self.functions)

    @cached_property
    def asset_digests(self) -> list[str]:
        return sorted(_asset_digests(self.model))


class Digester:
    """Computes an entry point's digests. Each includes the init op and the assets, since those fill the tables."""

    def __init__(self, library: Library, entry: EntryPoint) -> None:
        model = library.model
        self._entry = entry
        self._functions = library.functions
        self._function_digests = library.function_digests
        self._bodies: dict[tuple[str, ...], _DigestedBody] = {}
        fed = {f"{node}:{port}": label for label, (node, port) in entry.inputs.items()}
        init_op = loading_nodes(model).get(INIT_OP, "")
        self._main = _DigestedBody(model.graph.nodes, fed, self._function_digests, [*entry.targets, init_op])
        self._tables = _digest(self._main.tensor(init_op), library.asset_digests)

    def whole(self) -> str:
        ports = sorted(self._entry.outputs.items())
        outputs = {label: self._main.tensor(f"{node}:{port}") for label, (node, port) in ports}
        return _digest(outputs, self._main.whole, self._tables)

    def up_to(self, instances: Iterable[NodeInstance]) -> str:
        """The digest of one node and everything upstream of it, over all the calls that reach it."""
        return _digest(sorted({self._body_of(each).up_to(each.node.name) for each in instances}), self._tables)

    def _body_of(self, instance: NodeInstance) -> _DigestedBody:
        """The digested body that holds ``instance``.

        A plain call's arguments are its inputs. For any other op, they may depend on the whole node.
        """
        if (function := self._functions.get(instance.function_name or "")) is None or instance.caller is None:
            return self._main
        outer, call = self._body_of(instance.caller), instance.caller.node.definition
        arguments = outer.inputs(call)
        if outer.has_cycle or Trait.INLINED not in instance.caller.node.op.traits:
            context = outer.up_to(call.name)
            arguments = [f"{context}:{index}" for index in range(len(function.signature.input_arg))]
        if (key := (function.name, *arguments)) not in self._bodies:
            self._bodies[key] = _function_body(function, arguments, self._function_digests)
        return self._bodies[key]


def digest_for_python(model: Model) -> str:
    """Of the traced functions that no signature stands for, with what they take. It is empty if there are none."""
    objects, functions = object_graph(model), {each.name: each for each in model.graph.functions}
    signatures = {each.name for each in signature_functions(objects).values()} & functions.keys()
    wrapped = {callee for name in signatures for callee in _callees(functions[name], functions)}
    traced = {name for _, traces in python_functions(objects) for name in traces} & objects.concrete_functions.keys()
    if not (names := traced - signatures - wrapped):
        return ""
    digests = _function_digests(functions)
    return _digest(sorted(_digest(digests.get(name), _argument_types(objects, name)) for name in names))


def _argument_types(objects: Message, function: str) -> list[object]:
    """Those that a client gives, and then those of the variables that the function is bound to."""
    concrete = objects.concrete_functions[function]
    variables = [objects.nodes[index].variable for index in concrete.bound_inputs if 0 <= index < len(objects.nodes)]
    arguments = [*tensor_specs(concrete.canonicalized_input_signature), *variables]
    return [each and (each.dtype, str(decode_shape(each.shape))) for each in arguments]


def _callees(function: Function, functions: Mapping[str, Function]) -> Iterator[str]:
    for node in function.nodes:
        yield from (each for each in (node.op, *_named_functions(node.attrs.values())) if each in functions)


def _function_body(function: Function, arguments: Iterable[str], digests: Mapping[str, str]) -> _DigestedBody:
    fed = {f"{each.name}:0": argument for each, argument in zip(function.signature.input_arg, arguments)}
    return _DigestedBody(function.nodes, fed, digests, [node.name for node in function.nodes])


def _function_digests(functions: Mapping[str, Function]) -> dict[str, str]:
    digests: dict[str, str] = {}
    for name in _post_order(functions, lambda name: _callees(functions[name], functions)):
        function = functions[name]
        body = _function_body(function, map(str, count()), digests)
        results = [body.tensor(function.returns.get(each.name, "")) for each in function.signature.output_arg]
        digests[name] = _digest(results, body.whole)
    return digests


class _DigestedBody:
    """A node's digest covers its op, its attrs and the digests of its inputs."""

    def __init__(
        self, nodes: Sequence[Node], fed: Mapping[str, str], functions: Mapping[str, str], roots: Iterable[str]
    ) -> None:
        self._nodes = {node.name: node for node in nodes}
        self._fed = fed
        self._functions = functions
        self._digests: dict[str, str] = {}
        self.has_cycle = False
        for name in _post_order(filter(self._nodes.__contains__, roots), self._producers):
            node = self._nodes[name]
            self.has_cycle |= any(each not in self._digests for each in self._producers(name))
            controls = sorted(self.tensor(each) for each in node.inputs if each.startswith("^"))
            op = self._functions.get(node.op, node.op)
            self._digests[name] = _digest(op, self._attrs(node.attrs.values()), self.inputs(node), controls)
        self.whole = _digest(sorted(self._digests.values()))

    def up_to(self, name: str) -> str:
        """The digest of a node and its upstream.

        With a dataflow loop it covers the whole body, since digests do not follow back edges.
        """
        return _digest(self._digests.get(name), self.whole if self.has_cycle or name not in self._digests else "")

    def inputs(self, node: Node) -> list[str]:
        return [self.tensor(each) for each in node.inputs if not each.startswith("^")]

    def tensor(self, name: str) -> str:
        node, port = _split(name)
        return self._fed.get(f"{node}:{port}") or f"{self._digests.get(node)}:{port}"

    def _producers(self, name: str) -> Iterator[str]:
        for node, port in map(_split, self._nodes[name].inputs):
            if node in self._nodes and f"{node}:{port}" not in self._fed:
                yield node

    def _attrs(self, attrs: Iterable[Attr]) -> list[object]:
        """The attrs that affect the computation.

        Those that start with ``_`` are annotations, unless they ask for XLA.
        """
        counted = (each for each in attrs if each.name not in _LABELS and (each.name[:1] != "_" or "Xla" in each.name))
        return [(each.name, self._value(each.value)) for each in sorted(counted, key=lambda each: each.name)]

    def _value(self, value: Any) -> object:
        if isinstance(value, FunctionRef):
            return self._functions.get(value.name), self._attrs(value.attrs)
        if isinstance(value, Constant):
            is_weight = value.shape.rank and value.dtype not in _NO_WEIGHTS
            return repr(value) if is_weight else value.proto.SerializeToString(deterministic=True)
        return list(map(self._value, value)) if type(value) is tuple else str(value)


def _split(tensor: str) -> tuple[str, str]:
    node, _, port = tensor.removeprefix("^").partition(":")
    return node, port or "0"


def _named_functions(attrs: Iterable[Attr]) -> Iterator[str]:
    for attr in attrs:
        for value in attr.value if type(attr.value) is tuple else [attr.value]:
            if isinstance(value, FunctionRef):
                yield value.name
                yield from _named_functions(value.attrs)


def _post_order(roots: Iterable[str], successors: Callable[[str], Iterator[str]]) -> Iterator[str]:
    """Each name after its successors, but for those that close a cycle."""
    seen: set[str] = set()
    path: list[str] = []
    pending = [iter(roots)]
    while pending:
        if (name := next(pending[-1], None)) is None:
            pending.pop()
            if path:
                yield path.pop()
        elif name not in seen:
            seen.add(name)
            path.append(name)
            pending.append(successors(name))


def _asset_digests(model: Model) -> Iterator[str]:
    for asset in read_assets(model):
        path = model.path and inside(model.path.parent, f"assets/{asset.filename}")
        if model.path and path and path.is_file() and is_stored_with(model.path, path):
            with suppress(OSError):
                yield sha256_of(path)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:_DIGITS]
