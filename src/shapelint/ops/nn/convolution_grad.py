"""The gradients of convolutions. That of the input also serves as the transposed convolution."""

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import check_sizes
from shapelint.ops.common.onednn import with_mkl_variants, with_workspace_outputs
from shapelint.ops.nn.convolution import convolve, is_depthwise, window_of
from shapelint.ops.nn.window import Window
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Shape, gt, simpler


def _window(c: InferenceContext) -> Window:
    return Window.of(c, 2, dilations=None) if is_depthwise(c) else window_of(c)


def _sizes(c: InferenceContext, name: str) -> Shape:
    c.input(name, 1)
    sizes = c.value(name) or ()
    if name != "input_sizes" or len(sizes) <= 2 or sizes[0] != -1:
        return c.shape_from(name)
    hint = "pass the batch size itself, such as tf.shape(x)[0]"
    c.warn("only oneDNN's kernel takes -1 as the batch size in '{}'", name, code=Code.INVALID_ARGUMENT, hint=hint)
    check_sizes(c, name, sizes[1:])
    return Shape(UNKNOWN, *sizes[1:])


def _operand(c: InferenceContext, window: Window, name: str) -> Shape:
    """The shape of the forward op's ``input`` or ``filter``, which comes either as the tensor or as its sizes."""
    if c.has_input(name):
        return c.input(name, window.rank + 2)
    return c.ranked(_sizes(c, f"{name}_sizes"), f"the shape in '{name}_sizes'", window.rank + 2)


def _check_backprop(c: InferenceContext, window: Window, images: Shape, filter_shape: Shape) -> Shape:
    """Check that ``out_backprop`` has the shape of the forward result, and give it."""
    if is_depthwise(c) and any(rate != 1 for rate in c.attr("dilations")):
        # XLA dilates the filter and the other kernels don't, so either size may be right.
        filter_shape = Shape(UNKNOWN, UNKNOWN) + filter_shape[2:]
    forward = convolve(c, window, images, filter_shape, must_fit=False)
    return c.merge(window.input(c, "out_backprop"), forward, "the shapes of 'out_backprop' and of the forward result")


@shape_fn(
    *with_mkl_variants("Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"),
    "Conv2DBackpropInputV2",
    "Conv3DBackpropInput",
)
def input_grad(c: InferenceContext) -> list[Shape]:
    window = _window(c)
    filter_shape = _operand(c, window, "filter")
    if c.op.name.endswith("Conv2DBackpropInput") and c.input("input_sizes") == (2,):
        images = window.layout.images(UNKNOWN, c.shape_from("input_sizes"), filter_shape[-2])
    else:
        images = _operand(c, window, "input")
    backprop = _check_backprop(c, window, images, filter_shape)
    if is_depthwise(c):
        axis = window.layout.channel_axis
        images = images.replaced(axis, simpler(images[axis], filter_shape[-2]))
    return with_workspace_outputs(c, images.replaced(0, backprop[0]))


@shape_fn(
    *with_mkl_variants("Conv2DBackpropFilter", "Conv3DBackpropFilterV2", "DepthwiseConv2dNativeBackpropFilter"),
    "Conv2DBackpropFilterV2",
    "Conv3DBackpropFilter",
    "_MklConv2DBackpropFilterWithBias",
    "_MklNativeConv2DBackpropFilterWithBias",
    "__MklDummyConv2DBackpropFilterWithBias",
)
def filter_grad(c: InferenceContext) -> list[Shape]:
    window = _window(c)
    images, filter_shape = _operand(c, window, "input"), _operand(c, window, "filter")
    channels = window.layout.channels(_check_backprop(c, window, images, filter_shape))
    if is_depthwise(c):
        inputs, multiplier = simpler(filter_shape[-2], window.layout.channels(images)), filter_shape[-1]
        if gt(inputs, 0) is True:
            multiplier = simpler(multiplier, channels // inputs)
        return with_workspace_outputs(c, Shape(*filter_shape[:-2], inputs, multiplier))
    bias = [Shape(channels)] if c.op.name.endswith("WithBias") else []
    return with_workspace_outputs(c, filter_shape.replaced(-1, channels), *bias)
