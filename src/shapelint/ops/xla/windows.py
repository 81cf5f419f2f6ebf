"""Convolution and pooling in their most general form, with every parameter an input."""

from collections.abc import Callable, Sequence

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import decoded
from shapelint.ops.common.inputs import entries
from shapelint.ops.common.padding import pair_sums
from shapelint.ops.common.sizes import (
    at_least,
    dilated,
    exactly,
)
from shapelint.ops.nn.general_convolution import Axes, convolved
from shapelint.ops.xla.axes import with_element_per_axis
from shapelint.proto import Message
from shapelint.registry import (
    Results,
    checked,
    defines,
    derived,
    named,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    Dim,
    Shape,
    any_of,
    eq,
    maximum,
)


def _factors(c: InferenceContext, factors: Input | None, count: int) -> Sequence[Dim]:
    """Strides or dilations: a positive number for each axis, or none for all ones."""
    if factors is None or (given := factors.shape.size) == 0:
        return (1,) * count
    if not isinstance(given, int):
        return Shape.unknown(count)
    exactly(c, given, count, f"the number of elements of {factors}")
    return [at_least(c, factor, 1, f"each element of {factors}") for factor in entries(c, factors, count)]


def _dilated(c: InferenceContext, sizes: Sequence[Dim], rates: Input | None) -> list[Dim]:
    return list(map(dilated, sizes, _factors(c, rates, len(sizes))))


def _paddings(c: InferenceContext, padding: Input, count: int) -> Sequence[Dim]:
    """The sum of the two paddings of each axis, which may be negative. An input with no rows pads nothing."""
    rows, ends = padding.ranked(2)
    exactly(c, ends, 2, "the width of input 'padding'")
    message = "input 'padding' must have a row for each of {} axes, or none, but has {}"
    c.require(any_of(eq(rows, count), eq(rows, 0)), message, count, rows, code=Code.SHAPE_MISMATCH)
    if rows == 0:
        return (0,) * count
    return pair_sums(entries(c, padding, 2 * count))


_Positions = Callable[[Sequence[Dim], Sequence[Dim]], Shape]
"""From the sizes of the input and of the window, to how many positions the window takes along each axis."""


def _sliding(
    c: InferenceContext,
    padding: Input,
    window_strides: Input,
    space_rates: Input | None = named("lhs_dilation", "base_dilations", default=None),
    window_rates: Input | None = named("rhs_dilation", "window_dilations", default=None),
) -> _Positions:
    def positions(space: Sequence[Dim], window: Sequence[Dim]) -> Shape:
        sizes, spans = _dilated(c, space, space_rates), _dilated(c, window, window_rates)
        axes = zip(sizes, _paddings(c, padding, len(sizes)), spans, _factors(c, window_strides, len(sizes)))
        return Shape.of([maximum((size + added - span) // stride + 1, 0) for size, added, span, stride in axes])

    return positions


def _numbers(
    c: InferenceContext, dimension_numbers: Message = checked(decoded("ConvolutionDimensionNumbers"))
) -> Message:
    return dimension_numbers


def _convolution_cost(c: InferenceContext, results: Results, rhs: Input, numbers: Message = derived(_numbers)) -> Shape:
    return results[0].shape + rhs.shape.without(numbers.kernel_output_feature_dimension)


@defines("XlaConv XlaConvV2", cost=_convolution_cost)
def convolution(
    c: InferenceContext,
    lhs: Input,
    rhs: Input,
    feature_group_count: Input,
    batch_group_count: int = 1,
    numbers: Message = derived(_numbers),
    positions: _Positions = derived(_sliding),
) -> Shape:
    rank = len(numbers.input_spatial_dimensions) + 2
    images, kernel, groups = lhs.ranked(rank), rhs.ranked(rank), feature_group_count.scalar()
    return convolved(c, images, kernel, Axes.of(c, numbers, rank), groups, batch_group_count, positions)


def _pooled(
    c: InferenceContext,
    source: Input,
    /,
    init_value: Input,
    window_dimensions: Input,
    positions: _Positions = derived(_sliding),
) -> tuple[Shape, Shape]:
    """The shape of the first input, and of the positions that the window takes on it."""
    init_value.ranked(0)
    shape = with_element_per_axis(c, source.shape, window_dimensions)
    return shape, positions(shape, entries(c, window_dimensions, len(shape)))


@defines("XlaReduceWindow")
def reduce_window(c: InferenceContext, pooled: tuple[Shape, Shape] = derived(_pooled)) -> Shape:
    return pooled[1]


@defines("XlaSelectAndScatter")
def select_and_scatter(c: InferenceContext, source: Input, pooled: tuple[Shape, Shape] = derived(_pooled)) -> Shape:
    shape, positions = pooled
    c.merge(source.shape, positions, "the shapes of input 'source' and of the window's positions")
    return shape
