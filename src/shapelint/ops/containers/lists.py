"""TensorList ops."""

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import held_to, merge_on_import
from shapelint.ops.common.inputs import check_sizes, scalar_at_least
from shapelint.ops.common.positions import check_range
from shapelint.ops.common.ranges import some_of_them
from shapelint.ops.containers.list_state import MAX_SLOTS, OPEN, Declaration, ListState
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    Dim,
    Handle,
    Shape,
    TensorType,
    known_range,
    maximum,
    range_of,
    total,
    valued,
)
from shapelint.types.conditions import all_of, any_of, ge, lt
from shapelint.types.handles import ListHandle


def _check_index(c: InferenceContext, index: Dim, length: Dim) -> None:
    is_inside = all_of(ge(index, 0), lt(index, length))
    c.require(is_inside, "index {} is out of range for a list of length {}", index, length)


def _check_index_input(c: InferenceContext, key: str, length: Dim) -> None:
    """Check indices one by one if they are known, and else by their range."""
    indices = c.value(key)
    if indices is None or UNKNOWN in indices:
        check_range(c, key, [length])
    for index in indices or ():
        if index is not UNKNOWN:
            _check_index(c, index, length)


def _rows(c: InferenceContext) -> tuple[Dim, TensorType]:
    """How many slices input ``tensor`` has along its first axis, and the type of each."""
    source, shape = c.tensor("tensor"), c.input("tensor", min_rank=1)
    return shape[0], TensorType(
        c.attr("element_dtype"), shape[1:], handle=source.handle, range=known_range(some_of_them(source))
    )


# Making lists


@shape_fn("EmptyTensorList")
def empty_list(c: InferenceContext) -> Handle:
    return ListState.new(c, 0)._replace(capacity=c.scalar("max_num_elements")).handle


@shape_fn("TensorListReserve")
def reserve(c: InferenceContext) -> Handle:
    return ListState.new(c, scalar_at_least(c, "num_elements", 0)).handle


@shape_fn("TensorListFromTensor")
def from_tensor(c: InferenceContext) -> Handle:
    count, row = _rows(c)
    return ListState.new(c, count).set_throughout(c, row).handle


def _scatter(c: InferenceContext, into: ListState) -> Handle:
    """Only the ops that make the list hold the rows to its declaration."""
    count, row = _rows(c)
    c.same(count, c.input("indices").size, "the numbers of rows and of indices")
    declared = into.declaration.shape
    if not c.has_input("input_handle"):
        held_to(c, declared, row.shape, "the shapes of the list's elements and of the rows")
    row, indices = row._replace(shape=row.shape.refined(declared)), c.constants("indices")
    if indices is None:
        return into.resized(UNKNOWN).holding(row, [UNKNOWN])._replace(has_element=into.has_element).handle
    c.require(min(indices, default=0) >= 0, "index {} is negative", min(indices, default=0))
    return into.resized(maximum(into.length, max(indices, default=-1) + 1)).holding(row, indices).handle


@shape_fn("TensorListScatter")
def scatter(c: InferenceContext) -> Handle:
    return _scatter(c, ListState.new(c, 0))


@shape_fn("TensorListScatterV2")
def scatter_v2(c: InferenceContext) -> Handle:
    least = scalar_at_least(c, "num_elements", -1)
    return _scatter(c, ListState.new(c, maximum(least, 0)))


@shape_fn("TensorListSplit")
def split(c: InferenceContext) -> Handle:
    rows, row = _rows(c)
    state = ListState.new(c, c.input("lengths", 1)[0])._replace(is_unwritten=True, is_dense=True)
    declared = c.ranked(state.declaration.shape, "the element shape", min_rank=1)
    inner = held_to(c, declared[1:], row.shape, "the shapes of the tensor's rows and of the elements' rows")
    lengths = c.value("lengths")
    check_sizes(c, "lengths", lengths or ())
    if lengths is not None:
        c.same(total(lengths), rows, "the sum of the lengths and the number of rows")
    leading = lengths[0] if lengths and len(set(lengths)) == 1 else UNKNOWN
    slots = None if state.slots is None or lengths is None else tuple(Shape(length) + inner for length in lengths)
    return state._replace(element=row._replace(shape=Shape(leading) + inner), is_unwritten=False, slots=slots).handle


# Changing them


@shape_fn("TensorListScatterIntoExistingList")
def scatter_into(c: InferenceContext) -> Handle:
    """The kernel fills the gaps past the old end with empty vectors, rather than leaving them unset."""
    state, indices = ListState.of(c), c.constants("indices")
    c.input("indices", 1)
    grown = _scatter(c, state)
    if indices and isinstance(end := state.length, int) and max(indices) - end >= len({i for i in indices if i >= end}):
        gaps = [index for index in range(end, min(max(indices), MAX_SLOTS)) if index not in indices]
        return ListState.held_in(grown).holding(TensorType(state.element.dtype, Shape(0)), gaps).handle
    return grown


def _check_room(c: InferenceContext, state: ListState, index: Dim) -> None:
    has_room = any_of(lt(state.capacity, 0), lt(index, state.capacity))
    c.require(has_room, "the list is full: it may hold {} elements", state.capacity)


def _pushed(c: InferenceContext, state: ListState, item: TensorType) -> ListState:
    _check_room(c, state, state.length)
    pushed = state.resized(state.length + 1).written(c, item, [state.length])
    return pushed._replace(is_dense=state.is_dense)


@shape_fn("TensorListPushBack")
def push_back(c: InferenceContext) -> Handle:
    return _pushed(c, ListState.of(c), c.tensor("tensor")).handle


@shape_fn("TensorListPushBackBatch")
def push_back_batch(c: InferenceContext) -> TensorType:
    count, row = _rows(c)
    count = c.same(c.input("input_handles", 1)[0], count, "the numbers of lists and of rows")
    return TensorType(None, Shape(count), handle=_pushed(c, ListState.of(c, "input_handles"), row).handle)


@shape_fn("TensorListPopBack")
def pop_back(c: InferenceContext) -> Outputs:
    state = ListState.of(c)
    c.require(ge(state.length, 1), "the list is empty", code=Code.HANDLE_MISMATCH)
    shorter = state.resized(state.length - 1)._replace(is_dense=state.is_dense)
    return shorter.handle, state.item(c, state.length - 1)


@shape_fn("TensorListSetItem")
def set_item(c: InferenceContext) -> Handle:
    state, index = ListState.of(c), c.scalar("index")
    if c.attr("resize_if_index_out_of_bounds"):
        c.require(ge(index, 0), "index {} is negative", index)
        _check_room(c, state, index)
        grown = state.resized(maximum(state.length, index + 1)).written(c, c.tensor("item"), [index])
        return grown._replace(is_dense=grown.is_dense or (state.is_dense and ge(state.length, index) is True)).handle
    _check_index_input(c, "index", state.length)
    return state.written(c, c.tensor("item"), [index]).handle


@shape_fn("TensorListResize")
def resize(c: InferenceContext) -> Handle:
    return ListState.of(c).resized(scalar_at_least(c, "size", 0)).handle


@shape_fn("TensorListConcatLists")
def concat_lists(c: InferenceContext) -> TensorType:
    shape = c.merge(c.input("input_a"), c.input("input_b"), "the shapes of the two tensors of lists")
    a, b = ListState.of(c, "input_a"), ListState.of(c, "input_b")
    held_to(c, a.declaration.shape, b.declaration.shape, "the two lists' element shapes")
    both = a.handle.relax(b.handle)
    if not isinstance(both, ListHandle):
        return TensorType(None, shape)
    return TensorType(None, shape, handle=evolve(both, length=a.length + b.length, slots=None))


# Reading them


@shape_fn("TensorListLength")
def length(c: InferenceContext) -> TensorType:
    return valued(SCALAR, [ListState.of(c).length])


@shape_fn("TensorListElementShape")
def element_shape(c: InferenceContext) -> TensorType:
    return ListState.of(c).declaration.as_tensor()


@shape_fn("TensorListGetItem")
def get_item(c: InferenceContext) -> TensorType:
    state = ListState.of(c)
    _check_index_input(c, "index", state.length)
    declared, reader = state.declaration.shape, Declaration.read(c).shape
    merge_on_import(c, declared, reader, "the list's element shape and the node's", Code.HANDLE_MISMATCH)
    item = state.item(c, c.element("index"))
    # The kernel holds no element that is set to the node's shape, which is therefore only a record.
    if c.tensor("input_handle").handle is None and c.effects.trusts_records:
        return item._replace(shape=reader)
    return item


@shape_fn("TensorListStack")
def stack(c: InferenceContext) -> TensorType:
    state = ListState.of(c)
    count = state.length
    if c.attr("num_elements") != OPEN:
        count = c.same(count, c.attr("num_elements"), "the list's length and attr 'num_elements'")
    every = None if state.slots is None else range(len(state.slots))
    shape = Shape(count) + state.common_shape(c, Declaration.read(c), every)
    if not state.is_dense:
        return TensorType(None, shape)
    return TensorType(None, shape, handle=state.element.handle, range=known_range(range_of(state.element)))


@shape_fn("TensorListGather")
def gather(c: InferenceContext) -> Shape:
    state, count = ListState.of(c), c.input("indices").size
    _check_index_input(c, "indices", state.length)
    return Shape(count) + state._replace(length=count).common_shape(c, Declaration.read(c), c.value("indices"))


def _concatenate(c: InferenceContext, declared: Shape) -> Outputs:
    """The elements may differ in their first size, and unset ones take theirs from ``leading_dims``."""
    state = ListState.of(c)
    inner = c.ranked(declared, "the element shape", min_rank=1)[1:]
    own = c.ranked(state.declaration.shape, "each element", min_rank=1)[1:]
    inner = held_to(c, own, inner, "the list's element shape and the node's, past the first size,")
    if state.slots is not None:
        is_declared = inner.static is not None
        for slot in (slot for slot in state.slots if slot is not None):
            tail = c.ranked(slot, "each element", min_rank=1)[1:]
            inner = held_to(c, inner, tail, "the shapes of the elements past the first size")
        lengths = [
            _unset_rows(c, state, declared, i, is_declared) if slot is None else slot[0]
            for i, slot in enumerate(state.slots)
        ]
        return Shape(total(lengths)) + inner, valued(Shape(len(lengths)), lengths)
    if inner.static is None and not state.is_unwritten:
        inner = inner.refined(c.ranked(state.element.shape, "each element", min_rank=1)[1:])
    rows = state.element.shape[0]
    if not state.is_dense and _unset_rows(c, state, declared, UNKNOWN, False) != rows:
        rows = UNKNOWN
    return Shape(state.length * rows) + inner, Shape(state.length)


def _unset_rows(c: InferenceContext, state: ListState, declared: Shape, index: Dim, is_declared: bool) -> Dim:
    """The first size of an unset element, where all that may give it agree.

    The other elements have a say only if the kernel must look at them, because the rest of the shape is not declared.
    """
    given = c.value("leading_dims") if c.has_input("leading_dims") else ()
    if given is None or not state.declaration.is_known:
        return UNKNOWN
    choices = {*(given[index : index + 1] if isinstance(index, int) else given)}
    choices |= {state.declaration.shape[0], declared[0]} - {UNKNOWN}
    if not is_declared:
        choices |= {slot[0] for slot in state.slots or () if slot is not None}
    return choices.pop() if len(choices) == 1 else UNKNOWN


@shape_fn("TensorListConcat")
def concat(c: InferenceContext) -> Outputs:
    return _concatenate(c, c.attr("element_shape"))


@shape_fn("TensorListConcatV2")
def concat_v2(c: InferenceContext) -> Outputs:
    return _concatenate(c, Declaration.read(c).shape)
