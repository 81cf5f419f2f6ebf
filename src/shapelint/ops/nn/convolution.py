"""Convolutions: dense, grouped and depthwise."""

from shapelint.diagnostics import Code, Restriction
from shapelint.ops.common.attrs import attr_at_least
from shapelint.ops.common.onednn import with_mkl_variants, with_workspace_outputs
from shapelint.ops.nn.layout import Layout
from shapelint.ops.nn.window import Window, named_rank
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAX_RANK, UNKNOWN, Dim, Shape, divides, dtypes, eq, simpler


def window_of(c: InferenceContext) -> Window:
    return Window.of(c, named_rank(c))


def is_depthwise(c: InferenceContext) -> bool:
    return "Depthwise" in c.op.name


def filter_of(c: InferenceContext, window: Window) -> Shape:
    """The input ``filter`` as its spatial dims, its input channels and its output channels, however it is stored."""
    stored = c.attr("filter_format", "HWIO")
    if stored == "HWIO":
        return c.input("filter", window.rank + 2)
    packed = stored == "OIHW_VECT_I"
    outputs, inputs, height, width, *pack = c.input("filter", 4 + packed)
    return Shape(height, width, inputs * Shape(*pack).size, outputs)


def _output_channels(c: InferenceContext, layout: Layout, images: Shape, filter_shape: Shape) -> Dim:
    """Check the channels of an input against a filter, and give those of the result."""
    inputs, outputs = filter_shape[-2:]
    if is_depthwise(c):
        layout.fit_channels(c, images, inputs, "the filter")
        return simpler(layout.channels(images), inputs) * outputs
    # A filter with fewer channels than the input makes a grouped convolution.
    c.require(inputs != 0, "the filter {} has no input channels", filter_shape)
    layout.fit_channels(c, images, inputs, "the filter", divides)
    groups = layout.channels(images) // inputs
    if not isinstance(groups, int):
        suits = divides(groups, outputs) if c.op.name == "Conv2D" else eq(groups, 1)  # on the CPU, no other has groups
        c.assume(suits, "the input's channels may not form groups that suit the filter")
    if isinstance(groups, int) and groups > 1 and not c.constrain(divides(groups, outputs)):
        layout.fit_channels(c, images, inputs, f"the filter, whose {outputs} outputs cannot form {groups} groups,")
    return outputs


def convolve(
    c: InferenceContext, window: Window, images: Shape, filter_shape: Shape, *, must_fit: bool = True
) -> Shape:
    """The result of sliding a filter over ``images``. The op's name says whether it is depthwise."""
    channels = _output_channels(c, window.layout, images, filter_shape)
    result = window.layout.like(c, images, window.positions(c, images, filter_shape, must_fit=must_fit), channels)
    if must_fit and not is_depthwise(c):
        c.require(window.layout.channels(images) != 0, "the input has no channels", code=Code.SHAPE_MISMATCH)
        if 0 in filter_shape[:-2] and not c.op.name.endswith("PadConv2D"):  # those kernels take an empty filter
            c.require(eq(images.size * result.size, 0), "the filter {} is empty", filter_shape)
    return result


def convolution(c: InferenceContext) -> Shape:
    """The result of any op that convolves its inputs ``input`` and ``filter`` as its attrs say."""
    window = window_of(c)
    if c.op.name == "DepthwiseConv2dNative" and len(set(c.attr("strides")[window.layout.space(2)])) > 1:
        _report_unequal_strides(c)
    return convolve(c, window, window.input(c, "input"), filter_of(c, window))


def _report_unequal_strides(c: InferenceContext) -> None:
    """oneDNN's kernel takes them, and is the default on many x86 processors. It has none for float64."""
    message = "only {} can take different strides along the height and the width, as in {}"
    strides = list(c.attr("strides"))
    if c.attr("T") is dtypes.FLOAT64:
        c.error_under(Restriction.EQUAL_STRIDES, message, "XLA", strides, code=Code.INVALID_ATTR)
    else:
        c.warn(message, "oneDNN and XLA", strides, code=Code.INVALID_ATTR)
        c.cannot_prove("its strides differ, which only some kernels take")


@shape_fn(*with_mkl_variants("Conv2D", "Conv3D", "DepthwiseConv2dNative"))
def plain_convolution(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, convolution(c))


@shape_fn("Conv")
def general_convolution(c: InferenceContext) -> Shape:
    batch_dims, groups, layout = attr_at_least(c, "batch_dims", 0), attr_at_least(c, "groups", 1), Layout.of(c)
    filter_shape = c.input("filter", min_rank=4, max_rank=5)
    window = Window.of(c, 3 if (filter_shape.rank or len(c.attr("strides"))) == 5 else 2)
    if batch_dims > MAX_RANK - window.rank - 1:
        c.fail("attr 'batch_dims' is {}, more than any tensor has", batch_dims, code=Code.INVALID_ATTR)
    shape, filter_shape = c.input("input", batch_dims + window.rank + 1), filter_of(c, window)
    images = Shape(UNKNOWN, *shape[batch_dims:])
    layout.fit_channels(c, images, groups * filter_shape[-2], "the filter's groups")
    return shape[:batch_dims] + convolve(c, window, images, filter_shape)[1:]
