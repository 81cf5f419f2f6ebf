"""Binding each node to its op and its attrs, so that like nodes share one `BoundOp`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping

from shapelint.diagnostics import Code, import_error
from shapelint.errors import LoadError
from shapelint.graph import Attr, Function, FunctionRef, Node, decode_attr, decode_attrs
from shapelint.refiner.resolved import ResolvedGraph
from shapelint.registry import ALL, Definition, OpDef, Outputs, Proof, Registry, any_value
from shapelint.registry.traits import INLINED_CALL
from shapelint.rules import InferenceContext
from shapelint.rules.binding import PER_NODE, PER_NODE_ATTRS, BoundOp, Op

MAX_SURPLUS_TENSORS = 100_000
"""An attr or a port number asks for thousands of tensors in a few bytes, so a small file could fill any memory."""
_FREE_PER_NODE = 16
_MAX_PORTS_LAID_OUT = 20_000_000

_COLOCATION = b"\n\x06_class\x12"
_STAND_INS = {b"\n%c%s\x12" % (len(name), name.encode()): Attr(name, "string", PER_NODE) for name in PER_NODE_ATTRS}
_PARTICULAR = (_COLOCATION, *_STAND_INS)
"""How the encoded attrs begin that differ from node to node and decide no shape."""
_SOME_STRING = re.compile(rb"[\x80-\xff]*[\x03-\x7f]\x12")
"""How a value goes on that is a string, and not the empty one."""


def _stand_in(entry: bytes) -> Attr | None:
    """What like nodes share of an encoded attr that gives a node's resource a name of its own."""
    for key, stand_in in _STAND_INS.items():
        if entry.startswith(key) and _SOME_STRING.match(entry, len(key)):
            return stand_in
    return None


def _too_many_tensors() -> LoadError:
    limit = f"{MAX_SURPLUS_TENSORS:,}, and {_FREE_PER_NODE} for each node"
    return LoadError(f"the graph's nodes ask for more tensors than the limit of {limit}")


def _call_op(c: InferenceContext) -> Outputs:
    """The shape function of a library function that is used as an op."""
    declared = [attr for name, attr in sorted(c.op.stated.items()) if name in c.op.attrs]
    attrs = tuple(attr._replace(value=c.attr(attr.name)) for attr in declared)
    return c.effects.call(FunctionRef(c.op.name, attrs), c.arguments)


def _function_as_op(signature: OpDef) -> Definition:
    """The call itself cannot fail. What its body may fail at is found there."""
    proof = Proof(data=ALL, any_shape=ALL, covers={attr.name: any_value for attr in signature.attrs})
    return Definition(_call_op, traits=INLINED_CALL, proof=proof)


class Binder:
    def __init__(self, registry: Registry, functions: Mapping[str, Function], producer: int) -> None:
        self._registry = registry
        self._functions = functions
        self._producer = producer
        self._ops: dict[str, Op] = {}
        self._bound: dict[object, BoundOp] = {}
        self._bound_by_encoding: dict[object, BoundOp] = {}
        self.colocations: set[bytes] = set()
        """Encoded attrs, among them every ``_class`` of the nodes that `bind` has seen."""
        self._surplus = self._laid_out = 0
        self._may_have_surplus = False

    @property
    def bound_ops(self) -> Iterable[BoundOp]:
        """Every distinct pair of an op and its attrs so far."""
        return self._bound.values()

    def declare(self, ops: Iterable[OpDef]) -> None:
        """Make known some ops that the registry has definitions for, and does not list."""
        for op in ops:
            if op.name not in self._ops:
                self._ops[op.name] = Op(op.name, op, self._registry.definition(op.name))

    def bind(self, node: Node) -> BoundOp:
        """The node's op with its attrs. Attrs stay encoded, so that like nodes are found by comparing bytes."""
        key = (node.op, node.encoded_attrs)
        op = self._bound_by_encoding.get(key)
        if op is None:
            op = self._bound_by_encoding[key] = self._bind_shared_attrs(node)
        return op

    def _bind_shared_attrs(self, node: Node) -> BoundOp:
        shared: list[bytes | Attr] = []
        for entry in node.encoded_attrs:
            if not entry.startswith(_PARTICULAR):
                shared.append(entry)
            elif entry.startswith(_COLOCATION):
                self.colocations.add(entry)
            else:
                shared.append(_stand_in(entry) or entry)
        key = (node.op, *shared)
        op = self._bound.get(key)
        if op is None:
            op = self._bound[key] = self.new_bound_op(node.op, self._decoded(shared))
        return op

    def _decoded(self, entries: list[bytes | Attr]) -> dict[str, Attr]:
        attrs = {}
        for entry in entries:
            attr = entry if isinstance(entry, Attr) else decode_attr(entry)
            attrs[attr.name] = attr
        if "_class" in attrs:  # a writer may put an entry's value before its key
            self.colocations.update([entry for entry in entries if isinstance(entry, bytes)])
        return attrs

    def binding_with(self, bindings: dict[str, Attr]) -> Callable[[Node], BoundOp]:
        """Like `bind`, inside a function whose attrs have these values."""

        def bind(node: Node) -> BoundOp:
            attrs = {name: attr.bound(bindings) for name, attr in decode_attrs(node.encoded_attrs).items()}
            key = (node.op, *attrs.values())
            if key not in self._bound:
                self._bound[key] = self.new_bound_op(node.op, attrs)
            return self._bound[key]

        return bind if bindings else self.bind

    def new_bound_op(self, name: str, attrs: dict[str, Attr]) -> BoundOp:
        if name not in self._ops:
            self._ops[name] = self._look_up(name)
        op = BoundOp(self._ops[name], attrs)
        if op.outputs is None or len(op.outputs.dtypes) > _FREE_PER_NODE:
            self._may_have_surplus = True
        if op.inputs and op.outputs and (ports := len(op.inputs.dtypes) + len(op.outputs.dtypes)) > _FREE_PER_NODE:
            self._laid_out += ports
            if self._laid_out > _MAX_PORTS_LAID_OUT:
                raise _too_many_tensors()
        return op

    def _look_up(self, name: str) -> Op:
        if function := self._functions.get(name):
            signature = OpDef.from_proto(function.signature)
            return Op(name, signature, _function_as_op(signature))
        op_def = self._registry.lookup(name)
        if op_def is None:
            return Op(name, None, problem=import_error(Code.UNKNOWN_OP, f"op '{name}' is not registered", subject=name))
        problem = None
        if op_def.removed_in is not None and self._producer >= op_def.removed_in:
            message = (
                f"{name} was removed in GraphDef version {op_def.removed_in}, and this is version {self._producer}"
            )
            problem = import_error(Code.REMOVED_OP, message, subject=name)
        return Op(name, op_def, self._registry.definition(name), problem)

    def count_tensors(self, graph: ResolvedGraph) -> None:
        """Refuse a body that takes the program past the limit."""
        if self._may_have_surplus:
            tensor_count = sum([node.output_count for node in graph.nodes.values()])
            self._surplus += max(0, tensor_count - _FREE_PER_NODE * len(graph.nodes))
        if self._surplus > MAX_SURPLUS_TENSORS:
            raise _too_many_tensors()
