"""Ops that read or write at given indices. None fails on an index: a read moves it inside, and a write is dropped."""

from collections.abc import Sequence

from shapelint.diagnostics import Code, warning
from shapelint.graph import FunctionRef
from shapelint.ops.common.ranges import columns_of, is_empty, picked_range, some_of_both
from shapelint.ops.floats.moves import GATHERED
from shapelint.ops.stablehlo.operands import Numbers, check_axes, numbers, run_on_elements, sizes
from shapelint.ops.stablehlo.signatures import declare, define_op
from shapelint.registry import ClampsIndices, Ranges, Results
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import Attained, Dim, Shape, all_of, ge, le, lt

_READ = "XLA reads the nearest position that is inside instead, so the run succeeds with a wrong result"
_WRITE = "XLA moves or drops the write, so the run succeeds with a wrong result"


def _warn_of_strays(c: InferenceContext, indices: Input, limits: Sequence[Dim], hint: str) -> None:
    """``limits`` has, for each column, the number of positions that it may name."""
    if is_empty(indices.shape) is True or not limits:
        return
    for elements, limit in zip(columns_of(indices.type, len(limits)), limits):
        for end, is_outside in (
            (elements.high, ge(elements.high.value, limit)),
            (elements.low, lt(elements.low.value, 0)),
        ):
            if is_outside is True and end.attained is not Attained.UNKNOWN:
                verb = "holds" if end.attained is Attained.ALWAYS else "can hold"
                message = f"{indices} {verb} {end.value}, which is out of range for size {limit}"
                about = {"subject": indices.name, "sizes": (end.value, limit)}
                c.diagnostics += (warning(Code.INDEX_OUT_OF_RANGE, message, hint=hint, **about),)
                return


def _check_fits(c: InferenceContext, part: Shape, whole: Shape) -> None:
    fits = all_of(*map(le, part, whole))
    c.require(fits, "a slice of shape {} does not fit into {}", part, whole, code=Code.SHAPE_MISMATCH)


def _picked(c: InferenceContext, results: Results, operand: Input) -> Ranges:
    return picked_range(operand.type)


# Slices


def _check_start(c: InferenceContext, starts: Inputs, part: Shape, whole: Shape, hint: str) -> None:
    c.ranked(whole, "the operand", len(starts))
    _check_fits(c, c.ranked(part, "the slice", len(starts)), whole)
    for start, length, size in zip(starts, part, whole):
        start.ranked(0)
        _warn_of_strays(c, start, [size - length + 1], hint)


def dynamic_slice(c: InferenceContext, operand: Input, start_indices: Inputs, slice_sizes: tuple[int, ...]) -> Shape:
    _check_start(c, start_indices, shape := sizes(c, slice_sizes), operand.shape, _READ)
    return shape


def dynamic_update_slice(c: InferenceContext, operand: Input, update: Input, start_indices: Inputs) -> Shape:
    _check_start(c, start_indices, update.shape, operand.shape, _WRITE)
    return operand.shape


def _updated_range(c: InferenceContext, results: Results, operand: Input, update: Input) -> Ranges:
    return some_of_both(operand.type, update.type)


define_op(declare("dynamic_slice", "operand *start_indices", "slice_sizes: list(int)"), dynamic_slice, ranges=_picked)
define_op(declare("dynamic_update_slice", "operand update *start_indices"), dynamic_update_slice, ranges=_updated_range)

# Gathers and scatters


def _batch_of(
    c: InferenceContext, operand: Shape, indices: Input, vector_axis: int, addressed: Sequence[int],
    paired: tuple[Sequence[int], Sequence[int]],
) -> Shape:  # fmt: skip
    """The shape of the indices, less the axis that holds each one's coordinates. ``paired`` are the batching axes."""
    shape = indices.shape
    check_axes(c, [vector_axis], len(shape) + 1)
    check_axes(c, [*addressed, *paired[0]], len(operand))
    check_axes(c, paired[1], len(shape))
    coordinates = shape[vector_axis] if vector_axis < len(shape) else 1
    c.same(coordinates, len(addressed), "the numbers of coordinates and of axes")
    of_operand, of_indices = (Shape.of(sizes[axis] for axis in axes) for sizes, axes in zip((operand, shape), paired))
    c.merge(of_operand, of_indices, "the batch sizes")
    return shape.without(vector_axis) if vector_axis < len(shape) else shape


def _has_columns(indices: Input, vector_axis: int, addressed: Sequence[int]) -> bool:
    return len(addressed) == 1 or vector_axis == len(indices.shape) - 1


def gather(
    c: InferenceContext,
    operand: Input,
    start_indices: Input,
    slice_sizes: Numbers,
    offset_dims: tuple[int, ...],
    collapsed_slice_dims: tuple[int, ...],
    operand_batching_dims: tuple[int, ...],
    start_indices_batching_dims: tuple[int, ...],
    start_index_map: tuple[int, ...],
    index_vector_dim: int,
) -> Shape:
    whole, paired = operand.shape, (operand_batching_dims, start_indices_batching_dims)
    part = Shape.of(numbers(c, slice_sizes, len(whole), "sizes of a slice"))
    c.require(all_of(*(ge(size, 0) for size in part)), "a slice would have the shape {}", part)
    _check_fits(c, part, whole)
    batch = _batch_of(c, whole, start_indices, index_vector_dim, start_index_map, paired)
    check_axes(c, dropped := [*collapsed_slice_dims, *operand_batching_dims], len(whole))
    offsets = c.ranked(part.without(*dropped), "a slice", len(offset_dims))
    check_axes(c, offset_dims, len(batch) + len(offsets))
    if _has_columns(start_indices, index_vector_dim, start_index_map):
        _warn_of_strays(c, start_indices, [whole[axis] - part[axis] + 1 for axis in start_index_map], _READ)
    along_batch, along_slice = iter(batch), iter(offsets)
    return Shape.of([next(along_slice if axis in offset_dims else along_batch) for axis in range(len(batch + offsets))])


_GATHER = """
    offset_dims: list(int); collapsed_slice_dims: list(int); start_index_map: list(int); index_vector_dim: int;
    operand_batching_dims: list(int) = []; start_indices_batching_dims: list(int) = []
"""
_GATHERS = [
    declare("gather", "operand start_indices", f"{_GATHER}; slice_sizes: list(int)"),
    declare("dynamic_gather", "operand start_indices slice_sizes", _GATHER),
]
define_op(_GATHERS, gather, ranges=_picked, floats=GATHERED, traits=[ClampsIndices("start_indices")])


def scatter(
    c: InferenceContext,
    operands: Inputs,
    captures: Inputs,
    update_computation: FunctionRef,
    update_window_dims: tuple[int, ...],
    inserted_window_dims: tuple[int, ...],
    input_batching_dims: tuple[int, ...],
    scatter_indices_batching_dims: tuple[int, ...],
    scatter_dims_to_operand_dims: tuple[int, ...],
    index_vector_dim: int,
) -> Shape:
    """The operands are some tensors, the indices, and the updates of each tensor."""
    count, addressed = len(operands) // 2, scatter_dims_to_operand_dims
    inputs, indices, updates = operands[:count], operands[count], operands[count + 1 :]
    whole = c.merge_all([each.shape for each in inputs], "the shapes of the tensors")
    given = c.merge_all([each.shape for each in updates], "the shapes of the updates")
    batch = _batch_of(
        c, whole, indices, index_vector_dim, addressed, (input_batching_dims, scatter_indices_batching_dims)
    )
    check_axes(c, update_window_dims, len(given))
    check_axes(c, dropped := [*inserted_window_dims, *input_batching_dims], len(whole))
    c.merge(given.without(*update_window_dims), batch, "the numbers of updates and of indices")
    window = Shape.of(given[axis] for axis in update_window_dims)
    _check_fits(c, window, c.ranked(whole.without(*dropped), "what an update is written to", len(window)))
    if _has_columns(indices, index_vector_dim, addressed):
        _warn_of_strays(c, indices, [whole[axis] for axis in addressed], _WRITE)
    run_on_elements(c, update_computation, [*inputs, *inputs], captures)
    return whole


define_op(
    declare(
        "scatter",
        "*operands *captures",
        """
        update_computation: func; update_window_dims: list(int); inserted_window_dims: list(int);
        scatter_dims_to_operand_dims: list(int); index_vector_dim: int; input_batching_dims: list(int) = [];
        scatter_indices_batching_dims: list(int) = []
        """,
    ),
    scatter,
)


def index_select(c: InferenceContext, operand: Input, index: Input, dim: int, batch_dims: int) -> Shape:
    axis = c.axis(dim, len(operand.shape))
    c.require(0 <= batch_dims <= min(axis, len(index.shape)), "attr 'batch_dims' is {}", batch_dims)
    c.merge(operand.shape[:batch_dims], index.shape[:batch_dims], "the batch sizes")
    return operand.shape[:axis] + index.shape[batch_dims:] + operand.shape[axis + 1 :]


define_op(declare("torch_index_select", "operand index", "dim: int; batch_dims: int"), index_select, ranges=_picked)
