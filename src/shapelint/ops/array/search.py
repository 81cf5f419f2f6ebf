"""Ops that look for elements, so that what they give depends on the data."""

from shapelint.ops.common.elements import coordinates
from shapelint.ops.common.inputs import axis_from
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext, Key
from shapelint.types import UNKNOWN, Dim, Shape, le, minimum, valued


def _numbers(c: InferenceContext, key: Key) -> tuple[int, ...] | None:
    """The elements of an input of any dtype, if they are all known integers or booleans."""
    return c.constants(key) if c.tensor(key).value is not None else None


@shape_fn("Where")
def where(c: InferenceContext) -> Output:
    shape = c.input("input", min_rank=1)
    if (flags := _numbers(c, "input")) is not None and (dims := shape.static) is not None:
        found = [coordinates(offset, dims) for offset, flag in enumerate(flags) if flag]
        return valued(Shape(len(found), len(dims)), [index for row in found for index in row])
    return Shape(0 if shape.size == 0 else c.fresh(most=shape.size), UNKNOWN if shape.rank is None else shape.rank)


def _distinct(c: InferenceContext, count: Dim) -> Dim:
    """How many of ``count`` things are distinct."""
    return count if le(count, 1) is True else c.fresh(minimum(count, 1), count)


@shape_fn("Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2")
def unique(c: InferenceContext) -> Outputs:
    axes = c.input("axis", 1)[0] if c.has_input("axis") else 0
    c.require(le(axes, 1), "input 'axis' must hold at most one element, but holds {}", axes)
    shape = c.input("x", 1) if axes == 0 else c.input("x", min_rank=1)
    axis = 0 if axes == 0 else axis_from(c, "axis", shape.rank)
    outputs: list[Output]
    if axis is None:
        outputs = [Shape.unknown(shape.rank), Shape(UNKNOWN), Shape(UNKNOWN)]
    elif len(shape) == 1 and (numbers := _numbers(c, "x")) is not None:
        kept = {number: position for position, number in enumerate(dict.fromkeys(numbers))}
        outputs = [valued(Shape(len(kept)), list(kept)), valued(shape, [kept[n] for n in numbers]), Shape(len(kept))]
    else:
        count = _distinct(c, shape[axis])
        outputs = [shape.replaced(axis, count), Shape(shape[axis]), Shape(count)]
    return outputs[: c.output_count]


@shape_fn("ListDiff")
def list_diff(c: InferenceContext) -> Outputs:
    shape, removed = c.input("x", 1), c.input("y", 1)
    if (x := _numbers(c, "x")) is not None and (y := _numbers(c, "y")) is not None:
        unwanted = set(y)
        kept = [position for position, number in enumerate(x) if number not in unwanted]
        return [valued(Shape(len(kept)), [x[position] for position in kept]), valued(Shape(len(kept)), kept)]
    return shape if 0 in (shape[0], removed[0]) else Shape(c.fresh(most=shape[0]))


@shape_fn("LowerBound", "UpperBound")
def search_sorted(c: InferenceContext) -> Shape:
    rows, values = c.input("sorted_inputs", 2), c.input("values", 2)
    return Shape(c.same(rows[0], values[0], "the numbers of rows"), values[1])
