"""Ops that look for elements, so that what they give depends on the data."""

from shapelint.ops.common.coverage import INDICES, PLAIN
from shapelint.ops.common.inputs import axis_from
from shapelint.ops.common.ranges import some_of_them
from shapelint.registry import Output, Outputs, Proof, Ranges, Results, defines, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    UNKNOWN,
    Attained,
    Dim,
    Shape,
    ValueRange,
    le,
    minimum,
    valued,
)
from shapelint.types.ranges import Ranged

# Distinct elements


def _distinct(c: InferenceContext, count: Dim) -> Dim:
    """How many of ``count`` things are distinct."""
    return count if le(count, 1) is True else c.fresh(minimum(count, 1), count)


def _distinct_ranges(c: InferenceContext, results: Results, x: Input) -> Ranges:
    last = results[0].shape[0] - 1 if x.shape.rank == 1 else UNKNOWN
    positions = ValueRange.between(0, last, Attained.ALWAYS)
    counts = ValueRange.between(1, results[1].shape[0])
    found: list[Ranged | None] = [some_of_them(x.type), positions, counts]
    return found[: len(results)]


@defines(
    "Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2",
    ranges=_distinct_ranges,
    proof=Proof(data="x", covers={"T": PLAIN, "Taxis": INDICES, "out_idx": INDICES}),
)
def unique(c: InferenceContext, x: Input, axis_input: Input | None = named("axis", default=None)) -> Outputs:
    axes = axis_input.ranked(1)[0] if axis_input else 0
    c.require(le(axes, 1), "input 'axis' must hold at most one element, but holds {}", axes)
    axis: int | None
    if axis_input is None or axes == 0:
        shape, axis = x.ranked(1), 0
    else:
        shape = x.ranked(min_rank=1)
        axis = axis_from(c, axis_input, shape.rank)
    outputs: list[Output]
    if axis is None:
        outputs = [Shape.unknown(shape.rank), Shape(UNKNOWN), Shape(UNKNOWN)]
    elif len(shape) == 1 and (numbers := x.constants()) is not None:
        kept = {number: position for position, number in enumerate(dict.fromkeys(numbers))}
        outputs = [valued(Shape(len(kept)), list(kept)), valued(shape, [kept[n] for n in numbers]), Shape(len(kept))]
    else:
        count = _distinct(c, shape[axis])
        outputs = [shape.replaced(axis, count), Shape(shape[axis]), Shape(count)]
    return outputs[: c.output_count]


def _remaining_ranges(c: InferenceContext, results: Results, x: Input) -> Ranges:
    return [some_of_them(x.type).weakened(), ValueRange.between(0, x.shape[0] - 1)]


@defines("ListDiff", ranges=_remaining_ranges, proof=Proof(data="x y", covers={"T": PLAIN, "out_idx": INDICES}))
def list_diff(c: InferenceContext, x: Input, y: Input) -> Outputs:
    shape, removed = x.ranked(1), y.ranked(1)
    if (numbers := x.constants()) is not None and (listed := y.constants()) is not None:
        unwanted = set(listed)
        kept = [position for position, number in enumerate(numbers) if number not in unwanted]
        return [valued(Shape(len(kept)), [numbers[position] for position in kept]), valued(Shape(len(kept)), kept)]
    return shape if 0 in (shape[0], removed[0]) else Shape(c.fresh(most=shape[0]))


# Sorted elements


def _insertion_points(c: InferenceContext, results: Results, sorted_inputs: Input) -> Ranges:
    return ValueRange.between(0, sorted_inputs.shape[1])


@defines(
    "LowerBound UpperBound",
    ranges=_insertion_points,
    proof=Proof(data="sorted_inputs values", covers={"T": PLAIN, "out_type": INDICES}),
)
def search_sorted(c: InferenceContext, sorted_inputs: Input, values: Input) -> Shape:
    rows, sought = sorted_inputs.ranked(2), values.ranked(2)
    return Shape(c.same(rows[0], sought[0], "the numbers of rows"), sought[1])
