"""The ops that make and change TensorLists."""

from typing import NamedTuple

from attrs import evolve

from shapelint.ops.common.coverage import BOOLEANS, INDICES
from shapelint.ops.common.handles import fits_declaration, held_to, is_known
from shapelint.ops.common.inputs import check_sizes, scalar_at_least
from shapelint.ops.common.ranges import is_empty, some_of_them
from shapelint.ops.containers.list_state import (
    MAX_SLOTS,
    ListState,
    check_indices,
    counts_from_zero,
    prove_known_declaration,
    prove_known_list,
)
from shapelint.ops.floats import moves
from shapelint.registry import Proof, Results, Storage, any_value, defines, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, Dim, DType, Handle, Shape, TensorType, known_range, maximum, range_of, total
from shapelint.types.conditions import Truth, any_of, ge, le, lt
from shapelint.types.handles import ListHandle

_ELEMENTS: dict[str, Coverage] = {"element_dtype": any_value}
_DECLARATION = {**_ELEMENTS, "shape_type": INDICES}


class _Rows(NamedTuple):
    """The slices of a tensor along its first axis."""

    number: Dim
    each: TensorType


def _rows(c: InferenceContext, tensor: Input, element_dtype: DType) -> _Rows:
    shape, elements = tensor.ranked(min_rank=1), known_range(some_of_them(tensor.type))
    return _Rows(shape[0], TensorType(element_dtype, shape[1:], handle=tensor.handle, range=elements))


# Making lists


def _prove_new(c: InferenceContext, results: Results, empty: ListState = derived(ListState.new)) -> None:
    prove_known_declaration(c, empty.declaration)


_NEW = Proof(data="tensor element_shape num_elements max_num_elements", covers=_DECLARATION, check=_prove_new)


@defines("EmptyTensorList", proof=_NEW)
def empty_list(c: InferenceContext, max_num_elements: Input, empty: ListState = derived(ListState.new)) -> Handle:
    return empty._replace(capacity=max_num_elements.scalar()).handle


@defines("TensorListReserve", proof=_NEW)
def reserve(c: InferenceContext, num_elements: Input, empty: ListState = derived(ListState.new)) -> Handle:
    return empty.resized(scalar_at_least(c, num_elements, 0)).handle


@defines("TensorListFromTensor", proof=_NEW, floats=moves.STORED)
def from_tensor(c: InferenceContext, rows: _Rows = derived(_rows), empty: ListState = derived(ListState.new)) -> Handle:
    return empty.resized(rows.number).set_throughout(c, rows.each).handle


@defines("TensorListSplit", proof=_NEW)
def split(
    c: InferenceContext, lengths: Input, rows: _Rows = derived(_rows), empty: ListState = derived(ListState.new)
) -> Handle:
    state = empty.resized(lengths.ranked(1)[0])._replace(is_unwritten=False, is_dense=True)
    declared = c.ranked(state.declaration.shape, "the element shape", min_rank=1)
    inner = held_to(c, declared[1:], rows.each.shape, "the shapes of the tensor's rows and of the elements' rows")
    sizes = lengths.value()
    check_sizes(c, lengths, sizes or ())
    if sizes is not None:
        c.same(total(sizes), rows.number, "the sum of the lengths and the number of rows")
    leading = sizes[0] if sizes and len(set(sizes)) == 1 else UNKNOWN
    slots = None if state.slots is None or sizes is None else tuple(Shape(size) + inner for size in sizes)
    return state._replace(element=rows.each._replace(shape=Shape(leading) + inner), slots=slots).handle


# Scattering


def _scattered(c: InferenceContext, into: ListState, rows: _Rows, indices: Input) -> ListState:
    c.same(rows.number, indices.shape.size, "the numbers of rows and of indices")
    row, slots = rows.each, indices.constants()
    if slots is None:
        return _scattered_somewhere(c, into, rows.number, row, indices)
    c.require(min(slots, default=0) >= 0, "index {} is negative", min(slots, default=0))
    return into.resized(maximum(into.length, max(slots, default=-1) + 1)).holding(row, slots)


def _scattered_somewhere(
    c: InferenceContext, into: ListState, count: Dim, row: TensorType, indices: Input
) -> ListState:
    """The list with ``count`` slots set, which are not known one by one."""
    is_a_prefix = counts_from_zero(c, indices)
    length = maximum(into.length, count) if is_a_prefix else UNKNOWN
    if lt(range_of(indices.type).high.value, into.length) is True:
        length = into.length
    scattered = into.resized(length).holding(row, [UNKNOWN])._replace(has_element=into.has_element)
    if is_a_prefix and (into.is_dense or ge(count, into.length) is True):
        return scattered._replace(is_dense=True)
    return scattered._replace(filled=count) if is_a_prefix and c.effects.is_proving else scattered


def _prove_not_negative(c: InferenceContext, indices: Input) -> None:
    c.prove(any_of(is_empty(indices.shape), ge(indices.least(), 0)), "an index may be negative")


def _prove_scatter(
    c: InferenceContext,
    results: Results,
    indices: Input,
    num_elements: Input | None = None,
    empty: ListState = derived(ListState.new),
) -> None:
    prove_known_declaration(c, empty.declaration)
    _prove_not_negative(c, indices)
    if num_elements and num_elements.element() != -1:
        is_inside = any_of(is_empty(indices.shape), lt(indices.greatest(), num_elements.element()))
        c.prove(is_inside, "an index may lie past the end of the list")


@defines(
    "TensorListScatter TensorListScatterV2",
    proof=Proof(data="tensor indices element_shape", covers=_DECLARATION, check=_prove_scatter),
)
def scatter(
    c: InferenceContext,
    indices: Input,
    num_elements: Input | None = None,
    empty: ListState = derived(ListState.new),
    rows: _Rows = derived(_rows),
) -> Handle:
    least = maximum(scalar_at_least(c, num_elements, -1), 0) if num_elements else 0
    row = rows.each._replace(shape=rows.each.shape.refined(empty.declaration.shape))
    scattered = _scattered(c, empty.resized(least), rows._replace(each=row), indices)
    held_to(c, empty.declaration.shape, rows.each.shape, "the shapes of the list's elements and of the rows")
    return scattered.handle


def _leaves_no_gap(c: InferenceContext, indices: Input, length: Dim) -> Truth:
    slots = indices.constants()
    if slots and isinstance(length, int):
        return max(slots) - length < len({slot for slot in slots if slot >= length})
    is_near = any_of(is_empty(indices.shape), le(range_of(indices.type).high.value, length))
    return is_near is True or counts_from_zero(c, indices) or is_near


def _prove_scatter_into(
    c: InferenceContext,
    results: Results,
    input_handle: Input,
    indices: Input,
    state: ListState = derived(ListState.of),
    rows: _Rows = derived(_rows),
) -> None:
    """The kernel checks neither the rows' shapes nor for gaps, but later reads rely on both, so the proof does."""
    prove_known_list(c, input_handle, state)
    _prove_not_negative(c, indices)
    row, declared = rows.each.shape, state.declaration.shape
    c.assume(fits_declaration(row, declared), "rows of shape {} may not fit the list's elements, {}", row, declared)
    c.prove(_leaves_no_gap(c, indices, state.length), "an index may leave a gap past the end of the list")


@defines(
    "TensorListScatterIntoExistingList",
    proof=Proof(data="input_handle tensor indices", covers=_ELEMENTS, check=_prove_scatter_into),
)
def scatter_into(
    c: InferenceContext, indices: Input, state: ListState = derived(ListState.of), rows: _Rows = derived(_rows)
) -> Handle:
    """The kernel fills the gaps past the old end with empty vectors, rather than leaving them unset."""
    indices.ranked(1)
    grown, slots, end = _scattered(c, state, rows, indices), indices.constants(), state.length
    if _leaves_no_gap(c, indices, end) is True:
        return grown.handle
    gaps: list[Dim] = [UNKNOWN]
    if slots and isinstance(end, int):
        gaps = [slot for slot in range(end, min(max(slots), MAX_SLOTS)) if slot not in slots]
    filler = TensorType(state.element.dtype, Shape(0))
    return grown.holding(filler, gaps)._replace(has_element=grown.has_element).handle


# Changing lists


def _prove_write(
    c: InferenceContext, results: Results, source: Input, /, state: ListState = derived(ListState.of)
) -> None:
    """A list that declares no rank takes an element of any shape."""
    if prove_known_list(c, source, state) and state.declaration.shape.rank is not None:
        for operand in c.operands:
            message = "the shape of input '{}' is not known"
            c.prove(is_known(operand.shape), message, operand.name, concern=Concern.UNKNOWN_SHAPE)


_WRITE = Proof(
    data="input_handle tensor item index size",
    any_shape="tensor item",
    covers={**_ELEMENTS, "resize_if_index_out_of_bounds": BOOLEANS},
    check=_prove_write,
)


def _check_room(c: InferenceContext, state: ListState, index: Dim) -> None:
    has_room = any_of(lt(state.capacity, 0), lt(index, state.capacity))
    c.require(has_room, "the list is full: it may hold {} elements", state.capacity)


def _pushed(c: InferenceContext, state: ListState, item: TensorType) -> ListHandle:
    _check_room(c, state, state.length)
    pushed = state.resized(state.length + 1).written(c, item, [state.length])
    return pushed._replace(is_dense=state.is_dense).handle


@defines("TensorListPushBack", traits=[Storage.UPDATE], proof=_WRITE, floats=moves.STORED)
def push_back(
    c: InferenceContext, input_handle: Input, tensor: Input, state: ListState = derived(ListState.of)
) -> Handle:
    before, after = input_handle.handle, _pushed(c, state, tensor.type)
    if isinstance(before, ListHandle) and (journal := before.journal):
        return evolve(after, journal=journal._replace(pushed=(*journal.pushed, tensor.type)))
    return after


@defines("TensorListPushBackBatch")
def push_back_batch(
    c: InferenceContext, input_handles: Input, rows: _Rows = derived(_rows), state: ListState = derived(ListState.of)
) -> TensorType:
    count = c.same(input_handles.ranked(1)[0], rows.number, "the numbers of lists and of rows")
    return TensorType(None, Shape(count), handle=_pushed(c, state, rows.each))


@defines("TensorListSetItem", traits=[Storage.UPDATE], proof=_WRITE, floats=moves.STORED)
def set_item(
    c: InferenceContext,
    index: Input,
    item: Input,
    resize_if_index_out_of_bounds: bool,
    state: ListState = derived(ListState.of),
) -> Handle:
    slot = index.scalar()
    if not resize_if_index_out_of_bounds:
        check_indices(c, index, state.length)
        return state.written(c, item.type, [slot]).handle
    c.require(ge(slot, 0), "index {} is negative", slot)
    _check_room(c, state, slot)
    grown = state.resized(maximum(state.length, slot + 1)).written(c, item.type, [slot])
    leaves_no_gap = state.is_dense and ge(state.length, slot) is True
    return grown._replace(is_dense=grown.is_dense or leaves_no_gap).handle


@defines("TensorListResize", traits=[Storage.UPDATE], proof=_WRITE)
def resize(c: InferenceContext, size: Input, state: ListState = derived(ListState.of)) -> Handle:
    return state.resized(scalar_at_least(c, size, 0)).handle


@defines("TensorListConcatLists")
def concat_lists(c: InferenceContext, input_a: Input, input_b: Input, element_dtype: DType) -> TensorType:
    shape = c.merge(input_a.shape, input_b.shape, "the shapes of the two tensors of lists")
    a, b = ListState.of(c, input_a, element_dtype), ListState.of(c, input_b, element_dtype)
    held_to(c, a.declaration.shape, b.declaration.shape, "the two lists' element shapes")
    both = a.handle.relax(b.handle)
    if not isinstance(both, ListHandle):
        return TensorType(None, shape)
    return TensorType(None, shape, handle=evolve(both, length=a.length + b.length, slots=None))
