"""What is known of a v1 TensorArray, which is a resource that lasts for one run.

The store has a cell for all of an array's elements. Unless they are bound to be alike, it also has one for each of the
first few, and one for the writes that may go to any of those. In a proof, the flow counts the slots that are written.
"""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from shapelint.ops.common.handles import check_dtype, check_handle_shape, container, held_to
from shapelint.ops.containers.list_state import MAX_SLOTS
from shapelint.registry import Output, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, ArrayHandle, Dim, DType, Handle, Shape, TensorType, dtypes
from shapelint.types.handles import FlowHandle

KIND = "tensor array"


class Written(NamedTuple):
    """How many of an array's first slots, and of its last, are sure to be written."""

    first: Dim = UNKNOWN
    last: Dim = UNKNOWN

    def as_flow(self, c: InferenceContext, array: ArrayHandle) -> Output:
        if not c.effects.is_proving:
            return SCALAR
        flow = FlowHandle("flow", length=self.first, resources=array.resources, tail=self.last)
        return TensorType(dtypes.FLOAT32, SCALAR, handle=flow)


# What a node is given


def declared(
    c: InferenceContext, handle: Input, dtype: DType | None = named("dtype", "T", default=None)
) -> ArrayHandle:
    """The array in an input. Its only part is the declared element type, and the store has what was written."""
    array = container(c, handle, KIND) or Handle(KIND, (TensorType(),))
    assert isinstance(array, ArrayHandle)
    check_handle_shape(c, handle)
    check_dtype(c, array.parts[0], dtype, "the array")
    return array


def written_before(c: InferenceContext, handle: Input, flow_in: Input) -> Written:
    array, flow = handle.handle, flow_in.handle
    if isinstance(flow, FlowHandle) and array and array.resources and flow.resources == array.resources:
        return Written(flow.length, flow.tail)
    return Written()


def checked_flow(
    c: InferenceContext, handle: Input, flow_in: Input, written: Written = derived(written_before)
) -> Written:
    """The first version of the reads and writes takes a flow of any shape."""
    if handle.dtype is not dtypes.STRING.ref:
        flow_in.ranked(0)
    return written


def as_grown(
    c: InferenceContext, array: ArrayHandle = derived(declared), written: Written = derived(written_before)
) -> ArrayHandle:
    """The array, with its length if a proof knows it: a single node appends to it, and the flow follows that node."""
    if not (c.effects.is_proving and array.grows_from_empty) or c.effects.is_in_function:
        return array
    writers = c.effects.read(_writers(array))
    has_one_writer = writers is not None and len(writers.resources) == 1
    return evolve(array, length=written.first) if has_one_writer and written.first != 0 else array


# The cells of the store


def _writers(array: ArrayHandle) -> ArrayHandle:
    """The cell in which a proof gathers the names of the nodes that write to an array."""
    return evolve(array, resources=frozenset(f"{name}[writers]" for name in array.resources))


def _is_slot(array: ArrayHandle, index: Dim) -> bool:
    return array.is_mixed and isinstance(index, int) and index < MAX_SLOTS


def _slots(array: ArrayHandle, *indices: Dim) -> ArrayHandle:
    return evolve(array, resources=frozenset(f"{name}[{index}]" for name in array.resources for index in indices))


def every_index(array: ArrayHandle) -> Sequence[Dim]:
    """Each index of an array whose elements are all told apart; otherwise one that stands for any."""
    length = array.length
    return range(length) if isinstance(length, int) and _is_slot(array, length - 1) else (UNKNOWN,)


def content_at(c: InferenceContext, array: ArrayHandle, index: Dim) -> Handle | None:
    """What is written at ``index``.

    The whole array's cell is read first, since an opaque node invalidates only that.
    """
    whole = c.effects.read(array)
    return c.effects.read(_slots(array, index, UNKNOWN)) if whole and whole.parts and _is_slot(array, index) else whole


def element_at(c: InferenceContext, array: ArrayHandle, index: Dim = UNKNOWN, reader: Shape = UNKNOWN_SHAPE) -> Shape:
    """An element's shape. One that was never written reads as zeros, but only if the declarations fix its shape."""
    shape = held_to(c, array.parts[0].shape, reader, "the array's element shape and the node's")
    content = None if shape.static is not None else content_at(c, array, index)
    return shape.refined(content.parts[0].shape) if content and content.parts else shape


def written_shape(c: InferenceContext, array: ArrayHandle) -> Shape:
    """What covers every element that any node writes to the array."""
    content = c.effects.read(array)
    return content.parts[0].shape if content and content.parts else UNKNOWN_SHAPE


def write_at(c: InferenceContext, array: ArrayHandle, shape: Shape, index: Dim = UNKNOWN) -> None:
    shape = held_to(c, array.parts[0].shape, shape, "the shapes of the array's elements and of the new one")
    record(c, array, shape, index)


def record(c: InferenceContext, array: ArrayHandle, shape: Shape, index: Dim = UNKNOWN) -> None:
    content = Handle(KIND, (TensorType(None, shape),))
    for cells in (array, _slots(array, index if _is_slot(array, index) else UNKNOWN)):
        c.effects.write(cells, content, outlives_run=False)
    if c.effects.is_proving:
        c.effects.write(_writers(array), Handle(KIND, resources=frozenset([c.effects.node_name])))
