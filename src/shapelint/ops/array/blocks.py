"""Ops that move spatial blocks into the batch or the depth axis, and back."""

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.ops.array.moved import in_any_order, in_part, with_padding
from shapelint.ops.common.coverage import INDICES, PLAIN
from shapelint.ops.common.inputs import check_fixed_shape, check_positive, entries
from shapelint.ops.common.kernel_limits import MOVABLE
from shapelint.ops.common.padding import margins
from shapelint.registry import (
    Proof,
    Results,
    any_value,
    defines,
    derived,
    named,
)
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    MAX_RANK,
    Dim,
    Shape,
    Undetermined,
    eq,
    ge,
    product,
)

_MAX_BLOCK_RANK = 4
_Blocked = tuple[Shape, Sequence[Dim]]
"""The input's shape, and the size of a block along each of the axes that follow the batch."""


def _divided(c: InferenceContext, size: Dim, divisor: Dim, what: str) -> Dim:
    whole = eq(size % divisor, 0)
    c.require(whole, "{} is {}, which is not a multiple of {}", what, size, divisor, code=Code.SHAPE_MISMATCH)
    return size // divisor


# For batch


def _blocked(
    c: InferenceContext,
    source: Input,
    /,
    ends: Input = named("paddings", "crops"),
    block_shape: Input | None = None,
    block_size: int = 0,
) -> _Blocked:
    if block_shape is None:
        return source.ranked(4), [block_size] * 2
    check_fixed_shape(c, block_shape)
    count = c.same(block_shape.ranked(1)[0], ends.ranked(2)[0], f"the lengths of 'block_shape' and '{ends.name}'")
    if not isinstance(count, int) or count > MAX_RANK:
        raise Undetermined("the number of spatial axes is unknown")
    blocks = entries(c, block_shape, count)
    check_positive(c, block_shape, blocks)
    return source.ranked(min_rank=count + 1), blocks


def _prove_blocks(c: InferenceContext, results: Results, block_shape: Input | None = None) -> None:
    if block_shape and (blocks := block_shape.constants()):
        message = "the kernel may not take blocks of more than {} axes"
        c.prove(len(blocks) <= _MAX_BLOCK_RANK, message, _MAX_BLOCK_RANK, concern=Concern.SIZES)


_FOR_BATCH = Proof(
    data="input",
    covers={
        "T": PLAIN,
        "block_size": any_value,
        **dict.fromkeys(("Tblock_shape", "Tpaddings", "Tcrops", "Tidx"), INDICES),
    },
    check=_prove_blocks,
)


@defines("SpaceToBatch SpaceToBatchND", ranges=with_padding, proof=_FOR_BATCH)
def space_to_batch(c: InferenceContext, paddings: Input, blocked: _Blocked = derived(_blocked)) -> Shape:
    shape, blocks = blocked
    space = [
        _divided(c, before + shape[axis] + after, block, f"the padded size of axis {axis}")
        for axis, (block, (before, after)) in enumerate(zip(blocks, margins(c, paddings, len(blocks))), 1)
    ]
    return Shape(shape[0] * product(blocks), *space) + shape[len(blocks) + 1 :]


@defines("BatchToSpace BatchToSpaceND", ranges=in_part, proof=_FOR_BATCH)
def batch_to_space(c: InferenceContext, crops: Input, blocked: _Blocked = derived(_blocked)) -> Shape:
    shape, blocks = blocked
    dims = [_divided(c, shape[0], product(blocks), "the batch size")]
    for axis, (block, (before, after)) in enumerate(zip(blocks, margins(c, crops, len(blocks))), 1):
        size, cropped = shape[axis] * block, before + after
        c.require(cropped == 0 or ge(size, cropped), "cannot crop {} from axis {}, of size {}", cropped, axis, size)
        dims.append(size - cropped)
    return Shape.of(dims) + shape[len(dims) :]


# For depth

_FOR_DEPTH = Proof(data="input", covers={"T": MOVABLE, "block_size": any_value})
"""The CPU has kernels only for the default layout."""


def _image_dims(c: InferenceContext, images: Input, data_format: str) -> list[Dim]:
    """In the vectorised layout the depth is spread over two axes, of which the outer one changes."""
    dims = list(images.ranked(5 if data_format == "NCHW_VECT_C" else 4))
    dims[4:] = [c.same(lanes, 4, "the last size and the width of a vector") for lanes in dims[4:]]
    return dims


@defines("SpaceToDepth", ranges=in_any_order, proof=_FOR_DEPTH)
def space_to_depth(c: InferenceContext, images: Input, /, data_format: str, block_size: int) -> Shape:
    dims = _image_dims(c, images, data_format)
    depth, height, width = map(data_format.index, "CHW")
    dims[depth] *= block_size * block_size
    dims[height] = _divided(c, dims[height], block_size, "the height")
    dims[width] = _divided(c, dims[width], block_size, "the width")
    return Shape.of(dims)


@defines("DepthToSpace", ranges=in_any_order, proof=_FOR_DEPTH)
def depth_to_space(c: InferenceContext, images: Input, /, data_format: str, block_size: int) -> Shape:
    dims = _image_dims(c, images, data_format)
    depth, height, width = map(data_format.index, "CHW")
    dims[depth] = _divided(c, dims[depth], block_size * block_size, "the depth")
    dims[height] *= block_size
    dims[width] *= block_size
    return Shape.of(dims)
