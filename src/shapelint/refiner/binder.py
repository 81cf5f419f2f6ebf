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

_NAMES_OF_ITS_OWN = re.compile(
    rb"\n\x06_class\x12|\n[\x0b\n](?P<label>shared_name|debug_name)\x12[\x80-\xff]*[\x03-\x7f]\x12"
)
"""How the encoded attrs begin that differ from node to node and decide no shape: a colocation, or a non-empty name."""
_STAND_INS = {name.encode(): Attr(name, "string", PER_NODE) for name in PER_NODE_ATTRS}


class _SharedParts(dict[bytes, bytes | Attr | None]):
    """What like nodes share of an encoded attr: all of it, a stand-in for a name, or nothing of a colocation."""

    def __missing__(self, encoded_attr: bytes) -> bytes | Attr | None:
        own = _NAMES_OF_ITS_OWN.match(encoded_attr)
        part = self[encoded_attr] = _STAND_INS.get(own["label"]) if own else encoded_attr
        return part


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
        self._shared_parts = _SharedParts()
        self._surplus = self._laid_out = 0
        self._may_have_surplus = False

    @property
    def bound_ops(self) -> Iterable[BoundOp]:
        """Every distinct pair of an op and its attrs so far."""
        return self._bound.values()

    @property
    def encoded_attrs(self) -> Iterable[bytes]:
        """Every distinct attr of the nodes that `bind` has seen."""
        return self._shared_parts.keys()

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
        shared = tuple(filter(None, map(self._shared_parts.__getitem__, node.encoded_attrs)))
        key = (node.op, shared)
        op = self._bound.get(key)
        if op is None:
            attrs = {}
            for part in shared:
                attr = decode_attr(part) if isinstance(part, bytes) else part
                attrs[attr.name] = attr
            op = self._bound[key] = self.new_bound_op(node.op, attrs)
        return op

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
