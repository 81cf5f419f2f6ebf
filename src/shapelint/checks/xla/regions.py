"""The parts of a model that XLA compiles, each as one program."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext
from shapelint.checks.runtimes import must_compile
from shapelint.checks.xla.compiled import Region
from shapelint.checks.xla.walk import Walk
from shapelint.graph import CONTROL, split_tensor_name
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import NodeInstance, Port, Reach, ResolvedNode
from shapelint.registry import Trait


def regions(context: CheckContext) -> Iterator[Region]:
    inference = context.inference
    if context.options.runtime == "xla":
        supplied = {(name, 0) for name, node in inference.graph.nodes.items() if _is_supplied(node)}
        yield Walk(inference).top_level(_fetches(context), inference.fed | supplied)
        return
    for launch in inference.instances:
        if launch.reach is not Reach.NEVER and _is_outermost_launch(launch, context):
            yield Walk(inference).launched(launch)


def _is_outermost_launch(instance: NodeInstance, context: CheckContext) -> bool:
    """A function that no node calls does not count: TensorFlow saves gradients that may never be asked for."""
    if not must_compile(instance) or instance.outermost.specialization is not context.inference.main:
        return False
    caller = instance.caller
    while caller and not must_compile(caller):
        caller = caller.caller
    return caller is None and context.needs(instance)


def _fetches(context: CheckContext) -> list[Port]:
    """What is asked for, or else what the signatures give. Saving and restoring are never compiled."""
    if context.options.outputs:
        nodes = context.inference.graph.nodes
        return [(name, CONTROL) if name in nodes else split_tensor_name(name) for name in context.options.outputs]
    if signatures := read_signatures(context.model, context.options.signature):
        return [entry.port for signature in signatures.values() for entry in signature.outputs]
    saver = context.model.meta.saver_def
    saving = context.inference.needed_by(
        split_tensor_name(name)[0] for name in (saver.save_tensor_name, saver.restore_op_name)
    )
    return [(name, CONTROL) for name in context.inference.graph.nodes if name not in saving]


def _is_supplied(node: ResolvedNode) -> bool:
    """Whether a top-level node is an input or makes a resource, so that the compiled program is given its output."""
    op = node.op
    return Trait.MUST_BE_FED in op.traits or op.name in ("VarHandleOp", "_Arg") or "HashTable" in op.name
