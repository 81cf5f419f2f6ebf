"""The ops and functions that one graph can use, and the plans made from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from shapelint.diagnostics import Code, refusal
from shapelint.graph import Attr, Function, FunctionRef, Graph, Node, decode_attrs
from shapelint.refiner.binding import BoundOp
from shapelint.refiner.context import InferenceContext
from shapelint.refiner.plan import Plan
from shapelint.refiner.schedule import schedule
from shapelint.registry import OpDef, Outputs, Registry, Rule


def _call_op(c: InferenceContext) -> Outputs:
    """The shape function of a library function that is used as an op."""
    attrs = tuple(attr for name, attr in sorted(c.op.stated.items()) if name in c.op.attrs)
    return c.effects.call(FunctionRef(c.op.name, attrs), c.arguments)


class Library:
    def __init__(self, graph: Graph, registry: Registry) -> None:
        self.registry = registry
        self.producer = graph.versions.producer
        self.functions: dict[str, Function] = {function.name: function for function in graph.functions}
        self.bound: dict[object, BoundOp] = {}
        """Every distinct pair of an op and its attrs so far."""
        self._plans: dict[FunctionRef, tuple[Plan, BoundOp]] = {}

    def bind(self, node: Node) -> BoundOp:
        key = (node.op, node.encoded_attrs)
        return self.bound.get(key) or self.bound.setdefault(key, self._bind(node.op, node.attrs))

    def _binder(self, bindings: dict[str, Attr]) -> Callable[[Node], BoundOp]:
        """Like `bind`, inside a function whose attrs have these values."""

        def bind(node: Node) -> BoundOp:
            attrs = {name: attr.bound(bindings) for name, attr in decode_attrs(node.encoded_attrs).items()}
            key = (node.op, *attrs.values())
            return self.bound.get(key) or self.bound.setdefault(key, self._bind(node.op, attrs))

        return bind if bindings else self.bind

    def _bind(self, name: str, attrs: dict[str, Attr]) -> BoundOp:
        if function := self.functions.get(name):
            return BoundOp(name, OpDef.from_proto(function.signature), Rule(_call_op), attrs)
        op_def = self.registry.lookup(name)
        op = BoundOp(name, op_def, op_def and self.registry.rule(name), attrs)
        if op_def and op_def.removed_in is not None and self.producer >= op_def.removed_in:
            message = f"{name} was removed in GraphDef version {op_def.removed_in}, and this is version {self.producer}"
            op.faults += (refusal(Code.REMOVED_OP, message, name),)
        return op

    def plan(self, nodes: Iterable[Node]) -> Plan:
        """The plan of a top-level graph."""
        plan = Plan(nodes, self.bind)
        schedule(plan)
        return plan

    def instantiate(self, ref: FunctionRef) -> tuple[Plan, BoundOp]:
        """The plan and the signature of a function of the library, with the given attrs."""
        function = self.functions[ref.name]
        declared = {attr.name for attr in function.signature.attr}
        ref = FunctionRef(ref.name, tuple(attr for attr in ref.attrs if attr.name in declared))
        if ref not in self._plans:
            signature = self._bind(ref.name, {attr.name: attr for attr in ref.attrs})
            assert signature.op_def is not None
            types = {attr.name: attr.type for attr in signature.op_def.attrs}
            bindings = {name: Attr(name, types[name], value) for name, value in signature.attrs.items()}
            plan = Plan(function.nodes, self._binder(bindings), function, signature.inputs or signature.loose_inputs())
            if signature.outputs:
                plan.link_results(signature.outputs)
            schedule(plan)
            self._plans[ref] = plan, signature
        return self._plans[ref]

    def function_plans(self) -> list[Plan]:
        return [plan for plan, _ in self._plans.values()]
