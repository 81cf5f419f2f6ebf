"""Which nodes the pass must go through to tell whether a graph makes any bad value. In most graphs there are none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from shapelint.checks.lints.finite.transfer import (
    float_node,
    is_settled,
    output_ranges,
    range_by_type,
    reads_weights,
    rule_of,
)
from shapelint.refiner import (
    ARGUMENTS,
    Frame,
    Inference,
    NodeResult,
    Port,
    Reach,
    ResolvedGraph,
    ResolvedNode,
    Specialization,
)
from shapelint.registry import Calls, Operator, Trait
from shapelint.types.float_ranges import FloatRange

_DEPTH = 4
"""How far back a look at an operand goes. That takes in ``mean(square(x)) + epsilon``."""
_KEEPING_WEIGHTS = (Trait.COPY, Trait.RESHAPE, Operator.CAST)
_ENTERED = -2
"""In place of an output's index: the call is needed only to get into its body. With -1, all of it is."""
_Place = tuple[Specialization, ResolvedNode]


class Screen:
    def __init__(self, inference: Inference) -> None:
        self._callers: dict[Specialization, list[_Place]] = {inference.main: []}
        for instance in inference.instances:
            for call in instance.result.calls if instance.specialization in self._callers else ():
                if call.reach is not Reach.NEVER and call.callee.results:
                    self._callers.setdefault(call.callee, []).append((instance.specialization, instance.node))
        rules = ((op, op.definition and op.definition.floats) for op in inference.program.bound_ops)
        self._restricted = {op for op, rule in rules if rule and rule.may_fault}

    def suspects(self, huge: float | None) -> Iterator[_Place]:
        """The nodes that may leave their domains, and those that work on a number beyond ``huge``."""
        for body in self._callers:
            for node in [node for node in body.graph.nodes.values() if node.op in self._restricted]:
                if _may_fault(body, node):
                    yield body, node
        if huge is not None:
            yield from self._readers_of_huge_numbers(huge)

    def _readers_of_huge_numbers(self, huge: float) -> Iterator[_Place]:
        """All that a huge number goes into, up to a layer with weights. A call is taken whole."""
        holding = [body for body in self._callers if _holds_huge(body.results.values(), huge)]
        calls = set()
        for body in holding:
            for caller, call in self._callers[body]:
                calls.add(call)
                holding += [] if caller in holding else [caller]
        for body in holding:
            reached = {name for name, result in body.results.items() if _holds_huge([result], huge)}
            for node in body.graph.in_order():
                if node in calls or any(name in reached for name, _ in _deciding(body, node)):
                    reached.add(node.name)
                    yield body, node

    def needed_by(self, places: Iterable[_Place]) -> dict[ResolvedGraph, set[str]]:
        """The nodes that the ranges at ``places`` depend on, and the calls that lead to them."""
        needed: defaultdict[ResolvedGraph, set[str]] = defaultdict(set)
        pending: list[tuple[Specialization, Port]] = [(body, (node.name, -1)) for body, node in places]
        seen = set()
        while pending:
            body, port = item = pending.pop()
            if item not in seen:
                seen.add(item)
                needed[body.graph].add(port[0])
                pending += self._sources(body, port)
        return needed

    def _sources(self, body: Specialization, port: Port) -> Iterator[tuple[Specialization, Port]]:
        name, index = port
        for caller, call in self._callers.get(body, ()):
            yield caller, (call.name, _ENTERED)
            if name == ARGUMENTS and (operand := call.traits.operand_of(index)) is not None:
                yield from ((caller, source) for source in call.sources[operand : operand + 1])
                if Trait.LOOP in call.traits:
                    yield caller, (call.name, index)
        node = body.graph.nodes.get(name)
        if node is None:
            return
        result = body.results[name]
        if (first := node.traits.first_operand) is None:
            yield from ((body, source) for source in _deciding(body, node))
            return
        yield from ((body, source) for source in node.sources[:first])
        if index != _ENTERED:
            if Trait.LOOP in node.traits:
                yield from ((body, source) for source in node.sources)
            for callee in (call.callee for call in result.calls if call.callee.results):
                returns = callee.graph.returns
                yield from ((callee, each) for each in (returns if index < 0 else returns[index : index + 1]))


def _holds_huge(results: Iterable[NodeResult], huge: float) -> bool:
    values = (tensor.value for result in results for tensor in result.outputs if tensor.value)
    return any(type(x) is float and abs(x) > huge for value in values for x in value)


def _deciding(body: Specialization, node: ResolvedNode) -> tuple[Port, ...]:
    """The inputs that a node's range depends on, as long as no fault has come up."""
    result, rule = body.results[node.name], rule_of(node)
    if all(map(is_settled, result.outputs)) or not (rule or node.op.role or result.calls or Trait.COPY in node.traits):
        return ()
    if rule and rule.weights is not None and len(node.sources) == 2 and _is_weight(body, node.sources[rule.weights]):
        return (node.sources[rule.weights],)
    return node.sources


def _is_weight(body: Specialization, port: Port) -> bool:
    for _ in range(_DEPTH):
        if (node := body.graph.nodes.get(port[0])) is None:
            break
        if node.traits.isdisjoint(_KEEPING_WEIGHTS):
            return Trait.CONSTANT in node.traits or reads_weights(node, body.results[node.name])
        port = node.sources[0]
    return False


def _may_fault(body: Specialization, node: ResolvedNode) -> bool:
    result, rule = body.results[node.name], rule_of(node)
    if rule is None or rule.may_fault is None or result.dead or not result.outputs or is_settled(result.outputs[0]):
        return False
    for depth in (0, _DEPTH):  # most divisors and exponents are constants
        operands = [_bounds(body, port, depth) for port in node.sources]
        if not rule.may_fault(float_node(node, result, operands, lambda: Frame(body))):
            return False
    return True


def _bounds(body: Specialization, port: Port, depth: int) -> FloatRange:
    """What a short look upstream says of a tensor."""
    tensor, node = body.tensor(port), body.graph.nodes.get(port[0])
    if node is None or not depth or is_settled(tensor) or port in body.fed or node.op.role or node.traits.get(Calls):
        return range_by_type(tensor).weakened()
    deciding = _deciding(body, node)
    operands = [_bounds(body, source, depth - 1 if source in deciding else 0) for source in node.sources]
    return output_ranges(node, body.results[node.name], operands, lambda: Frame(body))[port[1]].weakened()
