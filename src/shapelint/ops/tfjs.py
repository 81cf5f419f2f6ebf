"""The ops that the TF.js converter adds. Its reader declares them."""

from shapelint.formats.tfjs.dialect import own_ops
from shapelint.ops.common.coverage import FLOATS
from shapelint.ops.nn.convolution import DEPTHWISE_ATTRS, convolution_cost
from shapelint.ops.nn.fused import EPILOGUE_ATTRS, fused_convolution, prove_fused_convolution
from shapelint.ops.nn.window import Geometry
from shapelint.registry import ALL, OpDef, Proof, Trait, define, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape

_SIGNATURES = {op.name: OpDef.from_proto(op) for op in own_ops().op}

define(
    [_SIGNATURES["FusedDepthwiseConv2dNative"]],
    fused_convolution,
    traits=[Geometry.DEPTHWISE],
    proof=Proof(data=ALL, covers={**DEPTHWISE_ATTRS, **EPILOGUE_ATTRS}, check=prove_fused_convolution),
    cost=convolution_cost,
)


@defines([_SIGNATURES["Prelu"]], traits=[Trait.ELEMENTWISE], proof=Proof(data=ALL, covers={"T": FLOATS}))
def prelu(c: InferenceContext, x: Input, alpha: Input) -> Shape:
    return c.broadcast(x.shape, alpha.shape)
