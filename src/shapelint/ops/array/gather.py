"""Ops that read a tensor at given indices."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_at_least
from shapelint.ops.common.elements import addressed, carried, picked_along
from shapelint.ops.common.handles import variable
from shapelint.ops.common.inputs import axis_from, optional_scalars
from shapelint.ops.common.positions import check_positions_on_cpu
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN_SHAPE, Shape, TensorType, any_of, eq, gt, valued


def _params(c: InferenceContext) -> TensorType:
    source = c.tensor("params") if c.has_input("params") else TensorType(None, variable(c, 0, c.attr("dtype")))
    c.ranked(source.shape, "the tensor that is gathered from", min_rank=1)
    return source


def _batch_dims(c: InferenceContext, indices: Shape) -> int:
    count: int = attr_at_least(c, "batch_dims", 0) if c.has_input("resource") else c.attr("batch_dims", 0)
    if count and not -len(indices) <= count <= len(indices):
        c.fail("attr 'batch_dims' is {}, which is out of range for indices of shape {}", count, indices)
    return count + len(indices) if count < 0 else count


@shape_fn("Gather", "GatherV2", "ResourceGather")
def gather(c: InferenceContext) -> Output:
    source, indices = _params(c), c.input("indices")
    params = source.shape
    optional_scalars(c, "axis")
    batch_dims = _batch_dims(c, indices)
    axis = axis_from(c, "axis", params.rank) if c.has_input("axis") else batch_dims
    c.ranked(params, "the tensor that is gathered from", min_rank=batch_dims + 1)
    batch = c.merge(params[:batch_dims], indices[:batch_dims], "the batch sizes of the tensor and of its indices")
    if axis is None:
        return batch + Shape.unknown(len(params) + len(indices) - 1 - 2 * batch_dims)
    c.require(axis >= batch_dims, "axis {} is one of the {} batch axes", axis, batch_dims)
    shape = batch + params[batch_dims:axis] + indices[batch_dims:] + params[axis + 1 :]
    check_positions_on_cpu(c, "indices", [params[axis]], used_for=shape)
    chosen = c.constants("indices") if source.value else None
    size = params[axis]
    if batch_dims or chosen is None or not isinstance(size, int) or not all(0 <= index < size for index in chosen):
        return carried(source, shape)
    return picked_along(source, axis, chosen, shape)


@shape_fn("GatherNd", "ResourceGatherNd")
def gather_nd(c: InferenceContext) -> Output:
    source, indices = _params(c), c.input("indices", min_rank=1)
    params = source.shape
    if not isinstance(depth := indices[-1], int):
        return UNKNOWN_SHAPE
    c.require(depth <= len(params), "the indices address {} axes of {}", depth, params, code=Code.RANK_MISMATCH)
    has_source = any_of(gt(params.size, 0), eq(indices[:-1].size, 0))
    if has_source is False:
        c.fail("there is nothing to gather from a tensor of shape {}", params)
    check_positions_on_cpu(c, "indices", params[:depth])
    shape = indices[:-1] + params[depth:]
    if not source.value or (offsets := addressed(c.tensor("indices"), params)) is None:
        return shape
    return valued(shape, [source.value[offset] for offset in offsets])
