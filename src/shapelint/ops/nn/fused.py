"""Convolutions and matrix products that have absorbed the ops around them."""

from shapelint.ops.common.inputs import shape_of_rank
from shapelint.ops.common.onednn import with_mkl_variants, with_workspace_outputs
from shapelint.ops.common.padding import check_mirror, margins, padded
from shapelint.ops.math.matmul import matmul
from shapelint.ops.nn.convolution import convolution, convolve, filter_of, window_of
from shapelint.ops.nn.layout import Layout
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.rules.arguments import apply_rule
from shapelint.types import Shape


def _check_epilogue(c: InferenceContext, result: Shape) -> Shape:
    """Check the operands of what is applied to ``result``, a bias or a batch normalisation, and give ``result``."""
    if c.has_input("bias"):
        ports = c.ports("bias")
    elif c.has_input("args"):
        first = next(iter(c.attr("fused_ops")), "")
        ports = c.ports("args")[: {"BiasAdd": 1, "FusedBatchNorm": 4}.get(first, 0)]
    else:
        return result
    if ports and c.op.extra("_broadcasts_bias", "bool"):
        return _with_broadcast_bias(c, result, c.input(ports[0]))
    for port in ports:
        Layout.of(c).fit_channels(c, result, c.input(port).size, f"'{c.label(port)}'")
    return result


def _with_broadcast_bias(c: InferenceContext, result: Shape, bias: Shape) -> Shape:
    """TF.js takes any addend for a bias. Where that is larger than ``result``, its backends differ on the shape."""
    if Layout.of(c).channels_first and bias.rank == 1:
        bias += Shape(1, 1)
    return result.relax(c.broadcast(result, bias, "the result's and the bias's shapes"))


@shape_fn(
    *with_mkl_variants("_FusedConv2D", "_FusedDepthwiseConv2dNative"),
    "_FusedConv3D",
    "_MklNativeFusedConv3D",
    "_MklConv2DWithBias",
    "_MklNativeConv2DWithBias",
    "__MklDummyConv2DWithBias",
)
def fused_convolution(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, _check_epilogue(c, convolution(c)))


@shape_fn(*with_mkl_variants("_FusedMatMul"))
def fused_matmul(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, _check_epilogue(c, apply_rule(matmul, c, {})))


def _convolve_padded(c: InferenceContext, images: Shape) -> Shape:
    """The convolution of ``images`` after the input ``paddings`` has been applied to them."""
    paddings, window = margins(c, "paddings", 4), window_of(c)
    if "mode" in c.op.attrs:
        check_mirror(c, images, paddings)
    for axis in (0, window.layout.channel_axis):  # the kernels pad only in space
        paddings[axis] = 0, 0
    return convolve(c, window, padded(images, paddings), filter_of(c, window))


@shape_fn(
    *[f"{prefix}PadWith{op}" for prefix in ("_Mkl", "_MklNative", "__MklDummy") for op in ("Conv2D", "FusedConv2D")],
    "FusedPadConv2D",
)
def padded_convolution(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, _check_epilogue(c, _convolve_padded(c, c.input("input", 4))))


@shape_fn("FusedResizeAndPadConv2D")
def resized_convolution(c: InferenceContext) -> Shape:
    batch, _, _, channels = c.input("input", 4)
    return _convolve_padded(c, Shape(batch, *shape_of_rank(c, "size", 2), channels))
