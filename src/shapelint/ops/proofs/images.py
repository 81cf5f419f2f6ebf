"""The ops that scale, warp and encode images, and those that choose among boxes."""

from collections.abc import Sequence

from shapelint.ops.common.inputs import input_or_attr
from shapelint.ops.math.estimates import is_positive
from shapelint.ops.proofs.tables import assume_elements, prove_by_shapes
from shapelint.registry.companions import proof_fn
from shapelint.rules import InferenceContext
from shapelint.types import TensorType, all_of, le

Outputs = Sequence[TensorType]

_MAX_SIDE = 65_500
"""A JPEG holds no more."""


@proof_fn("NonMaxSuppression CombinedNonMaxSuppression", *(f"NonMaxSuppressionV{version}" for version in "2345"))
def suppress(c: InferenceContext, outputs: Outputs) -> None:
    """Any boxes and scores will do."""
    prove_by_shapes(c, outputs, "max_output_size max_output_size_per_class max_total_size soft_nms_sigma")
    threshold = input_or_attr(c, "iou_threshold")
    c.prove(isinstance(threshold, float) and 0 <= threshold <= 1, "the threshold of overlap may not be from 0 to 1")
    if c.has_input("soft_nms_sigma"):
        sigma = input_or_attr(c, "soft_nms_sigma")
        c.prove(isinstance(sigma, float) and sigma >= 0, "input 'soft_nms_sigma' may be negative")
    if c.op.name == "CombinedNonMaxSuppression":
        assume_elements(c, c.input("scores"), "the scores")


@proof_fn("ScaleAndTranslate")
def scale(c: InferenceContext, outputs: Outputs) -> None:
    """An antialiased resize, whose scale is the new size over the old."""
    prove_by_shapes(c, outputs, "size translation")
    assume_elements(c, c.input("images"), "the images")
    c.prove(is_positive(c.effects.sources()[2]), "input 'scale' may not be positive")
    c.prove(c.value("translation") == (0, 0), "the kernel may not take this translation")


@proof_fn("EncodeJpeg EncodePng")
def encode(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    image = c.input("image")
    assume_elements(c, image, "the image")
    c.assume(all_of(*(le(side, _MAX_SIDE) for side in image[-3:-1])), "the image {} may be too large", image)


@proof_fn("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def warp(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "output_shape")
    assume_elements(c, c.input("images"), "the images")
