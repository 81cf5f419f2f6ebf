"""Padding."""

from shapelint.ops.array.moved import in_any_order, with_padding
from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.elements import embedded
from shapelint.ops.common.inputs import with_entry_per_axis
from shapelint.ops.common.kernel_limits import MOVABLE, rank_at_most
from shapelint.ops.common.padding import check_mirror, margins, padded
from shapelint.ops.floats import moves
from shapelint.registry import (
    Output,
    Proof,
    any_value,
    defines,
    derived,
    named,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Dim, DType, Shape

_Padded = tuple[Shape, list[tuple[Dim, Dim]]]
"""The input's shape, and the sizes before and after each of its axes."""
_DTYPES = {"T": MOVABLE, "Tpaddings": INDICES}
_MIRROR = Proof(data="input", covers={**_DTYPES, "mode": any_value}, check=rank_at_most(5))


def _operands(c: InferenceContext, source: Input, /, paddings: Input) -> _Padded:
    c.same(paddings.ranked(2)[1], 2, "the width of input 'paddings' and the two ends of an axis")
    shape = with_entry_per_axis(c, source.shape, paddings)
    return shape, margins(c, paddings, len(shape))


@defines(
    "Pad PadV2",
    ranges=with_padding,
    proof=Proof(data="input constant_values", covers=_DTYPES, check=rank_at_most(6)),
    floats=moves.PADDED,
)
def pad(
    c: InferenceContext,
    source: Input,
    /,
    constant_values: Input | None = None,
    dtype: DType = named("T"),
    operands: _Padded = derived(_operands),
) -> Output:
    shape, paddings = operands
    zero = 0 if dtype.is_integer else UNKNOWN
    filler = constant_values.scalar() if constant_values else zero
    return embedded(source.type, [before for before, _ in paddings], filler, padded(shape, paddings))


@defines("MirrorPad", ranges=in_any_order, proof=_MIRROR)
def mirror_pad(c: InferenceContext, mode: str, operands: _Padded = derived(_operands)) -> Shape:
    shape, paddings = operands
    check_mirror(c, shape, paddings, mode)
    return padded(shape, paddings)


@defines("MirrorPadGrad", proof=_MIRROR)
def mirror_pad_grad(c: InferenceContext, mode: str, operands: _Padded = derived(_operands)) -> Shape:
    shape, paddings = operands
    inner = Shape.of([dim - before - after for dim, (before, after) in zip(shape, paddings)])
    check_mirror(c, inner, paddings, mode)
    return inner
