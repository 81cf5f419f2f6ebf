"""Queues, and barriers, which queue the tuples whose components have all arrived."""

from collections.abc import Sequence
from functools import partial

from attrs import evolve

from shapelint.diagnostics import Code, pluralize
from shapelint.ops.common.attrs import fully_known
from shapelint.ops.common.handles import check_dtype, check_dtypes, handle_tensor, held_to
from shapelint.ops.common.resources import (
    NAMES,
    contents,
    given_its_handle,
    identity,
    prove_unshared,
    put,
    resource_in,
    with_named_sizes,
)
from shapelint.ops.common.sizes import common_rows
from shapelint.registry import (
    INT64,
    Outputs,
    Proof,
    Trait,
    Unprovable,
    any_value,
    checked,
    define,
    defines,
    derived,
    named,
)
from shapelint.registry.proof import Coverage
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Handle, Shape, TensorType, dtypes, ge, gt

_QUEUE, _BARRIER = "queue", "barrier"
_DECLARATION = {**NAMES, **dict.fromkeys(("component_types", "shapes", "capacity"), any_value)}
_SHUFFLING: dict[str, Coverage] = {"min_after_dequeue": any_value, "seed": INT64, "seed2": INT64}
_NEW = Proof(covers={**_DECLARATION, **_SHUFFLING}, check=prove_unshared)
_ENQUEUE = Unprovable("the queue may be closed, or stay full")
_DEQUEUE = Unprovable("the queue may be closed, or stay empty")


def _static(c: InferenceContext, name: str, shapes: Sequence[Shape]) -> Sequence[Shape]:
    """The kernel refuses an unknown size, but accepts an unknown rank."""
    for shape in shapes:
        if shape.rank is not None:
            fully_known(c, name, shape)
    return shapes


# Making them


@defines("FIFOQueue FIFOQueueV2", proof=_NEW)
def new_queue(
    c: InferenceContext,
    component_types: Sequence[DType],
    shapes: Sequence[Shape] = checked(_static),
    resources: frozenset[str] = derived(identity),
    *,
    kind: str = _QUEUE,
) -> TensorType:
    if shapes and len(shapes) != len(component_types):
        counts = pluralize(len(shapes), "shape"), pluralize(len(component_types), "component")
        c.fail("attr 'shapes' has {}, but there are {}", *counts, code=Code.INVALID_ATTR)
    parts = tuple(map(TensorType, component_types, shapes or [UNKNOWN_SHAPE] * len(component_types)))
    return handle_tensor(c, Handle(kind, parts, tuple(shapes), resources=resources))


def _have_elements(shapes: Sequence[Shape]) -> bool:
    return bool(shapes) and all(shape.rank is not None and shape.size != 0 for shape in shapes)


define(
    "Barrier",
    partial(new_queue, kind=_BARRIER),
    proof=Proof(covers={**_DECLARATION, "shapes": _have_elements, "capacity": [-1]}, check=prove_unshared),
)


@defines("RandomShuffleQueue RandomShuffleQueueV2", proof=_NEW)
def random_shuffle_queue(
    c: InferenceContext, min_after_dequeue: int, capacity: int, queue: TensorType = derived(new_queue)
) -> TensorType:
    if min_after_dequeue < 0 or 0 <= capacity <= min_after_dequeue:
        message = "attr 'min_after_dequeue' is {}, but must be at least 0 and below the capacity of {}"
        c.fail(message, min_after_dequeue, capacity, code=Code.INVALID_ATTR)
    return queue


@defines("PaddingFIFOQueue PaddingFIFOQueueV2", proof=_NEW)
def padding_queue(
    c: InferenceContext,
    component_types: Sequence[DType],
    shapes: Sequence[Shape],
    resources: frozenset[str] = derived(identity),
) -> TensorType:
    message = "attr 'shapes' must have {} elements, but has {}"
    c.require(len(shapes) == len(component_types), message, len(component_types), len(shapes), code=Code.INVALID_ATTR)
    c.require(UNKNOWN_SHAPE not in shapes, "attr 'shapes' holds a shape of unknown rank", code=Code.INVALID_ATTR)
    return new_queue(c, component_types, shapes, resources)


@defines("PriorityQueue PriorityQueueV2", proof=Proof(covers={**_DECLARATION, "shapes": bool}, check=prove_unshared))
def priority_queue(
    c: InferenceContext,
    component_types: Sequence[DType],
    shapes: Sequence[Shape] = checked(_static),
    resources: frozenset[str] = derived(identity),
) -> TensorType:
    """The attrs leave out the first component, which is the priority."""
    return new_queue(c, (dtypes.INT64, *component_types), shapes and (SCALAR, *shapes), resources)


@defines("FakeQueue")
def fake_queue(c: InferenceContext, resource: Input) -> TensorType:
    return handle_tensor(c, resource.handle or Handle(_QUEUE))


# Putting in and taking out


def _queue(
    c: InferenceContext, handle: Input, types: Sequence[DType] = named("Tcomponents", "component_types")
) -> Handle:
    queue = resource_in(c, handle, _QUEUE)
    check_dtypes(c, queue.parts, types, "the queue")
    return queue


def _enqueue(c: InferenceContext, queue: Handle, components: Sequence[TensorType]) -> None:
    declared = queue.declared or [UNKNOWN_SHAPE] * len(components)
    shapes = [
        held_to(c, declared[index], part.shape, f"the queue's shape for component {index} and the enqueued one")
        for index, part in enumerate(components)
    ]
    put(c, queue, [part._replace(shape=shape) for part, shape in zip(components, shapes)])


@defines("QueueEnqueue QueueEnqueueV2", traits=[Trait.DATA_SUPPLY], proof=_ENQUEUE)
def enqueue(
    c: InferenceContext,
    components: Inputs,
    types: Sequence[DType] = named("Tcomponents"),
    queue: Handle = derived(_queue),
) -> None:
    _enqueue(c, queue, [each.type._replace(dtype=dtype) for each, dtype in zip(components, types)])


@defines("QueueEnqueueMany QueueEnqueueManyV2", traits=[Trait.DATA_SUPPLY], proof=_ENQUEUE)
def enqueue_many(
    c: InferenceContext,
    components: Inputs,
    types: Sequence[DType] = named("Tcomponents"),
    queue: Handle = derived(_queue),
) -> None:
    shapes = [each.ranked(min_rank=1) for each in components]
    common_rows(c, shapes, "the components' numbers of elements")
    _enqueue(c, queue, [TensorType(dtype, shape[1:]) for dtype, shape in zip(types, shapes)])


@defines("QueueDequeue QueueDequeueV2", traits=[Trait.DATA_SOURCE], proof=_DEQUEUE)
def dequeue(c: InferenceContext, queue: Handle = derived(_queue)) -> Outputs:
    return [with_named_sizes(c, part) for part in contents(c, queue, c.output_count)]


def _count(c: InferenceContext, number: Input) -> Dim:
    count: Dim = number.element()
    c.require(ge(count, 0), "input '{}' asks for {} elements", number.name, count)
    return count


@defines("QueueDequeueMany QueueDequeueManyV2", traits=[Trait.DATA_SOURCE], proof=_DEQUEUE)
def dequeue_many(
    c: InferenceContext, n: Input, queue: Handle = derived(_queue), *, may_give_fewer: bool = False
) -> Outputs:
    count = _count(c, n)
    if queue.parts and not queue.declared and len(queue.resources) == 1:
        message = "the queue declares no shapes, so its elements can only be dequeued one at a time"
        c.fail(message, code=Code.HANDLE_MISMATCH, hint="give the queue attr 'shapes'")
    if gt(count, 0) is not True:  # an empty batch has 0 for each padded size, whatever was enqueued
        queue = evolve(queue, resources=frozenset())
    if count is UNKNOWN or (may_give_fewer and count not in (0, 1)):  # the kernel gives at least one
        count = c.fresh()
    return [Shape(count) + with_named_sizes(c, part).shape for part in contents(c, queue, c.output_count)]


define(
    "QueueDequeueUpTo QueueDequeueUpToV2",
    partial(dequeue_many, may_give_fewer=True),
    traits=[Trait.DATA_SOURCE],
    proof=_DEQUEUE,
)


@defines("BarrierInsertMany", proof=Unprovable("the barrier may be closed, or have the component for a key already"))
def barrier_insert(
    c: InferenceContext,
    handle: Input,
    keys: Input,
    values: Input,
    index: int = named("component_index"),
    dtype: DType = named("T"),
) -> None:
    parts, shape = resource_in(c, handle, _BARRIER).parts, values.ranked(min_rank=1)
    c.same(keys.ranked(1)[0], shape[0], "the numbers of keys and of values")
    if not parts:
        return
    message = "attr 'component_index' is {}, but the barrier has {}"
    c.require(0 <= index < len(parts), message, index, pluralize(len(parts), "component"), code=Code.HANDLE_MISMATCH)
    check_dtype(c, parts[index], dtype, f"component {index} of the barrier")
    held_to(c, parts[index].shape, shape[1:], f"the barrier's shape for component {index} and the inserted one")


@defines("BarrierTakeMany", proof=Unprovable("the barrier may be closed, or too few of its tuples may be completed"))
def barrier_take(
    c: InferenceContext, handle: Input, num_elements: Input, component_types: Sequence[DType], allow_small_batch: bool
) -> Outputs:
    num_elements.ranked(0)
    parts, count = resource_in(c, handle, _BARRIER).parts, _count(c, num_elements)
    check_dtypes(c, parts, component_types, "the barrier")
    batch = Shape(c.fresh() if allow_small_batch or count is UNKNOWN else count)
    shapes = [part.shape for part in parts] or [UNKNOWN_SHAPE] * (c.output_count - 2)
    return [batch, batch, *[batch + shape for shape in shapes]]


# Asking about them


@defines("QueueSize QueueSizeV2 QueueIsClosed QueueIsClosedV2", proof=given_its_handle())
def manage(c: InferenceContext, handle: Input, *, kind: str = _QUEUE) -> Shape:
    resource_in(c, handle, kind)
    return SCALAR


define("QueueClose QueueCloseV2", manage, proof=Unprovable("the queue may be closed already"))
define("BarrierReadySize BarrierIncompleteSize", partial(manage, kind=_BARRIER), proof=given_its_handle())
define("BarrierClose", partial(manage, kind=_BARRIER), proof=Unprovable("the barrier may be closed already"))
