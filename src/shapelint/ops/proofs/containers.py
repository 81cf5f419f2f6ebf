"""Lists, optionals and batches, whose kernels look at what they hold."""

from collections.abc import Sequence

from shapelint.ops.containers.list_state import Declaration, ListState
from shapelint.registry.companions import proof_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Shape, TensorType, all_of, any_of, eq, ge

Outputs = Sequence[TensorType]


def _is_known(shape: Shape) -> bool:
    return shape.rank is not None and UNKNOWN not in shape


def _known_list(c: InferenceContext) -> ListState | None:
    """The list in the first input, if its declaration is known, so that the shape function could check against it."""
    state = ListState.of(c, 0)
    if c.tensor(0).handle is None or not state.declaration.is_known:
        c.cannot_prove("what the list was declared to hold is not known")
        return None
    return state


@proof_fn("EmptyTensorList TensorListReserve TensorListFromTensor")
def new_list(c: InferenceContext, outputs: Outputs) -> None:
    c.prove_known_shapes()
    if not Declaration.read(c).is_known:
        c.cannot_prove("the content of input 'element_shape' is not known")


@proof_fn("TensorListSetItem TensorListPushBack TensorListResize")
def write(c: InferenceContext, outputs: Outputs) -> None:
    state = _known_list(c)
    if state and state.declaration.shape.rank is not None:
        c.prove_known_shapes()


@proof_fn("TensorListGetItem TensorListPopBack")
def read(c: InferenceContext, outputs: Outputs) -> None:
    state = _known_list(c)
    if state and not state.is_dense:
        _prove_reader_agrees(c, state)
        _prove_zeros_have_a_shape(c, state)


@proof_fn("TensorListStack TensorListGather")
def read_together(c: InferenceContext, outputs: Outputs) -> None:
    state = _known_list(c)
    if state is None:
        return
    _prove_reader_agrees(c, state)
    if c.has_input("indices"):
        c.prove(state.is_dense or ge(state.filled, state.length), "an element that it takes may not be set")
    if not _is_known(state.declaration.shape):
        _prove_elements_are_alike(c, state, state.element.shape)
    count = c.input("indices").size if c.has_input("indices") else state.length
    if not _has_full_shape(c, state):
        c.assume(ge(count, 1), "the list may be empty, and its elements' shape is not declared in full")
        _prove_zeros_have_a_shape(c, state)


@proof_fn("TensorListConcatV2")
def concatenate(c: InferenceContext, outputs: Outputs) -> None:
    state = _known_list(c)
    if state is None:
        return
    _prove_reader_agrees(c, state, first_axis=1)
    _prove_elements_are_alike(c, state, state.element.shape[1:])
    c.prove(state.is_dense or ge(state.filled, state.length), "an element may not be set")
    if not _is_known(state.declaration.shape.refined(Declaration.read(c).shape)[1:]):
        c.assume(ge(state.length, 1), "the list may be empty, and its elements' shape is not declared in full")


def _prove_reader_agrees(c: InferenceContext, state: ListState, first_axis: int = 0) -> None:
    """The kernel holds the elements to the node's own ``element_shape`` too."""
    reader, held = Declaration.read(c), state.element.shape
    wanted, message = reader.shape, "the list's elements, of shape {}, may not fit the node's {}"
    if not reader.is_known:
        c.cannot_prove("the content of input 'element_shape' is not known")
    elif wanted.rank is None:
        return
    elif held.rank == wanted.rank:
        pairs = zip(held[first_axis:], wanted[first_axis:])
        stated = [(a, b) for a, b in pairs if b is not UNKNOWN and not (a is UNKNOWN and state.is_unwritten)]
        c.assume(all_of(*(eq(a, b) for a, b in stated)), message, held, wanted)
    else:
        c.prove(state.is_unwritten and held.rank is None, message, held, wanted)


def _has_full_shape(c: InferenceContext, state: ListState) -> bool:
    return _is_known(state.declaration.shape.refined(Declaration.read(c).shape))


def _prove_elements_are_alike(c: InferenceContext, state: ListState, common: Shape) -> None:
    if not state.is_unwritten and not _is_known(common):
        c.prove(ge(1, state.length), "the list's elements may differ in shape")


def _prove_zeros_have_a_shape(c: InferenceContext, state: ListState) -> None:
    """An element that is not set reads as zeros, whose shape is declared in full or else that of the others."""
    if not _has_full_shape(c, state) and not state.is_dense:
        _prove_elements_are_alike(c, state, state.element.shape)
        has_element = state.has_element or (state.filled is not UNKNOWN and ge(state.filled, 1))
        c.prove(any_of(has_element, eq(state.length, 0)), "no element may be set, and their shape is not declared")


@proof_fn("OptionalGetValue")
def optional_value(c: InferenceContext, outputs: Outputs) -> None:
    handle = c.tensor(0).handle
    c.assume(eq(handle.length if handle else UNKNOWN, 1), "the optional may have no value")
    for part, declared in zip(handle.parts if handle else (), c.attr("output_shapes")):
        if declared.rank is not None and not _is_known(part.shape):
            c.cannot_prove("the shape of what the optional holds is not known")


@proof_fn("BatchDataset BatchDatasetV2 ParallelBatchDataset")
def batch(c: InferenceContext, outputs: Outputs) -> None:
    data = c.tensor(0).handle
    are_alike = data is not None and bool(data.parts) and all(_is_known(part.shape) for part in data.parts)
    c.prove(any_of(are_alike, eq(c.element("batch_size"), 1)), "the elements of a batch may differ in shape")


@proof_fn("IteratorGetNext IteratorGetNextSync")
def next_element(c: InferenceContext, outputs: Outputs) -> None:
    c.cannot_prove("the dataset may be at its end")
