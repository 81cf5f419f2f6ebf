"""Bounds on a node's operands from a short look upstream, which shows most nodes to be safe."""

from __future__ import annotations

from collections.abc import Sequence

from shapelint.checks.lints.finite.transfer import (
    float_node,
    is_settled,
    output_ranges,
    range_by_type,
    reads_weights,
    rule_of,
)
from shapelint.refiner import Frame, Port, ResolvedNode, Specialization
from shapelint.registry import Operator, Role, Trait
from shapelint.registry.float_rule import FloatRule
from shapelint.types.float_ranges import FloatRange

_DEPTH = 4
"""How far back a look at an operand goes. That takes in ``mean(square(x)) + epsilon``."""
_KEEPING_WEIGHTS = (Trait.COPY, Trait.RESHAPE, Operator.CAST, Role.ENTER)


class LocalBounds:
    """The bounds in one body. Like nodes share a result of the walk, and so share their bounds here.

    A rule that looks at the nodes around its own says something of that one node, so its answer is not shared.
    """

    def __init__(self, body: Specialization) -> None:
        self._body = body
        self._outputs: dict[tuple[object, ...], list[FloatRange]] = {}
        self._safe: set[tuple[object, ...]] = set()
        self._looks = 0

    def unsafe_operands(self, node: ResolvedNode, rule: FloatRule) -> list[FloatRange]:
        """The bounds of a node's operands, or none if those show that it is safe."""
        result = self._body.results[node.name]
        if rule.may_fault is None or result.dead or not result.outputs or is_settled(result.outputs[0]):
            return []
        for depth in (0, _DEPTH):  # most divisors and exponents are constants
            operands = [self._bounds(port, depth) for port in node.sources]
            key, looks = (id(result), *operands), self._looks
            if key in self._safe:
                return []
            if not rule.may_fault(float_node(node, result, operands, self._frame)):
                if looks == self._looks:
                    self._safe.add(key)
                return []
        return operands

    def _bounds(self, port: Port, depth: int) -> FloatRange:
        body = self._body
        node = body.graph.nodes.get(port[0]) if depth else None
        tensor = body.tensor(port)
        if node is None or is_settled(tensor) or port in body.fed or node.op.role or _calls(node):
            return range_by_type(tensor).weakened()
        deciding = deciding_inputs(body, node)
        operands = [self._bounds(source, depth - 1 if source in deciding else 0) for source in node.sources]
        return self._output_bounds(node, operands)[port[1]]

    def _output_bounds(self, node: ResolvedNode, operands: Sequence[FloatRange]) -> list[FloatRange]:
        result = self._body.results[node.name]
        key, looks = (id(result), *operands), self._looks
        if (found := self._outputs.get(key)) is None:
            found = [each.weakened() for each in output_ranges(node, result, operands, self._frame)]
            if looks == self._looks:
                self._outputs[key] = found
        return found

    def _frame(self) -> Frame:
        self._looks += 1
        return Frame(self._body)


def _calls(node: ResolvedNode) -> bool:
    return node.traits.first_operand is not None


def deciding_inputs(body: Specialization, node: ResolvedNode) -> tuple[Port, ...]:
    """The inputs that a node's range depends on, as long as no fault has come up."""
    result, rule = body.results[node.name], rule_of(node)
    is_followed = rule or node.op.role or result.calls or Trait.COPY in node.traits
    if not is_followed or all(map(is_settled, result.outputs)):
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
