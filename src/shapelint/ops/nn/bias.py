"""Adding a bias to each channel."""

from shapelint.ops.common.coverage import NUMBERS
from shapelint.ops.common.importer_checks import unless_requested
from shapelint.ops.floats import arithmetic, moves
from shapelint.ops.nn.layout import UNPACKED, Layout, layout_of
from shapelint.registry import ALL, Proof, Storage, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape

_BY_SHAPES = Proof(data=ALL, covers={"T": NUMBERS, "data_format": UNPACKED})


def _images(c: InferenceContext, images: Input, /, layout: Layout = derived(layout_of)) -> Shape:
    if layout.channels_first and images.shape.rank == 2:
        with unless_requested(c):
            images.ranked(min_rank=3)
        return images.shape
    return images.ranked(min_rank=3 if layout.channels_first else 2)


@defines("BiasAdd BiasAddV1", traits=[Storage.IN_PLACE], proof=_BY_SHAPES, floats=arithmetic.ADD)
def bias_add(
    c: InferenceContext, bias: Input, images: Shape = derived(_images), layout: Layout = derived(layout_of)
) -> Shape:
    return layout.per_channel(c, images, bias)[0]


@defines("BiasAddGrad", proof=_BY_SHAPES, floats=moves.CARRIED)
def bias_add_grad(c: InferenceContext, images: Shape = derived(_images), layout: Layout = derived(layout_of)) -> Shape:
    return Shape(layout.channels(images))
