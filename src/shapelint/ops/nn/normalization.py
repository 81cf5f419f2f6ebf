"""Normalisation over the batch, the layer, the instance or neighbouring channels."""

from shapelint.ops.common.onednn import with_mkl_variants, with_workspace_outputs
from shapelint.ops.nn.layout import Layout
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, divides


@shape_fn(*with_mkl_variants("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", "_FusedBatchNormEx"))
def fused_batch_norm(c: InferenceContext) -> list[Shape]:
    layout = Layout.of(c)
    x = c.input("x", len(layout.name))
    if c.has_input("side_input"):
        x = c.merge_all([x, *c.inputs("side_input")], "the shapes of 'x' and 'side_input'")
    c.input("mean", 1)
    c.input("variance", 1)
    reads_moments = not c.attr("is_training") or c.attr("exponential_avg_factor") != 1
    moments = ("mean", "variance") if reads_moments else ()
    y, vector = layout.per_channel(c, x, "scale", "offset", *moments)
    if c.op.name == "_FusedBatchNormEx" and c.attr("is_training"):
        c.require(divides(4, vector[0]), "in training the channels must be a multiple of 4, but are {}", vector[0])
    return with_workspace_outputs(c, y, vector, vector, vector, vector)


@shape_fn(
    *with_mkl_variants("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3"), "_FusedBatchNormGradEx"
)
def fused_batch_norm_grad(c: InferenceContext) -> list[Shape]:
    layout = Layout.of(c)
    x = c.merge(c.input("y_backprop", len(layout.name)), c.input("x"), "the shapes of 'y_backprop' and 'x'")
    x, vector = layout.per_channel(c, x, "scale", "reserve_space_1", "reserve_space_2")
    side_inputs = [x] * c.attr("num_side_inputs", 0)
    return with_workspace_outputs(c, x, vector, vector, Shape(0), Shape(0), *side_inputs)


@shape_fn("BatchNormWithGlobalNormalization")
def global_batch_norm(c: InferenceContext) -> Shape:
    return Layout().per_channel(c, c.input("t", 4), "m", "v", "beta", "gamma")[0]


@shape_fn("BatchNormWithGlobalNormalizationGrad")
def global_batch_norm_grad(c: InferenceContext) -> list[Shape]:
    t = c.merge(c.input("t", 4), c.input("backprop"), "the shapes of 't' and 'backprop'")
    t, vector = Layout().per_channel(c, t, "m", "v", "gamma")
    return [t, vector, vector, vector, vector]


@shape_fn("_MklLayerNorm")
def layer_norm(c: InferenceContext) -> Shape:
    return Layout().per_channel(c, c.input("x", min_rank=2), "scale", "offset")[0]


@shape_fn("_MklFusedInstanceNorm")
def instance_norm(c: InferenceContext) -> Shape:
    return c.input("x")


@shape_fn("LRN")
def local_response_norm(c: InferenceContext) -> Shape:
    return c.input("input", 4)


@shape_fn("LRNGrad")
def local_response_norm_grad(c: InferenceContext) -> Shape:
    return c.merge_all([c.input(port, 4) for port in range(3)], "the shapes of the gradient and the images")
