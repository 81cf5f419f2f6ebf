"""Padding."""

from shapelint.ops.common.elements import embedded
from shapelint.ops.common.inputs import margins, with_entry_per_axis
from shapelint.refiner import InferenceContext
from shapelint.registry import Output, shape_fn
from shapelint.types import UNKNOWN, Dim, Shape, le


def _operands(c: InferenceContext) -> tuple[Shape, list[tuple[Dim, Dim]]]:
    c.same(c.input("paddings", 2)[1], 2, "the width of input 'paddings' and the two ends of an axis")
    shape = with_entry_per_axis(c, c.input("input"), "paddings")
    return shape, margins(c, "paddings", len(shape))


def _padded(shape: Shape, paddings: list[tuple[Dim, Dim]]) -> Shape:
    return Shape.of([before + dim + after for dim, (before, after) in zip(shape, paddings)])


@shape_fn("Pad", "PadV2")
def pad(c: InferenceContext) -> Output:
    filler = c.scalar("constant_values") if c.has_input("constant_values") else 0 if c.attr("T").is_integer else UNKNOWN
    shape, paddings = _operands(c)
    return embedded(c.tensor("input"), [before for before, _ in paddings], filler, _padded(shape, paddings))


def _check_mirror(c: InferenceContext, shape: Shape, paddings: list[tuple[Dim, Dim]]) -> None:
    """A reflection leaves out the border element, so it has one less to draw on."""
    for axis, (dim, ends) in enumerate(zip(shape, paddings)):
        for size in ends:
            message = "axis {} of {} is too short to mirror {} elements in mode {}"
            c.require(le(size, dim - (c.attr("mode") == "REFLECT")), message, axis, shape, size, c.attr("mode"))


@shape_fn("MirrorPad")
def mirror_pad(c: InferenceContext) -> Shape:
    shape, paddings = _operands(c)
    _check_mirror(c, shape, paddings)
    return _padded(shape, paddings)


@shape_fn("MirrorPadGrad")
def mirror_pad_grad(c: InferenceContext) -> Shape:
    shape, paddings = _operands(c)
    inner = Shape.of([dim - before - after for dim, (before, after) in zip(shape, paddings)])
    _check_mirror(c, inner, paddings)
    return inner
