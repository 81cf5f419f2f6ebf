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
    NodeInstance,
    NodeResult,
    Port,
    Reach,
    ResolvedGraph,
    ResolvedNode,
    Specialization,
)
from shapelint.registry import Calls, Operator, Role, Trait
from shapelint.registry.float_rule import FloatRule
from shapelint.rules.binding import DISCRETE
from shapelint.types.float_ranges import FloatRange

_DEPTH = 4
"""How far back a look at an operand goes. That takes in ``mean(square(x)) + epsilon``."""
_KEEPING_WEIGHTS = (Trait.COPY, Trait.RESHAPE, Operator.CAST, Role.ENTER)
_WHOLE, _ALONE = -1, -2
"""In place of an output's index: a node with all that it depends on, or with only what decides whether it runs."""
_Tensor = tuple[Specialization, Port]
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

    def needed(self, huge: float | None) -> dict[ResolvedGraph, set[str]]:
        """The nodes that may leave their domains or work on a number beyond ``huge``, and all that they depend on."""
        needed: defaultdict[ResolvedGraph, set[str]] = defaultdict(set)
        pending = list(self._suspects())
        if huge is not None:
            pending += [(body, (node.name, _WHOLE)) for body, node in self._readers_of_huge_numbers(huge)]
        seen: set[_Tensor] = set()
        entered: set[Specialization] = set()
        while pending:
            body, port = item = pending.pop()
            if item not in seen:
                seen.add(item)
                if body not in entered:
                    entered.add(body)
                    pending += [(caller, (call.name, _ALONE)) for caller, call in self._callers.get(body, ())]
                needed[body.graph].add(port[0])
                pending += self._passed(body, port[1]) if port[0] == ARGUMENTS else _sources(body, port)
        return needed

    def _suspects(self) -> Iterator[_Tensor]:
        for body in self._callers:
            for node in [node for node in body.graph.nodes.values() if node.op in self._restricted]:
                if (rule := rule_of(node)) and (operands := _unsafe_operands(body, node, rule)):
                    if rule.divisor is not None and operands[rule.divisor].least <= 0:
                        yield from [(body, (node.name, _ALONE)), (body, node.sources[rule.divisor])]
                    else:
                        yield body, (node.name, _WHOLE)

    def _passed(self, body: Specialization, argument: int) -> Iterator[_Tensor]:
        """What callers pass for an argument. A loop's variable has no witnesses, unless the loop leaves it alone."""
        for caller, call in self._callers.get(body, ()):
            operand = call.traits.operand_of(argument)
            if operand is None or operand >= len(call.sources):
                continue
            if Trait.LOOP not in call.traits:
                yield caller, call.sources[operand]
                continue
            for result in body.graph.returns[argument : argument + 1]:
                if Frame(body).value(result).port == (ARGUMENTS, argument):
                    yield from [(caller, call.sources[operand]), (body, result)]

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


def _sources(body: Specialization, port: Port) -> list[_Tensor]:
    name, index = port
    if (node := body.graph.nodes.get(name)) is None:
        return []
    if (first := node.traits.first_operand) is None:
        return [] if index == _ALONE else [(body, source) for source in _deciding(body, node)]
    found = [(body, source) for source in node.sources[:first]]
    if index != _ALONE and Trait.LOOP not in node.traits:
        for callee in (call.callee for call in body.results[name].calls if call.callee.results):
            returns = callee.graph.returns
            found += [(callee, each) for each in (returns if index == _WHOLE else returns[index : index + 1])]
    return found


def may_escape(instance: NodeInstance, fetched: Iterable[str]) -> bool:
    """False if all that a node gives goes into comparisons and integers, as the logarithm of a draw often does."""
    body, spoilt, read = instance.specialization, {instance.node.name}, set()
    for node in body.graph.in_order():
        if sources := spoilt.intersection(name for name, _ in node.sources):
            read |= sources
            dtypes = [each.dtype for each in body.results[node.name].outputs]
            if node.op.role or node.traits.get(Calls) or not dtypes:
                return True
            if not DISCRETE.issuperset(dtypes):
                spoilt.add(node.name)
    results = [name for name, _ in body.graph.returns] if body.graph.function else fetched
    return spoilt != read or not spoilt.isdisjoint(results)


def _holds_huge(results: Iterable[NodeResult], huge: float) -> bool:
    values = (tensor.value for result in results for tensor in result.outputs if tensor.value)
    return any(type(x) is float and abs(x) > huge for value in values for x in value)


def _deciding(body: Specialization, node: ResolvedNode) -> tuple[Port, ...]:
    """The inputs that a node's range depends on, as long as no fault has come up."""
    result, rule = body.results[node.name], rule_of(node)
    if all(map(is_settled, result.outputs)) or not (rule or node.op.role or result.calls or Trait.COPY in node.traits):
        return ()
    if Role.MERGE in node.traits and node.name in body.graph.looped:  # it has no witnesses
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


def _unsafe_operands(body: Specialization, node: ResolvedNode, rule: FloatRule) -> list[FloatRange]:
    """The bounds of a node's operands, or none if those show that it is safe."""
    result = body.results[node.name]
    if rule.may_fault is None or result.dead or not result.outputs or is_settled(result.outputs[0]):
        return []
    for depth in (0, _DEPTH):  # most divisors and exponents are constants
        operands = [_bounds(body, port, depth) for port in node.sources]
        if not rule.may_fault(float_node(node, result, operands, lambda: Frame(body))):
            return []
    return operands


def _bounds(body: Specialization, port: Port, depth: int) -> FloatRange:
    """What a short look upstream says of a tensor."""
    tensor, node = body.tensor(port), body.graph.nodes.get(port[0])
    if node is None or not depth or is_settled(tensor) or port in body.fed or node.op.role or node.traits.get(Calls):
        return range_by_type(tensor).weakened()
    deciding = _deciding(body, node)
    operands = [_bounds(body, source, depth - 1 if source in deciding else 0) for source in node.sources]
    return output_ranges(node, body.results[node.name], operands, lambda: Frame(body))[port[1]].weakened()
