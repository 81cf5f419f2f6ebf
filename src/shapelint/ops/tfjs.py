"""The ops that the TF.js converter adds. Its reader declares them."""

from shapelint.formats.tfjs.dialect import own_ops
from shapelint.ops.nn.fused import fused_convolution
from shapelint.registry import OpDef, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape

_SIGNATURES = {op.name: OpDef.from_proto(op) for op in own_ops().op}

shape_fn(_SIGNATURES["FusedDepthwiseConv2dNative"])(fused_convolution)


@shape_fn(_SIGNATURES["Prelu"])
def prelu(c: InferenceContext) -> Shape:
    return c.broadcast(c.input("x"), c.input("alpha"))
