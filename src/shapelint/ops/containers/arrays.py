"""TensorArray ops, in all their versions. An array is a resource that lasts for one run.

The store has a cell for all of an array's elements. Unless they are bound to be alike, it also has one for each of the
first few, and one for the writes that may go to any of those.
"""

from collections.abc import Sequence

from attrs import evolve

from shapelint.ops.common.handles import check_dtype, check_handle_shape, container, handle_tensor, held_to
from shapelint.ops.common.inputs import check_sizes, scalar_at_least
from shapelint.ops.common.positions import check_range
from shapelint.ops.containers.list_state import MAX_SLOTS
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    ArrayHandle,
    Dim,
    Handle,
    Shape,
    TensorType,
    dtypes,
    total,
    valued,
)
from shapelint.types.conditions import all_of, ge, lt
from shapelint.types.handles import FlowHandle

_KIND = "tensor array"


def _versions(*names: str) -> list[str]:
    return [f"TensorArray{name}{version}" for name in names for version in ("", "V2", "V3")]


def _array(c: InferenceContext) -> ArrayHandle:
    """The array in input ``handle``. Its only part is what it was declared to hold; the store has the rest."""
    handle = container(c, "handle", _KIND) or Handle(_KIND, (TensorType(),))
    assert isinstance(handle, ArrayHandle)
    check_handle_shape(c)
    check_dtype(c, handle.parts[0], c.attr("dtype", None) or c.attr("T", None), "the array")
    return handle


def _accessed(c: InferenceContext) -> ArrayHandle:
    """The array that a read or write acts on. The first version of these ops takes a flow of any shape."""
    if c.tensor("handle").dtype is not dtypes.STRING.ref:
        c.scalars("flow_in")
    return as_grown(c)


def as_grown(c: InferenceContext) -> ArrayHandle:
    """The array. In a proof, one that a single node appends to has its length, once the flow has come past that."""
    array = _array(c)
    if not (c.effects.is_proving and array.grows_from_empty) or c.has_input("value") or c.effects.is_in_function:
        return array
    writers, (appended, _) = c.effects.read(_writers(array)), slots_written(c)
    return evolve(array, length=appended) if writers and len(writers.resources) == 1 and appended != 0 else array


def _writers(array: ArrayHandle) -> ArrayHandle:
    """The cell in which a proof gathers the names of the nodes that write to an array."""
    return evolve(array, resources=frozenset(f"{name}[writers]" for name in array.resources))


def _is_slot(array: ArrayHandle, index: Dim) -> bool:
    return array.is_mixed and isinstance(index, int) and index < MAX_SLOTS


def _slots(array: ArrayHandle, *indices: Dim) -> ArrayHandle:
    return evolve(array, resources=frozenset(f"{name}[{index}]" for name in array.resources for index in indices))


def _indices(array: ArrayHandle) -> Sequence[Dim]:
    """Each index of an array whose elements are all told apart; otherwise one that stands for any."""
    length = array.length
    return range(length) if isinstance(length, int) and _is_slot(array, length - 1) else (UNKNOWN,)


def _content(c: InferenceContext, array: ArrayHandle, index: Dim) -> Handle | None:
    """What is written at ``index``. The whole array's cell is read first: an opaque node makes only it unknown."""
    whole = c.effects.read(array)
    return c.effects.read(_slots(array, index, UNKNOWN)) if whole and whole.parts and _is_slot(array, index) else whole


def _element(c: InferenceContext, array: ArrayHandle, index: Dim = UNKNOWN, reader: Shape = UNKNOWN_SHAPE) -> Shape:
    """An element's shape. One that was never written reads as zeros, but only if the declarations fix its shape."""
    declared = held_to(c, array.parts[0].shape, reader, "the array's element shape and the node's")
    content = None if declared.static is not None else _content(c, array, index)
    return declared.refined(content.parts[0].shape) if content and content.parts else declared


def _write(c: InferenceContext, array: ArrayHandle, shape: Shape, index: Dim = UNKNOWN) -> None:
    shape = held_to(c, array.parts[0].shape, shape, "the shapes of the array's elements and of the new one")
    _record(c, array, shape, index)


def _record(c: InferenceContext, array: ArrayHandle, shape: Shape, index: Dim = UNKNOWN) -> None:
    content = Handle(_KIND, (TensorType(None, shape),))
    for cells in (array, _slots(array, index if _is_slot(array, index) else UNKNOWN)):
        c.effects.write(cells, content, outlives_run=False)
    if c.effects.is_proving:
        c.effects.write(_writers(array), Handle(_KIND, resources=frozenset([c.effects.node_name])))


def _check_indices(c: InferenceContext, array: ArrayHandle, name: str) -> None:
    is_bounded = not array.grows_from_empty if c.has_input("value") else array.is_forward
    indices = c.value(name)
    if is_bounded and (indices is None or UNKNOWN in indices):
        check_range(c, name, [array.length])
    for index in indices or ():
        in_range = all_of(ge(index, 0), not is_bounded or lt(index, array.length))
        c.require(in_range, "index {} is out of range for an array of size {}", index, array.length)


def _made(c: InferenceContext, array: ArrayHandle) -> Outputs:
    return (handle_tensor(c, array), _flow(c, array, 0, 0))[: c.output_count]


def _flow(c: InferenceContext, array: ArrayHandle, first: Dim, last: Dim) -> Output:
    if not c.effects.is_proving:
        return SCALAR
    flow = FlowHandle("flow", length=first, resources=array.resources, tail=last)
    return TensorType(dtypes.FLOAT32, SCALAR, handle=flow)


def slots_written(c: InferenceContext) -> tuple[Dim, Dim]:
    """How many of the array's first slots, and of its last, are sure to be written before the node runs."""
    array, flow = c.tensor("handle").handle, c.tensor("flow_in").handle
    if isinstance(flow, FlowHandle) and array and array.resources and flow.resources == array.resources:
        return flow.length, flow.tail
    return UNKNOWN, UNKNOWN


def counts_from_zero(c: InferenceContext, name: str) -> bool:
    """Whether an input is 0, 1, 2 and so on."""
    indices, sources = c.tensor(name), c.effects.sources()
    if indices.value is not None:
        return indices.value == tuple(range(len(indices.value)))
    source = sources[c.ports(name)[0]] if sources else None
    if source is None or source.op != "Range":
        return False
    start, _, delta = (operand.type.value for operand in source.operands)
    return start == (0,) and delta == (1,)


def written_shape(c: InferenceContext) -> Shape:
    """What covers every element that any node writes to the array."""
    content = c.effects.read(_array(c))
    return content.parts[0].shape if content and content.parts else UNKNOWN_SHAPE


@shape_fn(*_versions(""))
def tensor_array(c: InferenceContext) -> Outputs:
    size = scalar_at_least(c, "size", 0)
    element = TensorType(c.attr("dtype"), c.attr("element_shape"))
    length = UNKNOWN if c.attr("dynamic_size") else size
    is_mixed = not c.attr("identical_element_shapes", False) and element.shape.static is None
    array = ArrayHandle(
        _KIND,
        (element,),
        length=length,
        resources=c.effects.resource(),
        is_mixed=is_mixed,
        clears_on_read=c.attr("clear_after_read"),
        grows_from_empty=c.attr("dynamic_size") and size == 0,
        is_forward=True,
    )
    return _made(c, array)


@shape_fn(*_versions("Grad"), "TensorArrayGradWithShape")
def gradient_array(c: InferenceContext) -> Outputs:
    """An array of its own for each ``source``, which starts as zeros shaped like the forward array's elements."""
    forward = _array(c)
    prefix = c.shape_from("shape_to_prepend") if c.has_input("shape_to_prepend") else SCALAR
    gradient = evolve(
        forward,
        parts=(forward.parts[0]._replace(shape=prefix + forward.parts[0].shape),),
        is_forward=False,
        clears_on_read=False,
        resources=frozenset(f"{resource}@{c.attr('source')}" for resource in forward.resources),
    )
    for index in _indices(forward):
        if _content(c, forward, index):
            _write(c, gradient, prefix + _element(c, forward, index), index)
    return _made(c, gradient)


@shape_fn(*_versions("Write"))
def write(c: InferenceContext) -> Output:
    array = _accessed(c)
    c.scalars("index")
    _check_indices(c, array, "index")
    _write(c, array, c.input("value"), c.element("index"))
    (first, last), index = slots_written(c), c.element("index")
    if index == first:
        return _flow(c, array, first + 1, last)
    if array.grows_from_empty:  # it may now be longer than the slots that are known to be written
        return _flow(c, array, UNKNOWN, UNKNOWN)
    return _flow(c, array, first, last + 1 if index == array.length - 1 - last and index is not UNKNOWN else last)


@shape_fn(*_versions("Scatter"), "TensorArrayUnpack")
def scatter(c: InferenceContext) -> Output:
    array, value = _accessed(c), c.input("value", min_rank=1)
    if c.has_input("indices"):
        rows = c.same(c.input("indices", 1)[0], value[0], "the numbers of indices and of rows")
        _check_indices(c, array, "indices")
    else:
        rows = c.same(array.length, value[0], "the array's size and the number of rows")
    if ge(rows, 1) is True:
        _write(c, array, value[1:])
    elif rows != 0 and (fitting := array.parts[0].shape.merge(value[1:])) is not None:  # no rows, no check
        _record(c, array, fitting)
    fills = c.effects.is_proving and c.has_input("indices") and counts_from_zero(c, "indices")
    first, last = slots_written(c)
    return _flow(c, array, rows if fills and first == 0 else UNKNOWN, last)


@shape_fn(*_versions("Split"))
def split(c: InferenceContext) -> Shape:
    array, value, lengths = _accessed(c), c.input("value", min_rank=1), c.value("lengths")
    c.same(c.input("lengths", 1)[0], array.length, "the number of lengths and the array's size")
    if lengths is not None:
        check_sizes(c, "lengths", lengths)
        c.same(total(lengths), value[0], "the sum of the lengths and the number of rows")
    for index, length in [(UNKNOWN, UNKNOWN)] if lengths is None else enumerate(lengths):
        _write(c, array, value.replaced(0, length), index)
    return SCALAR


@shape_fn(*_versions("Read"))
def read(c: InferenceContext) -> Shape:
    array = _accessed(c)
    c.scalars("index")
    _check_indices(c, array, "index")
    return _element(c, array, c.element("index"))


@shape_fn(*_versions("Gather"), "TensorArrayPack")
def gather(c: InferenceContext) -> Shape:
    array = _accessed(c)
    count, first = array.length, UNKNOWN
    if c.has_input("indices"):
        count, first = c.input("indices", 1)[0], (c.value("indices") or (UNKNOWN,))[0]
        _check_indices(c, array, "indices")
    if array.parts[0].shape.refined(c.attr("element_shape")).static is None:
        # An array of like elements learns their shape from its first write, so this is not always needed.
        c.assume(ge(count, 1), "it may take no element, and their shape is not declared in full")
    return Shape(count) + _element(c, array, first, c.attr("element_shape"))


@shape_fn(*_versions("Concat"))
def concat(c: InferenceContext) -> Outputs:
    """An empty array gives the declared inner shape, which need not be that of the elements it never got."""
    array, inner = _accessed(c), c.attr("element_shape_except0")
    has_elements = c.may_assume(ge(array.length, 1), "the array may be empty")
    if array.length == 0 or (inner.static is not None and not has_elements):
        return Shape(0 if array.length == 0 else UNKNOWN) + inner, Shape(array.length)
    elements = [c.ranked(_element(c, array, index), "each element", min_rank=1) for index in _indices(array)]
    what = "the elements' shapes past the first size and attr 'element_shape_except0'"
    for element in elements:
        inner = held_to(c, element[1:], inner, what)
    lengths = [element[0] for element in elements]
    if len(lengths) != array.length:
        return Shape(array.length * lengths[0]) + inner, Shape(array.length)
    return Shape(total(lengths)) + inner, valued(Shape(array.length), lengths)


@shape_fn(*_versions("Size"))
def size(c: InferenceContext) -> TensorType:
    return valued(SCALAR, [as_grown(c).length])


@shape_fn(*_versions("Close"))
def close(c: InferenceContext) -> None:
    _array(c)
