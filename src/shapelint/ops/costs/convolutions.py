"""Convolutions: each element of the result is a sum over one window, whether or not that lies on padding."""

from collections.abc import Sequence

from shapelint.ops.common.attrs import decoded_attr
from shapelint.ops.costs.families import ops_of
from shapelint.ops.nn import convolution, convolution_grad, fused
from shapelint.ops.quantized import layers
from shapelint.registry.costs import cost_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, TensorType

Outputs = Sequence[TensorType]


def _window(c: InferenceContext, filter_shape: Shape) -> Shape:
    """The part of a filter that one output channel uses. A depthwise one sees a single input channel."""
    return filter_shape[:-2] if convolution.is_depthwise(c) else filter_shape[:-1]


@cost_fn(*ops_of(convolution.plain_convolution, convolution.general_convolution, layers.quantized_convolution))
@cost_fn(
    *ops_of(fused.fused_convolution, fused.padded_convolution, fused.resized_convolution, layers.fused_convolution)
)
def forward(c: InferenceContext, outputs: Outputs) -> Shape:
    filter_shape = c.input("filter" if c.has_input("filter") else 1)
    if c.attr("filter_format", "HWIO") != "HWIO":  # the others begin with the output channels
        return outputs[0].shape + filter_shape[1:]
    return outputs[0].shape + _window(c, filter_shape)


@cost_fn(*ops_of(convolution_grad.input_grad))
def input_gradient(c: InferenceContext, outputs: Outputs) -> Shape:
    """A gradient, and so a transposed convolution, has the products of its forward convolution."""
    return c.input("out_backprop") + _window(c, c.input("filter"))


@cost_fn(*ops_of(convolution_grad.filter_grad))
def filter_gradient(c: InferenceContext, outputs: Outputs) -> Shape:
    return c.input("out_backprop") + _window(c, outputs[0].shape)


@cost_fn("XlaConv XlaConvV2")
def general(c: InferenceContext, outputs: Outputs) -> Shape:
    numbers = decoded_attr(c, "dimension_numbers", "ConvolutionDimensionNumbers")
    return outputs[0].shape + c.input("rhs").without(numbers.kernel_output_feature_dimension)


@cost_fn("UniformQuantizedConvolution UniformQuantizedConvolutionHybrid")
def uniformly_quantized(c: InferenceContext, outputs: Outputs) -> Shape:
    numbers = decoded_attr(c, "dimension_numbers", "UniformQuantizedConvolutionDimensionNumbersAttr")
    return outputs[0].shape + c.input("rhs").without(numbers.kernel_output_feature_dimension)
