"""Queues, and barriers, which queue the tuples whose components have all arrived."""

from collections.abc import Sequence

from attrs import evolve

from shapelint.diagnostics import Code, pluralize
from shapelint.ops.common.attrs import fully_known
from shapelint.ops.common.handles import check_dtype, check_dtypes, handle_tensor, held_to
from shapelint.ops.common.resources import contents, named, put, resource_in, shared_resource
from shapelint.ops.common.sizes import common_rows
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Handle, Shape, TensorType, dtypes, ge, gt


def _declare(c: InferenceContext, kind: str, types: Sequence[DType], shapes: Sequence[Shape]) -> TensorType:
    if shapes and len(shapes) != len(types):
        message = "attr 'shapes' has {}, but there are {}"
        c.fail(message, pluralize(len(shapes), "shape"), pluralize(len(types), "component"), code=Code.INVALID_ATTR)
    parts = tuple(map(TensorType, types, shapes or [UNKNOWN_SHAPE] * len(types)))
    return handle_tensor(c, Handle(kind, parts, tuple(shapes), resources=shared_resource(c)))


def _static_shapes(c: InferenceContext) -> tuple[Shape, ...]:
    """Attr ``shapes``, in which the kernel refuses an unknown size but accepts an unknown rank."""
    shapes: tuple[Shape, ...] = c.attr("shapes")
    for shape in shapes:
        if shape.rank is not None:
            fully_known(c, "shapes", shape)
    return shapes


@shape_fn("FIFOQueue", "FIFOQueueV2")
def fifo_queue(c: InferenceContext) -> TensorType:
    return _declare(c, "queue", c.attr("component_types"), _static_shapes(c))


@shape_fn("RandomShuffleQueue", "RandomShuffleQueueV2")
def random_shuffle_queue(c: InferenceContext) -> TensorType:
    kept, capacity = c.attr("min_after_dequeue"), c.attr("capacity")
    if kept < 0 or 0 <= capacity <= kept:
        message = "attr 'min_after_dequeue' is {}, but must be at least 0 and below the capacity of {}"
        c.fail(message, kept, capacity, code=Code.INVALID_ATTR)
    return fifo_queue(c)


@shape_fn("PaddingFIFOQueue", "PaddingFIFOQueueV2")
def padding_queue(c: InferenceContext) -> TensorType:
    shapes = c.attr_list("shapes", len(c.attr("component_types")))
    c.require(UNKNOWN_SHAPE not in shapes, "attr 'shapes' holds a shape of unknown rank", code=Code.INVALID_ATTR)
    return _declare(c, "queue", c.attr("component_types"), shapes)


@shape_fn("PriorityQueue", "PriorityQueueV2")
def priority_queue(c: InferenceContext) -> TensorType:
    """The attrs leave out the first component, which is the priority."""
    shapes = _static_shapes(c)
    if shapes:
        shapes = (SCALAR, *shapes)
    return _declare(c, "queue", (dtypes.INT64, *c.attr("component_types")), shapes)


@shape_fn("FakeQueue")
def fake_queue(c: InferenceContext) -> TensorType:
    return handle_tensor(c, c.tensor("resource").handle or Handle("queue"))


def _enqueue(c: InferenceContext, components: Sequence[TensorType]) -> None:
    queue = resource_in(c, "handle", "queue")
    check_dtypes(c, queue.parts, c.attr("Tcomponents"), "the queue")
    declared = queue.declared or [UNKNOWN_SHAPE] * len(components)
    shapes = [
        held_to(c, declared[index], part.shape, f"the queue's shape for component {index} and the enqueued one")
        for index, part in enumerate(components)
    ]
    put(c, queue, [part._replace(shape=shape) for part, shape in zip(components, shapes)])


@shape_fn("QueueEnqueue", "QueueEnqueueV2")
def enqueue(c: InferenceContext) -> None:
    _enqueue(c, [part._replace(dtype=dtype) for part, dtype in zip(c.tensors("components"), c.attr("Tcomponents"))])


@shape_fn("QueueEnqueueMany", "QueueEnqueueManyV2")
def enqueue_many(c: InferenceContext) -> None:
    shapes = c.inputs("components", min_rank=1)
    common_rows(c, shapes, "the components' numbers of elements")
    _enqueue(c, [TensorType(dtype, shape[1:]) for dtype, shape in zip(c.attr("Tcomponents"), shapes)])


def _source(c: InferenceContext, kind: str) -> Handle:
    handle = resource_in(c, "handle", kind)
    check_dtypes(c, handle.parts, c.attr("component_types"), f"the {kind}")
    return handle


@shape_fn("QueueDequeue", "QueueDequeueV2")
def dequeue(c: InferenceContext) -> Outputs:
    return [named(c, part) for part in contents(c, _source(c, "queue"), c.output_count)]


def _count(c: InferenceContext, key: str) -> Dim:
    count: Dim = c.element(key)
    c.require(ge(count, 0), "input '{}' asks for {} elements", key, count)
    return count


def _at_most(c: InferenceContext, count: Dim) -> Dim:
    """The size of a batch of up to ``count`` elements. The kernel gives at least one, unless ``count`` is 0."""
    return count if count in (0, 1) else c.fresh()


@shape_fn("QueueDequeueMany", "QueueDequeueManyV2", "QueueDequeueUpTo", "QueueDequeueUpToV2")
def dequeue_many(c: InferenceContext) -> Outputs:
    queue, count = _source(c, "queue"), _count(c, "n")
    if queue.parts and not queue.declared and len(queue.resources) == 1:
        message = "the queue declares no shapes, so its elements can only be dequeued one at a time"
        c.fail(message, code=Code.HANDLE_MISMATCH, hint="give the queue attr 'shapes'")
    if gt(count, 0) is not True:  # an empty batch has 0 for each padded size, whatever was enqueued
        queue = evolve(queue, resources=frozenset())
    if "UpTo" in c.op.name or count is UNKNOWN:
        count = _at_most(c, count)
    return [Shape(count) + named(c, part).shape for part in contents(c, queue, c.output_count)]


@shape_fn("QueueSize", "QueueSizeV2", "QueueIsClosed", "QueueIsClosedV2", "QueueClose", "QueueCloseV2")
def manage_queue(c: InferenceContext) -> Shape:
    resource_in(c, "handle", "queue")
    return SCALAR


@shape_fn("Barrier")
def barrier(c: InferenceContext) -> TensorType:
    return _declare(c, "barrier", c.attr("component_types"), _static_shapes(c))


@shape_fn("BarrierInsertMany")
def barrier_insert(c: InferenceContext) -> None:
    parts, index = resource_in(c, "handle", "barrier").parts, c.attr("component_index")
    values = c.input("values", min_rank=1)
    c.same(c.input("keys", 1)[0], values[0], "the numbers of keys and of values")
    if parts:
        message = "attr 'component_index' is {}, but the barrier has {}"
        c.require(
            0 <= index < len(parts), message, index, pluralize(len(parts), "component"), code=Code.HANDLE_MISMATCH
        )
        check_dtype(c, parts[index], c.attr("T"), f"component {index} of the barrier")
        held_to(c, parts[index].shape, values[1:], f"the barrier's shape for component {index} and the inserted one")


@shape_fn("BarrierTakeMany")
def barrier_take(c: InferenceContext) -> Outputs:
    c.scalars("num_elements")
    parts, count = _source(c, "barrier").parts, _count(c, "num_elements")
    batch = Shape(c.fresh() if c.attr("allow_small_batch") or count is UNKNOWN else count)
    shapes = [part.shape for part in parts] or [UNKNOWN_SHAPE] * (c.output_count - 2)
    return [batch, batch, *[batch + shape for shape in shapes]]


@shape_fn("BarrierReadySize", "BarrierIncompleteSize", "BarrierClose")
def manage_barrier(c: InferenceContext) -> Shape:
    resource_in(c, "handle", "barrier")
    return SCALAR
