"""Adding a bias to each channel."""

from shapelint.ops.nn.layout import Layout
from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import Shape


@shape_fn("BiasAdd", "BiasAddV1")
def bias_add(c: InferenceContext) -> Shape:
    return Layout.of(c).per_channel(c, c.input(0, min_rank=2), "bias")[0]


@shape_fn("BiasAddGrad")
def bias_add_grad(c: InferenceContext) -> Shape:
    return Shape(Layout.of(c).channels(c.input("out_backprop", min_rank=2)))
