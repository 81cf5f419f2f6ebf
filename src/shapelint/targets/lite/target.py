"""TensorFlow Lite as a target: TensorFlow loads the model, and the converter has only the built-in ops."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from shapelint.checks import CheckContext, Finding
from shapelint.diagnostics import Restriction
from shapelint.graph import CONTROL, split_tensor_name
from shapelint.graph.signatures import INIT_OP, loading_nodes, read_signatures
from shapelint.refiner import NodeInstance, Port
from shapelint.registry import OpDef, Trait
from shapelint.rules import BoundOp, Constraint
from shapelint.targets.constraints import constrained
from shapelint.targets.lite.converter import convert
from shapelint.targets.lite.preconditions import nonempty_outputs
from shapelint.targets.lite.program import Conversion
from shapelint.targets.lite.samples import Sample, stored_samples
from shapelint.targets.lite.verdicts import doubts, refusals
from shapelint.targets.tensorflow.target import TensorFlow


class Lite(TensorFlow):
    name = "tflite"

    def compiles(self, instance: NodeInstance) -> bool:
        """The converter inlines a function under ``jit_compile`` like any other."""
        return False

    def lifts(self, restriction: Restriction, instance: NodeInstance, context: CheckContext) -> bool:
        return False

    def passes_over(self, op: BoundOp) -> str | None:
        is_rewritten = op.role is not None or Trait.MODULE_CALL in op.traits
        return "what Lite's converter makes of it is not known" if is_rewritten else None

    def illegal_nodes(self, context: CheckContext) -> Iterator[Finding]:
        return refusals(conversion_of(context))

    def unknown_nodes(self, context: CheckContext) -> Iterator[Finding]:
        return doubts(conversion_of(context, stored_samples(context)))

    def constraints(self, context: CheckContext) -> Iterator[tuple[NodeInstance, Constraint]]:
        return constrained(context, nonempty_outputs)


TARGET = Lite()


def conversion_of(context: CheckContext, weights: Mapping[str, Sample] | None = None) -> Conversion:
    """The converter takes the init op too, which fills the tables. It reads the variables itself."""
    inference = context.inference
    signatures = read_signatures(context.model, context.options.signature).values()
    inputs = (entry.port for signature in signatures for entry in signature.inputs)
    computed = inference.focus or ()  # a proof's run may compute what another signature feeds
    fed = {*inference.fed, *(port for port in inputs if port[0] not in computed)}
    fetches = [entry.port for signature in signatures for entry in signature.outputs]
    if context.options.outputs or not fetches:
        fetches = [port for name in context.options.outputs or _last_nodes(context) for port in _ports(name, context)]
    if init_op := loading_nodes(context.model).get(INIT_OP):
        fetches.append((init_op, CONTROL))
    return convert(inference, fetches, fed, weights or {})


def _ports(name: str, context: CheckContext) -> list[Port]:
    node = context.inference.graph.nodes.get(name)
    if node is None:
        return [split_tensor_name(name)]
    return [(name, port) for port in range(node.output_count)] or [(name, CONTROL)]


def _last_nodes(context: CheckContext) -> list[str]:
    """The results of a graph that names none: the tensors that nothing reads, but for those of writes and the saver."""
    nodes, saver = context.inference.graph.nodes, context.model.meta.saver_def
    passed_over = {
        name for node in nodes.values() for name in (*(source for source, _ in node.sources), *node.controls)
    }
    passed_over.add(split_tensor_name(saver.save_tensor_name)[0])
    return [
        name
        for name, node in nodes.items()
        if name not in passed_over and node.output_count and not (node.op.op_def and _gives_reference(node.op.op_def))
    ]


def _gives_reference(op: OpDef) -> bool:
    return any(arg.is_ref for arg in op.outputs)
