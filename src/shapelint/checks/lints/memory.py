"""A single tensor or variable that no machine has the memory for."""

from __future__ import annotations

import math
from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, warning
from shapelint.refiner import Reach
from shapelint.types import UNKNOWN_SHAPE, TensorType
from shapelint.types.handles import VariableHandle

MAX_BYTES = 64 * 2**30


def check_tensor_sizes(context: CheckContext) -> Iterator[Finding]:
    """Of the nodes on one way through the graph, only the first with such a tensor is reported."""
    inference = context.inference
    huge = {tensor for tensor in inference.distinct_types if _least_bytes(tensor) > MAX_BYTES}
    if not huge:
        return
    running = [each for each in inference.instances if each.reach is not Reach.NEVER and context.needs(each)]
    callees = [call.callee for each in running for call in each.result.calls if call.reach is not Reach.NEVER]
    for body in dict.fromkeys([inference.main, *(callee for callee in callees if callee.results)]):
        for name, node in body.graph.nodes.items():
            result = body.results[name]
            is_left_out = body is inference.main and context.needed is not None and name not in context.needed
            if is_left_out or result.dead or result.calls or not huge.isdisjoint(result.inputs):
                continue
            if tensor := next((output for output in result.outputs if output in huge), None):
                size = f"{_least_bytes(tensor) / 2**30:,.0f} GiB"
                message = f"a tensor of {_stored(tensor)} takes {size} or more, which no machine has for it"
                yield Finding(warning(Code.HUGE_TENSOR, message), node.definition, body.graph.function_name)


def _stored(tensor: TensorType) -> TensorType:
    return tensor.handle.parts[0] if isinstance(tensor.handle, VariableHandle) and tensor.handle.parts else tensor


def _least_bytes(tensor: TensorType) -> int:
    """What a tensor or a variable takes if it is not empty."""
    if tensor.value is not None:
        return 0
    dtype, shape = _stored(tensor)[:2]
    if dtype is None or shape is UNKNOWN_SHAPE:
        return 0
    return math.prod([dim for dim in shape if type(dim) is int]) * dtype.bits // 8
