"""What a model keeps in memory between runs: the variables and the constants that a signature uses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.cost.workload import NodeKey, Workload, storage_of
from shapelint.refiner import NodeResult, ResolvedGraph, ResolvedNode
from shapelint.registry import Storage
from shapelint.types import DType, TensorType, dtypes
from shapelint.types.handles import VariableHandle

_STRING_BITS = 24 * 8
"""The size of a string's header, which stores a short string inline."""
_QUANTIZED_BITS = 8


class Weights(NamedTuple):
    parameters: int
    parameter_bytes: int
    bytes: int
    """All stored bytes, including tensors that are not parameters, such as a table of indices."""
    hidden: dict[NodeKey, str]
    """The variables whose size is not in the graph."""


class _Resident(NamedTuple):
    place: NodeKey
    tensor: TensorType
    is_parameter: bool


def element_bytes(dtype: DType) -> int:
    """TensorFlow gives even the narrowest element a byte."""
    return -(-(_STRING_BITS if dtype.base is dtypes.STRING else dtype.bits) // 8)


def weigh(run: Workload) -> Weights:
    parameters = parameter_bytes = total = 0
    hidden = {}
    for place, tensor, is_parameter in dict(_stored(run)).values():
        count = tensor.shape.size
        if not isinstance(count, int) or tensor.dtype is None:
            if is_parameter:
                hidden[place] = "its shape is not declared"
            continue
        size = count * element_bytes(tensor.dtype)
        total += size
        if is_parameter:
            parameters += count
            parameter_bytes += size
    return Weights(parameters, parameter_bytes, total, hidden)


def _stored(run: Workload) -> Iterator[tuple[object, _Resident]]:
    """The variables and constants of a run, each with a key by which repeats can be dropped."""
    main = run.main.specialization
    for name, _ in run.fed:  # a function that was dumped as a graph is given its variables
        yield from _variables(main.graph.nodes[name], main.results[name], main.graph)
    for body in run.activations():
        for node, result in run.nodes(body):
            yield from _variables(node, result, body.specialization.graph)
            if storage_of(node) is Storage.CONSTANT and result.outputs:
                place, value = NodeKey.of(node, body.specialization.graph), result.outputs[0]
                is_parameter = _is_trainable(value) and bool(value.shape.rank)
                yield place, _Resident(place, value, is_parameter)


def _variables(node: ResolvedNode, result: NodeResult, graph: ResolvedGraph) -> Iterator[tuple[object, _Resident]]:
    for port, output in enumerate(() if node.sources else result.outputs):
        if isinstance(output.handle, VariableHandle) and output.handle.parts:
            place, value = NodeKey.of(node, graph), output.handle.parts[0]
            yield (_shared_name(node) or place, port), _Resident(place, value, _is_trainable(value))


def _shared_name(node: ResolvedNode) -> str:
    """A node's ``shared_name``. Nodes with the same one refer to the same variable."""
    attr = node.definition.attrs.get("shared_name")
    return str(attr.value) if attr else ""


def _is_trainable(tensor: TensorType) -> bool:
    """Whether a tensor's dtype is one for parameters. Wider integers are sizes, indices, counters and seeds."""
    dtype = tensor.dtype
    if dtype is None:
        return False
    return dtype.kind in ("float", "complex", "quantized") or (dtype.is_integer and dtype.bits <= _QUANTIZED_BITS)
