"""Ops that look for elements, so that what they give depends on the data."""

from shapelint.ops.common.elements import coordinates
from shapelint.ops.common.inputs import axis_from
from shapelint.ops.common.numbering import before_reshaping, count_in, sum_of
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext, Key
from shapelint.types import UNKNOWN, Dim, Shape, ge, le, maximum, minimum, range_of, valued


def _numbers(c: InferenceContext, key: Key) -> tuple[int, ...] | None:
    """The elements of an input of any dtype, if they are all known integers or booleans."""
    return c.constants(key) if c.tensor(key).value is not None else None


@shape_fn("Where")
def where(c: InferenceContext) -> Output:
    shape = c.input("input", min_rank=1)
    if (flags := _numbers(c, "input")) is not None and (dims := shape.static) is not None:
        found = [coordinates(offset, dims) for offset, flag in enumerate(flags) if flag]
        return valued(Shape(len(found), len(dims)), [index for row in found for index in row])
    count = 0 if shape.size == 0 else _length_of_sequences(c) if c.effects.is_proving else UNKNOWN
    if count is UNKNOWN:
        count = count_in(c, "input", "true elements", shape.size)
    return Shape(count, UNKNOWN if shape.rank is None else shape.rank)


def _length_of_sequences(c: InferenceContext) -> Dim:
    """How many elements are true, if the input is ``range(n) < lengths[..., None]`` as ``tf.sequence_mask`` has it."""
    mask = before_reshaping(c.effects.sources()[0])
    if mask.op != "Less" or mask.operands[0].op != "Range":
        return UNKNOWN
    steps, lengths = mask.operands
    counts_from_zero = [operand.type.value for operand in steps.operands[::2]] == [(0,), (1,)]
    if not counts_from_zero or not steps.attrs["Tidx"].is_integer or lengths.type.shape[-1:] not in ((), (1,)):
        return UNKNOWN
    elements, width = range_of(lengths.type), steps.type.shape[0]
    if elements.only_value is not UNKNOWN:
        return minimum(maximum(elements.only_value, 0), width) * lengths.type.shape.size
    fits = ge(elements.low.value, 0) is True and le(elements.high.value, width) is True
    return sum_of(c, lengths) if fits else UNKNOWN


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
