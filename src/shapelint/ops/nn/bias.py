"""Adding a bias to each channel."""

from shapelint.ops.nn.layout import Layout
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape


def _images(c: InferenceContext) -> Shape:
    return c.input(0, min_rank=3 if Layout.of(c).channels_first else 2)


@shape_fn("BiasAdd", "BiasAddV1")
def bias_add(c: InferenceContext) -> Shape:
    return Layout.of(c).per_channel(c, _images(c), "bias")[0]


@shape_fn("BiasAddGrad")
def bias_add_grad(c: InferenceContext) -> Shape:
    return Shape(Layout.of(c).channels(_images(c)))
