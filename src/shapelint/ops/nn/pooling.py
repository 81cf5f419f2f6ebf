"""Max and average pooling, and their gradients."""

from __future__ import annotations

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.ops.nn.layout import Layout
from shapelint.ops.nn.onednn import and_scratch, with_twins
from shapelint.ops.nn.window import Slide, Window, paddings
from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import UNKNOWN, Dim, Shape, eq, gt


def _spatial_rank(c: InferenceContext) -> int:
    return 3 if "3D" in c.op.name else 2


def _images(c: InferenceContext, key: str | int) -> Shape:
    return Layout.of(c).input(c, key, _spatial_rank(c))


def _per_axis(c: InferenceContext, name: str) -> Sequence[Dim]:
    """``ksize`` or ``strides``, which is an attr or, for the V2 ops, an input."""
    rank, code = _spatial_rank(c) + 2, Code.INVALID_ATTR
    if c.has_input(name):
        c.same(c.input(name, 1)[0], rank, f"the length of '{name}' and the number of axes")
        numbers, code = c.value(name) or (UNKNOWN,) * rank, Code.INVALID_ARGUMENT
    else:
        numbers = c.attr_list(name, rank)
    for number in numbers:
        c.require(gt(number, 0), "'{}' must be positive, but is {}", name, list(numbers), code=code)
    c.require(eq(numbers[0], 1), "'{}' must be 1 on the batch axis, but is {}", name, list(numbers), code=code)
    return numbers


def pool(c: InferenceContext, images: Shape, *, must_fit: bool = True) -> Shape:
    """The result of pooling ``images`` as the node says."""
    layout, rank = Layout.of(c), _spatial_rank(c)
    sizes, strides, space = _per_axis(c, "ksize"), _per_axis(c, "strides"), layout.space(rank)
    slides = [Slide(stride, 1, padding) for stride, padding in zip(strides[space], paddings(c, layout, rank))]
    window = Window(layout, tuple(slides))
    across_channels = Slide(strides[layout.channel_axis], 1, None if c.attr("padding") == "SAME" else 0)
    channels = layout.channels(images)
    if (depth := sizes[layout.channel_axis]) != 1:
        channels = across_channels.positions(c, channels, depth)
    return layout.like(c, images, window.positions(c, images, sizes[space], must_fit=must_fit), channels)


def pooling(c: InferenceContext) -> Shape:
    """The result of any op that pools its first input."""
    return pool(c, _images(c, 0))


@shape_fn(*with_twins("AvgPool", "AvgPool3D", "MaxPool", "MaxPool3D"), "MaxPoolV2")
def plain_pooling(c: InferenceContext) -> list[Shape]:
    return and_scratch(c, pooling(c))


shape_fn("MaxPoolWithArgmax")(pooling)


@shape_fn(*with_twins("AvgPoolGrad", "AvgPool3DGrad"))
def average_gradient(c: InferenceContext) -> list[Shape]:
    images = c.ranked(c.shape_from("orig_input_shape"), "the shape in 'orig_input_shape'", _spatial_rank(c) + 2)
    _images(c, "grad")  # the kernel spreads a gradient of any size
    _per_axis(c, "ksize")
    _per_axis(c, "strides")
    return and_scratch(c, images)


def _forward(c: InferenceContext, *results: str, must_fit: bool) -> tuple[Shape, Shape]:
    """The input and the result of the forward op. The inputs named in ``results`` must have the latter's shape."""
    images = _images(c, 0)
    result = pool(c, images, must_fit=must_fit)
    for name in results:
        result = c.merge(_images(c, name), result, f"the shapes of '{name}' and of the pooled input")
    return images.replaced(0, result[0]), result


@shape_fn(*with_twins("MaxPoolGrad", "MaxPool3DGrad"), "MaxPoolGradV2")
def max_gradient(c: InferenceContext) -> list[Shape]:
    return and_scratch(c, _forward(c, "orig_output", "grad", must_fit=False)[0])


@shape_fn("MaxPoolGradWithArgmax")
def argmax_gradient(c: InferenceContext) -> Shape:
    return _forward(c, "grad", "argmax", must_fit=False)[0]


@shape_fn("MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad", "MaxPoolGradGradWithArgmax")
def max_second_gradient(c: InferenceContext) -> Shape:
    images, result = _forward(c, "argmax" if c.has_input("argmax") else "orig_output", must_fit=True)
    c.merge(_images(c, "grad"), images, "the shapes of 'grad' and of the input")
    return result
