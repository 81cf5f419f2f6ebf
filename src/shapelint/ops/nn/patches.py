"""Windows that neither convolve nor pool: patches, and morphological dilation."""

from typing import NamedTuple

from shapelint.ops.common.coverage import NUMBERS
from shapelint.ops.nn.layout import Layout
from shapelint.ops.nn.window import (
    SLIDING,
    Geometry,
    Padding,
    Window,
    are_moderate,
    assume_nothing_empty,
    padding_of,
    spatial_part,
    spatial_rank,
)
from shapelint.registry import ALL, Proof, define, defines, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, product

_ATTRS: dict[str, Coverage] = {**SLIDING, "T": NUMBERS, "rates": are_moderate}
_PATCHES = Proof(data=ALL, covers={**_ATTRS, "ksizes": are_moderate})
_DILATION = Proof(data=ALL, covers=_ATTRS, check=assume_nothing_empty)


def _window(
    c: InferenceContext, strides: tuple[int, ...], rates: tuple[int, ...] = (), padding: Padding = derived(padding_of)
) -> Window:
    return Window.of(c, spatial_rank(c), Layout(), padding, strides, rates, "rates")


def extract_patches(
    c: InferenceContext, source: Input, /, ksizes: tuple[int, ...], window: Window = derived(_window)
) -> Shape:
    images = window.ranked(source)
    sizes = spatial_part(c, "ksizes", ksizes, window.layout, window.rank)
    return Shape(images[0], *window.positions(c, images, sizes, must_fit=False), product(sizes) * images[-1])


define("ExtractImagePatches", extract_patches, proof=_PATCHES)
define("ExtractVolumePatches", extract_patches, traits=[Geometry.VOLUMETRIC], proof=_PATCHES)


class _Dilation(NamedTuple):
    images: Shape
    filter: Shape
    result: Shape


def _dilate(
    c: InferenceContext,
    source: Input,
    weights: Input,
    /,
    out_backprop: Input | None = None,
    window: Window = derived(_window),
) -> _Dilation:
    images, filter_shape = window.ranked(source), weights.ranked(3)
    channels = c.same(images[-1], filter_shape[-1], "the channels of the input and of the filter")
    result = Shape(images[0], *window.positions(c, images, filter_shape, must_fit=False), channels)
    if out_backprop:
        result = c.merge(out_backprop.shape, result, "the shapes of 'out_backprop' and of the forward result")
    return _Dilation(Shape(result[0], *images[1:3], result[-1]), filter_shape.replaced(-1, result[-1]), result)


@defines("Dilation2D", proof=_DILATION)
def dilation(c: InferenceContext, shapes: _Dilation = derived(_dilate)) -> Shape:
    return shapes.result


@defines("Dilation2DBackpropInput", proof=_DILATION)
def dilation_input_grad(c: InferenceContext, shapes: _Dilation = derived(_dilate)) -> Shape:
    return shapes.images


@defines("Dilation2DBackpropFilter", proof=_DILATION)
def dilation_filter_grad(c: InferenceContext, shapes: _Dilation = derived(_dilate)) -> Shape:
    return shapes.filter
