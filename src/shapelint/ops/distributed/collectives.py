"""Ops that a group of devices runs together. Their results hold what other members gave, so no value is known."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_at_least
from shapelint.ops.common.inputs import input_or_attr, optional_scalars
from shapelint.ops.common.patterns import patterned
from shapelint.ops.common.sizes import at_least, equal_part
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Dim, Shape

patterned({
    "CollectiveReduce CollectiveReduceV3 CollectiveAllToAllV3 NcclAllReduce NcclBroadcast _NcclReduceRecv": "-> input",
    "CollectiveReduceV2 CollectiveAllToAllV2 CollectiveBcastSendV2": "group_size[] group_key[] instance_key[] -> input",
    "CollectiveInitializeCommunicator": "*[] -> []",
    "CollectiveAssignGroupV2": "group_assignment[?,?] device_index[] base_key[] -> []",
    "CollectivePermute": "source_target_pairs[?,2] -> input",
    "CrossReplicaSum XlaAllReduce DTensorAllReduce": "group_assignment[?,?] -> input",
    "_NcclBroadcastSend _NcclReduceSend": "",
})  # fmt: skip


def _group_size(c: InferenceContext) -> Dim:
    optional_scalars(c, "group_key", "instance_key")
    return at_least(c, input_or_attr(c, "group_size"), 1, "the size of the group")


@shape_fn("CollectiveGather", "CollectiveGatherV2")
def gather(c: InferenceContext) -> Shape:
    shape = c.input("input", min_rank=1)
    return shape.replaced(0, shape[0] * _group_size(c))


@shape_fn("CollectiveReduceScatterV2")
def reduce_scatter(c: InferenceContext) -> Shape:
    shape = c.input("input", min_rank=1)
    return shape.replaced(0, shape[0] // _group_size(c))


@shape_fn("CollectiveBcastSend", "CollectiveBcastRecv")
def broadcast(c: InferenceContext) -> Shape:
    _group_size(c)
    return c.merge_all([c.attr("shape"), *(sent.shape for sent in c.arguments)], "attr 'shape' and the input's shape")


@shape_fn("CollectiveBcastRecvV2", "_NcclBroadcastRecv")
def receive_broadcast(c: InferenceContext) -> Shape:
    return c.shape_from("shape")


@shape_fn("NcclReduce")
def nccl_reduce(c: InferenceContext) -> Shape:
    return c.merge_all(c.inputs("input"), "the devices' shapes")


@shape_fn("AllToAll")
def all_to_all(c: InferenceContext) -> Shape:
    """Each replica cuts its input along one axis, and joins the parts that it receives along another."""
    shape, count = c.input("input"), attr_at_least(c, "split_count", 1)
    c.same(c.input("group_assignment", 2)[1], count, "the size of a group and attr 'split_count'")
    for name in ("split_dimension", "concat_dimension"):
        message = "attr '{}' is {}, which is not an axis of {}"
        c.require(0 <= c.attr(name) < len(shape), message, name, c.attr(name), shape, code=Code.INVALID_ATTR)
    part, joined = equal_part(c, shape, c.attr("split_dimension"), count), c.attr("concat_dimension")
    return part.replaced(joined, part[joined] * count)


@shape_fn("XlaReduceScatter", "DTensorReduceScatter")
def reduce_scatter_along(c: InferenceContext) -> Shape:
    shape, members = c.input("input"), c.input("group_assignment", 2)[1]
    if (axis := c.constant("scatter_dimension")) is None:
        return Shape.unknown(shape.rank)
    axis = c.axis(axis, shape.rank, "input 'scatter_dimension'")
    return shape.replaced(axis, UNKNOWN) if members == 0 else equal_part(c, shape, axis, members)
