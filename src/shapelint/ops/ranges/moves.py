"""The ops that only move elements about, repeat them, or leave some out."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from shapelint.ops.common.ranges import (
    all_of_them,
    columns_of,
    has_elements,
    if_there_are_any,
    is_ascending,
    some_of_them,
)
from shapelint.registry.companions import Ranges, range_fn
from shapelint.rules import InferenceContext
from shapelint.types import Attained, Shape, TensorType, ValueRange, le, range_of
from shapelint.types.ranges import Ascending, ColumnRanges

Outputs = Sequence[TensorType]

_MAX_COLUMNS = 8
_MAX_JOINED = 64
_ZERO = ValueRange.between(0, 0, Attained.ALWAYS)


def _union(parts: Sequence[tuple[ValueRange, Shape]]) -> ValueRange:
    """The range of several tensors together. One that may be empty may not bring its ends."""
    present = [(elements, shape) for elements, shape in parts if shape.size != 0] or parts
    ranges = {elements if has_elements(shape) else if_there_are_any(elements): None for elements, shape in present}
    return reduce(ValueRange.union, ranges) if len(ranges) <= _MAX_JOINED else reduce(ValueRange.widened, ranges)


def _width(tensor: TensorType) -> int | None:
    """The last size of a tensor, if that is small enough for it to hold coordinates."""
    width = tensor.shape[-1] if tensor.shape.rank else None
    return width if isinstance(width, int) and 0 < width <= _MAX_COLUMNS else None


@range_fn("Reshape ExpandDims Squeeze Tile BroadcastTo")
def rearranged(c: InferenceContext, outputs: Outputs) -> Ranges:
    return all_of_them(c.tensor(0), outputs[0].shape)


@range_fn("Transpose")
def transposed(c: InferenceContext, outputs: Outputs) -> Ranges:
    return (_permuted_columns(c) if c.effects.is_proving else None) or range_of(c.tensor(0))


def _permuted_columns(c: InferenceContext) -> ColumnRanges | None:
    """``tf.sparse.transpose`` turns the columns of its indices into rows, picks them anew, and turns them back."""
    picked, back = c.effects.sources()
    if picked.op != "GatherV2" or picked.attrs["batch_dims"]:
        return None
    rows, order, axis = picked.operands
    if rows.op != "Transpose" or axis.type.value != (0,) or order.type.shape.rank != 1:
        return None
    indices, there = (operand.type for operand in rows.operands)
    if not (there.value == back.type.value == (1, 0) and isinstance(indices.range, ColumnRanges) and order.type.value):
        return None
    columns = dict(enumerate(indices.range.columns))
    chosen = [columns[index] for index in order.type.value if isinstance(index, int) and index in columns]
    return ColumnRanges(tuple(chosen)) if len(chosen) == len(order.type.value) else None


@range_fn("ConjugateTranspose Reverse ReverseV2 ReverseSequence Roll RandomShuffle MirrorPad")
@range_fn("SpaceToDepth DepthToSpace")
def reordered(c: InferenceContext, outputs: Outputs) -> Ranges:
    return range_of(c.tensor(0))


@range_fn("Fill")
def filled(c: InferenceContext, outputs: Outputs) -> Ranges:
    return range_of(c.tensor("value"))


@range_fn("Pack")
def stacked(c: InferenceContext, outputs: Outputs) -> Ranges:
    """The parts have one shape, so if there are elements at all, each part has some."""
    ranges = list(map(range_of, c.arguments))
    rank = outputs[0].shape.rank
    if rank and rank > 1 and c.attr("axis") in (-1, rank - 1) and _width(outputs[0]):
        return ColumnRanges(tuple(ranges))
    return _union([(elements, Shape()) for elements in ranges])


@range_fn("Concat ConcatV2")
def concatenated(c: InferenceContext, outputs: Outputs) -> Ranges:
    parts, rank = c.tensors("values"), outputs[0].shape.rank
    axis, width = c.constant("axis" if c.has_input("axis") else "concat_dim"), _width(outputs[0])
    if not rank or rank == 1 or axis is None or width is None:
        elements = _union([(range_of(part), part.shape) for part in parts])
        return Ascending(elements) if rank == 1 and _follow_each_other(parts) else elements
    if axis in (-1, rank - 1):
        return ColumnRanges(tuple(column for part in parts for column in columns_of(part, _width(part) or 0)))
    columns = zip(*(columns_of(part, width) for part in parts))
    return ColumnRanges(tuple(_union(list(zip(column, (part.shape for part in parts)))) for column in columns))


def _follow_each_other(vectors: Sequence[TensorType]) -> bool:
    """Whether joining them gives an ascending vector, as a 0 and some running totals make row splits."""
    if not all(map(is_ascending, vectors)):
        return False
    ends = [end.value for vector in vectors for end in range_of(vector)]
    return all(le(earlier, later) is True for earlier, later in pairwise(ends))


@range_fn("Pad PadV2")
def padded(c: InferenceContext, outputs: Outputs) -> Ranges:
    filler = range_of(c.tensor("constant_values")) if c.has_input("constant_values") else _ZERO
    return _union([(range_of(c.tensor("input")), c.input("input")), (filler.weakened(), Shape())])


@range_fn("Slice SplitV BatchToSpaceND")
def part(c: InferenceContext, outputs: Outputs) -> Ranges:
    return some_of_them(c.tensor(0))


@range_fn("Split")
def equal_parts(c: InferenceContext, outputs: Outputs) -> Ranges:
    return some_of_them(c.tensor("value"))


@range_fn("Unpack")
def slices(c: InferenceContext, outputs: Outputs) -> Ranges:
    source = c.tensor("value")
    if isinstance(source.range, ColumnRanges) and c.attr("axis") in (-1, len(source.shape) - 1):
        return [*source.range.columns]
    return some_of_them(source)


@range_fn("Gather GatherV2 GatherNd DynamicPartition")
def picked(c: InferenceContext, outputs: Outputs) -> Ranges:
    """The indices may be built to leave some elements out, as those of a boolean mask are.

    A GPU gives 0 for an index that is out of range, but such a run counts as a failure.
    """
    source = c.tensor(0)
    axis = c.constant("axis") if c.has_input("axis") else 0
    keeps_rows = c.op.name in ("Gather", "GatherV2") and axis == 0 and (source.shape.rank or 0) > 1
    if keeps_rows and isinstance(source.range, ColumnRanges):
        return ColumnRanges(tuple(column.weakened() for column in source.range.columns))
    elements = range_of(source)
    return elements if elements.low == elements.high else elements.weakened()


@range_fn("TensorScatterUpdate")
def overwritten(c: InferenceContext, outputs: Outputs) -> Ranges:
    return range_of(c.tensor("tensor")).union(range_of(c.tensor("updates"))).weakened()


@range_fn("OneHot")
def on_or_off(c: InferenceContext, outputs: Outputs) -> Ranges:
    return range_of(c.tensor("on_value")).union(range_of(c.tensor("off_value"))).weakened()
