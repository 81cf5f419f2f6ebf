"""Normalisation over the batch, the layer, the instance or neighbouring channels."""

from shapelint.ops.common.coverage import BOOLEANS, FLOATS
from shapelint.ops.common.onednn import define_with_onednn, onednn_forms, with_workspace_outputs
from shapelint.ops.common.sizes import assume_elements
from shapelint.ops.floats import reductions
from shapelint.ops.nn.layout import UNPACKED, Layout, layout_of
from shapelint.ops.nn.window import assume_nothing_empty
from shapelint.registry import ALL, Proof, Results, Storage, Trait, any_value, define, defines, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.rules.inputs import Inputs
from shapelint.types import Shape, divides

# Over the batch


def _prove_batch_norm(c: InferenceContext, results: Results, x: Input) -> None:
    assume_elements(c, x.shape, "the input")


_ATTRS: dict[str, Coverage] = {
    "T": FLOATS,
    "U": FLOATS,
    "data_format": UNPACKED,
    "epsilon": any_value,
    "is_training": BOOLEANS,
}
_WORKSPACE = "reserve_space_3"
_BATCH_NORM = Proof(
    data=ALL, any_shape=_WORKSPACE, covers={**_ATTRS, "exponential_avg_factor": any_value}, check=_prove_batch_norm
)


def fused_batch_norm(
    c: InferenceContext,
    x: Input,
    scale: Input,
    offset: Input,
    mean: Input,
    variance: Input,
    is_training: bool,
    exponential_avg_factor: float,
    side_input: Inputs = (),
    layout: Layout = derived(layout_of),
) -> list[Shape]:
    shapes = [x.ranked(len(layout.name)), *[each.shape for each in side_input]]
    images = c.merge_all(shapes, "the shapes of 'x' and 'side_input'")
    mean.ranked(1)
    variance.ranked(1)
    reads_moments = not is_training or exponential_avg_factor != 1
    moments = (mean, variance) if reads_moments else ()
    y, vector = layout.per_channel(c, images, scale, offset, *moments)
    return with_workspace_outputs(c, y, vector, vector, vector, vector)


define_with_onednn(
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
    fused_batch_norm,
    traits=[Storage.IN_PLACE, Trait.BATCH_NORMALIZATION],
    proof=_BATCH_NORM,
    floats=reductions.NORMALIZED,
)
define(onednn_forms("_FusedBatchNormEx"), fused_batch_norm, traits=[Storage.IN_PLACE])


@defines("_FusedBatchNormEx", traits=[Storage.IN_PLACE])
def extended_batch_norm(
    c: InferenceContext, is_training: bool, outputs: list[Shape] = derived(fused_batch_norm)
) -> list[Shape]:
    if is_training:
        (channels,) = outputs[1]
        c.require(divides(4, channels), "in training the channels must be a multiple of 4, but are {}", channels)
    return outputs


@defines("_FusedBatchNormGradEx")
def fused_batch_norm_grad(
    c: InferenceContext,
    y_backprop: Input,
    x: Input,
    scale: Input,
    reserve_space_1: Input,
    reserve_space_2: Input,
    num_side_inputs: int = 0,
    layout: Layout = derived(layout_of),
) -> list[Shape]:
    images = c.merge(y_backprop.ranked(len(layout.name)), x.shape, "the shapes of 'y_backprop' and 'x'")
    images, vector = layout.per_channel(c, images, scale, reserve_space_1, reserve_space_2)
    side_inputs = [images] * num_side_inputs
    return with_workspace_outputs(c, images, vector, vector, Shape(0), Shape(0), *side_inputs)


def _prove_batch_norm_grad(
    c: InferenceContext, results: Results, x: Input, is_training: bool, layout: Layout = derived(layout_of)
) -> None:
    _prove_batch_norm(c, results, x)
    message = "outside training the kernel takes only channels last"
    c.prove(is_training or not layout.channels_first, message, concern=Concern.ATTR)


define_with_onednn(
    "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3",
    fused_batch_norm_grad,
    proof=Proof(data=ALL, any_shape=_WORKSPACE, covers=_ATTRS, check=_prove_batch_norm_grad),
)


@defines("BatchNormWithGlobalNormalization")
def global_batch_norm(c: InferenceContext, t: Input, m: Input, v: Input, beta: Input, gamma: Input) -> Shape:
    return Layout().per_channel(c, t.ranked(4), m, v, beta, gamma)[0]


@defines("BatchNormWithGlobalNormalizationGrad")
def global_batch_norm_grad(
    c: InferenceContext, t: Input, m: Input, v: Input, gamma: Input, backprop: Input
) -> list[Shape]:
    images = c.merge(t.ranked(4), backprop.shape, "the shapes of 't' and 'backprop'")
    images, vector = Layout().per_channel(c, images, m, v, gamma)
    return [images, vector, vector, vector, vector]


# Over the layer or the instance


@defines("_MklLayerNorm")
def layer_norm(c: InferenceContext, x: Input, scale: Input, offset: Input) -> Shape:
    return Layout().per_channel(c, x.ranked(min_rank=2), scale, offset)[0]


@defines("_MklFusedInstanceNorm")
def instance_norm(c: InferenceContext, x: Input) -> Shape:
    return x.shape


# Over neighbouring channels

_LOCAL_RESPONSE = Proof(
    data=ALL,
    covers={"T": FLOATS, "depth_radius": range(2**16), "bias": any_value, "alpha": any_value, "beta": any_value},
    check=assume_nothing_empty,
)


@defines("LRN", proof=_LOCAL_RESPONSE)
def local_response_norm(c: InferenceContext, images: Input, /) -> Shape:
    return images.ranked(4)


@defines("LRNGrad", proof=_LOCAL_RESPONSE)
def local_response_norm_grad(c: InferenceContext, input_grads: Input, input_image: Input, output_image: Input) -> Shape:
    shapes = [each.ranked(4) for each in (input_grads, input_image, output_image)]
    return c.merge_all(shapes, "the shapes of the gradient and the images")
