"""XLA as a target: TensorFlow loads the model, and all of it is compiled."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext, Finding
from shapelint.refiner import NodeInstance
from shapelint.targets.tensorflow.modules import unknown_modules
from shapelint.targets.tensorflow.target import TensorFlow
from shapelint.targets.xla.legality import illegal_nodes, unknown_nodes, whole_graph


class Xla(TensorFlow):
    name = "xla"

    def compiles(self, instance: NodeInstance) -> bool:
        return True

    def illegal_nodes(self, context: CheckContext) -> Iterator[Finding]:
        return illegal_nodes([whole_graph(context)], context.options.device)

    def unknown_nodes(self, context: CheckContext) -> Iterator[Finding]:
        yield from unknown_nodes([whole_graph(context)], context.options.device)
        yield from unknown_modules(context)


TARGET = Xla()
