"""Convolutions and matrix products that have absorbed the ops around them."""

from __future__ import annotations

from shapelint.ops.math.matmul import matmul
from shapelint.ops.nn.convolution import convolution
from shapelint.ops.nn.layout import Layout
from shapelint.ops.nn.onednn import and_scratch, with_twins
from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import Shape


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
