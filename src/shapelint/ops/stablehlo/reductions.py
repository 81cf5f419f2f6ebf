"""Ops that combine elements along axes or within windows, and sorts."""

import math

from shapelint.graph import FunctionRef
from shapelint.ops.common.ranges import some_of_them
from shapelint.ops.stablehlo.operands import Numbers, check_axes, numbers, run_on_elements
from shapelint.ops.stablehlo.signatures import declare, define_like, define_op
from shapelint.ops.stablehlo.windows import positions
from shapelint.registry import Ranges, Results
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import Attained, Shape, ValueRange, all_of, ge, le, range_of


def _combined(c: InferenceContext, operands: Inputs, captures: Inputs, body: FunctionRef) -> Shape:
    """The shape of the first half of the operands. The second half are the values that each result starts from."""
    inputs, starts = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    for start in starts:
        start.ranked(0)
    run_on_elements(c, body, [*starts, *starts], captures)
    return c.merge_all([each.shape for each in inputs], "the operands' shapes")


def reduce(
    c: InferenceContext, operands: Inputs, captures: Inputs, body: FunctionRef, dimensions: tuple[int, ...]
) -> Shape:
    shape = _combined(c, operands, captures, body)
    check_axes(c, dimensions, len(shape))
    return shape.without(*dimensions)


define_op(declare("reduce", "*operands *captures", "body: func; dimensions: list(int)"), reduce)

FOLDS: dict[tuple[str | None, complex | None], str] = {
    ("add", 0.0): "sum",
    ("maximum", -math.inf): "max",
    ("minimum", math.inf): "min",
}
"""The reductions of floats that TensorFlow has too, by the one op in the body and the value that they start from."""
for _fold in FOLDS.values():
    define_like(f"reduce.{_fold}", _fold.title(), is_elementwise=False)


def _pooled(
    c: InferenceContext, shape: Shape, window: Numbers, strides: Numbers, padding: Numbers,
    base_dilations: Numbers = (), window_dilations: Numbers = (),
) -> Shape:  # fmt: skip
    sizes = numbers(c, window, len(shape), "sizes of the window")
    c.require(all_of(*(ge(size, 1) for size in sizes)), "the window has the shape {}", Shape.of(sizes))
    return Shape.of(positions(c, shape, sizes, strides, padding, base_dilations, window_dilations))


def reduce_window(
    c: InferenceContext,
    operands: Inputs,
    captures: Inputs,
    body: FunctionRef,
    window_dimensions: Numbers,
    window_strides: Numbers,
    base_dilations: Numbers,
    window_dilations: Numbers,
    padding: Numbers,
) -> Shape:
    shape = _combined(c, operands, captures, body)
    return _pooled(c, shape, window_dimensions, window_strides, padding, base_dilations, window_dilations)


_WINDOW = "window_dimensions window_strides base_dilations window_dilations padding"
_WINDOW_ATTRS = "".join(f"{name}: list(int);" for name in _WINDOW.split())
define_op(declare("reduce_window", "*operands *captures", f"{_WINDOW_ATTRS} body: func"), reduce_window)
define_op(declare("dynamic_reduce_window", f"*operands {_WINDOW} *captures", "body: func"), reduce_window)


def select_and_scatter(
    c: InferenceContext,
    operand: Input,
    source: Input,
    captures: Inputs,
    select: FunctionRef,
    scatter: FunctionRef,
    window_dimensions: Numbers,
    window_strides: Numbers,
    padding: Numbers,
) -> Shape:
    pooled = _pooled(c, operand.shape, window_dimensions, window_strides, padding)
    c.merge(source.shape, pooled, "the shapes of input 'source' and of the pooled operand")
    run_on_elements(c, select, [operand, operand], captures)
    run_on_elements(c, scatter, [source, source], captures)
    return operand.shape


define_op(
    declare(
        "select_and_scatter",
        "operand source init_value *captures",
        "select: func; scatter: func; window_dimensions: list(int); window_strides: list(int); padding: list(int)",
    ),
    select_and_scatter,
)

# Sorts


def sort(c: InferenceContext, inputs: Inputs, captures: Inputs, comparator: FunctionRef, dimension: int) -> Shape:
    shape = c.merge_all([each.shape for each in inputs], "the operands' shapes")
    c.axis(dimension, len(shape))
    run_on_elements(c, comparator, [each for each in inputs for _ in range(2)], captures)
    return shape


def _sorted_ranges(c: InferenceContext, results: Results, inputs: Inputs) -> Ranges:
    return [range_of(each.type) for each in inputs]


define_op(declare("sort", "*inputs *captures", "comparator: func; dimension: int"), sort, ranges=_sorted_ranges)


def top_k(c: InferenceContext, operand: Input, k: Input | int) -> Shape:
    shape = operand.ranked(min_rank=1)
    (count,) = numbers(c, k if isinstance(k, Input) else (k,), 1, "numbers of elements to keep")
    c.require(all_of(ge(count, 0), le(count, shape[-1])), "cannot take the top {} of {} elements", count, shape[-1])
    return shape[:-1] + Shape(count)


def _top_ranges(c: InferenceContext, results: Results, operand: Input) -> Ranges:
    return [some_of_them(operand.type).weakened(), ValueRange.between(0, operand.shape[-1] - 1, Attained.SOMETIMES)]


define_op([declare("top_k", "operand", "k: int"), declare("dynamic_top_k", "operand k")], top_k, ranges=_top_ranges)
