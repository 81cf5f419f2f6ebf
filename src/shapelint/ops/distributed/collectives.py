"""Ops that a group of devices runs together. Their results hold what other members gave, so no value is known."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import not_below
from shapelint.ops.common.patterns import patterned
from shapelint.ops.common.sizes import at_least, equal_part
from shapelint.registry import (
    Unprovable,
    checked,
    defines,
    derived,
)
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN, Dim, Shape

_NEEDS_THE_GROUP = Unprovable("the other members of the group may not take part, or may give other shapes")

patterned({
    "CollectiveReduce CollectiveReduceV3 CollectiveAllToAllV3 NcclAllReduce NcclBroadcast _NcclReduceRecv": "-> input",
    "CollectiveReduceV2 CollectiveAllToAllV2 CollectiveBcastSendV2": "group_size[] group_key[] instance_key[] -> input",
    "CollectiveInitializeCommunicator": "*[] -> []",
    "CollectiveAssignGroupV2": "group_assignment[?,?] device_index[] base_key[] -> []",
    "CollectivePermute": "source_target_pairs[?,2] -> input",
    "CrossReplicaSum XlaAllReduce DTensorAllReduce": "group_assignment[?,?] -> input",
    "_NcclBroadcastSend _NcclReduceSend": "",
}, proof=_NEEDS_THE_GROUP)  # fmt: skip


def _group_size(c: InferenceContext, group_size: Input | int, group_key: Input | int, instance_key: Input | int) -> Dim:
    """The older ops have as attrs what the newer have as inputs."""
    c.scalars(*(key for key in (group_key, instance_key) if isinstance(key, Input)))
    size = group_size.scalar() if isinstance(group_size, Input) else group_size
    return at_least(c, size, 1, "the size of the group")


@defines("CollectiveGather CollectiveGatherV2", proof=_NEEDS_THE_GROUP)
def gather(c: InferenceContext, part: Input, /, members: Dim = derived(_group_size)) -> Shape:
    shape = part.ranked(min_rank=1)
    return shape.replaced(0, shape[0] * members)


@defines("CollectiveReduceScatterV2", proof=_NEEDS_THE_GROUP)
def reduce_scatter(c: InferenceContext, whole: Input, /, members: Dim = derived(_group_size)) -> Shape:
    shape = whole.ranked(min_rank=1)
    return shape.replaced(0, shape[0] // members)


@defines("CollectiveBcastSend CollectiveBcastRecv", proof=_NEEDS_THE_GROUP)
def broadcast(c: InferenceContext, shape: Shape, members: Dim = derived(_group_size)) -> Shape:
    return c.merge_all([shape, *(sent.shape for sent in c.arguments)], "attr 'shape' and the input's shape")


@defines("CollectiveBcastRecvV2 _NcclBroadcastRecv", proof=_NEEDS_THE_GROUP)
def receive_broadcast(c: InferenceContext, shape: Input) -> Shape:
    return shape.as_shape()


@defines("NcclReduce", proof=_NEEDS_THE_GROUP)
def nccl_reduce(c: InferenceContext, parts: Inputs, /) -> Shape:
    return c.merge_all([part.shape for part in parts], "the devices' shapes")


def _an_axis(c: InferenceContext, name: str, axis: int) -> int:
    shape, message = c.arguments[0].shape, "attr '{}' is {}, which is not an axis of {}"
    c.require(0 <= axis < len(shape), message, name, axis, shape, code=Code.INVALID_ATTR)
    return axis


@defines("AllToAll", proof=_NEEDS_THE_GROUP)
def all_to_all(
    c: InferenceContext,
    whole: Input,
    /,
    group_assignment: Input,
    split_count: int = checked(not_below(1)),
    split_dimension: int = checked(_an_axis),
    concat_dimension: int = checked(_an_axis),
) -> Shape:
    """Each replica cuts its input along one axis, and joins the parts that it receives along another."""
    c.same(group_assignment.ranked(2)[1], split_count, "the size of a group and attr 'split_count'")
    part = equal_part(c, whole.shape, split_dimension, split_count)
    return part.replaced(concat_dimension, part[concat_dimension] * split_count)


@defines("XlaReduceScatter DTensorReduceScatter", proof=_NEEDS_THE_GROUP)
def reduce_scatter_along(
    c: InferenceContext, whole: Input, /, group_assignment: Input, scatter_dimension: Input
) -> Shape:
    shape, members = whole.shape, group_assignment.ranked(2)[1]
    if (axis := scatter_dimension.constant()) is None:
        return Shape.unknown(shape.rank)
    axis = c.axis(axis, shape.rank, str(scatter_dimension))
    return shape.replaced(axis, UNKNOWN) if members == 0 else equal_part(c, shape, axis, members)
