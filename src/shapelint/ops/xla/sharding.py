"""Cutting a tensor into a grid of tiles, and putting it together again."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_sizes, decoded_attr
from shapelint.ops.common.handles import variable
from shapelint.ops.common.sizes import equal_part
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, ceil_div, le, product

_TILED = 3


def _grid(c: InferenceContext, name: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The number of tiles along each axis, and the padding at its end."""
    tiles = c.attr(name)
    if min(tiles, default=1) <= 0 or product(tiles) != c.attr("N"):
        c.fail("attr '{}' is {}, which is no grid of {} tiles", name, list(tiles), c.attr("N"), code=Code.INVALID_ATTR)
    paddings = attr_sizes(c, "paddings", len(tiles)) if c.attr("paddings") else (0,) * len(tiles)
    return tiles, paddings


@shape_fn("XlaSplitND", "ReadVariableXlaSplitND")
def split(c: InferenceContext) -> Shape:
    tiles, paddings = _grid(c, "num_splits")
    whole = variable(c, "resource", c.attr("T")) if c.has_input("resource") else c.input("input")
    shape = Shape.of([dim + padding for dim, padding in zip(c.ranked(whole, "the tensor", len(tiles)), paddings)])
    for axis, count in enumerate(tiles):
        shape = equal_part(c, shape, axis, count)
    return shape


@shape_fn("XlaConcatND")
def concat(c: InferenceContext) -> Shape:
    tiles, paddings = _grid(c, "num_concats")
    tile = c.merge_all(c.inputs("inputs", len(tiles)), "the tiles' shapes")
    for dim, count, padding in zip(tile, tiles, paddings):
        c.require(le(padding, dim * count), "a padding of {} is more than the {} elements there", padding, dim * count)
    return Shape.of([dim * count - padding for dim, count, padding in zip(tile, tiles, paddings)])


@shape_fn("AssignVariableXlaConcatND")
def assign_concat(c: InferenceContext) -> None:
    c.merge(variable(c, "resource", c.attr("T")), concat(c), "the shapes of the variable and of its new value")


@shape_fn("XlaSpmdFullToShardShape")
def full_to_shard(c: InferenceContext) -> Shape:
    shape, sharding = c.input("input"), decoded_attr(c, "manual_sharding", "OpSharding")
    if sharding.type == _TILED:
        for axis, count in zip(range(len(shape)), sharding.tile_assignment_dimensions):
            c.require(count > 0, "attr 'manual_sharding' has {} tiles on axis {}", count, axis, code=Code.INVALID_ATTR)
            if c.attr("dim") < 0 or c.attr("dim") == axis:
                shape = shape.replaced(axis, ceil_div(shape[axis], count))
    return shape


@shape_fn("XlaSpmdShardToFullShape")
def shard_to_full(c: InferenceContext) -> Shape:
    declared: Shape = c.attr("full_shape")
    return declared
