"""The ops and functions that one graph can use, and the plans made from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from shapelint.diagnostics import Code, refusal
from shapelint.errors import LoadError
from shapelint.graph import Attr, Function, FunctionRef, Graph, Node, decode_attrs
from shapelint.refiner.binding import BoundOp, Op
from shapelint.refiner.context import InferenceContext
from shapelint.refiner.plan import Plan
from shapelint.refiner.schedule import schedule
from shapelint.registry import OpDef, Outputs, Registry, Rule

MAX_SURPLUS_TENSORS = 100_000
"""An attr or a port number asks for thousands of tensors in a few bytes, so a small file could fill any memory."""
_FREE_PER_NODE = 16
_MAX_PORTS_LAID_OUT = 20_000_000


def _too_many_tensors() -> LoadError:
    limit = f"{MAX_SURPLUS_TENSORS:,}, and {_FREE_PER_NODE} for each node"
    return LoadError(f"the graph's nodes ask for more tensors than the limit of {limit}")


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
        self._ops: dict[str, Op] = {}
        self._plans: dict[FunctionRef, tuple[Plan, BoundOp]] = {}
        self._surplus = self._laid_out = 0

    def bind(self, node: Node) -> BoundOp:
        key = (node.op, node.encoded_attrs)
        op = self.bound.get(key)
        if op is None:
            op = self.bound[key] = self._bind(node.op, decode_attrs(node.encoded_attrs))
        return op

    def _binder(self, bindings: dict[str, Attr]) -> Callable[[Node], BoundOp]:
        """Like `bind`, inside a function whose attrs have these values."""

        def bind(node: Node) -> BoundOp:
            attrs = {name: attr.bound(bindings) for name, attr in decode_attrs(node.encoded_attrs).items()}
            key = (node.op, *attrs.values())
            return self.bound.get(key) or self.bound.setdefault(key, self._bind(node.op, attrs))

        return bind if bindings else self.bind

    def _bind(self, name: str, attrs: dict[str, Attr]) -> BoundOp:
        op = BoundOp(self._ops.get(name) or self._ops.setdefault(name, self._look_up(name)), attrs)
        if op.inputs and op.outputs and (ports := len(op.inputs.dtypes) + len(op.outputs.dtypes)) > _FREE_PER_NODE:
            self._laid_out += ports
            if self._laid_out > _MAX_PORTS_LAID_OUT:
                raise _too_many_tensors()
        return op

    def _look_up(self, name: str) -> Op:
        if function := self.functions.get(name):
            return Op(name, OpDef.from_proto(function.signature), Rule(_call_op))
        op_def = self.registry.lookup(name)
        if op_def is None:
            return Op(name, None, None, (refusal(Code.UNKNOWN_OP, f"op '{name}' is not registered", name),))
        if op_def.removed_in is None or self.producer < op_def.removed_in:
            return Op(name, op_def, self.registry.rule(name))
        message = f"{name} was removed in GraphDef version {op_def.removed_in}, and this is version {self.producer}"
        return Op(name, op_def, self.registry.rule(name), (refusal(Code.REMOVED_OP, message, name),))

    def plan(self, nodes: Iterable[Node]) -> Plan:
        """The plan of a top-level graph."""
        plan = Plan(nodes, self.bind)
        self._finish(plan)
        return plan

    def _finish(self, plan: Plan) -> None:
        counts = [len(step.op.outputs.dtypes) if step.op.outputs else step.width for step in plan.steps.values()]
        self._surplus += max(0, sum(counts) - _FREE_PER_NODE * len(counts))
        if self._surplus > MAX_SURPLUS_TENSORS:
            raise _too_many_tensors()
        schedule(plan)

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
            self._finish(plan)
            self._plans[ref] = plan, signature
        return self._plans[ref]

    def function_plans(self) -> list[Plan]:
        return [plan for plan, _ in self._plans.values()]
