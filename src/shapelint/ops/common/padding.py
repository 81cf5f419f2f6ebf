"""Paddings: a matrix with the sizes to add before and after each axis."""

from collections.abc import Sequence

from shapelint.ops.common.inputs import check_sizes, entries
from shapelint.rules import InferenceContext, Input
from shapelint.types import Dim, Shape, le


def margins(c: InferenceContext, operand: Input, count: int) -> list[tuple[Dim, Dim]]:
    """The sizes before and after each of ``count`` axes, from a matrix with a row for each."""
    c.merge(operand.ranked(2), Shape(count, 2), f"the shape of {operand} and the one that it needs")
    sizes = entries(c, operand, 2 * count)
    check_sizes(c, operand, sizes)
    return list(zip(sizes[::2], sizes[1::2]))


def check_mirror(c: InferenceContext, shape: Shape, paddings: list[tuple[Dim, Dim]], mode: str) -> None:
    """A reflection leaves out the border element, so it has one less to draw on."""
    for axis, (dim, ends) in enumerate(zip(shape, paddings)):
        for size in ends:
            message = "the input is too small: axis {} of {} is too short to mirror {} elements in mode {}"
            c.require(le(size, dim - (mode == "REFLECT")), message, axis, shape, size, mode)


def padded(shape: Shape, paddings: list[tuple[Dim, Dim]]) -> Shape:
    return Shape.of([before + dim + after for dim, (before, after) in zip(shape, paddings)])


def pair_sums(ends: Sequence[Dim]) -> tuple[Dim, ...]:
    """What each axis gains from paddings that are listed as before, after, before, after and so on."""
    return tuple([before + after for before, after in zip(ends[::2], ends[1::2])])
