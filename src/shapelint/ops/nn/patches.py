"""Windows that neither convolve nor pool: patches, and morphological dilation."""

from shapelint.ops.nn.window import Window, spatial_attr
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, product


@shape_fn("ExtractImagePatches", "ExtractVolumePatches")
def extract_patches(c: InferenceContext) -> Shape:
    window = Window.of(c, 2 if c.has_input("images") else 3, "rates")
    images, sizes = window.input(c, 0), spatial_attr(c, "ksizes", window.layout, window.rank)
    return Shape(images[0], *window.positions(c, images, sizes, must_fit=False), product(sizes) * images[-1])


def _dilate(c: InferenceContext) -> tuple[Shape, Shape, Shape]:
    """The shapes of the input, the filter and the result."""
    window = Window.of(c, 2, "rates")
    images, filter_shape = window.input(c, "input"), c.input("filter", 3)
    channels = c.same(images[-1], filter_shape[-1], "the channels of the input and of the filter")
    result = Shape(images[0], *window.positions(c, images, filter_shape, must_fit=False), channels)
    if c.has_input("out_backprop"):
        result = c.merge(c.input("out_backprop"), result, "the shapes of 'out_backprop' and of the forward result")
    return Shape(result[0], *images[1:3], result[-1]), filter_shape.replaced(-1, result[-1]), result


@shape_fn("Dilation2D")
def dilation(c: InferenceContext) -> Shape:
    return _dilate(c)[2]


@shape_fn("Dilation2DBackpropInput")
def dilation_input_grad(c: InferenceContext) -> Shape:
    return _dilate(c)[0]


@shape_fn("Dilation2DBackpropFilter")
def dilation_filter_grad(c: InferenceContext) -> Shape:
    return _dilate(c)[1]
