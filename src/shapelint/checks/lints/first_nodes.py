"""Finding where some faulty tensors first appear, so that the nodes which only pass them on are not reported."""

from __future__ import annotations

from collections.abc import Iterator, Set

from shapelint.checks.finding import CheckContext
from shapelint.refiner import Reach, ResolvedNode, Specialization
from shapelint.types import TensorType


def first_to_give(
    context: CheckContext, tensors: Set[TensorType]
) -> Iterator[tuple[Specialization, ResolvedNode, TensorType]]:
    """Each node that may run, and that gives one of ``tensors`` although it takes none."""
    inference = context.inference
    running = [each for each in inference.instances if each.reach is not Reach.NEVER and context.needs(each)]
    callees = [call.callee for each in running for call in each.result.calls if call.reach is not Reach.NEVER]
    for body in dict.fromkeys([inference.main, *(callee for callee in callees if callee.results)]):
        for name, node in body.graph.nodes.items():
            result = body.results[name]
            is_left_out = body is inference.main and context.needed is not None and name not in context.needed
            if is_left_out or result.dead or result.calls or not tensors.isdisjoint(result.inputs):
                continue
            if tensor := next((output for output in result.outputs if output in tensors), None):
                yield body, node, tensor
