"""Padding."""

from shapelint.ops.common.elements import embedded
from shapelint.ops.common.inputs import with_entry_per_axis
from shapelint.ops.common.padding import check_mirror, margins, padded
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Dim, Shape


def _operands(c: InferenceContext) -> tuple[Shape, list[tuple[Dim, Dim]]]:
    c.same(c.input("paddings", 2)[1], 2, "the width of input 'paddings' and the two ends of an axis")
    shape = with_entry_per_axis(c, c.input("input"), "paddings")
    return shape, margins(c, "paddings", len(shape))


@shape_fn("Pad", "PadV2")
def pad(c: InferenceContext) -> Output:
    zero = 0 if c.attr("T").is_integer else UNKNOWN
    filler = c.scalar("constant_values") if c.has_input("constant_values") else zero
    shape, paddings = _operands(c)
    return embedded(c.tensor("input"), [before for before, _ in paddings], filler, padded(shape, paddings))


@shape_fn("MirrorPad")
def mirror_pad(c: InferenceContext) -> Shape:
    shape, paddings = _operands(c)
    check_mirror(c, shape, paddings)
    return padded(shape, paddings)


@shape_fn("MirrorPadGrad")
def mirror_pad_grad(c: InferenceContext) -> Shape:
    shape, paddings = _operands(c)
    inner = Shape.of([dim - before - after for dim, (before, after) in zip(shape, paddings)])
    check_mirror(c, inner, paddings)
    return inner
