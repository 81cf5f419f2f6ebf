"""The stacks on which the gradient of a dataflow loop saves the forward pass. A stack lasts for one run."""

from shapelint.ops.common.handles import check_dtype, check_handle_shape, container, handle_tensor
from shapelint.ops.common.inputs import optional_scalars
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Handle, TensorType

_KIND = "stack"


def _stack(c: InferenceContext) -> Handle:
    return container(c, "handle", _KIND) or Handle(_KIND, (TensorType(),))


@shape_fn("Stack", "StackV2")
def stack(c: InferenceContext) -> TensorType:
    optional_scalars(c, "max_size")
    return handle_tensor(c, Handle(_KIND, (TensorType(c.attr("elem_type")),), resources=c.effects.resource()))


@shape_fn("StackPush", "StackPushV2")
def push(c: InferenceContext) -> TensorType:
    handle, item = _stack(c), c.tensor("elem")._replace(dtype=c.attr("T"))
    check_dtype(c, handle.parts[0], item.dtype, "the stack")
    c.effects.write(handle, Handle(_KIND, (item,)), outlives_run=False)
    return item


@shape_fn("StackPop", "StackPopV2")
def pop(c: InferenceContext) -> TensorType:
    content = c.effects.read(_stack(c))
    item = content.parts[0] if content and content.parts else TensorType()
    return item if item.dtype is c.attr("elem_type") else TensorType()


@shape_fn("StackClose", "StackCloseV2")
def close(c: InferenceContext) -> None:
    _stack(c)
    check_handle_shape(c)
