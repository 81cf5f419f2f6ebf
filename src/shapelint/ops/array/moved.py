"""Range rules for the ops that only move elements about, repeat them, or leave some out."""

from collections.abc import Sequence
from functools import reduce

from shapelint.ops.common.ranges import all_of_them, has_elements, if_there_are_any, some_of_them
from shapelint.registry import Ranges, Results
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, Attained, Shape, ValueRange, range_of

_MAX_JOINED = 64
_ZERO = ValueRange.between(0, 0, Attained.ALWAYS)


def in_whole_rows(c: InferenceContext, results: Results, source: Input, /) -> Ranges:
    """The range rule of an op that keeps every element. If the last size is unchanged, so are the columns' ranges."""
    return all_of_them(source.type, results[0].shape)


def in_any_order(c: InferenceContext, results: Results, source: Input, /) -> Ranges:
    return range_of(source.type)


def in_part(c: InferenceContext, results: Results, source: Input, /) -> Ranges:
    return some_of_them(source.type)


def with_padding(
    c: InferenceContext, results: Results, source: Input, /, constant_values: Input | None = None
) -> Ranges:
    filler = range_of(constant_values.type) if constant_values else _ZERO
    return union_of([(range_of(source.type), source.shape), (filler.weakened(), SCALAR)])


def union_of(parts: Sequence[tuple[ValueRange, Shape]]) -> ValueRange:
    """The union of several tensors' ranges. The ends of a tensor that may be empty do not count as always attained."""
    present = [(elements, shape) for elements, shape in parts if shape.size != 0] or parts
    ranges = {elements if has_elements(shape) else if_there_are_any(elements): None for elements, shape in present}
    return reduce(ValueRange.union, ranges) if len(ranges) <= _MAX_JOINED else reduce(ValueRange.widened, ranges)
