"""A step, as the engine has inferred it for one kind of batch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from shapelint.checks import CheckContext
from shapelint.fit.batches import Batches, Component
from shapelint.fit.parts import Part
from shapelint.fit.steps import TracedStep
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import Frame, GraphValue, ResolvedNode
from shapelint.registry import Trait
from shapelint.rules.matching import behind, capture, match, such_that
from shapelint.tracing.values import upstream


class Run:
    def __init__(self, step: TracedStep, batches: Batches, kind: int, context: CheckContext) -> None:
        self.step = step
        self.batches = batches
        self.kind = kind
        self.context = context
        self.root = Frame(context.inference.main)
        (self._signature,) = read_signatures(step.model).values()

    def label(self, component: Component) -> str:
        return self.batches.data.label(component.path)

    def label_of(self, labels: GraphValue) -> str:
        """What to call the labels that a loss is given."""
        sources = self.components_upstream(labels)
        return self.label(sources[0]) if len(sources) == 1 else "its labels"

    def output(self, name: str) -> GraphValue:
        return self.root.value(next(entry.port for entry in self._signature.outputs if entry.key == name))

    def input_node(self, component: Component) -> str:
        """The node that feeds a component. For a ragged one, the node of its values."""
        return next(entry.port[0] for entry in self._signature.inputs if entry.key == component.name)

    def nodes_of(self, part: Part) -> list[ResolvedNode]:
        return [node for name, node in self.context.inference.graph.nodes.items() if self.step.parts.get(name) is part]

    def component_behind(self, value: GraphValue, traits: Sequence[object]) -> Component | None:
        """The component that ``value`` is computed from, using only ops with these traits."""
        found = match(value, behind(traits, capture("input", such_that(self._component))))
        return self._component(found["input"]) if found else None

    def components_upstream(self, value: GraphValue) -> list[Component]:
        """The components whose elements go into ``value``."""
        sources = upstream([value], lambda each: Trait.MEASURE not in each.traits)
        return list(filter(None, map(self._component, sources)))

    def _component(self, value: GraphValue) -> Component | None:
        return self._by_node.get(value.port[0]) if value.function_name is None else None

    @cached_property
    def _by_node(self) -> dict[str, Component]:
        return {self.input_node(each): each for each in self.batches.components}
