"""A node's types as XLA's compiler sees them, and as TensorFlow's shape inference does before it.

Both know less than the refiner, which follows a loop's iterations one by one, and the branch that the sizes select.
So a view starts from the refiner's result, and applies the node's rule again where less is known of its inputs.
"""

from __future__ import annotations

from attrs import evolve

from shapelint.refiner import Inference, NodeInstance, NodeResult
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, ListHandle, Shape, TensorType, is_data_dependent

DYNAMICALLY_SIZED = {"DynamicPartition": 1, "Unique": 0, "UniqueV2": 0, "Where": 0}
"""Ops whose outputs XLA pads to a bound, with the input that decides their true size."""
SIZED_BY_VALUES = DYNAMICALLY_SIZED.keys() | {
    "BroadcastGradientArgs", "SegmentMax", "SegmentMean", "SegmentMin", "SegmentProd", "SegmentSum",
}  # fmt: skip

_UNPADDING = frozenset(["OnesLike", "Roll"])
"""Ops that may use a padded axis's upper bound as its size."""

Types = tuple[TensorType, ...]


def compiled_result(inference: Inference, instance: NodeInstance, inputs: Types) -> NodeResult:
    result, op = _result_for(inference, instance, inputs), instance.node.op
    outputs = result.outputs
    if op.name == "EmptyTensorList":
        outputs = tuple(output._replace(handle=None) for output in outputs)
    elif op.attrs.get("resize_if_index_out_of_bounds") and inputs and outputs:
        outputs = (_not_grown(inputs[0], outputs[0]),)
    elif op.name == "TensorListStack" and inputs and isinstance(held := inputs[0].handle, ListHandle):
        if held.length == 0 and held.parts:  # XLA knows the shape of the elements that it has dropped
            stacked = outputs[0]._replace(shape=Shape(0) + held.parts[0].shape)
            return result._replace(inputs=inputs, outputs=(stacked,), diagnostics=())
    elif op.name in _UNPADDING:
        outputs = tuple(map(_without_data_sizes, outputs))
    return result._replace(inputs=inputs, outputs=tuple(map(_unless_empty, outputs)))


def _not_grown(before: TensorType, after: TensorType) -> TensorType:
    """Under XLA, a write leaves the length of a list as it is."""
    if not isinstance(before.handle, ListHandle) or not isinstance(after.handle, ListHandle):
        return after._replace(handle=None)
    return after._replace(handle=evolve(after.handle, length=before.handle.length, filled=UNKNOWN, slots=None))


def _unless_empty(tensor: TensorType) -> TensorType:
    """Forget the dynamic sizes of an empty tensor, where XLA uses their upper bounds instead."""
    return _without_data_sizes(tensor) if tensor.shape.rank and 0 in tensor.shape else tensor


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
