"""The positions of a mask's true elements, and how many there are."""

from shapelint.ops.common.coverage import NUMBERS
from shapelint.ops.common.elements import coordinates
from shapelint.ops.common.kernel_limits import rank_at_most
from shapelint.ops.common.ranges import coordinates_in
from shapelint.ops.common.totals import before_repeating, sum_of, sum_of_row_lengths, true_count
from shapelint.ops.floats import choices
from shapelint.registry import Operator, Output, Proof, Ranges, Results, Trait, defines
from shapelint.rules import InferenceContext, Input
from shapelint.rules.matching import behind, capture, either, equal_to, match, op, such_that
from shapelint.rules.upstream import Upstream
from shapelint.types import (
    UNKNOWN,
    Dim,
    Shape,
    dtypes,
    ge,
    le,
    maximum,
    minimum,
    range_of,
    total,
    valued,
)

_MAX_MASK_RANK = 8

_STEPS = capture("steps", op(Operator.RANGE, equal_to(0), capture("width"), equal_to(1)))
_SEQUENCE_MASK = behind([Trait.RESHAPE], op(Operator.LESS, _STEPS, capture("lengths")))
"""``range(width) < lengths[..., None]``, as ``tf.sequence_mask`` has it."""
_GREATEST = op(Operator.GREATEST, capture("of"))
_LONGEST = either(_GREATEST, op(Operator.MAXIMUM, _GREATEST, such_that(lambda other: other.type.shape == ())))


def _true_positions(c: InferenceContext, results: Results, mask: Input, /) -> Ranges:
    """The range of the coordinates. Its ends are only bounds, since the mask may never be true there."""
    return coordinates_in(mask.shape, is_ordered=True)


@defines(
    "Where",
    ranges=_true_positions,
    floats=choices.TRUE_POSITIONS,
    proof=Proof(data="input", covers={"T": NUMBERS | {dtypes.BOOL}}, check=rank_at_most(_MAX_MASK_RANK)),
)
def where(c: InferenceContext, mask: Input, /) -> Output:
    shape = mask.ranked(min_rank=1)
    if (flags := mask.constants()) is not None and (dims := shape.static) is not None:
        found = [coordinates(offset, dims) for offset, flag in enumerate(flags) if flag]
        return valued(Shape(len(found), len(dims)), [index for row in found for index in row])
    return Shape(_count(c, mask), UNKNOWN if shape.rank is None else shape.rank)


def _count(c: InferenceContext, mask: Input) -> Dim:
    if mask.shape.size == 0:
        return 0
    if not c.effects.is_proving:
        return c.fresh(most=mask.shape.size)
    if isinstance(flag := range_of(mask.type).only_value, int):
        return mask.shape.size if flag else 0
    count = _length_of_sequences(c)
    return true_count(c, c.effects.sources()[0]) if count is UNKNOWN else count


def _length_of_sequences(c: InferenceContext) -> Dim:
    """How many elements are true, if the input is a sequence mask."""
    found = match(c.effects.sources()[0], _SEQUENCE_MASK)
    if not found or not found["steps"].attrs["Tidx"].is_integer or found["lengths"].type.shape[-1:] not in ((), (1,)):
        return UNKNOWN
    lengths, copies = before_repeating(found["lengths"])
    width, elements, listed = found["steps"].type.shape[0], range_of(lengths.type), lengths.type.value
    if elements.only_value is not UNKNOWN:
        listed, copies = (elements.only_value,), copies * lengths.type.shape.size
    if listed and UNKNOWN not in listed:
        return total(minimum(maximum(length, 0), width) for length in listed) * copies
    are_natural = ge(elements.low.value, 0) is True or sum_of_row_lengths(lengths) is not UNKNOWN
    all_fit = le(elements.high.value, width) is True or _is_no_less_than(found["width"], lengths)
    return sum_of(c, found["lengths"]) if are_natural and all_fit else UNKNOWN


def _is_no_less_than(width: Upstream, lengths: Upstream) -> bool:
    """Whether ``width`` is computed from the maximum of ``lengths``, and so is at least each of them."""
    longest = match(before_repeating(width)[0], _LONGEST)
    return longest is not None and before_repeating(longest["of"])[0] == lengths and _keeps_all(longest["of"])


def _keeps_all(copy: Upstream) -> bool:
    """Whether a broadcast keeps every element, which it does unless it repeats them 0 times."""
    return ge(before_repeating(copy)[1], 1) is True
