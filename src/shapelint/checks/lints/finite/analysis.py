"""The pass that takes float ranges through a graph."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from functools import partial

from shapelint.checks.lints.finite.transfer import output_ranges, range_by_type, range_sent
from shapelint.passes import Activation, Execution, Solution, Step
from shapelint.passes.intervals import IntervalAnalysis
from shapelint.refiner import NodeInstance, NodeResult, ResolvedGraph, ResolvedNode, Schedule, frame_of
from shapelint.registry import Role, Trait
from shapelint.types import TensorType
from shapelint.types.float_ranges import FloatRange, Witness

_MAX_BLAMED = 64
"""How many nodes one value is blamed on. A running total of faulty terms would otherwise name them all at each step."""


class FloatAnalysis(IntervalAnalysis[FloatRange]):
    unknown_is_top = False

    def __init__(self, execution: Execution, only: Mapping[ResolvedGraph, Container[str]] | None = None) -> None:
        """With ``only``, the other nodes are passed over, and give no more than their types say."""
        super().__init__(execution)
        self._only = only
        self.faulty: dict[ResolvedNode, NodeInstance] = {}
        """Each node that a fault names, in the order in which they were met. Some are from trial rounds of loops."""
        self._ranks: dict[object, int] = {}

    def solved(self) -> Solution[FloatRange]:
        inference = self.execution.inference
        fed = filter(inference.has_tensor, self.execution.fed)
        ops = inference.graph.nodes
        return self.solve({port: range_sent(port, ops[port[0]].op.name, inference.main.tensor(port)) for port in fed})

    def unknown(self, tensor: TensorType) -> FloatRange:
        return range_by_type(tensor)

    def reaches(self, node: ResolvedNode, result: NodeResult, activation: Activation) -> bool:
        if self._only is None:
            return super().reaches(node, result, activation)
        return not result.dead and node.name in self._only.get(activation.specialization.graph, ())

    def units(self, schedule: Schedule, activation: Activation) -> Schedule:
        if self._only is None:
            return schedule
        names = self._only.get(activation.specialization.graph, ())
        return [unit for unit in schedule if not isinstance(unit, ResolvedNode) or unit.name in names]

    def transfer(self, step: Step[FloatRange]) -> Sequence[FloatRange]:
        instance = step.instance
        outputs = output_ranges(instance.node, instance.result, step.inputs, partial(frame_of, instance))
        return [self._with_first_faults(self._signed(each, instance)) for each in outputs]

    def on_branch(self, step: Step[FloatRange], side: int, operands: Sequence[FloatRange]) -> Sequence[FloatRange]:
        """A value counts only in a scenario where the predicate is known to take this side: it may be a guard."""
        instance = step.instance
        node = instance.node
        if Trait.CONDITIONAL in node.traits:
            predicate, truth = step.inputs[0], side == 0
        elif Role.SWITCH in node.traits and len(instance.result.outputs) == 2:
            if Role.LOOP_CONDITION in frame_of(instance).value(node.sources[1]).traits:
                return operands
            predicate, truth = step.inputs[1], side == 1
        else:
            return [each.weakened() for each in operands]
        taking = [each.scenario for each in predicate.witnesses if bool(each.value) is truth and not each.varies_along]
        return [each.within(taking) for each in operands]

    def _signed(self, elements: FloatRange, instance: NodeInstance) -> FloatRange:
        """``elements``, with the node's name on the faults that its rule has just made."""
        if not any(fault.node is None for each in elements.witnesses for fault in each.faults):
            return elements
        node = instance.node
        self.faulty.setdefault(node, instance)
        self._ranks.setdefault(node, len(self._ranks))
        return elements.reaching(
            each._replace(faults=frozenset(fault._replace(node=fault.node or node) for fault in each.faults))
            for each in elements.witnesses
        )

    def _with_first_faults(self, elements: FloatRange) -> FloatRange:
        """``elements``, where each witness names only the faulty nodes that were met first."""

        def trimmed(witness: Witness) -> Witness:
            nodes = sorted({fault.node for fault in witness.faults}, key=self._ranks.__getitem__)
            late = set(nodes[_MAX_BLAMED:])
            return witness._replace(faults=frozenset(fault for fault in witness.faults if fault.node not in late))

        if all(len(each.faults) <= _MAX_BLAMED for each in elements.witnesses):
            return elements
        return elements.reaching(map(trimmed, elements.witnesses))
