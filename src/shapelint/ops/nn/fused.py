"""Convolutions and matrix products that have absorbed the ops around them."""

from shapelint.ops.common.onednn import and_scratch, with_twins
from shapelint.ops.math.matmul import matmul
from shapelint.ops.nn.convolution import convolution, convolve, filter_of, window_of
from shapelint.ops.nn.layout import Layout
from shapelint.ops.nn.window import pair_sums
from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import UNKNOWN, Shape, ge


def check_epilogue(c: InferenceContext, result: Shape) -> Shape:
    """Check the operands of what is applied to ``result``, a bias or a batch normalisation, and give ``result``."""
    if c.has_input("bias"):
        ports = c.ports("bias")
    elif c.has_input("args"):
        first = next(iter(c.attr("fused_ops")), "")
        ports = c.ports("args")[: {"BiasAdd": 1, "FusedBatchNorm": 4}.get(first, 0)]
    else:
        return result
    for port in ports:
        Layout.of(c).fit_channels(c, result, c.input(port).size, f"'{c.label(port)}'")
    return result


@shape_fn(
    *with_twins("_FusedConv2D", "_FusedDepthwiseConv2dNative"),
    "_FusedConv3D",
    "_MklNativeFusedConv3D",
    "_MklConv2DWithBias",
    "_MklNativeConv2DWithBias",
    "__MklDummyConv2DWithBias",
)
def fused_convolution(c: InferenceContext) -> list[Shape]:
    return and_scratch(c, check_epilogue(c, convolution(c)))


@shape_fn(*with_twins("_FusedMatMul"))
def fused_matmul(c: InferenceContext) -> list[Shape]:
    return and_scratch(c, check_epilogue(c, matmul(c)))


def _convolve_padded(c: InferenceContext, images: Shape) -> Shape:
    """The convolution of ``images`` after the input ``paddings`` has been applied to them."""
    c.merge(c.input("paddings"), Shape(4, 2), "the shapes of 'paddings' and of a pair for each axis")
    window, ends = window_of(c), c.value("paddings") or (UNKNOWN,) * 8
    for end in ends:
        c.require(ge(end, 0), "input 'paddings' holds the negative size {}", end)
    if mode := c.attr("mode", ""):
        for size, end in zip([size for size in images for _ in range(2)], ends):
            fits = ge(size, end + (mode == "REFLECT"))
            c.require(fits, "a size of {} is too small for a {} padding of {}", size, mode, end)
    padded = [size + added for size, added in zip(images, pair_sums(ends))]
    for axis in (0, window.layout.channel_axis):  # the kernels pad only in space
        padded[axis] = images[axis]
    return convolve(c, window, Shape.of(padded), filter_of(c, window))


@shape_fn(
    *[f"{prefix}PadWith{op}" for prefix in ("_Mkl", "_MklNative", "__MklDummy") for op in ("Conv2D", "FusedConv2D")],
    "FusedPadConv2D",
)
def padded_convolution(c: InferenceContext) -> list[Shape]:
    return and_scratch(c, check_epilogue(c, _convolve_padded(c, c.input("input", 4))))


@shape_fn("FusedResizeAndPadConv2D")
def resized_convolution(c: InferenceContext) -> Shape:
    batch, _, _, channels = c.input("input", 4)
    return _convolve_padded(c, Shape(batch, *c.ranked(c.shape_from("size"), "the shape in 'size'", 2), channels))
