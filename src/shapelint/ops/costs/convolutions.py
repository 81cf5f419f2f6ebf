"""Convolutions: each element of the result is a sum over one window, whether or not that lies on padding."""

from collections.abc import Sequence

from shapelint.ops.common.attrs import decoded_attr
from shapelint.ops.nn import convolution
from shapelint.registry.costs import cost_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, TensorType

Outputs = Sequence[TensorType]


def _window(c: InferenceContext, filter_shape: Shape) -> Shape:
    """The part of a filter that one output channel uses. A depthwise one sees a single input channel."""
    return filter_shape[:-2] if convolution.is_depthwise(c) else filter_shape[:-1]


@cost_fn(
    "Conv2D Conv3D DepthwiseConv2dNative _MklConv2D _MklNativeConv2D _MklConv3D _MklNativeConv3D",
    "_MklDepthwiseConv2dNative _MklNativeDepthwiseConv2dNative Conv QuantizedConv2D _MklQuantizedConv2D",
    "QuantizedConv2DPerChannel _MklQuantizedConv2DPerChannel QuantizedConv2DAndRelu _MklQuantizedConv2DAndRelu",
    "QuantizedConv2DAndRequantize _MklQuantizedConv2DAndRequantize QuantizedConv2DAndReluAndRequantize",
    "_MklQuantizedConv2DAndReluAndRequantize QuantizedConv2DWithBiasAndRequantize",
    "_MklQuantizedConv2DWithBiasAndRequantize QuantizedConv2DWithBiasSumAndRelu",
    "_MklQuantizedConv2DWithBiasSumAndRelu QuantizedConv2DWithBiasSumAndReluAndRequantize",
    "_MklQuantizedConv2DWithBiasSumAndReluAndRequantize QuantizedConv2DWithBiasSignedSumAndReluAndRequantize",
    "_MklQuantizedConv2DWithBiasSignedSumAndReluAndRequantize QuantizedConv2DWithBias",
    "_MklQuantizedConv2DWithBias QuantizedConv2DWithBiasAndRelu _MklQuantizedConv2DWithBiasAndRelu",
    "QuantizedConv2DWithBiasAndReluAndRequantize _MklQuantizedConv2DWithBiasAndReluAndRequantize",
    "QuantizedDepthwiseConv2DWithBias _MklQuantizedDepthwiseConv2DWithBias",
    "QuantizedDepthwiseConv2DWithBiasAndRelu _MklQuantizedDepthwiseConv2DWithBiasAndRelu",
    "QuantizedDepthwiseConv2DWithBiasAndReluAndRequantize",
    "_MklQuantizedDepthwiseConv2DWithBiasAndReluAndRequantize QuantizedDepthwiseConv2D",
    "_MklQuantizedDepthwiseConv2D",
)
@cost_fn(
    "_FusedConv2D _FusedDepthwiseConv2dNative _MklFusedConv2D _MklNativeFusedConv2D",
    "_MklFusedDepthwiseConv2dNative _MklNativeFusedDepthwiseConv2dNative _FusedConv3D _MklNativeFusedConv3D",
    "_MklConv2DWithBias _MklNativeConv2DWithBias __MklDummyConv2DWithBias _MklPadWithConv2D",
    "_MklPadWithFusedConv2D _MklNativePadWithConv2D _MklNativePadWithFusedConv2D __MklDummyPadWithConv2D",
    "__MklDummyPadWithFusedConv2D FusedPadConv2D FusedResizeAndPadConv2D FusedDepthwiseConv2dNative",
    "_FusedQuantizedConv2D _FusedQuantizedDepthwiseConv2D",
)
def forward(c: InferenceContext, outputs: Outputs) -> Shape:
    filter_shape = c.input("filter" if c.has_input("filter") else 1)
    if c.attr("filter_format", "HWIO") != "HWIO":  # the others begin with the output channels
        return outputs[0].shape + filter_shape[1:]
    return outputs[0].shape + _window(c, filter_shape)


@cost_fn(
    "Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput _MklConv2DBackpropInput",
    "_MklNativeConv2DBackpropInput _MklConv3DBackpropInputV2 _MklNativeConv3DBackpropInputV2",
    "_MklDepthwiseConv2dNativeBackpropInput _MklNativeDepthwiseConv2dNativeBackpropInput Conv2DBackpropInputV2",
    "Conv3DBackpropInput",
)
def input_gradient(c: InferenceContext, outputs: Outputs) -> Shape:
    """A gradient, and so a transposed convolution, has the products of its forward convolution."""
    return c.input("out_backprop") + _window(c, c.input("filter"))


@cost_fn(
    "Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter _MklConv2DBackpropFilter",
    "_MklNativeConv2DBackpropFilter _MklConv3DBackpropFilterV2 _MklNativeConv3DBackpropFilterV2",
    "_MklDepthwiseConv2dNativeBackpropFilter _MklNativeDepthwiseConv2dNativeBackpropFilter",
    "Conv2DBackpropFilterV2 Conv3DBackpropFilter _MklConv2DBackpropFilterWithBias",
    "_MklNativeConv2DBackpropFilterWithBias __MklDummyConv2DBackpropFilterWithBias",
)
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
