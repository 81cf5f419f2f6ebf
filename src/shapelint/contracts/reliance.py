"""Whether a proof rests on what the walk knows of a node's elements.

If it does not, overflow at that node is harmless and needs no condition. For example, a size that only divides a sum of
floats may be rounded, and a hash may wrap around before it is taken modulo 1,000.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from shapelint.refiner import ARGUMENTS, Inference, NodeInstance, Port, ResolvedGraph, ResolvedNode, Specialization
from shapelint.registry import ALL, ClampsIndices, FailsOnIntegers, Operator, Proof, Role, Trait
from shapelint.types import TensorType, range_of


class _Tensor(NamedTuple):
    body: Specialization
    port: Port

    @property
    def type(self) -> TensorType:
        return self.body.tensor(self.port)


_CARRIERS = (Role.ENTER, Role.MERGE, Role.NEXT_ITERATION, Role.EXIT)
_USED = None
"""Yielded in place of a tensor when a check, a shape or a branch uses the elements."""


class Reliance:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._readers: dict[ResolvedGraph, dict[Port, list[tuple[ResolvedNode, int]]]] = {}
        self._unused: set[_Tensor] = set()

    def is_used(self, instance: NodeInstance) -> bool:
        """Whether the elements of the node's output bear on a check, a shape or a branch."""
        node, body = instance.node, instance.specialization
        if Operator.RANGE in node.traits:
            return True
        if node.name in body.graph.looped:
            return not self._only_counts(body, node)
        pending = [_Tensor(body, (node.name, 0))]
        seen = set(pending)
        while pending:
            for reached in self._next_from(pending.pop()):
                if reached is _USED:
                    return True
                if reached not in seen and reached not in self._unused:
                    seen.add(reached)
                    pending.append(reached)
        self._unused |= seen
        return False

    def _only_counts(self, body: Specialization, node: ResolvedNode) -> bool:
        """Whether a node of a dataflow loop leads to nothing but sums that are handed on, as an idle counter does.

        Types differ between iterations, so this goes by the edges alone.
        """
        readers, reached = self._readers_in(body.graph), {node.name}
        pending = [node]
        while pending:
            giver = pending.pop()
            for port in ((giver.name, index) for index in range(giver.output_count)):
                taking = [(reader, position) for reader, position in readers.get(port, ()) if self._runs(body, reader)]
                if port in body.graph.returns or not all(_hands_on(*each) for each in taking):
                    return False
                pending += [reader for reader, _ in taking if reader.name not in reached]
                reached.update(reader.name for reader, _ in taking)
        return True

    def _next_from(self, tensor: _Tensor) -> Iterator[_Tensor | None]:
        body = tensor.body
        for node, position in self._readers_in(body.graph).get(tensor.port, ()):
            if self._runs(body, node):
                yield from _through(body, node, position, tensor.type)
        for index in (index for index, port in enumerate(body.graph.returns) if port == tensor.port):
            for caller in self._callers.get(body, ()):
                if Trait.INLINED in caller.node.traits:
                    yield _Tensor(caller.specialization, (caller.node.name, index))
                elif _has_content(tensor.type):
                    yield _USED

    def _runs(self, body: Specialization, node: ResolvedNode) -> bool:
        goal = self._inference.settings.goal
        return body is not self._inference.main or goal is None or node.name in goal.nodes

    def _readers_in(self, graph: ResolvedGraph) -> dict[Port, list[tuple[ResolvedNode, int]]]:
        if graph not in self._readers:
            readers = self._readers[graph] = defaultdict(list)
            for node in graph.nodes.values():
                for position, port in enumerate(node.sources):
                    readers[port].append((node, position))
        return self._readers[graph]

    @cached_property
    def _callers(self) -> dict[Specialization, list[NodeInstance]]:
        callers = defaultdict(list)
        for instance in self._inference.instances:
            for call in instance.result.calls:
                callers[call.callee].append(instance)
        return callers


def _through(body: Specialization, node: ResolvedNode, position: int, given: TensorType) -> Iterator[_Tensor | None]:
    """The tensors that one input's elements flow to. An op that is not known to only pass them on yields `_USED`."""
    result, traits = body.results[node.name], node.traits
    outputs = [_Tensor(body, (node.name, index)) for index in range(len(result.outputs))]
    if Trait.INLINED in traits:
        yield from (_Tensor(call.callee, (ARGUMENTS, position)) for call in result.calls if call.callee.results)
    elif Trait.COPY in traits:
        yield from outputs[position : position + 1]
    elif position == 0 and not traits.isdisjoint([Trait.RESHAPE, Trait.REPEAT]):
        yield outputs[0]
    elif Trait.ELEMENTWISE in traits and not _may_fail_on(node, position, given):
        if _may_follow_from_operands(node, result.inputs, result.outputs[0]):
            yield outputs[0]
    elif _is_float(given) and _takes_any(node, position):
        yield from (each for each in outputs if _is_float(each.type) or all(map(_has_content, (given, each.type))))
    elif _has_content(given) and ClampsIndices(_input_name(node, position)) not in traits:
        yield _USED


def _hands_on(node: ResolvedNode, position: int) -> bool:
    if node.op.role is Role.SWITCH:
        return position == 0
    return node.op.role in _CARRIERS or Trait.COPY in node.traits or Operator.ADD in node.traits


def _may_fail_on(node: ResolvedNode, position: int, given: TensorType) -> bool:
    trait = node.traits.get(FailsOnIntegers)
    return trait is not None and not _is_float(given) and trait.operand == _input_name(node, position)


def _may_follow_from_operands(node: ResolvedNode, operands: tuple[TensorType, ...], output: TensorType) -> bool:
    """Whether the output's known elements may be derived from the operands.

    An unknown float result counts, since a later cast to integers looks back through it.
    """
    if _is_float(output):
        return True
    if _is_float(operands[0]):
        is_followed = Operator.CAST in node.traits or all(map(_has_content, operands))
        return is_followed and _has_content(output)
    if output.value is not None:
        return True
    if Operator.FLOOR_MODULO in node.traits and range_of(operands[1]).symbols == frozenset():
        low, high = range_of(output)
        return (low.value, high.value) != (0, range_of(operands[1]).high.value - 1)
    return True


def _takes_any(node: ResolvedNode, position: int) -> bool:
    """Whether the op's proof needs nothing of an input of floats, and the op keeps it nowhere but in its outputs."""
    proof = node.op.definition and node.op.definition.proof
    if not isinstance(proof, Proof) or node.traits.first_operand is not None or node.op.role:
        return False
    is_stateless = node.op.op_def is not None and not node.op.op_def.is_stateful
    return is_stateless and not proof.data.isdisjoint([ALL, _input_name(node, position)])


def _input_name(node: ResolvedNode, position: int) -> str:
    spans = node.op.inputs.spans if node.op.inputs else {}
    return next((name for name, span in spans.items() if position in range(*span)), "")


def _is_float(tensor: TensorType) -> bool:
    return tensor.dtype is not None and tensor.dtype.kind == "float"


def _has_content(tensor: TensorType) -> bool:
    return tensor.value is not None or tensor.range is not None or tensor.handle is not None
