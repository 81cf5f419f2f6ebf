"""A node's types as XLA's compiler sees them, and as TensorFlow's shape inference does before it.

Both know less than the refiner, which follows a loop's iterations one by one, and the branch that the sizes select.
So a view starts from the refiner's result, and applies the node's rule again where less is known of its inputs.
"""

from __future__ import annotations

from shapelint.refiner import Inference, NodeInstance, NodeResult
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, TensorType, is_data_dependent

DYNAMICALLY_SIZED = frozenset(["Unique", "UniqueV2", "Where"])
"""Ops whose outputs XLA pads to a bound, keeping their true size as a value of the run."""
SIZED_BY_VALUES = DYNAMICALLY_SIZED | {
    "BroadcastGradientArgs", "SegmentMax", "SegmentMean", "SegmentMin", "SegmentProd", "SegmentSum",
}  # fmt: skip

Types = tuple[TensorType, ...]


def compiled_result(inference: Inference, instance: NodeInstance, inputs: Types) -> NodeResult:
    result, op = _result_for(inference, instance, inputs), instance.node.op
    outputs = result.outputs
    if op.name == "EmptyTensorList" or op.attrs.get("resize_if_index_out_of_bounds"):
        outputs = tuple(output._replace(handle=None) for output in outputs)  # under XLA, a list does not grow
    if _may_keep_padding(op.name, inputs):
        outputs = tuple(map(_without_data_sizes, outputs))
    return result._replace(inputs=inputs, outputs=outputs)


def _may_keep_padding(op: str, inputs: Types) -> bool:
    """Whether XLA may take a size's bound for the size, as it does in an empty tensor and in some slices."""
    if op == "StridedSlice" and len(inputs) == 4:
        begin, end, strides = (tensor.value or (UNKNOWN,) for tensor in inputs[1:])
        if set(strides) != {1} or not all(isinstance(index, int) for index in (*begin, *end)):
            return True
    return any(tensor.shape.rank and 0 in tensor.shape for tensor in inputs)


def static_outputs(inference: Inference, instance: NodeInstance, inputs: Types) -> Types:
    """What TensorFlow infers. It does not look into a branch or a loop, and counts no elements."""
    op, outputs = instance.node.op, instance.result.outputs
    if instance.result.calls:
        recorded = op.attrs.get("output_shapes") or [UNKNOWN_SHAPE] * len(outputs)
        return tuple(TensorType(output.dtype, shape) for output, shape in zip(outputs, recorded))
    if op.name in SIZED_BY_VALUES:
        inputs = tuple(tensor._replace(value=None) for tensor in inputs)
    return tuple(map(_without_data_sizes, _result_for(inference, instance, inputs).outputs))


def is_answered_statically(instance: NodeInstance, inputs: Types) -> bool:
    """Whether a node asks for shapes that TensorFlow knows, and so becomes a constant."""
    name = instance.node.op.name
    if name == "Rank":
        return all(tensor.shape.rank is not None for tensor in inputs)
    return name in ("Shape", "ShapeN", "Size") and have_static_shapes(inputs)


def have_static_shapes(tensors: Types) -> bool:
    """The sizes of the inputs count as known, since XLA compiles anew for each."""
    return all(tensor.shape.rank is not None and UNKNOWN not in tensor.shape for tensor in tensors)


def _result_for(inference: Inference, instance: NodeInstance, inputs: Types) -> NodeResult:
    is_same = inputs == instance.result.inputs or instance.node.op.role or instance.result.calls
    return instance.result if is_same else inference.try_node(instance.node, inputs)


def _without_data_sizes(tensor: TensorType) -> TensorType:
    forgotten: dict[str, Dim] = {name: UNKNOWN for name in tensor.symbols if is_data_dependent(name)}
    return tensor.substitute(forgotten) if forgotten else tensor
