"""The geometry of a window that slides over a tensor, and convolutions."""

from collections.abc import Sequence
from itertools import chain

from shapelint.ops.common.sizes import dilated
from shapelint.ops.floats.reductions import LAYER
from shapelint.ops.nn.general_convolution import Axes, convolved
from shapelint.ops.stablehlo.operands import Numbers, check_axes, numbers
from shapelint.ops.stablehlo.signatures import declare, define_op
from shapelint.registry import Results, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import Dim, Shape, all_of, ge, maximum


def positions(
    c: InferenceContext, sizes: Sequence[Dim], window: Sequence[Dim], strides: Numbers, padding: Numbers,
    base_dilations: Numbers, window_dilations: Numbers,
) -> list[Dim]:  # fmt: skip
    """The places that a window takes along each axis. One that is larger than its input takes none."""
    rank = len(sizes)
    factors = [
        numbers(c, each or (1,) * rank, rank, "strides and dilations")
        for each in (strides, base_dilations, window_dilations)
    ]
    c.require(all_of(*(ge(factor, 1) for factor in chain(*factors))), "a stride or a dilation is not positive")
    ends = numbers(c, padding or (0, 0) * rank, 2 * rank, "paddings")
    counts = []
    for size, span, stride, spacing, dilation, before, after in zip(sizes, window, *factors, ends[::2], ends[1::2]):
        padded = before + (size if spacing == 1 else dilated(size, spacing)) + after
        c.assume(ge(padded, 0), "a negative padding may cut off more than there is")
        counts.append(maximum((padded - (span - 1) * dilation - 1) // stride + 1, 0))
    return counts


def _axes(
    c: InferenceContext,
    lhs: Input,
    input_batch_dimension: int,
    input_feature_dimension: int,
    input_spatial_dimensions: tuple[int, ...],
    kernel_output_feature_dimension: int,
    kernel_input_feature_dimension: int,
    kernel_spatial_dimensions: tuple[int, ...],
    output_batch_dimension: int,
    output_feature_dimension: int,
    output_spatial_dimensions: tuple[int, ...],
) -> Axes:
    axes = Axes(
        (input_batch_dimension, input_feature_dimension, *input_spatial_dimensions),
        (kernel_output_feature_dimension, kernel_input_feature_dimension, *kernel_spatial_dimensions),
        (output_batch_dimension, output_feature_dimension, *output_spatial_dimensions),
    )
    for order in axes:
        check_axes(c, order, len(lhs.ranked(len(order))))
    return axes


def convolution(
    c: InferenceContext,
    lhs: Input,
    rhs: Input,
    window_strides: Numbers,
    padding: Numbers,
    lhs_dilation: Numbers,
    rhs_dilation: Numbers,
    feature_group_count: int,
    batch_group_count: int,
    axes: Axes = derived(_axes),
) -> Shape:
    def spatial(sizes: list[Dim], window: list[Dim]) -> list[Dim]:
        c.assume(all_of(*(ge(size, 1) for size in window)), "the kernel may be empty")
        return positions(c, sizes, window, window_strides, padding, lhs_dilation, rhs_dilation)

    return convolved(c, lhs.shape, rhs.ranked(len(lhs.shape)), axes, feature_group_count, batch_group_count, spatial)


def _convolution_cost(c: InferenceContext, results: Results, rhs: Input, kernel_output_feature_dimension: int) -> Shape:
    return results[0].shape + rhs.shape.without(kernel_output_feature_dimension)


_CONVOLUTION = """
    window_strides: list(int); lhs_dilation: list(int); rhs_dilation: list(int);
    feature_group_count: int; batch_group_count: int;
    input_batch_dimension: int; input_feature_dimension: int; input_spatial_dimensions: list(int);
    kernel_output_feature_dimension: int; kernel_input_feature_dimension: int; kernel_spatial_dimensions: list(int);
    output_batch_dimension: int; output_feature_dimension: int; output_spatial_dimensions: list(int)
"""
define_op(
    declare("convolution", "lhs rhs", f"{_CONVOLUTION}; padding: list(int)"),
    convolution,
    cost=_convolution_cost,
    floats=LAYER,
)
define_op(declare("dynamic_conv", "lhs rhs padding", _CONVOLUTION), convolution, cost=_convolution_cost, floats=LAYER)
