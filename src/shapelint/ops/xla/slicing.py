"""Slicing, padding, gathering and scattering."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import decoded
from shapelint.ops.common.coverage import INDICES, NUMBERS
from shapelint.ops.common.inputs import entries, per_axis
from shapelint.ops.common.ranges import some_of_both
from shapelint.ops.common.sizes import at_least
from shapelint.ops.xla.axes import check_axes, with_element_per_axis
from shapelint.proto import Message
from shapelint.registry import Proof, Ranges, Results, define, defines, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Shape, dtypes, le, maximum

_DTYPES = {"T": NUMBERS | {dtypes.BOOL}, "Tindices": INDICES}

define("XlaScatter", lambda c, operand: operand.shape)


@defines("XlaSetBound")
def set_bound(c: InferenceContext) -> Shape:
    c.scalars(*c.operands)
    return SCALAR


def _check_fits(c: InferenceContext, part: Shape, whole: Shape) -> None:
    for size, limit in zip(part, whole):
        c.require(le(size, limit), "a slice of shape {} does not fit in {}", part, whole, code=Code.SHAPE_MISMATCH)


def _slice_of(c: InferenceContext, shape: Shape, sizes: Input) -> Shape:
    whole = per_axis(c, shape, sizes)
    part = c.ranked(sizes.as_shape(), "the slice", len(whole))
    _check_fits(c, part, whole)
    return part


def _prove_fixed_sizes(c: InferenceContext, results: Results, size_indices: Input) -> None:
    c.prove(size_indices.constants() is not None, "the slice's sizes may vary", concern=Concern.UNKNOWN_CONTENT)


@defines("XlaDynamicSlice", proof=Proof(data="input start_indices", covers=_DTYPES, check=_prove_fixed_sizes))
def dynamic_slice(c: InferenceContext, source: Input, /, start_indices: Input, size_indices: Input) -> Shape:
    """The start is clamped so that the slice fits."""
    return _slice_of(c, with_element_per_axis(c, source.shape, start_indices), size_indices)


def _updated_range(c: InferenceContext, results: Results, source: Input, /, update: Input) -> Ranges:
    return some_of_both(source.type, update.type)


@defines("XlaDynamicUpdateSlice", ranges=_updated_range, proof=Proof(data="input update indices", covers=_DTYPES))
def dynamic_update_slice(c: InferenceContext, source: Input, /, update: Input, indices: Input) -> Shape:
    shape = per_axis(c, source.shape, indices)
    _check_fits(c, update.ranked(len(shape)), shape)
    return shape


@defines("XlaPad")
def pad(
    c: InferenceContext,
    source: Input,
    /,
    padding_value: Input,
    padding_low: Input,
    padding_high: Input,
    padding_interior: Input,
) -> Shape:
    """Padding goes between the elements too. At the ends it may be negative, which crops."""
    padding_value.ranked(0)
    paddings = (padding_low, padding_high, padding_interior)
    shape = per_axis(c, source.shape, *paddings)
    dims = []
    for dim, low, high, between in zip(shape, *(entries(c, each, len(shape)) for each in paddings)):
        inside = maximum(dim - 1, 0) * at_least(c, between, 0, "the interior padding")
        dims.append(at_least(c, low + dim + inside + high, 0, "a padded size"))
    return Shape.of(dims)


@defines("XlaGather")
def gather(
    c: InferenceContext,
    operand: Input,
    start_indices: Input,
    slice_sizes: Input,
    numbers: Message = named("dimension_numbers", check=decoded("GatherDimensionNumbers")),
) -> Shape:
    """The result interleaves the axes of the indices with those of a slice, which stand at ``offset_dims``."""
    part, indices = _slice_of(c, operand.shape, slice_sizes), start_indices.shape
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


@defines("XlaSetDynamicDimensionSize XlaRemoveDynamicDimensionSize")
def resize_dimension(c: InferenceContext, source: Input, /, dim_index: Input) -> Shape:
    """The axis becomes unknown: XLA tracks its size and an upper bound, and a later op may see either."""
    c.scalars(*c.operands[1:])
    shape, axis = source.ranked(min_rank=1), dim_index.constant()
    if axis is None:
        return Shape.unknown(shape.rank)
    check_axes(c, [axis], shape, "the axes to resize")
    return shape.replaced(axis, UNKNOWN)
