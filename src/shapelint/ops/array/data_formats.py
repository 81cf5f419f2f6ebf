"""Ops that translate axes and per-axis vectors from one data format to another."""

from shapelint.diagnostics import Code
from shapelint.ops.array.moved import in_any_order
from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.elements import picked_along
from shapelint.registry import (
    Output,
    Proof,
    Results,
    any_value,
    defines,
    derived,
    named,
)
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, any_of, eq, valued

_ATTRS: dict[str, Coverage] = {"T": INDICES, "src_format": any_value, "dst_format": any_value}


def _formats(
    c: InferenceContext, source: str = named("src_format"), target: str = named("dst_format")
) -> tuple[str, str]:
    if len(source) not in (4, 5) or len(set(source)) != len(source) or sorted(source) != sorted(target):
        message = "the formats '{}' and '{}' must order the same 4 or 5 distinct letters"
        c.fail(message, source, target, code=Code.INVALID_ATTR)
    return source, target


@defines("DataFormatDimMap", proof=Proof(data="x", covers=_ATTRS))
def map_axes(c: InferenceContext, x: Input, formats: tuple[str, str] = derived(_formats)) -> Output:
    source, target = formats
    moved = {axis: target.index(source[axis]) for axis in range(-len(source), len(source))}
    axes = x.type.value
    return valued(x.shape, axes and [moved.get(axis, UNKNOWN) for axis in axes])


def _prove_spatial_letters(c: InferenceContext, results: Results, src_format: str) -> None:
    """The kernel finds the spatial axes by their letters."""
    is_usual = set(src_format) in (set("NHWC"), set("NDHWC"))
    c.prove(is_usual, "the kernel may not know the axes of format '{}'", src_format, concern=Concern.ATTR)


@defines(
    "DataFormatVecPermute", ranges=in_any_order, proof=Proof(data="x", covers=_ATTRS, check=_prove_spatial_letters)
)
def permute_entries(c: InferenceContext, x: Input, formats: tuple[str, str] = derived(_formats)) -> Output:
    """There is an entry, or a pair of them, for each axis or for each spatial axis alone."""
    source, target = formats
    shape = x.ranked(min_rank=1, max_rank=2)
    spatial = len(source) - 2
    message = "input 'x' must have {} or {} entries, but has shape {}"
    c.require(any_of(eq(shape[0], len(source)), eq(shape[0], spatial)), message, spatial, len(source), shape)
    if shape.rank == 2:
        shape = shape.replaced(1, c.same(shape[1], 2, "the width of input 'x' and that of a pair"))
    if shape[0] == spatial:
        letters = "HW" if spatial == 2 else "DHW"
        source, target = ("".join(letter for letter in layout if letter in letters) for layout in (source, target))
    return picked_along(x.type, 0, map(source.index, target), shape) if shape[0] == len(source) else shape
