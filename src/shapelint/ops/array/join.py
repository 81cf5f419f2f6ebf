"""Ops that make one tensor of several."""

from functools import reduce

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import fully_known
from shapelint.ops.common.elements import joined, tracked
from shapelint.ops.common.inputs import axis_from, check_fixed_shape, entries
from shapelint.ops.common.sizes import fresh_if_unknown
from shapelint.ops.math.select import choose
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import (
    MAX_RANK,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Attained,
    Dim,
    Element,
    Shape,
    TensorType,
    dtypes,
    range_of,
    valued,
)
from shapelint.types.conditions import eq, ge, gt
from shapelint.types.dims import maximum, total


@shape_fn("Pack")
def pack(c: InferenceContext) -> Output:
    sources = c.arguments
    shape = c.merge_all([source.shape for source in sources], "the shapes of the stacked tensors")
    axis = c.axis(c.attr("axis"), len(shape) + 1, "attr 'axis'")
    shape = shape.inserted(axis, len(sources))
    if c.attr("T") is dtypes.VARIANT:  # one handle describes every element
        return reduce(TensorType.relax, sources)._replace(shape=shape)
    return joined(sources, axis, shape)


def _concatenated(c: InferenceContext, shapes: list[Shape], axis_input: str) -> tuple[Shape, int | None]:
    """The shape of tensors laid end to end, and the axis along which they lie, if that is known."""
    c.scalars(axis_input)
    ranked = [shape for shape in shapes if shape.rank is not None]
    if not ranked:
        return UNKNOWN_SHAPE, None
    first = ranked[0]
    for shape in ranked:
        if len(shape) != len(first):
            c.fail("the concatenated tensors differ in rank: {} against {}", first, shape, code=Code.RANK_MISMATCH)
    if (axis := axis_from(c, axis_input, len(first))) is None:  # only along the axis can the sizes differ
        differing = (i for i, dim in enumerate(first) if any(eq(dim, shape[i]) is False for shape in ranked))
        if (axis := next(differing, None)) is None:
            return Shape.unknown(len(first)), None
    dims = list(first)
    for shape in ranked[1:]:
        for i, dim in enumerate(shape):
            if i != axis and dim != dims[i]:
                dims[i] = c.same(dims[i], dim, f"only dim {axis} may vary, but the sizes of dim {i}")
    dims[axis] = total(shape[axis] for shape in shapes)
    return Shape.of(dims), axis


@shape_fn("Concat", "ConcatV2")
def concat(c: InferenceContext) -> Output:
    shape, axis = _concatenated(c, c.inputs("values", min_rank=1), "axis" if c.has_input("axis") else "concat_dim")
    return shape if axis is None else joined(c.tensors("values"), axis, shape)


@shape_fn("ConcatOffset")
def concat_offset(c: InferenceContext) -> Outputs:
    vector = c.merge_all(c.inputs("shape", 1), "the lengths of the shapes")
    c.scalars("concat_dim")
    if not isinstance(rank := vector[0], int) or rank > MAX_RANK:
        return vector
    shapes = [Shape.of(entries(c, port, rank)) for port in c.ports("shape")]
    if (axis := _concatenated(c, shapes, "concat_dim")[1]) is None:
        return vector
    offsets, origin = [], Shape.of((0,) * rank)
    for shape in shapes:
        offsets.append(valued(vector, origin))
        origin = origin.replaced(axis, origin[axis] + shape[axis])
    return offsets


@shape_fn("DynamicStitch", "ParallelDynamicStitch")
def dynamic_stitch(c: InferenceContext) -> Output:
    row = UNKNOWN_SHAPE
    for indices, data in zip(c.inputs("indices"), c.inputs("data")):
        if indices.rank is not None:
            c.merge(data[: len(indices)], indices, "the leading sizes of the data and the shape of its indices")
            row = c.merge(row, data[len(indices) :], "the shapes of the rows")
    rows: Dim = 0
    for port in c.ports("indices"):
        for index in c.value(port) or ():
            if index is not UNKNOWN:
                c.require(ge(index, 0), "input '{}' holds the negative index {}", c.label(port), index)
        rows = maximum(rows, _rows_addressed(c.tensor(port)))
    shape = Shape(fresh_if_unknown(c, rows)) + row
    return valued(shape, _stitched(c, shape))


def _rows_addressed(indices: TensorType) -> Dim:
    """One more than the greatest index, and 0 if there is none."""
    greatest, count = range_of(indices).high, indices.shape.size
    if count == 0:
        return 0
    return choose(ge(count, 1), greatest.value + 1, 0) if greatest.attained is Attained.ALWAYS else UNKNOWN


def _stitched(c: InferenceContext, shape: Shape) -> list[Element] | None:
    """The last write to a row wins, unless the writes are parallel."""
    if not (dims := tracked(shape)) or not isinstance(width := shape[1:].size, int):
        return None
    written: dict[int, Element] = {}
    for index_port, data_port in zip(c.ports("indices"), c.ports("data")):
        indices, data = c.constants(index_port), c.value(data_port)
        if indices is None or data is None:
            return None
        for position, element in enumerate(data):
            at = indices[position // width] * width + position % width
            races = c.op.name == "ParallelDynamicStitch" and written.get(at, element) != element
            written[at] = UNKNOWN if races else element
    return [written.get(at, UNKNOWN) for at in range(dims[0] * width)]


@shape_fn("ParallelConcat")
def parallel_concat(c: InferenceContext) -> Shape:
    shape = c.ranked(parallel_concat_start(c), "attr 'shape'", min_rank=1)
    for port in c.ports("values"):
        check_fixed_shape(c, port)
        c.merge(c.input(port), shape.replaced(0, 1), "the shapes of an input and of one row of attr 'shape'")
    return shape


@shape_fn("_ParallelConcatStart")
def parallel_concat_start(c: InferenceContext) -> Shape:
    return fully_known(c, "shape", c.attr("shape"))


@shape_fn("_ParallelConcatUpdate")
def parallel_concat_update(c: InferenceContext) -> Shape:
    shape, row = c.input("value", min_rank=1), c.attr("loc")
    c.merge(c.input("update"), shape.replaced(0, 1), "the shapes of the update and of one row")
    c.require(gt(shape[0], row), "attr 'loc' is {}, which is past the last row of {}", row, shape)
    return shape
