"""A single tensor or variable that no machine has the memory for."""

from __future__ import annotations

import math
from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.lints.first_nodes import first_to_give
from shapelint.diagnostics import Code, warning
from shapelint.types import UNKNOWN_SHAPE, TensorType
from shapelint.types.handles import VariableHandle

MAX_BYTES = 64 * 2**30


def check_tensor_sizes(context: CheckContext) -> Iterator[Finding]:
    """Of the nodes on one way through the graph, only the first with such a tensor is reported."""
    inference = context.inference
    huge = {tensor for tensor in inference.distinct_types if _least_bytes(tensor) > MAX_BYTES}
    if not huge:
        return
    for body, node, tensor in first_to_give(context, huge):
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
