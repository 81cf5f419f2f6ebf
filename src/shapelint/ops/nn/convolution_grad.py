"""The gradients of convolutions. That of the input also serves as the transposed convolution."""

from functools import partial

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.inputs import check_sizes
from shapelint.ops.common.onednn import define_with_onednn, onednn_forms, with_workspace_outputs
from shapelint.ops.floats import moves
from shapelint.ops.nn.convolution import (
    CONVOLUTION_ATTRS,
    assume_groups_suit,
    convolve,
    is_depthwise,
    prove_undilated,
    receptive_field,
)
from shapelint.ops.nn.layout import Layout, layout_of
from shapelint.ops.nn.window import Geometry, Padding, Window, assume_nothing_empty, padding_of, spatial_rank
from shapelint.registry import Proof, Results, define, derived, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, Shape, gt, simpler


def _window(
    c: InferenceContext,
    strides: tuple[int, ...],
    dilations: tuple[int, ...],
    layout: Layout = derived(layout_of),
    padding: Padding = derived(padding_of),
) -> Window:
    return Window.of(c, spatial_rank(c), layout, padding, strides, () if is_depthwise(c) else dilations)


# The forward op's input and filter each come either as the tensor or as its sizes.


def _with_rank(c: InferenceContext, sizes: Input, shape: Shape) -> Shape:
    return c.ranked(shape, f"the shape in '{sizes.name}'", spatial_rank(c) + 2)


def _filter(
    c: InferenceContext, weights: Input | None = named("filter", default=None), filter_sizes: Input | None = None
) -> Shape:
    if filter_sizes:
        return _with_rank(c, filter_sizes, filter_sizes.as_shape())
    assert weights
    return weights.ranked(spatial_rank(c) + 2)


def _images(
    c: InferenceContext, images: Input | None = named("input", default=None), input_sizes: Input | None = None
) -> Shape:
    if input_sizes:
        return _with_rank(c, input_sizes, _image_sizes(c, input_sizes))
    assert images
    return images.ranked(spatial_rank(c) + 2)


def _image_sizes(c: InferenceContext, input_sizes: Input) -> Shape:
    input_sizes.ranked(1)
    sizes = input_sizes.value() or ()
    if len(sizes) <= 2 or sizes[0] != -1:
        return input_sizes.as_shape()
    message = "only oneDNN's kernel takes -1 as the batch size in '{}'"
    c.warn(
        message, input_sizes.name, code=Code.INVALID_ARGUMENT, hint="pass the batch size itself, such as tf.shape(x)[0]"
    )
    c.cannot_prove("only some kernels take -1 as the batch size", concern=Concern.VALUES)
    check_sizes(c, input_sizes, sizes[1:])
    return Shape(UNKNOWN, *sizes[1:])


def _check_backprop(
    c: InferenceContext, backprop: Input, window: Window, dilations: tuple[int, ...], images: Shape, filter_shape: Shape
) -> Shape:
    """Check that ``backprop`` has the shape of the forward result, and give it."""
    if is_depthwise(c) and any(rate != 1 for rate in dilations):
        # XLA dilates the filter and the other kernels don't, so either size may be right.
        filter_shape = Shape(UNKNOWN, UNKNOWN) + filter_shape[2:]
    forward = convolve(c, window, images, filter_shape, must_fit=False)
    return c.merge(window.ranked(backprop), forward, "the shapes of 'out_backprop' and of the forward result")


def _prove(c: InferenceContext, window: Window, dilations: tuple[int, ...], images: Shape, filter_shape: Shape) -> None:
    if not is_depthwise(c):
        assume_groups_suit(c, window.layout, images, filter_shape)
        return
    prove_undilated(c, dilations)
    has_equal_strides = len({slide.stride for slide in window.slides}) == 1
    c.prove(has_equal_strides, "its strides differ, which only some kernels take", concern=Concern.ATTR)


# Of the input


def input_grad(
    c: InferenceContext,
    out_backprop: Input,
    dilations: tuple[int, ...],
    window: Window = derived(_window),
    filter_shape: Shape = derived(_filter),
    images: Shape = derived(_images),
) -> list[Shape]:
    backprop = _check_backprop(c, out_backprop, window, dilations, images, filter_shape)
    if is_depthwise(c):
        axis = window.layout.channel_axis
        images = images.replaced(axis, simpler(images[axis], filter_shape[-2]))
    return with_workspace_outputs(c, images.replaced(0, backprop[0]))


def planar_input_grad(
    c: InferenceContext,
    input_sizes: Input,
    out_backprop: Input,
    dilations: tuple[int, ...],
    window: Window = derived(_window),
    filter_shape: Shape = derived(_filter),
) -> list[Shape]:
    """The sizes may be just the height and the width."""
    if input_sizes.shape == (2,):
        images = window.layout.images(UNKNOWN, input_sizes.as_shape(), filter_shape[-2])
    else:
        images = _images(c, None, input_sizes)
    return input_grad(c, out_backprop, dilations, window, filter_shape, images)


def _input_cost(c: InferenceContext, results: Results, out_backprop: Input, weights: Input = named("filter")) -> Shape:
    """A gradient, and so a transposed convolution, has the products of its forward convolution."""
    return out_backprop.shape + receptive_field(c, weights.shape)


def _prove_input_grad(
    c: InferenceContext,
    results: Results,
    dilations: tuple[int, ...],
    window: Window = derived(_window),
    filter_shape: Shape = derived(_filter),
) -> None:
    _prove(c, window, dilations, results[0].shape, filter_shape)
    assume_nothing_empty(c, results)


_OF_INPUT = Proof(data="filter out_backprop", covers={**CONVOLUTION_ATTRS, "Tshape": INDICES}, check=_prove_input_grad)
_VOLUMETRIC, _DEPTHWISE = [Geometry.VOLUMETRIC], [Geometry.DEPTHWISE]

define_with_onednn("Conv2DBackpropInput", planar_input_grad, proof=_OF_INPUT, cost=_input_cost, floats=moves.CARRIED)
define_with_onednn(
    "Conv3DBackpropInputV2", input_grad, traits=_VOLUMETRIC, proof=_OF_INPUT, cost=_input_cost, floats=moves.CARRIED
)
define_with_onednn(
    "DepthwiseConv2dNativeBackpropInput", input_grad, traits=_DEPTHWISE, proof=_OF_INPUT, cost=_input_cost
)
define("Conv2DBackpropInputV2", input_grad, cost=_input_cost)
define("Conv3DBackpropInput", input_grad, traits=_VOLUMETRIC, cost=_input_cost)


# Of the filter


def filter_grad(
    c: InferenceContext,
    out_backprop: Input,
    dilations: tuple[int, ...],
    window: Window = derived(_window),
    images: Shape = derived(_images),
    filter_shape: Shape = derived(_filter),
    *,
    has_bias: bool = False,
) -> list[Shape]:
    channels = window.layout.channels(_check_backprop(c, out_backprop, window, dilations, images, filter_shape))
    if is_depthwise(c):
        inputs, multiplier = simpler(filter_shape[-2], window.layout.channels(images)), filter_shape[-1]
        if gt(inputs, 0) is True:
            multiplier = simpler(multiplier, channels // inputs)
        return with_workspace_outputs(c, Shape(*filter_shape[:-2], inputs, multiplier))
    bias = [Shape(channels)] if has_bias else []
    return with_workspace_outputs(c, filter_shape.replaced(-1, channels), *bias)


def _filter_cost(c: InferenceContext, results: Results, out_backprop: Input) -> Shape:
    return out_backprop.shape + receptive_field(c, results[0].shape)


def _prove_filter_grad(
    c: InferenceContext,
    results: Results,
    dilations: tuple[int, ...],
    window: Window = derived(_window),
    images: Shape = derived(_images),
) -> None:
    _prove(c, window, dilations, images, results[0].shape)
    assume_nothing_empty(c, results)


_OF_FILTER = Proof(data="input out_backprop", covers=CONVOLUTION_ATTRS, check=_prove_filter_grad)

define_with_onednn("Conv2DBackpropFilter", filter_grad, proof=_OF_FILTER, cost=_filter_cost, floats=moves.CARRIED)
define_with_onednn(
    "Conv3DBackpropFilterV2", filter_grad, traits=_VOLUMETRIC, proof=_OF_FILTER, cost=_filter_cost, floats=moves.CARRIED
)
define_with_onednn(
    "DepthwiseConv2dNativeBackpropFilter", filter_grad, traits=_DEPTHWISE, proof=_OF_FILTER, cost=_filter_cost
)
define("Conv2DBackpropFilterV2", filter_grad, cost=_filter_cost)
define("Conv3DBackpropFilter", filter_grad, traits=_VOLUMETRIC, cost=_filter_cost)
define(
    [*onednn_forms("Conv2DBackpropFilterWithBias"), "__MklDummyConv2DBackpropFilterWithBias"],
    partial(filter_grad, has_bias=True),
    cost=_filter_cost,
)
