"""The convolution of uniformly quantized tensors, which takes its axes in any order and can dilate its input."""

from __future__ import annotations

from shapelint.ops.common.attrs import attr_choice, attr_factors, attr_sizes, decoded_attr
from shapelint.ops.common.padding import pair_sums
from shapelint.ops.common.sizes import dilated
from shapelint.ops.nn.general_convolution import Axes, convolved
from shapelint.ops.nn.window import Slide
from shapelint.ops.quantized.uniform import quantized_as
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape


def _axes(c: InferenceContext, rank: int) -> Axes:
    if not c.attr("dimension_numbers"):
        in_order = tuple(range(rank))
        return Axes(in_order, in_order, in_order)
    return Axes.of(c, decoded_attr(c, "dimension_numbers", "UniformQuantizedConvolutionDimensionNumbersAttr"), rank)


def _per_axis(c: InferenceContext, name: str, count: int) -> tuple[int, ...]:
    return attr_factors(c, name, count) if c.attr(name) else (1,) * count


def _paddings(c: InferenceContext, count: int) -> tuple[Dim | None, ...]:
    mode = attr_choice(c, "padding", ("SAME", "VALID", "EXPLICIT"))
    ends = attr_sizes(c, "explicit_padding", 2 * count if mode == "EXPLICIT" else 0)
    if mode == "EXPLICIT":
        return pair_sums(ends)
    return (None if mode == "SAME" else 0,) * count


@shape_fn("UniformQuantizedConvolution", "UniformQuantizedConvolutionHybrid")
def convolution(c: InferenceContext) -> Shape:
    rank = c.input("lhs", min_rank=2).rank or len(c.input("rhs", min_rank=2))
    lhs, rhs = quantized_as(c, c.input("lhs", rank), "lhs_"), quantized_as(c, c.input("rhs", rank), "rhs_")
    count = rank - 2

    def positions(space: list[Dim], window: list[Dim]) -> list[Dim]:
        strides, rates = _per_axis(c, "window_strides", count), _per_axis(c, "rhs_dilation", count)
        slides = map(Slide, strides, rates, _paddings(c, count))
        spread = map(dilated, space, _per_axis(c, "lhs_dilation", count))
        return [slide.positions(c, *sizes, must_fit=False) for slide, *sizes in zip(slides, spread, window)]

    result = convolved(c, lhs, rhs, _axes(c, rank), c.attr("feature_group_count"), positions)
    return quantized_as(c, result, "output_")
