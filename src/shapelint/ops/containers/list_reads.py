"""The ops that read TensorLists."""

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.handles import held_to, is_known, merge_on_import
from shapelint.ops.common.resources import given_its_handle
from shapelint.ops.containers.list_state import (
    OPEN,
    Declaration,
    ListState,
    check_indices,
    prove_known_declaration,
    prove_known_list,
)
from shapelint.ops.floats import moves
from shapelint.registry import ALL, Outputs, Proof, Ranges, Results, Storage, any_value, define, defines, derived
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    Dim,
    ListHandle,
    Shape,
    TensorType,
    Value,
    ValueRange,
    known_range,
    range_of,
    total,
    valued,
)
from shapelint.types.conditions import all_of, any_of, eq, ge

_MAY_BE_EMPTY = "the list may be empty, and its elements' shape is not declared in full"


def _reader(c: InferenceContext, element_shape: Input | Shape) -> Declaration:
    """What the node itself declares of the elements, in an input or in an attr."""
    return Declaration.of(element_shape) if isinstance(element_shape, Shape) else Declaration.read(c, element_shape)


# What the kernels need of the elements


def _prove_reader_agrees(c: InferenceContext, state: ListState, reader: Declaration, first_axis: int = 0) -> None:
    """The kernel also checks the elements against the node's own ``element_shape``."""
    prove_known_declaration(c, reader)
    held, wanted = state.element.shape, reader.shape
    message = "the list's elements, of shape {}, may not fit the node's {}"
    if not reader.is_known or wanted.rank is None:
        return
    if held.rank == wanted.rank:
        pairs = zip(held[first_axis:], wanted[first_axis:])
        stated = [(a, b) for a, b in pairs if b is not UNKNOWN and not (a is UNKNOWN and state.is_unwritten)]
        c.assume(all_of(*(eq(a, b) for a, b in stated)), message, held, wanted)
    else:
        c.prove(state.is_unwritten and held.rank is None, message, held, wanted, concern=Concern.SIZES)


def _prove_elements_are_alike(c: InferenceContext, state: ListState, common: Shape) -> None:
    if not state.is_unwritten and not is_known(common):
        c.prove(ge(1, state.length), "the list's elements may differ in shape", concern=Concern.SIZES)


def _declared_by_both(state: ListState, reader: Declaration) -> Shape:
    return state.declaration.shape.refined(reader.shape)


def _prove_zeros_have_a_shape(c: InferenceContext, state: ListState, reader: Declaration) -> None:
    """An element that is not set reads as zeros, whose shape is declared in full or else that of the others."""
    if not is_known(_declared_by_both(state, reader)) and not state.is_dense:
        _prove_elements_are_alike(c, state, state.element.shape)
        has_element = state.has_element or (state.filled is not UNKNOWN and ge(state.filled, 1))
        message = "no element may be set, and their shape is not declared"
        c.prove(any_of(has_element, eq(state.length, 0)), message, concern=Concern.SIZES)


# The list as a whole


def _length_range(c: InferenceContext, results: Results) -> Ranges:
    return ValueRange.between(0, UNKNOWN)


@defines("TensorListLength", ranges=_length_range, proof=given_its_handle())
def length(c: InferenceContext, state: ListState = derived(ListState.of)) -> TensorType:
    return valued(SCALAR, [state.length])


@defines("TensorListElementShape", proof=given_its_handle(shape_type=INDICES))
def declared_shape(c: InferenceContext, state: ListState = derived(ListState.of)) -> TensorType:
    return state.declaration.as_tensor()


# One element


def _prove_item(
    c: InferenceContext,
    results: Results,
    input_handle: Input,
    element_shape: Input,
    index: Input | None = None,
    state: ListState = derived(ListState.of),
) -> None:
    if prove_known_list(c, input_handle, state) and not state.is_dense:
        reader = Declaration.read(c, element_shape)
        _prove_reader_agrees(c, state, reader)
        if index:
            _prove_zeros_have_a_shape(c, state, reader)
        elif not is_known(_declared_by_both(state, reader)):  # a pop does not look at the other elements
            c.prove(state.is_all_set, "the last element may not be set, and its shape is not declared")


_ITEM = Proof(
    data=ALL,
    any_shape="element_shape item tensor",
    covers={"element_dtype": any_value, "Tshape": INDICES},
    check=_prove_item,
)


@defines("TensorListGetItem", proof=_ITEM, floats=moves.STORED)
def get_item(
    c: InferenceContext,
    input_handle: Input,
    index: Input,
    element_shape: Input,
    state: ListState = derived(ListState.of),
) -> TensorType:
    check_indices(c, index, state.length)
    c.prove(eq(index.shape.size, 1), "input 'index' may not be a single number", concern=Concern.SIZES)
    declared, reader = state.declaration.shape, Declaration.read(c, element_shape).shape
    merge_on_import(c, declared, reader, "the list's element shape and the node's", Code.HANDLE_MISMATCH)
    item = state.item(c, index.element(), element_shape)
    # The kernel does not check a set element against the node's shape, so that shape is only a record.
    if input_handle.handle is None and c.effects.trusts_records:
        return item._replace(shape=reader)
    return item


@defines("TensorListPopBack", traits=[Storage.UPDATE], proof=_ITEM)
def pop_back(
    c: InferenceContext, input_handle: Input, element_shape: Input, state: ListState = derived(ListState.of)
) -> Outputs:
    c.require(ge(state.length, 1), "the list is empty", code=Code.HANDLE_MISMATCH)
    last = state.length - 1
    shorter, item = state.resized(last)._replace(is_dense=state.is_dense).handle, state.item(c, last, element_shape)
    if isinstance(input_handle.handle, ListHandle) and (by_position := input_handle.handle.by_position):
        exact = by_position.at(last)
        return evolve(shorter, by_position=by_position), exact._replace(shape=exact.shape.refined(item.shape))
    return shorter, item


# Several elements of one shape


def _prove_together(
    c: InferenceContext,
    results: Results,
    input_handle: Input,
    indices: Input | None = None,
    state: ListState = derived(ListState.of),
    reader: Declaration = derived(_reader),
) -> None:
    if not prove_known_list(c, input_handle, state):
        return
    _prove_reader_agrees(c, state, reader)
    if not is_known(state.declaration.shape):
        _prove_elements_are_alike(c, state, state.element.shape)
    if not is_known(_declared_by_both(state, reader)):
        if indices:
            c.prove(state.is_all_set, "an element that it takes may not be set")
        c.assume(ge(indices.shape.size if indices else state.length, 1), _MAY_BE_EMPTY)
        _prove_zeros_have_a_shape(c, state, reader)


_TOGETHER = Proof(
    data=ALL,
    any_shape="tensor values",
    covers={"element_dtype": any_value, "num_elements": any_value},
    check=_prove_together,
)


@defines("TensorListStack", proof=_TOGETHER, floats=moves.STORED)
def stack(
    c: InferenceContext,
    num_elements: int,
    state: ListState = derived(ListState.of),
    reader: Declaration = derived(_reader),
) -> TensorType:
    count = state.length
    if num_elements != OPEN:
        count = c.same(count, num_elements, "the list's length and attr 'num_elements'")
    every = None if state.slots is None else range(len(state.slots))
    shape = Shape(count) + state.common_shape(c, reader, every)
    if not state.is_dense:
        return TensorType(None, shape)
    return TensorType(None, shape, handle=state.element.handle, range=known_range(range_of(state.element)))


@defines("TensorListGather", proof=_TOGETHER)
def gather(
    c: InferenceContext,
    indices: Input,
    state: ListState = derived(ListState.of),
    reader: Declaration = derived(_reader),
) -> Shape:
    count = indices.shape.size
    check_indices(c, indices, state.length)
    return Shape(count) + state._replace(length=count).common_shape(c, reader, indices.value())


# Elements that may differ in their first size


def _prove_concat(
    c: InferenceContext,
    results: Results,
    input_handle: Input,
    state: ListState = derived(ListState.of),
    reader: Declaration = derived(_reader),
) -> None:
    if not prove_known_list(c, input_handle, state):
        return
    _prove_reader_agrees(c, state, reader, first_axis=1)
    _prove_elements_are_alike(c, state, state.element.shape[1:])
    c.prove(state.is_all_set, "an element may not be set")
    c.prove(state.element.shape.rank is not None, "an element may be a scalar", concern=Concern.UNKNOWN_SHAPE)
    if not is_known(_declared_by_both(state, reader)[1:]):
        c.assume(ge(state.length, 1), _MAY_BE_EMPTY)


@defines(
    "TensorListConcatV2",
    proof=Proof(
        data=ALL,
        any_shape="tensor lengths",
        covers={"element_dtype": any_value, "shape_type": INDICES},
        check=_prove_concat,
    ),
)
def concat(
    c: InferenceContext,
    leading_dims: Input | None = None,
    state: ListState = derived(ListState.of),
    reader: Declaration = derived(_reader),
) -> Outputs:
    """Unset elements take their first size from ``leading_dims``."""
    declared, given = reader.shape, leading_dims.value() if leading_dims else ()
    inner = c.ranked(declared, "the element shape", min_rank=1)[1:]
    own = c.ranked(state.declaration.shape, "each element", min_rank=1)[1:]
    inner = held_to(c, own, inner, "the list's element shape and the node's, past the first size,")
    if state.slots is not None:
        is_declared = inner.static is not None
        for slot in (slot for slot in state.slots if slot is not None):
            tail = c.ranked(slot, "each element", min_rank=1)[1:]
            inner = held_to(c, inner, tail, "the shapes of the elements past the first size")
        lengths = [
            _unset_rows(state, declared, given, index, is_declared) if slot is None else slot[0]
            for index, slot in enumerate(state.slots)
        ]
        return Shape(total(lengths)) + inner, valued(Shape(len(lengths)), lengths)
    if inner.static is None and not state.is_unwritten:
        inner = inner.refined(c.ranked(state.element.shape, "each element", min_rank=1)[1:])
    rows = state.element.shape[0]
    if not state.is_dense and _unset_rows(state, declared, given, UNKNOWN, False) != rows:
        rows = UNKNOWN
    return Shape(state.length * rows) + inner, Shape(state.length)


define("TensorListConcat", concat)  # its kernel may not learn the elements' shape from the list


def _unset_rows(state: ListState, declared: Shape, given: Value | None, index: Dim, is_declared: bool) -> Dim:
    """The first size of an unset element, where all that may give it agree.

    The other elements have a say only if the kernel must look at them, because the rest of the shape is not declared.
    """
    if given is None or not state.declaration.is_known:
        return UNKNOWN
    choices = {*(given[index : index + 1] if isinstance(index, int) else given)}
    choices |= {state.declaration.shape[0], declared[0]} - {UNKNOWN}
    if not is_declared:
        choices |= {slot[0] for slot in state.slots or () if slot is not None}
    return choices.pop() if len(choices) == 1 else UNKNOWN
