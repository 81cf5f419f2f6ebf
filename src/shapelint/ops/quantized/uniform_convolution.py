"""The convolution of uniformly quantized tensors, which takes its axes in any order and can dilate its input."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.ops.common.attrs import check_factors, check_margins, decoded, one_of
from shapelint.ops.common.padding import pair_sums
from shapelint.ops.common.sizes import dilated
from shapelint.ops.nn.general_convolution import Axes, convolved
from shapelint.ops.nn.window import Slide
from shapelint.ops.quantized.uniform import Quantization, quantization
from shapelint.proto import Message
from shapelint.registry import Results, checked, defines, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import Dim, Shape


def _rank(c: InferenceContext, lhs: Input, rhs: Input) -> int:
    return lhs.ranked(min_rank=2).rank or len(rhs.ranked(min_rank=2))


def _axes(
    c: InferenceContext,
    dimension_numbers: str,
    numbers: Message = named("dimension_numbers", check=decoded("UniformQuantizedConvolutionDimensionNumbersAttr")),
    rank: int = derived(_rank),
) -> Axes:
    in_order = tuple(range(rank))
    return Axes.of(c, numbers, rank) if dimension_numbers else Axes(in_order, in_order, in_order)


class _Convolution(NamedTuple):
    """What a node's attrs say."""

    axes: Axes
    feature_groups: int
    batch_groups: int
    slides: list[Slide]
    input_dilations: tuple[int, ...]

    def result(self, c: InferenceContext, lhs: Shape, rhs: Shape) -> Shape:
        def positions(space: list[Dim], window: list[Dim]) -> list[Dim]:
            axes = zip(self.slides, map(dilated, space, self.input_dilations), window)
            return [slide.positions(c, size, extent, must_fit=False) for slide, size, extent in axes]

        return convolved(c, lhs, rhs, self.axes, self.feature_groups, self.batch_groups, positions)


def _convolution(
    c: InferenceContext,
    window_strides: tuple[int, ...],
    lhs_dilation: tuple[int, ...],
    rhs_dilation: tuple[int, ...],
    explicit_padding: tuple[int, ...],
    feature_group_count: int,
    batch_group_count: int,
    padding: str = checked(one_of("SAME", "VALID", "EXPLICIT")),
    axes: Axes = derived(_axes),
) -> _Convolution:
    count = len(axes.input) - 2

    def per_axis(name: str, numbers: tuple[int, ...]) -> tuple[int, ...]:
        return check_factors(c, name, numbers, count) if numbers else (1,) * count

    strides, rates = per_axis("window_strides", window_strides), per_axis("rhs_dilation", rhs_dilation)
    ends = check_margins(c, "explicit_padding", explicit_padding, 2 * count if padding == "EXPLICIT" else 0)
    paddings = pair_sums(ends) if padding == "EXPLICIT" else (None if padding == "SAME" else 0,) * count
    slides = list(map(Slide, strides, rates, paddings))
    return _Convolution(axes, feature_group_count, batch_group_count, slides, per_axis("lhs_dilation", lhs_dilation))


def _cost(c: InferenceContext, results: Results, rhs: Input, axes: Axes = derived(_axes)) -> Shape:
    return results[0].shape + rhs.shape.without(axes.kernel[0])


@defines("UniformQuantizedConvolution", cost=_cost)
def convolution(
    c: InferenceContext,
    lhs: Input,
    rhs: Input,
    rank: int = derived(_rank),
    attrs: _Convolution = derived(_convolution),
    left: Quantization = quantization("lhs_"),
    right: Quantization = quantization("rhs_"),
    output: Quantization = quantization("output_"),
) -> Shape:
    return output.fit(c, attrs.result(c, left.fit(c, lhs.ranked(rank)), right.fit(c, rhs.ranked(rank))))


@defines("UniformQuantizedConvolutionHybrid", cost=_cost)
def hybrid_convolution(
    c: InferenceContext,
    lhs: Input,
    rhs: Input,
    rank: int = derived(_rank),
    attrs: _Convolution = derived(_convolution),
    right: Quantization = quantization("rhs_"),
) -> Shape:
    """Only the weights are quantized."""
    return attrs.result(c, lhs.ranked(rank), right.fit(c, rhs.ranked(rank)))
