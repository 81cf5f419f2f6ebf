"""Convolution and pooling in their most general form, with every parameter an input."""

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import decoded_attr
from shapelint.ops.common.inputs import entries
from shapelint.ops.common.padding import pair_sums
from shapelint.ops.common.sizes import at_least, dilated, exactly
from shapelint.ops.nn.general_convolution import Axes, convolved
from shapelint.ops.xla.axes import with_element_per_axis
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, any_of, eq, maximum


def _factors(c: InferenceContext, name: str, count: int) -> Sequence[Dim]:
    """Strides or dilations: a positive number for each axis, or none for all ones."""
    if not c.has_input(name) or c.input(name).size == 0:
        return (1,) * count
    given = c.input(name).size
    if not isinstance(given, int):
        return Shape.unknown(count)
    exactly(c, given, count, f"the number of elements of input '{name}'")
    return [at_least(c, factor, 1, f"each element of input '{name}'") for factor in entries(c, name, count)]


def _dilated(c: InferenceContext, sizes: Sequence[Dim], name: str) -> list[Dim]:
    return list(map(dilated, sizes, _factors(c, name, len(sizes))))


def _paddings(c: InferenceContext, count: int) -> Sequence[Dim]:
    """The sum of the two paddings of each axis, which may be negative. An input with no rows pads nothing."""
    rows, ends = c.input("padding", 2)
    exactly(c, ends, 2, "the width of input 'padding'")
    message = "input 'padding' must have a row for each of {} axes, or none, but has {}"
    c.require(any_of(eq(rows, count), eq(rows, 0)), message, count, rows, code=Code.SHAPE_MISMATCH)
    if rows == 0:
        return (0,) * count
    return pair_sums(entries(c, "padding", 2 * count))


def _positions(c: InferenceContext, space: Sequence[Dim], window: Sequence[Dim]) -> Shape:
    """How many positions the window takes along each axis. It has none where it does not fit."""
    count = len(space)
    axes = zip(space, _paddings(c, count), window, _factors(c, "window_strides", count))
    return Shape.of([maximum((size + padding - span) // stride + 1, 0) for size, padding, span, stride in axes])


@shape_fn("XlaConv", "XlaConvV2")
def convolution(c: InferenceContext) -> Shape:
    numbers = decoded_attr(c, "dimension_numbers", "ConvolutionDimensionNumbers")
    rank = len(numbers.input_spatial_dimensions) + 2

    def positions(space: list[Dim], window: list[Dim]) -> Shape:
        return _positions(c, _dilated(c, space, "lhs_dilation"), _dilated(c, window, "rhs_dilation"))

    lhs, rhs, groups = c.input("lhs", rank), c.input("rhs", rank), c.scalar("feature_group_count")
    return convolved(c, lhs, rhs, Axes.of(c, numbers, rank), groups, positions)


def _pooled(c: InferenceContext) -> tuple[Shape, Shape]:
    """The shape of the first input, and of the positions that the window takes on it."""
    c.scalars("init_value")
    shape = with_element_per_axis(c, c.input(0), "window_dimensions")
    window = _dilated(c, entries(c, "window_dimensions", len(shape)), "window_dilations")
    return shape, _positions(c, _dilated(c, shape, "base_dilations"), window)


@shape_fn("XlaReduceWindow")
def reduce_window(c: InferenceContext) -> Shape:
    return _pooled(c)[1]


@shape_fn("XlaSelectAndScatter")
def select_and_scatter(c: InferenceContext) -> Shape:
    shape, positions = _pooled(c)
    c.merge(c.input("source"), positions, "the shapes of input 'source' and of the window's positions")
    return shape
