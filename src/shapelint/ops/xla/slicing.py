"""Slicing, padding, gathering and scattering."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import decoded_attr
from shapelint.ops.common.inputs import entries, per_axis, scalars_from
from shapelint.ops.common.patterns import patterned
from shapelint.ops.common.sizes import at_least
from shapelint.ops.xla.axes import check_axes, with_element_per_axis
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Shape, le, maximum

patterned({"XlaScatter": "-> operand", "XlaSetBound": "*[] -> []"})


def _check_fits(c: InferenceContext, part: Shape, whole: Shape) -> None:
    for size, limit in zip(part, whole):
        c.require(le(size, limit), "a slice of shape {} does not fit in {}", part, whole, code=Code.SHAPE_MISMATCH)


def _slice_of(c: InferenceContext, shape: Shape, key: str) -> Shape:
    whole = per_axis(c, shape, key)
    part = c.ranked(c.shape_from(key), "the slice", len(whole))
    _check_fits(c, part, whole)
    return part


@shape_fn("XlaDynamicSlice")
def dynamic_slice(c: InferenceContext) -> Shape:
    return _slice_of(c, with_element_per_axis(c, c.input("input"), "start_indices"), "size_indices")


@shape_fn("XlaDynamicUpdateSlice")
def dynamic_update_slice(c: InferenceContext) -> Shape:
    shape = per_axis(c, c.input("input"), "indices")
    _check_fits(c, c.input("update", len(shape)), shape)
    return shape


@shape_fn("XlaPad")
def pad(c: InferenceContext) -> Shape:
    """Padding goes between the elements too. At the ends it may be negative, which crops."""
    c.scalars("padding_value")
    names = ("padding_low", "padding_high", "padding_interior")
    shape = per_axis(c, c.input("input"), *names)
    dims = []
    for dim, low, high, between in zip(shape, *(entries(c, name, len(shape)) for name in names)):
        inside = maximum(dim - 1, 0) * at_least(c, between, 0, "the interior padding")
        dims.append(at_least(c, low + dim + inside + high, 0, "a padded size"))
    return Shape.of(dims)


@shape_fn("XlaGather")
def gather(c: InferenceContext) -> Shape:
    """The result interleaves the axes of the indices with those of a slice, which stand at ``offset_dims``."""
    numbers = decoded_attr(c, "dimension_numbers", "GatherDimensionNumbers")
    part, indices = _slice_of(c, c.input("operand"), "slice_sizes"), c.input("start_indices")
    vector_axis, dropped = numbers.index_vector_dim, (*numbers.collapsed_slice_dims, *numbers.operand_batching_dims)
    message = "the index vectors lie along axis {}, which indices of shape {} lack"
    c.require(0 <= vector_axis <= len(indices), message, vector_axis, indices, code=Code.INVALID_ATTR)
    depth = indices[vector_axis] if vector_axis < len(indices) else 1
    addressed = len(numbers.start_index_map)
    c.same(depth, addressed, "the length of an index vector and the number of axes that it addresses")
    check_axes(c, dropped, part, "the collapsed axes")
    for axis in dropped:
        c.require(le(part[axis], 1), "axis {} of the slice {} is too long to collapse", axis, part)
    offsets = c.ranked(part.without(*dropped), "what is left of a slice", len(numbers.offset_dims))
    batch = indices.without(vector_axis)
    rank = len(batch) + len(offsets)
    check_axes(c, numbers.offset_dims, Shape.unknown(rank), "the offset axes")
    from_slice, from_indices = iter(offsets), iter(batch)
    return Shape.of([next(from_slice if axis in numbers.offset_dims else from_indices) for axis in range(rank)])


@shape_fn("XlaSetDynamicDimensionSize", "XlaRemoveDynamicDimensionSize")
def resize_dimension(c: InferenceContext) -> Shape:
    """The axis becomes unknown: XLA tracks its size and an upper bound, and a later op may see either."""
    scalars_from(c, 1)
    shape, axis = c.input("input", min_rank=1), c.constant("dim_index")
    if axis is None:
        return Shape.unknown(shape.rank)
    check_axes(c, [axis], shape, "the axes to resize")
    return shape.replaced(axis, UNKNOWN)
