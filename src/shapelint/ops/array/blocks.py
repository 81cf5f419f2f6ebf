"""Ops that trade blocks of space for batch or for depth."""

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import check_fixed_shape, check_positive, entries
from shapelint.ops.common.padding import margins
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAX_RANK, Dim, Shape, Undetermined, eq, ge, product


def _divided(c: InferenceContext, size: Dim, divisor: Dim, what: str) -> Dim:
    whole = eq(size % divisor, 0)
    c.require(whole, "{} is {}, which is not a multiple of {}", what, size, divisor, code=Code.SHAPE_MISMATCH)
    return size // divisor


def _blocked(c: InferenceContext) -> tuple[Shape, Sequence[Dim]]:
    """The input's shape, and the size of a block along each of the axes that follow the batch."""
    if not c.has_input("block_shape"):
        return c.input("input", 4), [c.attr("block_size")] * 2
    check_fixed_shape(c, "block_shape")
    count = c.same(c.input("block_shape", 1)[0], c.input(2, 2)[0], f"the lengths of 'block_shape' and '{c.label(2)}'")
    if not isinstance(count, int) or count > MAX_RANK:
        raise Undetermined("the number of spatial axes is unknown")
    blocks = entries(c, "block_shape", count)
    check_positive(c, "block_shape", blocks)
    return c.input("input", min_rank=count + 1), blocks


@shape_fn("SpaceToBatch", "SpaceToBatchND")
def space_to_batch(c: InferenceContext) -> Shape:
    shape, blocks = _blocked(c)
    space = [
        _divided(c, before + shape[axis] + after, block, f"the padded size of axis {axis}")
        for axis, (block, (before, after)) in enumerate(zip(blocks, margins(c, "paddings", len(blocks))), 1)
    ]
    return Shape(shape[0] * product(blocks), *space) + shape[len(blocks) + 1 :]


@shape_fn("BatchToSpace", "BatchToSpaceND")
def batch_to_space(c: InferenceContext) -> Shape:
    shape, blocks = _blocked(c)
    dims = [_divided(c, shape[0], product(blocks), "the batch size")]
    for axis, (block, (before, after)) in enumerate(zip(blocks, margins(c, "crops", len(blocks))), 1):
        size, cropped = shape[axis] * block, before + after
        c.require(cropped == 0 or ge(size, cropped), "cannot crop {} from axis {}, of size {}", cropped, axis, size)
        dims.append(size - cropped)
    return Shape.of(dims) + shape[len(dims) :]


@shape_fn("SpaceToDepth", "DepthToSpace")
def trade_depth(c: InferenceContext) -> Shape:
    """In the vectorised layout the depth is spread over two axes, of which the outer one changes."""
    layout, block = c.attr("data_format"), c.attr("block_size")
    dims = list(c.input("input", 5 if layout == "NCHW_VECT_C" else 4))
    dims[4:] = [c.same(lanes, 4, "the last size and the width of a vector") for lanes in dims[4:]]
    depth, space = layout.index("C"), {"the height": layout.index("H"), "the width": layout.index("W")}
    if c.op.name == "SpaceToDepth":
        dims[depth] *= block * block
        for what, axis in space.items():
            dims[axis] = _divided(c, dims[axis], block, what)
    else:
        dims[depth] = _divided(c, dims[depth], block * block, "the depth")
        for axis in space.values():
            dims[axis] *= block
    return Shape.of(dims)
