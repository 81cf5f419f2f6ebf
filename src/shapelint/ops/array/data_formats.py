"""Ops that translate axes and per-axis vectors from one data format to another."""

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import picked_along
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, any_of, eq, valued


def _formats(c: InferenceContext) -> tuple[str, str]:
    source, target = c.attr("src_format"), c.attr("dst_format")
    if len(source) not in (4, 5) or len(set(source)) != len(source) or sorted(source) != sorted(target):
        message = "the formats '{}' and '{}' must order the same 4 or 5 distinct letters"
        c.fail(message, source, target, code=Code.INVALID_ATTR)
    return source, target


@shape_fn("DataFormatDimMap")
def map_axes(c: InferenceContext) -> Output:
    source, target = _formats(c)
    moved = {axis: target.index(source[axis]) for axis in range(-len(source), len(source))}
    axes = c.tensor("x").value
    return valued(c.input("x"), axes and [moved.get(axis, UNKNOWN) for axis in axes])


@shape_fn("DataFormatVecPermute")
def permute_entries(c: InferenceContext) -> Output:
    """There is an entry, or a pair of them, for each axis or for each spatial axis alone."""
    source, target = _formats(c)
    shape = c.input("x", min_rank=1, max_rank=2)
    spatial = len(source) - 2
    message = "input 'x' must have {} or {} entries, but has shape {}"
    c.require(any_of(eq(shape[0], len(source)), eq(shape[0], spatial)), message, spatial, len(source), shape)
    if shape.rank == 2:
        shape = shape.replaced(1, c.same(shape[1], 2, "the width of input 'x' and that of a pair"))
    if shape[0] == spatial:
        letters = "HW" if spatial == 2 else "DHW"
        source, target = ("".join(letter for letter in layout if letter in letters) for layout in (source, target))
    return picked_along(c.tensor("x"), 0, map(source.index, target), shape) if shape[0] == len(source) else shape
