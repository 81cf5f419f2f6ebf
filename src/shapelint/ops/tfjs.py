"""The ops that the TF.js converter adds. Its reader declares them."""

from shapelint.ops.nn.fused import fused_convolution
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape

shape_fn("FusedDepthwiseConv2dNative")(fused_convolution)


@shape_fn("Prelu")
def prelu(c: InferenceContext) -> Shape:
    return c.broadcast(c.input("x"), c.input("alpha"))
