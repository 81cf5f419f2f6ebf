"""Cutting a tensor into a grid of tiles, and putting it together again."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import check_margins, decoded
from shapelint.ops.common.handles import variable
from shapelint.ops.common.sizes import equal_part
from shapelint.proto import Message
from shapelint.registry import defines, derived, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import DType, Shape, ceil_div, le, product

_TILED = 3


_Grid = tuple[tuple[int, ...], tuple[int, ...]]
"""The number of tiles along each axis, and the padding at its end."""


def _grid(
    c: InferenceContext,
    paddings: tuple[int, ...],
    count: int = named("N"),
    num_splits: tuple[int, ...] | None = None,
    num_concats: tuple[int, ...] = (),
) -> _Grid:
    name, tiles = ("num_concats", num_concats) if num_splits is None else ("num_splits", num_splits)
    if min(tiles, default=1) <= 0 or product(tiles) != count:
        c.fail("attr '{}' is {}, which is no grid of {} tiles", name, list(tiles), count, code=Code.INVALID_ATTR)
    return tiles, check_margins(c, "paddings", paddings, len(tiles)) if paddings else (0,) * len(tiles)


@defines("XlaSplitND ReadVariableXlaSplitND")
def split(
    c: InferenceContext,
    source: Input,
    /,
    resource: Input | None = None,
    dtype: DType = named("T"),
    grid: _Grid = derived(_grid),
) -> Shape:
    tiles, paddings = grid
    whole = variable(c, resource, dtype) if resource else source.shape
    shape = Shape.of([dim + padding for dim, padding in zip(c.ranked(whole, "the tensor", len(tiles)), paddings)])
    for axis, count in enumerate(tiles):
        shape = equal_part(c, shape, axis, count)
    return shape


@defines("XlaConcatND")
def concat(c: InferenceContext, inputs: Inputs, grid: _Grid = derived(_grid)) -> Shape:
    tiles, paddings = grid
    tile = c.merge_all([each.ranked(len(tiles)) for each in inputs], "the tiles' shapes")
    for dim, count, padding in zip(tile, tiles, paddings):
        c.require(le(padding, dim * count), "a padding of {} is more than the {} elements there", padding, dim * count)
    return Shape.of([dim * count - padding for dim, count, padding in zip(tile, tiles, paddings)])


@defines("AssignVariableXlaConcatND")
def assign_concat(
    c: InferenceContext, resource: Input, dtype: DType = named("T"), whole: Shape = derived(concat)
) -> None:
    c.merge(variable(c, resource, dtype), whole, "the shapes of the variable and of its new value")


@defines("XlaSpmdFullToShardShape")
def full_to_shard(
    c: InferenceContext,
    source: Input,
    /,
    dim: int,
    sharding: Message = named("manual_sharding", check=decoded("OpSharding")),
) -> Shape:
    shape = source.shape
    if sharding.type == _TILED:
        for axis, count in zip(range(len(shape)), sharding.tile_assignment_dimensions):
            c.require(count > 0, "attr 'manual_sharding' has {} tiles on axis {}", count, axis, code=Code.INVALID_ATTR)
            if dim < 0 or dim == axis:
                shape = shape.replaced(axis, ceil_div(shape[axis], count))
    return shape


@defines("XlaSpmdShardToFullShape")
def shard_to_full(c: InferenceContext, full_shape: Shape) -> Shape:
    return full_shape
